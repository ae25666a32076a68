"""The one compiled loop behind every front end here: audio in, values out, `LANES` frames at a time.

Each stage appends its rows to the last one's, or changes the rows from `first` up to `end` in place.
"""

import math
from typing import Any

import numpy as np

from featqual import Array, jit, vectors
from featqual_cepstra.plan import LANES, Sums
from featqual_cepstra.spectrum import Rows, append_power, cut_frames, emphasise, fft, rows_of, spread

RELATIVE_FLOOR = 1e-10
"""A band's energy is raised to this share of its frame's largest, and to `ABSOLUTE_FLOOR`."""
ABSOLUTE_FLOOR = 1e-30
ALL_LANES = (1 << LANES) - 1
SAMPLES_PER_CACHE_LINE = 16

LOG_TWO = math.log(2)
ROUNDER = 1.5 * 2**52
"""Adding this rounds a number, and leaves it as an integer in the low bits of the sum."""
# The bits of some float64 numbers, and of the exponent of any.
ROOT_HALF_BITS, ONE_BITS, ROUNDER_BITS = np.array([math.sqrt(0.5), 1, ROUNDER]).view(np.int64).tolist()
EXPONENT_UNIT = 1 << 52
EXPONENT_BITS = 0x7FF * EXPONENT_UNIT
EXPONENT_BIAS = 1023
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
    """Replace positive rows by their natural logarithms.

    Written out, as is the exponential, because a call to libm does not vectorise.
    """
    for row in range(first, end):
        # x = mantissa · 2^octave with the mantissa from √½ to √2, and log m = 2 artanh((m − 1) / (m + 1)).
        bits = vectors.to_bits(rows[row])
        exponent = (bits + (ONE_BITS - ROOT_HALF_BITS)) & EXPONENT_BITS
        mantissa = vectors.from_bits(bits - exponent + ONE_BITS)
        octave = vectors.from_bits(exponent / EXPONENT_UNIT + ROUNDER_BITS) - (ROUNDER + EXPONENT_BIAS)
        ratio = (mantissa - 1.0) / (mantissa + 1.0)
        series = spread(0.0)
        for term in range(len(LOG_SERIES)):
            series = series * (ratio * ratio) + LOG_SERIES[term]
        rows[row] = series * ratio + octave * LOG_TWO


@vectors.helper
def take_exponentials(rows: Rows, first: int, end: int, scale: float) -> None:
    """Replace each row x by exp(scale · x), as 2^octave · exp(rest) for a whole octave and a small rest."""
    for row in range(first, end):
        octave = rows[row] * (scale / LOG_TWO) + ROUNDER
        rest = rows[row] * scale - (octave - ROUNDER) * LOG_TWO
        series = spread(0.0)
        for term in range(len(EXP_SERIES)):
            series = series * rest + EXP_SERIES[term]
        rows[row] = series * vectors.from_bits(vectors.to_bits(octave) * EXPONENT_UNIT + ONE_BITS)


@vectors.helper
def apply_floor(rows: Rows, first: int, end: int) -> None:
    """Raise each band's energy to its frame's floor, so that it has a logarithm."""
    largest = spread(0.0)
    for row in range(first, end):
        largest = max(largest, rows[row])
    floor = max(largest * RELATIVE_FLOOR, ABSOLUTE_FLOOR)
    for row in range(first, end):
        rows[row] = max(rows[row], floor)


@vectors.helper
def apply_rasta(numbers: Array, first: int, end: int, frame: int, first_memory_row: int) -> None:
    """Filter each band along time. `numbers` are the rows, flat, and lane 0 holds this `frame`.

    Each band has a row of memory, with its last four inputs, newest first, and then its last output.
    """
    for row in range(first, end):
        inputs = (first_memory_row + row - first) * LANES
        last_output = inputs + 4
        for lane in range(LANES):
            newest = numbers[row * LANES + lane]
            change = 0.2 * (newest - numbers[inputs + 3]) + 0.1 * (numbers[inputs] - numbers[inputs + 2])
            output = change + 0.94 * numbers[last_output] if frame + lane >= 4 else 0.0
            for age in range(3, 0, -1):
                numbers[inputs + age] = numbers[inputs + age - 1]
            numbers[inputs] = newest
            numbers[last_output] = output
            numbers[row * LANES + lane] = output


@vectors.helper
def fit_poles(rows: Rows, lags: int, count: int) -> None:
    """Replace lag n of an autocorrelation by c_n of its all-pole model, and lag 0 by the prediction error.

    The autocorrelation starts at row `lags`, and the predictor is built in the first rows.
    """
    error = rows[lags]
    for order in range(1, count):  # Levinson and Durbin's recursion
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
    for order in range(1, count):  # from the predictor to its cepstrum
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
    scratch: Array,
    window: Array,
    hop: int,
    preemphasis: float,
    fourier: tuple[Array, Array],
    recipe: tuple[Any, ...],
    gains: Array,
    height: int,
) -> bool:
    """Fill (frames, p) `values` and their `times` in seconds. The arguments from `window` on are a `Plan`.

    Returns False if a frame holds a sample that is not finite.
    """
    twiddles, bin_rows = fourier
    bank, bands, logarithm, rasta, exponent, transform, predict = recipe
    fft_size = len(twiddles)
    skipped = -(np.int64(scratch.ctypes.data) // 8) % LANES  # so that no row straddles two cache lines
    numbers = scratch[skipped:]
    rows = rows_of(numbers)
    stretch = scratch[(height + 1) * LANES :]  # the audio of the frames in hand

    for frame in range(0, len(values), LANES):
        emphasise(audio, frame * hop, preemphasis, stretch)
        for ahead in range(len(stretch), len(stretch) + LANES * hop, SAMPLES_PER_CACHE_LINE):
            vectors.prefetch(audio, frame * hop + ahead)  # the next audio arrives during the FFT
        cut_frames(stretch, hop, window, rows, fft_size)
        fft(rows, twiddles)
        append_power(rows, twiddles, bin_rows)
        if vectors.true_lanes(rows[fft_size] < math.inf) != ALL_LANES:  # bin 0 sums every sample
            return False
        end = append_sums(rows, fft_size, fft_size + len(bin_rows), bank)
        first = end - bands
        apply_floor(rows, first, end)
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
        first_value = end - len(gains)
        for lane in range(min(LANES, len(values) - frame)):
            times[frame + lane] = ((frame + lane) * hop + len(window) / 2) / rate
            for column in range(len(gains)):
                values[frame + lane, column] = numbers[(first_value + column) * LANES + lane] * gains[column]
    return True
