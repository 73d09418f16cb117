"""Data types for ground-truth annotations."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from estampage.geometry import Polygon
from estampage.results import Direction, Level, Rotation

Split = Literal["train", "validation", "test"]
NO_SCENE = "unnamed"


@dataclass(frozen=True)
class Label:
    """One annotated text region.

    Attributes:
        polygon: Vertices of shape (N, 2), in pixels of the upright image.
        text: The transcription, if any. It is empty if a person erased it.
        ignored: Whether the region is "don't care": neither text nor background.
        score: The detection confidence, if a model produced the label.
        direction: The reading direction, if annotated.
        rotation: The clockwise angle of the text in the image, in degrees.
        confidence: The recognition confidence, if a model produced the text.
        is_illegible: Whether `text` is None because the region could not be read.
        is_accepted: Whether a person accepted the region in a review.
    """

    polygon: Polygon
    text: str | None = None
    ignored: bool = False
    score: float | None = None
    direction: Direction | None = None
    rotation: Rotation = 0
    confidence: float | None = None
    is_illegible: bool = False
    is_accepted: bool = False


@dataclass(frozen=True)
class LabeledImage:
    """An image file with its labels and dataset metadata.

    Attributes:
        path: The image file, with `#page=N` for a page of a multi-page file.
        width: Width of the upright image, in pixels.
        height: Height of the upright image, in pixels.
        labels: The annotated regions.
        scene: The category by which metrics are reported, or `NO_SCENE`.
        group: Identifies images of one object, which must be assigned to the same split.
        level: The annotation level, if the label file states it.
        split: The split, if the name of the image's directory or label file states it.
        license: The image's license, if the label file states it.
        origin: The image's source, if the label file states it.
    """

    path: Path
    width: int
    height: int
    labels: tuple[Label, ...]
    scene: str
    group: str
    level: Level | None = None
    split: Split | None = None
    license: str | None = None
    origin: str | None = None

    @property
    def credit(self) -> str:
        """The attribution line built from `license` and `origin`; empty if both are missing."""
        return ". Source: ".join(filter(None, (self.license, self.origin)))
