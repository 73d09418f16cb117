"""Measure page CER on synthetic clean print that no model trained on, with RapidOCR beside it.

The pages are rendered, not scanned. Their text is `benchmarks/prose.yaml`, and their typefaces are
absent from `training/preparation/font_sources.toml`. Use them to measure, never to tune.
"""

import argparse
import textwrap
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.rendering import find_font, render_page

from estampage.evaluation.baselines import RAPIDOCR
from estampage.evaluation.job_builder import EvaluationOptions
from estampage.evaluation.page_text import PageScoreRow, evaluate_page_text
from estampage.evaluation.report import format_table
from estampage.files import read_typed_file
from estampage.models.registry import DEFAULT_MODELS

PROSE_PATH = Path(__file__).parent / "benchmarks" / "prose.yaml"
DEBIAN_PACKAGES_BY_FONT = {
    "AccanthisADFStd-Regular.otf": "fonts-adf-accanthis",
    "Andika-R*.ttf": "fonts-sil-andika",
    "Cantarell-Regular.otf": "fonts-cantarell",
    "Charis*-R*.ttf": "fonts-sil-charis",
    "Gentium-R.ttf": "fonts-sil-gentium",
    "Go-Mono.ttf": "fonts-go",
}
# Font size in pixels, line spacing and characters per line: 10 points at 150 and at 300 dpi.
PAGE_STYLES = ((21, 1.3, 72), (42, 1.45, 50))


def write_pages(output_directory: Path) -> None:
    """Write a PNG and its transcription for each font and style. Each style has every paragraph."""
    output_directory.mkdir(parents=True)
    paragraphs = read_typed_file(PROSE_PATH, list[str])
    for font_index, (file_name, package) in enumerate(DEBIAN_PACKAGES_BY_FONT.items()):
        font_path = find_font(file_name, package)
        for style_index, (font_size, line_spacing, line_length) in enumerate(PAGE_STYLES):
            paragraph = paragraphs[(font_index + 3 * style_index) % len(paragraphs)]
            lines = textwrap.wrap(paragraph, line_length)
            path = output_directory / f"{font_path.stem}-{font_size}.png"
            render_page(lines, font_path, font_size, line_spacing).save(path)
            path.with_suffix(".txt").write_text("\n".join(lines), encoding="utf-8")


def main() -> None:
    """Print the page CER of Estampage and of RapidOCR."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODELS["line"], help="the line detector")
    parser.add_argument("--read-with", metavar="READER", help="another reader")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary_directory:
        page_directory = Path(temporary_directory, "synthetic", "clean-print")
        write_pages(page_directory)
        rows = evaluate_page_text(
            [page_directory],
            EvaluationOptions(model_names=[options.model, RAPIDOCR], reader_name=options.read_with),
        )
    print(format_table(rows, PageScoreRow))


if __name__ == "__main__":
    main()
