"""Gives instances that hold the same sound one `origin`, so that none is another's reference."""

from collections.abc import Iterable, Iterator

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Column, Table

ROUNDING = 0.0105
"""Neighbours overlap by up to this many seconds where an aligner rounds starts and durations."""
MOST_OF_A_CLASS, FEWEST_WINDOWS = 0.75, 5


def _overlaps_earlier(table: Table) -> Array:
    """A mask of the rows that overlap an earlier one. The table is ordered by recording, then by time."""
    start, end = table.numbers("start"), table.numbers("end")
    end = np.where(np.isfinite(end), end, start.max(initial=0) + 1)
    # With the recordings laid end to end, one running maximum serves them all.
    offset = np.cumsum(np.diff(table.text("recording").codes, prepend=-1) != 0) * (end.max(initial=0) + 1)
    reached = np.r_[0, np.maximum.accumulate(end + offset)][:-1]
    overlaps: Array = reached - start - offset > np.minimum(ROUNDING, (end - start) / 2)
    return overlaps


def surplus_windows(table: Table) -> Iterator[int]:
    """Rows to leave out so that the others do not overlap, where one chain of windows is most of a class.

    Such a class would have one origin, and so no references.
    """
    overlaps, label = _overlaps_earlier(table), table.text("label").codes
    if not overlaps.any():
        return
    chain, sizes = np.cumsum(~overlaps), np.bincount(label)
    pairs, counts = np.unique(chain * len(sizes) + label, return_counts=True)
    crowded = (counts > MOST_OF_A_CLASS * sizes[pairs % len(sizes)]) & (counts >= FEWEST_WINDOWS)
    start, end, reached = table.numbers("start"), table.numbers("end"), 0.0
    for row in np.flatnonzero(np.isin(chain, pairs[crowded] // len(sizes))).tolist():
        if overlaps[row] and start[row] < reached - ROUNDING:
            yield row
        else:
            reached = end[row]


def with_origins(table: Table, copies: Iterable[tuple[int, int]] = ()) -> Table:
    """The table with one origin for rows that overlap, are copies or had one already, even through others."""
    links = [*copies, *((row - 1, row) for row in np.flatnonzero(_overlaps_earlier(table)).tolist())]
    if not links:
        return table
    origin = table.text("origin")
    links += [(rows[0], row) for name, rows in origin.groups().items() if name for row in rows.tolist()]
    parent = list(range(len(table)))

    def root(row: int) -> int:
        while parent[row] != row:
            parent[row] = row = parent[parent[row]]
        return row

    for link in links:
        earlier, later = sorted(map(root, link))
        parent[later] = earlier
    roots = np.array([root(row) for row in range(len(table))])
    shared = np.bincount(roots, minlength=len(table)) > 1
    starts = table.numbers("start").tolist()
    rows = zip(origin.texts(), table.text("recording").texts(), starts, shared.tolist(), strict=True)
    names = (
        name or (f"{recording}@{start:.12g}" if linked else "") for name, recording, start, linked in rows
    )
    return table.with_columns(origin=Column.of(names, roots))
