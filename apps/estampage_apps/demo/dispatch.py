"""The registry of request handlers. Each module of this package named `*_requests` adds its own."""

import importlib
import operator
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path
from typing import Any, get_type_hints

import msgspec

from estampage.projects import UnknownImageError
from estampage_apps.demo.comparison import ModelComparison
from estampage_apps.demo.examples import ExampleImage
from estampage_apps.demo.messages import SessionRequest
from estampage_apps.demo.session_image import SessionImage
from estampage_apps.demo.sessions import Session


@dataclass(frozen=True)
class RequestContext:
    """The loaded models, the requester's session and the example images."""

    comparison: ModelComparison
    session: Session
    examples: Sequence[ExampleImage] = ()

    def get_image(self, image_id: str) -> SessionImage:
        """Return an image of the session.

        Raises:
            UnknownImageError: If the session has no image with `image_id`.
        """
        if image := self.session.images.get(image_id):
            return image
        raise UnknownImageError(f"the project has no image with the ID {image_id}")


_HANDLERS: dict[type[SessionRequest], Callable[[RequestContext, Any], object]] = {}


def register_handler[Handler: Callable[[RequestContext, Any], object]](handler: Handler) -> Handler:
    """Register `handler` for the class that annotates its parameter `request`.

    A handler runs in a worker thread. It returns an `Attachment` or a value that msgspec can
    encode as JSON, and raises `EstampageError` for an invalid request.
    """
    _HANDLERS[get_type_hints(handler)["request"]] = handler
    return handler


@cache
def load_request_decoder() -> msgspec.json.Decoder[SessionRequest]:
    """Import the handler modules, and return a decoder for all registered request classes."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name.endswith("_requests"):
            importlib.import_module(f"{__package__}.{module.name}")
    return msgspec.json.Decoder(reduce(operator.or_, _HANDLERS))


def handle_request(context: RequestContext, request: SessionRequest) -> object:
    """Return the response of the handler that is registered for the class of `request`."""
    return _HANDLERS[type(request)](context, request)
