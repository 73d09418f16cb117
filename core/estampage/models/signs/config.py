"""The sign classifier's network configuration."""

from typing import Annotated

import msgspec

from estampage.settings import PositiveFloat, PositiveInt, Settings


class SignNetworkConfig(Settings, frozen=True):
    """The architecture of a `SignNetwork`.

    Attributes:
        input_size: The side of the square input, in pixels.
        channels: The channel count of the stem and of each stage. Each halves the resolution.
        block_counts: The number of residual convolutions in each stage.
        embedding_size: The length of a sign's embedding.
        prototype_count: The number of rows in the classifier. It bounds the model's `characters`.
        logit_scale: The factor from cosine similarity to logit.
    """

    input_size: Annotated[int, msgspec.Meta(ge=16, multiple_of=16)] = 48
    channels: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (24, 48, 96, 160)
    block_counts: tuple[PositiveInt, PositiveInt, PositiveInt] = (2, 2, 1)
    embedding_size: PositiveInt = 128
    prototype_count: PositiveInt = 1071
    logit_scale: PositiveFloat = 20.0
