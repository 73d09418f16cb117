"""Training targets of the YOLO family."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from estampage.annotations import Label
from estampage.geometry import compute_moment_box, get_box_sizes

# The values of a target row's last column. It is 0 in the rows that pad a batch.
POSITIVE_BOX = 1
IGNORED_BOX = -1

MIN_VISIBLE_FRACTION = 0.6  # of a box's area
MIN_LONGER_SIDE = 5.0  # input pixels


def build_box_targets(labels: Sequence[Label], width: int, height: int) -> NDArray[np.float32]:
    """Convert a training crop's labels to boxes, clipped to the crop.

    A box is ignored if its label is, if too little of it is inside the crop, or if it is too
    small. A box entirely outside the crop gets no row.

    Args:
        labels: In pixels of the crop.
        width: The crop's width, in pixels.
        height: The crop's height, in pixels.

    Returns:
        Rows of left, top, right, bottom and `POSITIVE_BOX` or `IGNORED_BOX`, (boxes, 5).
    """
    full_boxes = np.array([compute_moment_box(label.polygon) for label in labels]).reshape(-1, 4)
    boxes = full_boxes.clip(0, (width, height, width, height))
    sizes, full_sizes = get_box_sizes(boxes), get_box_sizes(full_boxes)
    is_positive = (
        np.array([not label.ignored for label in labels], bool)
        & (sizes.prod(axis=1) > MIN_VISIBLE_FRACTION * full_sizes.prod(axis=1))
        & (sizes.max(axis=1) >= MIN_LONGER_SIDE)
    )
    rows = np.column_stack([boxes, np.where(is_positive, POSITIVE_BOX, IGNORED_BOX)])
    return rows[sizes.min(axis=1) > 0].astype(np.float32)
