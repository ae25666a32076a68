"""A CTM's times in seconds. Those of a chain model are often written with a third of its frame shift."""

import math
import os
from pathlib import Path

import numpy as np

from featqual import Array, InputError
from featqual.reading import CorpusReader, Ends, Source, Table, find_misfit, per_second, spans_of
from featqual_formats.kaldi import DataFolder

FACTOR_FILE = "frame_subsampling_factor"
LEVELS_ABOVE = 3
"""As from a chain model's folder down to decode/score_10/test.ctm."""
MOST_CHECKED = 200
OVERRUN = 0.1
"""Seconds by which a chain model's last frames may pass the audio's end."""


def typed_rate(source: Source) -> float:
    """How many of the unit of `--time-unit` make a second. The core alone knows the rate of samples."""
    return per_second(source.time_unit or "s", 1.0)


def in_seconds(marks: Table, path: str, data: DataFolder, reader: CorpusReader) -> tuple[Table, list[str]]:
    """One tier's marks, whose `audio` names an utterance or a recording, and any note on a change."""
    source = data.source
    start, end = marks.numbers("start"), marks.numbers("end")
    factor, notes = 1 / typed_rate(source), []
    subsampling = _subsampling(path, source)
    if not source.time_unit and len(marks) and (subsampling > 1 or data.has("segments")):
        spans = spans_of(marks.text("audio"), marks.text("label"), start, end)
        spans = spans[np.arange(0, len(spans), len(spans) // MOST_CHECKED + 1)]
        seconds = _lengths(spans.text("name").texts(), data, reader, from_audio=subsampling > 1)
        known = np.isfinite(seconds)
        if (
            subsampling > 1
            and known.any()
            and (spans.numbers("last") * subsampling < seconds + OVERRUN)[known].all()
        ):
            factor = subsampling
            notes.append(f"The CTM's times were multiplied by the model's {FACTOR_FILE}, {factor:g}.")
        elif data.has("segments") and source.time_shift is None:
            # The core sees only whole recordings, and these times count from each utterance's start.
            ends = Ends.of(spans, seconds, np.ones(len(spans)))
            if misfit := find_misfit(ends, in_samples=False):
                raise InputError(f"{path}: {misfit.problem} {misfit.advice}")
    return marks.with_columns(start=start * factor, end=end * factor), notes


def _subsampling(path: str, source: Source) -> float:
    for folder in Path(path).parents[:LEVELS_ABOVE]:
        if os.path.isfile(folder / FACTOR_FILE):
            file = source.text(str(folder / FACTOR_FILE))
            return file.time(file.text.strip(), 1)
    return 1.0


def _lengths(names: list[str], data: DataFolder, reader: CorpusReader, *, from_audio: bool) -> Array:
    """The seconds of each utterance, and if `from_audio`, of each recording; else infinity."""
    utterances, table = data.utterances
    lengths = dict(zip(utterances, (table.numbers("end") - table.numbers("start")).tolist(), strict=True))

    def length(name: str) -> float:
        seconds: float = lengths.get(name, math.inf)
        if math.isfinite(seconds) or not from_audio:
            return seconds
        try:
            header = reader.header(data.audio_of(name)[0])
        except InputError:  # the core reports it
            return math.inf
        return header.samples / header.rate if header.rate else math.inf

    return np.array(list(map(length, names)))
