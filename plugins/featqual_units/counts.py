"""How often each symbol occurs, in all and without each jackknife group. Memory follows the frames."""

from typing import NamedTuple, Self

import numpy as np

from featqual import Array, Trial


def renumbered(*columns: Array) -> Array:
    """A code from 0 for each distinct row of the columns, in their order."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes = np.unique((codes << 32) | column, return_inverse=True)[1]
    return codes


def _times_log(counts: Array) -> Array:
    product: Array = counts * np.log2(np.maximum(counts, 1))
    return product


def ratios(numerators: Array, denominators: Array) -> Array:
    """Each over its denominator, or NaN where that is 0."""
    values: Array = numerators / np.where(denominators > 0, denominators, np.nan)
    return values


class Groups(NamedTuple):
    """The jackknife groups of some frames or instances.

    A figure of theirs is a (number + 1,) array: its value without each group, and then with all.
    """

    codes: Array
    """Each frame's or instance's group; -1 is never dropped."""
    number: int
    """How many groups there are."""

    @classmethod
    def of_frames(cls, trial: Trial) -> Self:
        """The groups of the frames of a trial's members."""
        return cls(trial.units[trial.members].repeat(trial.tests.lengths[trial.members]), trial.unit_count)

    def totals(self, weights: Array | None = None) -> Array:
        """The sum of the weights, or the count, without each group and then with all."""
        by_group = np.bincount(self.codes + 1, weights, self.number + 1)
        totals: Array = by_group.sum() - np.append(by_group[1:], 0)
        return totals

    def counts(self, symbols: Array) -> tuple["Groups", Array, Array]:
        """The group, the symbol and the count of each pair of them that occurs, in order of group."""
        keys, counts = np.unique((self.codes.astype(np.int64) << 32) | symbols, return_counts=True)
        return Groups(keys >> 32, self.number), keys & (2**32 - 1), counts

    def entropies(self, symbols: Array) -> Array:
        """Of the symbols, in bits, without each group and then with all; NaN where no frame is left."""
        # For N frames and counts c, the entropy is (N log N − Σ c log c) / N.
        overall = np.bincount(symbols)
        pair_groups, pair_symbols, pair_counts = self.counts(symbols)
        before = overall[pair_symbols]
        losses = pair_groups.totals(_times_log(before) - _times_log(before - pair_counts))
        lost_with_group = losses[-1] - losses
        frames = self.totals()
        bits = _times_log(frames) - (_times_log(overall).sum() - lost_with_group)
        # Rounded, so that a single symbol has no entropy at all. Adding 0 turns -0.0 into 0.0.
        entropies: Array = ratios(bits, frames).round(12) + 0
        return entropies
