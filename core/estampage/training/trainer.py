"""The training loop, shared by all model families."""

import json
import logging
import math
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs, set_seed
from torch import Tensor
from torch.utils.data import DataLoader
from tqdm import tqdm

from estampage.errors import EstampageError
from estampage.files import require_empty_directory, write_atomically, write_json
from estampage.inference.runtimes.factory import get_gpu_error
from estampage.inference.runtimes.threads import count_usable_cpus
from estampage.models.checkpoint import save_model
from estampage.models.config import CONFIG_FILE, LOG_FILE
from estampage.models.families import build_network, get_family
from estampage.training.datasets import Batch, collate_examples
from estampage.training.initialization import build_initial_network
from estampage.training.precision import exclude_layers_from_autocast, select_mixed_precision
from estampage.training.recipe import Recipe, read_recipe
from estampage.training.sample_buffer import SampleBuffer
from estampage.training.sources import load_sources
from estampage.training.state import TrainingState
from estampage.training.tasks import TrainingTask, create_training_task

RECIPE_FILE = "recipe.json"
STATE_FILE = "state.safetensors"
VALIDATION_STATE_FILE = "held-back.safetensors"  # the last state not trained on validation images
MODEL_DIRECTORY = "model"

SAVE_INTERVAL_SECONDS = 60
PROGRESS_INTERVAL_SECONDS = 1  # reading the loss synchronizes with the device
MAX_GRADIENT_NORM = 5.0
CALIBRATION_IMAGE_COUNT = 64
MAX_DATA_LOADER_WORKERS = 12
DEFAULT_METRIC_KEY = "f1"  # log entries have this key, with no values, if a family has no metric

logging.getLogger("timm").setLevel(logging.ERROR)  # it warns about unused classifier weights


def train_model(
    recipe: Recipe,
    run_directory: Path,
    data_directory: Path,
    *,
    task: TrainingTask[Any] | None = None,
    report_progress: Callable[[float], object] | None = None,
) -> Path:
    """Start or resume a run, and export its model. A finished run is left unchanged.

    Args:
        recipe: The run's recipe.
        run_directory: A new or empty directory, or that of an earlier run of `recipe`.
        data_directory: The directory that `$DATA` stands for in `recipe`.
        task: Replaces the family's task, and the sources that `recipe` would load.
        report_progress: Called after each step with the completed fraction of the run.

    Returns:
        The directory of the trained model.

    Raises:
        EstampageError: If `run_directory` has other content, a data source is invalid, or
            training diverges.
    """
    model_directory = run_directory / MODEL_DIRECTORY
    _validate_run_directory(recipe, run_directory)
    if not (model_directory / CONFIG_FILE).exists():
        trainer = Trainer(recipe, run_directory, data_directory, task)
        trainer.fit(report_progress)
        if trainer.accelerator.is_main_process:
            trainer.export_model(model_directory)
        trainer.accelerator.wait_for_everyone()
    return model_directory


class Trainer:
    """Trains one recipe, from the state saved in `run_directory` if there is one.

    Under torchrun, every process loads different batches, and only the main process writes files.
    The arguments and errors are those of `train_model`.
    """

    def __init__(
        self,
        recipe: Recipe,
        run_directory: Path,
        data_directory: Path,
        task: TrainingTask[Any] | None = None,
    ) -> None:
        _validate_run_directory(recipe, run_directory)
        self.recipe = recipe
        self.run_directory = run_directory
        self.family = get_family(recipe.model)
        self.task = task or create_training_task(recipe.model, load_sources(recipe, data_directory))
        self.sources = self.task.sources
        self.accelerator = Accelerator(
            mixed_precision=select_mixed_precision(),
            cpu=not torch.accelerator.is_available(),
            # Some ablations, and some recognition batches, leave layers unused.
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
        )
        if self.accelerator.device.type == "cuda" and (gpu_error := get_gpu_error("cuda")):
            raise EstampageError(f"{gpu_error}; set CUDA_VISIBLE_DEVICES=-1 to train on the CPU")
        set_seed(recipe.seed)
        is_resuming = (run_directory / STATE_FILE).exists()
        network = (
            build_network(recipe.model) if is_resuming else build_initial_network(recipe, self.task)
        )
        self.task.configure_network(network, recipe.schedule)
        network.to(self.accelerator.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.state = TrainingState(network, recipe.schedule)
        if is_resuming:
            self.state.restore(run_directory / STATE_FILE)
        exclude_layers_from_autocast(network, self.accelerator.device)
        if self.accelerator.device.type == "cuda":
            torch.set_float32_matmul_precision("high")  # TF32, for Muon and the classifier
        self.network, self.optimizer = self.accelerator.prepare(network, self.state.optimizer)
        self.losses_since_save: list[Tensor] = []

    @property
    def progress(self) -> float:
        """The completed fraction of the run, in [0, 1]."""
        state = self.state
        return self.recipe.schedule.compute_progress(state.step_count, state.elapsed_seconds)

    def fit(self, report_progress: Callable[[float], object] | None = None) -> None:
        """Train to the end of the schedule, first without and then with the validation images."""
        is_main_process = self.accelerator.is_main_process
        # Every process must have validated the run directory before anything is written to it.
        self.accelerator.wait_for_everyone()
        if is_main_process:
            write_json(self.run_directory / RECIPE_FILE, self.recipe)
        with tqdm(
            desc=self.recipe.model.name,
            total=1,
            initial=self.progress,
            bar_format="{l_bar}{bar}| {elapsed}<{remaining}{postfix}",
            disable=None if is_main_process else True,
        ) as progress_bar:
            validation_end = self.recipe.schedule.validation_end_progress
            for end_progress, exclude_validation in ((validation_end, True), (1, False)):
                batches = self.iterate_batches(exclude_validation=exclude_validation)
                with closing(batches):
                    for progress in self._train_until(
                        batches, end_progress, progress_bar, exclude_validation=exclude_validation
                    ):
                        if report_progress:
                            report_progress(progress)

    def export_model(self, model_directory: Path) -> None:
        """Write the EMA weights, as a loadable model with its log, to `model_directory`."""
        config = self.task.fit_config()
        exclude_validation = self.recipe.schedule.validation_end_progress == 1
        self.task.write_extra_files(model_directory, exclude_validation=exclude_validation)
        write_atomically(model_directory / LOG_FILE, (self.run_directory / LOG_FILE).read_bytes())
        calibration_images = []
        if self.recipe.quantize:
            dataset = self.task.create_dataset(self.recipe, exclude_validation=True)
            calibration_images = [dataset[index][0] for index in range(CALIBRATION_IMAGE_COUNT)]
        save_model(model_directory, config, self.state.ema_network, calibration_images)

    def iterate_batches(self, *, exclude_validation: bool) -> Generator[Batch, None, None]:
        """Yield this process's batches without end, from the current step on, ready for the loss.

        Args:
            exclude_validation: Whether to sample from the training split only.
        """
        schedule = self.recipe.schedule
        loader_batches = iter(self._create_data_loader(exclude_validation=exclude_validation))
        transfer_batch = partial(self.task.transfer_batch, device=self.accelerator.device)
        if schedule.buffer_size:
            max_batch_count = math.ceil(schedule.buffer_size / schedule.batch_size)
            rng = np.random.default_rng(self._compute_step_seed())
            buffer = SampleBuffer(max_batch_count, self.task.perturb_images, rng)
            yield from buffer.iterate_batches(loader_batches, transfer_batch)
        else:
            yield from map(transfer_batch, loader_batches)

    def train_batch(self, images: Tensor, targets: Tensor) -> Tensor:
        """Take one optimizer step on a batch from `iterate_batches`.

        A gradient that is not finite changes neither the parameters nor the optimizer's state.

        Returns:
            The scalar loss, on the device.
        """
        # Dropout and the sampled softmax depend only on the step, so a resumed run repeats them.
        torch.manual_seed(self._compute_step_seed())
        rate_factor = self.recipe.schedule.compute_learning_rate_factor(self.progress)
        self.state.set_learning_rate_factor(rate_factor)
        loss = self.family.compute_loss(self.network, images, targets)
        self.accelerator.backward(loss)
        norm = self.accelerator.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM)
        # `GradScaler` sets this flag too, but only fp16 has a scaler.
        self.state.optimizer.found_inf = (~norm.isfinite()).float()  # type: ignore[attr-defined]
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.state.update_ema()
        self.state.step_count += 1
        return loss.detach()

    def _compute_step_seed(self) -> int:
        entropy = self.recipe.seed, self.state.step_count, self.accelerator.process_index
        return int(np.random.SeedSequence(entropy).generate_state(1)[0])

    def _create_data_loader(self, *, exclude_validation: bool) -> DataLoader:
        batch_size = self.recipe.schedule.batch_size
        process_count = self.accelerator.num_processes
        first_batch_index = self.state.step_count * process_count + self.accelerator.process_index
        start_indices = count(first_batch_index * batch_size, process_count * batch_size)
        if self.accelerator.device.type == "cpu":
            worker_count = 0  # workers would compete with the network for cores
        else:
            worker_count = min(MAX_DATA_LOADER_WORKERS, count_usable_cpus() // process_count)
        return DataLoader(
            self.task.create_dataset(self.recipe, exclude_validation=exclude_validation),
            batch_sampler=(list(range(start, start + batch_size)) for start in start_indices),
            collate_fn=collate_examples,
            num_workers=worker_count,
            pin_memory=self.accelerator.device.type == "cuda",
            worker_init_fn=_disable_opencv_threads,
            multiprocessing_context="spawn" if worker_count else None,
        )

    def _train_until(
        self,
        batches: Iterator[Batch],
        end_progress: float,
        progress_bar: tqdm,
        *,
        exclude_validation: bool,
    ) -> Iterator[float]:
        """Train up to `end_progress`, and yield the progress after each step."""
        validation_count = self.recipe.schedule.validation_count
        last_save_seconds = last_report_seconds = self.state.elapsed_seconds
        while (previous_progress := self.progress) < end_progress:
            self._train_next_batch(batches)
            if self.state.elapsed_seconds - last_report_seconds > PROGRESS_INTERVAL_SECONDS:
                last_report_seconds = self.state.elapsed_seconds
                loss = self._compute_mean_loss()
                progress_bar.set_postfix(step=self.state.step_count, loss=loss, refresh=False)
            progress_bar.update(self.progress - previous_progress)

            is_last_step = self.progress >= end_progress
            should_validate = exclude_validation and (
                int(validation_count * self.progress / end_progress)
                > int(validation_count * previous_progress / end_progress)
            )
            is_save_pending = self.state.elapsed_seconds - last_save_seconds > SAVE_INTERVAL_SECONDS
            if should_validate or is_save_pending or is_last_step:
                mean_loss = self._compute_mean_loss()
                if not (math.isfinite(mean_loss) and self.state.has_finite_weights()):
                    raise EstampageError(
                        f"the loss or the weights are not finite at step {self.state.step_count}; "
                        "start a run with a lower schedule.learning_rate than "
                        f"{self.recipe.schedule.learning_rate:g}"
                    )
                if self.accelerator.is_main_process:
                    self._save_state(is_validation_end=exclude_validation and is_last_step)
                    self._append_log_entry(mean_loss, should_validate=should_validate)
                self.losses_since_save.clear()
                self.accelerator.wait_for_everyone()
                last_save_seconds = self.state.elapsed_seconds
            yield self.progress

    def _train_next_batch(self, batches: Iterator[Batch]) -> None:
        """Take one step, and record its loss and duration as means over all processes."""
        start_time = time.monotonic()
        loss = self.train_batch(*next(batches))
        duration = time.monotonic() - start_time
        if self.accelerator.num_processes > 1:
            # With a common elapsed time, all processes stop at the same step.
            measurements = torch.stack([loss, loss.new_tensor(duration)])
            loss, mean_duration = self.accelerator.reduce(measurements, "mean")
            duration = mean_duration.item()
        self.losses_since_save.append(loss)
        self.state.elapsed_seconds += duration

    def _compute_mean_loss(self) -> float:
        """Return the mean of the finite losses since the last save, or NaN if there is none."""
        losses = torch.stack(self.losses_since_save)
        return losses[losses.isfinite()].mean().item()

    def _save_state(self, *, is_validation_end: bool) -> None:
        file_names = [VALIDATION_STATE_FILE, STATE_FILE] if is_validation_end else [STATE_FILE]
        self.state.save(*(self.run_directory / file_name for file_name in file_names))

    def _append_log_entry(self, mean_loss: float, *, should_validate: bool) -> None:
        metrics = {}
        if should_validate:
            device = str(self.accelerator.device)
            metrics = self.task.compute_validation_metrics(self.state.ema_network, device)
        metric_key = self.recipe.model.validation_metric or DEFAULT_METRIC_KEY
        entry = {
            "steps": self.state.step_count,
            "minutes": round(self.state.elapsed_seconds / 60, 1),
            "loss": round(mean_loss, 4),
            metric_key: metrics,
        }
        with (self.run_directory / LOG_FILE).open("a", encoding="utf-8") as log_file:
            print(json.dumps(entry), file=log_file)
        for source_name, scene_metrics in metrics.items():
            summary = ", ".join(f"{scene} {value}" for scene, value in scene_metrics.items())
            tqdm.write(
                f"step {self.state.step_count}, "
                f"validation {metric_key.upper()} on {source_name}: {summary}"
            )


def _disable_opencv_threads(_worker_index: int) -> None:
    cv2.setNumThreads(0)  # the workers already use every core


def _validate_run_directory(recipe: Recipe, run_directory: Path) -> None:
    """Raise `EstampageError` unless `run_directory` is new, empty or a run of `recipe`."""
    if not (run_directory / RECIPE_FILE).exists():
        require_empty_directory(run_directory)
    elif read_recipe(run_directory / RECIPE_FILE) != recipe:
        raise EstampageError(
            f"{run_directory} contains a run of another recipe or other labels; "
            "choose another --out"
        )
