"""The states that each word goes through, and so each utterance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from featqual.components.arrays import Array

STATES_PER_SYMBOL = 3
PAUSE = 0
"""The number of the pause's one state, and of its one context."""
EDGE = -1
"""The neighbour of a word's first or last symbol."""

CONTEXT, PLACE, REMAINING, VARIANT = range(4)
"""The columns of a chain, which has a row for each state that an utterance may go through.

`PLACE` and `REMAINING` count the states before and after it in its spelling. A word's spellings lie one
after the other, with their number as `VARIANT`, and a pause lies before and after every word.
"""
PAUSE_ROW = (PAUSE, 0, 0, 0)

Spelling = Sequence[int]
"""A word's symbols, by number."""


@dataclass(frozen=True)
class Vocabulary:
    """Words as rows of a chain. A context is a state beside one neighbouring symbol of its word."""

    rows: list[Array]
    """By word: its spellings' rows, and then a pause."""
    state_of_context: Array
    """Symbol s has the states 3s + 1 to 3s + 3."""

    @classmethod
    def of(cls, words: Sequence[Sequence[Spelling]]) -> "Vocabulary":
        """From each word's spellings, the likeliest first."""
        contexts = {(PAUSE, EDGE): PAUSE}
        rows = []
        for spellings in words:
            word: list[tuple[int, ...]] = []
            for variant, spelling in enumerate(spellings):
                states = _states_with_neighbours(spelling)
                for place, state in enumerate(states):
                    context = contexts.setdefault(state, len(contexts))
                    word.append((context, place, len(states) - 1 - place, variant))
            rows.append(np.array([*word, PAUSE_ROW], np.int32))
        return cls(rows, np.array([state for state, _ in contexts]))

    def chain(self, words: Sequence[int]) -> Array:
        """The chain of an utterance of these words."""
        return np.concatenate([np.array([PAUSE_ROW], np.int32), *(self.rows[word] for word in words)])


def _states_with_neighbours(spelling: Spelling) -> list[tuple[int, int]]:
    """A symbol's first state depends on the symbol before it, and the others on that after it."""
    padded = [EDGE, *spelling, EDGE]
    states = []
    for before, symbol, after in zip(padded, spelling, padded[2:], strict=False):
        first = STATES_PER_SYMBOL * symbol + 1
        states += [(first, before), (first + 1, after), (first + 2, after)]
    return states
