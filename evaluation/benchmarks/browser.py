"""Starts the demo or the dashboard, and a Chromium instance to drive it."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.measurement import ESTAMPAGE_COMMAND

PORT = 7899
SERVER_URL = f"http://127.0.0.1:{PORT}"
UPLOAD_INPUT_SELECTOR = "#upload input[type=file]"


@dataclass(frozen=True)
class RunningApp:
    """An app that listens on `SERVER_URL`, and a browser for it."""

    browser: Browser
    server_process_id: int


@contextmanager
def serve_app(*arguments: str) -> Iterator[RunningApp]:
    """Run an app in a subprocess, and terminate it on exit.

    Args:
        *arguments: The command, `demo` or `dashboard`, and its options.

    Yields:
        The app, once it has printed its URL.

    Raises:
        RuntimeError: If the server exits before that.
    """
    with start_server(*arguments) as server, launch_browser() as browser:
        yield RunningApp(browser, server.pid)


@contextmanager
def start_server(*arguments: str, port: int = PORT) -> Iterator[subprocess.Popen[str]]:
    """Yield the process of an app that listens on `port`. The rest is as in `serve_app`."""
    command = [*ESTAMPAGE_COMMAND, *arguments, f"--port={port}", "--no-browser"]
    if arguments[0] == "demo" and not any(part.startswith("--project") for part in arguments):
        command.append("--shared")  # a benchmark must not write to the user's own project
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            if not any(f"http://127.0.0.1:{port}" in line for line in server.stdout or ()):
                raise RuntimeError(f"{command} exited without serving port {port}")
            yield server
        finally:
            server.terminate()
            server.communicate()


@contextmanager
def launch_browser() -> Iterator[Browser]:
    """Yield the Chromium on the PATH."""
    chromium_path = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path)


def find_free_port() -> int:
    """Return a loopback TCP port on which nothing listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe_socket:
        return probe_socket.getsockname()[1]


def open_demo_page(demo: RunningApp) -> Page:
    """Open a new session of `demo`, and wait until its examples are shown."""
    page = demo.browser.new_page()
    page.goto(SERVER_URL)
    page.locator("#examples img").first.wait_for()
    return page
