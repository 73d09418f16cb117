"""ASGI middleware that restricts a local project to the demo's own page."""

import re
from dataclasses import dataclass
from http import HTTPStatus

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_HOST_PATTERN = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
REFUSAL_MESSAGE = (
    "This server holds a local project, so it accepts only its own page at 127.0.0.1 or localhost. "
    "Behind a proxy, run `estampage demo --shared`."
)


@dataclass
class LocalOriginGuard:
    """Refuses DNS rebinding, requests from other origins (other ports too), and framing."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass an allowed request to `app`, and answer any other with 403."""

        async def send_with_frame_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("Content-Security-Policy", "frame-ancestors 'none'")
            await send(message)

        if scope["type"] == "lifespan" or is_local_request(Headers(scope=scope)):
            await self.app(scope, receive, send_with_frame_policy)
        else:
            await PlainTextResponse(REFUSAL_MESSAGE, HTTPStatus.FORBIDDEN)(scope, receive, send)


def is_local_request(headers: Headers) -> bool:
    """Return whether a request addresses a loopback name, and no other origin has initiated it.

    A link from another site is allowed, because that site cannot read the page that it opens.
    """
    host = headers.get("host", "")
    own_origin = f"http://{host}"
    return (
        LOOPBACK_HOST_PATTERN.fullmatch(host) is not None
        and "x-forwarded-for" not in headers
        and headers.get("origin", own_origin) == own_origin
        and (
            headers.get("sec-fetch-site", "none") in ("none", "same-origin")
            or headers.get("sec-fetch-dest") == "document"
        )
    )
