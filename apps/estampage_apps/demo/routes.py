"""The HTTP endpoints of the result viewer.

No upload or result has a URL. Each is sent only in response to a request with the session token.
"""

import hashlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial, wraps
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

import anyio
import msgspec
from anyio.to_thread import run_sync
from starlette.background import BackgroundTask
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from estampage.errors import EstampageError
from estampage.projects import UnknownImageError
from estampage.results import Level
from estampage_apps.demo.comparison import ModelComparison
from estampage_apps.demo.correction_requests import SaveCorrectionRequest
from estampage_apps.demo.dispatch import RequestContext, handle_request, load_request_decoder
from estampage_apps.demo.examples import ExampleImage
from estampage_apps.demo.messages import Attachment, SessionRequest
from estampage_apps.demo.session_stores import SessionStore
from estampage_apps.demo.status import SessionStatus, build_status
from estampage_apps.demo.upload_requests import AddExampleRequest
from estampage_apps.demo.uploads import FileImporter, check_file_size, make_upload_path

TOKEN_HEADER = "Session-Token"
MAX_REQUEST_BYTES = 50_000_000
MAX_CONCURRENT_REQUESTS = 4
MAX_CONCURRENT_IMPORTS = 2
DOWNLOAD_CHUNK_BYTES = 1 << 20

Endpoint = Callable[[Request], Awaitable[Response]]


@dataclass
class ViewerEndpoints:
    """The endpoints under `/viewer`.

    Their error statuses are 400 for an invalid request, 410 for an unknown session or image, and
    413 for an empty or oversized body. The body of an error is its message.
    """

    comparison: ModelComparison
    session_store: SessionStore
    examples: Sequence[ExampleImage]
    request_limiter: anyio.CapacityLimiter = field(
        default_factory=lambda: anyio.CapacityLimiter(MAX_CONCURRENT_REQUESTS)
    )
    import_limiter: anyio.CapacityLimiter = field(
        default_factory=lambda: anyio.CapacityLimiter(MAX_CONCURRENT_IMPORTS)
    )

    def build_routes(self) -> list[Route]:
        """Return the routes, which take precedence over Gradio's."""
        load_request_decoder()  # an invalid handler module fails at start-up
        return [
            Route("/viewer/status", _translate_errors(self.send_status)),
            Route("/viewer/request", _translate_errors(self.receive_request), methods=["POST"]),
            Route("/viewer/upload", _translate_errors(self.receive_file), methods=["POST"]),
            # Gradio would serve a camera photo or a keyword file to anyone who has its URL.
            Route("/gradio_api/file{file_path:path}", Response(status_code=HTTPStatus.NOT_FOUND)),
        ]

    async def send_status(self, request: Request) -> Response:
        """Send the `SessionStatus`, or 304 if it has the ETag in `If-None-Match`."""
        content = await run_sync(self._encode_status, _get_token(request))
        entity_tag = f'"{hashlib.sha256(content).hexdigest()}"'
        headers = {"ETag": entity_tag, "Cache-Control": "no-store"}
        if request.headers.get("If-None-Match") == entity_tag:
            return Response(status_code=HTTPStatus.NOT_MODIFIED, headers=headers)
        return Response(content, headers=headers, media_type="application/json")

    async def receive_request(self, request: Request) -> Response:
        """Pass a `SessionRequest`, which is the JSON body, to its handler."""
        content_length = int(request.headers.get("content-length", 0))
        if not 0 < content_length <= MAX_REQUEST_BYTES:
            message = f"the request has {content_length} bytes; expected 1 to {MAX_REQUEST_BYTES}"
            return PlainTextResponse(message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        viewer_request = await run_sync(load_request_decoder().decode, await request.body())
        # A save must not wait behind exports and recognition.
        is_save = isinstance(viewer_request, SaveCorrectionRequest)
        limiter = None if is_save else self.request_limiter
        return await run_sync(self._respond, _get_token(request), viewer_request, limiter=limiter)

    async def receive_file(self, request: Request) -> Response:
        """Import the body, with the query's `name` and `level`, and send an `UploadReport`."""
        file_name = request.query_params.get("name", "")
        level = msgspec.convert(request.query_params.get("level"), Level)
        check_file_size(file_name, int(request.headers.get("content-length", 0)))
        session = await run_sync(self.session_store.get_or_create_session, _get_token(request))
        importer = FileImporter(session, level)
        with make_upload_path(file_name) as path:
            await _write_body(request, path)
            await run_sync(importer.import_file, path, limiter=self.import_limiter)
        return _encode_response(importer.report)

    def _encode_status(self, token: str) -> bytes:
        session = self.session_store.get_session(token)
        return msgspec.json.encode(build_status(session) if session else SessionStatus())

    def _respond(self, token: str, request: SessionRequest) -> Response:
        store = self.session_store
        is_upload = isinstance(request, AddExampleRequest)
        session = store.get_or_create_session(token) if is_upload else store.get_session(token)
        if session is None:
            return Response(status_code=HTTPStatus.GONE)
        context = RequestContext(self.comparison, session, self.examples)
        return _encode_response(handle_request(context, request))


def _translate_errors(endpoint: Endpoint) -> Endpoint:
    """Convert the exceptions of an invalid request into HTTP statuses."""

    @wraps(endpoint)
    async def call_endpoint(request: Request) -> Response:
        try:
            return await endpoint(request)
        except UnknownImageError as error:
            return PlainTextResponse(str(error), HTTPStatus.GONE)
        except (EstampageError, msgspec.DecodeError, ClientDisconnect) as error:
            return PlainTextResponse(str(error), HTTPStatus.BAD_REQUEST)

    return call_endpoint


def _get_token(request: Request) -> str:
    return request.headers.get(TOKEN_HEADER, "")


async def _write_body(request: Request, path: Path) -> None:
    """Stream the body to `path`. A chunked body has no declared size, so it is counted."""
    byte_count = 0
    async with await anyio.open_file(path, "wb") as file:
        async for chunk in request.stream():
            byte_count += len(chunk)
            check_file_size(path.name, byte_count)
            await file.write(chunk)


def _encode_response(content: object) -> Response:
    if not isinstance(content, Attachment):
        return Response(msgspec.json.encode(content), media_type="application/json")
    return StreamingResponse(
        iter(partial(content.file.read, DOWNLOAD_CHUNK_BYTES), b""),
        headers={"File-Name": quote(content.file_name)},
        media_type="application/octet-stream",
        background=BackgroundTask(content.file.close),
    )
