"""Starts the Streamlit server, on loopback by default and without telemetry."""

from pathlib import Path

import msgspec
from streamlit import net_util
from streamlit.web import bootstrap

LOOPBACK_HOST = "127.0.0.1"


class DashboardPaths(msgspec.Struct, frozen=True):
    """The paths that the dashboard uses. They reach the Streamlit script as a JSON argument.

    Attributes:
        run_directories: Directories of stored runs, in addition to the bundled runs.
        data_directories: Directories of labeled datasets, for drawing failures.
        flags_path: The file in which flags are saved.
    """

    run_directories: tuple[str, ...]
    data_directories: tuple[str, ...]
    flags_path: str


def serve_dashboard(
    paths: DashboardPaths, *, host: str = LOOPBACK_HOST, port: int | None, open_browser: bool
) -> None:
    """Serve the dashboard until the process is interrupted.

    Args:
        paths: The runs, datasets and flags file to use.
        host: The address to listen on. On loopback, other `Host` headers are rejected.
        port: The TCP port, or None for the first free one from 8501.
        open_browser: Whether to open the dashboard in the default browser.
    """
    is_loopback = host == LOOPBACK_HOST
    options = {
        "server.address": host,
        "server.allowedHosts": [LOOPBACK_HOST, "localhost"] if is_loopback else [],
        "server.port": port,
        "server.headless": not open_browser,
        "server.showEmailPrompt": False,
        "server.fileWatcherType": "none",
        "browser.gatherUsageStats": False,
        "client.toolbarMode": "minimal",
        "client.showErrorLinks": False,
        "runner.magicEnabled": False,
        "runner.postScriptGC": False,  # with large runs in memory, it delays every interaction
        "theme.primaryColor": "#b3402a",
    }
    _disable_address_lookups()
    bootstrap.load_config_options(options)
    script_path = str(Path(__file__).with_name("app.py"))
    bootstrap.run(script_path, False, [msgspec.json.encode(paths).decode()], options)


def _disable_address_lookups() -> None:
    """Stop Streamlit from looking up this machine's IP addresses, one from an external service.

    It does so for its welcome message and for each cross-origin WebSocket handshake. The only
    option that prevents the latter, `server.enableCORS=False`, accepts every origin.
    """
    for function_name in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, function_name, lambda: None)
