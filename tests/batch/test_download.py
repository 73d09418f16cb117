"""Downloads from a scripted HTTP server on the loopback interface."""

import json
import os
import socket
import struct
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from estampage import EstampageError
from estampage.batch.download import MAX_REDIRECTS, download_bytes, download_image, list_iiif_images

RESET = "reset"


@dataclass
class Response:
    status: int = 200
    body: bytes = b"image"
    headers: dict = field(default_factory=dict)


class ScriptedHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        response = self.server.responses.pop(0)
        if response is None:  # close the connection without a response
            return
        if response is RESET:  # a linger time of 0 makes close send a TCP reset
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            return
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with HTTPServer(("127.0.0.1", 0), ScriptedHandler) as server:
        server.responses, server.requests = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def retry_delays(monkeypatch):
    delays = []
    monkeypatch.setattr("estampage.batch.download.time", SimpleNamespace(sleep=delays.append))
    return delays


def test_download_escapes_url_and_sends_user_agent(server):
    server.responses = [Response()]
    assert download_bytes(f"{server.url}/a%2Fb/碑 1.jpg") == b"image"
    (request,) = server.requests
    assert request.path == "/a%2Fb/%E7%A2%91%201.jpg"
    assert request.headers["User-Agent"].startswith("Estampage/")


def test_download_retries_busy_server_after_delays(server, retry_delays):
    server.responses = [Response(429, headers={"Retry-After": "30"}), Response(503), Response()]
    assert download_bytes(server.url) == b"image"
    assert retry_delays == [30, 5]


def test_download_fails_after_third_busy_response(server, retry_delays):
    server.responses = [Response(503)] * 3
    with pytest.raises(EstampageError, match="HTTP Error 503"):
        download_bytes(server.url)
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (Response(404), "HTTP Error 404: Not Found"),
        (Response(429, headers={"Retry-After": "3600"}), "429.*retry after 3600 seconds"),
        (Response(503, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), "retry after"),
        (Response(headers={"Content-Length": "11"}), "larger than"),
        (Response(body=bytes(11)), "larger than"),
    ],
)
def test_download_reports_other_errors_without_retry(server, response, message):
    server.responses = [response]
    with pytest.raises(EstampageError, match=f"{server.url}: .*{message}"):
        download_bytes(server.url, max_bytes=10)
    assert len(server.requests) == 1


def test_download_follows_relative_redirect(server):
    server.responses = [Response(302, headers={"Location": "moved.jpg"}), Response()]
    assert download_bytes(f"{server.url}/images/a.jpg") == b"image"
    assert server.requests[1].path == "/images/moved.jpg"


def test_download_stops_redirect_loop(server):
    server.responses = [Response(302, headers={"Location": "/"})] * (MAX_REDIRECTS + 1)
    with pytest.raises(EstampageError, match="more than 10 redirects"):
        download_bytes(server.url)


def test_download_rejects_file_url_directly_and_by_redirect(server, tmp_path):
    path = tmp_path / "image.jpg"
    path.write_bytes(b"local")
    server.responses = [Response(302, headers={"Location": path.as_uri()})]
    for url in (path.as_uri(), server.url):
        with pytest.raises(EstampageError, match="only http and https"):
            download_bytes(url)


def test_download_uses_proxy_unless_host_is_excluded(server, monkeypatch):
    server.responses = [Response(), Response()]
    monkeypatch.setenv("http_proxy", server.url.replace("//", "//user:password@"))
    download_bytes(f"{server.url}/a.jpg")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    download_bytes(f"{server.url}/a.jpg")
    proxied_request, direct_request = server.requests
    assert proxied_request.path == f"{server.url}/a.jpg"
    assert proxied_request.headers["Proxy-Authorization"].startswith("Basic ")
    assert direct_request.path == "/a.jpg"


@pytest.mark.parametrize(
    "failure",
    [
        RESET,
        None,
        Response(headers={"Content-Length": "9"}),
        Response(503, headers={"Retry-After": "invalid"}),
    ],
)
def test_transient_failure_is_retried_twice(server, retry_delays, failure):
    server.responses = [failure, failure, Response(), failure, failure, failure]
    assert download_bytes(server.url) == b"image"
    assert retry_delays == [1, 5]
    with pytest.raises(EstampageError, match=server.url):
        download_bytes(server.url)
    assert not server.responses


def create_json_response(value):
    return Response(body=json.dumps(value).encode())


def create_manifest_response(server, image_counts):
    annotation = {"resource": {"service": {"@id": f"{server.url}/service"}}}
    canvases = [
        {"@id": f"canvas/{index}", "width": 9, "height": 9, "images": [annotation] * image_count}
        for index, image_count in enumerate(image_counts)
    ]
    return create_json_response(
        {"@type": "sc:Manifest", "label": "Book", "sequences": [{"canvases": canvases}]}
    )


@pytest.mark.parametrize(
    ("information", "expected_path"),
    [
        ({"width": 400, "height": 200, "profile": [{"maxWidth": 100}]}, "100,/0/default.jpg"),
        ({"@context": "http://iiif.io/api/image/1/context.json"}, "full/0/native.jpg"),
        ({"type": "ImageService3"}, "max/0/default.jpg"),
    ],
)
def test_rejected_image_request_is_rebuilt_from_info_json(server, information, expected_path):
    server.responses = [create_manifest_response(server, [1]), Response(403)]
    server.responses += [create_json_response(information), Response()]
    assert download_image(list_iiif_images(server.url)["Book/0001.jpg"]) == b"image"
    expected_paths = ["/service/info.json", f"/service/full/{expected_path}"]
    assert [request.path for request in server.requests[2:]] == expected_paths


def test_image_error_is_reported_if_info_json_is_unavailable(server):
    server.responses = [create_manifest_response(server, [1]), Response(403), Response(404)]
    with pytest.raises(EstampageError, match=r"default\.jpg: HTTP Error 403"):
        download_image(list_iiif_images(server.url)["Book/0001.jpg"])


def test_canvas_without_image_is_skipped_and_keeps_its_number(server):
    server.responses = [create_manifest_response(server, [1, 0, 2])]
    assert list(list_iiif_images(server.url)) == [
        "Book/0001.jpg",
        "Book/0003.jpg",
        "Book/0003-2.jpg",
    ]


def test_collection_lists_each_member_once_and_reports_unreadable_ones(server):
    first, second, missing, nested = ({"@id": f"{server.url}/{name}"} for name in "abcd")
    collection = {"@type": "sc:Collection", "label": "All", "first": f"{server.url}/page"}
    page = {"@type": "sc:Collection", "manifests": [first, second, missing], "members": [nested]}
    embedded = {"type": "Collection", "label": "Part", "items": [{"id": f"{server.url}/e"}]}
    nested_collection = {
        "type": "Collection",
        "label": "Set",
        "items": [{"id": server.url}, first, embedded],
    }
    server.responses = [
        *map(create_json_response, (collection, page, nested_collection)),
        *[create_manifest_response(server, [1])] * 3,
        Response(404),
    ]
    images = list_iiif_images(server.url)
    directories = ["Set/Part/Book", "Book", "Book-2", "unreadable"]
    assert list(images) == [f"All/{directory}/0001.jpg" for directory in directories]
    with pytest.raises(EstampageError, match="/c: HTTP Error 404"):
        download_image(images["All/unreadable/0001.jpg"])


def test_oversized_collection_is_rejected_before_members_are_downloaded(server):
    members = [{"id": f"{server.url}/{index}"} for index in range(10_001)]
    server.responses = [create_json_response({"type": "Collection", "items": members})]
    with pytest.raises(EstampageError, match="more than 10,000 members"):
        list_iiif_images(server.url)
    assert len(server.requests) == 1
