"""End-to-end tests of `estampage dashboard` in Chromium. They share one server and one tab."""

import random
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from estampage.cli import main
from estampage.datasets.label_set import read_labels
from estampage.formats.coco import write_coco
from estampage_apps.dashboard.speed_chart import spread_labels

SCENE_WITH_MARKUP = "<b>*=1+1*</b>"
WALK_STEP_COUNT = 18
TIMEOUT_MS = 120_000
GET_RENDER_ID = "() => document.querySelector('#rendered-view')?.dataset.renderId"
IS_RENDERED = f"""(previousId) => (({GET_RENDER_ID})() ?? previousId) !== previousId
    && !document.querySelector('[data-stale=true], [data-test-script-state=running]')"""
GET_VIEW = """() => [
    ...[...document.querySelectorAll('.stHtml:not(:has(#rendered-view))')].map(e => e.innerHTML),
    ...[...document.querySelectorAll('.controls :is(select, input)')].map(e => e.value + e.checked),
]"""
OPEN_URL = "url => (history.pushState(null, '', url), dispatchEvent(new PopStateEvent('popstate')))"


def set_texts(image, *texts):
    labels = (
        replace(label, text=text, score=0.8)
        for label, text in zip(image.labels, texts, strict=False)
    )
    return replace(image, labels=tuple(labels))


@pytest.fixture(scope="module")
def directory(bars_labels_path, tmp_path_factory):
    """Images with a transcribed and an untranscribed line, and four runs, one of them corrupt."""
    directory = tmp_path_factory.mktemp("dashboard")
    shutil.copytree(bars_labels_path.parent, directory / "data/bars")
    labels_path = directory / "data/bars/labels.json"
    images = [
        replace(
            set_texts(image, "爲山&水", None), scene=SCENE_WITH_MARKUP if index < 3 else "plain"
        )
        for index, image in enumerate(read_labels(labels_path))
    ]
    write_coco(labels_path, images, "line")
    predictions = {
        "whole": [set_texts(image, "爲山&水", "川") for image in images],
        "reader": [
            set_texts(image, ("為山&水", "為山")[index == 5], "川")
            for index, image in enumerate(images)
        ],
        "half": [set_texts(image, None) for image in images],
        "corrupt": images,
    }
    for name, predicted_images in predictions.items():
        write_coco(directory / f"{name}.json", predicted_images, "line")
        options = f"--predictions={directory}/{name}.json", f"--store={directory}/runs"
        assert main(["evaluate", str(labels_path), *options]) == 0
    (directory / "runs/bars-labels--corrupt/cases.parquet").write_text("truncated")
    return directory


@pytest.fixture(scope="module")
def server_url(serve_app, directory):
    options = f"--runs={directory}/runs", f"--data={directory}/data"
    with serve_app("dashboard", *options, f"--flags={directory}/flags.json") as url:
        yield url


class Tab:
    """A browser tab whose actions return once the dashboard has rendered their result."""

    def __init__(self, page, server_url):
        self.page, self.server_url = page, server_url

    def perform(self, action, *arguments):
        previous_id = self.page.evaluate(GET_RENDER_ID) or ""
        action(*arguments)
        self.page.wait_for_function(IS_RENDERED, arg=previous_id, polling=100)

    def open(self, path):
        self.perform(self.page.evaluate, OPEN_URL, f"{self.server_url}/{path}")

    def click(self, locator):
        self.perform(locator.first.click)

    def select(self, label, value):
        self.perform(self.page.get_by_label(label, exact=True).select_option, value)

    @property
    def path(self):
        return self.page.url.removeprefix(f"{self.server_url}/")

    def locate_row(self, *texts):
        rows = self.page.locator(".scores tr")
        for text in texts:
            rows = rows.filter(has=self.page.get_by_text(text, exact=True))
        return rows


@pytest.fixture(scope="module")
def browser_context(browser, server_url):
    """A request to any other host, or an error in a script, fails the module."""
    errors = []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(TIMEOUT_MS)
        context.on("weberror", errors.append)
        context.on("request", lambda request: errors.append(request.url))
        yield context
    assert [error for error in errors if not str(error).startswith((server_url, "blob:"))] == []


def create_tab(browser_context, server_url):
    tab = Tab(browser_context.new_page(), server_url)
    tab.perform(tab.page.goto, f"{server_url}/flags")
    return tab


@pytest.fixture(scope="module")
def tab(browser_context, server_url):
    return create_tab(browser_context, server_url)


@pytest.fixture(scope="module")
def second_tab(browser_context, server_url):
    return create_tab(browser_context, server_url)


def test_overview_ranks_models_and_leads_to_drawn_failure(tab):
    page = tab.page
    tab.open("")
    expect(page.get_by_role("alert")).to_contain_text("bars-labels--corrupt/cases.parquet")
    expect(tab.locate_row("bars/labels").locator(".tie")).to_have_count(2)
    expect(page.locator(".scores .best").first).to_have_text("best")
    expect(page.locator(".speed-chart a", has_text="dbnet: ").first).to_be_visible()
    tab.click(tab.locate_row("bars/labels").get_by_role("link", name="66.7"))
    tab.click(tab.locate_row(SCENE_WITH_MARKUP).get_by_role("link", name="50.0"))
    expect(page.locator("#count")).to_contain_text("Failures: 3, on 3 of 8 images")
    expect(page.locator(".gallery img").first).not_to_have_js_property("naturalWidth", 0)
    tab.click(page.locator(".gallery a"))
    expect(page.locator(".imagelayer image")).to_be_visible()
    expect(page.locator(".line")).to_contain_text(["missed"])


def test_cer_leads_to_marked_lines_and_their_confusions(tab):
    page = tab.page
    tab.open("?task=Lines&score=CER")
    tab.click(tab.locate_row("bars/labels").get_by_role("link", name="31.2"))
    expect(page.locator(".headline")).to_contain_text("8 lines. Not scored: 8 without a transcr")
    expect(page.locator(".line img")).to_have_count(8)
    expect(page.locator(".line").first.locator(".truth mark")).to_have_text(["爲", "&", "水"])
    expect(tab.locate_row("為")).to_contain_text("爲 → 為88")
    tab.click(page.get_by_role("link", name="水 deleted"))
    tab.select("Compare with", "whole")
    expect(page.locator(".line .text")).to_have_text(["爲山&水", "為山", "爲山&水"])
    tab.click(page.get_by_role("link", name="Open or flag"))
    expect(page.locator(".legendtext")).to_contain_text(["selected", "text not scored"])


def test_page_cer_leads_to_line_images_in_two_clicks(tab):
    tab.open("?task=Pages")
    expect(tab.page.locator("tr", has_text="gravestones/test").locator("a").first).to_be_visible()
    tab.click(tab.locate_row("samples/line-test, whole pages").locator("a[href*=dra-net]"))
    tab.click(tab.page.locator(".gallery a"))
    expect(tab.page.locator(".line img").first).to_be_attached()


def test_reader_on_labeled_lines_has_no_detection_score(tab):
    tab.open("scenes?set=samples/line-test&model=dbnet")
    expect(tab.page.get_by_label("Compare with")).not_to_contain_text("pp-ocr")
    tab.select("Model", "pp-ocr")
    expected_titles = ["Scene", "Model", "Lines scored", "CER", "Word accuracy"]
    expect(tab.page.locator(".scores th")).to_have_text(expected_titles)


def test_url_is_completed_and_unknown_values_are_reported(tab):
    tab.open("failures?scene=stone")
    assert re.fullmatch(r"failures\?set=inscriptions/line-test&model=[\w-]+&scene=stone", tab.path)
    expect(tab.page.get_by_text("line-test.json was not found")).to_be_visible()
    tab.select("Set", "bars/labels")
    assert re.fullmatch(r"failures\?set=bars/labels&model=(reader|whole)", tab.path)
    tab.open("failures?model=nobody&threshold=2&colour=red")
    expected_texts = ["model='nobody'", "threshold='2'", "colour='red'"]
    expect(tab.page.get_by_role("alert")).to_contain_text(expected_texts)


def test_threshold_reaches_failures_and_back_takes_one_press(tab):
    page = tab.page
    tab.open("scenes?set=bars/labels&model=half")
    tab.perform(page.get_by_role("slider").press, "End")
    expect(page.get_by_role("slider")).to_be_focused()
    scenes_path = tab.path
    tab.click(tab.locate_row("all").get_by_role("link", name="0.0"))
    expect(page.locator("#count")).to_contain_text("Failures: 16")
    tab.select("Model", "whole")
    assert "threshold" not in tab.path
    tab.perform(page.go_back)
    assert tab.path == scenes_path
    expect(page.get_by_role("slider")).to_have_value("1")


def test_ablation_difference_opens_with_same_value_and_every_seed(tab):
    tab.open("ablations")
    link = tab.locate_row("Without either module").get_by_role("link")
    difference = link.inner_text()
    tab.click(link)
    expect(tab.page.locator("#difference b")).to_have_text(difference)
    score_links = tab.page.locator("#difference a")
    variant_score, *seed_scores = map(float, score_links.all_inner_texts())
    assert variant_score - np.mean(seed_scores) == pytest.approx(float(difference), abs=0.15)
    tab.click(score_links)
    expect(tab.locate_row("all").get_by_role("link").first).to_have_text(str(variant_score))
    tab.click(tab.page.get_by_role("link", name="Data and training"))
    expect(tab.page.get_by_text("Mean loss")).to_be_visible()


def test_random_walk_reopens_same_view_from_each_url(tab, second_tab):
    page, rng, views = tab.page, random.Random(0), {}
    tab.open("reading?set=samples/line-test")
    for step in range(WALK_STEP_COUNT):
        controls = page.locator(".controls :is(select, input:not([type=radio]:checked))").all()
        controls = [control for control in controls if control.locator("option").count() != 1]
        if step % 3 == 2 or not controls:
            tab.click(rng.choice(page.locator(rng.choice([".tabs a", ".stHtml a"])).all()))
        elif options := (control := rng.choice(controls)).locator("option:not(:checked)").all():
            tab.perform(control.select_option, rng.choice(options).get_attribute("value"))
        elif control.get_attribute("type") == "range":
            tab.perform(control.press, "Home" if control.input_value() == "1" else "PageUp")
        else:
            tab.click(control)
        assert "changed=" not in tab.path
        expect(page.get_by_text("is not available on this page")).to_have_count(0)
        views[tab.path] = page.evaluate(GET_VIEW)
    assert len({path.partition("?")[0] for path in views}) >= 3
    for index, path in enumerate(rng.sample(list(views), len(views))):
        if index == 0:  # a new session; a page load for each URL would take a minute
            second_tab.perform(second_tab.page.goto, f"{second_tab.server_url}/{path}")
        else:
            second_tab.open(path)
        assert (second_tab.path, second_tab.page.evaluate(GET_VIEW)) == (path, views[path])


def test_two_reviewers_notes_on_a_label_are_kept_escaped_and_exported(tab, second_tab):
    notes = {tab: "=1+1 <i>碑</i>", second_tab: "second opinion"}
    tab.open("case?set=bars/labels&model=half&image=3.png&line=label-1")
    second_tab.open("case?set=bars/labels&model=whole&image=3.png")
    second_tab.select("Line", "label-1")
    for reviewer_tab, note in notes.items():
        path = reviewer_tab.path
        reviewer_tab.page.get_by_label("Note").fill(note)
        reviewer_tab.click(reviewer_tab.page.get_by_role("button", name="Flag this line"))
        assert reviewer_tab.path == path
        if reviewer_tab is tab:
            tab.open("flags")
    expect(second_tab.page.locator(".note")).to_have_text([notes[second_tab], notes[tab]])
    with tab.page.expect_download() as download:  # this tab has not seen the second note
        tab.page.get_by_role("button", name="Export the list").click()
    exported_text = download.value.path().read_text("utf-8-sig")
    assert "bars/labels,half,3.png,'=1+1 <i>碑</i>," in exported_text
    assert "bars/labels,whole,3.png,second opinion," in exported_text
    tab.page.get_by_role("button", name="Remove").click()
    tab.click(tab.page.get_by_role("button", name="Delete this note"))
    expect(tab.page.locator(".note")).to_have_text([notes[second_tab]])


def test_edited_label_keeps_images_visible(tab, directory):
    labels_path = directory / "data/bars/labels.json"
    images = read_labels(labels_path)
    write_coco(labels_path, [set_texts(images[0], "為山&水", None), *images[1:]], "line")
    tab.open("reading?set=bars/labels&model=reader")
    expect(tab.page.get_by_text("was edited after this run")).to_be_visible()
    expect(tab.page.locator(".line img")).to_have_count(8)
    expect(tab.page.get_by_text("label edited since the run")).to_have_count(1)


def test_chart_labels_are_spread_in_order():
    assert spread_labels(np.array([11.0, 10, 12]), 5).tolist() == [11, 6, 16]
