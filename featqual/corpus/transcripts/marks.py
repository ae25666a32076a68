"""What alignment finds: when each symbol of some utterances is said."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from featqual.components.arrays import Array


@dataclass(frozen=True)
class Marks:
    """Five arrays with an entry for each utterance, then four with one for each of their symbols in turn."""

    rows: Array
    """In the script's table."""
    sizes: Array
    """How many symbols each has."""
    faults: Array
    """Why it could not be aligned, or else empty text."""
    gain: Array
    excess: Array
    """Those of `Aligned`."""

    symbol: Array
    word: Array
    """The place of its word in the utterance."""
    start: Array
    end: Array
    """In seconds from the file's start."""

    @classmethod
    def joined(cls, parts: Sequence["Marks"]) -> "Marks":
        """All these utterances."""
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def keeping(self, mask: Array) -> "Marks":
        """The utterances under this mask."""
        of_symbols = mask.repeat(self.sizes)
        by_utterance = (self.rows, self.sizes, self.faults, self.gain, self.excess)
        by_symbol = (self.symbol, self.word, self.start, self.end)
        return Marks(*(each[mask] for each in by_utterance), *(each[of_symbols] for each in by_symbol))

    def renumbered(self, rows: Array) -> "Marks":
        """The same utterances, where another table has them at these rising rows."""
        return replace(self, rows=rows[self.rows.argsort().argsort()])

    @property
    def word_starts(self) -> Array:
        """The index of each word's first symbol."""
        row = self.rows.repeat(self.sizes)
        return np.flatnonzero((np.diff(self.word, prepend=-1) != 0) | (np.diff(row, prepend=-1) != 0))
