"""A block of instances, laid out to serve as the rows or as the columns of a tile."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from featqual import Array, vectors
from featqual_pairs.kernels.lanes import INFINITY, LANES, Pointer, Vector, compiled, helper, load, pointer

FULL_SHIFT = (LANES - 1).bit_length()
ROWS_AT_ONCE = 62
"""These meet every panel before the next do, so that their part of the tile stays in the CPU's cache.

Each has a bit of one integer.
"""


class Layout(NamedTuple):
    """Rows are read from `frames`. Columns are read from panels: sixteen instances of about one length."""

    frames: Array
    """float32, or int32 for units."""
    offsets: Array
    order: Array
    """The instances from the shortest to the longest, which is their order in the panels."""
    lengths: Array
    """float32: their lengths, `by_lane`."""
    panels: Array
    """Flat; empty for wide frames. Each is (frame, dimension, lane), infinite after an instance's end."""
    starts: Array
    last_shift: int
    longest: int
    width: int


class Panel(NamedTuple):
    """A panel of eight instances or fewer fills its vectors with two, four, eight or sixteen frames of each.

    That spares a few long instances most of the distance work and memory. Loops that go frame by frame
    see no difference, except that the lanes past the last instance hold nonsense.
    """

    number: int
    values: Pointer
    members: Pointer
    """The instance in each lane."""
    size: int
    lengths: Vector
    shortest: int
    longest: int
    width: int
    shift: int
    """A frame takes 2 ** shift lanes."""
    span: int
    """The lanes that all its frames take, in whole vectors."""


def by_lane(values: Array, order: Array) -> Array:
    """One value per instance, as the panels hold them. Spare lanes repeat the last."""
    return values[order.take(np.arange(len(order) + -len(order) % LANES), mode="clip")]


def lay_out(frames: Array, offsets: Array, order: Array, *, in_panels: bool = True) -> Layout:
    """`order` must not put an instance before a shorter one."""
    lengths, width = by_lane(offsets[1:] - offsets[:-1], order), frames.shape[1]
    *others, longest = lengths[LANES - 1 :: LANES].tolist()
    starts = [0, *accumulate(length * LANES * width for length in others)]
    last_shift = ((len(order) - 1) % LANES).bit_length()
    size = starts[-1] + ((longest << last_shift) + LANES - 1 & -LANES) * width + LANES
    panels = vectors.aligned((size if in_panels else 0,), frames.dtype.type)
    panels.fill(INFINITY if frames.dtype.kind == "f" else 0)
    layout = Layout(
        frames,
        offsets,
        order,
        lengths.astype(np.float32),
        panels,
        np.array(starts),
        last_shift,
        longest,
        width,
    )
    if in_panels:
        _interleave(layout)
    return layout


@compiled
def _interleave(layout: Layout) -> None:
    for number in range(len(layout.starts)):
        panel = panel_of(layout, number)
        for lane in range(panel.size):
            put(panel, lane, *frames_of(layout, panel.members[lane]))


@helper
def panel_of(layout: Layout, number: int) -> Panel:
    first = number * LANES
    lengths, left = load(layout.lengths, first), layout.order.size - first
    longest, shift = int(lengths[LANES - 1]), layout.last_shift if left < LANES else FULL_SHIFT
    return Panel(
        number,
        pointer(layout.panels, pointer(layout.starts, number)[0]),
        pointer(layout.order, first),
        left if left < LANES else LANES,
        lengths,
        int(lengths[0]),
        longest,
        layout.width,
        shift,
        (longest << shift) + LANES - 1 & -LANES,
    )


@helper
def frames_of(layout: Layout, instance: int) -> tuple[Pointer, int]:
    """Where an instance's frames start, and how many there are."""
    bounds = pointer(layout.offsets, instance)
    return pointer(layout.frames, bounds[0] * layout.width), bounds[1] - bounds[0]


@helper
def frame_of(panel: Panel, frame: int) -> Pointer:
    """Dimension k of this frame of each lane is the vector at `k * LANES`."""
    lane = frame << panel.shift
    return pointer(panel.values, (lane & -LANES) * panel.width + (lane & LANES - 1))


@helper
def put(panel: Panel, lane: int, frames: Pointer, length: int) -> None:
    for t in range(length):
        frame = frame_of(panel, t)
        for k in range(panel.width):
            frame[k * LANES + lane] = frames[t * panel.width + k]


class Cells(NamedTuple):
    """Which of a tile's cells to compute."""

    wanted: Array
    mirrored: bool
    """True for all cells of a block against itself: half are computed, and `wanted` is not read."""


@helper
def is_wanted(cells: Cells, row: int, length: int, panel: Panel) -> bool:
    """Whether a row of the tile is wanted against any instance of the panel."""
    if cells.mirrored:
        return bool(length > panel.shortest or (length == panel.shortest and row >= panel.members[0]))
    wanted = pointer(cells.wanted, row * cells.wanted.shape[1])
    for lane in range(panel.size):  # noqa: SIM110 (numba has no generator expressions)
        if wanted[panel.members[lane]]:
            return True
    return False


@helper
def deliver(out: Array, cells: Cells, row: int, panel: Panel, values: Vector) -> None:
    """Write each lane to its place in the tile, and fetch the places that later rows will write."""
    across, down = pointer(out, row * out.shape[1]), pointer(out, row)
    for half in range(0, LANES, LANES // 2):
        vectors.prefetch(across, ROWS_AT_ONCE * out.shape[1] + panel.number * LANES + half)
    for lane in range(LANES):  # a fixed count unrolls, which keeps `values` in registers
        if lane < panel.size:
            across[panel.members[lane]] = values[lane]
            if cells.mirrored:
                at = panel.members[lane] * out.shape[1]
                down[at] = values[lane]
                vectors.prefetch(down, at + 16)
