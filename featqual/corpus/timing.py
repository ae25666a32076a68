"""Checks segments against their recordings' headers."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.wording import listed
from featqual.corpus.ledger import Ledger
from featqual.corpus.settings import Settings
from featqual.corpus.table import Table
from featqual.execution.pool import Pool
from featqual.reading.audio import SLACK, AudioError, Header
from featqual.reading.reader import CorpusReader, TimeUnit
from featqual.reading.source import NO_AUDIO

BATCH = 2048
TOLERANCE = 1e-6
UNITS = {"s": "seconds", "ms": "milliseconds", "100ns": "units of 100 ns", "samples": "samples"}
PER_SECOND = {"s": 1.0, "ms": 1e3, "100ns": 1e7}


@dataclass(frozen=True)
class Headers:
    """Indexed by a table's audio codes. All zero for a file that is unused or cannot be read."""

    samples: Array
    rate: Array
    channels: Array

    @property
    def duration(self) -> Array:
        seconds: Array = self.samples / np.maximum(self.rate, 1)
        return seconds

    def ends(self, table: Table) -> Array:
        """Each row's end, within its recording."""
        ends: Array = np.minimum(table.end, self.duration[table.audio.codes])
        return ends


def _read_batch(reader: CorpusReader, paths: list[str]) -> list[Header | InputError]:
    answers: list[Header | InputError] = []
    for path in paths:
        try:
            answers.append(AudioError(path, "is missing") if path.endswith(NO_AUDIO) else reader.header(path))
        except InputError as error:
            answers.append(error.with_traceback(None))
    return answers


def read_headers(table: Table, reader: CorpusReader, ledger: Ledger, pool: Pool) -> tuple[Table, Headers]:
    """The rows whose audio has a header and some samples."""
    used = np.flatnonzero(np.bincount(table.audio.codes)).tolist()
    paths = [table.audio.names[code] for code in used]
    batches = [paths[first : first + BATCH] for first in range(0, len(paths), BATCH)]
    answers = pool.map(partial(_read_batch, reader), batches, total=len(batches), description="Headers")
    found = [Header(0, 0, 0)] * len(table.audio.names)
    for code, answer in zip(used, (answer for batch in answers for answer in batch), strict=True):
        if isinstance(answer, InputError):
            ledger.add_bad(table.audio.names[code], answer)
        else:
            found[code] = answer
    headers = Headers(*np.array(found, np.int64).reshape(-1, 3).T)
    table = table[headers.channels[table.audio.codes] > 0]
    return ledger.drop_files(table, headers.samples[table.audio.codes] == 0, "empty audio file"), headers


def settle_channels(table: Table, headers: Headers, channel: int | None, ledger: Ledger) -> Table:
    """Keep a segment's own channel only where it tells apart the channels of one file."""
    available = headers.channels[table.audio.codes]
    if channel and (lacking := available < channel).any():
        files = listed(map(ledger.name, table.audio[lacking].counts()), 3)
        raise InputError(
            f"--channel {channel}: there is no such channel in {files}. Channels are counted from 1."
        )
    if channel:
        others = (table.channel != 0) & (table.channel != channel) & (available > 1)
        table = ledger.drop(table, others, "channel not chosen", listed=False)
        return replace(table, channel=np.zeros_like(table.channel))
    table = replace(table, channel=np.where(available > 1, table.channel, 0))
    return ledger.drop(table, table.channel > available, "its recording has no such channel")


def check_times(table: Table, headers: Headers, unit: TimeUnit, settings: Settings, ledger: Ledger) -> Table:
    """The rows that lie in their recordings and are long enough, in seconds. Ends are not yet clipped."""
    per_second = PER_SECOND.get(unit) or headers.rate[table.audio.codes]
    # Rounding makes the same times equal, whatever sums and units a format took them through.
    with np.errstate(over="ignore", invalid="ignore"):
        start, end = (np.round(times / per_second, 7) for times in (table.start, table.end))
    table = replace(table, start=start, end=np.where(np.isinf(end), table.end, end))
    table = ledger.drop(table, np.isnan(table.start) | np.isnan(table.end), "has no times")
    duration = headers.duration[table.audio.codes]
    timed = np.isfinite(table.end)
    backwards = table.end <= table.start
    outside = timed & (table.end > duration + SLACK + TOLERANCE) | (table.start < -SLACK - TOLERANCE)
    length = headers.ends(table) - np.maximum(table.start, 0)
    short = (length < settings.min_duration - TOLERANCE) | (length <= 0)
    for fault, mask in (
        ("end before they start (is the end a duration?)", backwards),
        ("end after their recordings do", outside),
        ("last under a millisecond", timed & (length < 1e-3)),
    ):
        if 2 * mask.sum() > len(table):
            raise InputError(
                f"{mask.sum():,} of {len(table):,} segments {fault}, such as "
                f"{ledger.instance_ids(table[np.flatnonzero(mask)[:1]])[0]}. Their times were read as "
                f"{UNITS[unit]}; if that is the wrong time unit, give --time-unit {'|'.join(UNITS)}."
            )
    kept = np.ones(len(table), bool)
    for reason, mask in (
        ("does not end after it starts", backwards),
        ("lies outside its recording", outside),
        (f"shorter than {settings.min_duration:g} s", short),
    ):
        ledger.add(ledger.instance_ids(table[kept & mask]), reason)
        kept &= ~mask
    return replace(table, start=np.maximum(table.start, 0))[kept]
