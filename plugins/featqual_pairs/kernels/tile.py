"""What each measure needs of a block of instances, and which loop answers what."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from featqual import Array, InputError, Sequences
from featqual_pairs.kernels import boundary, nearest, paired, warping
from featqual_pairs.kernels.distances import WIDE, directions
from featqual_pairs.kernels.layout import Cells, Layout, by_lane, lay_out
from featqual_pairs.kernels.overlap import q1, q4, ranges_of, spheres_of
from featqual_pairs.kernels.sweep import strip_cells, sweep
from featqual_pairs.kernels.trees import trees_of
from featqual_pairs.quantity import Quantity

SUMMARIES = {"q1": ranges_of, "q2": trees_of, "q3": nearest.spacing_of, "q4": spheres_of, "q5": trees_of}
MIRRORED = Cells(np.empty((0, 0), np.uint8), True)


class Block(NamedTuple):
    layouts: dict[str, Layout]
    """By frame distance."""
    summaries: dict[str, Any]
    """By Q measure: what it needs to know of each instance alone."""


def _for_numba(array: Array) -> Array:
    """Writable and contiguous, or a loop would be compiled again."""
    return np.require(array, requirements=["C", "W"])


def _layout(sequences: Sequences, origin: Array, distance: str) -> Layout:
    values, wide = sequences.values, False
    if sequences.discrete:
        frames = _for_numba(values)
    elif distance == "angular":
        frames, wide = directions(_for_numba(values), origin), sequences.width >= WIDE
    else:  # centred in float64, so that a large common offset costs no precision
        frames = np.subtract(values, origin, out=np.empty(values.shape, np.float32))
    order = sequences.lengths.argsort(kind="stable")
    return lay_out(frames, np.array(sequences.offsets, np.int64), order, in_panels=not wide)


def prepare(sequences: Sequences, origin: Array, asked: Collection[Quantity]) -> Block:
    layouts = {name: _layout(sequences, origin, name) for name in {quantity.distance for quantity in asked}}
    makers = {quantity.name: SUMMARIES[quantity.name] for quantity in asked if quantity.name != "dtw"}
    made = {maker: maker(layouts["euclidean"]) for maker in set(makers.values())}
    return Block(layouts, {name: made[maker] for name, maker in makers.items()})


def answer(
    rows: Block, columns: Block, asked: Collection[Quantity], wanted: Array | None
) -> dict[Quantity, Array]:
    """A matrix for each quantity. With no `wanted`, it is all of one block against itself."""
    cells = MIRRORED if wanted is None else Cells(_for_numba(np.asarray(wanted, bool)).view(np.uint8), False)
    down, across = (next(iter(side.layouts.values())) for side in (rows, columns))
    if down.frames.dtype != across.frames.dtype:
        raise InputError("dtw got int32 frames, which are units, beside real values. Give both one type.")
    answers = {quantity: np.zeros((len(down.order), len(across.order))) for quantity in asked}
    sharing: dict[str, Any] = {}  # the Q measures that one sweep can answer along with a Euclidean dtw
    for name in rows.summaries:
        down, across = rows.layouts["euclidean"], columns.layouts["euclidean"]
        out, own, other = answers[Quantity(name)], rows.summaries[name], columns.summaries[name]
        if name == "q2":
            sharing[name] = boundary.plan(out, own, other, strip_cells(across, q2=True))
        elif name == "q3":
            sharing[name] = nearest.Q3(out, own, by_lane(other, across.order))
        elif name == "q5":
            sharing[name] = nearest.Q5(out, own.links, other.links)
        else:
            (q1 if name == "q1" else q4)(down, across, own, other, cells, out)
    for quantity in [quantity for quantity in answers if quantity.name == "dtw"]:
        down, across = rows.layouts[quantity.distance], columns.layouts[quantity.distance]
        dtw = warping.plan(answers[quantity], quantity.band, quantity.radius, across.longest)
        streams = down.width if down.frames.dtype == np.int32 else 1
        angular = 1 / streams if quantity.distance == "angular" else None
        few = not sharing and paired.few_and_long(down) and paired.few_and_long(across)
        if few or not down.panels.size:
            paired.warp(down, across, cells, angular, dtw)
        elif angular:
            sweep(down, across, cells, angular, dtw)
        else:
            sweep(down, across, cells, None, dtw, **sharing)
            sharing = {}
    if sharing:
        sweep(rows.layouts["euclidean"], columns.layouts["euclidean"], cells, None, None, **sharing)
    return answers
