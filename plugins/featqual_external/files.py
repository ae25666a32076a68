"""Telling whether files have changed."""

import hashlib
import os
from collections.abc import Iterable
from functools import lru_cache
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
        whole.update(os.fsencode(file) + b"\0" + _contents_digest(stamp(file)))
    return whole.hexdigest()


@lru_cache(maxsize=2**18)
def _contents_digest(stamped: Stamp) -> bytes:
    """Remembered, since each layer of a sweep asks for the same files."""
    with stamped.path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()
