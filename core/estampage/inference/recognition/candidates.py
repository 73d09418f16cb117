"""The ways in which a region can be read, and the evidence for each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from estampage.imaging.conversion import RGBImage
from estampage.imaging.rectification import LineRectifier
from estampage.inference.recognition.evidence import compute_line_evidence
from estampage.inference.recognition.recognizer import EncodedLine, Recognition, Recognizer
from estampage.results import Direction, Region, Rotation

MAX_AMBIGUOUS_ASPECT_RATIO = 1.6  # up to this ratio, a region's direction gives its axis
MAX_GLYPH_ASPECT_RATIO = 3  # a shorter column may be one narrow Latin letter or digit
INFORMATIVE_LENGTH = 6  # line thicknesses; a longer line is no better as a sample


@dataclass(frozen=True)
class Candidate:
    """One way to read a region.

    Attributes:
        recognizer: The recognition model.
        rotation: The clockwise angle of the text in the image.
        is_mirrored: Whether the image is flipped horizontally first, as show-through requires.
    """

    recognizer: Recognizer
    rotation: Rotation = 0
    is_mirrored: bool = False


class PageEncoder:
    """Runs recognizers on a page's regions, at most once per region and candidate.

    Args:
        image: The page, of shape (H, W, 3).
        regions: The page's regions. The methods take indices into them.
        direction: The direction that the user requires, or None.

    Attributes:
        is_vertical: Whether each region's long axis is vertical in the image.
        rectifiers: Each region's rectifier along that axis, without rotation.
        lengths: Each region's length in line thicknesses, at least 1.
    """

    def __init__(
        self, image: RGBImage, regions: Sequence[Region], direction: Direction | None = None
    ) -> None:
        self.image = image
        self.regions = regions
        self.direction = direction
        self.is_vertical = [_is_vertical(region, direction) for region in regions]
        self.rectifiers = [
            LineRectifier(region.points, is_column=is_vertical)
            for region, is_vertical in zip(regions, self.is_vertical, strict=True)
        ]
        self.lengths = np.maximum([line.aspect_ratio for line in self.rectifiers], 1)
        self._encoded_lines: dict[tuple[int, Candidate], EncodedLine] = {}
        self._evidence: dict[tuple[int, Candidate], float] = {}

    def is_column(self, index: int, candidate: Candidate) -> bool:
        """Return whether `candidate` reads the region as a column of upright characters."""
        return self._is_tall(index, candidate) and candidate.recognizer.supports_chinese

    def is_applicable(self, index: int, candidate: Candidate) -> bool:
        """Return whether the region's shape and the forced direction allow `candidate`."""
        recognizer = candidate.recognizer
        is_sideways = candidate.rotation in (90, 270)
        if self.direction and is_sideways:
            return self.is_vertical[index] and recognizer.supports_latin
        if recognizer.supports_chinese or not self._is_tall(index, candidate):
            return True
        return bool(self.lengths[index] < MAX_GLYPH_ASPECT_RATIO)

    def create_rectifier(self, index: int, candidate: Candidate) -> LineRectifier:
        """Return the rectifier that makes the region's text upright under `candidate`."""
        is_column = self.is_column(index, candidate)
        points = self.regions[index].points
        if candidate.is_mirrored:
            points[:, 0] = self.image.shape[1] - points[:, 0]
        elif not candidate.rotation and is_column == self.is_vertical[index]:
            return self.rectifiers[index]
        return LineRectifier(points, is_column=is_column, rotation=candidate.rotation)

    def encode_lines(self, indices: Sequence[int], candidate: Candidate) -> list[EncodedLine]:
        """Return the network's output for each region. New ones are computed as one batch."""
        if missing := [index for index in indices if (index, candidate) not in self._encoded_lines]:
            rectifiers = [self.create_rectifier(index, candidate) for index in missing]
            image = self.image[:, ::-1] if candidate.is_mirrored else self.image
            lines = candidate.recognizer.encode_lines(image, rectifiers)
            keys = [(index, candidate) for index in missing]
            self._encoded_lines.update(zip(keys, lines, strict=True))
        return [self._encoded_lines[index, candidate] for index in indices]

    def get_preview(self, index: int, candidate: Candidate) -> Recognition:
        """Return the region's greedy transcription under `candidate`."""
        return self.encode_lines([index], candidate)[0].preview

    def compute_evidence(self, indices: Iterable[int], candidate: Candidate) -> float:
        """Return the fraction of the regions' total length that `candidate` reads, from 0 to 1."""
        indices = list(indices)
        missing = [
            index
            for index in indices
            if (index, candidate) not in self._evidence and self.is_applicable(index, candidate)
        ]
        for index, line in zip(missing, self.encode_lines(missing, candidate), strict=True):
            self._evidence[index, candidate] = compute_line_evidence(
                line.preview, self.lengths[index], candidate.recognizer
            )
        evidence = [self._evidence.get((index, candidate), 0) for index in indices]
        return float(np.dot(evidence, self.lengths[indices]) / self.lengths[indices].sum())

    def sort_by_informativeness(self, indices: Iterable[int]) -> list[int]:
        """Sort regions so that long, confidently detected lines come first."""
        capped_lengths = np.minimum(self.lengths, INFORMATIVE_LENGTH)
        return sorted(indices, key=lambda index: -self.regions[index].score * capped_lengths[index])

    def _is_tall(self, index: int, candidate: Candidate) -> bool:
        return self.is_vertical[index] != (candidate.rotation in (90, 270))


def _is_vertical(region: Region, forced_direction: Direction | None) -> bool:
    if forced_direction:
        return forced_direction == "top-to-bottom"
    width, height = np.ptp(region.points, axis=0)
    if max(width, height) > MAX_AMBIGUOUS_ASPECT_RATIO * min(width, height):
        return bool(height > width)
    return (region.direction == "top-to-bottom") != (region.rotation in (90, 270))
