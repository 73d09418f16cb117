"""The mapping from a browser's token to its session: one shared project, or one per visitor."""

import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp

from estampage.errors import EstampageError
from estampage.projects import Project, open_project
from estampage_apps.demo.sessions import Quota, Session

SESSION_TTL_SECONDS = 3600
MAX_SESSION_COUNT = 200
MIN_TOKEN_LENGTH = 32  # characters
VISITOR_QUOTA = Quota(image_count=500, byte_count=2_000_000_000)


class LocalSessionStore:
    """The user's own project. It ignores tokens, so the server must use `LocalOriginGuard`."""

    def __init__(self, project: Project) -> None:
        self._session = Session(project)

    def get_session(self, token: str) -> Session:
        """Return the only session."""
        return self._session

    get_or_create_session = get_session

    def delete_expired_sessions(self) -> None:
        """Do nothing, because the project never expires."""

    def close(self) -> None:
        """Close the project."""
        self._session.close()


class VisitorSessionStore:
    """A temporary project per visitor, accessible only with the token that its browser generated.

    Args:
        directory: The parent directory of the projects.
        get_time: Returns a monotonic time in seconds.
    """

    def __init__(self, directory: Path, get_time: Callable[[], float] = time.monotonic) -> None:
        self._directory = directory
        self._get_time = get_time
        self._sessions: dict[str, Session] = {}
        self._expiry_times: dict[str, float] = {}
        self._lock = threading.RLock()

    def get_session(self, token: str) -> Session | None:
        """Return the session of `token` and restart its TTL, or None if there is none."""
        with self._lock:
            if token in self._sessions:
                self._expiry_times[token] = self._get_time() + SESSION_TTL_SECONDS
            return self._sessions.get(token)

    def get_or_create_session(self, token: str) -> Session:
        """Return the session of `token`, which is created if necessary.

        Raises:
            EstampageError: If `token` is too short, or `MAX_SESSION_COUNT` is reached. No visitor
                is evicted for another.
        """
        with self._lock:
            if session := self.get_session(token):
                return session
            if len(token) < MIN_TOKEN_LENGTH:
                raise EstampageError(
                    f"the token has {len(token)} characters; expected {MIN_TOKEN_LENGTH} or more"
                )
            if len(self._sessions) >= MAX_SESSION_COUNT:
                raise EstampageError(
                    f"the server has reached its limit of {MAX_SESSION_COUNT} visitors; try later"
                )
            session = Session(open_project(Path(mkdtemp(dir=self._directory))), VISITOR_QUOTA)
            self._sessions[token] = session
            self._expiry_times[token] = self._get_time() + SESSION_TTL_SECONDS
            return session

    def delete_expired_sessions(self) -> None:
        """Delete each project that has not been used for `SESSION_TTL_SECONDS`."""
        with self._lock:
            for token, expiry_time in list(self._expiry_times.items()):
                if expiry_time <= self._get_time():
                    self._delete_session(token)

    def close(self) -> None:
        """Delete all projects."""
        with self._lock:
            for token in list(self._sessions):
                self._delete_session(token)

    def _delete_session(self, token: str) -> None:
        del self._expiry_times[token]
        session = self._sessions.pop(token)
        session.close()
        shutil.rmtree(session.project.directory, ignore_errors=True)


SessionStore = LocalSessionStore | VisitorSessionStore
