"""A corpus given in Python: a DataFrame or a Hugging Face Dataset, whose audio may be in memory."""

import io
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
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
        return self._opened(path, decode=False)[0] if path in self.rows else super().header(path)

    def decode(self, path: str) -> Array:
        return self._opened(path, decode=True)[1] if path in self.rows else super().decode(path)

    def _opened(self, path: str, *, decode: bool) -> tuple[Header, Array]:
        import soundfile

        cell = _value(self.cells[self.rows[path]])
        try:
            if cell.get("array") is None:
                with soundfile.SoundFile(io.BytesIO(cell["bytes"])) as file:
                    samples = file.read(-1 if decode else 0, dtype="float32", always_2d=True)
                    return Header(file.frames, file.samplerate, file.channels), samples
            given = np.asarray(cell["array"])
            scale = -np.iinfo(given.dtype).min if given.dtype in (np.int16, np.int32) else 1
            samples = np.atleast_2d(given.astype(np.float32) / np.float32(scale))
            samples = samples.T if len(samples) <= samples.shape[1] or not samples.size else samples
            return Header(len(samples), int(cell["sampling_rate"]), samples.shape[1]), samples
        except (soundfile.SoundFileError, KeyError, TypeError, ValueError) as error:
            problem = getattr(error, "error_string", None) or repr(error)
            raise AudioError(path, f"cannot be decoded ({problem.rstrip('.')})") from None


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
    return isinstance(value := _value(cell), Mapping) and ("bytes" in value or "sampling_rate" in value)


def _value(cell: Any) -> Mapping[str, Any]:
    return cast(Mapping[str, Any], cell.as_py() if hasattr(cell, "as_py") else cell)
