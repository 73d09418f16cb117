"""The example images, which a user can try without an upload."""

from dataclasses import dataclass
from pathlib import Path

from estampage.datasets.label_set import read_labels
from estampage.evaluation.runs.record import EXCERPT_FILE
from estampage.imaging.encoding import encode_image
from estampage.imaging.loading import load_image
from estampage.imaging.paths import find_images
from estampage.imaging.resizing import shrink_to_fit

SYNTHETIC_DIRECTORY = Path(__file__).parent / "synthetic"
MAX_EXAMPLE_COUNT = 24
THUMBNAIL_MAX_SIDE = 200  # pixels


@dataclass(frozen=True)
class ExampleImage:
    """An image in the example gallery.

    Attributes:
        path: The image file.
        caption: The thumbnail's alternative text and tooltip.
        credit: The attribution shown above the result, or an empty string.
        thumbnail_jpeg: The image at `THUMBNAIL_MAX_SIDE` or less.
    """

    path: Path
    caption: str
    credit: str
    thumbnail_jpeg: bytes


def load_examples(directory: Path | None) -> list[ExampleImage]:
    """Load the first `MAX_EXAMPLE_COUNT` images of a directory.

    Args:
        directory: The images, with their credits in an optional `EXCERPT_FILE`. None selects the
            bundled synthetic images.

    Returns:
        The examples, sorted by path.

    Raises:
        EstampageError: If an image or the `EXCERPT_FILE` cannot be read.
    """
    credits_by_path = _read_credits(directory) if directory else {}
    examples = []
    for path in find_images(directory or SYNTHETIC_DIRECTORY)[:MAX_EXAMPLE_COUNT]:
        if directory:
            caption, credit = path.name, credits_by_path.get(path, "")
        else:
            caption = credit = f"Synthetic {path.stem}"
        thumbnail = shrink_to_fit(load_image(path), THUMBNAIL_MAX_SIDE)
        examples.append(ExampleImage(path, caption, credit, encode_image(thumbnail, "JPEG")))
    return examples


def _read_credits(directory: Path) -> dict[Path, str]:
    labels_path = directory / EXCERPT_FILE
    if not labels_path.exists():
        return {}
    return {image.path: image.credit for image in read_labels(labels_path)}
