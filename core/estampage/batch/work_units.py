"""Derivation of work units from planned outputs and the content of their inputs."""

from collections.abc import Sequence
from pathlib import Path

from estampage.batch.jobs import CombinedOutput, Job, JobPlan
from estampage.batch.journal import Journal, WorkUnit
from estampage.batch.progress import track_progress
from estampage.batch.settings import hash_value
from estampage.batch.urls import is_http_url
from estampage.formats.iiif_manifest import CanvasImage
from estampage.imaging.paths import split_page_path

PROGRESS_DELAY_SECONDS = 2


class WorkUnitFactory:
    """Hashes each input once, and describes any output of the plan as a `WorkUnit`.

    A remote image is identified by its canvas and URL, so that resuming does not download it.

    Args:
        plan: The jobs and outputs.
        journal: Caches the file hashes.
    """

    def __init__(self, plan: JobPlan, journal: Journal) -> None:
        self._journal = journal
        self._collection_sources = tuple(map(self._get_source_name, plan.inputs))
        self._input_keys: dict[Path | CanvasImage, str] = {}
        self._source_names: dict[Path | CanvasImage, str] = {}
        file_hashes: dict[Path, str | None] = {}
        for job in track_progress(
            plan.jobs, len(plan.jobs), desc="Hashing", delay=PROGRESS_DELAY_SECONDS
        ):
            if isinstance(job.source, Path):
                file_path, _ = split_page_path(job.source)
                if file_path not in file_hashes:
                    file_hashes[file_path] = journal.hash_file(file_path)
                content_key = file_hashes[file_path]
                self._source_names[job.source] = journal.get_source_name(file_path)
            else:
                content_key = hash_value(job.source)
                self._source_names[job.source] = hash_value(job.source.canvas.id)
            self._input_keys[job.source] = hash_value((job.name, content_key))

    def get_input_key(self, job: Job) -> str:
        """Return a hash of the name and content of the image of `job`."""
        return self._input_keys[job.source]

    def create_job_units(self, job: Job) -> list[WorkUnit]:
        """Return a unit for each of `job.outputs`, in order."""
        units = []
        for path, output_format in job.outputs:
            encoder_arguments = [output_format.suffix, output_format.options]
            sources = (self._source_names[job.source],)
            units.append(
                WorkUnit(path, self.get_input_key(job), hash_value(encoder_arguments), sources)
            )
        return units

    def create_combined_unit(self, output: CombinedOutput, jobs: Sequence[Job]) -> WorkUnit:
        """Return the unit of `output` when it contains the results of `jobs`."""
        input_key = hash_value([self.get_input_key(job) for job in jobs])
        if output.document:
            source_name = self._journal.get_source_name(output.document)
            return WorkUnit(output.path, input_key, "", (source_name,))
        format_key = hash_value([self._source_names[job.source] for job in jobs])
        return WorkUnit(output.path, input_key, format_key, self._collection_sources)

    def _get_source_name(self, path_or_url: str) -> str:
        if is_http_url(path_or_url):
            return hash_value(path_or_url)  # a URL may contain an access token
        return self._journal.get_source_name(Path(path_or_url))
