"""Downloads from the Hugging Face Hub."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from estampage.errors import EstampageError

REPOSITORY_PATTERN = r"\w[\w.-]*/\w[\w.-]*"  # owner/name


def download_from_hub(
    repository: str,
    file_names: Sequence[str],
    *,
    revision: str | None = None,
    missing_ok: bool = False,
) -> Path:
    """Download files of a model repository into the local Hub cache.

    Args:
        repository: The repository's identifier, `owner/name`.
        file_names: One or more paths inside the repository. No other file is downloaded.
        revision: A branch, tag or commit hash; None for the default branch.
        missing_ok: Skip the files that the repository lacks. This takes a listing of the
            repository, which downloading by exact name does not.

    Returns:
        The snapshot directory, which `file_names` are relative to.

    Raises:
        EstampageError: If a request fails, or a file is missing and `missing_ok` is false.
    """
    import huggingface_hub  # slow to import, and shipped models do not need it

    with wrap_hub_errors(f"{repository}@{revision}" if revision else repository):
        if missing_ok:
            return Path(
                huggingface_hub.snapshot_download(
                    repository, revision=revision, allow_patterns=list(file_names)
                )
            )
        paths = [
            huggingface_hub.hf_hub_download(repository, file_name, revision=revision)
            for file_name in file_names
        ]
    depth = len(PurePosixPath(file_names[0]).parts)
    return Path(paths[0]).parents[depth - 1]


@contextmanager
def wrap_hub_errors(repository: str) -> Iterator[None]:
    """Convert any exception in the block to an `EstampageError`.

    Args:
        repository: The name that prefixes the error message.
    """
    try:
        yield
    except EstampageError:
        raise
    except Exception as error:  # huggingface_hub and its HTTP client share no exception base class
        raise EstampageError(f"{repository}: {error}") from error
