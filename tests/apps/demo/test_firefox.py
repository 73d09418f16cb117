"""The demo's main path in the stock Firefox, driven through WebDriver BiDi.

Playwright needs its own build of Firefox, or BiDi commands that the ESR release does not have.
"""

import itertools
import json
import shutil
import subprocess
import time

import pytest
from PIL import Image
from websockets.sync.client import connect

import estampage

TIMEOUT_SECONDS = 120
POLL_INTERVAL_SECONDS = 0.2
ENTER_KEY, END_KEY = "\ue007", "\ue010"  # WebDriver's code points
# With these, Firefox's background services cannot reach any host.
OFFLINE_PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0}
# `find(selector)` searches the result viewer's shadow root.
FIND_FUNCTION = """const find = (selector) => [...document.querySelectorAll("#result-viewer *")]
    .find((node) => node.shadowRoot)?.shadowRoot.querySelector(selector);"""


def wait_until(get_value, description):
    """Return the first true value of `get_value()`."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := get_value()):
        assert time.monotonic() < deadline, f"timeout: {description}"
        time.sleep(POLL_INTERVAL_SECONDS)
    return value


class FirefoxTab:
    """A tab in a new WebDriver BiDi session."""

    def __init__(self, websocket):
        self.websocket = websocket
        self.command_ids = itertools.count()
        self.send_command("session.new", capabilities={})
        # In the initial tab, the address bar would keep the focus.
        self.context = self.send_command("browsingContext.create", type="tab")["context"]

    def send_command(self, method, **parameters):
        command = {"id": next(self.command_ids), "method": method, "params": parameters}
        self.websocket.send(json.dumps(command))
        response = json.loads(self.websocket.recv(TIMEOUT_SECONDS))
        assert response["type"] == "success", response
        return response["result"]

    def open_url(self, url):
        self.send_command(
            "browsingContext.navigate", context=self.context, url=url, wait="complete"
        )

    def wait_for_value(self, expression):
        """Wait until the JavaScript `expression` is truthy, and return its BiDi remote value."""

        def evaluate_expression():
            response = self.send_command(
                "script.evaluate",
                expression=f"{{ {FIND_FUNCTION} ({expression}) || null }}",
                target={"context": self.context},
                awaitPromise=False,
            )
            assert response["type"] == "success", response
            return response["result"]["type"] != "null" and response["result"]

        return wait_until(evaluate_expression, expression)

    def click_element(self, selector):
        element = self.wait_for_value(f"find({selector!r})")
        self.wait_for_value(f"find({selector!r}).scrollIntoView({{block: 'center'}}), true")
        origin = {"type": "element", "element": {"sharedId": element["sharedId"]}}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        presses = [{"type": action, "button": 0} for action in ("pointerDown", "pointerUp")]
        self.perform_actions("pointer", [move, *presses])

    def type_keys(self, keys):
        presses = itertools.product(keys, ("keyDown", "keyUp"))
        self.perform_actions("key", [{"type": action, "value": key} for key, action in presses])

    def perform_actions(self, source_type, actions):
        source = {"type": source_type, "id": source_type, "actions": actions}
        self.send_command("input.performActions", context=self.context, actions=[source])

    def upload_file(self, path):
        file_input = self.wait_for_value("document.querySelector('#upload input[type=file]')")
        element = {"sharedId": file_input["sharedId"]}
        self.send_command(
            "input.setFiles", context=self.context, element=element, files=[str(path)]
        )


@pytest.fixture
def firefox_tab(require_available, tmp_path):
    """A tab of a new profile, which saves downloads in `tmp_path`."""
    firefox_path = shutil.which("firefox-esr") or shutil.which("firefox")
    require_available(firefox_path, "Firefox is not on the PATH")
    profile_directory = tmp_path / "profile"
    profile_directory.mkdir()
    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    preferences |= OFFLINE_PREFERENCES
    (profile_directory / "user.js").write_text(
        "".join(f'user_pref("{key}", {json.dumps(value)});\n' for key, value in preferences.items())
    )
    options = ["--headless", "--remote-debugging-port=0", "--profile", profile_directory]
    with subprocess.Popen([firefox_path, *options], stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line.split()[-1] for line in process.stderr if "BiDi listening" in line)
            with connect(f"{url}/session", proxy=None, open_timeout=TIMEOUT_SECONDS) as websocket:
                yield FirefoxTab(websocket)
        finally:
            process.kill()


def test_upload_transcribe_reload_search_and_download(firefox_tab, demo_url, render_text, tmp_path):
    tab = firefox_tab
    lines = [("Anne Martin", 20, 30, "left-to-right"), ("born in Paris", 20, 110, "left-to-right")]
    Image.fromarray(render_text(*lines, size=(400, 200))[0]).save(tmp_path / "letter.png")
    tab.open_url(demo_url)
    tab.click_element("[role=tab]:nth-child(2)")  # Transcribe
    tab.upload_file(tmp_path / "letter.png")
    tab.wait_for_value("find('#lines textarea:focus')?.value === 'Anne Martin'")
    tab.wait_for_value("find('.line-image img[src]')?.naturalWidth")
    tab.type_keys(f"{ENTER_KEY}{END_KEY} or Bordeaux{ENTER_KEY}")
    tab.wait_for_value("find('#transcription-heading .badge.checked')")

    tab.open_url(demo_url)
    tab.wait_for_value("find('.pane.correction')")
    tab.click_element("[role=tab]:nth-child(4)")  # Search
    tab.type_keys("bordeaux")
    tab.click_element("#hits img[src]")
    tab.wait_for_value("find('#lines textarea:focus')?.value === 'born in Paris or Bordeaux'")

    tab.click_element("#downloads .primary")
    result_path = tmp_path / "letter.json"
    wait_until(lambda: result_path.exists() and result_path.stat().st_size, "the download")
    result = estampage.read_result(result_path)
    texts = [region.text for region in result.regions]
    assert (texts, result.status) == (["Anne Martin", "born in Paris or Bordeaux"], "checked")
