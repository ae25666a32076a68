"""A table whose cells may hold its audio: a DataFrame, a Hugging Face Dataset, or Parquet files."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from numbers import Real
from typing import Any, cast

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.reading import SET, CorpusReader, Header, Segment, Source, parquet
from featqual.reading.audio import SIGNATURES, AudioError

FOLDER = "(in memory)"
"""Below the working folder, where audio that is in memory is said to lie."""
PATH_COLUMNS = ("path", "file", "file_name", "filename")
"""Beside a column of audio, these say where it once lay."""


@dataclass(frozen=True, eq=False)
class AudioInMemory(CorpusReader):
    """Decodes cells that hold an encoded file as `bytes`, or an `array` with its `sampling_rate`."""

    name = "memory"
    speaker_source = "the speakers given"
    speakers_from_folders = False
    cells: Any
    rows: Mapping[str, int]
    """The index into `cells` of each path whose audio is in memory."""

    def read(self, source: Source) -> Iterator[Segment]:
        yield from ()

    def header(self, path: str) -> Header:
        cell = self._cell(path)
        if cell is None:
            return super().header(path)
        if cell.get("bytes") is None:
            samples, rate = _samples(cell, path)
            return Header(len(samples), rate, samples.shape[1])
        with _as_file(cell["bytes"]) as file:
            return super().header(file)

    def decode(self, path: str) -> Array:
        cell = self._cell(path)
        if cell is None:
            return super().decode(path)
        if cell.get("bytes") is None:
            samples, _ = _samples(cell, path)
            return samples
        with _as_file(cell["bytes"]) as file:
            return super().decode(file)

    def _cell(self, path: str) -> Mapping[str, Any] | None:
        return _value(self.cells[self.rows[path]]) if path in self.rows else None


@contextmanager
def _as_file(encoded: bytes) -> Iterator[str]:
    """As a file, it is read by the same decoders and checks as any other audio."""
    descriptor, path = tempfile.mkstemp(prefix="featqual-")
    try:
        with open(descriptor, "wb") as file:
            file.write(encoded)
        yield path
    finally:
        os.remove(path)


def _samples(cell: Mapping[str, Any], path: str) -> tuple[Array, int]:
    """(samples, channels) float32, whichever way round they were given, and their rate."""
    given, rate = np.atleast_2d(cell["array"]), cell.get("sampling_rate")
    is_audio = given.ndim == 2 and given.dtype.kind in "fi"
    if not (is_audio and isinstance(rate, Real) and 1 <= float(rate) < 1e9):
        raise AudioError(path, "needs an array of samples and a sampling_rate")
    scale = -np.iinfo(given.dtype).min if given.dtype in (np.int16, np.int32) else 1
    samples = given.astype(np.float32) / np.float32(scale)
    if len(samples) <= samples.shape[1] or not samples.size:
        samples = samples.T
    return samples, round(float(rate))


def as_manifest(corpus: Any) -> tuple[Any, CorpusReader | None]:
    """A DataFrame whose audio is named by paths, and the decoder of those that are in memory."""
    frame, cells = _frame_and_audio(corpus)
    return (frame, None) if cells is None else _with_paths(frame, cells)


def parquet_manifest(source: Source) -> tuple[Any, CorpusReader] | None:
    """The same for a Parquet file that holds audio, or a folder of such shards and of no audio files."""
    files = source.files(".parquet")
    if not files or (not source.is_file and source.audio_files):
        return None
    columns = {path: column for path in files if (column := parquet.audio_column(path))}
    if not columns:
        return None
    import pandas as pd

    if len(set(columns.values())) > 1:
        raise InputError(f"The Parquet files in {source.path} are of several data sets. Give one's folder.")
    parts = []
    for path, column in columns.items():
        part = parquet.read_parquet(path).drop(columns=column, errors="ignore")
        set_name = SET.search(os.path.relpath(path, source.folder))
        parts.append(part.assign(set=set_name[0]) if set_name and "set" not in part else part)
    cells = parquet.audio_cells(list(columns), next(iter(columns.values())))
    frame, decoder = _with_paths(pd.concat(parts), cells)
    frame.attrs[parquet.FILE] = source.path
    return frame, decoder


def _with_paths(frame: Any, cells: Any) -> tuple[Any, CorpusReader]:
    paths, rows_in_memory = [], []
    for row, cell in enumerate(cells):
        fields = value if isinstance(value := _value(cell), Mapping) else {}
        paths.append(str(fields.get("path") or ""))
        if fields.get("bytes") is not None or fields.get("array") is not None:
            rows_in_memory.append(row)
    paths_are_unique = all(paths) and len(set(paths)) == len(paths)
    for row in rows_in_memory:
        name = paths[row] if paths_are_unique else f"{row:07d}/{paths[row] or 'audio.wav'}"
        parts = (part for part in name.replace("\\", "/").split("/") if part not in ("", ".", ".."))
        paths[row] = os.path.join(os.getcwd(), FOLDER, *parts)
    frame = frame.rename(columns=lambda name: f"{name}_2" if str(name).lower() in PATH_COLUMNS else name)
    return frame.assign(path=paths), AudioInMemory(cells, {paths[row]: row for row in rows_in_memory})


def _frame_and_audio(corpus: Any) -> tuple[Any, Any]:
    """The columns other than one of audio, and that one's cells, if there is one."""
    import pandas as pd

    if isinstance(corpus, pd.DataFrame):
        audio = next((name for name, column in corpus.items() if any(map(_is_audio, column[:100]))), None)
        return (corpus, None) if audio is None else (corpus.drop(columns=audio), corpus[audio].tolist())
    if isinstance(corpus, Mapping) and corpus and all(map(_is_dataset, corpus.values())):
        # A DatasetDict, whose keys become the column `set`.
        frames, cells = zip(*map(_frame_and_audio, corpus.values()), strict=True)
        parts = zip(corpus, frames, strict=True)
        frame = pd.concat([part.rename(columns={"set": "set_2"}).assign(set=name) for name, part in parts])
        return frame, None if cells[0] is None else list(chain.from_iterable(cells))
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
    value = _value(cell)
    return isinstance(value, Mapping) and ("bytes" in value or "array" in value)


def _value(cell: Any) -> Mapping[str, Any]:
    """A cell of pandas or of Arrow, as Python's own value. A file's bytes may stand alone."""
    value = cell.as_py() if hasattr(cell, "as_py") else cell
    is_file = isinstance(value, bytes) and SIGNATURES.match(value)
    return cast(Mapping[str, Any], {"bytes": value} if is_file else value)
