"""Conditions that draw on the user's audio files."""

import hashlib
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from featqual import Array, Condition, InputError
from featqual.reading import audio_files, read_audio


@dataclass(frozen=True)
class FileCondition(Condition):
    """A subclass names a file or folder with `find_files`, and then draws from it."""

    files: tuple[Path, ...] = field(default=(), init=False, repr=False, compare=False)

    def find_files(self, path: Path | str | None) -> None:
        """Set `files` to this audio file, or to those below this folder. None leaves it empty."""
        if path is None:
            return
        path = Path(path).expanduser().absolute()
        files = []
        if path.is_dir():
            files = audio_files(path)
        elif path.is_file():
            files = [path]
        if not files:
            raise InputError(
                f"{self.name}: there is no audio at {path}. Give an audio file or a folder of them."
            )
        object.__setattr__(self, "files", tuple(files))

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for path in self.files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def draw(self, rng: np.random.Generator, rate: int, channel: int | None = None) -> Array:
        """The mono samples of a random file, at `rate` Hz. They are cached, so do not change them."""
        path = self.files[rng.integers(len(self.files))]
        status = path.stat()
        samples = _samples(path, rate, channel, status.st_size, status.st_ctime_ns)
        if not samples.any():
            raise InputError(f"{self.name}: {path} is silent. Remove it, or give another.")
        return samples


@lru_cache(maxsize=8)
def _samples(path: Path, rate: int, channel: int | None, *version: int) -> Array:
    """`version` only keeps a changed file from being answered from the cache."""
    return read_audio(path, rate, channel)
