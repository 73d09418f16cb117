"""An image of a project, with the demo's predictions for it."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from cachetools import TTLCache, cached

from estampage.imaging.conversion import RGBImage
from estampage.imaging.loading import load_image
from estampage.projects import Project, ProjectImage
from estampage_apps.demo.comparison import ModelPrediction, PipelineOptions

IMAGE_CACHE_BYTES = 1_600_000_000
IMAGE_CACHE_TTL_SECONDS = 600
# The artifacts' keys. Change the version if a stored type changes incompatibly: the images are
# then processed again.
STATE_KEY = "demo-1/state"
PREDICTIONS_KEY = "demo-1/predictions"
PREVIEW_KEY = "demo-1/preview"

# Decoded images of all sessions.
_IMAGE_CACHE: TTLCache = TTLCache(
    IMAGE_CACHE_BYTES, IMAGE_CACHE_TTL_SECONDS, getsizeof=lambda pixels: pixels.nbytes
)
_IMAGE_CACHE_CONDITION = threading.Condition()


class ProcessingState(msgspec.Struct, frozen=True):
    """A summary of an image's predictions, which is small enough to load for all images at once.

    Attributes:
        options: The options that produced the predictions. They name no model before the first run.
        is_finished: Whether recognition has completed too under `options`.
        hit_scores: For each keyword hit of the first model, the lowest score of its regions.
        revision: Incremented whenever the result viewer must fetch the image's view again.
        confidence: The `ModelPrediction.confidence` of the first model.
    """

    options: PipelineOptions = PipelineOptions(models=())
    is_finished: bool = False
    hit_scores: tuple[float, ...] = ()
    revision: int = 0
    confidence: float = 0


@dataclass
class SessionImage:
    """An uploaded image, or one page of a document. Its large data is read on each access."""

    project: Project
    record: ProjectImage
    state: ProcessingState = field(default_factory=ProcessingState)

    @property
    def id(self) -> str:
        """A hash of the file's content and the page number."""
        return self.record.id

    @property
    def name(self) -> str:
        """The display name, unique in the project, with `#page=N` for a page."""
        return self.record.name

    @property
    def path(self) -> Path:
        """The stored copy, with `#page=N` for a page."""
        return self.project.get_image_path(self.record)

    @property
    def size(self) -> tuple[int, int]:
        """The upright image's (width, height) in pixels."""
        return self.record.width, self.record.height

    @property
    def options(self) -> PipelineOptions:
        """The options that produced `predictions` and `preview_jpeg`."""
        return self.state.options

    @property
    def is_finished(self) -> bool:
        """Whether recognition has completed under `options`."""
        return self.state.is_finished

    @property
    def predictions(self) -> list[ModelPrediction]:
        """One prediction per model of `options`, in the same order."""
        content = self.project.get_artifact(self.id, PREDICTIONS_KEY)
        if not content or not self.options.models:
            return []
        return msgspec.msgpack.decode(content, type=list[ModelPrediction])

    @property
    def preview_jpeg(self) -> bytes:
        """The downscaled, and possibly enhanced, image that the result viewer shows."""
        return self.project.get_artifact(self.id, PREVIEW_KEY) or b""

    def load_pixels(self) -> RGBImage:
        """Return the original as a uint8 RGB array of shape (H, W, 3), from a cache if possible.

        Raises:
            ImageError: If the file cannot be decoded.
        """
        return _load_cached_image(self.path, self.name)

    def save_predictions(
        self,
        options: PipelineOptions,
        predictions: Sequence[ModelPrediction],
        is_finished: bool,
        preview_jpeg: bytes | None,
    ) -> None:
        """Write the artifacts in one transaction. Call it through `Session.store_predictions`."""
        content = msgspec.msgpack.encode(predictions)
        artifacts = {PREVIEW_KEY: preview_jpeg} if preview_jpeg else {}
        if content != self.project.get_artifact(self.id, PREDICTIONS_KEY):
            artifacts[PREDICTIONS_KEY] = content
        result = predictions[0].result
        hit_scores = tuple(
            min(result.regions[index].score for index in hit.regions) for hit in result.hits or ()
        )
        revision = self.state.revision + bool(artifacts)
        state = ProcessingState(
            options, is_finished, hit_scores, revision, predictions[0].confidence
        )
        self.project.save_artifacts(self.id, artifacts | {STATE_KEY: msgspec.msgpack.encode(state)})
        self.state = state


def load_processing_states(project: Project) -> dict[str, ProcessingState]:
    """Return the state of each processed image of `project`, by image ID."""
    decoder = msgspec.msgpack.Decoder(ProcessingState)
    states = {}
    for image_id, content in project.list_artifacts(STATE_KEY).items():
        with suppress(msgspec.DecodeError):  # the image is processed again
            states[image_id] = decoder.decode(content)
    return states


def expire_cached_images() -> None:
    """Free the expired pixels, which a `TTLCache` otherwise keeps until it is next modified."""
    with _IMAGE_CACHE_CONDITION:
        _IMAGE_CACHE.expire()


@cached(_IMAGE_CACHE, condition=_IMAGE_CACHE_CONDITION)
def _load_cached_image(path: Path, name: str) -> RGBImage:
    return load_image(path, name=name)
