"""From a corpus's settings to a checked sample."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Table
from featqual.components.wording import listed
from featqual.corpus.find import Settings, settings_of
from featqual.corpus.instances import read_corpus
from featqual.corpus.options import CorpusOptions
from featqual.corpus.read import Corpus, read_rows
from featqual.corpus.read.labels import keep_large_classes
from featqual.corpus.rows import LabelledRows
from featqual.corpus.sample import Sample
from featqual.corpus.sampler import Sampler, sample_without_audio
from featqual.corpus.sampling import class_queues, divide_into_sets
from featqual.corpus.split import TESTED, apply_split, train_and_test_masks
from featqual.corpus.transcripts.aligner import Aligner
from featqual.corpus.transcripts.selection import FEWEST_MINUTES
from featqual.execution.workers import Workers

FEWEST_TRAINED = 3
"""Beside unknown words."""


def draw(
    settings: Settings,
    workers: Workers,
    *,
    sets: int = 1,
    needs_audio: bool = True,
    aligner: Aligner | None = None,
) -> list[Sample]:
    """`sets` disjoint samples with the same classes, each of up to `per_class` instances of a class."""
    if settings.unknown and sets > 1:
        raise InputError("This study compares pairs of classes, so it has no use for --unknown. Drop it.")
    # A published list keeps even a class of one, which can still be another's rival.
    least = 1 if settings.corpus_reader.as_published and sets == 1 else 2 * sets
    corpus = read_corpus(settings, workers, least=least, needs_audio=needs_audio, aligner=aligner, sets=sets)
    split = _apply_checked_split(corpus)
    _refuse_long_instances(corpus)
    sampler = Sampler(corpus, workers, split=split, sets=sets, least=least)
    _require_classes(corpus, corpus.table[sampler.rows], 2)
    _refuse_a_speaker_for_each_class(corpus, corpus.table[sampler.rows], split)
    corpus.refuse_bad_files()
    divided = [divide_into_sets(corpus.table, rows, sets) for rows in sampler.rows_by_class]
    return [sampler.sample(np.concatenate(rows_by_class)) for rows_by_class in zip(*divided, strict=True)]


def sample_rows(table: Table, options: CorpusOptions, name: str) -> tuple[Sample, Array]:
    """A sample of labelled rows that have no audio, and the numbers of the rows that it holds, rising.

    `table` has text columns, of which only `label` is needed. The sample's instances keep them all.
    """
    corpus = LabelledRows(table, settings_of(options, name))
    read_rows(corpus)
    split = _apply_checked_split(corpus)
    keep_large_classes(corpus, 2)  # the split may have left a class with one instance
    _require_classes(corpus, corpus.table, 2)
    quota = None if options.per_class == "all" else options.per_class
    rows = np.sort(np.concatenate([queue[:quota] for queue in class_queues(corpus.table, options.seed)]))
    sampled = corpus.table[rows]
    _refuse_a_speaker_for_each_class(corpus, sampled, split)
    instances = Table({heading: column for heading, column in sampled.columns.items() if heading != TESTED})
    sample = sample_without_audio(corpus, rows, instances, split, available=len(corpus.table))
    return sample, corpus.row_numbers[rows]


def every_recording(settings: Settings, workers: Workers, *, needs_audio: bool = True) -> Sample:
    """All usable instances, however few their classes. Copies stay, since a run may need either.

    Transcripts are not aligned, since each utterance stands for its own audio.
    """
    settings = replace(settings, align="none", lexicon=None)
    corpus = read_corpus(settings, workers, least=1, needs_audio=needs_audio)
    _require_classes(corpus, corpus.table, 1)
    if settings.train or settings.test:  # what is on neither side stays, but nothing is fitted to it
        trained, _ = train_and_test_masks(corpus)
        corpus.update(**{TESTED: ~trained})
    sampler = Sampler(corpus, workers, keep_all=True)
    _require_classes(corpus, corpus.table[sampler.rows], 1)
    corpus.refuse_bad_files()
    return sampler.sample(sampler.rows)


def _apply_checked_split(corpus: Corpus) -> str:
    """`apply_split`, with two classes to compare both before it and after it."""
    _require_classes(corpus, corpus.table, 2)
    split = apply_split(corpus)
    _require_classes(corpus, corpus.table, 2)
    _refuse_a_speaker_for_each_class(corpus, corpus.table, split)
    return split


def _require_classes(corpus: Corpus, table: Table, fewest: int) -> None:
    classes = corpus.of_classes(table).text("label").counts()
    if corpus.settings.unknown and fewest > 1:
        _require_detectable(corpus, table, classes)
    if len(classes) >= fewest:
        return
    corpus.refuse_bad_files()  # they may be the cause
    settings = corpus.settings
    if classes:
        message = f"{settings.name} has only one class, '{listed(classes)}', and a comparison needs two. "
    else:
        message = f"{settings.name} has no usable instances. "
    if corpus.left_out:
        message += f"{corpus.left_out_sentence()} "
    narrowed = settings.classes or settings.top or settings.where
    way_out = "Choose more with --classes, --top or --where" if narrowed else "Check --pattern and --tier"
    if corpus.has_sentences and not narrowed:
        way_out = f"If the labels are transcripts of at least {FEWEST_MINUTES} minutes, give --align letters"
    raise InputError(f"{message}{way_out}; `featqual corpus show` lists what is read.")


def _require_detectable(corpus: Corpus, table: Table, classes: Collection[str]) -> None:
    if len(classes) < FEWEST_TRAINED:
        corpus.refuse_bad_files()  # they may be the cause
        raise InputError(
            f"--unknown needs at least three trained classes, and leaves {len(classes)}: with two, a score "
            "only says which is nearer. Train more with --classes, and name those to detect with --keywords."
        )
    if not table.text("label").among(corpus.unknown).any():
        corpus.refuse_bad_files()
        raise InputError("--unknown leaves no instance to test as an impostor. Widen it, or drop it.")


def _refuse_a_speaker_for_each_class(corpus: Corpus, table: Table, split: str) -> None:
    settings = corpus.settings
    if split != "speaker" or settings.train or settings.test:
        return
    table = corpus.of_classes(table)
    speaker = table.text("speaker")
    if len(speaker.counts()) > 1 and table.text("label").kinds_of(speaker).max() == 1:
        corpus.refuse_bad_files()  # they may be the cause
        raise InputError(
            f"Each class of {settings.name} is spoken by its own speaker, so class and speaker cannot be "
            "told apart. Add speakers, or check --pattern. To ask who speaks, give --columns label=speaker; "
            "--split instance goes on regardless."
        )


def _refuse_long_instances(corpus: Corpus) -> None:
    lengths, limit = corpus.table.numbers("duration"), corpus.settings.max_duration
    count = np.count_nonzero(np.isfinite(lengths) & (lengths > limit))
    if count:
        longest = corpus.ids(lengths == lengths.max())[0]
        others = f", as are {count - 1:,} more" if count > 1 else ""
        raise InputError(
            f"{longest} lasts {lengths.max():,.1f} s, which is over the limit of {limit:g} s{others}. An "
            "instance should be a phoneme or a word: label shorter stretches, or lift the limit with "
            f"--max-duration {np.ceil(lengths.max()):.0f}."
        )
