"""From a corpus's settings to a checked sample."""

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Column, Table
from featqual.components.wording import listed
from featqual.corpus.check import AudioCheck
from featqual.corpus.find import Settings
from featqual.corpus.read import Corpus, read_corpus
from featqual.corpus.sample import Sample
from featqual.corpus.sampling import deal, queues, take
from featqual.execution.pool import Pool


def draw(settings: Settings, pool: Pool, *, sets: int = 1) -> list[Sample]:
    """Disjoint samples with the same classes, of up to `per_class` instances each."""
    least, split_by_speaker = 2 * sets, settings.split == "speaker"
    corpus = read_corpus(settings, pool, least=least)
    _require_classes(corpus, corpus.table, 2, split_by_speaker)
    _refuse_long_instances(corpus)
    sampler = Sampler(corpus, pool, sets=sets, least=least)
    _require_classes(corpus, corpus.table[sampler.rows], 2, split_by_speaker)
    corpus.refuse_bad_files()
    shares = zip(*(deal(corpus.table, rows, sets) for rows in sampler.taken), strict=True)
    return [sampler.sample(np.concatenate(share)) for share in shares]


def every_recording(settings: Settings, pool: Pool) -> Sample:
    """All usable instances, however few their classes. Copies stay, since a run may need either."""
    corpus = read_corpus(settings, pool, least=1)
    _require_classes(corpus, corpus.table, 1)
    sampler = Sampler(corpus, pool, keep_all=True)
    _require_classes(corpus, corpus.table[sampler.rows], 1)
    corpus.refuse_bad_files()
    return sampler.sample(sampler.rows)


class Sampler:
    """Takes each class's share of a corpus, and replaces what the audio shows to be unusable."""

    def __init__(self, corpus: Corpus, pool: Pool, *, sets: int = 1, least: int = 1, keep_all: bool = False):
        settings, table = (
            corpus.settings,
            corpus.table.with_columns(end=corpus.ends, path=corpus.table.text("audio")),
        )
        self.corpus, self.rate = corpus, _common_rate(corpus)
        self.check = AudioCheck(table, table, settings.corpus_reader, pool, rate=self.rate, keep_all=keep_all)
        quota = len(table) if settings.per_class == "all" else sets * settings.per_class
        taken = take(queues(table, settings.seed), quota, self.check.usable)
        self.taken = [rows for rows in taken if len(rows) >= least]
        self.rows = np.concatenate([np.empty(0, int), *self.taken])
        for path, error in self.check.bad_files.items():
            corpus.add_bad_file(path, error)
        for row, (reason, original) in sorted(self.check.faults.items()):
            detail = "" if original is None else f" of {corpus.ids(np.array([original]))[0]}"
            corpus.list_dropped(corpus.ids(np.array([row])), reason, detail)
        too_few = np.setdiff1d(np.concatenate(taken), self.rows)
        corpus.list_dropped(corpus.ids(too_few), f"its class has fewer than {least} instances")
        self.usable = ~table.text("audio").among(corpus.bad_files)
        self.usable[[*self.check.faults, *too_few]] = False

    def sample(self, rows: Array) -> Sample:
        corpus, settings, rows = self.corpus, self.corpus.settings, np.sort(rows)
        checked = self.check.finish(rows, None)
        in_force = {
            "reader": settings.reader or settings.corpus_reader.name,
            "tier": corpus.tier or None,
            "time_unit": settings.time_unit or settings.corpus_reader.time_unit,
            "rate": self.rate,
        }
        return Sample(
            name=settings.name,
            synthetic=settings.corpus_reader.synthetic,
            rate=self.rate,
            instances=checked.instances.with_columns(id=Column.of(corpus.ids(rows))),
            recordings=checked.recordings,
            digests=checked.digests,
            available=int(self.usable.sum()),
            dropped=list(corpus.dropped),
            left_out=dict(corpus.left_out),
            speaker_source=corpus.speaker_source,
            tier=corpus.tier,
            notes=[*corpus.notes, *checked.notes],
            split=settings.split,
            as_published=settings.corpus_reader.as_published,
            cautions=checked.cautions,
            options=settings.options() | in_force,
        )


def _require_classes(corpus: Corpus, table: Table, fewest: int, by_speaker: bool = False) -> None:
    settings, label, speaker = corpus.settings, table.text("label"), table.text("speaker")
    if len(classes := label.counts()) < fewest:
        corpus.refuse_bad_files()
        found = f"only one class, '{listed(classes)}', and a comparison needs two"
        reasons = ", ".join(f"{reason} ({count:,})" for reason, count in corpus.left_out.items())
        narrowed = settings.classes or settings.top
        way_out = "Choose more with --classes or --top" if narrowed else "Check --pattern and --tier"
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
    if count := int((lengths > limit).sum()):
        longest = corpus.ids(lengths == lengths.max())[0]
        others = f", as are {count - 1:,} more" if count > 1 else ""
        raise InputError(
            f"{longest} lasts {lengths.max():,.1f} s, which is over the limit of {limit:g} s{others}. An "
            "instance should be a phoneme or a word: label shorter stretches, or lift the limit with "
            f"--max-duration {np.ceil(lengths.max()):.0f}."
        )


def _common_rate(corpus: Corpus) -> int:
    rates = np.unique(corpus.table.numbers("file_rate")).tolist()
    rate = corpus.settings.rate or int(rates[0])
    named = listed(f"{each} Hz" for each in rates)
    if len(rates) > 1:
        corpus.notes.append(f"Sample rates are mixed ({named}), so all audio is at {rate} Hz.")
    elif rate != rates[0]:
        corpus.notes.append(f"The audio was resampled from {named} to {rate} Hz.")
    if len(rates) > 1 and rate > rates[0]:
        corpus.notes.append(f"Above {rates[0]} Hz, classes may differ by their bandwidth alone.")
    return rate
