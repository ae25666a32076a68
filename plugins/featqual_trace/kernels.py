"""Compiled loops. A normaliser's fills `out`, (n, points, p), from packed sequences, and sums in float64.

A *track* is one coefficient along time. x_k is its value at frame k, s_k its arc length up to there, L its
whole arc length, and σ_k the sign of its step to the next frame. A point lies at a share α of L.
An index is made unsigned where numba would otherwise check it for counting from the end.
"""

import math
from functools import partial

import numpy as np

from featqual import Array, jit

# Adam's usual constants.
BETA_1 = 0.9
BETA_2 = 0.999
EPSILON = 1e-8


@jit()
def ts(values: Array, offsets: Array, out: Array, in_time: bool = False) -> None:
    """Points evenly spaced along each trajectory's arc, or with `in_time` along its time."""
    count, points, width = out.shape
    for index in range(count):
        frames = values[offsets[index] : offsets[index + 1]]
        arc = _arc_lengths(frames, in_time)
        last = len(frames) - 1
        frame = 0
        for point in range(points):
            goal = arc[last] * (point / (points - 1))
            while frame < last and arc[frame + 1] <= goal:
                frame += 1
            share = (goal - arc[frame]) / (arc[frame + 1] - arc[frame]) if frame < last else 0.0
            following = min(frame + 1, last)
            for column in range(width):
                start = np.float64(frames[frame, column])
                out[index, point, column] = start + share * (frames[following, column] - start)


linear = partial(ts, in_time=True)


@jit()
def its(values: Array, offsets: Array, out: Array) -> None:
    """Points evenly spaced along each track's own arc."""
    count, points, width = out.shape
    goals = np.empty(points * width)
    cells = np.empty(points * width, np.uint64)
    flat = values.reshape(-1)
    flat_out = out.reshape(count, points * width)
    for index in range(count):
        tracks = flat[offsets[index] * width : offsets[index + 1] * width]
        arcs = _locate(tracks, width, goals, cells)
        stride = np.uint64(width if len(tracks) > width else 0)  # a single frame has no next one
        for point in range(points * width):
            cell = cells[point]
            step = tracks[cell + stride] - tracks[cell]
            flat_out[index, point] = tracks[cell] + math.copysign(goals[point] - arcs[cell], step)
        # The sum of the steps comes to the last frame only up to rounding.
        for column in range(width):
            out[index, points - 1, column] = tracks[len(tracks) - width + column]


@jit()
def its_backward(traces: Array, slopes: Array) -> Array:
    """d loss / d traces, (n, T, p), given d loss / d its(traces) in `slopes`, (n, points, p).

    A point in segment k is x_k + σ_k (α L - s_k). Step j adds σ_j Δx_j to L always and to s_k if j < k,
    so one running sum over the steps serves all points: O(T + points) for each track.
    """
    count, frames, width = traces.shape
    points = slopes.shape[1]
    out = np.zeros_like(traces)
    goals = np.empty(points * width)
    cells = np.empty(points * width, np.uint64)
    for index in range(count):
        tracks = traces[index].reshape(-1)
        gradient = out[index].reshape(-1)
        _locate(tracks, width, goals, cells)
        signed_slopes = np.zeros(frames * width)  # σ_k times the slopes of the points in segment k
        by_step_length = np.zeros(width)  # d loss / d |Δx_j|, for the step in hand
        for column in range(width):
            gradient[column] = slopes[index, 0, column]
            gradient[(frames - 1) * width + column] = slopes[index, points - 1, column]
        for point in range(1, points - 1):
            for column in range(width):
                cell = cells[point * width + column]
                slope = slopes[index, point, column]
                gradient[cell] += slope
                slope *= math.copysign(1.0, tracks[cell + np.uint64(width)] - tracks[cell])
                signed_slopes[cell] += slope
                by_step_length[column] += slope * (point / (points - 1) - 1)
        for frame in range(frames - 1):
            for column in range(width):
                by_step_length[column] += signed_slopes[frame * width + column]
                step = traces[index, frame + 1, column] - traces[index, frame, column]
                share = by_step_length[column] * math.copysign(1.0, step)
                out[index, frame + 1, column] += share
                out[index, frame, column] -= share
    return out


@jit()
def _locate(tracks: Array, width: int, goals: Array, cells: Array) -> Array:
    """Find where each point of each track falls. All arrays are flattened from (rows, width).

    Returns s. Fills `goals` with α L, and `cells` with where x_k is in `tracks`.
    """
    steps = len(tracks) // width - 1
    points = len(goals) // width
    arcs = np.empty(len(tracks))
    stride = np.uint64(width)
    for column in range(width):
        arcs[column] = 0.0
    for frame in range(steps):
        for column in range(width):
            cell = np.uint64(frame * width + column)
            arcs[cell + stride] = arcs[cell] + abs(np.float64(tracks[cell + stride]) - tracks[cell])
    for point in range(points):
        share = point / (points - 1)
        for column in range(width):
            cell = np.uint64(point * width + column)
            goals[cell] = arcs[np.uint64(steps * width + column)] * share
            cells[cell] = column
    # All points bisect in step and without branches; a walk along each track mispredicts at every point.
    while steps > 1:
        jump = np.uint64(steps // 2 * width)
        for point in range(width, len(goals) - width):
            at = np.uint64(point)
            cells[at] += jump if arcs[cells[at] + jump] <= goals[at] else np.uint64(0)
        steps -= steps // 2
    return arcs


@jit(fastmath={"reassoc", "contract"})
def _arc_lengths(frames: Array, in_time: bool) -> Array:
    """The arc length up to each frame. Three passes, since the square roots vectorise only on their own."""
    if in_time:
        return np.arange(float(len(frames)))
    arc = np.empty(len(frames))
    steps = len(frames) - 1
    for step in range(steps):
        total = 0.0
        for column in range(frames.shape[1]):
            total += (np.float64(frames[step + 1, column]) - frames[step, column]) ** 2
        arc[step + 1] = total
    for step in range(steps):
        arc[step + 1] = math.sqrt(arc[step + 1])
    total = arc[0] = 0.0
    for step in range(steps):
        total += arc[step + 1]
        arc[step + 1] = total
    return arc


@jit()
def adam_step(weights: Array, gradient: Array, moments: Array, step: int, rate: float, decay: float) -> None:
    """Adam with decoupled decay, on float32 `weights` and their (2, weights) `moments`. `step` is from 1."""
    keep = np.float32(1 - rate * decay)
    step_size = np.float32(rate * np.sqrt(1 - BETA_2**step) / (1 - BETA_1**step))
    for index in range(len(weights)):
        slope = gradient[index]
        mean = moments[0, index] + np.float32(1 - BETA_1) * (slope - moments[0, index])
        square = moments[1, index] + np.float32(1 - BETA_2) * (slope * slope - moments[1, index])
        moments[0, index], moments[1, index] = mean, square
        weights[index] = keep * weights[index] - step_size * mean / (np.sqrt(square) + np.float32(EPSILON))
