"""An index of stored runs by dataset and model, with a unique and stable name for each."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from estampage.errors import EstampageError
from estampage.evaluation.runs.record import READING_TASK, DatasetInfo
from estampage.evaluation.runs.store import RECORD_FILE, StoredRun, find_runs
from estampage.resources import RESULTS_DIRECTORY

DEFAULT_DATASET = "inscriptions/line-test"  # listed first among the bundled datasets
BUNDLED_DIRECTORY = RESULTS_DIRECTORY.resolve()


class RunKey(NamedTuple):
    """The unique name of a run in a catalog. Dashboard URLs and flags contain it."""

    dataset: str
    model: str


@dataclass
class RunCatalog:
    """Stored runs in display order: the user's first, then the bundled ones.

    Adding a run renames no other: a contested name goes to the bundled run, or else to the oldest.

    Attributes:
        runs: The runs by dataset name, then by model name.
        keys: The inverse of `runs`.
        datasets: The datasets by name.
        errors: A message for each run that could not be opened.
    """

    runs: dict[str, dict[str, StoredRun]] = field(default_factory=dict)
    keys: dict[StoredRun, RunKey] = field(default_factory=dict)
    datasets: dict[str, DatasetInfo] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)

    @classmethod
    def load(
        cls,
        directories: Iterable[Path],
        open_run: Callable[[Path], StoredRun] = StoredRun.open,
    ) -> "RunCatalog":
        """Index the runs under some directories, and the bundled runs.

        Args:
            directories: The directories to search recursively.
            open_run: The function that opens a run directory, for callers with a cache.

        Returns:
            The catalog. A corrupt run is reported in `errors` and does not raise.
        """
        catalog = cls()
        roots = (*directories, RESULTS_DIRECTORY)
        run_directories = (path.resolve() for root in roots for path in find_runs(root))
        precedences = {}
        for directory in dict.fromkeys(run_directories):
            try:
                run = open_run(directory)
                modified_ns = (directory / RECORD_FILE).stat().st_mtime_ns
                precedences[run] = 0 if is_bundled_run(run) else modified_ns
            except (EstampageError, OSError) as error:
                catalog.errors.append(str(error))
        keys = dict(_assign_keys(sorted(precedences, key=precedences.__getitem__)))
        for run in sorted(keys, key=_get_sort_key):
            key = catalog.keys[run] = keys[run]
            catalog.runs.setdefault(key.dataset, {})[key.model] = run
            catalog.datasets.setdefault(key.dataset, run.record.dataset)
        return catalog

    def get_key(self, run: StoredRun) -> RunKey:
        """Return the name of `run`, which may be a view from `apply_threshold`."""
        return self.keys.get(run) or next(
            key for stored_run, key in self.keys.items() if stored_run.directory == run.directory
        )

    def group_ablation_runs(self) -> dict[str, dict[str, list[StoredRun]]]:
        """Return the runs of ablation studies by study title, then by dataset name."""
        studies: dict[str, dict[str, list[StoredRun]]] = defaultdict(lambda: defaultdict(list))
        for run, key in self.keys.items():
            if run.record.ablation:
                studies[run.record.ablation.study][key.dataset].append(run)
        return studies


def is_bundled_run(run: StoredRun) -> bool:
    """Return whether `run` is installed with Estampage."""
    return run.directory.is_relative_to(BUNDLED_DIRECTORY)


def get_versioned_name(dataset: DatasetInfo) -> str:
    """Return the name that `dataset` has in a catalog if other labels have its plain name."""
    return f"{dataset.name} ({dataset.sha256[:6]})"


def _assign_keys(runs: Iterable[StoredRun]) -> Iterator[tuple[StoredRun, RunKey]]:
    """Name the runs in order, with a suffix on a dataset or model name that is taken."""
    hashes_by_name: dict[str, str] = {}
    run_counts: Counter[RunKey] = Counter()
    for run in runs:
        dataset = run.record.dataset
        owns_name = hashes_by_name.setdefault(dataset.name, dataset.sha256) == dataset.sha256
        key = RunKey(dataset.name if owns_name else get_versioned_name(dataset), run.record.title)
        run_counts[key] += 1
        suffix = f" ({run_counts[key]})" if run_counts[key] > 1 else ""
        yield run, key._replace(model=key.model + suffix)


def _get_sort_key(run: StoredRun) -> tuple[object, ...]:
    record = run.record
    score = record.get_overall_score("f1") or -(record.get_overall_score("cer") or 0)
    return (
        is_bundled_run(run),
        record.dataset.is_validation_split,
        record.dataset.name != DEFAULT_DATASET,
        record.dataset.name,
        record.task == READING_TASK,
        bool(record.reader),
        record.ablation.index if record.ablation else -score,
    )
