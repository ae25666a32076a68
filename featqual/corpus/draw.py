"""From a corpus's settings to a checked sample."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.recording import Recording
from featqual.components.table import Column, Table
from featqual.components.wording import listed
from featqual.corpus.check import AudioCheck
from featqual.corpus.find import Settings
from featqual.corpus.read import Corpus, read_corpus
from featqual.corpus.read.columns import visible_columns
from featqual.corpus.read.timing import speech_in_seconds
from featqual.corpus.sample import Sample
from featqual.corpus.sampling import deal, queues, take, turns
from featqual.corpus.split import apply_split, shared_speakers, sides
from featqual.corpus.without_audio import NoAudioCheck
from featqual.execution.pool import Pool


def draw(settings: Settings, pool: Pool, *, sets: int = 1, needs_audio: bool = True) -> list[Sample]:
    """Disjoint samples with the same classes, of up to `per_class` instances each."""
    # A published list keeps even a class of one, which can still be another's rival.
    least = 1 if settings.corpus_reader.as_published and sets == 1 else 2 * sets
    corpus = read_corpus(settings, pool, least=least, needs_audio=needs_audio)
    _require_classes(corpus, corpus.table, 2)
    split = apply_split(corpus)
    by_speaker = split == "speaker" and not (settings.train or settings.test)
    _require_classes(corpus, corpus.table, 2, by_speaker)
    _refuse_long_instances(corpus)
    sampler = Sampler(corpus, pool, needs_audio, split=split, sets=sets, least=least)
    _require_classes(corpus, corpus.table[sampler.rows], 2, by_speaker)
    corpus.refuse_bad_files()
    shares = zip(*(deal(corpus.table, rows, sets) for rows in sampler.taken), strict=True)
    return [sampler.sample(np.concatenate(share)) for share in shares]


def every_recording(settings: Settings, pool: Pool, *, needs_audio: bool = True) -> Sample:
    """All usable instances, however few their classes. Copies stay, since a run may need either."""
    corpus = read_corpus(settings, pool, least=1, needs_audio=needs_audio)
    _require_classes(corpus, corpus.table, 1)
    sampler = Sampler(corpus, pool, needs_audio, keep_all=True)
    _require_classes(corpus, corpus.table[sampler.rows], 1)
    corpus.refuse_bad_files()
    return sampler.sample(sampler.rows)


class Sampler:
    """Takes each class's share of a corpus, and replaces what the audio shows to be unusable."""

    def __init__(
        self,
        corpus: Corpus,
        pool: Pool,
        needs_audio: bool,
        *,
        split: str = "speaker",
        sets: int = 1,
        least: int = 1,
        keep_all: bool = False,
    ) -> None:
        settings, published = corpus.settings, corpus.settings.corpus_reader.as_published
        self.corpus, self.split, self.rate = corpus, split, _common_rate(corpus, needs_audio)
        table = corpus.table.with_columns(end=corpus.ends)
        self.check: AudioCheck | NoAudioCheck
        if needs_audio or (corpus.has_audio and not published):
            self.check = AudioCheck(
                table,
                speech_in_seconds(corpus),
                settings.decoder,
                pool,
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
        checked = self.check.finish(rows, sides(corpus.table[rows], self.split))
        table, own = checked.instances, corpus.table[rows]
        duration = (table.numbers("end") - table.numbers("start")).round(7)
        columns = {name: table.columns.get(name, table.text(name)) for name in visible_columns(table)}
        in_force = {
            "reader": settings.reader or settings.corpus_reader.name,
            "tier": corpus.tier or None,
            "time_unit": corpus.time_unit,
            "rate": self.rate,
            "split": self.split,
        }
        return Sample(
            name=settings.name,
            synthetic=settings.corpus_reader.synthetic,
            rate=self.rate,
            instances=Table({"id": _distinct(corpus.ids(rows)), **columns, "duration": duration}),
            recordings=_with_names(checked.recordings, own, settings),
            digests=checked.digests,
            available=int(self.usable.sum()),
            dropped=list(corpus.dropped),
            left_out=dict(corpus.left_out),
            speaker_source=corpus.speaker_source,
            tier=corpus.tier,
            notes=[*corpus.notes, *checked.notes],
            options=settings.options() | in_force,
            cautions=[*corpus.cautions, *shared_speakers(own, self.split), *checked.cautions],
            split=self.split,
            tested=own.numbers("_tested") if "_tested" in own.columns else None,
            as_published=settings.corpus_reader.as_published,
            of_all=None if len(rows) == self.usable.sum() else lambda: self._of_all,
        )


def _distinct(ids: list[str]) -> Column:
    """A stretch that has two labels is two instances."""
    column = Column.of(ids)
    if len(column.names) == len(ids):
        return column
    return Column.of(
        f"{each} ({turn + 1})" if turn else each
        for each, turn in zip(ids, turns(column.codes).tolist(), strict=True)
    )


def _with_names(recordings: dict[str, Recording], table: Table, settings: Settings) -> dict[str, Recording]:
    """With the names that the corpus gives them and their stretches, under which features may be stored."""
    named = defaultdict(list)
    for each in settings.corpus_reader.names(settings.source):
        named[each.audio].append(each)
    files = table[table.text("recording").firsts()]
    for name, path in zip(files.text("recording").texts(), files.text("audio").texts(), strict=True):
        channel = recordings[name].channel
        fitting = (each for each in named[path] if not channel or each.channel in (0, channel))
        recordings[name].names = tuple((each.label, each.start, each.end) for each in fitting)
    return recordings


def _require_classes(corpus: Corpus, table: Table, fewest: int, by_speaker: bool = False) -> None:
    settings, label, speaker = corpus.settings, table.text("label"), table.text("speaker")
    if len(classes := label.counts()) < fewest:
        corpus.refuse_bad_files()
        found = f"only one class, '{listed(classes)}', and a comparison needs two"
        reasons = ", ".join(f"{reason} ({count:,})" for reason, count in corpus.left_out.items())
        narrowed = settings.classes or settings.top or settings.where
        way_out = "Choose more with --classes, --top or --where" if narrowed else "Check --pattern and --tier"
        raise InputError(
            f"{settings.name} has {found if classes else 'no usable instances'}. "
            + (f"Left out: {reasons}. " if reasons else "")
            + f"{way_out}; `featqual corpus show` lists what is read."
        )
    if by_speaker and len(speaker.counts()) > 1 and label.kinds_of(speaker).max() == 1:
        corpus.refuse_bad_files()
        raise InputError(
            f"Each class of {settings.name} is spoken by its own speaker, so class and speaker cannot be "
            "told apart. Add speakers, check --pattern, or give --split instance to go on regardless."
        )


def _refuse_long_instances(corpus: Corpus) -> None:
    lengths, limit = corpus.table.numbers("duration"), corpus.settings.max_duration
    if count := int((np.isfinite(lengths) & (lengths > limit)).sum()):
        longest = corpus.ids(lengths == lengths.max())[0]
        others = f", as are {count - 1:,} more" if count > 1 else ""
        raise InputError(
            f"{longest} lasts {lengths.max():,.1f} s, which is over the limit of {limit:g} s{others}. An "
            "instance should be a phoneme or a word: label shorter stretches, or lift the limit with "
            f"--max-duration {np.ceil(lengths.max()):.0f}."
        )


def _common_rate(corpus: Corpus, needs_audio: bool) -> int:
    rates = np.unique(corpus.table.numbers("file_rate")).tolist()
    rate = corpus.settings.rate or int(rates[0])
    if not needs_audio:
        return rate
    named = listed(f"{each} Hz" for each in rates)
    if len(rates) > 1:
        corpus.notes.append(f"Sample rates are mixed ({named}), so all audio is at {rate} Hz.")
    elif rate != rates[0]:
        corpus.notes.append(f"The audio was resampled from {named} to {rate} Hz.")
    if len(rates) > 1 and rate > rates[0]:
        corpus.notes.append(f"Above {rates[0]} Hz, classes may differ by their bandwidth alone.")
    return rate
