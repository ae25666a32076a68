"""From distances to the ABX error, with each jackknife group dropped and with none.

A cell is a set of As, a set of Bs of the same speaker, and a set of Xs, all in one context. Its error is
averaged over contexts and X's speakers, then over A's speakers, then over ordered class pairs.
"""

import numpy as np

from featqual import Array, Score, Trial
from featqual_pairs.kernels.ranks import Codes, Triplets, count_triplets

ROWS_AT_ONCE = 128


def _mean(totals: Array) -> Array:
    """From (sum, count) on the last axis to (mean, 1), or to (0, 0): ready to be summed at the next level."""
    defined = totals[..., 1] > 0
    return np.stack([totals[..., 0] * defined / np.maximum(totals[..., 1], 1), defined], axis=-1)


def _value(totals: Array) -> Array:
    return np.where(totals[..., 1] > 0, _mean(totals)[..., 0], np.nan)


class Errors:
    """Takes in the speakers of A and B batch by batch. Each batch has about `most_means` means."""

    def __init__(self, trial: Trial, most_means: int) -> None:
        classes, slots = trial.class_count, trial.unit_count + 1
        speakers = np.unique(trial.speakers, return_inverse=True)[1]
        keys, self.firsts, sets = np.unique(speakers * classes + trial.labels, True, True)
        groups, labels = trial.units.astype(np.int64), trial.labels.astype(np.int64)
        # Where groups hold whole speakers, a cell stays or goes as a whole, and is counted only once.
        self.whole_speakers = len(np.unique(speakers * slots + groups)) == speakers.max() + 1
        if self.whole_speakers:
            self.codes, variants = Codes(labels, speakers, sets, np.full_like(sets, -1), groups % slots), 1
        else:
            self.codes, variants = Codes(labels, speakers, sets, groups, np.zeros_like(sets)), slots
        farther, a_sets = np.zeros((speakers.max() + 1, variants)), np.zeros(speakers.max() + 1, np.int64)
        self.counts = Triplets(farther, a_sets, *np.zeros((3, len(keys), variants)))
        self.totals = np.zeros((classes, classes, slots, 2))
        first_sets = keys.searchsorted(speakers * classes)
        self.batches = first_sets // max(most_means // (classes * slots), 1)
        self.batch, self.sets = -1, np.zeros(0, int)
        self.errors: Array = np.zeros(0)

    def add(self, distances: Array, xs: Array, ends: Array, columns: Array) -> None:
        """`xs` come set by set, and `ends` marks the last of each set in this context."""
        if self.batch != self.batches[columns[0]]:
            self._close_batch()
            self.batch = self.batches[columns[0]]
            self.sets = np.flatnonzero(self.batches[self.firsts] == self.batch)
            self.errors = np.zeros((len(self.sets), *self.totals.shape[1:]))
        firsts = columns[np.unique(self.codes.sets[columns], return_index=True)[1]]
        for top in range(0, len(xs), ROWS_AT_ONCE):
            rows = slice(top, top + ROWS_AT_ONCE)
            order = distances[rows].argsort()
            ranking = np.take_along_axis(distances[rows], order, 1), columns[order]
            count_triplets(
                *ranking, xs[rows], ends[rows], firsts, self.codes, self.counts, self.errors, self.sets[0]
            )

    def _close_batch(self) -> None:
        for errors, a in zip(self.errors, self.firsts[self.sets], strict=True):
            if self.whole_speakers:  # so far the errors are by X's group
                whole = errors.sum(axis=1)
                errors[:] = whole[:, None] - errors
                errors[:, self.codes.slots[a]] = 0
                errors[:, -1] = whole
            self.totals[self.codes.labels[a]] += _mean(errors)

    def score(self) -> Score:
        self._close_batch()
        values = _value(np.sum([_mean(totals).sum(axis=0) for totals in self.totals], axis=0))
        ordered = _mean(self.totals[:, :, -1])
        return Score(float(values[-1]), values[:-1], _value(ordered + ordered.swapaxes(0, 1)))
