import json

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from estampage import EstampageError, export
from estampage.cli import main
from estampage.projects import Correction, Searcher
from estampage.projects import searcher as searcher_module
from estampage.results import Alternative
from estampage.search import render_snippet


@pytest.fixture
def search_pages(tmp_path, make_result):
    """Write a result file per page, given as a result or as lines, and search them."""

    def write_and_search(pages, query, **options):
        for index, page in enumerate(pages):
            result = make_result(*page, confidence=0.8) if isinstance(page, list) else page
            export(result, tmp_path / f"{index}.json", overwrite=True)
        return Searcher(tmp_path).search(query, **options)

    return write_and_search


@pytest.mark.parametrize(
    ("lines", "query", "expected_text", "is_exact"),
    [
        (["à l'Évêque, de Meaux"], "eveque", "Évêque", True),
        (["Monſieur le cœur"], "MONSIEUR LE COEUR", "Monſieur le cœur", True),  # noqa: RUF001
        (["le cafe\u0301 noir"], "café", "cafe\u0301", True),
        (["Imp(erator) Caesar"], "imperator", "Imp(erator", True),
        (["à Saint-Denis."], "saint denis", "Saint-Denis", True),
        (["dom Mont¬", "faucon dit"], "Montfaucon", "Mont¬ faucon", True),
        (["dom Montfaueon dit"], "Montfaucon", "Montfaueon", False),
        (["dom Monfaucon dit"], "Montfaucon", "Monfaucon", False),
        (["dom Montfaiucon dit"], "Montfaucon", "Montfaiucon", False),
        (["dom Mont faucon dit"], "Montfaucon", "Mont faucon", False),
        (["domMontfaucon dit"], "Montfaucon", "Montfaucon", False),
        (["洛陽龍門石窟記"], "龙门", "龍門", True),
        (["洛阳龙", "门石窟记"], "龍門", "龙门", True),
        (["洛陽Longmen石窟"], "longmen", "Longmen", True),
        (["洛陽龍閂石窟記"], "洛阳龙门石窟", "洛陽龍閂石窟", False),
    ],
)
def test_query_is_found(search_pages, lines, query, expected_text, is_exact):
    pages = [["une autre page", "其他文字"], lines]
    [hit] = search_pages(pages, query)

    assert (hit.key, hit.text, hit.is_exact) == ("1.json", expected_text, is_exact)
    assert hit.regions == tuple(range(len(lines)))
    assert search_pages(pages, query, exact=True) == ([hit] if is_exact else [])


@pytest.mark.parametrize("query", ["", " ", "%", "*", ".*", "\udcff", "' OR 1=1 --", "Bossuet"])
def test_query_is_plain_text(search_pages, query):
    assert search_pages([["dom Montfaucon dit"], [], ["", "…"]], query) == []


def test_match_never_spans_pages(search_pages):
    hits = search_pages([["洛陽龍門"], ["石窟記"]], "龍門石窟", min_score=0)
    assert {hit.text for hit in hits} <= {"龍門", "石窟"}


@pytest.mark.parametrize(
    ("text", "query", "index"),
    [("le sieur Marlin dit", "Martin", 12), ("洛陽龍閂石窟", "龍門石", 3)],
)
def test_alternatives_rank_above_doubt_and_doubt_above_confidence(
    search_pages, make_result, text, query, index
):
    def make_page(confidence, alternatives=()):
        result = make_result(text)
        confidences = [confidence if other == index else 0.97 for other in range(len(text))]
        region = result.regions[0].attach_character_scores(confidences, alternatives)
        return replace(result, regions=(region,))

    alternative = Alternative(index, "t" if query.isascii() else "門", 0.35)
    pages = [make_page(1.0), make_page(0.5), make_page(0.5, [alternative])]
    hits = search_pages(pages, query, min_score=0)

    assert [hit.key for hit in hits[:3]] == ["2.json", "1.json", "0.json"]
    assert hits[0].score > 0.5 > hits[2].score


def test_phrase_is_found_after_many_with_the_same_start(search_pages):
    pages = [["par devant le notaire Dupont " * 300], ["par devant le notaire Lefebvre"]]
    hits = search_pages(pages, "par devant le notaire Lefebvre", limit=1)
    assert [(hit.key, hit.is_exact) for hit in hits] == [("1.json", True)]


def test_unread_results_are_refused(search_pages):
    with pytest.raises(EstampageError, match="the results have no text"):
        search_pages([[None, None]], "Bossuet")


def test_limits(search_pages):
    pages = [["roi roi", "le roi"]]
    assert [len(search_pages(pages, "roi", limit=limit)) for limit in (2, 9)] == [2, 3]
    with pytest.raises(EstampageError, match="201 characters; the limit is 200"):
        search_pages(pages, "a" * 201)
    with pytest.raises(EstampageError, match="limit=0"):
        search_pages(pages, "roi", limit=0)


def test_corrected_text_wins_and_edits_are_followed(project, write_image, make_result):
    searcher = Searcher(project)
    assert searcher.search("Bossuet") == []
    first, second = project.add_images(write_image("book.tif", 1, 2))
    project.save_result(first.id, make_result("Bossuet", confidence=1.0))
    project.save_result(second.id, make_result("Fénelon"))
    assert [hit.key for hit in searcher.search("Fénelon")] == [second.id]

    project.import_correction(second.id, Correction("m", make_result("Bossuet").regions, (0,)))
    hits = searcher.search("Bossuet")
    assert ([hit.key for hit in hits], hits[0].score) == ([second.id, first.id], 1)
    assert searcher.search("Fénelon") == []

    project.remove_image(first.id)
    assert [hit.key for hit in searcher.search("Bossuet")] == [second.id]


def test_cache_is_used_for_unchanged_files_only(search_pages, tmp_path, make_result, monkeypatch):
    monkeypatch.setattr(searcher_module, "MIN_PAGES_TO_CACHE", 2)
    search_pages([["Bossuet"], ["Bossuet"]], "Bossuet")
    export(make_result("Fénelon dit"), tmp_path / "0.json", overwrite=True)
    index_page, indexed_texts = searcher_module.index_page, []

    def record_page(result):
        indexed_texts.append(result.regions[0].text)
        return index_page(result)

    monkeypatch.setattr(searcher_module, "index_page", record_page)
    assert [hit.key for hit in Searcher(tmp_path).search("Bossuet")] == ["1.json"]
    assert indexed_texts == ["Fénelon dit"]

    (tmp_path / searcher_module.CACHE_FILE).write_bytes(b"damaged")
    assert [hit.key for hit in Searcher(tmp_path).search("Bossuet")] == ["1.json"]


@pytest.mark.parametrize("rotation", [0, 180])
def test_polygon_and_snippet_show_the_matched_characters(search_pages, make_result, rotation):
    result = make_result("other", "aaaa Bossuet bbbbbbb")
    result = replace(result, regions=tuple(replace(r, rotation=rotation) for r in result.regions))
    left, right = (240, 450) if rotation else (150, 360)
    pixels = np.full((400, 600, 3), 255, np.uint8)
    pixels[50:90, left:right] = 0

    [hit] = search_pages([result], "Bossuet")
    snippet = render_snippet(pixels, result, hit)

    assert (hit.before, hit.after, hit.regions) == ("aaaa ", " bbbbbbb", (1,))
    assert set(hit.polygons[0]) == {(left, 50), (right, 50), (right, 90), (left, 90)}
    dark_columns = np.flatnonzero(snippet[40].max(axis=1) < 128)
    assert snippet.shape == (80, 529, 3)
    assert dark_columns[[0, -1]] == pytest.approx([114, 414], abs=4)


def test_command_prints_hits_and_writes_snippets(tmp_path, write_image, make_result, capsys):
    write_image("photos/page.png", 200)
    export(make_result("", "dom \x1b Montfaucon dit"), tmp_path / "results/page.json")
    command = ["search", str(tmp_path / "results"), "dom", "montfaucon"]
    snippet_options = ["--snippets", str(tmp_path / "snippets")]

    assert main([*command, *snippet_options]) == 1
    output, errors = capsys.readouterr()
    assert output.endswith("  page.png:2  [dom   Montfaucon] dit\n")
    assert "page.png: not found; give its directory with --images" in errors

    assert main([*command, *snippet_options, "--json", "--images", str(tmp_path / "photos")]) == 0
    assert json.loads(capsys.readouterr().out)["regions"] == [1]
    assert Image.open(tmp_path / "snippets/001.png").getpixel((300, 40)) == (200, 200, 200)

    assert main([*command, *snippet_options]) == 1
    assert "is not an empty directory" in capsys.readouterr().err
