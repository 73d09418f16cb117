import tempfile

import pytest
from starlette.datastructures import Headers

from estampage.errors import EstampageError
from estampage_apps.demo import session_stores
from estampage_apps.demo.lifecycle import redirect_temporary_files
from estampage_apps.demo.origin_guard import is_local_request
from estampage_apps.demo.session_stores import SESSION_TTL_SECONDS, VisitorSessionStore
from estampage_apps.demo.uploads import add_uploads

FIRST_TOKEN, SECOND_TOKEN = "a" * 32, "b" * 32


def test_project_is_deleted_one_ttl_after_its_last_use(tmp_path, stele_path):
    current_time = 0
    store = VisitorSessionStore(tmp_path, get_time=lambda: current_time)
    idle_session = store.get_or_create_session(FIRST_TOKEN)
    active_session = store.get_or_create_session(SECOND_TOKEN)
    add_uploads(idle_session, [stele_path], "line")
    assert active_session.images == {}
    current_time = SESSION_TTL_SECONDS - 1
    store.get_session(SECOND_TOKEN)
    current_time = SESSION_TTL_SECONDS
    store.delete_expired_sessions()
    assert store.get_session(FIRST_TOKEN) is None
    assert list(tmp_path.iterdir()) == [active_session.project.directory]
    store.close()
    assert list(tmp_path.iterdir()) == []


def test_full_server_refuses_new_visitor_and_evicts_none(tmp_path, monkeypatch):
    monkeypatch.setattr(session_stores, "MAX_SESSION_COUNT", 1)
    store = VisitorSessionStore(tmp_path)
    with pytest.raises(EstampageError, match="the token has 0 characters"):
        store.get_or_create_session("")
    session = store.get_or_create_session(FIRST_TOKEN)
    with pytest.raises(EstampageError, match="limit of 1 visitors"):
        store.get_or_create_session(SECOND_TOKEN)
    assert store.get_session(FIRST_TOKEN) is session
    store.close()


def test_start_deletes_files_of_killed_server_only(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("GRADIO_TEMP_DIR", "")
    (tmp_path / "estampage-demo-killed").mkdir()
    (tmp_path / "estampage-demo-killed" / "server.lock").touch()
    with redirect_temporary_files() as first_directory:
        tempfile.tempdir = str(tmp_path)
        with redirect_temporary_files() as second_directory:
            assert set(tmp_path.iterdir()) == {first_directory, second_directory}
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("headers", "is_allowed"),
    [
        ({"origin": "http://127.0.0.1:7860", "sec-fetch-site": "same-origin"}, True),
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, True),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, True),
        ({"host": "rebound.invalid:7860", "origin": "http://rebound.invalid:7860"}, False),
        ({"host": "localhost.rebound.invalid"}, False),
        ({"origin": "http://127.0.0.1:8000"}, False),
        ({"origin": "null"}, False),
        ({"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"}, False),
        ({"x-forwarded-for": "192.0.2.1"}, False),
    ],
)
def test_local_project_accepts_only_its_own_origin(headers, is_allowed):
    assert is_local_request(Headers({"host": "127.0.0.1:7860"} | headers)) == is_allowed
