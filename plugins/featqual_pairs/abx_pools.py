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
    """Some Xs, set by set, against the As and Bs (its `columns`) of some speakers of one batch."""

    batch: int
    xs: Array
    columns: Array


class Pools:
    """A pool is the instances that may form triplets: those of one context, or of one speaker, or both.

    `pools` and `sets` have a code for each instance. A set is one speaker's instances of one class.
    """

    def __init__(self, trial: Trial, pools: Array, sets: Array, *, across_speakers: bool) -> None:
        self._pools = pools
        self._labels = trial.labels
        members = trial.members[np.lexsort((sets[trial.members], pools[trial.members]))]
        pool = pools[members] << 32
        pool_and_set = pool + sets[members]
        pool_and_speaker = pool + trial.speakers[members]
        pool_and_class = pool + trial.labels[members]
        ends_set = np.diff(pool_and_set, append=-1) != 0

        # As and Bs come from speakers with two classes in the pool.
        is_column = _count_by(pool_and_speaker, ends_set) > 1
        # An X needs such an A: one of another speaker, or at least one that is not X itself.
        columns_of_class = _count_by(pool_and_class, is_column)
        if across_speakers:
            is_x = columns_of_class > _count_by(pool_and_set, is_column)
        else:
            is_x = columns_of_class > np.where(is_column, 1, 0)
        pool_has_x = _count_by(pool, is_x) > 0
        self._members = members[is_x | (is_column & pool_has_x)]

        def by_instance(by_member: Array) -> Array:
            mask = np.zeros(len(pools), bool)
            mask[members] = by_member
            return mask

        self._is_column = by_instance(is_column)
        self._is_x = by_instance(is_x)
        self.ends_set = by_instance(ends_set)
        """For each instance, whether it is the last of its set in its pool."""

    def needed(self, rows: Array, columns: Array) -> Array:
        """A (rows, columns) mask of the pairs of instances that share a pool and include an X."""
        same_pool = self._pools[rows, None] == self._pools[columns]
        mask: Array = same_pool & (self._is_x[rows, None] | self._is_x[columns])
        return mask

    def parts(self, speakers: Array, batches: Array) -> Iterator[Part]:
        """Parts that hold every triplet once, given each instance's speaker and batch."""
        if not len(self._members):
            return
        for joined in _split_by(self._members, _first_places(self._pools[self._members]) // JOINED):
            batch = batches[joined[0]]
            if len(joined) <= SIDE and (batches[joined] == batch).all():
                yield Part(batch, joined, joined)  # symmetric, so half of it gives the rest
                continue
            all_columns = joined[self._is_column[joined]]
            all_columns = all_columns[speakers[all_columns].argsort(kind="stable")]
            # Both terms only grow, so their sum changes where either does: between two speakers.
            pieces = batches[all_columns] + _first_places(speakers[all_columns]) // SIDE
            for columns in _split_by(all_columns, pieces):
                xs = joined[self._is_x[joined] & np.isin(self._labels[joined], self._labels[columns])]
                xs_at_once = max(SIDE**2 // len(columns), 1)
                for top in range(0, len(xs), xs_at_once):
                    yield Part(batches[columns[0]], xs[top : top + xs_at_once], columns)


def _split_by(indices: Array, keys: Array) -> list[Array]:
    """`indices`, cut wherever the key changes."""
    return np.split(indices, np.flatnonzero(np.diff(keys)) + 1)


def _first_places(keys: Array) -> Array:
    """For each of some sorted keys, where the first that equals it is."""
    return np.asarray(keys.searchsorted(keys))


def _count_by(keys: Array, mask: Array) -> Array:
    """For each key, how many of those that equal it are true in `mask`."""
    codes = np.unique(keys, return_inverse=True)[1]
    return np.bincount(codes, mask)[codes]
