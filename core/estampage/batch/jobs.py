"""Job planning: which images a collection has, and the output paths of each."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from estampage.batch.naming import generate_unique_stems, get_page_file_name
from estampage.batch.staging import StagedOutput
from estampage.batch.urls import is_http_url
from estampage.errors import EstampageError, ImageError
from estampage.formats.iiif_manifest import CanvasImage
from estampage.formats.registry import (
    CROPS_FORMAT,
    OVERLAY_FORMAT,
    CollectionFormat,
    OutputFormat,
    PerImageFormat,
)
from estampage.imaging.loading import list_pages, read_pdf_producer
from estampage.imaging.paths import DOCUMENT_SUFFIXES, find_images, make_page_path, split_page_path
from estampage.results import PageResult, Result

MULTIPAGE_SUFFIXES = (".pdf", ".tif", ".tiff")


@dataclass(frozen=True)
class Job:
    """One image to process.

    Attributes:
        source: The image's path, or its entry in an IIIF manifest.
        name: The image's path relative to the input directory. It becomes `Result.image`.
        outputs: The path and the format of each file to write.
        document: The PDF or multi-page TIFF that the image is a page of, if all of it is an input.
    """

    source: Path | CanvasImage
    name: str
    outputs: tuple[tuple[Path, PerImageFormat], ...] = ()
    document: Path | None = None

    @property
    def path(self) -> Path | None:
        """The image's local path, or None if it must be downloaded."""
        return self.source if isinstance(self.source, Path) else None


@dataclass(frozen=True)
class JobResult:
    """How a job ended.

    Attributes:
        result: The image's result, unless the image could not be loaded.
        error: A message that names the file or URL and the cause, if anything failed.
        staged_outputs: The outputs that await their commit, by index into `Job.outputs`.
    """

    result: Result | None = None
    error: str | None = None
    staged_outputs: dict[int, StagedOutput] = field(default_factory=dict)


JobRunner = Callable[[Sequence[Job]], Generator[tuple[Job, JobResult]]]


@dataclass(frozen=True)
class CombinedOutput:
    """A file that is made from the results of several jobs.

    Attributes:
        path: The output file.
        jobs: The jobs whose results it contains.
        encode: Serializes those results.
        document: The input file whose pages the jobs are, or None for the whole collection.
    """

    path: Path
    jobs: Sequence[Job]
    encode: Callable[[Sequence[PageResult]], bytes]
    document: Path | None = None


@dataclass(frozen=True)
class JobPlan:
    """Everything that a run is to produce.

    Attributes:
        inputs: The paths and URLs that the user gave.
        jobs: One job per distinct image or page, in the order of `inputs`.
        combined: The outputs for a whole document or the whole collection.
    """

    inputs: Sequence[str]
    jobs: Sequence[Job]
    combined: Sequence[CombinedOutput]

    def get_output_directories(self) -> set[Path]:
        """Return the parent directories of all outputs."""
        directories = {path.parent for job in self.jobs for path, _ in job.outputs}
        return directories | {output.path.parent for output in self.combined}


def plan_jobs(
    inputs: Sequence[str | Path], output_directory: Path, formats: Sequence[OutputFormat]
) -> JobPlan:
    """List a collection's images and assign their output paths.

    The outputs mirror the inputs' subdirectories. No two outputs have the same path, and none has
    the path of an input.

    Args:
        inputs: Images, PDFs, directories, and paths or URLs of IIIF manifests or collections.
        output_directory: The directory that receives the outputs.
        formats: The formats to write.

    Returns:
        The jobs and the combined outputs.

    Raises:
        EstampageError: If `inputs` contain no image, or a manifest is invalid or unreachable.
    """
    jobs: dict[Path | CanvasImage, Job] = {}
    for path_or_url in inputs:
        for job in _expand_input(str(path_or_url)):
            first_job = jobs.setdefault(job.source, job)
            jobs[job.source] = replace(first_job, document=first_job.document or job.document)
    if not jobs:
        raise EstampageError(f"no images in {', '.join(map(str, inputs))}")

    per_image_formats = [entry for entry in formats if isinstance(entry, PerImageFormat)]
    collection_formats = [entry for entry in formats if isinstance(entry, CollectionFormat)]
    reserved_names = _list_input_pdfs(jobs.values(), output_directory)
    reserved_names += [output_format.file_name for output_format in collection_formats]
    names = [get_page_file_name(Path(job.name)) for job in jobs.values()]
    suffixes = [output_format.suffix for output_format in per_image_formats]
    stems = generate_unique_stems(names, suffixes, reserved_names)

    planned_jobs = []
    for job, stem in zip(jobs.values(), stems, strict=True):
        outputs = tuple(
            (output_directory / f"{stem}{output_format.suffix}", output_format)
            for output_format in per_image_formats
            if not (job.document and output_format.encode_document)
        )
        planned_jobs.append(replace(job, outputs=outputs))
        reserved_names += (str(path.relative_to(output_directory)) for path, _ in outputs)

    combined_outputs = [
        CombinedOutput(
            output_directory / output_format.file_name,
            planned_jobs,
            partial(_encode_collection, output_format, output_directory),
        )
        for output_format in collection_formats
    ]
    for output_format in per_image_formats:
        combined_outputs += _plan_document_outputs(
            planned_jobs, output_format, output_directory, reserved_names
        )
    return JobPlan(list(map(str, inputs)), planned_jobs, combined_outputs)


def _plan_document_outputs(
    jobs: Sequence[Job],
    output_format: PerImageFormat,
    output_directory: Path,
    reserved_names: Sequence[str],
) -> Iterator[CombinedOutput]:
    """Yield an output per input document, if `output_format` combines a document's pages."""
    if output_format.encode_document is None:
        return
    jobs_by_document: dict[Path, list[Job]] = {}
    for job in jobs:
        if job.document:
            jobs_by_document.setdefault(job.document, []).append(job)
    names = [
        Path(page_jobs[0].name).with_name(document.name)
        for document, page_jobs in jobs_by_document.items()
    ]
    stems = generate_unique_stems(names, [output_format.suffix], reserved_names)
    for (document, page_jobs), stem in zip(jobs_by_document.items(), stems, strict=True):
        path = output_directory / f"{stem}{output_format.suffix}"
        encode = partial(_encode_document, output_format.encode_document, document)
        yield CombinedOutput(path, page_jobs, encode, document)


def _encode_collection(
    output_format: CollectionFormat, output_directory: Path, pages: Sequence[PageResult]
) -> bytes:
    return output_format.encode(pages, output_directory)


def _encode_document(
    encode: Callable[[Path, Sequence[PageResult]], bytes],
    document: Path,
    pages: Sequence[PageResult],
) -> bytes:
    """Call `encode`, with a page number in the path of a single-page document too."""
    if pages[0].path == document:
        pages = [PageResult(pages[0].result, make_page_path(document, 1))]
    return encode(document, pages)


def _expand_input(path_or_url: str) -> Iterator[Job]:
    """Yield a job without outputs for each image of one input."""
    path = Path(path_or_url)
    if is_http_url(path_or_url) or (path.suffix.lower() == ".json" and not path.is_dir()):
        from estampage.batch.download import list_iiif_images  # urllib3 is slow to import

        for name, canvas_image in list_iiif_images(path_or_url).items():
            yield Job(canvas_image, name)
    elif path.is_dir():
        for file_path in find_images(path, DOCUMENT_SUFFIXES):
            if not _is_estampage_output(file_path, path):
                yield from _expand_file(file_path, path)
    else:
        yield from _expand_file(path, path.parent)


def _expand_file(path: Path, input_directory: Path) -> Iterator[Job]:
    page_paths = [path]
    with suppress(ImageError):  # the file's job reports the error
        if path.suffix.lower() in MULTIPAGE_SUFFIXES:
            page_paths = list_pages(path)
    is_document = len(page_paths) > 1 or path.suffix.lower() == ".pdf"
    for page_path in page_paths:
        name = page_path.relative_to(input_directory).as_posix()
        yield Job(page_path, name, document=path if is_document else None)


def _is_estampage_output(path: Path, input_directory: Path) -> bool:
    """Return whether `path` is a PDF, an overlay or a crop that an earlier run wrote."""
    relative_path = path.relative_to(input_directory)
    with suppress(ImageError):
        if relative_path.suffix == ".pdf" and read_pdf_producer(path).startswith("Estampage"):
            return True
    is_overlay = relative_path.name.endswith(OVERLAY_FORMAT.suffix)
    is_crop = relative_path.parent.name.endswith(CROPS_FORMAT.suffix)
    return is_overlay or is_crop


def _list_input_pdfs(jobs: Iterable[Job], directory: Path) -> list[str]:
    """Return the relative paths of the input PDFs in `directory`, which outputs could replace."""
    directory = directory.resolve()
    file_paths = (split_page_path(job.path)[0] for job in jobs if job.path)
    pdf_paths = (path.resolve() for path in file_paths if path.suffix.lower() == ".pdf")
    return [
        str(path.relative_to(directory)) for path in pdf_paths if path.is_relative_to(directory)
    ]
