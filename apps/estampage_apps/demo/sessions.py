"""An open project, and the state that the demo's requests and model runs share."""

import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from estampage.errors import EstampageError
from estampage.projects import Project, Searcher
from estampage.projects.reopening import Annotation
from estampage.projects.sign_finder import SignFinder
from estampage.results import Result
from estampage.training.project_trainer import ProjectTrainer
from estampage_apps.demo.comparison import ModelPrediction, PipelineOptions
from estampage_apps.demo.session_image import SessionImage, load_processing_states


@dataclass(frozen=True)
class Quota:
    """The maximum number of images and pages in a session, and their maximum total size."""

    image_count: int
    byte_count: int


class Session:
    """One project as the demo serves it. All tabs that show the project share its session.

    Args:
        project: Stores the images, the predictions and the corrections.
        quota: The limits of a visitor, or None for a project on the user's own machine.

    Attributes:
        project_id: Identifies the project across restarts. It is not a secret.
        searcher: The project's search index.
        sign_finder: Searches the project's characters by shape.
        trainer: Fine-tunes the project's reader. A visitor has none.
        thresholds: The user's minimum scores, by model name.
        options: The options of the latest model run, or None before the first.
        pending_annotations: The uploaded annotations whose images have not been uploaded yet.
        pending_imports: By image ID, the uploaded results that would replace corrections.
        annotation_bytes: The total size of the uploaded annotation files.
        errors: The messages of the latest model run.
        progress: The latest run's (finished, total) image counts, or (0, 0) once it has ended.
        generation: Incremented by each model run, which cancels the previous run.
        lock: Serializes the updates that read before they write.
    """

    def __init__(self, project: Project, quota: Quota | None = None) -> None:
        self.project = project
        self.quota = quota
        self.project_id = project.get_setting("id", str) or secrets.token_hex(8)
        project.save_setting("id", self.project_id)
        self.searcher = Searcher(project)
        self.sign_finder = SignFinder(project)
        self.trainer = None if quota else ProjectTrainer(project.directory)
        self.thresholds = project.get_setting("thresholds", dict[str, float]) or {}
        self.options: PipelineOptions | None = None
        self.pending_annotations: list[Annotation] = []
        self.pending_imports: dict[str, Result] = {}
        self.annotation_bytes = 0
        self.errors: list[str] = []
        self.progress = (0, 0)
        self.generation = 0
        self.lock = threading.RLock()
        self._images: dict[str, SessionImage] = {}
        self._change_count: int | None = None

    @property
    def images(self) -> dict[str, SessionImage]:
        """The project's current images by ID, in page order. The dictionary is never mutated."""
        with self.lock:
            change_count = self.project.get_change_count()
            if change_count != self._change_count:
                self._reload_images()
                self._change_count = change_count
            return self._images

    def store_predictions(
        self,
        image: SessionImage,
        options: PipelineOptions,
        predictions: Sequence[ModelPrediction],
        *,
        is_finished: bool,
        preview_jpeg: bytes | None = None,
    ) -> None:
        """Persist an image's predictions, and the result that search and export use.

        Args:
            image: An image of this session.
            options: The options that produced `predictions`.
            predictions: One per model of `options`, in the same order.
            is_finished: Whether recognition has completed too.
            preview_jpeg: A new preview, or None to keep the stored one.
        """
        with self.lock:
            self.project.save_result(image.id, self.select_result(predictions[0]))
            image.save_predictions(options, predictions, is_finished, preview_jpeg)

    def set_threshold(self, model: str, threshold: float) -> None:
        """Persist a model's minimum score, and apply it to the results that came from `model`."""
        with self.lock:
            self.thresholds = self.thresholds | {model: threshold}
            self.project.save_setting("thresholds", self.thresholds)
        for image_id in self.images:
            with self.lock:  # released after each image, so that edits are saved meanwhile
                if self.thresholds[model] != threshold:  # a later call updates all images
                    return
                image = self.images.get(image_id)
                if image and image.options.models[:1] == (model,):
                    self.project.save_result(image_id, self.select_result(image.predictions[0]))

    def select_result(self, prediction: ModelPrediction) -> Result:
        """Return the result of `prediction` at the user's threshold."""
        threshold = self.thresholds.get(prediction.model, prediction.default_threshold)
        return prediction.apply_threshold(threshold)

    @contextmanager
    def record_errors(self) -> Iterator[None]:
        """Suppress an `EstampageError` or `ValueError` and append its message to `errors`."""
        try:
            yield
        except (EstampageError, ValueError) as error:
            self.errors.append(str(error))

    def close(self) -> None:
        """Cancel the model run and any training, and close the project."""
        if self.trainer:
            self.trainer.cancel_run()
        with self.lock:
            self.generation += 1
            self.project.close()

    def _reload_images(self) -> None:
        records = self.project.list_images()
        has_new_images = any(record.id not in self._images for record in records)
        states = load_processing_states(self.project) if has_new_images else {}
        images = {}
        for record in records:
            image = self._images.get(record.id) or SessionImage(self.project, record)
            image.record = record
            if record.id not in self._images and record.id in states:
                image.state = states[record.id]
            images[record.id] = image
        self._images = images
