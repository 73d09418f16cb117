"""Fine-tuning from the demo: in Chromium, and its refusals without a server."""

# ruff: noqa: RUF001

import pytest
from PIL import Image
from playwright.sync_api import expect

import estampage
from estampage import extras
from estampage.projects import Correction, open_project
from estampage_apps.demo.dispatch import RequestContext, handle_request
from estampage_apps.demo.session_stores import VISITOR_QUOTA
from estampage_apps.demo.sessions import Session
from estampage_apps.demo.status import build_status
from estampage_apps.demo.training_requests import StartTrainingRequest

WORDS = ("sas", "sis", "sus", "ses", "sos", "ask", "use", "isle", "list", "most")


@pytest.fixture
def project(render_text, tmp_path):
    """A checked page, transcribed with a long s, and a page that nobody has corrected."""
    lines = [(word, 20, 20 + 60 * index, "left-to-right") for index, word in enumerate(WORDS)]
    pixels, polygons = render_text(*lines, size=(200, 640))
    Image.fromarray(pixels).save(tmp_path / "checked.png")
    pixels, _ = render_text(("mostlist", 20, 30, "left-to-right"), size=(320, 120))
    Image.fromarray(pixels).save(tmp_path / "new.png")
    regions = tuple(
        estampage.Region(
            tuple(map(tuple, polygon.astype(int).tolist())),
            *(1, "line", "left-to-right", word.replace("s", "ſ"), 1),
        )
        for word, polygon in zip(WORDS, polygons, strict=True)
    )
    with open_project(tmp_path / "project") as project:
        (image,) = project.add_images(tmp_path / "checked.png")
        project.import_correction(image.id, Correction("dra-net", regions, tuple(range(10))))
        project.add_images(tmp_path / "new.png")
        yield project


@pytest.fixture
def server_url(serve_app, project):
    with serve_app("demo", f"--project={project.directory}") as url:
        yield url


def test_trained_reader_rereads_only_unchecked_images(page, project):
    checked_image, new_image = project.list_images()
    correction = project.get_correction(checked_image.id)
    page.get_by_role("tab", name="Collection").click()
    message = page.locator("#training [role=status]")
    page.get_by_role("button", name="Train on my corrections").click()
    expect(page.locator("#training progress")).to_be_visible()
    page.get_by_role("button", name="Cancel training").click()
    expect(message).to_contain_text("Accept about 100 lines")
    assert not (project.directory / "readers").exists()

    page.get_by_role("button", name="Train on my corrections").click()
    expect(message).to_contain_text("held-back lines", timeout=240_000)
    assert message.inner_text().endswith("Saved as my-reader-1.")
    reread_button = page.get_by_role("button", name="Reread unchecked images (1)")
    reread_button.click()
    expect(reread_button).to_be_hidden()
    result = project.get_result(new_image.id)
    assert (result.reader, result.regions[0].text) == ("my-reader-1", "moſtliſt")
    assert project.get_result(checked_image.id).reader == "attention-reader"
    assert project.get_correction(checked_image.id) == correction

    page.get_by_text("Lines to correct next").click()
    page.locator("#line-suggestions").get_by_role("button", name="moſtliſt").click()
    expect(page.get_by_role("textbox", name="Line 1")).to_be_focused()


def test_visitor_cannot_train(project):
    session = Session(project, VISITOR_QUOTA)
    assert build_status(session).training is None
    with pytest.raises(estampage.EstampageError, match="own machine"):
        handle_request(RequestContext(None, session), StartTrainingRequest())


def test_training_is_unavailable_without_pytorch(session, monkeypatch):
    monkeypatch.setitem(extras.EXTRA_MODULES, "torch", ("missing_module",))
    assert not build_status(session).training.is_available
    with pytest.raises(estampage.EstampageError, match=r"install\.py torch"):
        handle_request(RequestContext(None, session), StartTrainingRequest())
