"""Aligns one utterance with a model, and measures how well its text fits."""

import math
from typing import NamedTuple

import numpy as np

from featqual.alignment.model import Model
from featqual.alignment.vocabulary import CONTEXT, PAUSE, STATES_PER_SYMBOL, VARIANT
from featqual.components.arrays import Array

LOUD = 0.3
"""Speech starts out as the frames that lie this far up from an utterance's quiet ones to its loud ones."""
WIDEST = 2000
"""No search strays by more rows of the chain from its guide, which bounds its memory."""
BEAM = 400.0
"""With a trained model, a path that costs this much more than the best is given up."""
DECOY_WIDTH = 48


class Utterance(NamedTuple):
    """Its observed frames, whose first column is their energy, and the chain of its text."""

    frames: Array
    chain: Array

    def likeliest_rows(self) -> Array:
        """The chain's rows of each word's likeliest spelling, with no pauses."""
        return np.flatnonzero((self.chain[:, CONTEXT] != PAUSE) & (self.chain[:, VARIANT] == 0))

    def even_path(self) -> tuple[Array, Array]:
        """Each frame's row and context, with the likeliest spellings spread evenly over the loud frames."""
        energy, context = self.frames[:, 0], self.chain[:, CONTEXT]
        quiet, loud = np.sort(energy)[[len(energy) // 20, -1 - len(energy) // 20]]
        is_loud = energy >= quiet + LOUD * (loud - quiet)
        rows = self.likeliest_rows()
        path = rows[(np.cumsum(is_loud) * len(rows) // is_loud.sum()).clip(max=len(rows) - 1)]
        return path, np.where(is_loud, context[path], PAUSE)

    def best_path(
        self, model: Model, guide: Array, width: int, beam: float = math.inf
    ) -> tuple[Array, float]:
        """Each frame's row on the best path within `width` rows of the guide, and that path's cost.

        If the search finds no path it is widened; if there is none at all, the cost is infinite.
        """
        from featqual.alignment import loops

        path = guide.copy()
        for limits in dict.fromkeys([(width, beam), (WIDEST, math.inf)]):
            cost = loops.best_path(self.frames, model.by_context, self.chain, guide, *limits, path)
            if cost < math.inf:
                break
        return path, cost

    def backwards(self) -> "Utterance":
        """The same frames with the symbols in reverse order: a text that is surely wrong."""
        chain = self.chain.copy()
        is_speech = chain[:, CONTEXT] != PAUSE
        chain[is_speech, CONTEXT] = chain[is_speech, CONTEXT].reshape(-1, STATES_PER_SYMBOL)[::-1].ravel()
        return Utterance(self.frames, chain)


class Aligned(NamedTuple):
    """An utterance's path. Its costs are measured from that of giving each frame its best state."""

    path: Array
    """Each frame's row of the chain."""
    gain: float
    """The share of the cost of the text backwards that the text itself saves: near 0 for a wrong one."""
    excess: float
    """The mean cost of a frame of speech."""


NO_PATH = Aligned(np.empty(0, int), 0.0, math.nan)


def align(utterance: Utterance, model: Model) -> Aligned:
    """With a model that was not trained on it, since that would fit even a wrong text."""
    frames, guide = utterance.frames, utterance.even_path()[0]
    path, cost = utterance.best_path(model, guide, WIDEST, BEAM)
    if cost == math.inf:
        return NO_PATH
    _, decoy_cost = utterance.backwards().best_path(model, guide, DECOY_WIDTH)
    free = (model.by_state @ frames.T).min(axis=0)
    context = utterance.chain[path, CONTEXT]
    excess = np.einsum("tp,tp->t", frames, model.by_context[context]) - free
    gain = (decoy_cost - cost) / max(decoy_cost - free.sum(dtype=float), 1.0)
    return Aligned(path, gain, float(excess[context != PAUSE].mean()))
