"""Port validation in both apps, and the dashboard's WebSocket origin check."""

import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from estampage.cli import main

# Streamlit's address lookups are mocked, so that no request leaves loopback if the test fails.
DASHBOARD_SCRIPT = """
import sys
from pathlib import Path
from streamlit import net_util
from estampage.cli import main
net_util.get_external_ip = net_util.get_internal_ip = Path("lookup").touch
main(["dashboard", "--no-browser", "--port", sys.argv[1]])
"""


def get_handshake_status(server_url, origin):
    headers = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Key": "A" * 22 + "==",
        "Sec-WebSocket-Version": "13",
        "Origin": origin,
    }
    connection = HTTPConnection(urlsplit(server_url).netloc, timeout=60)
    try:
        connection.request("GET", "/_stcore/stream", headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


@pytest.mark.parametrize("command", ["dashboard", "demo"])
@pytest.mark.parametrize("port", ["99999", "65536", "0", "-1", "http"])
def test_invalid_port_is_usage_error(command, port, capsys):
    with pytest.raises(SystemExit, match="2"):
        main([command, f"--port={port}"])
    assert f"{port} is not a TCP port, from 1 to 65535" in capsys.readouterr().err


def test_cross_origin_websocket_is_rejected_without_address_lookup(launch_server, tmp_path):
    command = [sys.executable, "-uc", DASHBOARD_SCRIPT]
    with launch_server(lambda port: {"args": [*command, str(port)], "cwd": tmp_path}) as url:
        assert get_handshake_status(url, origin="http://other.invalid") == 403
        assert get_handshake_status(url, origin=url) == 101
    assert not (tmp_path / "lookup").exists()
