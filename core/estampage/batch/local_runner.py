"""Execution of jobs on the local machine. A failed job does not stop the others."""

import math
import threading
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from estampage.batch.jobs import Job, JobResult
from estampage.batch.staging import describe_output_error, stage_output
from estampage.errors import EstampageError
from estampage.files import to_printable_name
from estampage.imaging.conversion import RGBImage
from estampage.imaging.loading import load_image, read_image_size
from estampage.inference.detector import Detector
from estampage.inference.runtimes.threads import create_worker_pool
from estampage.results import Result

WORKER_THREAD_COUNT = 2  # each gets half of the cores; more would add memory for their images
LARGE_IMAGE_PIXELS = 40_000_000

_LARGE_IMAGE_LOCK = threading.Lock()  # two large images at once would double the peak memory


@dataclass(frozen=True)
class _InputFile:
    """A job's image on the local disk."""

    job: Job
    path: Path
    display_name: str  # the path or URL that error messages give


def run_jobs_locally(detector: Detector, jobs: Sequence[Job]) -> Generator[tuple[Job, JobResult]]:
    """Run jobs on `WORKER_THREAD_COUNT` threads and stage their outputs.

    Args:
        detector: The detector that the threads share.
        jobs: The jobs to run.

    Yields:
        Each job with its result or error, in the order of `jobs`.
    """
    job_batches = list(batched(jobs, detector.runtime.batch_size))
    worker_count = WORKER_THREAD_COUNT if len(job_batches) > 1 else 1
    # NumPy's BLAS threads would busy-wait on the cores that the workers need.
    with threadpool_limits(1, "blas"), create_worker_pool(worker_count) as executor:
        for job_results in executor.map(partial(run_job_batch, detector), job_batches):
            yield from job_results


def run_job_batch(detector: Detector, jobs: Sequence[Job]) -> list[tuple[Job, JobResult]]:
    """Run jobs in the calling thread and stage their outputs.

    Images of `LARGE_IMAGE_PIXELS` or more are processed one at a time, and the rest as one batch.

    Args:
        detector: The detector to run.
        jobs: The jobs to run.

    Returns:
        Each job with its result or error, in the order of `jobs`.
    """
    job_results: dict[Job, JobResult] = {}
    small_files = []
    with ExitStack() as temporary_directories:
        for job in jobs:
            try:
                input_file = _fetch_input_file(job, temporary_directories)
                image_size = read_image_size(input_file.path, name=input_file.display_name)
                if math.prod(image_size) < LARGE_IMAGE_PIXELS:
                    small_files.append(input_file)
                else:
                    with _LARGE_IMAGE_LOCK:
                        job_results |= _process_files(detector, [input_file])
            except (EstampageError, OSError) as error:
                job_results[job] = JobResult(error=to_printable_name(str(error)))
        job_results |= _process_files(detector, small_files)
    return [(job, job_results[job]) for job in jobs]


def _fetch_input_file(job: Job, temporary_directories: ExitStack) -> _InputFile:
    if isinstance(job.source, Path):
        return _InputFile(job, job.source, str(job.source))

    from estampage.batch.download import download_image  # urllib3 is slow to import

    path = Path(temporary_directories.enter_context(TemporaryDirectory()), "image")
    path.write_bytes(download_image(job.source))
    return _InputFile(job, path, job.source.url)


def _process_files(detector: Detector, input_files: Sequence[_InputFile]) -> dict[Job, JobResult]:
    job_results = {}
    images = {}
    for input_file in input_files:
        try:
            images[input_file.job] = load_image(input_file.path, name=input_file.display_name)
        except EstampageError as error:
            job_results[input_file.job] = JobResult(error=to_printable_name(str(error)))
    results = detector.detect_batch(list(images.values()), [job.name for job in images])
    for (job, image), result in zip(images.items(), results, strict=True):
        job_results[job] = _stage_outputs(job, result, image)
    return job_results


def _stage_outputs(job: Job, result: Result, image: RGBImage) -> JobResult:
    if not isinstance(job.source, Path):
        result = replace(result, canvas=job.source.canvas)
    staged_outputs = {}
    errors = []
    for index, (path, output_format) in enumerate(job.outputs):
        try:
            content = output_format.encode_result(result, image, job.path)
            staged_outputs[index] = stage_output(path, content)
        except (EstampageError, OSError) as error:
            errors.append(describe_output_error(path, error))
    return JobResult(result, "; ".join(errors) or None, staged_outputs)
