"""Reading of the `.batch-*.jsonl` file that an interrupted run of Estampage 0.4 left."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from estampage.batch.jobs import Job
from estampage.batch.settings import hash_value
from estampage.imaging.paths import split_page_path
from estampage.results import Result

KEY_LENGTH = 16
LATER_OPTIONS = ("script", "layout")  # options of `detect` that 0.4 did not have


class _Entry(msgspec.Struct):
    job: str
    is_foreign: bool = False
    result: Result | None = None


def find_legacy_journal(
    output_directory: Path, options: dict[str, object], keywords_path: Path | None
) -> Path | None:
    """Return the journal that the same command left in the same working directory, if any.

    Args:
        output_directory: The directory of the outputs.
        options: The parsed command line, whose hash is in the journal's name.
        keywords_path: The keyword list. If it has changed since, the journal is not returned.
    """
    if any(options[name] for name in LATER_OPTIONS):
        return None
    options = {name: value for name, value in options.items() if name not in LATER_OPTIONS}
    path = output_directory / f".batch-{hash_value((Path.cwd(), options))[:KEY_LENGTH]}.jsonl"
    if path.exists() and (keywords_path is None or _is_older(keywords_path, path)):
        return path
    return None


def read_legacy_journal(path: Path, jobs: Sequence[Job]) -> Iterator[tuple[Job, Result | None]]:
    """Yield the jobs whose existing outputs the interrupted run wrote, each with any result.

    The journal has no content hashes, so a job whose input is newer than the journal is omitted.
    """
    jobs_by_key = {
        hash_value((job.source, job.name))[:KEY_LENGTH]: job
        for job in jobs
        if job.path is None or _is_older(split_page_path(job.path)[0], path)
    }
    with path.open("rb") as file:
        for line in file:
            with suppress(msgspec.DecodeError, UnicodeDecodeError):  # truncated by a kill
                entry = msgspec.json.decode(line, type=_Entry)
                job = jobs_by_key.pop(entry.job, None)
                if job and not entry.is_foreign:
                    yield job, entry.result
    for job in jobs_by_key.values():
        yield job, None


def _is_older(path: Path, journal_path: Path) -> bool:
    if not path.exists():
        return False
    stat = path.stat()
    return max(stat.st_mtime_ns, stat.st_ctime_ns) <= journal_path.stat().st_mtime_ns
