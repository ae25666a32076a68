"""Decodes the recordings that a sample needs, checks their samples and hashes them."""

import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.features import Recording
from featqual.corpus.inventory import Inventory
from featqual.corpus.ledger import recording_id
from featqual.execution.pool import Pool
from featqual.reading.audio import mono, resample
from featqual.reading.reader import CorpusReader

MOST_HELD = 32_000_000
"""Samples kept in memory for the feature stage, at four bytes each."""
BATCH_SAMPLES = 500_000
Key = tuple[int, int]
"""A recording: its audio's code, and its own channel."""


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


class Listener:
    """Remembers what it has heard of an inventory's rows."""

    def __init__(self, inventory: Inventory, rate: int, pool: Pool) -> None:
        self.inventory = inventory
        self.rate = rate
        self.pool = pool
        self.ends = inventory.headers.ends(inventory.table)
        self.recordings: dict[Key, Recording] = {}
        self.digests: dict[Key, str] = {}
        self.hashes: dict[int, bytes] = {}
        """By row, for those that hold sound."""
        self.silent: list[int] = []
        self._decoded = 0.0

    def keys(self, rows: Array) -> list[Key]:
        table = self.inventory.table
        return list(zip(table.audio.codes[rows].tolist(), table.channel[rows].tolist(), strict=True))

    def hear(self, rows: Array) -> None:
        table, headers = self.inventory.table, self.inventory.headers
        wanted: dict[Key, list[int]] = {}
        for key, row in zip(self.keys(rows), rows.tolist(), strict=True):
            if table.audio.names[key[0]] not in self.inventory.ledger.bad:
                wanted.setdefault(key, []).append(row)
        codes = np.array([code for code, _ in wanted], int)
        self._decoded += headers.duration[codes].sum() * self.rate
        hold = self.pool.local and self._decoded <= MOST_HELD
        tasks = [
            (self._tape(key), [(table.start.item(row), self.ends.item(row)) for row in members])
            for key, members in wanted.items()
        ]
        firsts = np.flatnonzero(np.diff(np.cumsum(headers.samples[codes]) // BATCH_SAMPLES, prepend=-1))
        batches = [tasks[first:last] for first, last in zip(firsts, [*firsts[1:], None], strict=False)]
        answers = self.pool.map(
            partial(_hear_batch, hold=hold), batches, total=len(batches), description="Decoding"
        )
        flat = (answer for batch in answers for answer in batch)
        for (key, members), (tape, _), answer in zip(wanted.items(), tasks, flat, strict=True):
            if isinstance(answer, InputError):
                self.inventory.ledger.add_bad(tape.path, answer)
            else:
                self._remember(key, tape, members, answer)

    def _tape(self, key: Key) -> Tape:
        inventory, (code, channel) = self.inventory, key
        path, own_rate = inventory.table.audio.names[code], inventory.headers.rate.item(code)
        return Tape(inventory.reader, path, channel or inventory.settings.channel, own_rate, self.rate)

    def _remember(self, key: Key, tape: Tape, rows: list[int], heard: Heard) -> None:
        if key not in self.recordings:
            name = recording_id(self.inventory.ledger.name(tape.path), key[1])
            self.recordings[key] = Recording(
                name, Path(tape.path), self.rate, heard.duration, tape.load, heard.samples
            )
            self.digests[key] = heard.digest
        for row, digest in zip(rows, heard.spans, strict=True):
            if digest is None:
                self.silent.append(row)
            else:
                self.hashes[row] = digest
