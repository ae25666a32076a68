"""Telling whether files have changed."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Stamp(NamedTuple):
    """One state of a file: a key under which this process may remember what it read."""

    path: Path
    size: int
    modified: int
    changed: int
    """A copy can keep a file's mtime, but not its ctime."""


def stamp(file: Path) -> Stamp:
    """The present state of a file or a folder."""
    status = file.stat()
    return Stamp(file.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def digest(files: Iterable[Path]) -> str:
    """A hash of the files' names and contents."""
    whole = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            whole.update(os.fsencode(file) + b"\0" + hashlib.file_digest(stream, "sha256").digest())
    return whole.hexdigest()
