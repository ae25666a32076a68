"""Gives instances that hold the same sound one `origin`, so that none is another's reference."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import compress

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Column, Table

ROUNDING = 0.0105
"""Neighbours overlap by up to this many seconds where an aligner rounds starts and durations."""
MOST_OF_A_CLASS = 0.75
FEWEST_WINDOWS = 5
"""A chain of overlapping windows is thinned if it has this many of a class, and over `MOST_OF_A_CLASS`."""
FEWEST_CHAINED = 6
"""Fewer instances may be versions of one recording, however small their class."""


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
    return with_linked_origins(table, links, partial(_places, table))


def _places(table: Table, rows: Array) -> list[str]:
    starts = zip(table.text("recording")[rows].texts(), table.numbers("start")[rows].tolist(), strict=True)
    return [f"{recording}@{start:.12g}" for recording, start in starts]


def with_linked_origins(
    table: Table, links: list[tuple[int, int]], names_of: Callable[[Array], list[str]]
) -> Table:
    """The table with one origin for rows that are linked, or had one. `names_of` rows names new ones."""
    if not links:
        return table
    origin = table.text("origin")
    for name, rows in origin.groups().items():
        if name:
            links += [(rows[0], row) for row in rows.tolist()]
    first_rows = first_linked_rows(len(table), links)

    names, leading = origin.texts(), np.flatnonzero(np.bincount(first_rows) > 1)
    for row, name in zip(leading.tolist(), names_of(leading), strict=True):
        names[row] = names[row] or name
    return table.with_columns(origin=Column.of(names, first_rows))


def without_chains(label: Column, rows: Array, pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The pairs of these rising rows, less any that would give one origin to over half of a class.

    What so many have in common is a prompt, a noise or a tone, and they would have too few references.
    """
    if not pairs:
        return pairs
    places = rows.searchsorted(pairs)
    group = first_linked_rows(len(rows), places.tolist())
    chains = large_groups(group, label.codes[rows], 0.5)
    return list(compress(pairs, ~np.isin(group[places[:, 0]], chains)))


def large_groups(group: Array, label: Array, share: float) -> Array:
    """From each row's group and label code: the groups that hold over this share of some class."""
    class_sizes = np.bincount(label)
    cells, counts = np.unique(group * len(class_sizes) + label, return_counts=True)
    cell_group, cell_class = np.divmod(cells, len(class_sizes))
    is_large = (counts > np.maximum(share * class_sizes[cell_class], 1)) & (
        np.bincount(group)[cell_group] >= FEWEST_CHAINED
    )
    return np.asarray(cell_group[is_large])


def first_linked_rows(count: int, links: Iterable[tuple[int, int]]) -> Array:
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
