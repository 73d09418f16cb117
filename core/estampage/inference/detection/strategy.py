"""The detection interface that each model family implements, and its output."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from estampage.imaging.conversion import RGBImage
from estampage.imaging.resizing import resize_image
from estampage.inference.detection.windows import InferenceWindow
from estampage.results import Detection

MIN_DIAGNOSTIC_SCORE = 0.1  # the lowest score in `RawDetections.low_score_detections`

ProbabilityMap = tuple[InferenceWindow, NDArray]  # text probabilities that span the window


@dataclass(frozen=True)
class RawDetections:
    """An image's detections in image pixels, before clipping and ordering.

    Attributes:
        detections: The detections at or above the model's score threshold.
        windows: The windows that were predicted. The first covers the whole image.
        low_score_detections: The detections below the threshold. Only with diagnostics.
        probability_maps: The network's text probabilities. Only with diagnostics.
    """

    detections: Sequence[Detection]
    windows: Sequence[InferenceWindow]
    low_score_detections: Sequence[Detection] = ()
    probability_maps: Sequence[ProbabilityMap] = ()

    def scale_coordinates(self, scale_xy: NDArray) -> "RawDetections":
        """Return the detections on a copy of the image that is resized by the (x, y) `scale_xy`."""

        def scale_polygons(detections: Sequence[Detection]) -> list[Detection]:
            return [
                replace(detection, polygon=detection.polygon * np.float32(scale_xy))
                for detection in detections
            ]

        return RawDetections(
            scale_polygons(self.detections),
            [window.scale_coordinates(scale_xy) for window in self.windows],
            scale_polygons(self.low_score_detections),
            [
                (window.scale_coordinates(scale_xy), probabilities)
                for window, probabilities in self.probability_maps
            ],
        )

    def render_probability_map(
        self, image_size: tuple[int, int], scale: float
    ) -> NDArray[np.float32]:
        """Combine `probability_maps` into one map of the image, by their per-pixel maximum.

        Args:
            image_size: The image's (width, height) in pixels.
            scale: Map pixels per image pixel.

        Returns:
            Probabilities of shape (ceil(height * scale), ceil(width * scale)).
        """
        map_width, map_height = np.ceil(np.multiply(image_size, scale)).astype(int)
        combined_map = np.zeros((map_height, map_width), np.float32)
        for window, probabilities in self.probability_maps:
            left, top = int(window.left * scale), int(window.top * scale)
            width, height = round(window.width * scale), round(window.height * scale)
            target = combined_map[top : top + height, left : left + width]
            if target.size:
                np.maximum(target, resize_image(probabilities, *target.shape[::-1]), out=target)
        return combined_map


class DetectionStrategy(Protocol):
    """How the networks of one model family are run and decoded."""

    def detect_multiscale(self, images: Sequence[RGBImage]) -> list[RawDetections]:
        """Detect text in a few windows per image, at scales chosen from the text's thickness.

        Args:
            images: RGB images of shape (H, W, 3). Each window takes one forward pass.

        Returns:
            The detections of each image, fused over its windows.
        """
        ...

    def detect_tiled(self, image: RGBImage) -> RawDetections:
        """Detect text in overlapping tiles, without resizing.

        Args:
            image: An RGB image of shape (H, W, 3), of any size.

        Returns:
            The detections, with one window that covers the image at scale 1.
        """
        ...
