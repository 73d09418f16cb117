"""A fake Hugging Face Hub: the part of its HTTP API that publishing and loading use."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

TOKEN = "hf_fake"
LFS_THRESHOLD_BYTES = 200_000
LFS_PATH_PREFIX = "/store/"
REPOSITORY_PATH_PATTERN = r"(?:/api)?/(?:(model|space)s/)?([^/]+/[^/]+?)(?:\.git)?(?:/(\w+)/?(.*))?"


@dataclass
class FakeRepository:
    name: str
    settings: dict
    # The files of each commit, by commit hash, oldest first.
    commits: dict = field(default_factory=lambda: {"0" * 40: {}})

    @property
    def files(self):
        return self.commits[self.resolve_revision("main")]

    def resolve_revision(self, revision):
        return list(self.commits)[-1] if revision == "main" else revision

    def add_commit(self, files):
        commit_hash = compute_sha1(bytes(len(self.commits)))
        self.commits[commit_hash] = files
        return commit_hash


class FakeHubServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), FakeHubHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}  # by (repository type, name)
        self.lfs_objects = {}
        self.downloaded_files = set()


class FakeHubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path.startswith(LFS_PATH_PREFIX):
            self.server.lfs_objects[path.removeprefix(LFS_PATH_PREFIX)] = self.body
            self.send_content({})
        elif self.headers.get("Authorization") != f"Bearer {TOKEN}":
            self.send_content({"error": "Invalid credentials"}, 401)
        elif path == "/api/validate-yaml":
            self.send_content({})
        elif path == "/api/repos/create":
            self.create_repository(json.loads(self.body))
        else:
            self.route_repository_request(path)

    do_HEAD = do_POST = do_PUT = do_GET

    def create_repository(self, settings):
        name = f"{settings['organization']}/{settings['name']}"
        repository_type = settings.get("type") or "model"
        status = 409 if (repository_type, name) in self.server.repositories else 200
        self.server.repositories.setdefault((repository_type, name), FakeRepository(name, settings))
        prefix = "spaces/" if repository_type == "space" else ""
        self.send_content({"url": f"{self.server.url}/{prefix}{name}"}, status)

    def route_repository_request(self, path):
        repository_type, name, action, subpath = re.fullmatch(
            REPOSITORY_PATH_PATTERN, path
        ).groups()
        self.repository = self.server.repositories.get((repository_type or "model", name))
        if not self.repository:
            self.send_content({}, 404, {"X-Error-Code": "RepoNotFound"})
            return
        if action == "hardware":
            self.repository.settings["hardware"] = json.loads(self.body)["flavor"]
            self.send_content({"stage": "BUILDING"})
            return
        revision, _, self.file_name = (subpath or "main").partition("/")
        self.commit_hash = self.repository.resolve_revision(revision)
        if action != "info" and self.commit_hash not in self.repository.commits:
            self.send_content({}, 404, {"X-Error-Code": "RevisionNotFound"})
            return
        handlers = {
            "revision": self.describe_revision,
            "tree": self.list_files,
            "preupload": self.select_upload_modes,
            "info": self.create_lfs_upload_urls,
            "commit": self.create_commit,
            "resolve": self.download_file,
        }
        handlers[action or "revision"]()

    def describe_revision(self):
        file_names = self.repository.commits[self.commit_hash]
        self.send_content(
            {
                "id": self.repository.name,
                "sha": self.commit_hash,
                "private": self.repository.settings.get("visibility") == "private",
                "siblings": [{"rfilename": name} for name in file_names],
            }
        )

    def list_files(self):
        self.send_content(
            [
                {"type": "file", "path": name, "size": len(content), "oid": compute_sha1(content)}
                for name, content in self.repository.commits[self.commit_hash].items()
            ]
        )

    def select_upload_modes(self):
        files = json.loads(self.body)["files"]
        for file in files:
            upload_mode = "lfs" if file["size"] > LFS_THRESHOLD_BYTES else "regular"
            file.update(uploadMode=upload_mode, shouldIgnore=False)
        self.send_content({"files": files})

    def create_lfs_upload_urls(self):
        lfs_objects = json.loads(self.body)["objects"]
        for lfs_object in lfs_objects:
            upload_url = f"{self.server.url}{LFS_PATH_PREFIX}{lfs_object['oid']}"
            lfs_object["actions"] = {"upload": {"href": upload_url}}
        self.send_content({"objects": lfs_objects})

    def create_commit(self):
        files = dict(self.repository.files)
        for operation in map(json.loads, self.body.splitlines()):
            value = operation["value"]
            if operation["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif operation["key"] == "lfsFile":
                files[value["path"]] = self.server.lfs_objects[value["oid"]]
            elif operation["key"] == "deletedFile":
                del files[value["path"]]
        commit_hash = self.repository.add_commit(files)
        commit_url = f"{self.server.url}/{self.repository.name}/commit/{commit_hash}"
        self.send_content({"commitUrl": commit_url, "commitOid": commit_hash})

    def download_file(self):
        self.server.downloaded_files.add(self.file_name)
        content = self.repository.commits[self.commit_hash][self.file_name]
        headers = {"X-Repo-Commit": self.commit_hash, "ETag": f'"{compute_sha1(content)}"'}
        self.send_content(content, 200, headers)

    def send_content(self, content, status=200, headers=None):
        payload = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(payload), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(payload)

    def log_message(self, *_):
        pass


def compute_sha1(content):
    return hashlib.sha1(content).hexdigest()


@pytest.fixture
def fake_hub(monkeypatch, tmp_path):
    from huggingface_hub import constants

    with FakeHubServer() as server:
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        # The client reads these from the environment only once, when it is imported.
        for name, value in {
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_ASSETS_CACHE": str(tmp_path / "assets"),
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_OFFLINE": False,
        }.items():
            monkeypatch.setattr(constants, name, value)
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield server
        server.shutdown()
