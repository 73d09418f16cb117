"""Access to IIIF's JSON-LD resources and `xywh` fragments, across API versions."""

import re
from typing import Any

from estampage.results import Canvas

Resource = dict[str, Any]

_NUMBER = r"\s*(-?\d+(?:\.\d+)?)\s*"
XYWH_PATTERN = re.compile(rf"(?:^|&)xywh=(?:(pixel|percent):)?{','.join([_NUMBER] * 4)}(?:&|$)")


def get_field(resource: Resource, name: str) -> Any:
    """Return the field `name` of version 3, or `@name` of version 2."""
    return resource.get(name) or resource.get(f"@{name}")


def get_type(resource: Resource) -> str:
    """Return the type of `resource` without its prefix, such as `sc:`, or "" if it has none."""
    return str(next(iter(to_list(get_field(resource, "type"))), "")).rpartition(":")[2]


def to_list(value: Any) -> list[Any]:
    """Return the values of a JSON-LD property, which may be missing, a single value or a list."""
    if isinstance(value, list):
        return value
    return [value] if value else []


def parse_xywh(fragment: str) -> tuple[list[float], bool] | None:
    """Parse the spatial dimension of a media fragment.

    Args:
        fragment: A fragment without its `#`, such as `xywh=percent:0,0,50,100&t=5`.

    Returns:
        [x, y, width, height] and whether they are percentages, or None if there is no `xywh`.

    Raises:
        ValueError: If `xywh` is not four numbers with a positive width and height.
    """
    if "xywh=" not in fragment:
        return None
    match = XYWH_PATTERN.search(fragment)
    if not match or min(float(match[4]), float(match[5])) <= 0:
        raise ValueError(f"invalid fragment {fragment!r}; expected xywh=X,Y,WIDTH,HEIGHT")
    return [float(number) for number in match.groups()[1:]], match[1] == "percent"


def crop_canvas(canvas: Canvas, fragment: str) -> Canvas:
    """Return the part of `canvas` that `fragment` selects. Errors are those of `parse_xywh`."""
    xywh = parse_xywh(fragment)
    if xywh is None:
        return canvas
    box, is_percent = xywh
    if is_percent:
        sizes = (canvas.width, canvas.height) * 2
        box = [value * size / 100 for value, size in zip(box, sizes, strict=True)]
    x, y, width, height = map(round, box)
    if (x, y, width, height) == (0, 0, canvas.width, canvas.height):
        return canvas
    return Canvas(f"{canvas.id}#xywh={x},{y},{width},{height}", width, height)


def split_canvas_id(canvas_id: str) -> tuple[str, tuple[int, int]]:
    """Split an id that `crop_canvas` made into the whole canvas's id and the part's offset."""
    match = re.fullmatch(r"(.*)#xywh=(-?\d+),(-?\d+),\d+,\d+", canvas_id)
    return (match[1], (int(match[2]), int(match[3]))) if match else (canvas_id, (0, 0))
