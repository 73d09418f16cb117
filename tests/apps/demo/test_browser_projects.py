"""End-to-end tests of saving, isolation, uploads and reconnection, in Chromium."""

import os
import re
import signal
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image
from playwright.sync_api import expect

from estampage.projects import open_project
from estampage_apps.demo.uploads import MAX_FILE_BYTES


@pytest.fixture
def server_url(demo_url):
    return demo_url


@pytest.fixture(scope="module")
def photo_path(render_text, tmp_path_factory):
    path = tmp_path_factory.mktemp("photo") / "photo.png"
    pixels, _ = render_text(("Anne Martin", 20, 30, "left-to-right"), size=(320, 120))
    Image.fromarray(pixels).save(path)
    return path


@contextmanager
def run_demo(port, *options, **environment):
    """Yield the process of a demo that a test can signal, and then restart on the same port."""
    command = [sys.executable, "-um", "estampage", "demo", "--no-browser", f"--port={port}"]
    with subprocess.Popen(
        [*command, *options], env=os.environ | environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert any(f"127.0.0.1:{port}" in line for line in process.stdout)
            yield process
        finally:
            process.kill()


def upload_files(page, *paths):
    page.locator("#examples img").first.wait_for(state="attached")
    page.locator("#upload input[type=file]").set_input_files(paths)


def open_photo(page, photo_path):
    upload_files(page, photo_path)
    expect(page.locator(".pane li").first).to_contain_text("Anne")


def get_accession_field(page):
    return page.get_by_label("Accession number")


def assert_save_state(page, expected_state):
    expect(page.locator("#save-status")).to_have_attribute("data-state", expected_state)


def save_accession(page, accession):
    get_accession_field(page).fill(accession)
    assert_save_state(page, "saved")


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def open_tab(page):
    new_page = page.context.new_page()
    new_page.goto(page.url)
    return new_page


def get_status_code(url, **headers):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers=headers)) as response:
            return response.status
    except urllib.error.HTTPError as error:
        with error:
            return error.code


def test_visitors_in_cross_site_iframe_are_isolated_and_keep_their_work(
    browser, server_url, photo_path, tmp_path
):
    (tmp_path / "index.html").write_text(f'<iframe src="{server_url}" width=1200 height=700>')
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), handler) as hub,
        browser.new_context() as first_visitor,
        browser.new_context() as second_visitor,
    ):
        threading.Thread(target=hub.serve_forever, daemon=True).start()

        def open_frame(visitor):
            page = visitor.new_page()
            page.goto(f"http://localhost:{hub.server_port}")
            return page.frame_locator("iframe")

        frame = open_frame(first_visitor)
        open_photo(frame, photo_path)
        save_accession(frame, "E.7")
        first_visitor.pages[0].close()
        other_frame = open_frame(second_visitor)
        open_photo(other_frame, photo_path)
        expect(get_accession_field(other_frame)).not_to_have_value("E.7")
        expect(get_accession_field(open_frame(first_visitor))).to_have_value("E.7")
        hub.shutdown()
    assert get_status_code(f"{server_url}/gradio_api/file={photo_path}") == 404


def test_tabs_share_edits_and_conflicts_need_a_choice(page, photo_path):
    open_photo(page, photo_path)
    other_page = open_tab(page)
    save_accession(other_page, "shared")
    expect(get_accession_field(page)).to_have_value("shared")
    for button_name, accession in [("Load the other", "other"), ("Keep this version", "own")]:
        page.route("**/viewer/*", lambda route: route.abort())
        get_accession_field(page).fill(f"own {button_name}")
        assert_save_state(page, "unsaved")
        save_accession(other_page, f"other {button_name}")
        page.unroute("**/viewer/*")
        assert_save_state(page, "conflict")
        click_button(page, button_name)
        assert_save_state(page, "saved")
        for tab in (page, other_page):
            expect(get_accession_field(tab)).to_have_value(f"{accession} {button_name}")


def test_lost_response_and_closed_offline_tab_lose_no_edit(page, photo_path):
    def drop_response(route):
        route.fetch()
        route.abort()

    open_photo(page, photo_path)
    page.route("**/viewer/request", drop_response)
    get_accession_field(page).fill("stored without an answer")
    assert_save_state(page, "unsaved")
    page.context.set_offline(True)
    page.unroute("**/viewer/request")
    expect(page.get_by_text("The server cannot be reached")).to_be_in_viewport()
    get_accession_field(page).fill("typed offline")
    context, url = page.context, page.url
    page.close()
    context.set_offline(False)
    new_page = context.new_page()
    new_page.goto(url)
    expect(get_accession_field(new_page)).to_have_value("typed offline")
    assert_save_state(new_page, "saved")


def test_upload_and_option_change_resume_after_network_cut(page, photo_path):
    page.locator("#examples img").first.wait_for()
    page.context.set_offline(True)
    upload_files(page, photo_path)
    expect(page.get_by_text("The server cannot be reached")).to_be_in_viewport()
    page.context.set_offline(False)
    expect(page.locator(".pane li").first).to_contain_text("Anne")
    page.reload()
    expect(page.locator(".pane h3")).to_have_text(["dra-net", "dbnet"])
    page.get_by_label("Characters").check()
    expect(page.locator(".pane h3").first).to_have_text("yolo-acd")


def test_older_download_replaces_corrections_only_when_confirmed(page, photo_path, tmp_path):
    open_photo(page, photo_path)
    click_button(page, "Correct this result")
    save_accession(page, "older")
    page.get_by_label("With the images").check()
    with page.expect_download() as download:
        click_button(page, "Download")
    download.value.save_as(tmp_path / "older.zip")
    save_accession(page, "newer")
    for button_name, expected_accession in [
        ("Keep my corrections", "newer"),
        ("Use the uploaded results", "older"),
    ]:
        upload_files(page, tmp_path / "older.zip")
        click_button(page, button_name)
        expect(page.locator("[data-notice=import]")).to_have_count(0)
        expect(get_accession_field(page)).to_have_value(expected_accession)


def test_oversized_file_is_reported_in_french_and_its_batch_is_added(page, photo_path, tmp_path):
    with (tmp_path / "large.tif").open("wb") as sparse_file:
        sparse_file.truncate(MAX_FILE_BYTES + 1)
    upload_files(page, tmp_path / "large.tif", photo_path)
    expect(page.locator("#heading")).to_contain_text("photo.png")
    page.get_by_label("Français").check()
    expect(page.get_by_role("alert")).to_have_text(re.compile(r"large\.tif.*limite est de 200 Mo"))


def test_stopped_shared_server_keeps_nothing_and_browser_restores_work(
    browser, free_port, photo_path, tmp_path
):
    with browser.new_page() as page:
        for signal_number in (signal.SIGTERM, signal.SIGHUP):
            with run_demo(free_port, "--shared", TMPDIR=str(tmp_path)) as server:
                if signal_number == signal.SIGTERM:
                    page.goto(f"http://127.0.0.1:{free_port}")
                    open_photo(page, photo_path)
                    save_accession(page, "E.7")
                else:
                    expect(page.get_by_text("no longer has your images")).to_be_in_viewport()
                    open_photo(page, photo_path)
                    expect(get_accession_field(page)).to_have_value("E.7")
                assert list(tmp_path.rglob("*.png"))
                server.send_signal(signal_number)
                server.communicate(timeout=60)
            assert list(tmp_path.glob("estampage*")) == list(tmp_path.rglob("*.png")) == []


def test_default_project_persists_and_refuses_other_origins(
    browser, free_port, photo_path, tmp_path
):
    url, project_directory = f"http://127.0.0.1:{free_port}", tmp_path / "project"
    environment = {"ESTAMPAGE_PROJECT": str(project_directory), "TMPDIR": str(tmp_path)}
    with run_demo(free_port, **environment), browser.new_page() as page:
        response = page.goto(url)
        assert response.headers["content-security-policy"] == "frame-ancestors 'none'"
        open_photo(page, photo_path)
        save_accession(page, "E.7")
        status_url = f"{url}/viewer/status"
        assert get_status_code(status_url) == 200
        assert get_status_code(status_url, Host=f"rebound.invalid:{free_port}") == 403
        assert get_status_code(status_url, Origin="http://localhost:8000") == 403
    with open_project(project_directory, create=False) as project:
        (image,) = project.list_images()
    assert (image.name, image.accession, image.has_result) == ("photo.png", "E.7", True)


@pytest.mark.usefixtures("browser")
def test_kill_during_edits_loses_none(repository_root):
    script_path = repository_root / "evaluation" / "durability.py"
    command = [sys.executable, script_path, "--edits=12", "--kills=1", "--seed=1"]
    output = subprocess.check_output(command, text=True)
    assert output.endswith("12 edits, 1 kills, 0 lost\n")
