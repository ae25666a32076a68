"""Checks segments against their recordings' headers."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from featqual.components.errors import InputError
from featqual.components.table import Table
from featqual.corpus.read.channels import choose_channels
from featqual.corpus.read.corpus import Corpus
from featqual.execution.workers import Workers
from featqual.reading import CLIPPED, NO_AUDIO, CorpusReader
from featqual.reading.audio import SLACK, AudioError, Header

FILES_PER_BATCH = 2048
TOLERANCE = 1e-6
"""Seconds, for rounding."""
ROUNDED_LENGTH = 0.011
"""Seconds by which a manifest may round a file's length down."""
UNIT_NAMES = {"s": "seconds", "ms": "milliseconds", "100ns": "units of 100 ns", "samples": "samples"}
NOMINAL_RATE = 16_000
"""Stands for a rate that is not known, where little or nothing depends on it."""


def _read_header(reader: CorpusReader, path: str) -> Header | InputError:
    if path.endswith(NO_AUDIO):
        return AudioError(path, "is missing")
    try:
        return reader.header(path)
    except InputError as error:
        return error.with_traceback(None)


def _read_batch(reader: CorpusReader, paths: list[str]) -> list[Header | InputError]:
    return [_read_header(reader, path) for path in paths]


def is_missing(reader: CorpusReader, path: str) -> bool:
    """Whether an audio file is absent, and not merely damaged."""
    header = _read_header(reader, path)
    return isinstance(header, AudioError) and header.reason == "is missing"


def read_headers(corpus: Corpus, workers: Workers) -> None:
    """Add file_duration, file_rate and file_channels, and keep the rows whose audio has some samples."""
    if not corpus.has_audio:
        if "samples" in corpus.time_units().counts() and not corpus.settings.rate:
            raise InputError("Times are in samples, and there is no audio to give their rate. Give --rate.")
        rate = corpus.settings.rate or NOMINAL_RATE
        unknown = {"file_duration": np.inf, "file_rate": rate, "file_channels": 1024, "channel": 0}
        corpus.update(**{name: np.full(len(corpus.table), value) for name, value in unknown.items()})
        return
    paths, file_of_row = corpus.table.text("audio").known()
    batches = [paths[first : first + FILES_PER_BATCH] for first in range(0, len(paths), FILES_PER_BATCH)]
    read = partial(_read_batch, corpus.settings.decoder)
    answers = workers.map(read, batches, total=len(batches), description="Headers")
    headers = []
    for path, answer in zip(paths, (answer for batch in answers for answer in batch), strict=True):
        if isinstance(answer, InputError):
            corpus.add_bad_file(path, answer)
            headers.append(Header(0, 0, 0))
        else:
            headers.append(answer)
    samples, rates, channels = np.array(headers, np.int64).reshape(-1, 3).T
    duration = samples / np.maximum(rates, 1)
    corpus.update(
        file_duration=duration[file_of_row], file_rate=rates[file_of_row], file_channels=channels[file_of_row]
    )
    corpus.keep(channels[file_of_row] > 0)
    corpus.drop(corpus.table.numbers("file_duration") == 0, "empty audio file", whole_files=True)


def _put_in_seconds(corpus: Corpus) -> None:
    table = corpus.table
    start, end = table.numbers("start"), table.numbers("end")
    per_second = corpus.units_per_second(table.numbers("file_rate"))
    shift = np.where((start == 0) & np.isinf(end), 0, corpus.time_shifts())  # a whole file stays whole
    # Rounding makes the same times equal, whatever sums and units a format took them through.
    with np.errstate(over="ignore", invalid="ignore"):
        start = np.round(start / per_second + shift, 7)
        end = np.where(np.isinf(end), end, np.round(end / per_second + shift, 7))
    if CLIPPED in table.columns:
        reaches_end = end > table.numbers("file_duration") - ROUNDED_LENGTH
        end = np.where(reaches_end & table.text(CLIPPED).where(bool), np.inf, end)
    corpus.update(start=start, end=end)


def check_times(corpus: Corpus) -> None:
    """Put times in seconds, and keep the rows that lie in their recordings and are long enough."""
    _put_in_seconds(corpus)
    settings = corpus.settings
    corpus.drop(np.isnan(corpus.table.numbers("start")) | np.isnan(corpus.ends), "has no times")
    start, end, duration = map(corpus.table.numbers, ("start", "end", "file_duration"))
    has_end = np.isfinite(end)
    length = corpus.ends - np.maximum(start, 0)
    backwards = end <= start
    outside = (has_end & (end > duration + SLACK + TOLERANCE)) | (start < -SLACK - TOLERANCE)
    shortest = 0 if settings.corpus_reader.as_published else settings.min_duration
    short = (length < shortest - TOLERANCE) | (length <= 0)
    for fault, mask in (
        ("end before they start (is the end a duration?)", backwards),
        ("end after their recordings do", outside),
        ("last under a millisecond", has_end & (length < 1e-3)),
    ):
        if 2 * mask.sum() > len(mask):
            example = np.flatnonzero(mask)[:1]
            unit = corpus.time_units()[example].texts()[0]
            raise InputError(
                f"{mask.sum():,} of {len(mask):,} segments {fault}, such as "
                f"{corpus.ids(example)[0]}. Their times were read as "
                f"{UNIT_NAMES.get(unit, f'units of {unit} s')}; if that is the wrong time unit, give "
                f"--time-unit {'|'.join(UNIT_NAMES)}, or the seconds in one unit."
            )
    corpus.list_dropped(corpus.ids(backwards), "does not end after it starts")
    corpus.list_dropped(corpus.ids(outside & ~backwards), "lies outside its recording")
    corpus.list_dropped(corpus.ids(short & ~outside & ~backwards), f"shorter than {shortest:g} s")
    corpus.update(start=np.maximum(start, 0), duration=length.round(7))
    corpus.keep(~(backwards | outside | short))


def speech_in_seconds(corpus: Corpus) -> Table:
    """The recording, start and end of all labelled speech in the files that are used, in order."""
    table, speech = corpus.table, corpus.speech
    # Any instance in a file has that file's header; -1 marks a file with no instance.
    instance_of_file = np.full(len(table.text("audio").names), -1)
    instance_of_file[table.text("audio").codes] = np.arange(len(table))
    instances = instance_of_file[speech.text("audio").codes]
    headers = {
        name: table.numbers(name)[instances] for name in ("file_duration", "file_rate", "file_channels")
    }
    speech = speech.with_columns(**headers)[instances >= 0]
    # The steps that instances took are taken on a copy, so that nothing more is listed as left out.
    scratch = replace(corpus, table=speech, dropped=[], left_out=Counter())
    choose_channels(scratch)
    _put_in_seconds(scratch)
    scratch.update(start=np.maximum(scratch.table.numbers("start"), 0), end=scratch.ends)
    speech = scratch.table[scratch.table.numbers("end") > scratch.table.numbers("start")]
    return speech[np.lexsort([speech.numbers("start"), speech.text("recording").codes])]
