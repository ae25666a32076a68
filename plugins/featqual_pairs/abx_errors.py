"""From distances to the ABX error, with each jackknife group dropped and with none.

A set is one speaker's instances of one class. A cell is a set of As, a set of Bs of the same speaker, and a
set of Xs, all in one context. Its error is averaged over contexts and X's speakers, then over A's speakers,
then over ordered class pairs.

Errors are held as (..., slots, 2). There is a slot for each group dropped, and a last one for none. It holds
a sum of errors and their count.
"""

import numpy as np

from featqual import Array, Score, Trial
from featqual_pairs.kernels.triplets import Codes, Counts, count_triplets

ROWS_AT_ONCE = 128


class Errors:
    """Adds up the errors of a trial's cells.

    The speakers of A and B must come batch by batch, so that only about `most_means` means are held.
    """

    def __init__(self, trial: Trial, most_means: int) -> None:
        class_count = trial.class_count
        slot_count = trial.unit_count + 1
        labels = trial.labels.astype(np.int64)
        groups = trial.units.astype(np.int64)
        speakers = np.unique(trial.speakers, return_inverse=True)[1]
        speaker_count = speakers.max() + 1
        set_keys, self._representatives, sets = np.unique(
            speakers * class_count + labels, return_index=True, return_inverse=True
        )
        self.sets = sets
        """Each instance's set. They are numbered speaker by speaker."""
        speakers_first_set = set_keys.searchsorted(speakers * class_count)
        self.batches = speakers_first_set // max(most_means // (class_count * slot_count), 1)
        """Each instance's batch. A speaker is in one batch only."""

        # Where groups hold whole speakers, a cell stays or goes as a whole. So it is counted only once,
        # in the slot of X's group, and `_close_batch` works out the replicates.
        self._whole_speakers = len(np.unique(speakers * slot_count + groups)) == speaker_count
        if self._whole_speakers:
            replicates = 1
            dropped_in = np.full_like(sets, -1)
            first_slots = np.where(groups < 0, slot_count - 1, groups)
        else:
            replicates = slot_count
            dropped_in = groups
            first_slots = np.zeros_like(sets)
        self._codes = Codes(labels, speakers, sets, dropped_in, first_slots)
        self._counts = Counts(
            farther_as=np.zeros((speaker_count, replicates)),
            a_sets=np.zeros(speaker_count, np.int64),
            passed_bs=np.zeros((len(set_keys), replicates)),
            wrong=np.zeros((len(set_keys), replicates)),
            total=np.zeros((len(set_keys), replicates)),
        )
        self._by_class_pair = np.zeros((class_count, class_count, slot_count, 2))
        self._batch = -1
        self._batch_sets = np.zeros(0, int)
        self._batch_errors: Array = np.zeros(0)
        """(set of A in this batch, class of B, slots, 2)."""

    def add(self, distances: Array, xs: Array, ends_set: Array, columns: Array) -> None:
        """Count the triplets of (xs, columns) distances, which are infinite where a pair does not count.

        `xs` come set by set, and `ends_set` marks the last of each set in this context.
        """
        batch = self.batches[columns[0]]
        if batch != self._batch:
            self._close_batch()
            self._batch = batch
            self._batch_sets = np.flatnonzero(self.batches[self._representatives] == batch)
            self._batch_errors = np.zeros((len(self._batch_sets), *self._by_class_pair.shape[1:]))
        representatives = columns[np.unique(self.sets[columns], return_index=True)[1]]
        for top in range(0, len(xs), ROWS_AT_ONCE):
            rows = slice(top, top + ROWS_AT_ONCE)
            order = distances[rows].argsort()
            count_triplets(
                np.take_along_axis(distances[rows], order, axis=1),
                columns[order],
                xs[rows],
                ends_set[rows],
                representatives,
                self._codes,
                self._counts,
                self._batch_errors,
                self._batch_sets[0],
            )

    def score(self) -> Score:
        """The ABX error of all that was added. Call it once."""
        self._close_batch()
        by_class_of_a = [_as_one_term(errors).sum(axis=0) for errors in self._by_class_pair]
        values = _mean(np.sum(by_class_of_a, axis=0))
        ordered_pairs = _as_one_term(self._by_class_pair[:, :, -1])
        return Score(float(values[-1]), values[:-1], _mean(ordered_pairs + ordered_pairs.swapaxes(0, 1)))

    def _close_batch(self) -> None:
        for errors, a in zip(self._batch_errors, self._representatives[self._batch_sets], strict=True):
            if self._whole_speakers:  # so far the errors are by X's group
                with_all = errors.sum(axis=1)
                errors[:] = with_all[:, None] - errors
                errors[:, self._codes.first_slots[a]] = 0  # without A's own group, no cell is left
                errors[:, -1] = with_all
            self._by_class_pair[self._codes.labels[a]] += _as_one_term(errors)


def _as_one_term(errors: Array) -> Array:
    """From (sum, count) on the last axis to (mean, 1), or to (0, 0): ready to be summed at the next level."""
    sums, counts = errors[..., 0], errors[..., 1]
    defined = counts > 0
    return np.stack([np.where(defined, sums / np.maximum(counts, 1), 0), defined], axis=-1)


def _mean(errors: Array) -> Array:
    """From (sum, count) on the last axis to the mean, or NaN."""
    sums, counts = errors[..., 0], errors[..., 1]
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
