"""Cropped words from ICDAR 2015, IIIT5K and Total-Text, as images with a `labels.tsv`."""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image, ImageOps

from estampage.annotations import Label
from estampage.formats.crops import read_crop_labels
from estampage.imaging.conversion import RGBImage
from estampage.imaging.resizing import resize_image
from preparation.inputs import Inputs

ICDAR_REPOSITORY = "ocr-algorithm-and-data/ICDAR2015"
IIIT5K_REPOSITORY = "gsy-cv/IIIT5K"
TOTAL_TEXT_REPOSITORY = "chaocaiwei/test_db"
REPOSITORIES = (ICDAR_REPOSITORY, IIIT5K_REPOSITORY, TOTAL_TEXT_REPOSITORY)

CROP_HEIGHT = 32  # pixels
MIN_CROP_WIDTH, MAX_CROP_WIDTH = 24, 400  # pixels
MIN_CHARACTER_WIDTH = 9  # pixels; curved words have boxes that are too tall for their length
MIN_DISTINCTIVE_WORD_LENGTH = 4  # one shared word of this length marks a photo as a duplicate

WordCrop = tuple[RGBImage, str]


def build_word_crops(inputs: Inputs, output_directory: Path) -> None:
    """Write `images/` and `labels.tsv`."""
    (output_directory / "images").mkdir()
    rows = []
    for source_name, crops, min_character_width in (
        ("icdar2015", _read_icdar_crops(inputs), 0),
        ("iiit5k", _read_iiit5k_crops(inputs), MIN_CHARACTER_WIDTH),
        ("total-text", _read_total_text_crops(inputs), MIN_CHARACTER_WIDTH),
    ):
        for index, (image, text) in enumerate(islice(crops, inputs.item_limit)):
            width = CROP_HEIGHT * image.shape[1] // image.shape[0]
            width = min(max(width, MIN_CROP_WIDTH, min_character_width * len(text)), MAX_CROP_WIDTH)
            name = f"images/{source_name}-{index:05}.webp"
            resized_image = Image.fromarray(resize_image(image, width, CROP_HEIGHT))
            resized_image.save(output_directory / name, quality=80)
            rows.append(f"{name}\t{text.strip()}\n")
    (output_directory / "labels.tsv").write_text("".join(rows), encoding="utf-8")


def is_test_duplicate(words: Sequence[str], test_words: Collection[str]) -> bool:
    """Return whether a photo is probably also in a test set, judging by the words that they share.

    Args:
        words: The photo's transcriptions.
        test_words: The test set's transcriptions, after `normalize_word`.
    """
    shared_words = [word for word in map(normalize_word, words) if word and word in test_words]
    has_distinctive_word = any(len(word) >= MIN_DISTINCTIVE_WORD_LENGTH for word in shared_words)
    return has_distinctive_word or 2 * len(shared_words) >= max(len(words), 1)


def normalize_word(word: str) -> str:
    """Return the lowercase ASCII letters and digits of `word`."""
    return re.sub("[^a-z0-9]", "", word.lower())


def _read_icdar_crops(inputs: Inputs) -> Iterator[WordCrop]:
    """Yield the training set's horizontal words. Its test crops come from our test scenes."""
    repository = inputs.open_repository(ICDAR_REPOSITORY)
    files = repository.list_blobs(".*WordRecognition/TrainingSet/.*")
    blob_ids = {PurePosixPath(path).name: blob_id for path, blob_id in files.items()}
    label_text = repository.read_blob(blob_ids["gt.txt"]).decode("utf-8-sig")
    rows = re.findall(r'(word_\d+\.png), "(.*)"', label_text)
    contents = repository.read_blobs(blob_ids[name] for name, _ in rows)
    for (_, text), image in zip(rows, map(_decode_image, contents), strict=True):
        if image.shape[0] < 1.3 * image.shape[1]:
            yield image, text


def _read_iiit5k_crops(inputs: Inputs) -> Iterator[WordCrop]:
    """Yield both splits, with the case-sensitive texts of the character-box files."""
    from scipy.io import loadmat

    repository = inputs.open_repository(IIIT5K_REPOSITORY)
    blob_ids = repository.list_blobs(r".*\.(png|mat)")
    for table_name in ("trainCharBound", "testCharBound"):
        table = loadmat(io.BytesIO(repository.read_blob(blob_ids[f"{table_name}.mat"])))
        rows = [row for row in table[table_name][0] if row["ImgName"][0] in blob_ids]
        contents = repository.read_blobs(blob_ids[row["ImgName"][0]] for row in rows)
        for row, image in zip(rows, map(_decode_image, contents), strict=True):
            yield image, str(row["chars"][0])


def _read_total_text_crops(inputs: Inputs) -> Iterator[WordCrop]:
    """Yield the training set's left-to-right words, except from photos that CUTE80 may share."""
    records = read_crop_labels(
        inputs.labeled_sets_directory / "word-crops/cute80/labels.tsv", "word"
    )
    test_words = {normalize_word(record.labels[0].text or "") for record in records}
    repository = inputs.open_repository(TOTAL_TEXT_REPOSITORY, "57b7c37b")
    blob_ids = repository.list_blobs(".*total_text/train_(gts|images)/.*")
    for label_path in blob_ids:
        image_path = label_path.replace("_gts", "_images").removesuffix(".txt")
        if "train_gts/" not in label_path or image_path not in blob_ids:
            continue
        labels = _parse_total_text_labels(repository.read_blob(blob_ids[label_path]))
        if is_test_duplicate([label.text or "" for label in labels], test_words):
            continue
        image = _decode_image(repository.read_blob(blob_ids[image_path]))
        for label in labels:
            text, polygon = label.text or "", label.polygon.astype(int)
            (left, top), (right, bottom) = polygon.min(axis=0).clip(0), polygon.max(axis=0)
            is_legible = "#" not in text and text.isascii() and bottom - top >= 9
            is_horizontal = len(text) <= 2 or right - left >= 1.1 * (bottom - top)
            is_left_to_right = polygon[0, 0] <= polygon[len(polygon) // 2 - 1, 0]
            crop = image[top:bottom, left:right]
            if is_legible and is_horizontal and is_left_to_right and crop.size > 100:
                yield crop, text


def _parse_total_text_labels(content: bytes) -> list[Label]:
    """Parse rows of three or more x,y pairs and a text, separated by commas."""
    return [
        Label(np.array(row[1].split(",")[:-1], np.float32).reshape(-1, 2), row[2])
        for line in content.decode("utf-8-sig", "replace").splitlines()
        if (row := re.fullmatch(r"((?:-?\d+,-?\d+,){3,})(.+)", line.strip()))
    ]


def _decode_image(content: bytes) -> RGBImage:
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGB"))
