"""Features and finished results, as immutable files named by all that they depend on.

No locks are needed: a file appears whole or not at all, and two runs that write one name write the same.
"""

import hashlib
import io
import os
import re
import time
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
DIGEST_BYTES = 32


@dataclass(frozen=True)
class Entry:
    used: float
    size: int
    path: Path


class Cache:
    """A key of `None` stands for what cannot be fingerprinted: it is never found and never kept."""

    def __init__(self) -> None:
        from platformdirs import user_cache_path

        self.root = Path(os.environ.get("FEATQUAL_CACHE") or user_cache_path("featqual")).expanduser()
        self.folder = self.root / "entries"
        self.limit = _limit()
        self._written = 0

    def get(self, key: str | None) -> dict[str, Array] | None:
        """The arrays under this key, unless they are absent or damaged."""
        if key is None:
            return None
        try:
            data = self._path(key).read_bytes()
        except OSError:
            return None
        payload = data[DIGEST_BYTES:]
        if data[:DIGEST_BYTES] != _checksum(key, payload):
            return None
        with suppress(OSError):
            os.utime(self._path(key))
        with np.load(io.BytesIO(payload), allow_pickle=False) as archive:
            return dict(archive)

    def put(self, key: str | None, arrays: Mapping[str, Any]) -> None:
        """A run does without a cache that is full or read-only."""
        if key is None:
            return
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)
        payload = buffer.getvalue()
        if len(payload) > self.limit:
            return
        with suppress(OSError):
            write_atomically(self._path(key), _checksum(key, payload) + payload, force=True, durable=False)
            self._written += len(payload)
        if self._written > self.limit / 20:
            self.trim()

    def entries(self) -> list[Entry]:
        """The cache's own files, least recently used first. Anything else in the folder is not ours."""
        found = []
        with suppress(OSError), os.scandir(self.folder) as files:
            for file in files:
                with suppress(OSError):  # another run may have just removed it
                    if OWN_FILE.fullmatch(file.name):
                        found.append(Entry(file.stat().st_mtime, file.stat().st_size, Path(file)))
        return sorted(found, key=lambda entry: entry.used)

    def trim(self) -> None:
        """After writing, remove the least recently used beyond the limit, and what killed runs left."""
        if not self._written:
            return
        self._written = 0
        entries = self.entries()
        excess = sum(entry.size for entry in entries) - self.limit
        for entry in entries:
            abandoned = entry.path.suffix == PARTIAL_SUFFIX and entry.used < time.time() - ABANDONED_SECONDS
            if excess > 0 or abandoned:
                excess -= entry.size
                with suppress(OSError):
                    entry.path.unlink()

    def clear(self) -> list[Entry]:
        entries = self.entries()
        for entry in entries:
            entry.path.unlink(missing_ok=True)
        return entries

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.entry"


def _checksum(key: str, payload: bytes) -> bytes:
    digest = hashlib.sha256(key.encode())
    digest.update(payload)
    return digest.digest()


def _limit() -> float:
    text = os.environ.get("FEATQUAL_CACHE_LIMIT") or str(DEFAULT_LIMIT_GB)
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", text):
        raise InputError(f"FEATQUAL_CACHE_LIMIT must be a number of gigabytes, such as 10, not '{text}'.")
    return float(text) * 1e9
