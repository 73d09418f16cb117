"""Generate synthetic training images with exact labels."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from estampage.cli.options import parse_existing_directory, parse_non_negative_int
from estampage.errors import EstampageError
from estampage.imaging.paths import find_images

if TYPE_CHECKING:
    from estampage.synthesis.pages.page import PageGenerator

SCRIPT_NAMES = (
    "chinese",
    "wayside",
    "oracle",
    "hieroglyphs",
    "french",
    "poster",
    "document",
    "epitaph",
    "sign",
)


def add_arguments(parser: ArgumentParser) -> None:
    """Add the options of `estampage synthesize` to `parser`."""
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="a new or empty output directory"
    )
    parser.add_argument(
        "--script",
        choices=SCRIPT_NAMES,
        default="chinese",
        help="type of image (default: %(default)s)",
    )
    parser.add_argument(
        "--count",
        type=parse_non_negative_int,
        default=100,
        help="number of images (default: %(default)s)",
    )
    parser.add_argument(
        "--seed", type=parse_non_negative_int, default=0, help="random seed (default: %(default)s)"
    )
    parser.add_argument(
        "--fonts",
        type=parse_existing_directory,
        metavar="DIR",
        help="directory of font files and glyph atlases (default: suitable system fonts)",
    )
    parser.add_argument(
        "--backdrops",
        type=parse_existing_directory,
        metavar="DIR",
        help="directory of background photos with no text (default: procedural walls)",
    )
    parser.add_argument(
        "--glyphs",
        type=Path,
        metavar="FILE",
        help="for --script oracle: an image of dark glyphs in a grid of 96-pixel cells",
    )


def run_command(options: Namespace) -> int:
    """Write a synthetic dataset.

    Args:
        options: Parsed options from `add_arguments`.

    Returns:
        The exit code, 0.

    Raises:
        EstampageError: If the fonts or glyphs are missing, or `options.out` is not empty.
    """
    from estampage.synthesis.pages.dataset import write_synthetic_dataset

    generate_page = _create_page_generator(options)
    write_synthetic_dataset(options.out, generate_page, options.count, seed=options.seed)
    print(f"Images: {options.count}. Directory: {options.out}")
    return 0


def _create_page_generator(options: Namespace) -> "PageGenerator":
    from estampage.synthesis import fonts
    from estampage.synthesis.pages import (
        documents,
        handwriting,
        hieroglyphs,
        oracle_bones,
        posters,
        scenes,
        signs,
    )
    from estampage.synthesis.pages.font_set import find_font_set

    find_fonts = partial(fonts.find_fonts, options.fonts)
    background_paths = find_images(options.backdrops) if options.backdrops else []
    match options.script:
        case "oracle":
            if not options.glyphs:
                raise EstampageError("--script oracle needs --glyphs")
            oracle_bones.load_glyph_atlas(options.glyphs)  # validate it before writing any file
            return partial(oracle_bones.generate_oracle_bone_rubbing, atlas_path=options.glyphs)
        case "hieroglyphs":
            return partial(hieroglyphs.generate_hieroglyph_wall, fonts=find_fonts(fonts.EGYPTIAN))
        case "french":
            return partial(handwriting.generate_manuscript_page, fonts=find_fonts(fonts.FRENCH))
        case "poster":
            return partial(
                posters.generate_poster,
                latin_fonts=find_fonts(fonts.LATIN_PRINT),
                chinese_fonts=find_fonts(fonts.CHINESE_PRINT),
                background_paths=background_paths,
            )
        case "document" | "epitaph" | "sign":
            generate_page, font_uses = {
                "document": (documents.generate_document, documents.DOCUMENT_FONT_USES),
                "epitaph": (documents.generate_epitaph, documents.EPITAPH_FONT_USES),
                "sign": (signs.generate_signs, signs.SIGN_FONT_USES),
            }[options.script]
            font_set = find_font_set(options.fonts, font_uses)
            return partial(generate_page, fonts=font_set, background_paths=background_paths)
        case _:
            is_wayside = options.script == "wayside"
            return partial(
                scenes.generate_scene,
                fonts=find_fonts(fonts.CHINESE),
                background_paths=background_paths,
                templates=scenes.WAYSIDE_TEMPLATES if is_wayside else scenes.CHINESE_TEMPLATES,
            )
