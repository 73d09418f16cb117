"""Image request URLs for versions 1.1, 2 and 3 of the IIIF Image API."""

import math
import re
from dataclasses import dataclass
from typing import Any

from estampage.formats.iiif_resources import Resource, get_field, to_list

# Matches the Image API's service types, contexts and profiles, and captures the major version.
VERSION_PATTERN = re.compile(r"(?:ImageService|/api/image/|/image-api/)([123]|(?=co))")
DEFAULT_VERSION = 2
SIZE_LIMIT_KEYS = ("maxWidth", "maxHeight", "maxArea")
ROUNDING_TOLERANCE = 1e-9


@dataclass(frozen=True)
class ImageRequest:
    """The base URL of an image service, and the `region` and `rotation` parameters to send it."""

    service_url: str
    region: str = "full"
    rotation: str = "0"


def find_image_service(services: Any) -> Resource | None:
    """Return the Image API service among `services`, or else one that declares no API at all."""
    resources = [{"id": entry} if isinstance(entry, str) else entry for entry in to_list(services)]
    candidates = [resource for resource in resources if get_image_api_version(resource)]
    candidates += [resource for resource in resources if not _get_api_description(resource)]
    return next((resource for resource in candidates if get_field(resource, "id")), None)


def get_image_api_version(service: Resource) -> int | None:
    """Return the major Image API version that `service` declares, or None if it declares none."""
    match = VERSION_PATTERN.search(_get_api_description(service))
    return int(match[1] or 1) if match else None


def build_image_url(request: ImageRequest, service: Resource) -> str:
    """Build the URL of the largest image that a service delivers.

    Args:
        request: The service's base URL, and the region and rotation to request.
        service: The service's description, from a manifest or from its `info.json`.

    Returns:
        The URL of a JPEG image.
    """
    version = get_image_api_version(service) or DEFAULT_VERSION
    size = "max" if version == 3 else _select_size(service, request.region)
    quality = "native" if version == 1 else "default"
    return f"{request.service_url}/{request.region}/{size}/{request.rotation}/{quality}.jpg"


def _get_api_description(service: Resource) -> str:
    values = [get_field(service, "type")]
    for key in ("@context", "profile", "dcterms:conformsTo"):
        values += to_list(service.get(key))
    return " ".join(value for value in values if isinstance(value, str))


def _select_size(service: Resource, region: str) -> str:
    """Select a version 1 or 2 size. `max` is optional there, so `WIDTH,` is preferred to it."""
    profiles = [entry for entry in to_list(service.get("profile")) if isinstance(entry, dict)]
    limits = {
        key: float(description[key])
        for description in (service, *profiles)
        for key in SIZE_LIMIT_KEYS
        if description.get(key)
    }
    if not limits:
        return "full"
    if region != "full" or not (service.get("width") and service.get("height")):
        return "max"
    width, height = int(service["width"]), int(service["height"])
    max_width = limits.get("maxWidth", math.inf)
    max_height = limits.get("maxHeight", max_width)  # the specification's default
    max_area = limits.get("maxArea", math.inf)
    scale = min(max_width / width, max_height / height, math.sqrt(max_area / (width * height)))
    if scale >= 1:
        return "full"
    if "level0" in _get_api_description(service):  # level 0 serves only the sizes that it lists
        widths = [int(size["width"]) for size in to_list(service.get("sizes"))]
        return f"{max(widths)}," if widths else "max"
    # The server derives the height and may round it up, so the height is rounded down first.
    scaled_height = math.floor(height * scale + ROUNDING_TOLERANCE)
    return f"{max(1, scaled_height * width // height)},"
