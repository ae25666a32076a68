"""Takes a sample of a corpus, and has its audio checked."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property

import numpy as np

from featqual.components.arrays import Array
from featqual.components.recording import Recording
from featqual.components.table import Column, Table
from featqual.components.wording import listed
from featqual.corpus.check import AudioCheck
from featqual.corpus.find import Settings
from featqual.corpus.read import Corpus
from featqual.corpus.read.columns import visible_columns
from featqual.corpus.read.timing import speech_in_seconds
from featqual.corpus.sample import Sample
from featqual.corpus.sampling import queues, take, turns
from featqual.corpus.split import shared_speakers, sides
from featqual.corpus.without_audio import NoAudioCheck
from featqual.execution.workers import Workers


class Sampler:
    """Takes each class's share of a corpus, and replaces what the audio shows to be unusable."""

    def __init__(
        self,
        corpus: Corpus,
        workers: Workers | None,
        *,
        split: str = "speaker",
        sets: int = 1,
        least: int = 1,
        keep_all: bool = False,
    ) -> None:
        settings, published = corpus.settings, corpus.settings.corpus_reader.as_published
        self.corpus, self.split, self.rate = corpus, split, _common_rate(corpus)
        table = corpus.table.with_columns(end=corpus.ends)
        self.check: AudioCheck | NoAudioCheck
        # Audio that is there is checked even if no front end hears it, so that all get the same sample.
        if workers and (corpus.needs_audio or (corpus.has_audio and not published)):
            self.check = AudioCheck(
                table,
                speech_in_seconds(corpus),
                settings.decoder,
                workers,
                rate=self.rate,
                keep_all=keep_all,
                as_published=published,
                min_duration=settings.min_duration,
            )
        else:
            self.check = NoAudioCheck(table, self.rate, as_published=published)
        self.usable = np.ones(len(table), bool)
        """False for the rows that are known not to be."""
        quota = len(table) if settings.per_class == "all" else sets * settings.per_class
        taken = take(queues(table, settings.seed), quota, self.check.usable)
        self._list_faults()
        self.taken = [rows for rows in taken if len(rows) >= least]
        self.rows = np.concatenate([np.empty(0, int), *self.taken])
        too_few = np.setdiff1d(np.concatenate(taken), self.rows)
        corpus.list_dropped(corpus.ids(too_few), f"its class has fewer than {least} instances")
        self.usable[too_few] = False

    def _list_faults(self) -> None:
        """Those that the check has found since the last call."""
        corpus = self.corpus
        for path in sorted(self.check.bad_files.keys() - corpus.bad_files):
            corpus.add_bad_file(path, self.check.bad_files[path])
        for row, (reason, original) in sorted(self.check.faults.items()):
            if self.usable[row]:
                own, *other = corpus.ids(np.array([row] if original is None else [row, original]))
                corpus.list_dropped([own], reason, "".join(f" of {each}" for each in other))
        self.usable[list(self.check.faults)] = False
        self.usable &= ~corpus.table.text("audio").among(corpus.bad_files)

    @cached_property
    def _of_all(self) -> Sample:
        label = self.corpus.table.text("label")
        wanted = self.usable & label.among(label[self.rows].counts())
        wanted &= self.check.usable(np.setdiff1d(np.flatnonzero(wanted), self.rows))
        self._list_faults()
        self.corpus.refuse_bad_files()
        return replace(self.sample(np.flatnonzero(wanted)), of_all=None)

    def sample(self, rows: Array) -> Sample:
        corpus, settings, rows = self.corpus, self.corpus.settings, np.sort(rows)
        own = corpus.table[rows]
        # Recordings always differ from one another, so that is nothing to warn of.
        checked = self.check.finish(rows, sides(own, "instance" if self.split == "recording" else self.split))
        table = checked.instances
        duration = (table.numbers("end") - table.numbers("start")).round(7)
        columns = {name: table.columns.get(name, table.text(name)) for name in visible_columns(table)}
        instances = Table({"id": _distinct(corpus.ids(rows)), **columns, "duration": duration})
        sample = sample_from(corpus, rows, instances, self.split, int(self.usable.sum()))
        return replace(
            sample,
            rate=self.rate if corpus.has_audio else 0,
            recordings=_with_names(checked.recordings, own, settings),
            digests=checked.digests,
            notes=sample.notes + checked.notes,
            options=sample.options | {"rate": self.rate if corpus.has_audio else settings.rate},
            cautions=sample.cautions + checked.cautions,
            of_all=None if len(rows) == self.usable.sum() else lambda: self._of_all,
        )


def sample_from(corpus: Corpus, rows: Array, instances: Table, split: str, available: int) -> Sample:
    """The sample of these rows of a corpus, with no audio. `instances` is their table as it is kept."""
    settings, table = corpus.settings, corpus.table[rows]
    asked_split = "speaker" if settings.split.lower() == "speaker" else split
    in_force = {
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
        options=settings.options() | in_force,
        cautions=[*corpus.cautions, *shared_speakers(table, asked_split)],
        split=split,
        tested=table.numbers("_tested") if "_tested" in table.columns else None,
        as_published=settings.corpus_reader.as_published,
    )


def _distinct(ids: list[str]) -> Column:
    """A stretch that has two labels is two instances."""
    column = Column.of(ids)
    if len(column.names) == len(ids):
        return column
    numbered = zip(ids, turns(column.codes).tolist(), strict=True)
    return Column.of(f"{each} ({turn + 1})" if turn else each for each, turn in numbered)


def _with_names(recordings: dict[str, Recording], table: Table, settings: Settings) -> dict[str, Recording]:
    """With the names that the corpus gives them and their stretches, under which features may be stored."""
    files, named = table[table.text("recording").firsts()], defaultdict(list)
    for each in settings.corpus_reader.names(settings.source, files.text("audio").texts()):
        named[each.audio].append(each)
    for name, path in zip(files.text("recording").texts(), files.text("audio").texts(), strict=True):
        channel = recordings[name].channel
        fitting = (each for each in named[path] if not channel or each.channel in (0, channel))
        recordings[name].names = tuple((each.label, each.start, each.end) for each in fitting)
    return recordings


def _common_rate(corpus: Corpus) -> int:
    rates = np.unique(corpus.table.numbers("file_rate")).tolist()
    rate = corpus.settings.rate or int(rates[0])
    if not corpus.needs_audio:
        return rate
    named = listed(f"{each} Hz" for each in rates)
    if len(rates) > 1:
        corpus.notes.append(f"Sample rates are mixed ({named}), so all audio is at {rate} Hz.")
    elif rate != rates[0]:
        corpus.notes.append(f"The audio was resampled from {named} to {rate} Hz.")
    if len(rates) > 1 and rate > rates[0]:
        corpus.notes.append(f"Above {rates[0]} Hz, classes may differ by their bandwidth alone.")
    return rate
