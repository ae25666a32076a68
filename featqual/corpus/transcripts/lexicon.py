"""`--lexicon`: each word's phones, as Kaldi, CMUdict and the Montreal Forced Aligner list them."""

import re
from collections import defaultdict
from collections.abc import Iterator

from featqual.components.errors import InputError
from featqual.corpus.transcripts.spelling import (
    APOSTROPHES,
    MARKER,
    UNSPACED,
    Speller,
    Spellings,
    folded,
    plain_words,
)
from featqual.reading import TextFile

UNKNOWN = "its text has a word that is not in the lexicon"
MOST_VARIANTS = 6
LONGEST_UNSPACED = 20
"""In characters: the longest word that is looked for in a script with no spaces."""
PROBABILITY = re.compile(r"\d*\.?\d+(?:[eE][-+]?\d+)?")
VARIANT_NUMBER = re.compile(r"(?<=.)\(\d+\)$")
COMMENT = re.compile(r"^;;;.*|^#\s.*|\s#\s+[a-z]{3}.*")
"""As CMUdict's two releases write them. A lone # among phones is a phone."""
ONE_APOSTROPHE = str.maketrans(dict.fromkeys(APOSTROPHES, "'"))


class Lexicon(Speller):
    """A word is found as it is written, or else in any letter case."""

    units = "phones"

    def __init__(self, path: str, encoding: str | None) -> None:
        self._exact: dict[str, Spellings] = defaultdict(list)
        self._folded: dict[str, Spellings] = defaultdict(list)
        # The sort is stable, so without probabilities the first that is listed is the likeliest.
        for _, word, phones in sorted(_entries(TextFile(path, encoding)), key=lambda entry: -entry[0]):
            self._exact[word].append(phones)
            self._folded[folded(word)].append(phones)
        if not self._exact:
            raise InputError(f"--lexicon {path} lists no words. Give a word and its phones on each line.")

    def words(self, text: str) -> list[str]:
        words = []
        for chunk in MARKER.sub(" ", text).translate(ONE_APOSTROPHE).split():
            # The lexicon may list a word with its punctuation, as in 'em and a.m.
            bare = chunk.strip(',;:!?"“”()')
            is_listed = self._spellings(bare) and plain_words(bare)
            for word in [bare] if is_listed else plain_words(chunk):
                words += self._parts(word)
        return [word if self._case_matters(word) else folded(word) for word in words]

    def spell(self, word: str) -> Spellings | str:
        return list(dict.fromkeys(self._spellings(word)))[:MOST_VARIANTS] or UNKNOWN

    def _spellings(self, word: str) -> Spellings:
        return self._exact.get(word) or self._exact.get(folded(word)) or self._folded.get(folded(word), [])

    def _case_matters(self, word: str) -> bool:
        return self._spellings(word) != self._spellings(folded(word))

    def _parts(self, word: str) -> list[str]:
        """An unknown word is divided at its hyphens, or with no spaces into the longest known words."""
        if self._spellings(word):
            return [word]
        if not UNSPACED.search(word):
            return list(filter(None, word.split("-")))
        parts = []
        while word:
            sizes = range(min(len(word), LONGEST_UNSPACED), 1, -1)
            size = next((size for size in sizes if self._spellings(word[:size])), 1)
            parts.append(word[:size])
            word = word[size:]
        return parts


def _entries(file: TextFile) -> Iterator[tuple[float, str, tuple[str, ...]]]:
    """Each line's probability, word and phones."""
    rows = [(line, fields) for line, text in file.lines() if (fields := COMMENT.sub("", text).split())]
    # Kaldi writes a probability of 1 with no point, and X-SAMPA has a phone of that name.
    has_probabilities = all(len(fields) > 1 and PROBABILITY.fullmatch(fields[1]) for _, fields in rows)
    for line, (word, *phones) in rows:
        probability = float(phones.pop(0)) if has_probabilities else 1.0
        while phones and "." in phones[0] and PROBABILITY.fullmatch(phones[0]):  # MFA's, of silence
            phones.pop(0)
        if not phones:
            raise file.unexpected(line, "a word and its phones, with spaces between them")
        yield probability, VARIANT_NUMBER.sub("", word).translate(ONE_APOSTROPHE), tuple(phones)
