"""Which utterances the aligner is trained on, and which others a sample needs."""

from dataclasses import replace

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Column
from featqual.corpus.read.labels import split_names
from featqual.corpus.sampling import class_queues
from featqual.corpus.split import TESTED, train_and_test_masks
from featqual.corpus.transcripts.script import Script

FEWEST_MINUTES = 3
TRAINING_MINUTES = 30
WHOLE_MINUTES = 120
"""A corpus no longer than this is aligned whole, so that all its wrong transcripts are found."""
SPARE = 1.2
"""So many times the sample is aligned, since some of it will be too short or have the wrong text."""


def in_turns(script: Script, *, by_side: bool = False) -> Array:
    """The utterances' rows in a fixed order in which speakers take turns, and `by_side` those of a split."""
    table = script.table.with_columns(label=Column.full(len(script.table)))
    if by_side:
        _, tested = train_and_test_masks(replace(script.corpus, notes=[]))
        table = table.with_columns(**{TESTED: tested})
    return np.concatenate([np.empty(0, int), *class_queues(table, seed=0)])


def training_rows(script: Script) -> Array:
    """The first utterances in turn. They depend on no option of the sample, and so nor does the alignment."""
    rows = in_turns(script)
    minutes = np.cumsum(script.table.numbers("duration")[rows]) / 60
    require_enough(script, minutes.max(initial=0))
    return rows[: minutes.searchsorted(TRAINING_MINUTES) + 1]


def require_enough(script: Script, minutes: float) -> None:
    """Refuse to train on too little speech."""
    if minutes >= FEWEST_MINUTES:
        return
    corpus = script.corpus
    sentences = [
        f"Aligning needs at least {FEWEST_MINUTES} minutes of transcribed speech, and {corpus.settings.name} "
        f"has {np.floor(10 * minutes) / 10:g} that can be used.",
        corpus.left_out_sentence(),
        *(note for note in corpus.notes if "lexicon" in note),
        "Add more, or give alignments with --annotations.",
    ]
    raise InputError(" ".join(filter(None, sentences)))


def needed_rows(
    script: Script, order: Array, trained: Array, quota: int, *, words: bool, rare: float
) -> Array:
    """Further rows, the first in `order` with which each class that may be scored has `quota` and some spare.

    The classes are the `words` or else the symbols. Unless they are named, they are those with at least
    the share `rare` of the commonest one's instances.
    """
    names, classes_of = (script.words, script.words_of) if words else (script.symbols, script.symbols_of)
    word_counts = np.zeros(len(script.words))
    for text, count in zip(script.texts, np.bincount(script.table.text("label").codes), strict=False):
        np.add.at(word_counts, text, count)
    counts = word_counts if words else _symbol_counts(script, word_counts)
    missing = np.where(_wanted(script, names, counts, rare), np.minimum(SPARE * quota, counts), 0)
    for row in trained.tolist():
        np.subtract.at(missing, classes_of(row), 1)

    needed = []
    for row in order[~np.isin(order, trained)].tolist():
        if missing.max() <= 0:
            break
        if missing[classes := classes_of(row)].max() > 0:
            needed.append(row)
            np.subtract.at(missing, classes, 1)
    return np.array(needed, int)


def _symbol_counts(script: Script, word_counts: Array) -> Array:
    counts = np.zeros(len(script.symbols))
    for ways, count in zip(script.spellings, word_counts, strict=True):
        np.add.at(counts, ways[0], count)
    return counts


def _wanted(script: Script, names: list[str], counts: Array, rare: float) -> Array:
    """A mask of the classes that the options may choose. A map may make any of them a part of one."""
    settings = script.corpus.settings
    if settings.map and (settings.classes or settings.top):
        return np.ones(len(names), bool)
    if settings.classes:
        return np.isin(names, split_names(settings.classes, names))
    if settings.top:
        return np.asarray(counts >= np.sort(counts)[-settings.top :][0])
    return np.asarray(counts >= rare * counts.max())
