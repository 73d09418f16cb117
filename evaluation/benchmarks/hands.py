"""Transcribed pages that no shipped model trained on, read from clones of public repositories."""

import io
import json
import re
import subprocess
import tarfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from rapidfuzz.fuzz import ratio

from estampage.annotations import NO_SCENE, Label, LabeledImage
from estampage.datasets.label_set import LabelSet
from estampage.geometry import box_to_polygon
from estampage.imaging.loading import read_image_size
from estampage.text import CHINESE_RUN_PATTERN

STUDENTS = "PSL-Chartes-HTR-Students"
TRIPITAKA = "tripitakas/tripitaka-simple"
# The texts of which no page is in the character detectors' training set, except a catalog (1054),
# whose notes are in double columns.
KOREANA_TEXTS = (
    63, 70, 74, 78, 82, 127, 129, 166, 167, 174, 959, 1051, 1426, 1434, 1439, 1440, 1442, 1456,
    1481, 1486,
)  # fmt: skip
KOREANA_VINAYA_TEXTS = (922, 923, 924)  # three manuals of one subject, with a common vocabulary
KOREANA_DEVELOPMENT_TEXTS = (9, 57, 61, 128, 143, 1047, 1048, 1049, 1418, 1452, 1462)
MIN_SIMILARITY = 50  # percent, between a column's reading and its line of text


def read_alto_pages(directory: Path) -> list[LabeledImage]:
    """Read the ALTO files under `directory`."""
    return LabelSet(directory, "alto").read()


@dataclass(frozen=True)
class Hand:
    """The pages of one writer, or of one woodblock edition.

    Attributes:
        repository: `OWNER/NAME` on GitHub.
        revision: The commit to read.
        pathspecs: The files to extract.
        read_pages: Reads the extracted directory.
    """

    repository: str
    revision: str
    pathspecs: tuple[str, ...]
    read_pages: Callable[[Path], list[LabeledImage]] = read_alto_pages

    def extract_pages(self, clones_directory: Path, output_directory: Path) -> list[LabeledImage]:
        """Extract the files from the clone at `OWNER/NAME`, and return the transcribed lines."""
        command = ["git", "-C", str(clones_directory / self.repository), "archive", self.revision]
        archive = subprocess.check_output([*command, *self.pathspecs])
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(output_directory, filter="data")
        pages = (
            replace(page, labels=tuple(label for label in page.labels if label.text))
            for page in self.read_pages(output_directory)
        )
        return [page for page in pages if page.labels]


def read_tripitaka_pages(directory: Path) -> list[LabeledImage]:
    """Read the pages under `directory`, each from an image, a text and its character boxes."""
    paths = {(path.stem, path.suffix): path for path in sorted(directory.rglob("*.*"))}
    pages = []
    for stem in [stem for stem, suffix in paths if suffix == ".jpg"]:
        if (stem, ".txt") in paths:
            size = read_image_size(paths[stem, ".jpg"])
            labels = tuple(_iterate_columns(paths[stem, ".json"], paths[stem, ".txt"], size[0]))
            pages.append(LabeledImage(paths[stem, ".jpg"], *size, labels, NO_SCENE, stem))
    return pages


def _iterate_columns(boxes_path: Path, text_path: Path, image_width: int) -> Iterator[Label]:
    """Yield the columns that can be paired with a line of the text, and have no double column.

    The box file has another system's reading of each column, which serves only for the pairing.
    """
    page = json.loads(boxes_path.read_text(encoding="utf-8"))
    texts = ["".join(line.split()) for line in text_path.read_text(encoding="utf-8").splitlines()]
    xywh = np.array([[box[key] for key in "xywh"] for box in page["chars"]])
    center_xs = xywh[:, 0] + xywh[:, 2] / 2
    scale = image_width / float(page["imgsize"]["width"])
    for column in page["columns"]:
        similarity, text = max((ratio(column.get("txt") or "", text), text) for text in texts)
        boxes = xywh[(center_xs > column["x"]) & (center_xs < column["x"] + column["w"])]
        is_paired = similarity >= MIN_SIMILARITY and abs(len(text) - len(boxes)) <= 1
        if is_paired and len(boxes) and re.fullmatch(CHINESE_RUN_PATTERN, text):
            min_xy, max_xy = boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
            if not _has_adjacent_boxes(boxes):
                yield Label(box_to_polygon(*(scale * min_xy), *(scale * max_xy)), text)


def _has_adjacent_boxes(xywh: np.ndarray) -> bool:
    """Return whether any box's center is beside another box, as in a double-column note."""
    center_ys = xywh[:, 1] + xywh[:, 3] / 2
    is_beside = np.abs(center_ys[:, None] - center_ys) < xywh[:, 3] / 2
    return bool(is_beside.sum() > len(xywh))


def _create_koreana_hand(text_numbers: tuple[int, ...]) -> Hand:
    kinds = "img", "txt", "pos/proof"
    pathspecs = tuple(f"static/{kind}/GL/{number}" for kind in kinds for number in text_numbers)
    return Hand(TRIPITAKA, "dc8b980", pathspecs, read_tripitaka_pages)


TEST_HANDS = {
    "doniau-danest": Hand("alix-tz/dataset-celestine-doniau-danest", "645616d", ("data",)),
    "decameron": Hand(f"{STUDENTS}/TNAH-2021-DecameronFR", "de4bffc", ("veriteTerrain",)),
    "bersuire": Hand("CIHAM-HTR/Liber", "c4d4d3e", ("data/BnF_fr_263", ":!*.chocomufin.xml")),
    "koreana": _create_koreana_hand(KOREANA_TEXTS),
    "koreana-vinaya": _create_koreana_hand(KOREANA_VINAYA_TEXTS),
}
DEVELOPMENT_HANDS = {  # the settings of fine-tuning were chosen on these
    "chavigny": Hand(f"{STUDENTS}/HN2021-ChateauChavigny", "033b019", ("data",)),
    "koreana-development": _create_koreana_hand(KOREANA_DEVELOPMENT_TEXTS),
}
HANDS = TEST_HANDS | DEVELOPMENT_HANDS
