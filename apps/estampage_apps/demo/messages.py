"""The base types of the result viewer's requests and responses.

Field names are camelCase in JSON. A request's `type` field holds its class name, so a request class
that is renamed must also be renamed in frontend/. frontend/types.js mirrors the responses.
"""

from dataclasses import dataclass
from typing import IO, Annotated

import msgspec

from estampage.results import Region

MAX_REGION_COUNT = 50_000

RegionList = Annotated[list[Region], msgspec.Meta(max_length=MAX_REGION_COUNT)]


class SessionRequest(msgspec.Struct, tag=True, rename="camel"):
    """The base of all requests. The session token is in an HTTP header."""


class ImageRequest(SessionRequest):
    """The base of the requests that concern one image."""

    image_id: str


@dataclass(frozen=True)
class Attachment:
    """A download: its file name and an open file, which the recipient must close."""

    file_name: str
    file: IO[bytes]
