"""Parsing of IIIF Presentation 2 and 3 manifests and collections into image URLs."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import msgspec

from estampage.errors import EstampageError
from estampage.formats.iiif_image_service import (
    ImageRequest,
    build_image_url,
    find_image_service,
    get_image_api_version,
)
from estampage.formats.iiif_resources import (
    Resource,
    crop_canvas,
    get_field,
    get_type,
    parse_xywh,
    to_list,
)
from estampage.results import Canvas

# What reading JSON of an unexpected structure raises.
STRUCTURE_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RecursionError,
)
NON_IMAGE_TYPES = ("Sound", "Audio", "Video", "MovingImage", "Text", "TextualBody", "ContentAsText")
COLLECTION_MEMBER_KEYS = ("items", "members", "collections", "manifests")


@dataclass(frozen=True)
class CanvasImage:
    """An image that is painted on a canvas.

    Attributes:
        canvas: The canvas, or the part of it that the image covers.
        url: The URL of the largest image, as far as the manifest tells, or "" with `error`.
        request: The parameters of `url`, if it refers to an image service.
        error: Why the image cannot be downloaded, if that is known from the manifest.
    """

    canvas: Canvas
    url: str
    request: ImageRequest | None = None
    error: str | None = None


@dataclass(frozen=True)
class Manifest:
    """A manifest's title, and the images of each of its canvases. A canvas may have none."""

    title: str
    canvases: list[list[CanvasImage]]


@dataclass(frozen=True)
class Collection:
    """A collection, or one page of it.

    Attributes:
        title: The collection's label.
        members: The URLs of manifests and collections, and the embedded collections.
        next_page_url: The page that lists further members, in Presentation 2.
    """

    title: str
    members: list["str | Collection"]
    next_page_url: str | None = None


def parse_presentation(content: bytes, name: str) -> Manifest | Collection:
    """Parse an IIIF manifest or collection.

    Args:
        content: The document as UTF-8 JSON.
        name: The document's URL or path, for error messages.

    Returns:
        The manifest or the collection.

    Raises:
        EstampageError: If `content` is not a Presentation 2 or 3 manifest or collection.
    """
    try:
        resource = msgspec.json.decode(content.decode("utf-8-sig"))
        if get_type(resource) == "Collection":
            return _parse_collection(resource)
        if get_type(resource) != "Manifest":
            raise ValueError(f"its type is {get_field(resource, 'type')}")
        canvases = (
            resource["items"] if "items" in resource else resource["sequences"][0]["canvases"]
        )
        return Manifest(_parse_title(resource.get("label")), list(map(_parse_canvas, canvases)))
    except STRUCTURE_ERRORS as error:
        raise EstampageError(f"{name}: not an IIIF manifest or collection ({error})") from error


def _parse_collection(resource: Resource) -> Collection:
    members: list[str | Collection] = []
    for key in COLLECTION_MEMBER_KEYS:
        for member in to_list(resource.get(key)):
            is_collection = isinstance(member, dict) and get_type(member) == "Collection"
            is_embedded = is_collection and any(map(member.get, COLLECTION_MEMBER_KEYS))
            members.append(_parse_collection(member) if is_embedded else _get_id(member))
    next_page = resource.get("next") or (None if members else resource.get("first"))
    title = _parse_title(resource.get("label"))
    return Collection(title, members, _get_id(next_page) if next_page else None)


def _parse_canvas(resource: Resource) -> list[CanvasImage]:
    annotations = list(to_list(resource.get("images")))  # Presentation 2
    for annotation_page in to_list(resource.get("items")):  # Presentation 3
        annotations += to_list(annotation_page.get("items"))
    images = []
    for annotation in annotations:
        try:
            if image := _parse_annotation(annotation, resource):
                images.append(image)
        except STRUCTURE_ERRORS as error:  # the manifest's other images are still usable
            canvas = Canvas(str(get_field(resource, "id")), 0, 0)
            cause = f"the field {error} is missing" if isinstance(error, KeyError) else error
            images.append(CanvasImage(canvas, "", error=f"{canvas.id}: {cause}"))
    return images


def _parse_annotation(annotation: Resource, canvas_resource: Resource) -> CanvasImage | None:
    """Return the image that `annotation` paints, or None if it has no body of that type."""
    motivations = to_list(annotation.get("motivation")) or ["painting"]
    body = _select_choice(annotation.get("body") or annotation.get("resource"))
    image = _select_choice(body.get("source") or body.get("full") or body)
    is_painting = any(motivation.endswith("painting") for motivation in motivations)
    if not is_painting or not image or get_type(image) in NON_IMAGE_TYPES:
        return None
    width, height = int(canvas_resource["width"]), int(canvas_resource["height"])
    canvas = Canvas(_get_id(canvas_resource), width, height)
    target = _select_choice(annotation.get("target") or annotation.get("on"))
    canvas = crop_canvas(canvas, _get_fragment(target))

    # An image's id is often a reduced copy, so its service is preferred.
    service = find_image_service([*to_list(image.get("service")), *to_list(body.get("service"))])
    if service is None and get_image_api_version(image):
        service = image
    region, rotation = _parse_image_selector(body)
    if service is None:
        if (region, rotation) != ("full", "0"):
            raise ValueError(f"region {region} and rotation {rotation} need an image service")
        return CanvasImage(canvas, _get_id(image))
    service_url = _get_id(service).removesuffix("/info.json").rstrip("/")
    request = ImageRequest(service_url, region, rotation)
    return CanvasImage(canvas, build_image_url(request, service), request)


def _select_choice(value: Any) -> Resource:
    """Return the first resource in `value`, or the default if it is a Choice, or else {}."""
    resource: Resource | str = next((entry for entry in to_list(value) if entry != "rdf:nil"), {})
    if isinstance(resource, str):
        return {"id": resource}
    if get_type(resource) == "Choice" or "default" in resource:
        options = [
            entry for key in ("default", "items", "item") for entry in to_list(resource.get(key))
        ]
        return _select_choice(options)
    return dict(resource)


def _get_fragment(resource: Resource) -> str:
    """Return the media fragment in the selector or the id of `resource`, or ""."""
    for selector in map(_select_choice, to_list(resource.get("selector"))):
        if get_type(selector) == "FragmentSelector":
            return str(selector["value"])
    source = _select_choice(resource.get("source") or resource.get("full") or resource)
    return unquote(str(get_field(source, "id")).partition("#")[2])


def _parse_image_selector(body: Resource) -> tuple[str, str]:
    """Return the Image API's region and rotation parameters for the image as it is painted."""
    for selector in to_list(body.get("selector")):
        if get_type(selector) == "ImageApiSelector":
            return str(selector.get("region", "full")), str(selector.get("rotation", "0"))
    xywh = parse_xywh(_get_fragment(body))
    if xywh is None:
        return "full", "0"
    box, is_percent = xywh
    if is_percent:
        return "pct:" + ",".join(f"{value:g}" for value in box), "0"
    return ",".join(str(round(value)) for value in box), "0"


def _parse_title(label: Any) -> str:
    """Return the first string in a label, which may be a list or a language map."""
    if isinstance(label, dict):
        return _parse_title(label.get("@value") or list(label.values()))
    if isinstance(label, list) and label:
        return _parse_title(label[0])
    return str(label or "")


def _get_id(resource: Resource | str) -> str:
    return resource if isinstance(resource, str) else str(resource.get("@id") or resource["id"])
