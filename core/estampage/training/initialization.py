"""The initial weights of a training run."""

from torch import nn
from tqdm import tqdm

from estampage.models.checkpoint import read_weights
from estampage.models.config import read_config
from estampage.models.families import build_network
from estampage.models.registry import locate_model
from estampage.training.recipe import Recipe
from estampage.training.tasks import TrainingTask


def build_initial_network(recipe: Recipe, task: TrainingTask) -> nn.Module:
    """Build the network that a new run starts from.

    If the recipe has an initial model, each of its tensors with a matching name and shape is
    copied, and no ImageNet weights are downloaded.

    Args:
        recipe: The run's recipe.
        task: The training task of `recipe.model`.
    """
    pretrained = recipe.pretrained and recipe.initial_model is None
    network = build_network(recipe.model, pretrained=pretrained)
    task.initialize_weights(network)
    if recipe.initial_model is None:
        return network

    model_directory = locate_model(recipe.initial_model)
    initial_weights = task.adapt_weights(
        network, read_weights(model_directory), read_config(model_directory)
    )
    weights = network.state_dict()
    matching_weights = {
        name: tensor
        for name, tensor in initial_weights.items()
        if name in weights and weights[name].shape == tensor.shape
    }
    network.load_state_dict(weights | matching_weights)
    if len(matching_weights) < len(weights):
        tqdm.write(
            f"took {len(matching_weights)} of {len(weights)} tensors from {recipe.initial_model}"
        )
    return network
