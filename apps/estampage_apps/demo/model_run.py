"""A cancelable run of the selected models over a session's images."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace

from estampage.errors import EstampageError, ImageError
from estampage.projects import CorrectionExistsError, UnknownImageError
from estampage_apps.demo.comparison import ModelComparison, ModelPrediction, PipelineOptions
from estampage_apps.demo.previews import encode_preview
from estampage_apps.demo.session_image import SessionImage
from estampage_apps.demo.sessions import Session

WORKER_COUNT = 2  # one image is post-processed while the next is in the network

logger = logging.getLogger(__name__)


class ModelRun:
    """Detection and recognition under one set of options. Results that remain valid are reused.

    Creating a run cancels the session's previous run.

    Args:
        comparison: The loaded models.
        session: Receives the predictions, the progress and the error messages.
        options: The user's selection.
        image_ids: The images to update to `options`, in processing order, or None for all. The
            session's unfinished images always follow.
    """

    def __init__(
        self,
        comparison: ModelComparison,
        session: Session,
        options: PipelineOptions,
        image_ids: Iterable[str] | None = None,
    ) -> None:
        self.comparison = comparison
        self.session = session
        self.options = options
        with session.lock:
            self.images = _select_images(session, options, image_ids)
            session.generation += 1
            self.generation = session.generation
            session.options = options
            session.errors = []
            session.progress = (0, len(self.images))

    @property
    def is_canceled(self) -> bool:
        """Whether a later run has superseded this run, or the session has closed."""
        return self.session.generation != self.generation

    def process_images(self) -> None:
        """Update the predictions of the images, and return when done or canceled."""
        self._load_reader()
        with ThreadPoolExecutor(WORKER_COUNT) as executor:
            for index, _ in enumerate(executor.map(self._process_image, self.images)):
                self._set_progress(index + 1, len(self.images))

    def _set_progress(self, finished_count: int, total_count: int) -> None:
        with self.session.lock:
            if not self.is_canceled:
                is_done = finished_count == total_count
                self.session.progress = (0, 0) if is_done else (finished_count, total_count)

    @contextmanager
    def _record_errors(self, subject: str) -> Iterator[None]:
        """Suppress any exception, and report it unless the run is canceled."""
        try:
            yield
        except UnknownImageError:
            pass  # the user has removed the image
        except (EstampageError, ValueError) as error:
            if not self.is_canceled:
                self.session.errors.append(str(error))
        except Exception as error:  # such as MemoryError; the other images are still processed
            if not self.is_canceled:
                logger.exception("cannot process %s", subject)
                self.session.errors.append(f"{subject}: processing failed ({type(error).__name__})")

    def _load_reader(self) -> None:
        """Load the reader once for all images. If that fails, the run leaves them without text."""
        if not self.options.reader or not self.images:
            return
        with self._record_errors(self.options.reader):
            self.comparison.load_reader(self.options.reader)
            return
        self.options = replace(self.options, reader=None, script=None, keywords=())

    def _process_image(self, image: SessionImage) -> None:
        if self.is_canceled:
            return
        with self._record_errors(image.name):
            predictions = self._detect_regions(image)
            if not self.is_canceled:
                self._recognize_text(image, predictions)

    def _detect_regions(self, image: SessionImage) -> list[ModelPrediction]:
        """Run the detectors that have no valid prediction for `image`."""
        options = self.options
        preview_jpeg = None
        predictions = {
            prediction.model: prediction
            for prediction in image.predictions
            if options.has_same_detection_options(image.options)
        }
        missing_models = [model for model in options.models if model not in predictions]
        if missing_models:
            try:
                pixels = image.load_pixels()
            except ImageError:
                self._remove_if_unprocessed(image)
                raise
            input_pixels = self.comparison.enhancer(pixels) if options.enhance else pixels
            if not predictions:
                preview_jpeg = encode_preview(input_pixels)
                self.session.project.save_thumbnail(image.id, pixels)
            for model in missing_models:
                predictions[model] = self.comparison.detect_regions(
                    model, pixels, input_pixels, image.name, options
                )
        ordered_predictions = [predictions[model] for model in options.models]
        if missing_models:  # the regions are shown before recognition
            self._store(image, ordered_predictions, is_finished=False, preview_jpeg=preview_jpeg)
        return ordered_predictions

    def _recognize_text(self, image: SessionImage, predictions: Sequence[ModelPrediction]) -> None:
        recognized_predictions = [
            self.comparison.recognize_text(prediction, image.load_pixels, self.options)
            for prediction in predictions
        ]
        self._store(image, recognized_predictions, is_finished=True)

    def _store(
        self,
        image: SessionImage,
        predictions: Sequence[ModelPrediction],
        *,
        is_finished: bool,
        preview_jpeg: bytes | None = None,
    ) -> None:
        with self.session.lock:
            if not self.is_canceled:
                self.session.store_predictions(
                    image,
                    self.options,
                    predictions,
                    is_finished=is_finished,
                    preview_jpeg=preview_jpeg,
                )

    def _remove_if_unprocessed(self, image: SessionImage) -> None:
        """Remove an undecodable upload, but never an image with a result or a correction."""
        if not image.record.has_result:
            with suppress(CorrectionExistsError):
                self.session.project.remove_image(image.id)


def _select_images(
    session: Session, options: PipelineOptions, image_ids: Iterable[str] | None
) -> list[SessionImage]:
    images = session.images
    outdated_ids = [
        image_id
        for image_id in (images if image_ids is None else image_ids)
        if image_id in images
        and (images[image_id].options != options or not images[image_id].is_finished)
    ]
    unfinished_ids = [image.id for image in images.values() if not image.is_finished]
    return [images[image_id] for image_id in dict.fromkeys(outdated_ids + unfinished_ids)]
