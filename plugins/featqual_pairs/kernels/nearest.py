"""q3 and q5, which rest on each frame's nearest frame of the other instance."""

from typing import NamedTuple

import numpy as np

from featqual import Array, jit, vectors
from featqual_pairs.kernels.distances import fill_squared_distances, solo_memory, solo_panel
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
from featqual_pairs.kernels.trees import JOIN, LINK_WIDTH


class Nearest(NamedTuple):
    """The state of one row against one panel, which q3 and q5 share."""

    column_least: Array
    """(longest, LANES): for each frame of the panel, its least distance yet to a frame of the row."""
    row_total: Array
    """(LANES,): the sum, over the row's frames so far, of the distance to the lane's nearest frame."""


class Q3(NamedTuple):
    """The (rows, columns) tile that q3 fills, and each side's `spacing_of`."""

    out: Array
    row_spacing: Array
    column_spacing: Array
    """By lane."""


class Q5(NamedTuple):
    """The (rows, columns) tile that q5 fills, and each side's `Trees.links`."""

    out: Array
    row_links: Layout
    column_links: Layout


def new_state(longest: int) -> Nearest:
    """Memory for columns of up to `longest` frames."""
    return Nearest(vectors.aligned((longest, LANES)), vectors.aligned((LANES,), np.float64))


def spacing_of(layout: Layout) -> Array:
    """Per instance: the sum of each frame's distance to the nearest other. NaN for a single frame."""
    spacing = np.zeros(len(layout.order))
    _sum_spacing(layout, *solo_memory(layout), spacing)
    return np.where(spacing < np.inf, spacing, np.nan)


@jit()
def _sum_spacing(layout: Layout, panel_memory: Array, squares_memory: Array, spacing: Array) -> None:
    squares = pointer(squares_memory, 0)
    for instance in range(len(spacing)):
        solo = solo_panel(layout, instance, panel_memory)
        frames, length = frames_of(layout, instance)
        for t in range(length):
            fill_squared_distances(pointer(frames, t * solo.width), solo, squares)
            squares[t] = INFINITY  # a frame is not its own neighbour
            least = INFINITY
            for other in range(length):
                least = squares[other] if squares[other] < least else least
            spacing[instance] += np.sqrt(least)


@helper
def advance(state: Nearest, strip: Pointer, panel: Panel, top: int, height: int) -> None:
    """Take in the distances of `height` of the row's frames, from `top` on."""
    if top == 0:
        store(state.row_total, 0, 0.0)
        for j in range(panel.longest):
            store(state.column_least, j * LANES, INFINITY)
    total = load(state.row_total, 0)
    for i in range(0, height, 2):  # two frames at once, which halves the stores
        upper_least = lower_least = spread(INFINITY)
        has_lower = i + 1 < height
        to_lower = panel.span if has_lower else 0  # an odd strip has its last frame twice
        for j in range(panel.longest):
            cell = i * panel.span + (j << panel.shift)
            upper, lower = load(strip, cell), load(strip, cell + to_lower)
            upper_least, lower_least = min(upper_least, upper), min(lower_least, lower)
            least = min(load(state.column_least, j * LANES), min(upper, lower))
            store(state.column_least, j * LANES, least)
        total += vectors.widen(upper_least)
        if has_lower:
            total += vectors.widen(lower_least)
    store(state.row_total, 0, total)


@helper
def finish_q3(state: Nearest, q3: Q3, row: int, panel: Panel) -> Vector:
    """Each lane's q3: the distances to the nearest frame within instances, over those between them."""
    column_total = spread(0.0)
    for j in range(panel.longest):
        least = load(state.column_least, j * LANES)
        column_total += vectors.widen(vectors.where(j < panel.lengths, least, 0))
    within = load(q3.column_spacing, panel.number * LANES) + q3.row_spacing[row]
    between = load(state.row_total, 0) + column_total
    return vectors.where(between <= 0, np.nan, within / between)


@helper
def finish_q5(state: Nearest, q5: Q5, row: int, number: int) -> Vector:
    """Each lane's q5: clusters per frame, at the least distance ε between the two instances.

    No edge under ε joins the two, so each frame that joined its tree by ε or more starts a cluster.
    """
    row_links, row_length = frames_of(q5.row_links, row)
    panel = panel_of(q5.column_links, number)
    epsilon = spread(INFINITY)
    for j in range(panel.longest):
        epsilon = min(epsilon, load(state.column_least, j * LANES))
    clusters = panel.lengths - panel.longest  # the padding is about to be counted
    for j in range(panel.longest):
        clusters = vectors.where(epsilon <= load(frame_of(panel, j), JOIN * LANES), clusters + 1, clusters)
    for i in range(row_length):
        clusters = vectors.where(epsilon <= row_links[i * LINK_WIDTH + JOIN], clusters + 1, clusters)
    return vectors.widen(clusters) / vectors.widen(panel.lengths + row_length)
