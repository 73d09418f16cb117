"""Parallel generation of a synthetic dataset with COCO labels."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from tqdm import tqdm

from estampage.annotations import LabeledImage
from estampage.files import require_empty_directory
from estampage.formats.coco import write_coco
from estampage.results import Level
from estampage.synthesis.pages.page import PageGenerator

IMAGE_DIRECTORY = "images"
JPEG_QUALITY_RANGE = (55, 92)  # the upper bound is exclusive


def write_synthetic_dataset(
    output_directory: Path, generate_page: PageGenerator, page_count: int, *, seed: int
) -> None:
    """Write JPEG pages to `images/`, and `LEVEL-train.json` for each annotated level.

    Args:
        output_directory: A new or empty directory.
        generate_page: Page generator. It must be picklable, since worker processes call it.
        page_count: Number of pages.
        seed: Random seed. A page depends only on the seed and its index.

    Raises:
        EstampageError: If `output_directory` exists and is not an empty directory.
    """
    require_empty_directory(output_directory)
    image_directory = output_directory / IMAGE_DIRECTORY
    image_directory.mkdir(parents=True)
    write_page = partial(_write_page, image_directory, generate_page, seed)
    with ProcessPoolExecutor(
        mp_context=get_context("spawn"),  # OpenCV's thread pool is not fork-safe
        initializer=cv2.setNumThreads,
        initargs=(1,),
    ) as executor:
        results = executor.map(write_page, range(page_count), chunksize=8)
        pages = list(tqdm(results, total=page_count, unit="image", disable=None))
    for level in {level for page in pages for level in page}:
        labels_path = output_directory / f"{level}-train.json"
        write_coco(labels_path, [page[level] for page in pages], level)


def _write_page(
    image_directory: Path, generate_page: PageGenerator, seed: int, index: int
) -> dict[Level, LabeledImage]:
    rng = np.random.default_rng([seed, index])
    page = generate_page(rng)
    path = image_directory / f"synthetic-{page.scene}-{index:05}.jpg"
    Image.fromarray(page.image).save(path, quality=int(rng.integers(*JPEG_QUALITY_RANGE)))
    height, width = page.image.shape[:2]
    return {
        level: LabeledImage(path, width, height, tuple(labels), page.scene, group=path.stem)
        for level, labels in page.labels.items()
    }
