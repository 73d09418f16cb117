"""Reading of stored results from either a project or a directory of result files."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from estampage.errors import EstampageError
from estampage.projects.project import DATABASE_FILE, Project, is_project, open_project
from estampage.projects.records import StoredResult, UnknownImageError
from estampage.projects.result_files import ResultFiles

ResultSource = Project | str | os.PathLike[str]


def open_source(
    source: ResultSource, image_directories: Sequence[Path] = ()
) -> AbstractContextManager[Project | ResultFiles]:
    """Open `source`; see `iterate_results`. A project that is already open is not closed."""
    if isinstance(source, Project):
        return nullcontext(source)
    path = Path(source)
    if not path.exists():
        raise EstampageError(f"{path}: No such file or directory")
    directory = path.parent if path.name == DATABASE_FILE else path
    if is_project(directory):
        return open_project(directory, create=False)
    return nullcontext(ResultFiles(path, image_directories))


def iterate_results(
    source: ResultSource, image_directories: Sequence[Path] = ()
) -> Iterator[StoredResult]:
    """Yield each image's correction, or else its machine result, in page order.

    Args:
        source: A project or its directory, a directory of result files, or one result file.
        image_directories: For result files, the directories in which to look for the images
            before the results' own. An image must have its result's name and size.

    Raises:
        EstampageError: If `source` is missing or has no results, or if a result is damaged.

    Example:
        >>> texts = {
        ...     stored.result.image: [region.text for region in stored.result.regions]
        ...     for stored in iterate_results("letters")
        ...     if stored.status == "checked"
        ... }
    """
    result_count = 0
    with open_source(source, image_directories) as store:
        for key in store.list_versions():
            try:
                stored_result = store.get_stored_result(key)
            except UnknownImageError:  # another process removed it after the listing
                continue
            if stored_result:
                result_count += 1
                yield stored_result
        if result_count == 0:
            raise make_empty_source_error(store)


def make_empty_source_error(store: Project | ResultFiles) -> EstampageError:
    """Return the error for a source without results."""
    if isinstance(store, Project):
        return EstampageError(f"{store.directory}: the project has no results yet")
    return EstampageError(
        f"{store.directory}: it is not a project and has no result files; "
        "`estampage detect --format json` writes them"
    )
