"""A key-value store in an append-only JSON Lines file, which survives a kill at any point."""

from contextlib import suppress
from pathlib import Path

import msgspec

from estampage.files import make_temporary_path

MIN_LIVE_FRACTION = 0.5  # `compact_file` rewrites a file whose current lines are a smaller fraction


class _Line(msgspec.Struct):
    key: str
    value: msgspec.Raw


class RecordLog:
    """Records by key. The last line with a key is current, and only its offset is kept in memory.

    Args:
        path: The file. It is created if it does not exist. Only one process may have it open.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets: dict[str, int] = {}
        self._line_count = 0
        path.touch()
        with path.open("rb") as file:
            offset = 0
            for line in file:
                with suppress(msgspec.DecodeError, UnicodeDecodeError):  # a truncated write
                    self._offsets[msgspec.json.decode(line, type=_Line).key] = offset
                    self._line_count += 1
                offset += len(line)

    def read_record[Record](self, key: str, record_type: type[Record]) -> Record | None:
        """Return the record with `key`, or None if there is none or it is not a `record_type`."""
        if key not in self._offsets:
            return None
        with self._path.open("rb") as file:
            file.seek(self._offsets[key])
            line = msgspec.json.decode(file.readline(), type=_Line)
        try:
            return msgspec.json.decode(line.value, type=record_type)
        except msgspec.ValidationError:
            return None

    def write_record(self, key: str, record: object) -> None:
        """Append `record`, which replaces any earlier one with `key`.

        Raises:
            OSError: If the disk is full. The earlier record then remains current.
        """
        line = msgspec.json.encode({"key": key, "value": record})
        try:
            with self._path.open("ab") as file:
                offset = file.tell() + 1
                file.write(b"\n" + line)  # the newline ends a truncated line
        except OSError as error:  # a failed write has no file name
            raise OSError(error.errno, error.strerror, str(self._path)) from error
        self._offsets[key] = offset
        self._line_count += 1

    def compact_file(self) -> None:
        """Delete the superseded lines atomically, if they outnumber the current ones."""
        if len(self._offsets) >= MIN_LIVE_FRACTION * self._line_count:
            return
        temporary_path = make_temporary_path(self._path)
        new_offsets = {}
        with self._path.open("rb") as old_file, temporary_path.open("wb") as new_file:
            for key, offset in self._offsets.items():
                old_file.seek(offset)
                new_offsets[key] = new_file.tell() + 1
                new_file.write(b"\n" + old_file.readline().rstrip())
        temporary_path.replace(self._path)
        self._offsets, self._line_count = new_offsets, len(new_offsets)
