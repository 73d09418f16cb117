"""Plain text transcriptions."""

from estampage.layout.grouping import group_regions
from estampage.results import Result


def format_transcription(result: Result) -> str:
    """Return the text of `result`, one line per text line, with a blank line between blocks."""
    return "\n".join(
        "".join(f"{line.text or ''}\n" for line in block.lines) for block in group_regions(result)
    )


def format_plain_text(result: Result) -> str:
    """Return `format_transcription(result)`, after the accession number if there is one."""
    heading = f"{result.accession}\n" if result.accession else ""
    return "\n".join(filter(None, (heading, format_transcription(result))))


def encode_plain_text(result: Result) -> bytes:
    """Return `format_plain_text(result)` as UTF-8."""
    return format_plain_text(result).encode()
