"""IIIF Presentation 3 annotation pages."""

from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from estampage.files import encode_json
from estampage.formats.iiif_resources import split_canvas_id
from estampage.formats.serialization import round_and_clip_points
from estampage.results import Canvas, Region, Result

PLACEHOLDER_BASE_URL = "https://example.org/iiif"


def encode_iiif(result: Result, base_url: str = PLACEHOLDER_BASE_URL) -> bytes:
    """Serialize a result as an annotation page with one annotation per region.

    Args:
        result: The result. Annotations target `result.canvas` if set, in that canvas's units.
        base_url: The prefix of annotation ids and of the default canvas, `BASE_URL/IMAGE/canvas`.
    """
    image_url = f"{base_url.rstrip('/')}/{quote(result.image or 'image')}"
    canvas = result.canvas or Canvas(f"{image_url}/canvas", result.width, result.height)
    canvas_id, offset = split_canvas_id(canvas.id)
    scale = np.divide((canvas.width, canvas.height), (result.width, result.height))
    annotations = []
    for number, region in enumerate(result.regions, 1):
        canvas_points = np.rint(round_and_clip_points(region.points, result) * scale).astype(int)
        target = _build_target(canvas_id, canvas_points + offset)
        annotations.append(_build_annotation(f"{image_url}/annotations/{number}", region, target))
    return encode_json(
        {
            "@context": "http://iiif.io/api/presentation/3/context.json",
            "id": f"{image_url}/annotations",
            "type": "AnnotationPage",
            "label": {"none": [result.accession or result.image]},
            "items": annotations,
        }
    )


def _build_annotation(
    annotation_id: str, region: Region, target: dict[str, object]
) -> dict[str, object]:
    header = {"id": annotation_id, "type": "Annotation"}
    if region.text is None:
        return {**header, "motivation": "highlighting", "target": target}
    body = {"type": "TextualBody", "format": "text/plain", "value": region.text}
    return {**header, "motivation": "supplementing", "body": body, "target": target}


def _build_target(canvas_id: str, points: NDArray) -> dict[str, object]:
    """Select `points` on a canvas both as an SVG polygon and as a bounding box."""
    left, top = points.min(axis=0)
    width, height = np.ptp(points, axis=0)
    svg_points = " ".join(f"{x},{y}" for x, y in points)
    svg = f'<svg xmlns="http://www.w3.org/2000/svg"><polygon points="{svg_points}"/></svg>'
    selectors = [
        {"type": "SvgSelector", "value": svg},
        {
            "type": "FragmentSelector",
            "conformsTo": "http://www.w3.org/TR/media-frags/",
            "value": f"xywh={left},{top},{width},{height}",
        },
    ]
    return {"type": "SpecificResource", "source": canvas_id, "selector": selectors}
