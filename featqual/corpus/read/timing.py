"""Checks segments against their recordings' headers."""

import posixpath
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from featqual.components.errors import InputError
from featqual.components.table import Column, Table
from featqual.components.wording import listed
from featqual.corpus.read.corpus import Corpus
from featqual.execution.workers import Workers
from featqual.reading import NO_AUDIO, CorpusReader
from featqual.reading.audio import SLACK, AudioError, Header

BATCH = 2048
TOLERANCE = 1e-6
UNITS = {"s": "seconds", "ms": "milliseconds", "100ns": "units of 100 ns", "samples": "samples"}
NOMINAL_RATE = 16_000
"""Stands for a rate that is not known, where little or nothing depends on it."""
PER_SECOND = {"s": 1.0, "ms": 1e3, "100ns": 1e7}


def _read_batch(reader: CorpusReader, paths: list[str]) -> list[Header | InputError]:
    answers: list[Header | InputError] = []
    for path in paths:
        try:
            answers.append(AudioError(path, "is missing") if path.endswith(NO_AUDIO) else reader.header(path))
        except InputError as error:
            answers.append(error.with_traceback(None))
    return answers


def is_missing(reader: CorpusReader, path: str) -> bool:
    return isinstance(answer := _read_batch(reader, [path])[0], AudioError) and answer.reason == "is missing"


def read_headers(corpus: Corpus, workers: Workers) -> None:
    """Add file_duration, file_rate and file_channels, and keep the rows whose audio has some samples."""
    if not corpus.has_audio:
        if corpus.time_unit == "samples" and not corpus.settings.rate:
            raise InputError("Times are in samples, and there is no audio to give their rate. Give --rate.")
        rate = corpus.settings.rate or NOMINAL_RATE
        unknown = {"file_duration": np.inf, "file_rate": rate, "file_channels": 1024, "channel": 0}
        corpus.update(**{name: np.full(len(corpus.table), value) for name, value in unknown.items()})
        return
    paths, file = corpus.table.text("audio").known()
    batches = [paths[first : first + BATCH] for first in range(0, len(paths), BATCH)]
    read = partial(_read_batch, corpus.settings.decoder)
    answers = workers.map(read, batches, total=len(batches), description="Headers")
    headers = []
    for path, answer in zip(paths, (answer for batch in answers for answer in batch), strict=True):
        if isinstance(answer, InputError):
            corpus.add_bad_file(path, answer)
        headers.append(Header(0, 0, 0) if isinstance(answer, InputError) else answer)
    samples, rates, channels = np.array(headers, np.int64).reshape(-1, 3).T
    duration = samples / np.maximum(rates, 1)
    corpus.update(file_duration=duration[file], file_rate=rates[file], file_channels=channels[file])
    corpus.keep(channels[file] > 0)
    corpus.drop(corpus.table.numbers("file_duration") == 0, "empty audio file", whole_files=True)


def choose_channels(corpus: Corpus) -> None:
    """Each channel that annotations single out is a recording of its own: `call#2.wav`."""
    table, chosen = corpus.table, corpus.settings.channel
    recording, available = table.text("recording"), table.numbers("file_channels")
    own = np.where(available > 1, table.numbers("channel"), 0)
    if chosen and (lacking := available < chosen).any():
        files = listed(recording[lacking].counts(), 3)
        raise InputError(f"--channel {chosen}: there is no such channel in {files}. They are counted from 1.")
    corpus.update(channel=np.full_like(own, chosen) if chosen else own)
    if chosen:
        corpus.keep((own == 0) | (own == chosen), "channel not chosen")
    elif own.any():
        pairs = zip(recording.texts(), own.tolist(), strict=True)
        names = (f"#{channel}".join(posixpath.splitext(name)) if channel else name for name, channel in pairs)
        corpus.update(recording=Column.of(names))
        corpus.drop(own > available, "its recording has no such channel")


def put_in_seconds(corpus: Corpus) -> None:
    table = corpus.table
    per_second = PER_SECOND.get(corpus.time_unit) or table.numbers("file_rate")
    # Rounding makes the same times equal, whatever sums and units a format took them through.
    with np.errstate(over="ignore", invalid="ignore"):
        start, end = (np.round(table.numbers(name) / per_second, 7) for name in ("start", "end"))
    corpus.update(start=start, end=np.where(np.isinf(end), table.numbers("end"), end))


def check_times(corpus: Corpus) -> None:
    """Put times in seconds, and keep the rows that lie in their recordings and are long enough."""
    put_in_seconds(corpus)
    settings, unit = corpus.settings, corpus.time_unit
    corpus.drop(np.isnan(corpus.table.numbers("start")) | np.isnan(corpus.ends), "has no times")
    start, end, duration = map(corpus.table.numbers, ("start", "end", "file_duration"))
    timed, length = np.isfinite(end), corpus.ends - np.maximum(start, 0)
    backwards = end <= start
    outside = timed & (end > duration + SLACK + TOLERANCE) | (start < -SLACK - TOLERANCE)
    shortest = 0 if settings.corpus_reader.as_published else settings.min_duration
    short = (length < shortest - TOLERANCE) | (length <= 0)
    for fault, mask in (
        ("end before they start (is the end a duration?)", backwards),
        ("end after their recordings do", outside),
        ("last under a millisecond", timed & (length < 1e-3)),
    ):
        if 2 * mask.sum() > len(mask):
            raise InputError(
                f"{mask.sum():,} of {len(mask):,} segments {fault}, such as "
                f"{corpus.ids(np.flatnonzero(mask)[:1])[0]}. Their times were read as "
                f"{UNITS[unit]}; if that is the wrong time unit, give --time-unit {'|'.join(UNITS)}."
            )
    corpus.list_dropped(corpus.ids(backwards), "does not end after it starts")
    corpus.list_dropped(corpus.ids(outside & ~backwards), "lies outside its recording")
    corpus.list_dropped(corpus.ids(short & ~outside & ~backwards), f"shorter than {shortest:g} s")
    corpus.update(start=np.maximum(start, 0), duration=length.round(7))
    corpus.keep(~(backwards | outside | short))


def speech_in_seconds(corpus: Corpus) -> Table:
    """The recording, start and end of all labelled speech in the files that are used, in order."""
    table, speech = corpus.table, corpus.speech
    row = np.full(len(table.text("audio").names), -1)
    row[table.text("audio").codes] = np.arange(len(table))
    files = row[speech.text("audio").codes]
    headers = {name: table.numbers(name)[files] for name in ("file_duration", "file_rate", "file_channels")}
    other = replace(corpus, table=speech.with_columns(**headers)[files >= 0], dropped=[], left_out=Counter())
    choose_channels(other)
    put_in_seconds(other)
    other.update(start=np.maximum(other.table.numbers("start"), 0), end=other.ends)
    other.keep(other.table.numbers("end") > other.table.numbers("start"))
    return other.table[np.lexsort([other.table.numbers("start"), other.table.text("recording").codes])]
