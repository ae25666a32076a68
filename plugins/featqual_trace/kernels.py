"""Compiled loops. A normaliser's fills `out`, (n, points, p), from packed sequences, and sums in float64."""

import math
from functools import partial

import numpy as np

from featqual import Array, jit

MEAN_MEMORY, SQUARE_MEMORY = 0.9, 0.999


@jit()
def ts(values: Array, offsets: Array, out: Array, in_time: bool = False) -> None:
    """`in_time` takes every step to be of one length."""
    count, points, width = out.shape
    for index in range(count):
        frames = values[offsets[index] : offsets[index + 1]]
        arc = _arc_lengths(frames, in_time)
        frame, last = 0, len(frames) - 1
        for point in range(points):
            goal = arc[last] * (point / (points - 1))
            while frame < last and arc[frame + 1] <= goal:
                frame += 1
            share = (goal - arc[frame]) / (arc[frame + 1] - arc[frame]) if frame < last else 0.0
            for column in range(width):
                start = np.float64(frames[frame, column])
                out[index, point, column] = start + share * (frames[frame + (frame < last), column] - start)


linear = partial(ts, in_time=True)


@jit()
def its(values: Array, offsets: Array, out: Array) -> None:
    count, points, width = out.shape
    goals, cells = np.empty(points * width), np.empty(points * width, np.uint64)
    flat, flat_out = values.reshape(-1), out.reshape(count, points * width)
    for index in range(count):
        tracks = flat[offsets[index] * width : offsets[index + 1] * width]
        arcs = _locate(tracks, width, goals, cells)
        stride = np.uint64(width if len(tracks) > width else 0)
        for point in range(points * width):
            cell = cells[point]
            flat_out[index, point] = tracks[cell] + math.copysign(
                goals[point] - arcs[cell], tracks[cell + stride] - tracks[cell]
            )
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
    points, out = slopes.shape[1], np.zeros_like(traces)
    goals, cells = np.empty(points * width), np.empty(points * width, np.uint64)
    for index in range(count):
        tracks, result = traces[index].reshape(-1), out[index].reshape(-1)
        _locate(tracks, width, goals, cells)
        signed, pull = np.zeros(frames * width), np.zeros(width)
        for column in range(width):
            result[column] = slopes[index, 0, column]
            result[(frames - 1) * width + column] = slopes[index, points - 1, column]
        for point in range(1, points - 1):
            for column in range(width):
                cell, slope = cells[point * width + column], slopes[index, point, column]
                result[cell] += slope
                slope *= math.copysign(1.0, tracks[cell + np.uint64(width)] - tracks[cell])
                signed[cell] += slope
                pull[column] += slope * (point / (points - 1) - 1)
        for frame in range(frames - 1):
            for column in range(width):
                pull[column] += signed[frame * width + column]
                step = traces[index, frame + 1, column] - traces[index, frame, column]
                share = pull[column] * math.copysign(1.0, step)
                out[index, frame + 1, column] += share
                out[index, frame, column] -= share
    return out


@jit()
def _locate(tracks: Array, width: int, goals: Array, cells: Array) -> Array:
    """Find where each point of each track falls. All arrays are flattened from (rows, width).

    Returns s. Fills `goals` with α L, and `cells` with where x_k is in `tracks`.
    """
    steps, points = len(tracks) // width - 1, len(goals) // width
    arcs, stride = np.empty(len(tracks)), np.uint64(width)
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
            cells[at] += jump * np.uint64(arcs[cells[at] + jump] <= goals[at])
        steps -= steps // 2
    return arcs


@jit(fastmath={"reassoc", "contract"})
def _arc_lengths(frames: Array, in_time: bool) -> Array:
    """Three passes, since the square roots vectorise only on their own."""
    arc, steps = np.empty(len(frames)), len(frames) - 1
    for step in range(steps):
        total = 1.0 if in_time else 0.0
        for column in range(0 if in_time else frames.shape[1]):
            total += (np.float64(frames[step + 1, column]) - frames[step, column]) ** 2
        arc[step + 1] = total
    for step in range(steps):
        arc[step + 1] = math.sqrt(arc[step + 1])
    total = arc[0] = 0.0
    for step in range(steps):
        arc[step + 1] = total = total + arc[step + 1]
    return arc


@jit()
def adam_step(weights: Array, gradient: Array, moments: Array, step: int, rate: float, decay: float) -> None:
    """Adam with decoupled decay, on float32 `weights` and their (2, weights) `moments`. `step` is from 1."""
    single = np.float32
    keep = single(1 - rate * decay)
    size = single(rate * np.sqrt(1 - SQUARE_MEMORY**step) / (1 - MEAN_MEMORY**step))
    for index in range(len(weights)):
        slope = gradient[index]
        mean = moments[0, index] + single(1 - MEAN_MEMORY) * (slope - moments[0, index])
        square = moments[1, index] + single(1 - SQUARE_MEMORY) * (slope * slope - moments[1, index])
        moments[0, index], moments[1, index] = mean, square
        weights[index] = keep * weights[index] - size * mean / (np.sqrt(square) + single(1e-8))
