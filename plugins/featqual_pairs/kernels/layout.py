"""A block of instances, laid out to serve as the rows or as the columns of a tile."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from featqual import Array, jit, vectors
from featqual_pairs.kernels.lanes import INFINITY, LANES, Pointer, Vector, helper, load, pointer

FULL_SHIFT = (LANES - 1).bit_length()
"""The `Panel.shift` at which one frame takes every lane."""
LANE_BITS = LANES - 1
"""`x & LANE_BITS` is x % LANES, and `x & ~LANE_BITS` rounds x down to whole vectors."""


class Layout(NamedTuple):
    """A block of instances. Rows are read from `frames`, and columns from `panels`."""

    frames: Array
    """(frames, width): float32, or int32 for units."""
    offsets: Array
    """Where each instance starts in `frames`, then where the last one ends."""
    order: Array
    """The instances from the shortest to the longest, which is their order in the panels."""
    lengths: Array
    """float32: their frame counts, `by_lane`."""
    panels: Array
    """Flat; empty for wide frames. Each is (frame, dimension, lane), infinite after an instance's end."""
    starts: Array
    """Where each panel starts in `panels`."""
    last_shift: int
    """The `Panel.shift` of the last panel, which alone may not be full."""
    longest: int
    width: int


class Panel(NamedTuple):
    """Up to sixteen instances of about one length, one in each lane.

    A panel of eight instances or fewer fills its vectors with two, four, eight or sixteen frames of each.
    That spares a few long instances most of the distance work and memory. Loops that go frame by frame
    see no difference, except that the lanes past the last instance hold nonsense.
    """

    number: int
    """Its place among the layout's panels."""
    values: Pointer
    members: Pointer
    """The instance in each lane."""
    size: int
    """How many instances it holds."""
    lengths: Vector
    shortest: int
    longest: int
    width: int
    shift: int
    """A frame takes 2 ** shift lanes, so frame j starts at lane `j << shift`."""
    span: int
    """The lanes that all its frames take, rounded up to whole vectors."""


def by_lane(values: Array, order: Array) -> Array:
    """One value per instance, in the order of the panels' lanes. Spare lanes repeat the last."""
    spare_lanes = -len(order) % LANES
    return values[order.take(np.arange(len(order) + spare_lanes), mode="clip")]


def lay_out(frames: Array, offsets: Array, order: Array, *, in_panels: bool = True) -> Layout:
    """The layout of packed (frames, width) instances. `order` must not put one before a shorter one."""
    width = frames.shape[1]
    lengths = by_lane(offsets[1:] - offsets[:-1], order)
    *full_panel_lengths, longest = lengths[LANES - 1 :: LANES].tolist()
    starts = [0, *accumulate(length * LANES * width for length in full_panel_lengths)]
    last_shift = ((len(order) - 1) % LANES).bit_length()
    last_span = ((longest << last_shift) + LANES - 1) & ~LANE_BITS
    size = starts[-1] + last_span * width + LANES  # a load of the last frame may run on past its lanes
    panels = vectors.aligned((size if in_panels else 0,), frames.dtype.type)
    panels.fill(INFINITY if frames.dtype.kind == "f" else 0)
    layout = Layout(
        frames=frames,
        offsets=offsets,
        order=order,
        lengths=lengths.astype(np.float32),
        panels=panels,
        starts=np.array(starts),
        last_shift=last_shift,
        longest=longest,
        width=width,
    )
    if in_panels:
        _fill_panels(layout)
    return layout


@jit()
def _fill_panels(layout: Layout) -> None:
    for number in range(len(layout.starts)):
        panel = panel_of(layout, number)
        for lane in range(panel.size):
            frames, length = frames_of(layout, panel.members[lane])
            fill_lane(panel, lane, frames, length)


@helper
def panel_of(layout: Layout, number: int) -> Panel:
    """The layout's panel of this number."""
    first = number * LANES
    remaining = layout.order.size - first
    lengths = load(layout.lengths, first)
    longest = int(lengths[LANES - 1])
    shift = layout.last_shift if remaining < LANES else FULL_SHIFT
    return Panel(
        number=number,
        values=pointer(layout.panels, pointer(layout.starts, number)[0]),
        members=pointer(layout.order, first),
        size=remaining if remaining < LANES else LANES,
        lengths=lengths,
        shortest=int(lengths[0]),
        longest=longest,
        width=layout.width,
        shift=shift,
        span=((longest << shift) + LANES - 1) & ~LANE_BITS,
    )


@helper
def frames_of(layout: Layout, instance: int) -> tuple[Pointer, int]:
    """Where an instance's frames start, and how many there are."""
    bounds = pointer(layout.offsets, instance)
    return pointer(layout.frames, bounds[0] * layout.width), bounds[1] - bounds[0]


@helper
def frame_of(panel: Panel, frame: int) -> Pointer:
    """Where this frame of each lane starts. Its dimension k is the vector at `k * LANES`."""
    lane = frame << panel.shift
    return pointer(panel.values, (lane & ~LANE_BITS) * panel.width + (lane & LANE_BITS))


@helper
def fill_lane(panel: Panel, lane: int, frames: Pointer, length: int) -> None:
    """Copy an instance's `length` frames into one lane of the panel."""
    for t in range(length):
        frame = frame_of(panel, t)
        for k in range(panel.width):
            frame[k * LANES + lane] = frames[t * panel.width + k]
