"""q2: the edges between two instances in the minimum spanning tree of both.

An edge is in no such tree if a path of shorter edges joins its ends. Two vector passes over a strip rule out
all but a few that way, by paths that run along one instance, cross once, and run along the other. Kruskal's
algorithm then decides those few against the two instances' own trees.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from featqual import Array, vectors
from featqual_pairs.kernels.lanes import (
    INFINITY,
    LANES,
    Pointer,
    Vector,
    helper,
    load,
    pointer,
    spread,
    store,
)
from featqual_pairs.kernels.layout import Layout, Panel, frame_of, frames_of, panel_of
from featqual_pairs.kernels.trees import (
    LENGTH_BITS,
    LINK_WIDTH,
    TO_PREVIOUS,
    Trees,
    ends_of,
    pack_edge,
    sort_edges,
)


class Q2(NamedTuple):
    """The (rows, columns) tile that q2 fills, each side's trees, and the state of a row against a panel."""

    out: Array
    rows: Trees
    columns: Trees
    detours: Array
    """Per cell of a strip: the longest edge on the best path found between its two frames."""
    candidates: Array
    """(LANES, capacity): the edges between the two instances that are not yet ruled out."""
    counts: Array
    """(LANES,): how many those are."""
    row_is_first: Array
    """(LANES,): whether the row's frame numbers come first in an edge, and so break ties."""
    parents: Array
    """Scratch memory, with a number for each frame of both instances."""
    shares: Array
    """(LANES,): scratch memory for the result."""


class PairTrees(NamedTuple):
    """The sorted edges and the frame count of each of two instances, in the order of an edge's ends."""

    first_edges: Pointer
    first_length: int
    second_edges: Pointer
    second_length: int


def new_state(out: Array, rows: Trees, columns: Trees, strip_cells: int) -> Q2:
    """Memory for strips of `strip_cells` vectors."""
    most_frames = rows.links.longest + columns.links.longest
    return Q2(
        out=out,
        rows=rows,
        columns=columns,
        detours=vectors.aligned((strip_cells, LANES)),
        candidates=np.empty((LANES, 2 * most_frames), np.int64),
        counts=np.zeros(LANES, np.int64),
        row_is_first=np.zeros(LANES, bool),
        parents=np.empty(most_frames, np.int64),
        shares=np.zeros(LANES),
    )


@helper
def begin(state: Q2, rows: Layout, columns: Layout, row: int, panel: Panel) -> None:
    """Start on a row against a panel."""
    frames, length = frames_of(rows, row)
    for lane in range(panel.size):
        column_frames, column_length = frames_of(columns, panel.members[lane])
        state.counts[lane] = 0
        state.row_is_first[lane] = _comes_first(frames, length, column_frames, column_length, panel.width)


@helper
def advance(state: Q2, strip: Pointer, row: int, number: int, top: int, height: int) -> None:
    """Take in the distances of `height` of the row's frames, from `top` on, to the panel of this number."""
    row_links, _ = frames_of(state.rows.links, row)
    row_gaps = pointer(row_links, top * LINK_WIDTH + TO_PREVIOUS)
    panel = panel_of(state.columns.links, number)
    detours = state.detours
    stride = panel.longest * LANES
    used_lanes = (1 << panel.size) - 1
    capacity = state.candidates.shape[1]

    for i in range(height):  # the best paths that cross at a cell above or to the left
        best = spread(INFINITY)
        for j in range(panel.longest):
            cell = i * stride + j * LANES
            from_above = load(strip, i * panel.span + (j << panel.shift))
            if i > 0:
                from_above = min(from_above, max(load(detours, cell - stride), row_gaps[i * LINK_WIDTH]))
            best = min(from_above, max(best, load(frame_of(panel, j), TO_PREVIOUS * LANES)))
            store(detours, cell, best)

    for i in range(height - 1, -1, -1):  # and below or to the right
        from_right = spread(INFINITY)
        for j in range(panel.longest - 1, -1, -1):
            cell = i * stride + j * LANES
            direct = load(strip, i * panel.span + (j << panel.shift))
            best = load(detours, cell)
            if i < height - 1:
                best = min(best, max(load(detours, cell + stride), row_gaps[(i + 1) * LINK_WIDTH]))
            best = min(best, from_right)
            store(detours, cell, best)
            from_right = max(best, load(frame_of(panel, j), TO_PREVIOUS * LANES))

            # Where no detour is better, the direct edge becomes a candidate. Each such lane has a bit.
            lanes = vectors.true_lanes((direct <= best) & (j < panel.lengths)) & used_lanes
            while lanes:
                lane = trailing_zeros(lanes)
                lanes &= lanes - 1  # clears that bit
                candidates = pointer(state.candidates, lane * capacity)
                if state.counts[lane] == capacity:
                    trees = _pair_trees(state, lane, row, panel.members[lane])
                    state.counts[lane] = _kruskal(candidates, capacity, trees, pointer(state.parents, 0))
                first, second = (top + i, j) if state.row_is_first[lane] else (j, top + i)
                candidates[state.counts[lane]] = pack_edge(direct[lane], first, second)
                state.counts[lane] += 1


@helper
def finish(state: Q2, row: int, length: int, panel: Panel) -> Vector:
    """Each lane's q2: the share of both instances' frames that an edge between the two touches."""
    scratch = pointer(state.parents, 0)
    for lane in range(panel.size):
        edges = pointer(state.candidates, lane * state.candidates.shape[1])
        count = state.counts[lane]
        if count > 1:
            count = _kruskal(edges, count, _pair_trees(state, lane, row, panel.members[lane]), scratch)
        frames = length + int(panel.lengths[lane])
        state.shares[lane] = _count_touched(edges, count, frames, scratch) / frames
    return load(state.shares, 0)


@helper
def _comes_first(a: Pointer, a_length: int, b: Pointer, b_length: int, width: int) -> bool:
    """An order on instances that does not depend on which is the row, so that q2 is symmetric."""
    if a_length != b_length:
        return a_length < b_length
    for index in range(a_length * width):
        if a[index] != b[index]:
            return bool(a[index] < b[index])
    return True


@helper
def _pair_trees(state: Q2, lane: int, row: int, column: int) -> PairTrees:
    row_bounds = pointer(state.rows.links.offsets, row)
    row_edges = pointer(state.rows.edges, row_bounds[0])
    row_length = row_bounds[1] - row_bounds[0]
    column_bounds = pointer(state.columns.links.offsets, column)
    column_edges = pointer(state.columns.edges, column_bounds[0])
    column_length = column_bounds[1] - column_bounds[0]
    if state.row_is_first[lane]:
        return PairTrees(row_edges, row_length, column_edges, column_length)
    return PairTrees(column_edges, column_length, row_edges, row_length)


@partial(helper, inline=False)
def _kruskal(candidates: Pointer, count: int, trees: PairTrees, parents: Pointer) -> int:
    """Keep those of the `count` candidates that are in the tree of both instances. Returns their number.

    It takes pointers only, since numba would count references to arrays at every call.
    """
    sort_edges(candidates, count)
    offset = trees.first_length  # in `parents`, the second instance's frames follow the first's
    for frame in range(offset + trees.second_length):
        parents[frame] = frame
    kept = in_first = in_second = 0
    for index in range(count):
        candidate = candidates[index]
        length = candidate & LENGTH_BITS
        while trees.first_edges[in_first] < length:
            a, b = ends_of(trees.first_edges[in_first])
            _merge_clusters(parents, a, b)
            in_first += 1
        while trees.second_edges[in_second] < length:
            a, b = ends_of(trees.second_edges[in_second])
            _merge_clusters(parents, a + offset, b + offset)
            in_second += 1
        a, b = ends_of(candidate)
        if _merge_clusters(parents, a, b + offset):
            candidates[kept] = candidate
            kept += 1
    return kept


@helper
def _merge_clusters(parents: Pointer, a: int, b: int) -> bool:
    """Merge the clusters of two frames, by Rem's algorithm. False if they were one already."""
    while parents[a] != parents[b]:
        if parents[a] < parents[b]:
            a, b = b, a
        parent = parents[a]
        parents[a] = parents[b]
        if parent == a:
            return True
        a = parent
    return False


@helper
def _count_touched(edges: Pointer, count: int, frames: int, marks: Pointer) -> int:
    """How many different frames the edges touch. The second instance's are marked from the far end."""
    last = frames - 1
    for index in range(count):
        a, b = ends_of(edges[index])
        marks[a] = marks[last - b] = 1
    touched = 0
    for index in range(count):
        a, b = ends_of(edges[index])
        touched += marks[a] + marks[last - b]
        marks[a] = marks[last - b] = 0
    return touched
