"""Distances between frames.

They are sums of squared differences, never |a|² + |b|² − 2ab, so nothing cancels and equal frames give 0.
Every one is summed in the same order, so distances that are equal stay equal whichever loop took them.

`angle_scale` is None for Euclidean distances. For angles it is one over the squared length of a frame.
"""

import math
from typing import Any

import numpy as np
from numba import config, extending, types
from numba.core.codegen import get_host_cpu_features

from featqual import Array, jit, vectors
from featqual_pairs.kernels.lanes import (
    INDEX_ZERO,
    LANES,
    ZERO,
    Pointer,
    Vector,
    helper,
    load,
    pointer,
    spread,
    store,
)
from featqual_pairs.kernels.layout import Layout, Panel, fill_lane, frame_of, frames_of

CPU_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
HAS_AVX512 = "+avx512f" in CPU_FEATURES
VECTORS_AT_ONCE = 2 if HAS_AVX512 else 1
"""Of a panel, in `fill_strip`. Only AVX-512 has the registers for two."""
WIDE = 256
"""From this many dimensions on, angles are summed with a dimension in each lane, in an order of their own."""
REGISTER_LANES = 16 if HAS_AVX512 else 8
_register = vectors.access(REGISTER_LANES)
load_register = _register.load
spread_register = _register.spread

# arccos(x) = sqrt(1 − x) · polynomial(x) on [0, 1], to 2e-8: Abramowitz and Stegun, 4.4.46.
# Highest power first, and over π.
ARCCOS = (
    -0.0012624911 / math.pi,
    0.0066700901 / math.pi,
    -0.0170881256 / math.pi,
    0.0308918810 / math.pi,
    -0.0501743046 / math.pi,
    0.0889789874 / math.pi,
    -0.2145988016 / math.pi,
    1.5707963050 / math.pi,
)


def directions(frames: Array, origin: Array) -> Array:
    """(n, p) frames scaled to length 1, minus the (p,) origin scaled likewise, in float32.

    A dimension is added, in which only all-zero frames point. Wide frames are padded to whole vectors.
    """
    origin_norm = np.linalg.norm(origin)
    centre = np.append(origin / origin_norm, 0) if origin_norm else np.append(origin, 1)
    width = len(centre)
    padding = -width % LANES if width > WIDE else 0
    out = vectors.aligned((len(frames), width + padding))
    out[:, width:] = 0
    _fill_directions(frames, centre, out)
    return out


@jit(fastmath={"reassoc"})
def _fill_directions(frames: Array, centre: Array, out: Array) -> None:
    width = frames.shape[1]
    for t in range(len(frames)):
        squares = 0.0
        for k in range(width):
            squares += np.float64(frames[t, k]) * frames[t, k]
        norm = math.sqrt(squares) or 1.0
        for k in range(width):
            out[t, k] = frames[t, k] / norm - centre[k]
        out[t, width] = (1.0 if squares == 0 else 0.0) - centre[width]


def _add_square(total: Vector, a: Vector, b: float) -> Vector:
    """Add one dimension's part. Two units that differ add 2, as their one-hot vectors would."""


@extending.overload(_add_square, jit_options={"forceinline": True}, strict=False)  # type: ignore[untyped-decorator]
def _add_square_by_type(total: Any, a: Any, b: Any) -> Any:
    if isinstance(a.dtype, types.Integer):
        return lambda total, a, b: vectors.where(a != b, total + 2, total)
    return lambda total, a, b: vectors.multiply_add(a - b, a - b, total)


@helper
def squared_distance(point: Pointer, panel: Panel, frame: int) -> Vector:
    """From one point to this frame of each lane."""
    total = spread(ZERO)
    values = frame_of(panel, frame)
    for k in range(panel.width):
        total = _add_square(total, load(values, k * LANES), point[k])
    return total


def solo_memory(layout: Layout) -> tuple[Array, Array]:
    """Memory for the `solo_panel` of any of the instances, and for its `fill_squared_distances`."""
    span = layout.longest + LANES
    return np.zeros(span * layout.width, np.float32), np.empty(span, np.float32)


@helper
def solo_panel(layout: Layout, instance: int, memory: Array) -> Panel:
    """A panel of one instance, so that a vector holds sixteen of its frames."""
    frames, length = frames_of(layout, instance)
    panel = Panel(
        number=0,
        values=pointer(memory, 0),
        members=pointer(layout.order, 0),  # not read, nor are the lengths
        size=1,
        lengths=spread(ZERO),
        shortest=length,
        longest=length,
        width=layout.width,
        shift=0,
        span=length,
    )
    fill_lane(panel, INDEX_ZERO, frames, length)
    return panel


@helper
def fill_squared_distances(point: Pointer, solo: Panel, squares: Pointer) -> None:
    """Fill `squares` with those from one point to each frame of a `solo_panel`."""
    for first in range(0, solo.longest, LANES):
        store(squares, first, squared_distance(point, solo, first))


@helper
def _distance(squares: Vector, angle_scale: float | None) -> Vector:
    """From a squared distance to the distance, or to the angle over π."""
    if angle_scale is None:
        return vectors.sqrt(squares)
    squared_chord = squares * angle_scale  # 2 − 2 cos
    versine = max(min(squared_chord, 4.0 - squared_chord) * 0.5, 0.0)  # 1 − |cos|
    polynomial = spread(np.float32(ARCCOS[0]))
    for term in range(1, len(ARCCOS)):
        polynomial = vectors.multiply_add(polynomial, 1.0 - versine, ARCCOS[term])
    acute = vectors.sqrt(versine) * polynomial
    return vectors.where(squared_chord <= 2.0, acute, 1.0 - acute)


@helper
def fill_strip(
    strip: Pointer, frames: Array, queue: Pointer, count: int, panel: Panel, angle_scale: float | None
) -> None:
    """Fill `strip` with the distances from `count` frames to every frame of each lane.

    `queue` says where each starts in `frames`. The distances from the i-th to the panel's frame j are the
    vector at `i * panel.span + (j << panel.shift)`.

    Four frames (a to d) meet two of the panel's vectors (x and y) at once, as independent sums keep the
    arithmetic units busy. So `queue` and `strip` need room for three frames more.
    """
    span = panel.span
    for left in range(0, span, VECTORS_AT_ONCE * LANES):
        right = left + LANES if left + LANES < span else left
        xs, ys = pointer(panel.values, left * panel.width), pointer(panel.values, right * panel.width)
        for i in range(0, count, 4):
            a, b = pointer(frames, queue[i]), pointer(frames, queue[i + 1])
            c, d = pointer(frames, queue[i + 2]), pointer(frames, queue[i + 3])
            ax = ay = bx = by = cx = cy = dx = dy = spread(ZERO)
            for k in range(panel.width):
                x, y = load(xs, k * LANES), load(ys, k * LANES)
                ax, bx = _add_square(ax, x, a[k]), _add_square(bx, x, b[k])
                cx, dx = _add_square(cx, x, c[k]), _add_square(dx, x, d[k])
                ay, by = _add_square(ay, y, a[k]), _add_square(by, y, b[k])
                cy, dy = _add_square(cy, y, c[k]), _add_square(dy, y, d[k])
            _store_four(pointer(strip, i * span + left), span, angle_scale, ax, bx, cx, dx)
            if VECTORS_AT_ONCE == 2:  # if not, the compiler drops the sums with y
                _store_four(pointer(strip, i * span + right), span, angle_scale, ay, by, cy, dy)


@helper
def _store_four(
    strip: Pointer, span: int, angle_scale: float | None, a: Vector, b: Vector, c: Vector, d: Vector
) -> None:
    store(strip, 0, _distance(a, angle_scale))
    store(strip, span, _distance(b, angle_scale))
    store(strip, 2 * span, _distance(c, angle_scale))
    store(strip, 3 * span, _distance(d, angle_scale))


@helper
def fill_wide_strip(
    strip: Pointer,
    rows: Layout,
    columns: Layout,
    row_panel: Panel,
    column_panel: Panel,
    top: int,
    bottom: int,
    angle_scale: float | None,
) -> None:
    """As `fill_strip`, where each lane has a row of its own: for the rows' frames `top` to `bottom`.

    While they are summed, a vector holds dimensions of one frame. Four frames (a to d) meet two (x and y).
    """
    width, span = rows.width, column_panel.span
    for lane in range(LANES):
        row, row_length = frames_of(rows, row_panel.members[lane])
        column, column_length = frames_of(columns, column_panel.members[lane])
        last = min(bottom, row_length) - 1
        for i in range(top, last + 1, 4):
            a, b = pointer(row, i * width), pointer(row, min(i + 1, last) * width)
            c, d = pointer(row, min(i + 2, last) * width), pointer(row, min(i + 3, last) * width)
            for left in range(0, column_length, 2):
                right = min(left + 1, column_length - 1)
                xs, ys = pointer(column, left * width), pointer(column, right * width)
                ax = ay = bx = by = cx = cy = dx = dy = spread_register(ZERO)
                for k in range(0, width, REGISTER_LANES):
                    x, y = load_register(xs, k), load_register(ys, k)
                    ax, ay = _add_square(ax, x, load_register(a, k)), _add_square(ay, y, load_register(a, k))
                    bx, by = _add_square(bx, x, load_register(b, k)), _add_square(by, y, load_register(b, k))
                    cx, cy = _add_square(cx, x, load_register(c, k)), _add_square(cy, y, load_register(c, k))
                    dx, dy = _add_square(dx, x, load_register(d, k)), _add_square(dy, y, load_register(d, k))
                # Add up the lanes of all eight, until lanes 0 to 3 hold ax to dx, and 4 to 7 ay to dy.
                sums = vectors.pair_sums(_sums_of_four(ax, bx, cx, dx), _sums_of_four(ay, by, cy, dy))
                if REGISTER_LANES == 16:
                    sums = vectors.pair_sums(sums, sums)
                for frame in range(4):
                    cells = pointer(strip, (i - top + frame) * span + lane)
                    cells[left * LANES] = sums[frame]
                    cells[right * LANES] = sums[4 + frame]
    for cell in range(0, (bottom - top) * span, LANES):
        store(strip, cell, _distance(load(strip, cell), angle_scale))


@helper
def _sums_of_four(a: Vector, b: Vector, c: Vector, d: Vector) -> Vector:
    """The sum of each four neighbouring lanes: those of a, then of b, of c and of d."""
    return vectors.pair_sums(vectors.pair_sums(a, b), vectors.pair_sums(c, d))
