"""A small residual network that embeds a sign and compares it with learned prototypes."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from estampage.models.layers import build_conv_norm_relu
from estampage.models.signs.config import SignNetworkConfig

MIN_DEVIATION = 4.0  # gray levels; it keeps the noise of a blank crop from being amplified


class _ResidualConvolution(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.convolution = build_conv_norm_relu(channels, channels, 3)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.convolution(features)


class SignNetwork(nn.Module):
    """Classifies by cosine similarity, so that the classifier's rows are a retrieval gallery.

        logit_k = scale * cos(embedding(x), prototype_k)

    Args:
        config: The architecture.
    """

    def __init__(self, config: SignNetworkConfig) -> None:
        super().__init__()
        self.logit_scale = config.logit_scale
        self.backbone = nn.Sequential(build_conv_norm_relu(1, config.channels[0], 3, stride=2))
        for (in_channels, channels), block_count in zip(
            pairwise(config.channels), config.block_counts, strict=True
        ):
            self.backbone.append(build_conv_norm_relu(in_channels, channels, 3, stride=2))
            self.backbone.extend(_ResidualConvolution(channels) for _ in range(block_count))
        feature_count = config.channels[-1] * (config.input_size // 16) ** 2
        self.projection = nn.Linear(feature_count, config.embedding_size)
        self.classifier = nn.Linear(config.embedding_size, config.prototype_count, bias=False)
        self.attribute_head = nn.Linear(feature_count, 2)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Classify uint8 crops from `fit_sign`, of shape (N, size, size, 1).

        Returns:
            The prototypes' logits, (N, prototype_count). The logits that the sign is of the
            model's script and that it faces left, (N, 2). Unit embeddings, (N, embedding_size).
        """
        pixels = images.permute(0, 3, 1, 2).float()
        pixels = pixels - pixels.mean((2, 3), keepdim=True)
        pixels = pixels * torch.rsqrt(pixels.square().mean((2, 3), keepdim=True) + MIN_DEVIATION**2)
        features = self.backbone(pixels).flatten(1)
        embeddings = functional.normalize(self.projection(features))
        similarities = self.classifier(embeddings) / self.classifier.weight.norm(dim=1)
        return self.logit_scale * similarities, self.attribute_head(features), embeddings
