"""Gives instances that hold the same sound one `origin`, so that none is another's reference."""

from collections.abc import Iterable, Iterator

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Column, Table

ROUNDING = 0.0105
"""Neighbours overlap by up to this many seconds where an aligner rounds starts and durations."""
MOST_OF_A_CLASS = 0.75
FEWEST_WINDOWS = 5
"""A chain of overlapping windows is thinned if it has this many of a class, and over `MOST_OF_A_CLASS`."""


def _overlaps_earlier(table: Table) -> Array:
    """A mask of the rows that overlap an earlier one. The table is ordered by recording, then by time."""
    start, end = table.numbers("start"), table.numbers("end")
    end = np.where(np.isfinite(end), end, start.max(initial=0) + 1)
    # With the recordings laid end to end, one running maximum serves them all.
    recording_number = np.cumsum(np.diff(table.text("recording").codes, prepend=-1) != 0)
    offset = recording_number * (end.max(initial=0) + 1)
    latest_earlier_end = np.r_[0, np.maximum.accumulate(end + offset)][:-1]
    overlaps: Array = latest_earlier_end - start - offset > np.minimum(ROUNDING, (end - start) / 2)
    return overlaps


def surplus_windows(table: Table) -> Iterator[int]:
    """Rows to leave out so that the others do not overlap, where one chain of windows is most of a class.

    Such a class would have one origin, and so no references.
    """
    overlaps = _overlaps_earlier(table)
    if not overlaps.any():
        return
    label = table.text("label").codes
    class_sizes = np.bincount(label)
    chain = np.cumsum(~overlaps)
    pairs, counts = np.unique(chain * len(class_sizes) + label, return_counts=True)
    pair_chain, pair_class = np.divmod(pairs, len(class_sizes))
    crowded = (counts > MOST_OF_A_CLASS * class_sizes[pair_class]) & (counts >= FEWEST_WINDOWS)

    start, end = table.numbers("start"), table.numbers("end")
    last_kept_end = 0.0
    for row in np.flatnonzero(np.isin(chain, pair_chain[crowded])).tolist():
        if overlaps[row] and start[row] < last_kept_end - ROUNDING:
            yield row
        else:
            last_kept_end = end[row]


def with_origins(table: Table, copies: Iterable[tuple[int, int]] = ()) -> Table:
    """The table with one origin for rows that overlap, are copies or had one already, even through others.

    `copies` are pairs of rows. A group is named after its first row.
    """
    links = list(copies)
    links += [(row - 1, row) for row in np.flatnonzero(_overlaps_earlier(table)).tolist()]
    if not links:
        return table
    origin = table.text("origin")
    for name, rows in origin.groups().items():
        if name:
            links += [(rows[0], row) for row in rows.tolist()]
    first_rows = _first_linked_rows(len(table), links)

    names, recordings = origin.texts(), table.text("recording").texts()
    starts = table.numbers("start").tolist()
    for row in np.flatnonzero(np.bincount(first_rows) > 1).tolist():
        names[row] = names[row] or f"{recordings[row]}@{starts[row]:.12g}"
    return table.with_columns(origin=Column.of(names, first_rows))


def _first_linked_rows(count: int, links: list[tuple[int, int]]) -> Array:
    """For each of `count` rows, the first that a path of links joins it to. It is a union-find."""
    parent = list(range(count))

    def root(row: int) -> int:
        while parent[row] != row:
            parent[row] = parent[parent[row]]
            row = parent[row]
        return row

    for link in links:
        earlier, later = sorted(map(root, link))
        parent[later] = earlier
    return np.array([root(row) for row in range(count)])
