"""Features and finished results, as immutable files named by all that they depend on.

No locks are needed: a file appears whole or not at all, and two runs that write one name write the same.
"""

import io
import os
import re
import time
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from featqual.cache.atomic import PARTIAL_SUFFIX, write_atomically
from featqual.components.arrays import Array
from featqual.components.errors import InputError

DEFAULT_LIMIT_GB = 10.0
ABANDONED_SECONDS = 3600
OWN_FILE = re.compile(rf"[0-9a-f]{{64}}\.entry|\.featqual-[0-9a-f]+{re.escape(PARTIAL_SUFFIX)}")
COUNT_NAME = "array count"


@dataclass(frozen=True)
class CacheFile:
    """A file of the cache: when it was last used, as a Unix time, and its size in bytes."""

    used: float
    size: int
    path: Path


class Cache:
    """Named arrays on disk, under keys. A key of `None` is never found and never kept."""

    def __init__(self) -> None:
        from platformdirs import user_cache_path

        self.root = Path(os.environ.get("FEATQUAL_CACHE") or user_cache_path("featqual")).expanduser()
        self.folder = self.root / "entries"
        self.limit = _limit_in_bytes()
        self._bytes_since_trim = 0

    def get(self, key: str | None) -> dict[str, Array] | None:
        """The arrays under this key, unless they are absent or damaged."""
        if key is None:
            return None
        try:
            arrays = _read_entry(self._path(key))
        except Exception:  # zipfile raises many kinds of error for a damaged file
            return None
        with suppress(OSError):
            os.utime(self._path(key))  # marks it as recently used
        return arrays

    def put(self, key: str | None, arrays: Mapping[str, Any]) -> None:
        """Keep the arrays under this key, unless the cache is full or read-only."""
        if key is None:
            return
        buffer = io.BytesIO()
        contents: dict[str, Any] = {**arrays, COUNT_NAME: len(arrays)}
        np.savez(buffer, **contents)
        data = buffer.getvalue()
        if len(data) > self.limit:
            return
        with suppress(OSError):
            write_atomically(self._path(key), data, force=True, durable=False)
            self._bytes_since_trim += len(data)
        if self._bytes_since_trim > self.limit / 20:
            self.trim()

    def entries(self) -> list[CacheFile]:
        """The cache's own files, least recently used first. Anything else in the folder is not ours."""
        entries = []
        with suppress(OSError), os.scandir(self.folder) as files:
            for file in files:
                with suppress(OSError):  # another run may have just removed it
                    if OWN_FILE.fullmatch(file.name):
                        entries.append(CacheFile(file.stat().st_mtime, file.stat().st_size, Path(file)))
        return sorted(entries, key=lambda entry: entry.used)

    def trim(self) -> None:
        """After writing, remove the least recently used beyond the limit, and what killed runs left."""
        if not self._bytes_since_trim:
            return
        self._bytes_since_trim = 0
        entries = self.entries()
        excess = sum(entry.size for entry in entries) - self.limit
        for entry in entries:
            abandoned = entry.path.suffix == PARTIAL_SUFFIX and entry.used < time.time() - ABANDONED_SECONDS
            if excess > 0 or abandoned:
                excess -= entry.size
                with suppress(OSError):
                    entry.path.unlink()

    def clear(self) -> list[CacheFile]:
        """Remove the cache's own files, and return them."""
        entries = self.entries()
        for entry in entries:
            entry.path.unlink(missing_ok=True)
        return entries

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.entry"


def _read_entry(path: Path) -> dict[str, Array]:
    """The arrays of an npz file. Raises if it is damaged."""
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            # Only a member that is read to its end is checked, and np.load would trust a damaged shape.
            data = io.BytesIO(archive.read(name))
            arrays[name.removesuffix(".npy")] = np.load(data, allow_pickle=False)
    # The zip's list of members has no checksum, and damage there can hide some.
    count = arrays.pop(COUNT_NAME)
    if count != len(arrays):
        raise zipfile.BadZipFile(f"{path} lacks some arrays")
    return arrays


def _limit_in_bytes() -> float:
    text = os.environ.get("FEATQUAL_CACHE_LIMIT") or str(DEFAULT_LIMIT_GB)
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", text):
        raise InputError(f"FEATQUAL_CACHE_LIMIT must be a number of gigabytes, such as 10, not '{text}'.")
    return float(text) * 1e9
