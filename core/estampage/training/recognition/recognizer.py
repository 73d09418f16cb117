"""Inference with a recognition network that has not been exported."""

from torch import nn

from estampage.inference.recognition.attention import AttentionRecognizer
from estampage.inference.runtimes.torch import TorchRuntime
from estampage.models.config import RecognitionModelConfig
from estampage.models.recognition.language_model import LanguageModel


def build_recognizer(
    config: RecognitionModelConfig,
    network: nn.Module,
    device: str,
    language_model: LanguageModel | None = None,
) -> AttentionRecognizer:
    """Wrap an in-memory network in a recognizer.

    Args:
        config: The model's configuration.
        network: A recognition network built from `config`.
        device: The PyTorch device to run on.
        language_model: The n-gram model for decoding, if any.
    """
    runtimes = {
        part: TorchRuntime(network.get_submodule(part), device) for part in config.graph_parts
    }
    classifier_parameters = network.get_submodule("classifier").parameters()
    classifier = [parameter.numpy(force=True) for parameter in classifier_parameters]
    return AttentionRecognizer(config, runtimes, classifier, language_model)
