"""Helpers shared by the result writers: integer coordinates, baselines and the creator string."""

import numpy as np
from numpy.typing import NDArray

from estampage.geometry import Polygon
from estampage.imaging.rectification import LineRectifier
from estampage.layout.grouping import TextLine
from estampage.results import Result
from estampage.version import VERSION

CREATOR_NAME = "Estampage"


def round_and_clip_points(points: NDArray, result: Result) -> NDArray[np.int_]:
    """Round (N, 2) `points` to integers and clip them to the image bounds of `result`."""
    return np.asarray(np.rint(points).clip(0, (result.width, result.height)), int)


def format_points(points: NDArray, result: Result, *, separator: str = ",") -> str:
    """Format `points` as "x,y x,y ...", rounded and clipped to the image bounds of `result`.

    `separator` is written between each x and its y.
    """
    return " ".join(f"{x}{separator}{y}" for x, y in round_and_clip_points(points, result))


def compute_baseline(line: TextLine) -> Polygon:
    """Return the (N, 2) baseline of `line` in image pixels, from the start of its upright text."""
    is_column = line.direction == "top-to-bottom"
    return LineRectifier(line.points, is_column=is_column, rotation=line.rotation).baseline


def format_creator(result: Result) -> str:
    """Return "Estampage VERSION (MODEL, READER)" for the metadata of `result`."""
    model_names = ", ".join(filter(None, (result.model, result.reader)))
    return f"{CREATOR_NAME} {VERSION} ({model_names})".removesuffix(" ()")
