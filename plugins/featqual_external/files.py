"""Telling whether files have changed."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

Stamp = tuple[Path, int, int, int]


def stamp(file: Path) -> Stamp:
    """A key under which this process may remember what it read. A copy can keep mtime, but not ctime."""
    status = file.stat()
    return file.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def digest(files: Iterable[Path]) -> str:
    """A hash of the files' names and contents."""
    whole = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            whole.update(os.fsencode(file) + b"\0" + hashlib.file_digest(stream, "sha256").digest())
    return whole.hexdigest()
