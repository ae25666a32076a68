"""q3 and q5, which rest on each frame's nearest frame of the other instance."""

from typing import NamedTuple

import numpy as np

from featqual import Array, vectors
from featqual_pairs.kernels.distances import own_panel, own_room, squares_to
from featqual_pairs.kernels.lanes import (
    INFINITY,
    LANES,
    Pointer,
    Vector,
    compiled,
    helper,
    load,
    spread,
    store,
)
from featqual_pairs.kernels.layout import Layout, Panel, frame_of, frames_of, panel_of


class Nearest(NamedTuple):
    columns: Array
    """Per frame of the panel: the least distance yet."""
    total: Array
    """The sum, over the row's frames, of the distance to the nearest."""


class Q3(NamedTuple):
    out: Array
    row_spacing: Array
    column_spacing: Array
    """By lane."""


class Q5(NamedTuple):
    out: Array
    row_links: Layout
    column_links: Layout


def plan(longest: int) -> Nearest:
    return Nearest(vectors.aligned((longest, LANES)), vectors.aligned((LANES,), np.float64))


def spacing_of(layout: Layout) -> Array:
    """Per instance: the sum of each frame's distance to the nearest other. NaN for a single frame."""
    spacing = np.zeros(len(layout.order))
    _sum_spacing(layout, *own_room(layout), spacing)
    return np.where(spacing < np.inf, spacing, np.nan)


@compiled
def _sum_spacing(layout: Layout, room: Array, work: Array, spacing: Array) -> None:
    squares = vectors.pointer(work, 0)
    for instance in range(len(spacing)):
        own, frames = own_panel(layout, instance, room), frames_of(layout, instance)[0]
        for t in range(own.longest):
            squares_to(vectors.pointer(frames, t * own.width), own, squares)
            squares[t] = least = INFINITY
            for other in range(own.longest):
                least = squares[other] if squares[other] < least else least
            spacing[instance] += np.sqrt(least)


@helper
def advance(state: Nearest, strip: Pointer, panel: Panel, top: int, height: int) -> None:
    if not top:
        store(state.total, 0, 0.0)
        for j in range(panel.longest):
            store(state.columns, j * LANES, INFINITY)
    total = load(state.total, 0)
    for i in range(0, height, 2):
        upper_least = lower_least = spread(INFINITY)
        below = panel.span if i + 1 < height else 0  # an odd strip has its last row twice
        for j in range(panel.longest):
            at = i * panel.span + (j << panel.shift)
            upper, lower = load(strip, at), load(strip, at + below)
            upper_least, lower_least = min(upper_least, upper), min(lower_least, lower)
            store(state.columns, j * LANES, min(load(state.columns, j * LANES), min(upper, lower)))
        total += vectors.widen(upper_least)
        if below:
            total += vectors.widen(lower_least)
    store(state.total, 0, total)


@helper
def q3(state: Nearest, q3: Q3, row: int, panel: Panel) -> Vector:
    columns = spread(0.0)
    for j in range(panel.longest):
        columns += vectors.widen(vectors.where(j < panel.lengths, load(state.columns, j * LANES), 0))
    own = load(q3.column_spacing, panel.number * LANES) + q3.row_spacing[row]
    other = load(state.total, 0) + columns
    return vectors.where(other <= 0, np.nan, own / other)


@helper
def q5(state: Nearest, q5: Q5, row: int, number: int) -> Vector:
    """No edge under ε joins the two sets, so each tree edge that is not under ε starts a component."""
    (links, length), panel = frames_of(q5.row_links, row), panel_of(q5.column_links, number)
    epsilon = spread(INFINITY)
    for j in range(panel.longest):
        epsilon = min(epsilon, load(state.columns, j * LANES))
    components = panel.lengths - panel.longest  # the padding is about to be counted
    for j in range(panel.longest):
        components = vectors.where(epsilon <= load(frame_of(panel, j), 0), components + 1, components)
    for i in range(length):
        components = vectors.where(epsilon <= links[2 * i], components + 1, components)
    return vectors.widen(components) / vectors.widen(panel.lengths + length)
