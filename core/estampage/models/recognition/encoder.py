"""The line encoder. Rows and columns share its weights, with their characters upright in both."""

import timm
from torch import Tensor, nn
from torch.nn import functional

from estampage.models.layers import build_conv_norm, build_conv_norm_relu
from estampage.models.recognition.config import RecognitionNetworkConfig
from estampage.models.recognition.preprocessing import (
    INTENSITY_MEAN,
    INTENSITY_STD,
    STRIDE,
    WINDOW_SIZE,
)


class ResidualBlock(nn.Module):
    """ResNet's basic block, with `channels` input and output channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *build_conv_norm_relu(channels, channels, 3), *build_conv_norm(channels, channels, 3)
        )
        # With the last normalization's scale at zero the block starts as the identity, so blocks
        # can be added to a trained encoder.
        nn.init.zeros_(self.body[-1].get_parameter("weight"))

    def forward(self, features: Tensor) -> Tensor:
        """Map (N, C, H, W) to the same shape."""
        return (features + self.body(features)).relu_()


class ResNetFeatureExtractor(nn.Module):
    """The paper's feature extractor: a ResNet, dilated to keep an output stride of 8.

    Args:
        name: The timm model name.
        channels: The number of output channels.
        pretrained: Load timm's pretrained weights.
    """

    def __init__(self, name: str, channels: int, *, pretrained: bool) -> None:
        super().__init__()
        self.body = timm.create_model(
            name, pretrained, in_chans=1, output_stride=STRIDE, num_classes=0, global_pool=""
        )
        self.narrow = build_conv_norm_relu(self.body.num_features, channels)  # type: ignore[arg-type]

    def forward(self, images: Tensor) -> Tensor:
        """Map (N, 1, H, W) to (N, C, H / 8, W / 8)."""
        return self.narrow(self.body(images))


def build_compact_feature_extractor(widths: tuple[int, int, int], depth: int) -> nn.Module:
    """Return the shipped models' small alternative to `ResNetFeatureExtractor`.

    Args:
        widths: The channel counts at strides 2, 4 and 8.
        depth: The number of residual blocks at stride 8.
    """
    return nn.Sequential(
        build_conv_norm_relu(1, widths[0], 5, stride=2),
        build_conv_norm_relu(widths[0], widths[1], 3, stride=2),
        ResidualBlock(widths[1]),
        build_conv_norm_relu(widths[1], widths[2], 3, stride=2),
        *(ResidualBlock(widths[2]) for _ in range(depth)),
    )


class LineEncoder(nn.Module):
    """A feature extractor, a bidirectional LSTM and the CTC head.

    A square convolution as large as the line's thickness reduces the feature map to a sequence of
    steps, whichever way the line runs.

    Args:
        config: The network's configuration.
        pretrained: Load timm's pretrained weights, if `config.backbone` is set.

    Attributes:
        dropout_probability: Dropout on the steps in training mode. Channels of the feature map are
            dropped with half this probability.
    """

    def __init__(self, config: RecognitionNetworkConfig, *, pretrained: bool = False) -> None:
        super().__init__()
        channels, width = config.widths[-1], config.line_width
        self.features = (
            ResNetFeatureExtractor(config.backbone, channels, pretrained=pretrained)
            if config.backbone
            else build_compact_feature_extractor(config.widths, config.depth)
        )
        self.window = nn.Sequential(
            nn.Conv2d(channels, width, WINDOW_SIZE, bias=False), nn.BatchNorm2d(width), nn.ReLU()
        )
        self.context = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.refine = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )
        self.norm = nn.LayerNorm(width)
        self.ctc_head = nn.Linear(width, config.frames_per_step * config.embedding)
        self.embedding_size = config.embedding
        self.dropout_probability = 0.0

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Encode normalized lines.

        Args:
            images: uint8, (N, H, W, 1). H for rows, or W for columns, is `LINE_THICKNESS`.

        Returns:
            The feature map, (N, C, H / 8, W / 8); the T steps, (N, T, line_width); and the CTC
            frames as embeddings for the classifier, (N, T * frames_per_step, embedding).
        """
        standardized = (images.float() - INTENSITY_MEAN) / INTENSITY_STD
        features = self.features(standardized.permute(0, 3, 1, 2))
        window_input = functional.dropout2d(features, self.dropout_probability / 2, self.training)
        steps = self._apply_dropout(self.window(window_input).flatten(2).transpose(1, 2))
        # The LSTM's outputs have half the magnitude of its inputs.
        steps = steps + 2 * self._apply_dropout(self.context(steps)[0])
        steps = self.norm(steps + self._apply_dropout(self.refine(steps)))
        frames = self.ctc_head(steps).reshape(steps.shape[0], -1, self.embedding_size)
        return features, steps, frames

    def _apply_dropout(self, steps: Tensor) -> Tensor:
        return functional.dropout(steps, self.dropout_probability, self.training)
