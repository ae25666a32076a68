"""Distances between frames.

They are sums of squared differences, never |a|² + |b|² − 2ab, so nothing cancels and equal frames give 0.
Every one is summed in the same order, so distances that are equal stay equal whichever loop took them.
"""

import math
from typing import Any

import numpy as np
from numba import config, extending, types
from numba.core.codegen import get_host_cpu_features

import featqual
from featqual import Array, vectors
from featqual_pairs.kernels.lanes import (
    FIRST,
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
from featqual_pairs.kernels.layout import Layout, Panel, frame_of, frames_of, put

FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
ABREAST = 2 if "+avx512f" in FEATURES else 1
"""Columns taken at once. Only AVX-512 has the registers for two."""
WIDE = 256
"""From this many dimensions on, angles are summed with a dimension in each lane, in an order of their own."""
REGISTER = 8 * ABREAST
_register = vectors.access(REGISTER)
load_register, spread_register = _register.load, _register.spread

# arccos(x) = sqrt(1 − x) · polynomial(x) on [0, 1], to 2e-8: Abramowitz and Stegun, 4.4.46.
ARCCOS = tuple(
    coefficient / math.pi
    for coefficient in (
        *(-0.0012624911, 0.0066700901, -0.0170881256, 0.0308918810),
        *(-0.0501743046, 0.0889789874, -0.2145988016, 1.5707963050),
    )
)


def directions(frames: Array, origin: Array) -> Array:
    """Unit vectors less the origin's, in float32, with one more dimension in which only zero frames point.

    Wide ones are padded with zeros to whole vectors.
    """
    norm, width = np.linalg.norm(origin), len(origin) + 1
    out = vectors.aligned((len(frames), width if width <= WIDE else width + -width % LANES))
    out[:, width:] = 0
    _normalise(frames, np.append(origin / (norm or 1), norm == 0), out)
    return out


@featqual.jit(fastmath={"reassoc"})
def _normalise(frames: Array, centre: Array, out: Array) -> None:
    width = frames.shape[1]
    for t in range(len(frames)):
        squares = 0.0
        for k in range(width):
            squares += np.float64(frames[t, k]) * frames[t, k]
        norm = math.sqrt(squares) or 1.0
        for k in range(width):
            out[t, k] = frames[t, k] / norm - centre[k]
        out[t, width] = (squares == 0) - centre[width]


def _add_square(total: Vector, a: Vector, b: float) -> Vector:
    """Add one dimension's part. Two units that differ add 2, as their one-hot vectors would."""


@extending.overload(_add_square, jit_options={"forceinline": True}, strict=False)  # type: ignore[untyped-decorator]
def _add_square_by_type(total: Any, a: Any, b: Any) -> Any:
    if isinstance(a.dtype, types.Integer):
        return lambda total, a, b: vectors.where(a != b, total + 2, total)
    return lambda total, a, b: vectors.multiply_add(a - b, a - b, total)


@helper
def square(point: Pointer, panel: Panel, frame: int) -> Vector:
    """From one point to one frame of each lane."""
    total, values = spread(ZERO), frame_of(panel, frame)
    for k in range(panel.width):
        total = _add_square(total, load(values, k * LANES), point[k])
    return total


def own_room(layout: Layout) -> tuple[Array, Array]:
    """Memory for `own_panel` and for `squares_to`, of any of the instances."""
    span = layout.longest + LANES
    return np.zeros(span * layout.width, np.float32), np.empty(span, np.float32)


@helper
def own_panel(layout: Layout, instance: int, room: Array) -> Panel:
    """A panel whose lanes hold sixteen frames of one instance."""
    frames, length = frames_of(layout, instance)
    members, width = pointer(layout.order, 0), layout.width
    panel = Panel(0, pointer(room, 0), members, 1, spread(ZERO), length, length, width, 0, length)
    put(panel, FIRST, frames, length)
    return panel


@helper
def squares_to(point: Pointer, own: Panel, squares: Pointer) -> None:
    """From one point to each frame of an `own_panel`."""
    for first in range(0, own.longest, LANES):
        store(squares, first, square(point, own, first))


@helper
def _distance(squares: Vector, angular: float | None) -> Vector:
    """The root, or the angle over π between two vectors of one length, whose square is 1 / `angular`."""
    if angular is None:
        return vectors.sqrt(squares)
    chord = squares * angular
    versine = max(min(chord, 4.0 - chord) * 0.5, 0.0)
    polynomial = spread(np.float32(ARCCOS[0]))
    for power in range(1, len(ARCCOS)):
        polynomial = vectors.multiply_add(polynomial, 1.0 - versine, ARCCOS[power])
    acute = vectors.sqrt(versine) * polynomial
    return vectors.where(chord <= 2.0, acute, 1.0 - acute)


@helper
def fill_strip(
    strip: Pointer, frames: Array, queue: Pointer, count: int, panel: Panel, angular: float | None
) -> None:
    """The `count` frames that start at the places in `queue`, against every frame of each lane.

    The distances from the i-th to frame j are at `i * panel.span + (j << panel.shift)`. Four frames go at
    once, as independent sums keep the arithmetic units busy, so `queue` and `strip` need three to spare.
    """
    span = panel.span
    for left in range(0, span, ABREAST * LANES):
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
            _store_four(pointer(strip, i * span + left), span, angular, ax, bx, cx, dx)
            if ABREAST == 2:
                _store_four(pointer(strip, i * span + right), span, angular, ay, by, cy, dy)


@helper
def _store_four(
    strip: Pointer, step: int, angular: float | None, a: Vector, b: Vector, c: Vector, d: Vector
) -> None:
    store(strip, 0, _distance(a, angular))
    store(strip, step, _distance(b, angular))
    store(strip, 2 * step, _distance(c, angular))
    store(strip, 3 * step, _distance(d, angular))


@helper
def fill_wide_strip(
    strip: Pointer,
    rows: Layout,
    columns: Layout,
    down: Panel,
    across: Panel,
    top: int,
    bottom: int,
    angular: float | None,
) -> None:
    """As `fill_strip`, for frames `top` to `bottom` of each lane's own row. Four meet two at once."""
    width, span = rows.width, across.span
    for lane in range(LANES):
        ones, length = frames_of(rows, down.members[lane])
        others, other_length = frames_of(columns, across.members[lane])
        last = min(bottom, length) - 1
        for i in range(top, last + 1, 4):
            a, b = pointer(ones, i * width), pointer(ones, min(i + 1, last) * width)
            c, d = pointer(ones, min(i + 2, last) * width), pointer(ones, min(i + 3, last) * width)
            for left in range(0, other_length, 2):
                right = min(left + 1, other_length - 1)
                xs, ys = pointer(others, left * width), pointer(others, right * width)
                ax = ay = bx = by = cx = cy = dx = dy = spread_register(ZERO)
                for k in range(0, width, REGISTER):
                    x, y = load_register(xs, k), load_register(ys, k)
                    ax, ay = _add_square(ax, x, load_register(a, k)), _add_square(ay, y, load_register(a, k))
                    bx, by = _add_square(bx, x, load_register(b, k)), _add_square(by, y, load_register(b, k))
                    cx, cy = _add_square(cx, x, load_register(c, k)), _add_square(cy, y, load_register(c, k))
                    dx, dy = _add_square(dx, x, load_register(d, k)), _add_square(dy, y, load_register(d, k))
                sums = vectors.pair_sums(_sums(ax, bx, cx, dx), _sums(ay, by, cy, dy))
                if REGISTER == 16:
                    sums = vectors.pair_sums(sums, sums)
                for row in range(4):
                    cells = pointer(strip, (i - top + row) * span + lane)
                    cells[left * LANES], cells[right * LANES] = sums[row], sums[4 + row]
    for at in range(0, (bottom - top) * span, LANES):
        store(strip, at, _distance(load(strip, at), angular))


@helper
def _sums(a: Vector, b: Vector, c: Vector, d: Vector) -> Vector:
    return vectors.pair_sums(vectors.pair_sums(a, b), vectors.pair_sums(c, d))
