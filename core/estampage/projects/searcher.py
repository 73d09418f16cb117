"""Search in a project or a directory of result files, with an index that follows their changes."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

import msgspec

from estampage.errors import EstampageError
from estampage.files import write_atomically
from estampage.projects.project import Project
from estampage.projects.records import StoredResult, UnknownImageError
from estampage.projects.sources import ResultSource, make_empty_source_error, open_source
from estampage.search.hits import SearchHit, build_hit
from estampage.search.index import IndexedPage, SearchIndex, index_page
from estampage.search.ranking import DEFAULT_LIMIT, DEFAULT_MIN_SCORE, find_matches
from estampage.version import VERSION

CACHE_FILE = f".estampage/search-{VERSION}.msgpack"  # a release may normalize text differently
MIN_PAGES_TO_CACHE = 200  # fewer pages are indexed faster than the cache is written

# A key's version token, and its page or None if the file is not a result.
_Entries = dict[str, tuple[str, IndexedPage | None]]


class Searcher:
    """Searches a collection. It is thread-safe, and reindexes changed pages before each search.

    The index of a large collection is cached in the collection's directory, if that is writable.

    Args:
        source: A project or its directory, a directory of result files, or one result file.
        image_directories: As in `iterate_results`.

    Raises:
        EstampageError: If `source` cannot be opened.

    Example:
        >>> with Searcher("letters") as searcher:
        ...     for hit in searcher.search("Montfaucon"):
        ...         print(hit.image, hit.text, hit.score)
    """

    def __init__(self, source: ResultSource, image_directories: Sequence[Path] = ()) -> None:
        self._exit_stack = ExitStack()
        self._store = self._exit_stack.enter_context(open_source(source, image_directories))
        self._lock = threading.Lock()
        self._entries: _Entries | None = None
        self._state: object = None
        self._pages: list[tuple[IndexedPage, str]] = []
        self._index = SearchIndex.from_pages([])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        """Close the project, if this searcher opened it."""
        self._exit_stack.close()

    def search(
        self,
        query: str,
        *,
        limit: int = DEFAULT_LIMIT,
        min_score: float = DEFAULT_MIN_SCORE,
        exact: bool = False,
    ) -> list[SearchHit]:
        """Find the most probable occurrences of a word or phrase, the best first.

        Case, accents, punctuation and the Chinese script variant are ignored.

        Args:
            query: Plain text of at most 200 characters. Without a letter or digit it has no hits.
            limit: The maximum number of hits.
            min_score: The minimum `SearchHit.score` of a hit that is not exact, from 0 to 1.
            exact: Whether to return only exact hits.

        Raises:
            EstampageError: If an argument is out of range, a result is damaged, or a directory is
                not a project and has no result with text.
        """
        with self._lock:
            self._update_index()
            index, pages = self._index, self._pages
        matches = find_matches(index, query, limit=limit, min_score=min_score, exact=exact)
        return [build_hit(match, *pages[match.page_index]) for match in matches]

    def get_stored_result(self, key: str) -> StoredResult:
        """Return the result and image path for a `SearchHit.key`.

        Raises:
            EstampageError: If the result no longer exists.
        """
        if stored := self._store.get_stored_result(key):
            return stored
        raise EstampageError(f"{self._store.directory}: there is no result with the key {key!r}")

    def _read_page(self, key: str) -> StoredResult | None:
        """Read a result without the cost of looking for its image."""
        if not isinstance(self._store, Project):
            return self._store.get_stored_result(key, find_image=False)
        with suppress(UnknownImageError):
            return self._store.get_stored_result(key)
        return None

    def _update_index(self) -> None:
        store = self._store
        state = store.get_change_count() if isinstance(store, Project) else store.list_versions()
        if state == self._state:
            return
        versions = state if isinstance(state, dict) else store.list_versions()
        old_entries = self._read_cache() if self._entries is None else self._entries
        entries: _Entries = {}
        indexed_count = 0
        for key, version in versions.items():
            if key in old_entries and old_entries[key][0] == version:
                entries[key] = old_entries[key]
            else:
                stored = self._read_page(key)
                entries[key] = version, index_page(stored.result) if stored else None
                indexed_count += stored is not None
        pages = [(page, key) for key, (_, page) in entries.items() if page]
        if not isinstance(store, Project):  # a project may be waiting for its first results
            if not pages:
                raise make_empty_source_error(store)
            if not any(page.source_indices for page, _ in pages):
                raise EstampageError(
                    f"{store.directory}: the results have no text; run `estampage detect --read`"
                )
        if indexed_count >= MIN_PAGES_TO_CACHE:
            with suppress(OSError, UnicodeEncodeError):  # read-only, or a file name is not UTF-8
                write_atomically(store.directory / CACHE_FILE, msgspec.msgpack.encode(entries))
        self._entries, self._state, self._pages = entries, state, pages
        self._index = SearchIndex.from_pages([page for page, _ in pages])

    def _read_cache(self) -> _Entries:
        try:
            content = (self._store.directory / CACHE_FILE).read_bytes()
            return msgspec.msgpack.decode(content, type=_Entries)
        except (OSError, msgspec.DecodeError):
            return {}
