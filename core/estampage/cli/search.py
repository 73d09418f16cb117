"""Search a project or result files for a word or phrase, even where it was misread."""

import sys
import unicodedata
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from estampage.cli.options import add_images_option
from estampage.errors import EstampageError
from estampage.files import require_empty_directory, write_atomically
from estampage.imaging.encoding import encode_image
from estampage.imaging.loading import load_image
from estampage.search import DEFAULT_LIMIT, DEFAULT_MIN_SCORE, SearchHit, render_snippet

if TYPE_CHECKING:
    from estampage.projects import Searcher

CONTEXT_LENGTH = 30  # characters printed on each side of a hit


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `estampage search` to `parser`."""
    parser.add_argument(
        "results", type=Path, metavar="RESULTS", help="a project, or a directory of result files"
    )
    parser.add_argument("query", nargs="+", metavar="QUERY", help="a word or a phrase")
    parser.add_argument(
        "--limit",
        type=int,
        default=DEFAULT_LIMIT,
        metavar="N",
        help="the maximum number of hits (default: %(default)s)",
    )
    parser.add_argument(
        "--min-score",
        type=float,
        default=DEFAULT_MIN_SCORE,
        metavar="P",
        help="the minimum probability of an inexact hit, from 0 to 1 (default: %(default)s)",
    )
    parser.add_argument("--exact", action="store_true", help="list only exact hits")
    parser.add_argument("--json", action="store_true", help="print each hit as a line of JSON")
    parser.add_argument(
        "--snippets", type=Path, metavar="DIR", help="a new directory for an image of each hit"
    )
    add_images_option(parser, "the directory of the images of result files, for --snippets")


def run_command(options: Namespace) -> int:
    """Print the hits, the best first. Returns 1 if a snippet could not be written, or else 0."""
    from estampage.projects import Searcher

    if options.snippets:
        require_empty_directory(options.snippets)
    with Searcher(options.results, options.images) as searcher:
        hits = searcher.search(
            " ".join(options.query),
            limit=options.limit,
            min_score=options.min_score,
            exact=options.exact,
        )
        for rank, hit in enumerate(hits, 1):
            print(msgspec.json.encode(hit).decode() if options.json else _format_hit(rank, hit))
        if not hits:
            print("No hits.", file=sys.stderr)
        elif len(hits) == options.limit:
            print(f"Stopped at --limit {options.limit}.", file=sys.stderr)
        errors = _write_snippets(searcher, hits, options.snippets) if options.snippets else []
    for error in errors:
        print(f"estampage: {error}", file=sys.stderr)
    return int(bool(errors))


def _format_hit(rank: int, hit: SearchHit) -> str:
    location = f"{hit.image}:{hit.regions[0] + 1}"
    context = f"{hit.before[-CONTEXT_LENGTH:]}[{hit.text}]{hit.after[:CONTEXT_LENGTH]}"
    line = f"{rank:3}  {hit.score:4.0%}  {location}  {context}"
    return "".join(" " if unicodedata.category(symbol) == "Cc" else symbol for symbol in line)


def _write_snippets(searcher: "Searcher", hits: Sequence[SearchHit], directory: Path) -> list[str]:
    """Write each hit as `RANK.png`, and return a message for each image that cannot be loaded."""
    errors = []
    ranked_hits = sorted(enumerate(hits, 1), key=lambda item: item[1].key)
    for key, page_hits in groupby(ranked_hits, key=lambda item: item[1].key):
        stored = searcher.get_stored_result(key)
        if stored.image_path is None:
            errors.append(f"{stored.result.image}: not found; give its directory with --images")
            continue
        try:
            pixels = load_image(stored.image_path, name=stored.result.image)
        except EstampageError as error:
            errors.append(str(error))
            continue
        for rank, hit in page_hits:
            snippet = render_snippet(pixels, stored.result, hit)
            write_atomically(directory / f"{rank:03}.png", encode_image(snippet, "PNG"))
    return errors
