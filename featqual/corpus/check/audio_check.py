"""Decodes the recordings that a sample needs, and remembers what they show of the table's rows."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.recording import Recording
from featqual.components.table import Column, Table
from featqual.components.wording import counted, listed
from featqual.corpus.check.confounds import confounds
from featqual.corpus.check.copies import Copies, find_copies
from featqual.corpus.check.examination import Examined, Sound, examine
from featqual.corpus.check.origins import surplus_windows, with_origins
from featqual.corpus.check.scan import Scan
from featqual.corpus.check.track import Track
from featqual.execution.workers import Workers
from featqual.reading.reader import CorpusReader

MOST_HELD = 32_000_000
"""Samples kept in memory for the feature stage, at four bytes each."""
BATCH_SAMPLES = 500_000
MOST_FOLLOWED = 10
"""How many times the sample's size may be decoded, in search of the originals of a speaker's copies."""
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Checked:
    instances: Table
    """With `start` and `end` inside the unpadded audio, and with `origin` where some share their sound."""
    recordings: dict[str, Recording]
    digests: dict[str, str]
    cautions: list[str]
    notes: list[str]


class AudioCheck:
    """`table` holds every candidate instance, and `speech` every label but silence, by recording and time.

    `keep_all` keeps copies and overlaps. `as_published` leaves the instances exactly as they are.
    """

    def __init__(
        self,
        table: Table,
        speech: Table,
        reader: CorpusReader,
        workers: Workers,
        *,
        rate: int,
        keep_all: bool = False,
        as_published: bool = False,
        min_duration: float = 0.0,
    ) -> None:
        self.table, self.speech, self.reader, self.workers, self.rate = table, speech, reader, workers, rate
        self.keep_all, self.as_published = keep_all or as_published, as_published
        self.min_duration = -np.inf if as_published else min_duration
        self.bad_files: dict[str, InputError] = {}
        surplus = () if self.keep_all else surplus_windows(table)
        self._unusable = dict.fromkeys(surplus, "overlaps the window before it")
        self._seen = np.zeros(len(table), bool)
        self._seen[list(self._unusable)] = True
        self._times = np.c_[table.numbers("start"), table.numbers("end")]
        self._examined: dict[str, Examined] = {}
        self._sounds: dict[int, Sound] = {}
        self._copies = Copies()
        self._asked = 0
        self._decoded = 0.0

    @property
    def faults(self) -> dict[int, tuple[str, int | None]]:
        """By row: why it is left out, and the row of which it is a copy."""
        copies = {row: ("duplicate", original) for row, original in self._copies.originals.items()}
        return {**{row: (reason, None) for row, reason in self._unusable.items()}, **copies}

    def usable(self, rows: Array) -> Array:
        """Check these rows too. Gives a mask of all that are sound so far, which a later call may shrink."""
        self._asked += len(rows)
        while len(rows := rows[~self._seen[rows]]):
            self._decode(rows)
            if not self.keep_all:
                self._copies = find_copies(self.table, self._sounds)
                rows = self._rows_of_copied_speakers()
        usable = np.zeros(len(self.table), bool)
        usable[list(self._sounds)] = True
        usable[list(self._copies.originals)] = False
        return usable

    def finish(self, rows: Array, sides: Column | None) -> Checked:
        """These usable rows, in order. `sides` is each one's side of a split that the user chose."""
        table = self.table[rows].with_columns(start=self._times[rows, 0], end=self._times[rows, 1])
        names, codes = table.text("recording").known()
        scans = [self._examined[name].scan for name in names]
        if not self.as_published:
            table = with_origins(table, self._related(rows))
        speech = np.c_[self.speech.numbers("start"), self.speech.numbers("end")]
        spoken = self.speech.text("recording").groups()
        described = [each.traits for each in scans]
        cautions = [
            *self._shared_speakers(table),
            *confounds(described, codes, table.text("label"), "The recordings of the class {}"),
            *(confounds(described, codes, sides, "The recordings on the split's '{}' side") if sides else ()),
        ]
        return Checked(
            table,
            {name: _recording(name, self._examined[name], speech[spoken.get(name, [])]) for name in names},
            {
                name: f"{each.digest.hex()}-{each.track.file_rate}"
                for name, each in zip(names, scans, strict=True)
            },
            cautions,
            self._notes(table, self.table[rows], scans),
        )

    def _decode(self, rows: Array) -> None:
        self._seen[rows] = True
        table = self.table[rows]
        groups = table.text("recording").groups()
        files = table[np.array([own[0] for own in groups.values()])]
        rates, durations = files.numbers("file_rate"), files.numbers("file_duration")
        self._decoded += durations.sum() * self.rate
        hold = self.workers.local and self._decoded <= MOST_HELD
        # A header's length may be a little short of the audio, so an end there means the audio's own.
        spans = self._times[rows]
        spans[spans[:, 1] >= table.numbers("file_duration") - TOLERANCE, 1] = np.inf
        sources = files.text("audio").texts(), files.numbers("channel").tolist(), rates.tolist()
        tasks = [
            (Track(self.reader, path, channel or None, rate, self.rate), spans[own].tolist())
            for path, channel, rate, own in zip(*sources, groups.values(), strict=True)
        ]
        firsts = np.flatnonzero(np.diff(np.cumsum(durations * rates) // BATCH_SAMPLES, prepend=-1))
        batches = [tasks[first:last] for first, last in zip(firsts, [*firsts[1:], None], strict=True)]
        task = partial(examine, hold=hold, as_published=self.as_published)
        answers = self.workers.map(task, batches, total=len(batches), description="Decoding")
        flat = (answer for batch in answers for answer in batch)
        for (name, own), (track, times), found in zip(groups.items(), tasks, flat, strict=True):
            if isinstance(found, InputError):
                self.bad_files[track.path] = found
                continue
            self._examined.setdefault(name, found)
            first, last = (each / track.file_rate for each in (found.scan.track.first, found.scan.track.last))
            for row, (start, end), sound in zip(rows[own].tolist(), times, found.sounds, strict=True):
                self._remember(row, max(start, first), min(end, last), sound)

    def _remember(self, row: int, start: float, end: float, sound: Sound | None) -> None:
        self._times[row] = start, end
        if sound is None:
            self._unusable[row] = "all-zero audio"
        elif end - start < self.min_duration - TOLERANCE:
            self._unusable[row] = f"shorter than {self.min_duration:g} s"
        else:
            self._sounds[row] = sound

    def _rows_of_copied_speakers(self) -> Array:
        """Where one speaker's audio is another's, more of it may be, with originals that were not drawn."""
        copied = [original for original, _ in self._copies.between_speakers(self.table)]
        rows = np.flatnonzero(np.isin(self.table.text("speaker").codes, copied) & ~self._seen)
        return rows if self._seen.sum() + len(rows) <= MOST_FOLLOWED * self._asked else rows[:0]

    def _shared_speakers(self, table: Table) -> list[str]:
        speaker = table.text("speaker")
        present = set(speaker.codes.tolist())
        pairs = [
            f"{speaker.names[one]} with {speaker.names[other]} ({counted(len(copies), 'instance')})"
            for (one, other), copies in self._copies.between_speakers(self.table).items()
            if one in present and other in present
        ]
        advice = "If they are one person, errors are too low: give them one name, or use --exclude-speakers."
        return [f"Some speakers share audio: {listed(pairs, 4)}. {advice}"] if pairs else []

    def _related(self, rows: Array) -> list[tuple[int, int]]:
        """Pairs of places among these rows that share audio, if only with the same row outside them."""
        place = {row: index for index, row in enumerate(rows.tolist())}
        pairs = []
        for one, other in self._copies.related:
            if known := [place[row] for row in (one, other) if row in place]:
                pairs.append((place.setdefault(one, known[0]), place.setdefault(other, known[0])))
        return pairs

    def _notes(self, table: Table, before: Table, scans: list[Scan]) -> list[str]:
        padded = sum(each.traits.padding > 0 for each in scans)
        cancelling = sum(each.cancels for each in scans)
        linked = int(table.text("origin").where(bool).sum() - before.text("origin").where(bool).sum())
        notes = {
            f"Digital silence was cut from the edges of {counted(padded, 'recording')}.": padded,
            f"One channel is used of {counted(cancelling, 'recording')} whose channels cancel.": cancelling,
            f"{linked:,} instances share audio with others, and are not tested against those.": linked,
        }
        return [note for note, count in notes.items() if count]


def _recording(name: str, found: Examined, speech: Array) -> Recording:
    track, duration = found.scan.track, found.scan.length / found.scan.track.file_rate
    return Recording(
        name,
        Path(track.path),
        track.rate,
        duration,
        track.load,
        found.samples,
        start=track.first / track.file_rate,
        stop=track.last / track.file_rate,
        speech=np.minimum(speech, duration),
        load_part=track.load_part,
        channel=track.channel,
    )
