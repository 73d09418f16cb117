"""Training tasks: everything in training that depends on the model family.

To train a new family, subclass `TrainingTask` and add the class to `TRAINING_TASKS`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import torch
from msgspec.structs import replace
from torch import Tensor, nn
from torch.utils.data import Dataset

from estampage.annotations import LabeledImage
from estampage.evaluation.baselines import GroundTruthDetector
from estampage.evaluation.scoring import evaluate_detector
from estampage.inference.detector import Detector
from estampage.inference.recognition.reader import Reader
from estampage.inference.runtimes.torch import TorchRuntime
from estampage.inference.signs.classifier import SignClassifier
from estampage.models.config import (
    DetectorConfig,
    FamilyName,
    ModelConfig,
    RecognitionModelConfig,
    RestorationModelConfig,
    SegmentationModelConfig,
    SignModelConfig,
    YoloModelConfig,
)
from estampage.models.recognition.encoder import LineEncoder
from estampage.models.recognition.language_model import write_language_model
from estampage.training.augmentation.perturbation import perturb_colors, perturb_strips
from estampage.training.centroid import compute_centroid
from estampage.training.datasets import Batch, RestorationDataset, SegmentationDataset, YoloDataset
from estampage.training.image_sampler import ImageSampler
from estampage.training.recipe import Recipe, ScheduleConfig
from estampage.training.recognition.classifier_transfer import transfer_classifier
from estampage.training.recognition.corpus import train_language_model
from estampage.training.recognition.packing import PackedLineDataset
from estampage.training.recognition.prototypes import initialize_glyph_prototypes
from estampage.training.recognition.recognizer import build_recognizer
from estampage.training.signs.dataset import SignDataset, assign_prototypes
from estampage.training.signs.validation import compute_top1_by_scene
from estampage.training.sources import DataSource

StateDict = dict[str, Tensor]


class TrainingTask[Config: ModelConfig](ABC):
    """The family-specific steps of training. Only `create_dataset` has no default.

    Args:
        config: The configuration of the model to train.
        sources: The loaded data sources.
    """

    def __init__(self, config: Config, sources: Sequence[DataSource]) -> None:
        self.config = config
        self.sources = sources

    @abstractmethod
    def create_dataset(self, recipe: Recipe, *, exclude_validation: bool) -> Dataset:
        """Return an infinite dataset of (image, targets) pairs.

        Args:
            recipe: Supplies the seed and the schedule.
            exclude_validation: Whether to sample from the training split only.
        """

    def transfer_batch(self, batch: Batch, device: torch.device) -> Batch:
        """Return a copy of a data loader's `batch` for the loss on `device`, asynchronously."""
        images, targets = (tensor.to(device, non_blocking=True, copy=True) for tensor in batch)
        return images, targets

    def perturb_images(self, images: Tensor) -> Tensor:
        """Return the `images` of a reused batch, augmented so that its targets remain valid."""
        return images

    def configure_network(self, network: nn.Module, schedule: ScheduleConfig) -> None:  # noqa: B027
        """Apply the regularization of `schedule` to a new or resumed `network`, in place."""

    def initialize_weights(self, network: nn.Module) -> None:  # noqa: B027
        """Apply data-dependent initialization to a newly built `network`, in place."""

    def adapt_weights(
        self, network: nn.Module, initial_weights: StateDict, initial_config: ModelConfig
    ) -> StateDict:
        """Return another model's weights, converted for `network` where the family allows it.

        Args:
            network: The network to train. It is not modified.
            initial_weights: The weights of the model that the run starts from.
            initial_config: That model's configuration, which may be of another family.
        """
        return initial_weights

    def compute_validation_metrics(
        self, network: nn.Module, device: str
    ) -> dict[str, dict[str, float]]:
        """Evaluate `network`, which is on `device`, on every validation split.

        Returns:
            `config.validation_metric` in percent, by source name and scene. It is empty if the
            family has no metric.
        """
        if self.config.validation_metric is None:
            return {}
        metrics = {}
        for source in self.sources:
            if source.validation_images:
                fractions = self._evaluate_scenes(network, source.validation_images, device)
                metrics[source.name] = {
                    scene: round(100 * fraction, 1) for scene, fraction in fractions.items()
                }
        return metrics

    def fit_config(self) -> Config:
        """Return `config` with the values that are estimated from the training data."""
        return self.config

    def write_extra_files(  # noqa: B027
        self, model_directory: Path, *, exclude_validation: bool
    ) -> None:
        """Write the files that the model needs besides its configuration and weights.

        Args:
            model_directory: The output directory.
            exclude_validation: Whether to derive the files from the training split only.
        """

    def _evaluate_scenes(
        self, network: nn.Module, images: Sequence[LabeledImage], device: str
    ) -> dict[str, float]:
        """Return the metric per scene as a fraction. A family that has a metric overrides this."""
        raise NotImplementedError

    def _create_samplers(self, *, exclude_validation: bool) -> list[ImageSampler]:
        return [
            source.create_sampler(exclude_validation=exclude_validation) for source in self.sources
        ]


class DetectionTask[Config: DetectorConfig](TrainingTask[Config]):
    """Base of the tasks that are validated by detection F1."""

    def perturb_images(self, images: Tensor) -> Tensor:
        """Return `images` with color jitter."""
        return perturb_colors(images)

    def _evaluate_scenes(
        self, network: nn.Module, images: Sequence[LabeledImage], device: str
    ) -> dict[str, float]:
        detector = Detector(self.config, TorchRuntime(network, device))
        return {
            metrics.scene: metrics.detection_counts.f1
            for metrics in evaluate_detector(detector, images)
        }


class SegmentationTask(DetectionTask[SegmentationModelConfig]):
    """Training of a segmentation-based text detector."""

    def create_dataset(self, recipe: Recipe, *, exclude_validation: bool) -> Dataset:
        """Return crops with target maps."""
        samplers = self._create_samplers(exclude_validation=exclude_validation)
        return SegmentationDataset(recipe, samplers, self.config.network)


class YoloTask(DetectionTask[YoloModelConfig]):
    """Training of a YOLO box detector."""

    def create_dataset(self, recipe: Recipe, *, exclude_validation: bool) -> Dataset:
        """Return crops and mosaics with target boxes."""
        return YoloDataset(recipe, self._create_samplers(exclude_validation=exclude_validation))

    def fit_config(self) -> YoloModelConfig:
        """Return `config` with the centroid of the training boxes, if it uses SC-Score."""
        decoding = self.config.decoding
        if not decoding.sc_score:
            return self.config
        centroid = compute_centroid(decoding.sc_score, self.sources)
        sc_score = replace(decoding.sc_score, centroid=centroid)
        return replace(self.config, decoding=replace(decoding, sc_score=sc_score))


class RecognitionTask(TrainingTask[RecognitionModelConfig]):
    """Training of a text recognizer. It is validated by CER, without the language model."""

    def create_dataset(self, recipe: Recipe, *, exclude_validation: bool) -> Dataset:
        """Return strips packed with text lines."""
        return PackedLineDataset(
            recipe, self.config, self.sources, exclude_validation=exclude_validation
        )

    def transfer_batch(self, batch: Batch, device: torch.device) -> Batch:
        """Copy the images to `device`. The targets stay on the host, where the loss reads them."""
        images, targets = batch
        return images.to(device, non_blocking=True, copy=True), targets.clone()

    def perturb_images(self, images: Tensor) -> Tensor:
        """Return `images` with noise, elastic distortion and cutout."""
        return perturb_strips(images)

    def configure_network(self, network: nn.Module, schedule: ScheduleConfig) -> None:
        """Set the encoder's dropout."""
        encoder = cast("LineEncoder", network.encoder)
        encoder.dropout_probability = schedule.dropout_probability

    def initialize_weights(self, network: nn.Module) -> None:
        """Initialize the classifier's rows of Chinese characters from their glyph shapes."""
        classifier_weight = network.get_parameter("classifier.weight")
        initialize_glyph_prototypes(classifier_weight, self.config, self.sources)

    def adapt_weights(
        self, network: nn.Module, initial_weights: StateDict, initial_config: ModelConfig
    ) -> StateDict:
        """Return `initial_weights` with a recognizer's classifier mapped to this alphabet."""
        if initial_config.family != "reader":
            return initial_weights
        return initial_weights | transfer_classifier(
            initial_weights, initial_config, network.state_dict(), self.config
        )

    def write_extra_files(self, model_directory: Path, *, exclude_validation: bool) -> None:
        """Write the n-gram language model, if decoding uses one."""
        if self.config.uses_language_model:
            language_model = train_language_model(
                self.config, self.sources, exclude_validation=exclude_validation
            )
            write_language_model(model_directory, language_model)

    def _evaluate_scenes(
        self, network: nn.Module, images: Sequence[LabeledImage], device: str
    ) -> dict[str, float]:
        reader = Reader(self.config.name, [build_recognizer(self.config, network, device)])
        return {
            metrics.scene: metrics.text_counts.cer
            for metrics in evaluate_detector(GroundTruthDetector(images, reader), images)
            if metrics.text_counts.region_count
        }


class RestorationTask(TrainingTask[RestorationModelConfig]):
    """Training of an image restoration model. It has no validation metric."""

    def create_dataset(self, recipe: Recipe, *, exclude_validation: bool) -> Dataset:
        """Return degraded crops with their clean originals."""
        samplers = self._create_samplers(exclude_validation=exclude_validation)
        return RestorationDataset(recipe, samplers)


class SignTask(TrainingTask[SignModelConfig]):
    """Training of a sign classifier. It is validated by top-1 accuracy on the true boxes."""

    def create_dataset(self, recipe: Recipe, *, exclude_validation: bool) -> Dataset:
        """Return augmented photos and rendered drawings of single signs."""
        return SignDataset(
            self.fit_config(), self.sources, recipe.seed, exclude_validation=exclude_validation
        )

    def configure_network(self, network: nn.Module, schedule: ScheduleConfig) -> None:
        """At a backbone rate of 0, freeze all that detects the script and the signs' facing."""
        if not schedule.backbone_rate_factor:
            for name in ("backbone", "attribute_head"):
                network.get_submodule(name).requires_grad_(False).eval()

    def adapt_weights(
        self, network: nn.Module, initial_weights: StateDict, initial_config: ModelConfig
    ) -> StateDict:
        """Keep a sign classifier's prototypes if this model's characters extend its own."""
        if initial_config.family != "signs":
            return initial_weights
        prototypes = network.get_parameter("classifier.weight").detach().clone()
        initial_prototypes = initial_weights["classifier.weight"][: len(initial_config.characters)]
        if self.fit_config().characters.startswith(initial_config.characters):
            prototypes[: len(initial_prototypes)] = initial_prototypes
        return initial_weights | {"classifier.weight": prototypes}

    def fit_config(self) -> SignModelConfig:
        """Return `config` with the character of each prototype."""
        return replace(self.config, characters=assign_prototypes(self.config, self.sources))

    def _evaluate_scenes(
        self, network: nn.Module, images: Sequence[LabeledImage], device: str
    ) -> dict[str, float]:
        classifier = SignClassifier(self.fit_config(), TorchRuntime(network, device))
        return compute_top1_by_scene(classifier, images)


TRAINING_TASKS: dict[FamilyName, type[TrainingTask[Any]]] = {
    "segmentation": SegmentationTask,
    "boxes": YoloTask,
    "reader": RecognitionTask,
    "restoration": RestorationTask,
    "signs": SignTask,
}


def create_training_task[Config: ModelConfig](
    config: Config, sources: Sequence[DataSource]
) -> TrainingTask[Config]:
    """Return the task of `config.family`, bound to `config` and `sources`."""
    return TRAINING_TASKS[config.family](config, sources)
