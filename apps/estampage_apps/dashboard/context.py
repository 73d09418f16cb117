"""The runs and labels that all pages use, behind Streamlit's caches."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from estampage.evaluation.runs.catalog import RunCatalog
from estampage.evaluation.runs.label_lookup import DatasetLabels, find_dataset_labels
from estampage.evaluation.runs.queries import FAILURE_GROUP_BY_METRIC
from estampage.evaluation.runs.record import PAGES_TASK, TEXT_METRICS, DatasetInfo, Metric
from estampage.evaluation.runs.store import StoredRun
from estampage.resources import RESULTS_DIRECTORY
from estampage_apps.dashboard.page_state import PageState
from estampage_apps.dashboard.server import DashboardPaths

MAX_CACHED_RUNS = 1000
LABEL_CACHE_SECONDS = 600


@dataclass
class DashboardContext:
    """What a page needs for one run of the script.

    Attributes:
        alert_container: The space below the header, once `widgets.render_header` has made it.
    """

    paths: DashboardPaths
    catalog: RunCatalog
    state: PageState
    alert_container: DeltaGenerator | None = None

    @classmethod
    def load(cls, paths: DashboardPaths, state: PageState) -> "DashboardContext":
        """Index the runs in `paths`. Only new and modified runs are read from disk."""
        return cls(paths, RunCatalog.load(map(Path, paths.run_directories), _open_run), state)

    def build_query(
        self, run: StoredRun, comparison_run: StoredRun | None = None
    ) -> dict[str, str]:
        """Return the URL parameters for `run` at its threshold and, if given, `comparison_run`."""
        key = self.catalog.get_key(run)
        query = {"set": key.dataset, "model": key.model}
        if comparison_run:
            query["with"] = self.get_model_name(comparison_run)
        if run.threshold != run.record.threshold:
            query["threshold"] = f"{run.threshold:g}"
        return query

    def locate_errors(
        self, run: StoredRun, metric: Metric, filters: Mapping[str, str]
    ) -> tuple[str, dict[str, str]]:
        """Return the page and the parameters that show what worsens `metric` within `filters`."""
        query = {**self.build_query(run), **filters}
        if metric in TEXT_METRICS:
            return ("pages" if run.record.task == PAGES_TASK else "reading"), query
        if metric in FAILURE_GROUP_BY_METRIC:
            query["kind"] = FAILURE_GROUP_BY_METRIC[metric]
        return "failures", query

    def get_model_name(self, run: StoredRun) -> str:
        """Return the name of `run` among the runs on its dataset."""
        return self.catalog.get_key(run).model

    def find_labels(self, run: StoredRun) -> DatasetLabels | None:
        """Return the labels of `run`, or None if its dataset is not available."""
        return _find_cached_labels(run.record.dataset, self.paths.data_directories)


def _open_run(directory: Path) -> StoredRun:
    modified_ns = max(path.stat().st_mtime_ns for path in directory.iterdir())
    return _open_cached_run(directory, modified_ns)


@st.cache_resource(show_spinner=False, max_entries=MAX_CACHED_RUNS)
def _open_cached_run(directory: Path, modified_ns: int) -> StoredRun:
    """Open a run. `modified_ns` is used only as part of the cache key."""
    return StoredRun.open(directory)


@st.cache_resource(
    show_spinner=False,
    hash_funcs={DatasetInfo: hash},
    ttl=LABEL_CACHE_SECONDS,
    validate=lambda labels: labels is not None and labels.is_up_to_date,
)
def _find_cached_labels(
    dataset: DatasetInfo, data_directories: tuple[str, ...]
) -> DatasetLabels | None:
    directories = (RESULTS_DIRECTORY / "samples", *map(Path, data_directories))
    return find_dataset_labels(dataset, directories)
