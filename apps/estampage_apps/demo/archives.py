"""Reading of uploaded ZIP archives."""

import os
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

from estampage.errors import EstampageError

MAX_MEMBER_COUNT = 30_000
MAX_EXTRACTED_BYTES = 10_000_000_000
# zipfile decompresses the other methods without a bound on memory.
SUPPORTED_COMPRESSION_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, UnicodeDecodeError)
WINDOWS_HIDDEN_NAMES = ("thumbs.db", "desktop.ini")
UTF8_NAME_FLAG = 0x800
LATIN_NAME_PATTERN = re.compile(r"[ -~À-ÖØ-öø-ÿ]*")


@contextmanager
def open_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a ZIP file.

    Raises:
        EstampageError: If it is damaged, encrypted, or above `MAX_MEMBER_COUNT` or
            `MAX_EXTRACTED_BYTES`.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            member_count = len(archive.infolist())
            if member_count > MAX_MEMBER_COUNT:
                raise EstampageError(
                    f"{path.name}: it holds {member_count} files; the limit is {MAX_MEMBER_COUNT}"
                )
            if sum(member.file_size for member in archive.infolist()) > MAX_EXTRACTED_BYTES:
                raise EstampageError(
                    f"{path.name}: its files have more than {MAX_EXTRACTED_BYTES // 10**9} GB "
                    "in total"
                )
            yield archive
    except ARCHIVE_ERRORS as error:
        raise EstampageError(f"{path.name}: the ZIP file is damaged or has a password") from error


def group_members(archive: zipfile.ZipFile) -> list[list[tuple[str, zipfile.ZipInfo]]]:
    """Return the (file name, member) pairs of each directory, without hidden files."""
    groups = defaultdict(list)
    for member in archive.infolist():
        path = PureWindowsPath(decode_member_name(member))  # it accepts both separators
        is_hidden = path.name.startswith(".") or path.name.lower() in WINDOWS_HIDDEN_NAMES
        if path.name and not member.is_dir() and not is_hidden:
            groups[path.parent].append((path.name, member))
    return list(groups.values())


def decode_member_name(member: zipfile.ZipInfo) -> str:
    """Return a member's path, whose encoding the archive may not state.

    `zipfile` then assumes CP437, which is right for Western European Windows and gives Latin
    letters. Any other outcome means UTF-8, as macOS writes, or GBK, as Chinese Windows does.
    """
    name = member.orig_filename
    has_unicode_field = member.filename != name.replace(os.sep, "/")
    if member.flag_bits & UTF8_NAME_FLAG or has_unicode_field or LATIN_NAME_PATTERN.fullmatch(name):
        return member.filename
    for encoding in ("utf-8", "gb18030"):
        with suppress(UnicodeDecodeError):
            return name.encode("cp437").decode(encoding)
    return member.filename
