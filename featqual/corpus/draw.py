"""From a corpus's settings to a checked sample."""

from dataclasses import replace

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Table
from featqual.components.wording import listed
from featqual.corpus.find import Settings, settings_of
from featqual.corpus.options import CorpusOptions
from featqual.corpus.read import Corpus, corpus_of, read_corpus
from featqual.corpus.rows import LabelledRows
from featqual.corpus.sample import Sample
from featqual.corpus.sampler import Sampler, sample_from
from featqual.corpus.sampling import deal, queues
from featqual.corpus.split import apply_split, trained_and_tested
from featqual.execution.workers import Workers


def draw(settings: Settings, workers: Workers, *, sets: int = 1, needs_audio: bool = True) -> list[Sample]:
    """Disjoint samples with the same classes, of up to `per_class` instances each."""
    # A published list keeps even a class of one, which can still be another's rival.
    least = 1 if settings.corpus_reader.as_published and sets == 1 else 2 * sets
    corpus = read_corpus(settings, workers, least=least, needs_audio=needs_audio)
    return _samples(corpus, workers, sets, least)


def sample_of_table(table: Table, options: CorpusOptions, name: str) -> Sample:
    """From instances that have no audio and no times, each a recording of its own. No label is silence."""
    (sample,) = _samples(corpus_of(table, settings_of(options, name)), None, 1, 2)
    times = dict.fromkeys(("start", "end", "duration"), np.zeros(len(sample.instances)))
    instances = sample.instances.with_columns(**times)
    return replace(sample, instances=instances, recordings={}, digests={}, of_all=None)


def sample_rows(table: Table, options: CorpusOptions, name: str) -> tuple[Sample, Array]:
    """A sample of labelled rows that have no audio, and the numbers of the rows that it holds, rising.

    `table` has text columns, of which only `label` is needed. The sample's instances keep them all.
    """
    corpus = LabelledRows(table, settings_of(options, name))
    corpus.apply_filters()
    split, by_speaker = _apply_checked_split(corpus)
    quota = None if options.per_class == "all" else options.per_class
    taken = np.concatenate([queue[:quota] for queue in queues(corpus.table, options.seed)])
    label = corpus.table.text("label").codes
    is_alone = np.bincount(label) < 2  # the split may have left a class with one instance
    corpus.list_dropped(corpus.ids(is_alone[label]), "its class has fewer than 2 instances")
    rows = np.sort(taken[~is_alone[label[taken]]])
    _require_classes(corpus, corpus.table[rows], 2, by_speaker)
    instances = Table({name: corpus.table.columns[name] for name in corpus.table if name != "_tested"})[rows]
    available = int(np.count_nonzero(~is_alone[label]))
    return sample_from(corpus, rows, instances, split, available), corpus.row_numbers[rows]


def _apply_checked_split(corpus: Corpus) -> tuple[str, bool]:
    """The split's name, and whether its folds are speakers. Two classes must remain."""
    settings = corpus.settings
    _require_classes(corpus, corpus.table, 2)
    split = apply_split(corpus)
    by_speaker = split == "speaker" and not (settings.train or settings.test)
    _require_classes(corpus, corpus.table, 2, by_speaker)
    return split, by_speaker


def _samples(corpus: Corpus, workers: Workers | None, sets: int, least: int) -> list[Sample]:
    split, by_speaker = _apply_checked_split(corpus)
    _refuse_long_instances(corpus)
    sampler = Sampler(corpus, workers, split=split, sets=sets, least=least)
    _require_classes(corpus, corpus.table[sampler.rows], 2, by_speaker)
    corpus.refuse_bad_files()
    shares = zip(*(deal(corpus.table, rows, sets) for rows in sampler.taken), strict=True)
    return [sampler.sample(np.concatenate(share)) for share in shares]


def every_recording(settings: Settings, workers: Workers, *, needs_audio: bool = True) -> Sample:
    """All usable instances, however few their classes. Copies stay, since a run may need either."""
    corpus = read_corpus(settings, workers, least=1, needs_audio=needs_audio)
    _require_classes(corpus, corpus.table, 1)
    if settings.train or settings.test:  # what is on neither side stays, but nothing is fitted to it
        corpus.update(_tested=~trained_and_tested(corpus)[0])
    sampler = Sampler(corpus, workers, keep_all=True)
    _require_classes(corpus, corpus.table[sampler.rows], 1)
    corpus.refuse_bad_files()
    return sampler.sample(sampler.rows)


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
