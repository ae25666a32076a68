"""Checks segments against their recordings' headers."""

import posixpath
from functools import partial

import numpy as np

from featqual.components.errors import InputError
from featqual.components.table import Column
from featqual.components.wording import listed
from featqual.corpus.read.corpus import Corpus
from featqual.execution.pool import Pool
from featqual.reading import CorpusReader
from featqual.reading.audio import SLACK, AudioError, Header
from featqual.reading.source import NO_AUDIO

BATCH = 2048
TOLERANCE = 1e-6
UNITS = {"s": "seconds", "ms": "milliseconds", "100ns": "units of 100 ns", "samples": "samples"}
PER_SECOND = {"s": 1.0, "ms": 1e3, "100ns": 1e7}


def _read_batch(reader: CorpusReader, paths: list[str]) -> list[Header | InputError]:
    answers: list[Header | InputError] = []
    for path in paths:
        try:
            answers.append(AudioError(path, "is missing") if path.endswith(NO_AUDIO) else reader.header(path))
        except InputError as error:
            answers.append(error.with_traceback(None))
    return answers


def read_headers(corpus: Corpus, pool: Pool) -> None:
    """Add file_duration, file_rate and file_channels, and keep the rows whose audio has some samples."""
    paths, file = corpus.table.text("audio").known()
    batches = [paths[first : first + BATCH] for first in range(0, len(paths), BATCH)]
    read = partial(_read_batch, corpus.settings.corpus_reader)
    answers = pool.map(read, batches, total=len(batches), description="Headers")
    headers = []
    for path, answer in zip(paths, (answer for batch in answers for answer in batch), strict=True):
        if isinstance(answer, InputError):
            corpus.add_bad_file(path, answer)
        headers.append(Header(0, 0, 0) if isinstance(answer, InputError) else answer)
    samples, rate, channels = np.array(headers, np.int64).reshape(-1, 3).T
    duration = samples / np.maximum(rate, 1)
    corpus.update(file_duration=duration[file], file_rate=rate[file], file_channels=channels[file])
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


def check_times(corpus: Corpus) -> None:
    """Put times in seconds, and keep the rows that lie in their recordings and are long enough."""
    settings, table = corpus.settings, corpus.table
    unit = settings.time_unit or settings.corpus_reader.time_unit
    per_second = PER_SECOND.get(unit) or table.numbers("file_rate")
    # Rounding makes the same times equal, whatever sums and units a format took them through.
    with np.errstate(over="ignore", invalid="ignore"):
        start, end = (np.round(table.numbers(name) / per_second, 7) for name in ("start", "end"))
    corpus.update(start=start, end=np.where(np.isinf(end), table.numbers("end"), end))
    corpus.drop(np.isnan(start) | np.isnan(end), "has no times")
    start, end, duration = map(corpus.table.numbers, ("start", "end", "file_duration"))
    timed, length = np.isfinite(end), corpus.ends - np.maximum(start, 0)
    backwards = end <= start
    outside = timed & (end > duration + SLACK + TOLERANCE) | (start < -SLACK - TOLERANCE)
    short = (length < settings.min_duration - TOLERANCE) | (length <= 0)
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
    corpus.list_dropped(
        corpus.ids(short & ~outside & ~backwards), f"shorter than {settings.min_duration:g} s"
    )
    corpus.update(start=np.maximum(start, 0), duration=length.round(7))
    corpus.keep(~(backwards | outside | short))
