"""Decodes the recordings that a sample needs, and remembers what they show of the table's rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from featqual.components.arrays import Array, batch_slices
from featqual.components.errors import InputError
from featqual.components.recording import Recording
from featqual.components.table import Column, Table
from featqual.components.wording import counted, listed
from featqual.corpus.check.confounds import confound_cautions
from featqual.corpus.check.copies import between_speakers
from featqual.corpus.check.examination import Examined, Sound, Span, examine
from featqual.corpus.check.heard import change_notes, digest_of, recording_of
from featqual.corpus.check.origins import surplus_windows, with_origins
from featqual.corpus.check.search import CopySearch
from featqual.corpus.check.track import Track, tracks_of
from featqual.execution.workers import Workers
from featqual.reading.reader import CorpusReader

MOST_HELD = 32_000_000
"""Samples kept in memory for the feature stage, at four bytes each."""
BATCH_SAMPLES = 500_000
"""About how many samples one task decodes."""
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Checked:
    """The checked rows of a sample, with their recordings and those recordings' hashes by id."""

    instances: Table
    """With `start` and `end` inside the unpadded audio, and with `origin` where some share their sound."""
    recordings: dict[str, Recording]
    digests: dict[str, str]
    cautions: list[str]
    notes: list[str]
    high_shares: Array | None = None
    """Each instance's `Sound.high_share`."""


class AudioCheck:
    """Checks rows as they are asked for, so that only the audio which a sample needs is decoded.

    `table` holds every candidate instance, and `speech` every label but silence, by recording and time.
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
        self.table = table
        self.speech = speech
        self.reader = reader
        self.workers = workers
        self.rate = rate
        self.keep_all = keep_all or as_published
        self.as_published = as_published
        self.min_duration = -np.inf if as_published else min_duration
        self.bad_files: dict[str, InputError] = {}
        """By path: why it cannot be decoded."""

        self._unusable: dict[int, str] = {}
        """By row: why it is left out."""
        if not self.keep_all:
            self._unusable = dict.fromkeys(surplus_windows(table), "overlaps the window before it")
        self._is_checked = np.zeros(len(table), bool)
        self._is_checked[list(self._unusable)] = True
        self._times = np.column_stack([table.numbers("start"), table.numbers("end")])
        """Each row's start and end, which lose any padding once the row is checked."""
        self._examined: dict[str, Examined] = {}
        """By recording."""
        self._sounds: dict[int, Sound] = {}
        """By row, for those that passed."""
        self._search = CopySearch(table, workers)
        self._rows_asked = 0
        self._samples_decoded = 0.0

    @property
    def faults(self) -> dict[int, tuple[str, int | None]]:
        """By row: why it is left out, and the row of which it is a copy."""
        copies = {row: ("duplicate", original) for row, original in self._search.copies.originals.items()}
        return {**{row: (reason, None) for row, reason in self._unusable.items()}, **copies}

    def usable(self, rows: Array) -> Array:
        """Check these rows too. Returns a mask of all that pass so far, which a later call may shrink."""
        self._rows_asked += len(rows)
        unchecked = rows[~self._is_checked[rows]]
        while len(unchecked):
            self._check_rows(unchecked)
            if self.keep_all:
                break
            self._search.update(self._sounds, self._examined, self._times)
            unchecked = self._search.rows_to_check(self._is_checked, self._rows_asked)
        usable = np.zeros(len(self.table), bool)
        usable[list(self._sounds)] = True
        usable[list(self._search.copies.originals)] = False
        return usable

    def finish(self, rows: Array, sides: Column | None) -> Checked:
        """What is known of these usable rows, which rise. `sides` is each one's side of the user's split."""
        table = self.table[rows].with_columns(start=self._times[rows, 0], end=self._times[rows, 1])
        if not self.as_published:
            table = with_origins(table, self._pairs_sharing_audio(rows))
        names, recording_of_row = table.text("recording").known()
        scans = [self._examined[name].scan for name in names]

        cautions = self._shared_speaker_cautions(table)
        confounds = partial(confound_cautions, [scan.traits for scan in scans], recording_of_row)
        cautions += confounds(table.text("label"), "The recordings of the class {}")
        if sides:
            cautions += confounds(sides, "The recordings on the split's '{}' side")

        speech = np.column_stack([self.speech.numbers("start"), self.speech.numbers("end")])
        speech_rows = self.speech.text("recording").groups()
        recordings, digests = {}, {}
        for name, scan in zip(names, scans, strict=True):
            held = self._examined[name].samples
            recordings[name] = recording_of(name, scan, held, speech[speech_rows.get(name, [])])
            digests[name] = digest_of(scan)
        notes = [*change_notes(scans), *_origin_notes(table, self.table[rows])]
        high_shares = np.array([self._sounds[row].high_share for row in rows.tolist()])
        return Checked(table, recordings, digests, cautions, notes, high_shares)

    def _check_rows(self, rows: Array) -> None:
        """Decode the recordings of these rows, and record what each row holds."""
        self._is_checked[rows] = True
        table = self.table[rows]
        places_by_recording = table.text("recording").groups()
        files = table[table.text("recording").firsts()]
        # A header's length may be a little short of the audio, so an end there means the audio's own.
        spans = self._times[rows]
        spans[spans[:, 1] >= table.numbers("file_duration") - TOLERANCE, 1] = np.inf
        tasks = [
            (track, spans[places].tolist())
            for track, places in zip(
                tracks_of(files, self.reader, self.rate), places_by_recording.values(), strict=True
            )
        ]
        answers = self._examine(tasks, files)
        for name, (track, times), examined in zip(places_by_recording, tasks, answers, strict=True):
            if isinstance(examined, InputError):
                self.bad_files[track.path] = examined
                continue
            self._examined.setdefault(name, examined)
            audio_start = examined.scan.track.first / track.file_rate
            audio_end = examined.scan.track.last / track.file_rate
            recording_rows = rows[places_by_recording[name]].tolist()
            for row, (start, end), sound in zip(recording_rows, times, examined.sounds, strict=True):
                self._record_row(row, max(start, audio_start), min(end, audio_end), sound)

    def _examine(
        self, tasks: list[tuple[Track, list[Span]]], files: Table
    ) -> Iterator[Examined | InputError]:
        """`examine` on the workers, in batches. `files` has a row for each task."""
        durations = files.numbers("file_duration")
        self._samples_decoded += durations.sum() * self.rate
        hold = self.workers.local and self._samples_decoded <= MOST_HELD
        samples = durations * files.numbers("file_rate")
        batches = [tasks[batch] for batch in batch_slices(samples, BATCH_SAMPLES)]
        examine_batch = partial(examine, hold=hold, as_published=self.as_published)
        answers = self.workers.map(examine_batch, batches, total=len(batches), description="Decoding")
        return chain.from_iterable(answers)

    def _record_row(self, row: int, start: float, end: float, sound: Sound | None) -> None:
        self._times[row] = start, end
        if sound is None:
            self._unusable[row] = "all-zero audio"
        elif end - start < self.min_duration - TOLERANCE:
            self._unusable[row] = f"shorter than {self.min_duration:g} s"
        else:
            self._sounds[row] = sound

    def _shared_speaker_cautions(self, table: Table) -> list[str]:
        speaker = table.text("speaker")
        present = set(speaker.codes.tolist())
        shared = self._search.copies.pairs() + self._search.speed_pairs
        pairs = [
            f"{speaker.names[one]} with {speaker.names[other]} ({counted(len(copies), 'instance')})"
            for (one, other), copies in between_speakers(self.table, shared).items()
            if one in present and other in present
        ]
        advice = "If they are one person, errors are too low: give them one name, or use --exclude-speakers."
        return [f"Some speakers share audio: {listed(pairs, 4)}. {advice}"] if pairs else []

    def _pairs_sharing_audio(self, rows: Array) -> list[tuple[int, int]]:
        """Pairs of places among these rows that share audio, if only with the same row outside them."""
        place_of_row = {row: place for place, row in enumerate(rows.tolist())}
        pairs = []
        for one, other in self._search.copies.related:
            # A row outside them takes the place of its partner, and so links that one to its next partner.
            if one in place_of_row:
                pairs.append((place_of_row[one], place_of_row.setdefault(other, place_of_row[one])))
            elif other in place_of_row:
                place_of_row[one] = place_of_row[other]
                pairs.append((place_of_row[one], place_of_row[other]))
        return pairs


def _origin_notes(checked: Table, unchecked: Table) -> list[str]:
    linked = int(checked.text("origin").where(bool).sum() - unchecked.text("origin").where(bool).sum())
    if linked:
        return [f"{linked:,} instances share audio with others, and are not tested against those."]
    return []
