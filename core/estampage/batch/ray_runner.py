"""Execution of jobs on a Ray cluster whose machines share the input and output directories."""

import logging
import math
import os
from collections.abc import Callable, Generator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from numpy.typing import NDArray

from estampage.batch.jobs import Job, JobResult
from estampage.batch.local_runner import run_job_batch
from estampage.errors import EstampageError
from estampage.extras import require_extra
from estampage.inference.detector import Detector
from estampage.inference.runtimes.base import Device

JOBS_PER_TASK = 4  # the maximum number of jobs that are repeated when a worker is lost


class _RayWorker:
    """A Ray Data actor that maps job indices to JSON-encoded job results."""

    def __init__(
        self, load_detector: Callable[[], Detector], jobs: Sequence[Job], working_directory: Path
    ) -> None:
        os.chdir(working_directory)  # the jobs' paths may be relative to the driver's directory
        self.detector = load_detector()
        self.jobs = jobs

    def __call__(self, columns: dict[str, NDArray]) -> dict[str, Any]:
        jobs = [self.jobs[job_index] for job_index in columns["job_index"]]
        encoded_results = [
            msgspec.json.encode(job_result) for _, job_result in run_job_batch(self.detector, jobs)
        ]
        return {"job_index": columns["job_index"], "job_result": encoded_results}


def run_jobs_on_ray(
    address: str, load_detector: Callable[..., Detector], jobs: Sequence[Job], *, device: Device
) -> Generator[tuple[Job, JobResult]]:
    """Run jobs on a running Ray cluster, which reassigns the jobs of a lost worker.

    Args:
        address: The cluster's address, as `ray.init` takes it.
        load_detector: A picklable function that each worker calls once, with keyword `device`.
        jobs: The jobs to run.
        device: "cuda" starts one worker per GPU, and any other value one per CPU core. "auto"
            means "cpu": workers without an assigned GPU would otherwise all share the first one.

    Yields:
        Each job with its result or error, in order of completion.

    Raises:
        EstampageError: If `address` is "local", or the `ray` extra is not installed.
    """
    if address == "local":  # Ray would start a cluster that listens on every interface
        raise EstampageError(
            "--ray needs a cluster that is running, not 'local'; omit --ray on a single machine"
        )
    require_extra("ray", "--ray")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    use_gpu = device == "cuda"
    load_on_worker = partial(load_detector, device="cpu" if device == "auto" else device)
    with ray.init(address, log_to_driver=False, logging_level=logging.ERROR):
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        ray.data.DataContext.get_current().enable_progress_bars = False
        task_count = math.ceil(len(jobs) / JOBS_PER_TASK)
        max_worker_count = int(ray.cluster_resources().get("GPU" if use_gpu else "CPU", 1))
        # The driver builds the dataset: once workers occupy every CPU, no task could do so.
        job_indices = ray.data.from_items(
            [{"job_index": index} for index in range(len(jobs))], override_num_blocks=task_count
        )
        job_results = job_indices.map_batches(
            _RayWorker,
            fn_constructor_args=(load_on_worker, jobs, Path.cwd()),
            batch_size=JOBS_PER_TASK,
            compute=ray.data.ActorPoolStrategy(
                min_size=1, max_size=min(max_worker_count, task_count)
            ),
            num_cpus=1,
            num_gpus=1 if use_gpu else 0,
        )
        for row in job_results.iter_rows():
            yield jobs[row["job_index"]], msgspec.json.decode(row["job_result"], type=JobResult)
