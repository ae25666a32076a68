"""Decodes the recordings that a sample needs, checks their samples and hashes them."""

import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.features import Recording
from featqual.components.table import Column, Table
from featqual.execution.pool import Pool
from featqual.reading.audio import mono, resample
from featqual.reading.reader import CorpusReader

MOST_HELD = 32_000_000
"""Samples kept in memory for the feature stage, at four bytes each."""
BATCH_SAMPLES = 500_000


@dataclass(frozen=True)
class Tape:
    """All that any process needs to decode one recording."""

    reader: CorpusReader
    path: str
    channel: int | None
    own_rate: int
    rate: int

    def native(self) -> Array:
        return mono(self.path, self.reader.decode(self.path), self.channel)

    def load(self) -> Array:
        return resample(self.native(), self.own_rate, self.rate)


@dataclass(frozen=True)
class Heard:
    digest: str
    duration: float
    spans: list[bytes | None]
    """A hash of each instance's samples; None where all are zero."""
    samples: Array | None


def _hash(samples: Array) -> bytes:
    return hashlib.sha256(samples.data).digest()[:16]


def _hear(tape: Tape, spans: list[tuple[float, float]], hold: bool) -> Heard:
    # Instances are judged before resampling, which would ring into digital silence.
    native = tape.native()
    samples = resample(native, tape.own_rate, tape.rate)
    digest = _hash(samples)
    cuts = (native[round(start * tape.own_rate) : round(end * tape.own_rate)] for start, end in spans)
    hashes = [
        (digest if samples is native and len(cut) == len(native) else _hash(cut)) if cut.any() else None
        for cut in cuts
    ]
    return Heard(digest.hex(), len(native) / tape.own_rate, hashes, samples if hold else None)


def _hear_batch(batch: list[tuple[Tape, list[tuple[float, float]]]], hold: bool) -> list[Heard | InputError]:
    answers: list[Heard | InputError] = []
    for tape, spans in batch:
        try:
            answers.append(_hear(tape, spans, hold))
        except InputError as error:
            answers.append(error.with_traceback(None))
    return answers


@dataclass(frozen=True)
class Checked:
    instances: Table
    recordings: dict[str, Recording]
    digests: dict[str, str]
    cautions: list[str]
    notes: list[str]


class AudioCheck:
    """Remembers what decoding has shown of a table's rows."""

    def __init__(
        self,
        table: Table,
        speech: Table,
        reader: CorpusReader,
        pool: Pool,
        *,
        rate: int,
        keep_all: bool = False,
        as_published: bool = False,
        min_duration: float = 0.0,
    ) -> None:
        self.table, self.reader, self.pool, self.rate = table, reader, pool, rate
        self.keep_all = keep_all or as_published
        self.bad_files: dict[str, InputError] = {}
        self.faults: dict[int, tuple[str, int | None]] = {}
        self._recordings: dict[str, Recording] = {}
        self._digests: dict[str, str] = {}
        self._hashes: dict[int, bytes | None] = {}
        self._decoded = 0.0

    def usable(self, rows: Array) -> Array:
        self._decode(rows[~self.table.text("audio")[rows].among(self.bad_files)])
        usable, originals = np.zeros(len(self.table), bool), dict[bytes, int]()
        for row, digest in sorted(self._hashes.items()):
            if digest is None:
                self.faults[row] = "all-zero audio", None
            elif originals.setdefault(digest, row) != row and not self.keep_all:
                self.faults[row] = "duplicate", originals[digest]
            else:
                usable[row] = True
        return usable

    def finish(self, rows: Array, sides: Column | None) -> Checked:
        table = self.table[rows]
        names = table.text("recording").texts()
        ends = np.minimum(table.numbers("end"), [self._recordings[name].duration for name in names])
        recordings, digests = (
            {name: each[name] for name in names} for each in (self._recordings, self._digests)
        )
        return Checked(table.with_columns(end=ends), recordings, digests, [], [])  # type: ignore[arg-type]

    def _decode(self, rows: Array) -> None:
        table, paths = self.table, self.table.text("audio")
        wanted = {name: rows[own] for name, own in table.text("recording")[rows].groups().items()}
        first = np.array([own[0] for own in wanted.values()], int)
        rates, durations = table.numbers("file_rate")[first], table.numbers("file_duration")[first]
        self._decoded += durations.sum() * self.rate
        hold = self.pool.local and self._decoded <= MOST_HELD
        files = zip(
            paths[first].texts(), table.numbers("channel")[first].tolist(), rates.tolist(), strict=True
        )
        spans = np.c_[table.numbers("start"), table.numbers("end")]
        tasks = [
            (Tape(self.reader, *file, self.rate), spans[own].tolist())
            for file, own in zip(files, wanted.values(), strict=True)
        ]
        firsts = np.flatnonzero(np.diff(np.cumsum(durations * rates) // BATCH_SAMPLES, prepend=-1))
        batches = [tasks[first:last] for first, last in zip(firsts, [*firsts[1:], None], strict=False)]
        answers = self.pool.map(
            partial(_hear_batch, hold=hold), batches, total=len(batches), description="Decoding"
        )
        flat = (answer for batch in answers for answer in batch)
        for (name, own), (tape, _), heard in zip(wanted.items(), tasks, flat, strict=True):
            if isinstance(heard, InputError):
                self.bad_files[tape.path] = heard
                continue
            recording = Recording(name, Path(tape.path), self.rate, heard.duration, tape.load, heard.samples)
            self._recordings.setdefault(name, recording)
            self._digests[name] = heard.digest
            self._hashes.update(zip(own.tolist(), heard.spans, strict=True))
