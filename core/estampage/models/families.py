"""The PyTorch half of each model family's interface: its network, loss and ONNX export."""

from abc import ABC, abstractmethod
from typing import Any

from onnx import ModelProto
from torch import Tensor, nn
from torch.nn import functional

from estampage.models.config import (
    WHOLE_NETWORK,
    FamilyName,
    ModelConfig,
    RecognitionModelConfig,
    RestorationModelConfig,
    SegmentationModelConfig,
    SignModelConfig,
    YoloModelConfig,
)
from estampage.models.detection.segmentation.loss import compute_segmentation_loss
from estampage.models.detection.segmentation.network import SegmentationNetwork
from estampage.models.detection.yolo.loss import compute_yolo_loss
from estampage.models.detection.yolo.network import YoloNetwork
from estampage.models.export import (
    export_image_network,
    export_recognition_network,
    export_sign_network,
)
from estampage.models.recognition.alphabet import Alphabet
from estampage.models.recognition.loss import compute_recognition_loss
from estampage.models.recognition.network import RecognitionNetwork
from estampage.models.restoration.network import RestorationNetwork
from estampage.models.signs.loss import compute_sign_loss
from estampage.models.signs.network import SignNetwork


class ModelFamily[ConfigT: ModelConfig](ABC):
    """Builds, trains and exports the network that one configuration describes.

    Args:
        config: The model's configuration.
    """

    def __init__(self, config: ConfigT) -> None:
        self.config = config

    @abstractmethod
    def build_network(self, *, pretrained: bool = False) -> nn.Module:
        """Return a randomly initialized network, in training mode.

        Args:
            pretrained: Load timm's pretrained weights into the backbone, if it is one of timm's.
        """

    @abstractmethod
    def compute_loss(self, network: nn.Module, images: Tensor, targets: Tensor) -> Tensor:
        """Run the network on a training batch and return its scalar loss.

        Args:
            network: The result of `build_network`, or a distributed wrapper around it.
            images: uint8 images, (N, H, W, C).
            targets: The batch's targets, in the layout of the family's loss function.
        """

    def export_graphs(self, network: nn.Module) -> dict[str, ModelProto]:
        """Return an ONNX graph for each of `config.graph_parts`.

        Args:
            network: The result of `build_network`, on the CPU and in evaluation mode.
        """
        return {WHOLE_NETWORK: export_image_network(network)}


class SegmentationFamily(ModelFamily[SegmentationModelConfig]):
    """Segmentation detectors. Targets come from `build_segmentation_targets`."""

    def build_network(self, *, pretrained: bool = False) -> nn.Module:
        return SegmentationNetwork(self.config.network, pretrained=pretrained)

    def compute_loss(self, network: nn.Module, images: Tensor, targets: Tensor) -> Tensor:
        return compute_segmentation_loss(
            network(images), targets, self.config.loss, self.config.network.second_map
        )


class YoloFamily(ModelFamily[YoloModelConfig]):
    """Box detectors. Targets come from `build_box_targets`."""

    def build_network(self, *, pretrained: bool = False) -> nn.Module:
        return YoloNetwork(self.config.network, pretrained=pretrained)

    def compute_loss(self, network: nn.Module, images: Tensor, targets: Tensor) -> Tensor:
        return compute_yolo_loss(network(images), targets, self.config.loss)


class RestorationFamily(ModelFamily[RestorationModelConfig]):
    """Super-resolution. Targets are the clean images in 0..1, (N, 3, 2H, 2W)."""

    def build_network(self, *, pretrained: bool = False) -> nn.Module:
        return RestorationNetwork(self.config.network)

    def compute_loss(self, network: nn.Module, images: Tensor, targets: Tensor) -> Tensor:
        return functional.l1_loss(network(images).float(), targets)


class RecognitionFamily(ModelFamily[RecognitionModelConfig]):
    """Line recognizers. Targets are rows from `build_line_target`."""

    def build_network(self, *, pretrained: bool = False) -> nn.Module:
        class_count = len(Alphabet(self.config.alphabet))
        return RecognitionNetwork(self.config.network, class_count, pretrained=pretrained)

    def compute_loss(self, network: nn.Module, images: Tensor, targets: Tensor) -> Tensor:
        return compute_recognition_loss(network, images, targets, self.config.loss)

    def export_graphs(self, network: nn.Module) -> dict[str, ModelProto]:
        return export_recognition_network(
            network.get_submodule("encoder"), network.get_submodule("decoder")
        )


class SignFamily(ModelFamily[SignModelConfig]):
    """Sign classifiers. Targets are rows from `build_sign_target`."""

    def build_network(self, *, pretrained: bool = False) -> nn.Module:
        return SignNetwork(self.config.network)

    def compute_loss(self, network: nn.Module, images: Tensor, targets: Tensor) -> Tensor:
        return compute_sign_loss(network(images), targets)

    def export_graphs(self, network: nn.Module) -> dict[str, ModelProto]:
        return {WHOLE_NETWORK: export_sign_network(network, self.config.network.input_size)}


_FAMILY_CLASSES: dict[FamilyName, type[ModelFamily[Any]]] = {
    "segmentation": SegmentationFamily,
    "boxes": YoloFamily,
    "restoration": RestorationFamily,
    "reader": RecognitionFamily,
    "signs": SignFamily,
}


def get_family(config: ModelConfig) -> ModelFamily[Any]:
    """Return the implementation of `config.family`, bound to `config`."""
    return _FAMILY_CLASSES[config.family](config)


def build_network(config: ModelConfig, *, pretrained: bool = False) -> nn.Module:
    """Return a randomly initialized network of any family, in training mode.

    Args:
        config: The model's configuration.
        pretrained: Load timm's pretrained weights into the backbone, if it is one of timm's.
    """
    return get_family(config).build_network(pretrained=pretrained)
