"""q2: the between-set edges of the minimum spanning tree of two instances.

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
from featqual_pairs.kernels.trees import LENGTH, Trees, edge, ends, sort


class Q2(NamedTuple):
    out: Array
    rows: Trees
    columns: Trees
    detours: Array
    """Per cell of a strip: the longest edge on the best path found between its two frames."""
    candidates: Array
    """Per lane: the between-set edges that are not yet ruled out."""
    counts: Array
    row_leads: Array
    """Per lane: whether the row's frame numbers come first in an edge, and so break ties."""
    parents: Array
    shares: Array


def plan(out: Array, rows: Trees, columns: Trees, cells: int) -> Q2:
    points = rows.links.longest + columns.links.longest
    candidates, counts = np.empty((LANES, 2 * points), np.int64), np.zeros(LANES, np.int64)
    work = np.zeros(LANES, bool), np.empty(points, np.int64), np.zeros(LANES)
    return Q2(out, rows, columns, vectors.aligned((cells, LANES)), candidates, counts, *work)


@helper
def _leads(a: Pointer, a_length: int, b: Pointer, b_length: int, width: int) -> bool:
    """An order on instances that does not depend on which is the row, so that q2 is symmetric."""
    if a_length != b_length:
        return a_length < b_length
    for at in range(a_length * width):
        if a[at] != b[at]:
            return bool(a[at] < b[at])
    return True


@helper
def _join(parents: Pointer, a: int, b: int) -> bool:
    """Merge the clusters of two points. False if they were one already."""
    while parents[a] != parents[b]:  # Rem's algorithm
        if parents[a] < parents[b]:
            a, b = b, a
        above = parents[a]
        parents[a] = parents[b]
        if above == a:
            return True
        a = above
    return False


@partial(helper, inline=False)
def _kruskal(
    candidates: Pointer, count: int, one: Pointer, shift: int, other: Pointer, points: int, parents: Pointer
) -> int:
    """Keep the candidates that join the trees `one`, of `shift` points, and `other`. Gives their number."""
    sort(candidates, count)
    for point in range(points):
        parents[point] = point
    kept = in_one = in_other = 0
    for index in range(count):
        candidate = candidates[index]
        while one[in_one] < candidate & LENGTH:
            a, b = ends(one[in_one])
            _join(parents, a, b)
            in_one += 1
        while other[in_other] < candidate & LENGTH:
            a, b = ends(other[in_other])
            _join(parents, a + shift, b + shift)
            in_other += 1
        a, b = ends(candidate)
        if _join(parents, a, b + shift):
            candidates[kept] = candidate
            kept += 1
    return kept


@helper
def _prune(state: Q2, lane: int, row: int, column: int) -> None:
    down, across = pointer(state.rows.links.offsets, row), pointer(state.columns.links.offsets, column)
    one, other = pointer(state.rows.edges, down[0]), pointer(state.columns.edges, across[0])
    shift, rest = down[1] - down[0], across[1] - across[0]
    if not state.row_leads[lane]:
        one, other, shift, rest = other, one, rest, shift
    candidates, parents = (
        pointer(state.candidates, lane * state.candidates.shape[1]),
        pointer(state.parents, 0),
    )
    state.counts[lane] = _kruskal(candidates, state.counts[lane], one, shift, other, shift + rest, parents)


@helper
def begin(state: Q2, rows: Layout, columns: Layout, row: int, panel: Panel) -> None:
    frames, length = frames_of(rows, row)
    for lane in range(panel.size):
        others, other_length = frames_of(columns, panel.members[lane])
        state.counts[lane] = 0
        state.row_leads[lane] = _leads(frames, length, others, other_length, panel.width)


@helper
def advance(state: Q2, strip: Pointer, row: int, number: int, top: int, height: int) -> None:
    links = pointer(frames_of(state.rows.links, row)[0], 2 * top + 1)
    panel, detours = panel_of(state.columns.links, number), state.detours
    down = panel.longest * LANES
    for i in range(height):  # the best paths that cross at a cell above or to the left
        best = spread(INFINITY)
        for j in range(panel.longest):
            at, direct = i * down + j * LANES, load(strip, i * panel.span + (j << panel.shift))
            if i:
                direct = min(direct, max(load(detours, at - down), links[2 * i]))
            best = min(direct, max(best, load(frame_of(panel, j), LANES)))
            store(detours, at, best)
    for i in range(height - 1, -1, -1):  # and below or to the right
        beside = spread(INFINITY)
        for j in range(panel.longest - 1, -1, -1):
            at, direct = i * down + j * LANES, load(strip, i * panel.span + (j << panel.shift))
            best = load(detours, at)
            if i < height - 1:
                best = min(best, max(load(detours, at + down), links[2 * i + 2]))
            best = min(best, beside)
            store(detours, at, best)
            beside = max(best, load(frame_of(panel, j), LANES))
            unbeaten = vectors.true_lanes((direct <= best) & (j < panel.lengths)) & (1 << panel.size) - 1
            while unbeaten:
                lane = trailing_zeros(unbeaten)
                unbeaten &= unbeaten - 1
                if state.counts[lane] == state.candidates.shape[1]:
                    _prune(state, lane, row, panel.members[lane])
                first, second = (top + i, j) if state.row_leads[lane] else (j, top + i)
                state.candidates[lane, state.counts[lane]] = edge(direct[lane], first, second)
                state.counts[lane] += 1


@helper
def finish(state: Q2, row: int, length: int, panel: Panel) -> Vector:
    marks = pointer(state.parents, 0)
    for lane in range(panel.size):
        if state.counts[lane] > 1:
            _prune(state, lane, row, panel.members[lane])
        last, touched = length + int(panel.lengths[lane]) - 1, 0
        for index in range(state.counts[lane]):
            a, b = ends(state.candidates[lane, index])
            marks[a] = marks[last - b] = 1
        for index in range(state.counts[lane]):
            a, b = ends(state.candidates[lane, index])
            touched += marks[a] + marks[last - b]
            marks[a] = marks[last - b] = 0
        state.shares[lane] = touched / (last + 1)
    return load(state.shares, 0)
