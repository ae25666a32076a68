"""Which distances abx needs, in parts that are worth a call and small enough to hold."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from featqual import Array, Trial

SIDE = 4096
"""A part has up to this many distances, squared."""
JOINED = 128
"""Small pools are joined into parts of about this many instances, since each part costs Python's time."""


class Part(NamedTuple):
    """Some Xs, set by set, against the As and Bs of some speakers."""

    batch: int
    xs: Array
    columns: Array


def _runs(indices: Array, keys: Array) -> list[Array]:
    return np.split(indices, np.flatnonzero(np.diff(keys)) + 1)


def _run_starts(keys: Array) -> Array:
    """For each of some sorted keys, where the first that equals it is."""
    return np.asarray(keys.searchsorted(keys))


def _sums_by(keys: Array, weights: Array) -> Array:
    """For each key, the sum of the weights of all that equal it."""
    codes = np.unique(keys, return_inverse=True)[1]
    return np.bincount(codes, weights)[codes]


class Pools:
    """A pool is the instances that may form triplets: those of one context, or of one speaker, or both."""

    def __init__(self, trial: Trial, codes: Array, sets: Array, *, across_speakers: bool) -> None:
        self.codes, self.labels = codes, trial.labels
        members = trial.members[np.lexsort((sets[trial.members], codes[trial.members]))]
        pools = codes[members] << 32
        own_set, own_speaker = pools + sets[members], pools + trial.speakers[members]
        ends = np.diff(own_set, append=-1) != 0
        # As and Bs come from speakers with two classes in the pool, and an X needs such an A.
        is_column = _sums_by(own_speaker, ends) > 1
        barred = _sums_by(own_set, is_column) if across_speakers else is_column
        is_x = _sums_by(pools + trial.labels[members], is_column) > barred
        self.members = members[is_x | is_column & (_sums_by(pools, is_x) > 0)]
        self.ends, self.is_column, self.is_x = np.zeros((3, len(codes)), bool)
        self.ends[members], self.is_column[members], self.is_x[members] = ends, is_column, is_x

    def needed(self, rows: Array, columns: Array) -> Array:
        mask: Array = (self.codes[rows, None] == self.codes[columns]) & (
            self.is_x[rows, None] | self.is_x[columns]
        )
        return mask

    def parts(self, speakers: Array, batches: Array) -> Iterator[Part]:
        if not len(self.members):
            return
        for joined in _runs(self.members, _run_starts(self.codes[self.members]) // JOINED):
            batch = batches[joined[0]]
            if len(joined) <= SIDE and (batches[joined] == batch).all():
                yield Part(batch, joined, joined)  # symmetric, so half of it gives the rest
                continue
            everyone = joined[self.is_column[joined]]
            everyone = everyone[speakers[everyone].argsort(kind="stable")]
            # Both terms only grow, so their sum changes where either does: between two speakers.
            for columns in _runs(everyone, batches[everyone] + _run_starts(speakers[everyone]) // SIDE):
                xs = joined[self.is_x[joined] & np.isin(self.labels[joined], self.labels[columns])]
                step = max(SIDE**2 // len(columns), 1)
                for top in range(0, len(xs), step):
                    yield Part(batches[columns[0]], xs[top : top + step], columns)
