"""How often each symbol occurs, in all and without each jackknife group. Memory follows the frames."""

from typing import NamedTuple, Self

import numpy as np

from featqual import Array, Trial


def renumbered(*columns: Array) -> Array:
    """A code from 0 for each distinct row of the columns, in their order."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes = np.unique(codes << 32 | column, return_inverse=True)[1]
    return codes


def _times_log(counts: Array) -> Array:
    product: Array = counts * np.log2(np.maximum(counts, 1))
    return product


class Groups(NamedTuple):
    codes: Array
    """Each frame's or instance's jackknife group; -1 is never dropped."""
    number: int

    @classmethod
    def of_frames(cls, trial: Trial) -> Self:
        return cls(trial.units[trial.members].repeat(trial.tests.lengths[trial.members]), trial.unit_count)

    def totals(self, weights: Array | None = None) -> Array:
        """The sum without each group, then with all."""
        own = np.bincount(self.codes + 1, weights, self.number + 1)
        totals: Array = own.sum() - np.append(own[1:], 0)
        return totals

    def counts(self, symbols: Array) -> tuple["Groups", Array, Array]:
        """Each group and symbol that occur together, in order, and how often they do."""
        keys, counts = np.unique(self.codes.astype(np.int64) << 32 | symbols, return_counts=True)
        return Groups(keys >> 32, self.number), keys & 2**32 - 1, counts

    def entropies(self, symbols: Array) -> Array:
        """In bits, without each group and then with all; NaN where no frame is left."""
        whole, (groups, own, counts) = np.bincount(symbols), self.counts(symbols)
        lost = groups.totals(_times_log(whole[own]) - _times_log(whole[own] - counts))
        frames = self.totals()
        bits = _times_log(frames) - (_times_log(whole).sum() - (lost[-1] - lost))
        # Rounded, so that a single symbol has no entropy at all.
        entropies: Array = (bits / np.where(frames > 0, frames, np.nan)).round(12) + 0
        return entropies
