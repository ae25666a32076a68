"""Takes a sample of a corpus, and has its audio checked."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from featqual.components.arrays import Array
from featqual.components.recording import Recording
from featqual.components.table import Column, Table
from featqual.components.wording import listed
from featqual.corpus.check import AudioCheck, NoAudioCheck
from featqual.corpus.check.band import SPEECH_RATE, empty_band_cautions, high_classes
from featqual.corpus.find import Settings
from featqual.corpus.read import Corpus
from featqual.corpus.read.columns import spare_name, visible_columns
from featqual.corpus.read.timing import speech_in_seconds
from featqual.corpus.sample import Sample
from featqual.corpus.sampling import class_queues, rank_in_group, take_usable
from featqual.corpus.split import session_cautions, shared_speaker_cautions, split_sides, tested_rows
from featqual.execution.workers import Workers


class Sampler:
    """Takes each class's share of a corpus, and replaces what the audio shows to be unusable.

    It takes enough for `sets` samples, and leaves out a class with fewer than `least` usable instances.
    `keep_all` keeps copies and overlapping windows.
    """

    def __init__(
        self,
        corpus: Corpus,
        workers: Workers,
        *,
        split: str = "speaker",
        sets: int = 1,
        least: int = 1,
        keep_all: bool = False,
    ) -> None:
        self.corpus = corpus
        self.split = split
        self.rate = _common_rate(corpus)
        self.check = _audio_check(corpus, workers, self.rate, keep_all)
        self.usable = np.ones(len(corpus.table), bool)
        """False for the rows that are known to be unusable."""
        self._high_classes: list[str] | None = None
        """Those whose sound lies above speech. The first sample decides, so that all are heard alike."""

        per_class = corpus.settings.per_class
        quota = len(corpus.table) if per_class == "all" else sets * per_class
        taken = take_usable(class_queues(corpus.table, corpus.settings.seed), quota, self.check.usable)
        self._record_faults()
        is_unknown = corpus.table.text("label").among(corpus.unknown)
        self.rows_by_class = [rows for rows in taken if len(rows) >= least or is_unknown[rows].any()]
        self.rows = np.concatenate([np.empty(0, int), *self.rows_by_class])

        too_few = np.setdiff1d(np.concatenate(taken), self.rows)
        corpus.list_dropped(corpus.ids(too_few), f"its class has fewer than {least} instances")
        self.usable[too_few] = False

    def sample(self, rows: Array) -> Sample:
        """The sample of these usable rows of the corpus's table, with their recordings."""
        corpus = self.corpus
        rows = np.sort(rows)
        table = corpus.table[rows]
        # Recordings always differ from one another, so that is nothing to warn of.
        sides = split_sides(table, "instance" if self.split == "recording" else self.split)
        checked = self.check.finish(rows, sides)
        instances = _instances(checked.instances, corpus.ids(rows))
        available = int(self.usable.sum())
        sample = sample_without_audio(corpus, rows, instances, self.split, available)
        sample = replace(
            sample,
            rate=self.rate if corpus.has_audio else 0,
            recordings=_with_names(checked.recordings, table, corpus.settings),
            digests=checked.digests,
            unknown_spans=_unknown_spans(corpus, table),
            notes=sample.notes + checked.notes,
            options=sample.options | {"rate": self.rate if corpus.has_audio else corpus.settings.rate},
            cautions=sample.cautions + checked.cautions,
            make_labelled=None if len(rows) == available else lambda: self._all_labelled,
        )
        # A typed rate is the band that the user wants.
        if corpus.needs_audio and not corpus.settings.rate and checked.high_shares is not None:
            return self._with_band(sample, checked.high_shares)
        return sample

    def _with_band(self, sample: Sample, high_shares: Array) -> Sample:
        """With `speech_rate` set in its recordings, unless some class needs the whole band."""
        if self._high_classes is None:
            label = sample.instances.text("label")
            if self.corpus.has_sentences:  # one shrill sentence is no class of sound
                label = Column.full(len(label), "the sentences")
            self._high_classes = high_classes(label, high_shares)
        if self._high_classes:
            names = listed(self._high_classes, 5)
            note = f"Over half the energy of {names} lies above {SPEECH_RATE / 2000:g} kHz."
            return replace(sample, notes=[*sample.notes, note])
        recordings = list(sample.recordings.values())
        if self.rate > SPEECH_RATE:
            for recording in recordings:
                recording.speech_rate = SPEECH_RATE
        return replace(sample, cautions=sample.cautions + empty_band_cautions(recordings))

    @cached_property
    def _all_labelled(self) -> Sample:
        """Every usable instance of the sampled classes. The audio of the rest is checked only now."""
        label = self.corpus.table.text("label")
        kept = self.usable & label.among(label[self.rows].counts().keys() - self.corpus.unknown)
        kept &= self.check.usable(np.setdiff1d(np.flatnonzero(kept), self.rows))
        self._record_faults()
        self.corpus.refuse_bad_files()
        return replace(self.sample(np.flatnonzero(kept)), make_labelled=None)

    def _record_faults(self) -> None:
        """Tell the corpus of the bad files and unusable rows that the check has found since the last call."""
        corpus, faults = self.corpus, self.check.faults
        corpus.add_bad_files(self.check.bad_files)
        for row, (reason, original) in sorted(faults.items()):
            if self.usable[row]:
                detail = "" if original is None else f" of {corpus.ids(np.array([original]))[0]}"
                corpus.list_dropped(corpus.ids(np.array([row])), reason, detail)
        self.usable[list(faults)] = False
        self.usable &= ~corpus.table.text("audio").among(corpus.bad_files)


def sample_without_audio(corpus: Corpus, rows: Array, instances: Table, split: str, available: int) -> Sample:
    """The sample of these rows of a corpus, with no recordings. `instances` is the table that it holds."""
    settings, table = corpus.settings, corpus.table[rows]
    asked_split = "speaker" if settings.split.lower() == "speaker" and not corpus.speaker_is_label else split
    label = instances.text("label")
    is_unknown, blank = label.among(corpus.unknown), Column.full(len(label))
    if is_unknown.any():
        name = spare_name(instances, "unknown") if "unknown" in instances.columns else "unknown"
        columns = {"label": label.replaced(is_unknown, blank), name: label.replaced(~is_unknown, blank)}
        instances = instances.with_columns(**columns)
    population = corpus.of_classes(corpus.table)
    split_cautions = session_cautions if corpus.speaker_is_label else shared_speaker_cautions
    options_in_force = {
        "reader": settings.reader or settings.corpus_reader.name,
        "tier": corpus.tier or None,
        "time_unit": corpus.time_unit,
        "split": split,
    }
    return Sample(
        name=settings.name,
        synthetic=settings.corpus_reader.synthetic,
        rate=0,
        instances=instances,
        recordings={},
        digests={},
        available=available,
        dropped=list(corpus.dropped),
        left_out=dict(corpus.left_out),
        speaker_source=corpus.speaker_source,
        tier=corpus.tier,
        notes=list(corpus.notes),
        options=settings.options() | options_in_force,
        cautions=[*corpus.cautions, *split_cautions(table, asked_split)],
        split=split,
        tested=tested_rows(table),
        as_published=settings.corpus_reader.as_published,
        aligned=corpus.aligned,
        unknown=list(label[is_unknown].counts()),
        speaker_is_label=corpus.speaker_is_label,
        population=Table({name: population.text(name) for name in ("label", "speaker", "recording")}),
    )


def _unknown_spans(corpus: Corpus, sampled: Table) -> dict[str, Array]:
    """`Sample.unknown_spans`. Those that were not sampled count too, since they lie in the same audio."""
    if not corpus.unknown:
        return {}
    with_classes = corpus.of_classes(sampled).text("recording").counts()
    table = corpus.table
    table = table[table.text("label").among(corpus.unknown) & table.text("recording").among(with_classes)]
    spans = np.column_stack([table.numbers("start"), table.numbers("end")])
    return {name: spans[rows] for name, rows in table.text("recording").groups().items()}


def _audio_check(corpus: Corpus, workers: Workers, rate: int, keep_all: bool) -> AudioCheck | NoAudioCheck:
    settings = corpus.settings
    as_published = settings.corpus_reader.as_published
    table = corpus.table.with_columns(end=corpus.ends)
    # Audio that is there is checked even if no front end hears it, so that all get the same sample.
    decodes = corpus.needs_audio or (corpus.has_audio and not as_published)
    if not decodes:
        return NoAudioCheck(table, rate, as_published=as_published)
    return AudioCheck(
        table,
        speech_in_seconds(corpus),
        settings.decoder,
        workers,
        rate=rate,
        keep_all=keep_all,
        as_published=as_published,
        min_duration=settings.min_duration,
    )


def _instances(table: Table, ids: list[str]) -> Table:
    """The ids, the columns that users can name, and each duration as the check left it."""
    columns = {name: table.columns.get(name, table.text(name)) for name in visible_columns(table)}
    duration = (table.numbers("end") - table.numbers("start")).round(7)
    return Table({"id": _unique_ids(ids), **columns, "duration": duration})


def _unique_ids(ids: list[str]) -> Column:
    """A stretch that has two labels is two instances, so the second gets " (2)" after its id."""
    column = Column.of(ids)
    if len(column.names) == len(ids):
        return column
    ranked = zip(ids, rank_in_group(column.codes).tolist(), strict=True)
    return Column.of(f"{name} ({rank + 1})" if rank else name for name, rank in ranked)


def _with_names(recordings: dict[str, Recording], table: Table, settings: Settings) -> dict[str, Recording]:
    """With the names that the corpus gives them and their stretches, under which features may be stored."""
    files = table[table.text("recording").firsts()]
    paths = files.text("audio").texts()
    segments_by_path = defaultdict(list)
    for segment in settings.corpus_reader.names(settings.source, paths):
        segments_by_path[segment.audio].append(segment)
    for name, path in zip(files.text("recording").texts(), paths, strict=True):
        recording = recordings[name]
        recording.listed_in = Path(settings.source.path)
        recording.names = tuple(
            (segment.label, segment.start, segment.end)
            for segment in segments_by_path[path]
            if not recording.channel or segment.channel in (0, recording.channel)
        )
    return recordings


def _common_rate(corpus: Corpus) -> int:
    """`--rate`, or else the lowest of the files' rates. Any resampling is noted for the report."""
    rates = np.unique(corpus.table.numbers("file_rate")).tolist()
    lowest = rates[0]
    rate = corpus.settings.rate or int(lowest)
    if not corpus.needs_audio:
        return rate
    file_rates = listed(f"{file_rate} Hz" for file_rate in rates)
    if len(rates) > 1:
        corpus.notes.append(f"Sample rates are mixed ({file_rates}), so all audio is at {rate} Hz.")
        if rate > lowest:
            corpus.notes.append(f"Above {lowest} Hz, classes may differ by their bandwidth alone.")
    elif rate != lowest:
        corpus.notes.append(f"The audio was resampled from {file_rates} to {rate} Hz.")
    return rate
