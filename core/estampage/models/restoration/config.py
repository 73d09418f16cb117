"""Configuration of the restoration family."""

from estampage.settings import PositiveInt, Settings

UPSCALE_FACTOR = 2


class RestorationNetworkConfig(Settings, frozen=True):
    """The size of a `RestorationNetwork`.

    Attributes:
        width: The number of feature channels.
        depth: The number of residual convolution layers.
    """

    width: PositiveInt = 48
    depth: PositiveInt = 5
