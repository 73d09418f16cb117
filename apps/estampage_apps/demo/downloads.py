"""Export of results as one file or as a ZIP archive."""

import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

from estampage.batch.export import plan_export
from estampage.formats.registry import EncodedOutput, OutputFormat
from estampage.results import PageResult

ARCHIVE_NAME = "estampage.zip"


def write_download(
    output_file: IO[bytes],
    pages: Sequence[PageResult],
    output_format: OutputFormat,
    *,
    include_images: bool,
) -> str:
    """Encode results into a single file, which is a ZIP archive where one file is not enough.

    Args:
        output_file: Receives the content.
        pages: One or more results in page order, with the paths of their images.
        output_format: The format of the results.
        include_images: Whether to add the images, which makes the archive a training set.

    Returns:
        The file name for the download.

    Raises:
        EstampageError: If an image cannot be decoded or a result cannot be encoded.
    """
    outputs = plan_export(pages, [output_format], include_images=include_images)
    if len(outputs) != 1:
        _write_archive(output_file, ((output.name, output.encode()) for output in outputs))
        return ARCHIVE_NAME
    name, content = Path(outputs[0].name).name, outputs[0].encode()
    if isinstance(content, bytes):
        output_file.write(content)
        return name
    _write_archive(output_file, [(name, content)])
    return f"{name}.zip"


def _write_archive(output_file: IO[bytes], outputs: Iterable[tuple[str, EncodedOutput]]) -> None:
    with zipfile.ZipFile(output_file, "w") as archive:
        for name, content in outputs:
            if isinstance(content, bytes):
                archive.writestr(name, content)
            else:
                for file_name, file_content in content.items():
                    archive.writestr(f"{name}/{file_name}", file_content)
