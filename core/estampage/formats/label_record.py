"""The output of every label reader: one image's labels, before the image file is located."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import numpy as np

from estampage.annotations import Label
from estampage.results import Level, ReviewStatus


@dataclass(frozen=True)
class LabelRecord:
    """What a label file states about one image.

    Attributes:
        label_path: The label file.
        labels: The annotated regions, in the file's coordinates.
        image_name: The image's path as written, or None if the label file is named after the image.
        image_size: The stated width and height in pixels, if any.
        coordinate_extent: The image's width and height in the file's unit, if that is not pixels.
        line_numbers: One-based line numbers in the label file: one per label, or one for all.
        line_indices: For PAGE and ALTO, the index of each label's `TextLine` within its page.
        is_ordered: Whether `labels` are in reading order.
        status: See `Result`, as for `image_sha256`.
        scene: See `LabeledImage`, as for `group`, `level`, `license` and `origin`.
    """

    label_path: Path
    labels: Sequence[Label]
    image_name: str | None = None
    image_size: tuple[int, int] | None = None
    coordinate_extent: tuple[float, float] | None = None
    line_numbers: Sequence[int] = ()
    scene: str | None = None
    group: str | None = None
    level: Level | None = None
    license: str | None = None
    origin: str | None = None
    line_indices: Sequence[int] = ()
    is_ordered: bool = False
    status: ReviewStatus | None = None
    image_sha256: str | None = None

    @property
    def image_path(self) -> PurePosixPath:
        """`image_name` as a path, with Windows separators converted."""
        return PurePosixPath((self.image_name or "").replace("\\", "/"))

    def get_source_location(self, label_index: int = 0) -> str:
        """Return "FILE, line N" for error messages.

        The line is that of the label at `label_index` if known, or else that of the image's name.
        """
        if self.line_numbers:
            line_number = self.line_numbers[min(label_index, len(self.line_numbers) - 1)]
        else:
            line_number = self._find_image_name_line()
        return f"{self.label_path}, line {line_number}"

    def scale_labels(self, image_size: tuple[int, int]) -> list[Label]:
        """Convert the labels to pixels and validate them against the image.

        Args:
            image_size: The upright image's actual width and height, in pixels.

        Returns:
            The labels, with their polygons in pixels.

        Raises:
            ValueError: If the stated size differs from `image_size`, or if no size is stated and a
                label's center is beyond the image's right or bottom edge.
        """
        size_message = f"the upright image is {image_size[0]}x{image_size[1]}"
        if self.image_size is not None and self.image_size != image_size:
            stated_width, stated_height = self.image_size
            raise ValueError(
                f"{self.get_source_location()}: {size_message}, "
                f"but its labels are for {stated_width}x{stated_height}"
            )
        scale = np.divide(image_size, self.coordinate_extent or image_size, dtype=np.float32)
        labels = [replace(label, polygon=label.polygon * scale) for label in self.labels]
        if self.image_size is None:
            for label_index, label in enumerate(labels):
                if (label.polygon.mean(axis=0) > image_size).any():
                    location = self.get_source_location(label_index)
                    raise ValueError(f"{location}: {size_message}, and a region lies outside it")
        return labels

    def _find_image_name_line(self) -> int:
        """Search for `image_name`, verbatim or JSON-escaped. Returns 1 if it is absent."""
        content = self.label_path.read_text(encoding="utf-8", errors="replace")
        name = self.image_name or ""
        spellings = (name, json.dumps(name)[1:-1], json.dumps(name, ensure_ascii=False)[1:-1])
        offset = max(0, *map(content.find, spellings))
        # The appended character makes splitlines count the current line even if it is empty.
        return len(f"{content[:offset]}.".splitlines())
