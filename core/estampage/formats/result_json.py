"""The result file: one image's `Result` as JSON."""

import os
from dataclasses import replace
from pathlib import Path

from estampage.annotations import Label
from estampage.files import encode_json, read_typed_file
from estampage.formats.label_record import LabelRecord
from estampage.results import UNREADABLE, Level, Result


def read_result(path: str | os.PathLike[str]) -> Result:
    """Read a result file.

    Args:
        path: A JSON file written by `export` or by `estampage detect`.

    Returns:
        The stored result.

    Raises:
        EstampageError: If the file is unreadable, malformed or has an unknown `format_version`.

    Example:
        >>> estampage.export(result, "saved.json")
        >>> estampage.read_result("saved.json") == result
        True
    """
    return read_typed_file(Path(path), Result)


def read_result_labels(path: Path, level: Level) -> list[LabelRecord]:
    """Read a result file as labels.

    Args:
        path: The result file.
        level: Unused; the file's regions give the level.

    Returns:
        A list of one record, whose group is the accession number.

    Raises:
        EstampageError: As in `read_result`.
    """
    result = read_result(path)
    accepted_indices = set(result.accepted_indices)
    labels = tuple(
        replace(
            label,
            confidence=result.regions[index].confidence,
            rotation=result.regions[index].rotation,
            is_accepted=index in accepted_indices,
        )
        for index, label in enumerate(result_to_labels(result))
    )
    record = LabelRecord(
        path,
        labels,
        image_name=result.image or None,
        image_size=(result.width, result.height),
        group=result.accession,
        level=result.regions[0].level if result.regions else None,
        status=result.status,
    )
    return [record]


def encode_result(result: Result) -> bytes:
    """Serialize `result` as single-line JSON."""
    return encode_json(result, indent=0)


def result_to_labels(result: Result) -> tuple[Label, ...]:
    """Convert the regions of `result` to labels.

    Unreadable text becomes None. So does the direction of a region without text, because the
    direction is only an estimate before recognition.
    """
    return tuple(
        Label(
            region.points,
            text=None if region.text == UNREADABLE else region.text,
            score=region.score,
            direction=region.direction if region.text else None,
        )
        for region in result.regions
    )
