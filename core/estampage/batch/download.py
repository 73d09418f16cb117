"""HTTP downloads of IIIF manifests, collections and images."""

import re
import string
import time
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import count
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import msgspec
import urllib3
from urllib3.exceptions import HTTPError, InvalidHeader, ProtocolError

from estampage.batch.urls import is_http_url
from estampage.errors import EstampageError
from estampage.formats.iiif_image_service import build_image_url
from estampage.formats.iiif_manifest import (
    STRUCTURE_ERRORS,
    CanvasImage,
    Collection,
    Manifest,
    parse_presentation,
)
from estampage.results import Canvas
from estampage.version import VERSION

MAX_MANIFEST_BYTES = 100_000_000
MAX_IMAGE_BYTES = 2_000_000_000
MAX_REDIRECTS = 10
TIMEOUT_SECONDS = 60
RETRY_STATUS_CODES = (429, 502, 503, 504)
RETRY_DELAYS_SECONDS = (1, 5)
MAX_RETRY_AFTER_SECONDS = 300
MAX_COLLECTION_MEMBERS = 10_000
MAX_COLLECTION_DEPTH = 10
MAX_DIRECTORY_NAME_LENGTH = 60  # characters


class _StatusError(HTTPError):
    """A response whose status is neither a success nor a redirect."""

    def __init__(self, response: urllib3.BaseHTTPResponse) -> None:
        super().__init__(f"HTTP Error {response.status}: {response.reason}")
        self.is_transient = response.status in RETRY_STATUS_CODES
        self.retry_after_seconds = 0.0
        with suppress(InvalidHeader):
            self.retry_after_seconds = urllib3.Retry().get_retry_after(response) or 0.0


class _CollectionLimitError(EstampageError):
    """A collection exceeds `MAX_COLLECTION_MEMBERS` or `MAX_COLLECTION_DEPTH`."""


def list_iiif_images(path_or_url: str) -> dict[str, CanvasImage]:
    """List the images of an IIIF manifest, or of every manifest in a collection.

    Args:
        path_or_url: A local path, or an `http` or `https` URL.

    Returns:
        The images in order, by a relative path such as `COLLECTION/MANIFEST/0001.jpg`. A member
        that cannot be read is one entry whose `error` is set.

    Raises:
        EstampageError: If the download fails, the content is neither a manifest nor a collection,
            or the collection exceeds `MAX_COLLECTION_MEMBERS` or `MAX_COLLECTION_DEPTH`.
        OSError: If the local file cannot be read.
    """
    if is_http_url(path_or_url):
        document = _download_presentation(path_or_url)
    else:
        document = parse_presentation(Path(path_or_url).read_bytes(), path_or_url)
    directory = _create_directory_name(document.title, set())
    try:
        return dict(_iterate_images(document, directory, {path_or_url}))
    except _CollectionLimitError as error:
        raise EstampageError(f"{path_or_url}: {error}; name its members instead") from error


def download_image(image: CanvasImage) -> bytes:
    """Download a canvas's image at the largest size that its server allows.

    A manifest often omits a service's version and size limits. If the service rejects
    `image.url`, the request is therefore rebuilt from its `info.json`.

    Args:
        image: An image that `list_iiif_images` returned.

    Returns:
        The encoded image.

    Raises:
        EstampageError: If `image.error` is set, or the download fails.
    """
    if image.error:
        raise EstampageError(image.error)
    try:
        return download_bytes(image.url)
    except EstampageError as error:
        cause = error.__cause__
        if not (image.request and isinstance(cause, _StatusError) and not cause.is_transient):
            raise
        url = image.url
        with suppress(EstampageError, *STRUCTURE_ERRORS):  # the image's own error is reported
            content = download_bytes(f"{image.request.service_url}/info.json", MAX_MANIFEST_BYTES)
            url = build_image_url(image.request, msgspec.json.decode(content))
        if url == image.url:
            raise
    return download_bytes(url)


def download_bytes(url: str, max_bytes: int = MAX_IMAGE_BYTES) -> bytes:
    """Download a URL, following redirects and retrying on `RETRY_STATUS_CODES` and resets.

    Args:
        url: An `http` or `https` URL. Spaces and non-ASCII characters need no escaping.
        max_bytes: The largest response body to accept.

    Returns:
        The response body.

    Raises:
        EstampageError: If `url` has another scheme, the request fails, or the body is incomplete
            or larger than `max_bytes`.
    """
    try:
        for delay_seconds in RETRY_DELAYS_SECONDS:
            try:
                return _follow_redirects(url, max_bytes)
            except ProtocolError:  # the connection was reset, or the body is truncated
                time.sleep(delay_seconds)
            except _StatusError as error:
                if not error.is_transient:
                    raise
                if error.retry_after_seconds > MAX_RETRY_AFTER_SECONDS:
                    message = f"{error}; retry after {error.retry_after_seconds:.0f} seconds"
                    raise ValueError(message) from error
                time.sleep(max(delay_seconds, error.retry_after_seconds))
        return _follow_redirects(url, max_bytes)
    except (HTTPError, OSError, ValueError) as error:
        raise EstampageError(f"{url}: {error}") from error


def _download_presentation(url: str) -> Manifest | Collection:
    return parse_presentation(download_bytes(url, MAX_MANIFEST_BYTES), url)


def _iterate_images(
    document: Manifest | Collection, directory: str, visited_urls: set[str]
) -> Iterator[tuple[str, CanvasImage]]:
    """Yield each image with its path below `directory`. Members in `visited_urls` are skipped."""
    if isinstance(document, Manifest):
        for canvas_number, images in enumerate(document.canvases, 1):
            for image_number, image in enumerate(images, 1):
                suffix = f"-{image_number}" if image_number > 1 else ""
                yield f"{directory}/{canvas_number:04}{suffix}.jpg", image
        return
    if directory.count("/") >= MAX_COLLECTION_DEPTH:
        raise _CollectionLimitError(f"collections are nested over {MAX_COLLECTION_DEPTH} levels")
    used_names: set[str] = set()
    for member in _list_members(document, visited_urls):
        member_document = _read_member(member) if isinstance(member, str) else member
        name = _create_directory_name(member_document.title, used_names)
        yield from _iterate_images(member_document, f"{directory}/{name}", visited_urls)


def _list_members(collection: Collection, visited_urls: set[str]) -> list[str | Collection]:
    """List the unvisited members on all pages, and add their URLs to `visited_urls`."""
    members = []
    while True:
        for member in collection.members:
            if isinstance(member, Collection) or _mark_visited(member, visited_urls):
                members.append(member)
        page_url = collection.next_page_url
        if not page_url or not _mark_visited(page_url, visited_urls):
            return members
        page = _download_presentation(page_url)
        if not isinstance(page, Collection):
            raise EstampageError(f"{page_url}: expected a page of a collection, not a manifest")
        collection = page


def _mark_visited(url: str, visited_urls: set[str]) -> bool:
    """Add `url` to `visited_urls`, and return whether it is new."""
    if url in visited_urls:
        return False
    if len(visited_urls) > MAX_COLLECTION_MEMBERS:
        raise _CollectionLimitError(f"it has more than {MAX_COLLECTION_MEMBERS:,} members")
    visited_urls.add(url)
    return True


def _read_member(url: str) -> Manifest | Collection:
    """Download a member. A failure becomes an image that fails, so that other members still run."""
    try:
        return _download_presentation(url)
    except EstampageError as error:
        return Manifest("unreadable", [[CanvasImage(Canvas(url, 0, 0), "", error=str(error))]])


def _create_directory_name(title: str, used_names: set[str]) -> str:
    """Derive a name that is not in `used_names` in any letter case, and add it to them."""
    slug = re.sub(r"\W+", "-", title)[:MAX_DIRECTORY_NAME_LENGTH].strip("-") or "manifest"
    names = (f"{slug}-{number}" if number > 1 else slug for number in count(1))
    name = next(name for name in names if name.casefold() not in used_names)
    used_names.add(name.casefold())
    return name


def _follow_redirects(url: str, max_bytes: int) -> bytes:
    """Request each redirect target separately, because the proxy depends on its scheme and host."""
    for _ in range(MAX_REDIRECTS + 1):
        if not is_http_url(url):  # an untrusted manifest must not refer to local files
            raise ValueError("only http and https URLs are downloaded")
        with (
            _create_pool_manager(url) as pool_manager,
            _send_request(pool_manager, url) as response,
        ):
            location = response.get_redirect_location()
            if not location:
                return _read_body(response, max_bytes)
        # Header values are decoded as Latin-1, so this escapes the bytes that the server sent.
        url = urljoin(url, quote(location, safe=string.punctuation, encoding="latin-1"))
    raise ValueError(f"more than {MAX_REDIRECTS} redirects")


def _create_pool_manager(url: str) -> urllib3.PoolManager:
    """Apply the system's proxy settings, such as `https_proxy`, which urllib3 does not read."""
    url_parts = urlsplit(url)
    proxy_url = getproxies().get(url_parts.scheme)
    if not proxy_url or proxy_bypass(url_parts.netloc):
        return urllib3.PoolManager()
    if "://" not in proxy_url:
        proxy_url = f"http://{proxy_url}"
    credentials = urllib3.util.parse_url(proxy_url).auth
    headers = urllib3.make_headers(proxy_basic_auth=unquote(credentials) if credentials else None)
    return urllib3.ProxyManager(proxy_url, proxy_headers=headers)


def _send_request(pool_manager: urllib3.PoolManager, url: str) -> urllib3.BaseHTTPResponse:
    return pool_manager.request(
        "GET",
        url,
        headers={"User-Agent": f"Estampage/{VERSION}"},
        timeout=TIMEOUT_SECONDS,
        retries=False,
        redirect=False,
        preload_content=False,
    )


def _read_body(response: urllib3.BaseHTTPResponse, max_bytes: int) -> bytes:
    if not 200 <= response.status < 300:
        raise _StatusError(response)
    size_error = ValueError(f"the response is larger than {max_bytes // 10**6} MB")
    if (response.length_remaining or 0) > max_bytes:
        raise size_error
    body = BytesIO()
    for chunk in response.stream(decode_content=False):
        body.write(chunk)
        if body.tell() > max_bytes:
            raise size_error
    return body.getvalue()
