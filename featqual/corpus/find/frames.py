"""A corpus given in Python: a DataFrame or a Hugging Face Dataset, whose audio may be in memory."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, cast

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.reading import CorpusReader, Header, Segment, Source
from featqual.reading.audio import AudioError

FOLDER = "(in memory)"
"""Below the working folder, where audio that is in memory is said to lie."""
PATHS = ("path", "file", "file_name", "filename")
"""Beside a column of audio, these say where it once lay."""


@dataclass(frozen=True, eq=False)
class AudioInMemory(CorpusReader):
    """Decodes cells that hold an encoded file as `bytes`, or an `array` with its `sampling_rate`."""

    name = "memory"
    cells: Any
    rows: Mapping[str, int]
    """By path."""

    def read(self, source: Source) -> Iterator[Segment]:
        yield from ()

    def header(self, path: str) -> Header:
        with self._audio(path) as (held, rate):
            return super().header(held) if isinstance(held, str) else Header(len(held), rate, held.shape[1])

    def decode(self, path: str) -> Array:
        with self._audio(path) as (held, _):
            return super().decode(held) if isinstance(held, str) else held

    @contextmanager
    def _audio(self, path: str) -> Iterator[tuple[str | Array, int]]:
        """A file's path, or else samples and their rate."""
        cell = _value(self.cells[self.rows[path]]) if path in self.rows else None
        if cell is None:
            yield path, 0
        elif cell.get("bytes") is None:
            yield _samples(cell, path)
        else:
            # As a file, it is read by the same decoders and checks as any other audio.
            with tempfile.TemporaryDirectory(prefix="featqual-") as folder:
                (file := Path(folder, "audio")).write_bytes(cell["bytes"])
                yield str(file), 0


def _samples(cell: Mapping[str, Any], path: str) -> tuple[Array, int]:
    """(samples, channels), whichever way round they were given."""
    given, rate = np.atleast_2d(cell["array"]), cell.get("sampling_rate")
    if (
        given.ndim > 2
        or given.dtype.kind not in "fi"
        or not (isinstance(rate, Real) and 1 <= float(rate) < 1e9)
    ):
        raise AudioError(path, "needs an array of samples and a sampling_rate")
    scale = -np.iinfo(given.dtype).min if given.dtype in (np.int16, np.int32) else 1
    samples = given.astype(np.float32) / np.float32(scale)
    return samples.T if len(samples) <= samples.shape[1] or not samples.size else samples, round(float(rate))


def as_manifest(corpus: Any) -> tuple[Any, CorpusReader | None]:
    """A DataFrame whose audio is named by paths, and the decoder of those that are in memory."""
    frame, cells = _frame_and_audio(corpus)
    if cells is None:
        return frame, None
    paths, held = [], []
    for cell in (_value(each) or {} for each in cells):
        paths.append(str(cell.get("path") or ""))
        held.append(cell.get("bytes") is not None or cell.get("array") is not None)
    distinct = all(paths) and len(set(paths)) == len(paths)
    rows = {}
    for row in np.flatnonzero(held).tolist():
        name = paths[row] if distinct else f"{row:07d}/{paths[row] or 'audio.wav'}"
        parts = (part for part in name.replace("\\", "/").split("/") if part not in ("", ".", ".."))
        paths[row] = os.path.join(os.getcwd(), FOLDER, *parts)
        rows[paths[row]] = row
    others = frame.rename(columns=lambda name: f"{name}_2" if str(name).lower() in PATHS else name)
    return others.assign(path=paths), AudioInMemory(cells, rows)


def _frame_and_audio(corpus: Any) -> tuple[Any, Any]:
    """The columns other than one of audio, and that one's cells, if there is one."""
    import pandas as pd

    if isinstance(corpus, pd.DataFrame):
        audio = next((name for name, column in corpus.items() if any(map(_is_audio, column[:100]))), None)
        return (corpus, None) if audio is None else (corpus.drop(columns=audio), corpus[audio].tolist())
    if isinstance(corpus, Mapping) and corpus and all(map(_is_dataset, corpus.values())):
        frames, cells = zip(*map(_frame_and_audio, corpus.values()), strict=True)
        frame = pd.concat([each.assign(set=name) for name, each in zip(corpus, frames, strict=True)])
        return frame, None if cells[0] is None else [cell for each in cells for cell in each]
    if not _is_dataset(corpus):
        raise InputError(
            "corpus must be a name, a path, a DataFrame or a Hugging Face Dataset that is not streamed, "
            f"not {type(corpus).__name__}."
        )
    # Arrow's own table leaves the audio undecoded, and on disk where the dataset keeps it there.
    table = corpus.with_format("arrow")[:]
    audio = next((name for name in table.column_names if any(map(_is_audio, table[name][:1]))), None)
    frame = table.drop_columns([audio] if audio else []).to_pandas()
    for name, feature in corpus.features.items():
        if hasattr(feature, "int2str"):  # a ClassLabel, where -1 is no label
            frame[name] = frame[name].map(dict(enumerate(feature.names)))
    return frame, table[audio] if audio else None


def _is_dataset(corpus: Any) -> bool:
    return all(hasattr(corpus, name) for name in ("features", "with_format", "__len__"))


def _is_audio(cell: Any) -> bool:
    return isinstance(value := _value(cell), Mapping) and ("bytes" in value or "array" in value)


def _value(cell: Any) -> Mapping[str, Any]:
    return cast(Mapping[str, Any], cell.as_py() if hasattr(cell, "as_py") else cell)
