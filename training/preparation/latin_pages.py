"""Latin-script pages: public ALTO and PAGE ground truth, downscaled and converted to COCO."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image, ImageOps

from estampage.annotations import Label, LabeledImage
from estampage.datasets.format_detection import detect_label_format
from estampage.errors import EstampageError
from estampage.formats.coco import write_coco
from estampage.formats.label_record import LabelRecord
from estampage.formats.registry import LABEL_READERS
from estampage.imaging.resizing import resize_image
from preparation.inputs import Inputs

LINE_HEIGHT = 35  # pixels; the median after downscaling
LINE_HEIGHT_RATIO = 1.12  # of a line's height to its polygon's mean thickness
MAX_SIDE = 2200  # pixels
MIN_TRANSCRIBED_FRACTION = 0.6  # of a page's lines
MAX_ASPECT_RATIO_ERROR = 0.01  # between an image and the page size in its labels
POLYGON_TOLERANCE = 0.8  # pixels
FILE_PATTERN = r".*\.(xml|(?i:jpe?g|png|tiff?))"
# Groups held out for testing. An image is excluded if its directory's slug contains one of these.
EXCLUDED_GROUPS = (
    "aeg-211", "archives-de-la-bastille-gazetins-de-la-police", "arsenal-ms-10283",
    "arsenal-ms-10285", "arsenal-ms-10292", "beautifully-illustrated-french-manuscript-on",
    "bnf-4-s-3789-2", "bnf-francais-2394", "bnf-francais-2533", "bnf-francais-3413",
    "bnf-francais-8204", "bnf-ge-dd-2025-res", "bnf-ms-dupuy-63", "bnf-naf-1103",
    "bnf-reserve-8-ya3-27-4-52", "bronod", "collection-d-autographes-formee-par-alexandre",
    "issues", "journal-mme-de-genlis", "mauritius-jk10-4", "recueil-lettres-pieces",
)  # fmt: skip


@dataclass(frozen=True)
class PageSource:
    """A repository of page images with ALTO or PAGE files.

    Attributes:
        repository: `OWNER/NAME` on GitHub.
        scene: Scene name in the labels.
        max_page_count: Size of the random sample of pages, or None for all.
        is_fully_labeled: Whether every line has a polygon, so that the pages can train detectors.
        label_directory: If given, only label files below a directory of this name are read.
    """

    repository: str
    scene: str = "manuscript"
    max_page_count: int | None = None
    is_fully_labeled: bool = True
    label_directory: str | None = None


SOURCES = (
    PageSource("HTRomance-Project/modern-roman-languages"),
    PageSource("HTR-United/CREMMA-MSS-17"),
    PageSource("HTR-United/CREMMA-MSS-18"),
    PageSource("FoNDUE-HTR/FONDUE-FR-MSS-18"),
    PageSource("HTR-United/CREMMA-MSS-19"),
    PageSource("sbiay/CdS-edition", label_directory="verite-terrain"),  # others hold predictions
    PageSource("vedph/episearch-htr", is_fully_labeled=False),
    PageSource("HTR-United/CREMMA-MSS-20"),
    PageSource("HTR-United/CREMMA-AN-TestamentsDePoilus", is_fully_labeled=False),
    PageSource("HTR-United/timeuscorpus", max_page_count=130),
    PageSource("jschaefer738b/JosephHookerHTR", max_page_count=220),
    PageSource("banq-dcn/Copiste-d-un-jour", max_page_count=220, is_fully_labeled=False),
    PageSource("HTR-United/cremma-wikipedia", max_page_count=200, is_fully_labeled=False),
    PageSource("HTR-United/lectaurep-mariages-et-divorces", "register"),
    PageSource("HTR-United/lectaurep-repertoires", "register", max_page_count=100),
    PageSource("FoNDUE-HTR/FONDUE-FR-MSS-19", max_page_count=50),
    PageSource("alix-tz/peraire-ground-truth", max_page_count=50),
    PageSource("PSL-Chartes-HTR-Students/HN2021-Memorials_Jane_Lathrop_Stanford"),
    PageSource("HTR-United/tapuscorpus", "print", max_page_count=60),
    PageSource("FoNDUE-HTR/FONDUE-MLT-CAT", "print", max_page_count=90),
    PageSource("FoNDUE-HTR/FONDUE-EN-PRINT-20", "print", max_page_count=21),
    PageSource("ksefil/NuBIS-OCR", "print", max_page_count=57),
    PageSource("FloChiff/ehri-dataset", "print", max_page_count=40, is_fully_labeled=False),
    PageSource("Gallicorpora/HTR-imprime-18e-siecle", "print", max_page_count=35),
)
REPOSITORIES = tuple(source.repository for source in SOURCES)


def build_latin_pages(
    inputs: Inputs, output_directory: Path, sources: Sequence[PageSource] = SOURCES
) -> None:
    """Write `images/`, `line-train.json`, `manuscript-lines.json` and `print-lines.json`.

    `line-train.json` trains recognizers: it has every page, and ignores untranscribed lines.
    The other two train detectors: they have every line of the fully labeled sources, without text.
    """
    image_directory = output_directory / "images"
    image_directory.mkdir()
    pages: list[LabeledImage] = []
    detector_pages: dict[str, list[LabeledImage]] = {"manuscript": [], "print": []}
    for source in sources:
        converted_pages = _convert_pages(inputs, source, image_directory)
        for page in islice(islice(converted_pages, source.max_page_count), inputs.item_limit):
            pages.append(page)
            if source.is_fully_labeled:
                labels = tuple(Label(label.polygon) for label in page.labels)
                name = "print" if source.scene == "print" else "manuscript"
                detector_pages[name].append(replace(page, labels=labels))
    write_coco(output_directory / "line-train.json", pages, "line")
    for name, images in detector_pages.items():
        write_coco(output_directory / f"{name}-lines.json", images, "line")


def _convert_pages(
    inputs: Inputs, source: PageSource, image_directory: Path
) -> Iterator[LabeledImage]:
    """Yield the usable pages of `source` in a fixed random order, writing each one's image."""
    repository = inputs.open_repository(source.repository)
    blob_ids = {
        PurePosixPath(path): id_ for path, id_ in repository.list_blobs(FILE_PATTERN).items()
    }
    for label_path, image_path in _pair_files(list(blob_ids), source.label_directory):
        output_path = image_directory / f"{blob_ids[image_path][:12]}.webp"
        directory_slug = _slugify(str(image_path.parent))
        if output_path.exists() or any(group in directory_slug for group in EXCLUDED_GROUPS):
            continue
        try:
            record = _parse_label_file(repository.read_blob(blob_ids[label_path]))
            if record is None:
                continue
            image, labels = _downscale_page(repository.read_blob(blob_ids[image_path]), record)
        except (EstampageError, OSError, ValueError) as error:
            print(f"Skipped {source.repository}/{label_path}: {error}")
            continue
        image.save(output_path, quality=50, method=2)
        group = _slugify(image_path.parent.name) or "root"
        yield LabeledImage(
            output_path, *image.size, labels, source.scene, group, origin=source.repository
        )


def _pair_files(
    paths: Sequence[PurePosixPath], label_directory: str | None
) -> Iterator[tuple[PurePosixPath, PurePosixPath]]:
    """Pair each XML file with the image beside it, or else with the only image of that stem."""
    image_paths = [path for path in paths if path.suffix != ".xml"]
    stem_counts = Counter(path.stem for path in image_paths)
    images_by_path = {path.with_suffix(""): path for path in image_paths}
    images_by_stem = {path.stem: path for path in image_paths if stem_counts[path.stem] == 1}
    label_paths = [
        path for path in paths if path.suffix == ".xml" and label_directory in (None, *path.parts)
    ]
    for index in np.random.default_rng(0).permutation(len(label_paths)):
        path = label_paths[index]
        if image_path := images_by_path.get(path.with_suffix("")) or images_by_stem.get(path.stem):
            yield path, image_path


def _parse_label_file(content: bytes) -> LabelRecord | None:
    """Return the lines of an ALTO or PAGE file, or None if too few are transcribed."""
    with TemporaryDirectory() as directory:
        path = Path(directory, "page.xml")
        path.write_bytes(content)
        format_name = detect_label_format(path)
        records = LABEL_READERS[format_name](path, "line") if format_name in LABEL_READERS else []
    if not records or not (labels := records[0].labels):
        return None
    transcribed_fraction = sum(bool(label.text) for label in labels) / len(labels)
    return records[0] if transcribed_fraction >= MIN_TRANSCRIBED_FRACTION else None


def _downscale_page(content: bytes, record: LabelRecord) -> tuple[Image.Image, tuple[Label, ...]]:
    """Decode an image and scale it, with its labels, to a median line height of `LINE_HEIGHT`."""
    page_size = record.image_size or record.coordinate_extent
    if page_size is None:
        raise ValueError("the label file states no page size")
    thicknesses = [
        cv2.contourArea(label.polygon) / max(*cv2.minAreaRect(label.polygon)[1], 1)
        for label in record.labels
    ]
    encoded_image = Image.open(io.BytesIO(content))
    scale = min(
        LINE_HEIGHT / (LINE_HEIGHT_RATIO * max(float(np.median(thicknesses)), 1)),
        min(MAX_SIDE, max(encoded_image.size)) / max(page_size),
    )
    width, height = (round(length * scale) for length in page_size)
    encoded_image.draft("RGB", (min(width, height), min(width, height)))
    image = ImageOps.exif_transpose(encoded_image).convert("RGB")
    if abs(image.width / image.height * page_size[1] / page_size[0] - 1) > MAX_ASPECT_RATIO_ERROR:
        raise ValueError(f"the image's aspect ratio differs from that of the page size {page_size}")
    labels = []
    for label in record.labels:
        points = cv2.approxPolyDP(label.polygon * np.float32(scale), POLYGON_TOLERANCE, True)
        if len(points) > 2:
            polygon = np.asarray(points[:, 0].round(), np.float32)
            text = (label.text or "").strip()
            labels.append(Label(polygon, text, ignored=not text))
    return Image.fromarray(resize_image(np.asarray(image), width, height)), tuple(labels)


def _slugify(text: str) -> str:
    ascii_text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub("[^a-z0-9]+", "-", ascii_text.lower()).strip("-")
