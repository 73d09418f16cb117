"""A run over a whole collection, which writes exactly the outputs that are missing or stale."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from estampage.batch.jobs import CombinedOutput, Job, JobPlan, JobResult, JobRunner
from estampage.batch.journal import Journal, OutputState, WorkUnit
from estampage.batch.legacy_journal import read_legacy_journal
from estampage.batch.staging import (
    StagedOutput,
    delete_temporary_files,
    describe_output_error,
    discard_output,
    stage_output,
)
from estampage.batch.work_units import WorkUnitFactory
from estampage.errors import EstampageError
from estampage.results import PageResult

PENDING_STATES = (OutputState.MISSING, OutputState.STALE)
CONFLICT_REASONS = {
    OutputState.FOREIGN: "exists, and is not recorded as an output of this input",
    OutputState.EDITED_STALE: "has been edited, and its input or settings have changed",
}


class CollectionRun:
    """Compares a plan with the journal, and brings the outputs up to date.

    Args:
        plan: The jobs and outputs.
        journal: The output directory's open journal.
        overwrite: Whether to also replace foreign files, edited files and other models' outputs.

    Attributes:
        conflicts: A message for each output that only `overwrite` would replace, by its path.
        errors: A message for each combined output that could not be written.
    """

    def __init__(self, plan: JobPlan, journal: Journal, *, overwrite: bool = False) -> None:
        self._plan = plan
        self._journal = journal
        self._overwrite = overwrite
        self._units = WorkUnitFactory(plan, journal)
        self.conflicts: dict[Path, str] = {}
        self.errors: list[str] = []

    def import_legacy_journal(self, path: Path) -> None:
        """Take over the results and outputs of an interrupted 0.4 run, and delete its journal."""
        for job, result in read_legacy_journal(path, self._plan.jobs):
            if result:
                self._journal.write_result(self._units.get_input_key(job), result)
            for unit in self._units.create_job_units(job):
                self._journal.adopt_output(unit)
        path.unlink()

    def run_jobs(self, runner: JobRunner) -> Generator[JobResult]:
        """Run the pending jobs. The run is complete once the iterator is exhausted.

        Args:
            runner: Processes jobs and stages their per-image outputs.

        Yields:
            The recorded results of the jobs that are up to date, then those of the pending jobs.

        Raises:
            EstampageError: Before anything is written, if without `overwrite` an output was made
                with another model, or a file for the whole collection is foreign or edited.
            OSError: If the journal cannot be written.
        """
        if not self._overwrite:
            self._check_existing_outputs()
        directories = self._plan.get_output_directories()
        delete_temporary_files(directories)

        combined_jobs = {job.source for output in self._plan.combined for job in output.jobs}
        pending_jobs = []
        for job in self._plan.jobs:
            units = self._units.create_job_units(job)
            pending_paths = {unit.path for unit in units if self._should_write(unit)}
            result = (
                None if pending_paths else self._journal.read_result(self._units.get_input_key(job))
            )
            is_skipped = any(unit.path in self.conflicts for unit in units)
            if result:
                yield JobResult(result)
            elif pending_paths or job.source in combined_jobs or not is_skipped:
                outputs = tuple(output for output in job.outputs if output[0] in pending_paths)
                pending_jobs.append(replace(job, outputs=outputs))

        try:
            if pending_jobs:
                with closing(runner(pending_jobs)) as job_results:
                    for job, job_result in job_results:
                        yield self._commit_job(job, job_result)
            for output in self._plan.combined:
                self._update_combined_output(output)
        finally:
            delete_temporary_files(directories)

    def _check_existing_outputs(self) -> None:
        units = [unit for job in self._plan.jobs for unit in self._units.create_job_units(job)]
        combined_units = [
            (output, self._units.create_combined_unit(output, output.jobs))
            for output in self._plan.combined
        ]
        for unit in units + [unit for _, unit in combined_units]:
            if conflict := self._journal.find_model_conflict(unit):
                raise EstampageError(
                    f"{unit.path} was made with {conflict}; "
                    "choose another --out, or replace the results with --overwrite"
                )
        for output, unit in combined_units:
            if output.document is None:
                reason = CONFLICT_REASONS.get(self._journal.get_output_state(unit))
                if reason:
                    raise EstampageError(f"{unit.path} {reason}; --overwrite replaces it")

    def _should_write(self, unit: WorkUnit) -> bool:
        """Return whether `unit` is out of date and may be replaced. Records any conflict."""
        state = self._journal.get_output_state(unit)
        if self._overwrite:
            return state is not OutputState.CURRENT
        if state in CONFLICT_REASONS:
            self.conflicts[unit.path] = f"{unit.path} {CONFLICT_REASONS[state]}"
        return state in PENDING_STATES

    def _commit_job(self, job: Job, job_result: JobResult) -> JobResult:
        if job_result.result is None:
            return job_result
        self._journal.write_result(self._units.get_input_key(job), job_result.result)
        errors = [job_result.error]
        for index, unit in enumerate(self._units.create_job_units(job)):
            if index in job_result.staged_outputs:
                errors.append(self._commit_output(unit, job_result.staged_outputs[index]))
        return JobResult(job_result.result, "; ".join(filter(None, errors)) or None)

    def _commit_output(self, unit: WorkUnit, staged_output: StagedOutput) -> str | None:
        """Install a staged output, unless its file has meanwhile been edited. Returns any error."""
        try:
            if self._should_write(unit):
                self._journal.commit_output(unit, staged_output)
        except OSError as error:
            return describe_output_error(unit.path, error)
        finally:
            discard_output(unit.path, staged_output)
        return None

    def _update_combined_output(self, output: CombinedOutput) -> None:
        """Write `output` from the jobs that have a result. With none, an existing file is kept."""
        pages = {
            job: PageResult(result, job.path)
            for job in output.jobs
            if (result := self._journal.read_result(self._units.get_input_key(job)))
        }
        unit = self._units.create_combined_unit(output, list(pages))
        if not pages or not self._should_write(unit):
            return
        try:
            staged_output = stage_output(output.path, output.encode(list(pages.values())))
        except (OSError, EstampageError) as error:
            self.errors.append(describe_output_error(output.path, error))
        else:
            if message := self._commit_output(unit, staged_output):
                self.errors.append(message)
