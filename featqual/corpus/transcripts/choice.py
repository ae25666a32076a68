"""Whether a corpus's labels are classes, or text to be aligned."""

import math

import numpy as np

from featqual.components.errors import InputError
from featqual.components.table import Column
from featqual.components.wording import counted
from featqual.corpus.read import Corpus
from featqual.corpus.transcripts.lexicon import Lexicon
from featqual.corpus.transcripts.spelling import UNSPACED, Letters, Speller, Tokens
from featqual.reading import is_text_name

MOST_CLASSES = 50
"""So few different texts are classes, however long."""
MOST_REPEATS = 3
"""A transcript occurs no more often."""
UNSPACED_WORD = 5
"""In a script with no spaces, so many letters count as one word."""
SAMPLED_TEXTS = 1000
MOST_PHONES, LONGEST_PHONE = 200, 3
"""Of a set of phones, and of nearly all their names."""


def choose_speller(corpus: Corpus) -> Speller | None:
    """What spells the labels, if they are to be aligned. If that is in doubt, the corpus is refused."""
    settings = corpus.settings
    if settings.lexicon and settings.align != "auto":
        raise InputError(f"--lexicon aligns phones, and --align {settings.align} does not. Give one of them.")
    if settings.always_aligns:
        _take_text_column(corpus)
    elif settings.align == "none" or not _may_be_text(corpus) or not _are_transcripts(corpus):
        return None
    if settings.lexicon:
        return Lexicon(settings.lexicon, settings.encoding)
    if settings.align == "tokens":
        return Tokens()
    texts = corpus.table.text("label").names
    texts = texts[:: len(texts) // SAMPLED_TEXTS + 1]
    if settings.align == "auto" and _look_like_phones(texts):
        corpus.cautions.append(
            "The texts were spelt as letters, but their words are few and short. If those are phones, give "
            "--align tokens."
        )
    return Letters.for_texts(texts)


def _look_like_phones(texts: list[str]) -> bool:
    words = " ".join(texts).split()
    long = [word for word in words if len(word) > LONGEST_PHONE]
    return len(set(words)) <= MOST_PHONES and len(long) < len(words) / 20


def has_sentences(label: Column) -> bool:
    """Whether the median label has two words or more."""
    words = np.array(list(map(_word_count, label.names)))[label.codes]
    return bool(words.any() and np.median(words[words > 0]) >= 2)


def _word_count(text: str) -> int:
    unspaced = sum(map(str.isalpha, UNSPACED.findall(text)))
    return max(len(text.split()), math.ceil(unspaced / UNSPACED_WORD))


def _may_be_text(corpus: Corpus) -> bool:
    return corpus.may_be_text and not corpus.settings.is_label_typed


def _take_text_column(corpus: Corpus) -> None:
    """In a table with both, the text is aligned and not the label, which stays as `label_2`."""
    name = next(filter(is_text_name, corpus.table), None)
    if name and not corpus.may_be_text and not corpus.settings.is_label_typed:
        corpus.update(label=corpus.table.text(name), label_2=corpus.table.text("label"))


def _are_transcripts(corpus: Corpus) -> bool:
    label = corpus.table.text("label")
    if not has_sentences(label):
        return False
    texts, codes = label.known()
    codes = codes[codes >= 0]
    repeats = np.median(np.bincount(codes)[codes])
    if len(texts) <= MOST_CLASSES:
        corpus.notes.append(
            f"Each of the {counted(len(texts), 'text')} is a class. --align letters scores their letters."
        )
        return False
    if repeats > MOST_REPEATS:
        raise InputError(
            f"{corpus.settings.name} has {len(texts):,} different texts, and the median one occurs "
            f"{repeats:,.0f} times, so they may be commands or prompts. Give --align none to make each text "
            "a class, or --align letters to align them and score their letters."
        )
    return True
