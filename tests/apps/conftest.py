"""Fixtures that start an app in a subprocess and open it in Chromium."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from estampage.projects import open_project
from estampage_apps.demo.sessions import Session

TIMEOUT_MS = 60_000
FAKE_CAMERA_FLAGS = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
# Replaces Playwright's list, which also disables the storage partitioning that users have.
DISABLED_FEATURES = [
    # The address bar's popups cost a renderer process and a CPU second per window.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI"),
    # From Playwright's list: these interfere with automation or make background requests.
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "AvoidCorsURLLoaderRestartOnRedirect"),
    *("DestroyProfileOnBrowserClose", "PaintHolding", "HttpsUpgrades"),
    *("LensOverlay", "MediaRouter", "OptimizationHints", "HttpsFirstBalancedModeAutoEnable"),
    *("NetworkTimeServiceQuerying", "AimEnabled", "PreconnectToSearch"),
]
expect.set_options(timeout=TIMEOUT_MS)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe_socket:
        return probe_socket.getsockname()[1]


@pytest.fixture
def free_port():
    return find_free_port()


@pytest.fixture(scope="session")
def chromium_path(require_available):
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    return require_available(path, "Chromium is not on the PATH")


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="session")
def browser(playwright, chromium_path):
    flags = [*FAKE_CAMERA_FLAGS, f"--disable-features={','.join(DISABLED_FEATURES)}"]
    return playwright.chromium.launch(executable_path=chromium_path, args=flags)


@pytest.fixture(scope="session")
def launch_server(browser, tmp_path_factory):
    """Return a context manager that runs a server on a free port and yields its URL.

    Its argument maps the port to keyword arguments for `Popen`. The fixture depends on `browser`
    so that no server starts if Chromium is missing.
    """

    @contextmanager
    def run_server(get_popen_options):
        port = find_free_port()
        url = f"http://127.0.0.1:{port}"
        popen_options = get_popen_options(port)
        temporary_directory = {"TMPDIR": str(tmp_path_factory.mktemp("server"))}
        popen_options["env"] = {**popen_options.get("env", os.environ), **temporary_directory}
        with subprocess.Popen(**popen_options, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert any(url in line for line in process.stdout), f"no server started at {url}"
                yield url
            finally:
                process.kill()

    return run_server


@pytest.fixture(scope="session")
def serve_app(launch_server):
    """Return a context manager that runs `estampage ARGUMENTS` and yields the app's URL.

    The demo gets `--shared` unless it has `--project=DIR`, so each browser context starts empty.
    """

    def run_app(*arguments, **environment):
        command = [sys.executable, "-um", "estampage", *arguments, "--no-browser"]
        if arguments[0] == "demo" and not any(part.startswith("--project") for part in arguments):
            command.append("--shared")
        return launch_server(
            lambda port: {"args": [*command, f"--port={port}"], "env": os.environ | environment}
        )

    return run_app


@pytest.fixture(scope="session")
def demo_url(serve_app, tmp_path_factory):
    """The URL of a `--shared` demo, which all test modules use. It cannot download models."""
    hub_cache = str(tmp_path_factory.mktemp("hub"))
    with serve_app("demo", HF_HUB_OFFLINE="1", HF_HUB_CACHE=hub_cache) as url:
        yield url


@pytest.fixture
def page(browser, server_url):
    """Open the test module's `server_url`. A request to any other host fails the test."""
    external_urls = []

    def block_request(route):
        external_urls.append(route.request.url)
        route.abort()

    with browser.new_context(viewport={"width": 1280, "height": 1100}) as context:
        page = context.new_page()
        page.route(lambda url: not url.startswith((server_url, "blob:")), block_request)
        page.goto(server_url)
        yield page
    assert external_urls == []


@pytest.fixture
def session(tmp_path):
    """A demo session on a new project, with no server."""
    with closing(Session(open_project(tmp_path / "project"))) as session:
        yield session
