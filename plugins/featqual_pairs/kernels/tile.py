"""What each measure needs of a block of instances, and which loop computes which measure."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from featqual import Array, InputError, Sequences
from featqual_pairs.kernels import boundary, nearest, overlap, paired, warping
from featqual_pairs.kernels.cells import Cells
from featqual_pairs.kernels.distances import WIDE, directions
from featqual_pairs.kernels.layout import Layout, by_lane, lay_out
from featqual_pairs.kernels.sweep import strip_cells, sweep
from featqual_pairs.kernels.trees import trees_of
from featqual_pairs.quantity import Quantity

SUMMARISERS = {
    "q1": overlap.ranges_of,
    "q2": trees_of,
    "q3": nearest.spacing_of,
    "q4": overlap.spheres_of,
    "q5": trees_of,
}
MIRRORED = Cells(wanted=np.empty((0, 0), np.uint8), mirrored=True)


class Block(NamedTuple):
    """Some instances, ready to be the rows or the columns of any tile."""

    layouts: dict[str, Layout]
    """By frame distance."""
    summaries: dict[str, Any]
    """By Q measure: what it needs to know of each instance alone."""


def prepare_block(sequences: Sequences, origin: Array, quantities: Collection[Quantity]) -> Block:
    """Do the work of these quantities that needs one instance only. `origin` is a point amid the frames."""
    distances = {quantity.distance for quantity in quantities}
    layouts = {distance: _layout(sequences, origin, distance) for distance in distances}
    q_names = [quantity.name for quantity in quantities if quantity.name != "dtw"]
    summarisers = {SUMMARISERS[name] for name in q_names}  # a set, since q2 and q5 share one
    summaries = {summarise: summarise(layouts["euclidean"]) for summarise in summarisers}
    return Block(layouts, {name: summaries[SUMMARISERS[name]] for name in q_names})


def compute_tile(
    rows: Block, columns: Block, quantities: Collection[Quantity], wanted: Array | None
) -> dict[Quantity, Array]:
    """A (rows, columns) matrix for each quantity, set where the mask `wanted` is true.

    With no `wanted`, the rows are the columns, and every cell is set.
    """
    if wanted is None:
        cells = MIRRORED
    else:
        cells = Cells(wanted=_for_numba(np.asarray(wanted, bool)).view(np.uint8), mirrored=False)
    row_layout = next(iter(rows.layouts.values()))
    column_layout = next(iter(columns.layouts.values()))
    if row_layout.frames.dtype != column_layout.frames.dtype:
        raise InputError("dtw got int32 frames, which are units, beside real values. Give both one type.")
    shape = len(row_layout.order), len(column_layout.order)
    matrices = {quantity: np.zeros(shape) for quantity in quantities}

    # q2, q3 and q5 need the same frame distances as a Euclidean dtw, so they wait to share its sweep.
    waiting: dict[str, Any] = {}
    for name, row_summary in rows.summaries.items():
        row_layout, column_layout = rows.layouts["euclidean"], columns.layouts["euclidean"]
        column_summary = columns.summaries[name]
        out = matrices[Quantity(name)]
        if name == "q1":
            overlap.fill_q1(row_layout, column_layout, row_summary, column_summary, cells, out)
        elif name == "q2":
            waiting[name] = boundary.new_state(
                out, row_summary, column_summary, strip_cells(column_layout, q2=True)
            )
        elif name == "q3":
            waiting[name] = nearest.Q3(out, row_summary, by_lane(column_summary, column_layout.order))
        elif name == "q4":
            overlap.fill_q4(row_layout, column_layout, row_summary, column_summary, cells, out)
        else:
            waiting[name] = nearest.Q5(out, row_summary.links, column_summary.links)

    for quantity, out in matrices.items():
        if quantity.name != "dtw":
            continue
        row_layout, column_layout = rows.layouts[quantity.distance], columns.layouts[quantity.distance]
        dtw = warping.new_state(out, quantity.band, quantity.radius, column_layout.longest)
        angle_scale = _angle_scale(row_layout) if quantity.distance == "angular" else None
        wide = not row_layout.panels.size
        few_and_long = paired.few_and_long(row_layout) and paired.few_and_long(column_layout)
        if wide or (few_and_long and not waiting):
            paired.warp(row_layout, column_layout, cells, angle_scale, dtw)
        elif quantity.distance == "angular":
            sweep(row_layout, column_layout, cells, angle_scale, dtw)
        else:
            sweep(row_layout, column_layout, cells, dtw=dtw, **waiting)
            waiting = {}
    if waiting:
        sweep(rows.layouts["euclidean"], columns.layouts["euclidean"], cells, **waiting)
    return matrices


def _for_numba(array: Array) -> Array:
    """Writable and contiguous, or a loop would be compiled again."""
    return np.require(array, requirements=["C", "W"])


def _layout(sequences: Sequences, origin: Array, distance: str) -> Layout:
    wide = False
    if sequences.discrete:
        frames = _for_numba(sequences.values)
    elif distance == "angular":
        frames = directions(_for_numba(sequences.values), origin)
        wide = sequences.width >= WIDE
    else:  # centred in float64, so that a large common offset costs no precision
        frames = np.subtract(sequences.values, origin, out=np.empty(sequences.values.shape, np.float32))
    order = sequences.lengths.argsort(kind="stable")
    return lay_out(frames, np.array(sequences.offsets, np.int64), order, in_panels=not wide)


def _angle_scale(layout: Layout) -> float:
    """One over a frame's squared length. A frame of units counts as a one-hot vector for each stream."""
    return 1 / layout.width if layout.frames.dtype == np.int32 else 1.0
