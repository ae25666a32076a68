"""The utterances that can be aligned, with their texts as words and symbols."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featqual.alignment.vocabulary import STATES_PER_SYMBOL, Vocabulary
from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Column, Table
from featqual.components.wording import listed
from featqual.corpus.read import Corpus, settle_times
from featqual.corpus.read.labels import pause_labels
from featqual.corpus.read.praat_codes import are_in_codes, without_codes
from featqual.corpus.transcripts.lexicon import UNKNOWN
from featqual.corpus.transcripts.spelling import IDEOGRAPHS, Speller
from featqual.execution.workers import Workers

HOP = 0.01
"""That of the aligner's frames, in seconds."""
TOO_SHORT = "too short for its text"
MOST_SYMBOLS = 1000
ROW = "_row"
"""The column of each utterance's row in the corpus's own table."""


@dataclass(frozen=True)
class Script:
    """What is said in a corpus. Words and symbols go by their places in `words` and `symbols`."""

    corpus: Corpus
    """Its table has the utterances, with headers and times in seconds. It lists what is left out."""
    speller: Speller
    symbols: list[str]
    words: list[str]
    spellings: list[list[list[int]]]
    """By word."""
    texts: list[list[int]]
    """The words of each label, by its code."""
    left_out: set[str]
    """The recordings of which some utterance is left out."""

    @property
    def table(self) -> Table:
        """The utterances."""
        return self.corpus.table

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The words as the aligner takes them."""
        return Vocabulary.of(self.spellings)

    def words_of(self, row: int) -> list[int]:
        """Those of one utterance."""
        return self.texts[self.table.text("label").codes[row]]

    def symbols_of(self, row: int) -> list[int]:
        """Those of one utterance, with each word in its likeliest spelling."""
        return [symbol for word in self.words_of(row) for symbol in self.spellings[word][0]]

    def leave_out(self, rows: Array, reason: str) -> None:
        """List these utterances as left out. They stay in the table."""
        self.corpus.list_dropped(self.corpus.ids(rows), reason)
        self.left_out.update(self.table.text("recording")[rows].counts())


def read_script(corpus: Corpus, speller: Speller, workers: Workers) -> Script:
    """Spell the corpus's labels, and leave out the utterances that cannot be aligned. No audio is decoded."""
    if not corpus.has_audio:
        raise InputError(
            f"{corpus.settings.name} has transcripts, and aligning them needs the audio. Say where it is "
            "with --audio, or give alignments with --annotations."
        )
    label = corpus.table.text("label")
    corpus.keep(~label.among(pause_labels(corpus, label)), "silence")
    # A copy shares what is found and left out, and leaves the corpus's own times as its reader gave them.
    copy = replace(corpus, table=corpus.table.with_columns(**{ROW: np.arange(len(corpus.table))}))
    copy.speech = copy.table
    settle_times(copy, workers)
    copy.refuse_bad_files()

    texts, codes = copy.table.text("label").known()
    copy.update(label=Column(["", *texts], codes + 1))
    sentences = [[], *map(speller.words, map(without_codes, texts) if are_in_codes(texts) else texts)]
    spelt = {word: speller.spell(word) for word in sorted({word for words in sentences for word in words})}
    faults = {word: fault for word, fault in spelt.items() if isinstance(fault, str)}
    spellings = {word: ways for word, ways in spelt.items() if not isinstance(ways, str)}
    symbols = sorted({symbol for ways in spellings.values() for way in ways for symbol in way})
    _refuse_too_many(symbols, speller.units)
    symbol_numbers, word_numbers = _numbers(symbols), _numbers(list(spellings))
    script = Script(
        copy,
        speller,
        symbols,
        list(spellings),
        [[[symbol_numbers[symbol] for symbol in way] for way in ways] for ways in spellings.values()],
        [[word_numbers[word] for word in words if word not in faults] for words in sentences],
        set(),
    )
    reasons = Column.of((_fault(words, faults) for words in sentences), codes + 1)
    _explain(reasons, Counter(word for words in sentences for word in words if word in faults), copy)
    _leave_out_unusable(script, reasons)
    return script


def _numbers(names: list[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}


def _fault(words: list[str], faults: dict[str, str]) -> str:
    """Why a text cannot be aligned; empty if it can."""
    return next((faults[word] for word in words if word in faults), "" if words else "has no text")


def _refuse_too_many(symbols: list[str], units: str) -> None:
    if len(symbols) > MOST_SYMBOLS:
        raise InputError(
            f"The texts have {len(symbols):,} different {units}, and at most {MOST_SYMBOLS:,} can be "
            "aligned. If they are words, give --align letters or a --lexicon of phones."
        )


def _explain(reasons: Column, unspelt: Counter[str], corpus: Corpus) -> None:
    """Refuse text that needs a lexicon, and note the words that a lexicon lacks."""
    counts = reasons.counts()
    if 2 * counts.get(IDEOGRAPHS, 0) > len(reasons):
        raise InputError(
            f"The texts of {corpus.settings.name} have Chinese characters, which do not spell their sounds. "
            "Give --lexicon FILE, with a word and its phones on each line."
        )
    if UNKNOWN in counts:
        commonest = [f"{word[:40]} ({count:,})" for word, count in unspelt.most_common()]
        corpus.notes.append(f"The commonest words that the lexicon lacks: {listed(commonest, 11)}.")


def _leave_out_unusable(script: Script, reasons: Column) -> None:
    corpus, duration = script.corpus, script.table.numbers("duration")
    word_sizes = [len(ways[0]) for ways in script.spellings]
    sizes = np.array([sum(map(word_sizes.__getitem__, words)) for words in script.texts])
    shortest = HOP * STATES_PER_SYMBOL * sizes[script.table.text("label").codes]
    limit = corpus.settings.max_duration
    for mask, reason in (
        (duration < shortest, TOO_SHORT),
        (duration > limit, f"over {limit:g} s (--max-duration)"),
    ):
        reasons = reasons.otherwise(Column.full(len(mask)).replaced(mask, Column.full(len(mask), reason)))
    for reason, rows in reasons.groups().items():
        if reason:
            script.leave_out(rows, reason)
    corpus.keep(~reasons.where(bool))
