"""From a text to its words, and from a word to the symbols that can be heard in it."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

from featqual.reading.pauses import is_silence

MARKER = re.compile(r"\[[^][]*\]|<[^<>]*>|\{[^{}]*\}|(?<!\S)!SIL\b")
"""A noise or a remark, as in `[laughter]` and `<unk>`."""
SPOKEN_SIGNS = "%‰&@#+=°×÷§"
APOSTROPHES = "'’ʼ`´"
INSIDE_WORDS = "'-.·_"
"""Punctuation that does not end a word."""
IDEOGRAPH = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
UNSPACED = re.compile(f"[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff]|{IDEOGRAPH.pattern}")
"""A character of a script with no spaces between its words, such as Thai, Khmer, Japanese or Chinese."""
HANGUL = re.compile("[\uac00-\ud7a3]+")
ACCENTS = range(0x300, 0x370)
"""These marks belong to the letter before them. Others, such as Devanagari's vowel signs, are letters."""
TATWEEL = "\u0640"
MIXED_CASE = 0.15
"""A transliteration has a capital after a small letter in this share of its words."""

DIGITS = "its text has digits or signs"
IDEOGRAPHS = "its text has Chinese characters"
"""Why a word has no spelling."""

Spellings = list[tuple[str, ...]]


class Speller(ABC):
    """Gives a text's words, and each one's symbols."""

    units: ClassVar[str]
    """What its symbols are called: letters, tokens or phones."""
    tier: ClassVar[str] = "phones"

    @abstractmethod
    def words(self, text: str) -> list[str]:
        """As their classes are called."""

    @abstractmethod
    def spell(self, word: str) -> Spellings | str:
        """The ways to say one of those words, the likeliest first; or why there is none."""


@dataclass(frozen=True)
class Letters(Speller):
    """Unicode's letters and marks."""

    units = tier = "letters"
    keeps_case: bool = False

    @classmethod
    def for_texts(cls, texts: Iterable[str]) -> "Letters":
        """Letter case is kept if it tells sounds apart, as in Buckwalter's Arabic."""
        words = [word for text in texts for word in plain_words(text)]
        mixed = [word for word in words if re.search("[a-z][A-Z]", word)]
        return cls(len(mixed) > MIXED_CASE * len(words))

    def words(self, text: str) -> list[str]:
        words = plain_words(text)
        return words if self.keeps_case else list(map(folded, words))

    def spell(self, word: str) -> Spellings | str:
        if IDEOGRAPH.search(word):
            return IDEOGRAPHS
        letters: list[str] = []
        # A syllable of Hangul is two or three letters.
        for character in HANGUL.sub(lambda match: unicodedata.normalize("NFD", match[0]), word):
            if _kind(character) == "spoken":
                return DIGITS
            if ord(character) in ACCENTS and letters:
                letters[-1] += character
            elif _kind(character) == "letter":
                letters.append(character)
        return [tuple(letters)]


class Tokens(Speller):
    """Phones with spaces between them. A bar divides words; without bars, each token is a word."""

    units = "tokens"

    def words(self, text: str) -> list[str]:
        tokens = [token for token in text.split() if not is_silence(token)]
        if "|" not in tokens:
            return tokens
        return [word.strip() for word in re.split(r"(?<!\S)\|(?!\S)", " ".join(tokens)) if word.strip()]

    def spell(self, word: str) -> Spellings:
        return [tuple(word.split())]


@cache
def folded(text: str) -> str:
    """A word in small letters. Turkish İ becomes a plain i."""
    return unicodedata.normalize("NFC", text.replace("İ", "i").casefold())


def plain_words(text: str) -> list[str]:
    """Without markers, and without the punctuation around them."""
    return [word for chunk in MARKER.sub(" ", text).split() for word in _words_of_chunk(chunk)]


@cache
def _words_of_chunk(chunk: str) -> tuple[str, ...]:
    characters = ("'" if character in APOSTROPHES else character for character in chunk.replace("--", " "))
    spaced = "".join(" " if _kind(character) == "break" else character for character in characters)
    words = (word.strip(INSIDE_WORDS) for word in spaced.split())
    return tuple(word for word in words if any(_kind(character) != "silent" for character in word))


@cache
def _kind(character: str) -> str:
    """A `letter`; `spoken`, but with no spelling; `silent` inside a word; or a `break` between words."""
    category = unicodedata.category(character)
    if character in INSIDE_WORDS + TATWEEL or category == "Cf":
        return "silent"
    if category[0] in "LM":
        return "letter"
    return "spoken" if category[0] == "N" or category == "Sc" or character in SPOKEN_SIGNS else "break"
