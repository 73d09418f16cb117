"""Validation and recognition of the regions that a browser sends."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from estampage.errors import EstampageError
from estampage.inference.recognition.main_keywords import extract_main_keywords
from estampage.models.registry import DEFAULT_READER
from estampage.results import Region, Result
from estampage_apps.demo.comparison import ModelComparison
from estampage_apps.demo.session_image import SessionImage

MIN_VERTEX_COUNT = 3


def build_user_result(image: SessionImage, regions: Sequence[Region], *, model: str) -> Result:
    """Build a result from regions that the browser has sent."""
    width, height = image.size
    clipped_regions = clip_regions(regions, image.size)
    return Result(
        image=image.name, width=width, height=height, model=model, regions=clipped_regions
    )


def clip_regions(regions: Sequence[Region], image_size: tuple[int, int]) -> tuple[Region, ...]:
    """Validate each polygon and clamp its vertices to the image."""
    clipped_regions = []
    for region in regions:
        if len(region.polygon) < MIN_VERTEX_COUNT:
            raise EstampageError(
                f"a region's polygon has {len(region.polygon)} points; "
                f"expected {MIN_VERTEX_COUNT} or more"
            )
        points = np.clip(region.points, 0, image_size).astype(int).tolist()
        clipped_regions.append(replace(region, polygon=tuple(map(tuple, points))))
    return tuple(clipped_regions)


def complete_text(
    comparison: ModelComparison, image: SessionImage, result: Result, *, requires_text: bool = False
) -> Result:
    """Recognize the regions that have no text, then recompute the main keywords and the hits.

    If no reader is selected, `result` is returned unchanged, unless `requires_text` is set.
    """
    options = image.options
    if not options.reader and not requires_text:
        return result
    if any(region.text is None for region in result.regions):
        reader = comparison.load_reader(options.reader or DEFAULT_READER)
        result = reader.read_missing_text(
            image.load_pixels(), result, options.direction, script=options.script
        )
    result = replace(result, main_keywords=extract_main_keywords(result.regions))
    return options.search_keywords(result)
