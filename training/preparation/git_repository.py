"""Reading files from a git clone at any revision, without a work tree."""

import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from estampage.errors import EstampageError


@dataclass(frozen=True)
class GitRepository:
    """One revision of a clone, which may be bare.

    Attributes:
        directory: The clone.
        revision: A commit id or a reference.
    """

    directory: Path
    revision: str

    def list_blobs(self, path_pattern: str) -> dict[str, str]:
        """List the files whose whole path matches the regular expression `path_pattern`.

        Returns:
            Blob ids by path, in tree order. Blobs that the clone lacks are omitted.

        Raises:
            EstampageError: If git cannot read the revision, or no file matches.
        """
        blob_ids = {}
        for entry in self._run_git("ls-tree", "-rz", self.revision).split("\0")[:-1]:
            metadata, path = entry.split("\t", 1)
            if re.fullmatch(path_pattern, path):
                blob_ids[path] = metadata.split()[2]
        if not blob_ids:
            raise EstampageError(f"{self.directory}: no path matches {path_pattern!r}")
        statuses = self._run_git("cat-file", "--batch-check", stdin="\n".join(blob_ids.values()))
        return {
            path: blob_id
            for (path, blob_id), status in zip(blob_ids.items(), statuses.splitlines(), strict=True)
            if not status.endswith("missing")
        }

    def read_blobs(self, blob_ids: Iterable[str]) -> Iterator[bytes]:
        """Yield the content of each of `blob_ids`, which come from `list_blobs`."""
        command = ["git", "-C", str(self.directory), "cat-file", "--batch"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdin is not None
            assert process.stdout is not None
            for blob_id in blob_ids:
                process.stdin.write(f"{blob_id}\n".encode())
                process.stdin.flush()
                size = int(process.stdout.readline().split()[2])
                yield process.stdout.read(size + 1)[:-1]  # git appends a newline

    def read_blob(self, blob_id: str) -> bytes:
        """Return the content of one blob."""
        (content,) = self.read_blobs([blob_id])
        return content

    def _run_git(self, *arguments: str, stdin: str = "") -> str:
        command = ["git", "-C", str(self.directory), *arguments]
        process = subprocess.run(command, input=stdin.encode(), capture_output=True, check=False)
        if process.returncode:
            message = process.stderr.decode(errors="replace").strip()
            raise EstampageError(f"{self.directory} at {self.revision}: {message}")
        return process.stdout.decode(errors="replace")
