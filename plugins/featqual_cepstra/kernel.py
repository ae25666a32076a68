"""The one compiled loop behind every front end here: audio in, values out, `LANES` frames at a time."""

import math
from typing import Any

import numpy as np

from featqual import Array, jit, vectors
from featqual_cepstra.plan import LANES, Sums
from featqual_cepstra.spectrum import Rows, cut_frames, emphasise, fft, rows_of, spread, untangle

RELATIVE_FLOOR, ABSOLUTE_FLOOR = 1e-10, 1e-30
LOG_TWO = math.log(2)
WHOLE = 1.5 * 2**52
"""Adding this rounds a number, and leaves it as an integer in the low bits of the sum."""
ROOT_HALF_BITS, ONE_BITS, WHOLE_BITS = np.array([math.sqrt(0.5), 1, WHOLE]).view(np.int64).tolist()
OCTAVE, EXPONENT_BITS = 1 << 52, 0x7FF << 52
# Highest power first. Both series are good to 1e-12 over the range that they are used on.
LOG_SERIES = np.array([2 / power for power in range(15, 0, -2)])
EXP_SERIES = np.array([1 / math.factorial(power) for power in range(10, -1, -1)])


@vectors.helper
def append_sums(rows: Rows, first: int, end: int, sums: Sums) -> int:
    """Write sums of the rows from `first` on, starting at row `end`. Returns the new end."""
    ends, sources, weights = sums
    start = np.uint32(0)
    for output in range(len(ends)):
        even = odd = spread(0.0)  # two totals, so that an addition need not wait for the last
        for pair in range(start, ends[output]):
            even += rows[first + sources[pair, 0]] * weights[pair, 0]
            odd += rows[first + sources[pair, 1]] * weights[pair, 1]
        rows[end + output] = even + odd
        start = ends[output]
    return end + len(ends)


@vectors.helper
def take_logs(rows: Rows, first: int, end: int) -> None:
    """For positive numbers. Written out, as is the exponential, because a call to libm does not vectorise."""
    for row in range(first, end):
        bits = vectors.to_bits(rows[row])
        exponent = (bits + (ONE_BITS - ROOT_HALF_BITS)) & EXPONENT_BITS
        mantissa = vectors.from_bits(bits - exponent + ONE_BITS)
        octave = vectors.from_bits(exponent / OCTAVE + WHOLE_BITS) - (WHOLE + 1023)
        ratio = (mantissa - 1.0) / (mantissa + 1.0)
        series = spread(0.0)
        for term in range(len(LOG_SERIES)):
            series = series * (ratio * ratio) + LOG_SERIES[term]
        rows[row] = series * ratio + octave * LOG_TWO


@vectors.helper
def take_exponentials(rows: Rows, first: int, end: int, scale: float) -> None:
    for row in range(first, end):
        octave = rows[row] * (scale / LOG_TWO) + WHOLE
        rest = rows[row] * scale - (octave - WHOLE) * LOG_TWO
        series = spread(0.0)
        for term in range(len(EXP_SERIES)):
            series = series * rest + EXP_SERIES[term]
        rows[row] = series * vectors.from_bits(vectors.to_bits(octave) * OCTAVE + ONE_BITS)


@vectors.helper
def apply_rasta(numbers: Array, first: int, end: int, frame: int, memory: int) -> None:
    """Filter each band along time. A band's row at `memory` carries its last four inputs and last output."""
    for row in range(first, end):
        at = (memory + row - first) * LANES
        for lane in range(LANES):
            x0 = numbers[row * LANES + lane]
            change = 0.2 * (x0 - numbers[at + 3]) + 0.1 * (numbers[at] - numbers[at + 2])
            y = change + 0.94 * numbers[at + 4] if frame + lane >= 4 else 0.0
            for age in range(3, 0, -1):
                numbers[at + age] = numbers[at + age - 1]
            numbers[at] = x0
            numbers[row * LANES + lane] = numbers[at + 4] = y


@vectors.helper
def fit_poles(rows: Rows, lags: int, count: int) -> None:
    """Replace lag n of an autocorrelation by c_n of its all-pole model, and lag 0 by the prediction error.

    The autocorrelation starts at row `lags`, and the predictor is built in the first rows.
    """
    error = rows[lags]
    for order in range(1, count):
        residual = rows[lags + order]
        for lag in range(1, order):
            residual = residual - rows[lag] * rows[lags + order - lag]
        reflection = residual / error
        for lag in range(1, order // 2 + 1):
            near, far = rows[lag], rows[order - lag]
            rows[lag], rows[order - lag] = near - reflection * far, far - reflection * near
        rows[order] = reflection
        error = error - reflection * residual
    rows[lags] = error
    for order in range(1, count):
        total = rows[order] * order
        for lag in range(1, order):
            total += rows[lags + lag] * lag * rows[order - lag]
        rows[lags + order] = total * (1 / order)


@jit()
def analyse(
    audio: Array,
    rate: int,
    values: Array,
    times: Array,
    space: Array,
    window: Array,
    hop: int,
    preemphasis: float,
    fourier: tuple[Array, Array],
    recipe: tuple[Any, ...],
    gains: Array,
    height: int,
) -> bool:
    """Fill `values` and `times` by a `Plan`. False if a frame holds a sample that is not finite."""
    turns, places = fourier
    bank, bands, logarithm, rasta, exponent, transform, predict = recipe
    size = len(turns)
    skipped = -(np.int64(space.ctypes.data) // 8) % LANES  # so that no row straddles two cache lines
    numbers, stretch = space[skipped:], space[(height + 1) * LANES :]
    rows = rows_of(numbers)

    for frame in range(0, len(values), LANES):
        emphasise(audio, frame * hop, preemphasis, stretch)
        for ahead in range(len(stretch), len(stretch) + LANES * hop, 16):  # the next audio, during the FFT
            vectors.prefetch(audio, frame * hop + ahead)
        cut_frames(stretch, hop, window, rows, size)
        fft(rows, turns)
        untangle(rows, turns, places)
        if vectors.true_lanes(rows[size] < math.inf) != (1 << LANES) - 1:
            return False
        end = append_sums(rows, size, size + len(places), bank)
        first, largest = end - bands, spread(0.0)
        for row in range(first, end):
            largest = max(largest, rows[row])
        for row in range(first, end):
            rows[row] = max(rows[row], max(largest * RELATIVE_FLOOR, ABSOLUTE_FLOOR))
        if logarithm:
            take_logs(rows, first, end)
        if rasta:
            apply_rasta(numbers, first, end, frame, height - bands)
        if exponent:
            take_exponentials(rows, first, end, exponent)
        first, end = end, append_sums(rows, first, end, transform)
        if predict:
            fit_poles(rows, first, end - first)
            take_logs(rows, first, first + 1)
        for lane in range(min(LANES, len(values) - frame)):
            times[frame + lane] = ((frame + lane) * hop + len(window) / 2) / rate
            for column in range(len(gains)):
                values[frame + lane, column] = (
                    numbers[(end - len(gains) + column) * LANES + lane] * gains[column]
                )
    return True
