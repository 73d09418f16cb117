"""Super-resolution of blurry scans before detection."""

import os
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from estampage.errors import EstampageError
from estampage.extras import require_extra
from estampage.imaging.conversion import RGBImage
from estampage.imaging.resizing import shrink_to_fit
from estampage.inference.runtimes.base import Device, Runtime
from estampage.inference.runtimes.factory import load_runtime, resolve_device
from estampage.inference.tiling import predict_tiles
from estampage.models.config import INPUT_MULTIPLE, read_config
from estampage.models.registry import DEFAULT_RESTORER, is_hub_name, locate_model
from estampage.models.restoration.config import UPSCALE_FACTOR

MAX_INPUT_PIXELS = 1_500_000  # once upscaled, this already exceeds a detector's input size
TILE_STRIDE = 352  # input pixels
TILE_CONTEXT = INPUT_MULTIPLE // 2  # input pixels on each side


@dataclass(frozen=True)
class Enhancer:
    """Upscales and restores an image in tiles.

    Attributes:
        runtime: A network that maps uint8 RGB of shape (N, H, W, 3) to RGB in 0..1 of shape
            (N, 3, upscale_factor * H, upscale_factor * W).
        upscale_factor: The ratio of the network's output size to its input size.
    """

    runtime: Runtime
    upscale_factor: int

    def __call__(self, image: RGBImage) -> RGBImage:
        """Return the enhanced `image`, which is first downscaled to at most `MAX_INPUT_PIXELS`."""
        downscale_factor = (image.shape[0] * image.shape[1] / MAX_INPUT_PIXELS) ** 0.5
        image = shrink_to_fit(image, int(max(image.shape[:2]) / downscale_factor))
        padded = _pad_with_context(image)
        factor = self.upscale_factor
        enhanced = np.empty((factor * padded.shape[0], factor * padded.shape[1], 3), np.uint8)
        offset = factor * TILE_CONTEXT
        for tile in predict_tiles(
            self.runtime, padded, TILE_CONTEXT, stride=TILE_STRIDE, border=TILE_CONTEXT
        ):
            channels = tile.output[:, offset:-offset, offset:-offset]
            left, top, right, bottom = factor * tile.inner_xyxy
            enhanced[top:bottom, left:right] = cv2.merge(
                [cv2.multiply(channel, 255, dtype=cv2.CV_8U) for channel in channels]
            )
        height, width = factor * image.shape[0], factor * image.shape[1]
        return np.ascontiguousarray(enhanced[offset : offset + height, offset : offset + width])


def load_enhancer(source: str | os.PathLike[str], device: Device = "auto") -> Enhancer:
    """Load an Estampage restoration model, or published weights that spandrel supports.

    Args:
        source: For an Estampage model: "restorer", a model directory or `OWNER/NAME@REVISION`.
            For published weights: a `.safetensors` or `.pth` file, `OWNER/NAME` or
            `OWNER/NAME/FILE`.
        device: One of `DEVICES`.

    Returns:
        The enhancer, which is called with an image.

    Raises:
        EstampageError: If `source` is not a restoration model, or if it names published weights
            and the `torch` extra is not installed.
    """
    if _is_estampage_model(source):
        model_directory = locate_model(source)
        family = read_config(model_directory).family
        if family != "restoration":
            raise EstampageError(
                f"model={os.fspath(source)!r} has family {family!r} and enhances no images; "
                "expected 'restoration'"
            )
        return Enhancer(load_runtime(model_directory, device), UPSCALE_FACTOR)

    require_extra("torch", f"the enhancement model {os.fspath(source)!r}")
    from estampage.inference.runtimes.torch import TorchRuntime
    from estampage.models.restoration.published import load_published_restorer

    network = load_published_restorer(os.fspath(source))
    return Enhancer(TorchRuntime(network, resolve_device(device)), network.upscale_factor)


def _is_estampage_model(source: str | os.PathLike[str]) -> bool:
    has_hub_revision = is_hub_name(source) and "@" in str(source)
    return source == DEFAULT_RESTORER or Path(source).is_dir() or has_hub_revision


def _pad_with_context(image: RGBImage) -> RGBImage:
    """Mirror `image` out to a multiple of `INPUT_MULTIPLE`, plus `TILE_CONTEXT` on every side."""
    bottom, right = (TILE_CONTEXT + -side % INPUT_MULTIPLE for side in image.shape[:2])
    padded = cv2.copyMakeBorder(
        image, TILE_CONTEXT, bottom, TILE_CONTEXT, right, cv2.BORDER_REFLECT
    )
    return np.asarray(padded, np.uint8)
