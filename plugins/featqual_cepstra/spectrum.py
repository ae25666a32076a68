"""Power spectra of `LANES` frames at once. A "row" is a vector with one number for each of those frames."""

from typing import Any

import numpy as np

from featqual import Array, vectors
from featqual_cepstra.plan import LANES

CACHED_ROWS = 512
"""As many as a first-level cache holds."""
Rows = Any
"""A pointer to rows."""

_, _, spread, rows_of, transposed = vectors.access(LANES)


@vectors.helper
def emphasise(audio: Array, start: int, coefficient: float, stretch: Array) -> None:
    """Fill `stretch` with the pre-emphasised audio from `start` on, and with zeros past its end."""
    heard = max(0, min(len(stretch), len(audio) - start))
    for index in range(start == 0, heard):  # the first sample has none before it
        at = np.uint64(start + index)
        stretch[np.uint64(index)] = audio[at] - coefficient * audio[at - np.uint64(1)]
    if start == 0 < heard:
        stretch[0] = audio[0]
    for index in range(heard, len(stretch)):
        stretch[index] = 0.0


@vectors.helper
def cut_frames(stretch: Array, hop: int, window: Array, rows: Rows, size: int) -> None:
    """Windowed frames, padded with zeros. Reads up to `LANES` samples past the last frame."""
    whole = len(window) // LANES * LANES
    for first in range(0, len(window), LANES):
        block = transposed(stretch, first, hop)
        if first < whole:
            for index in range(LANES):
                rows[first + index] = block[index] * window[np.uint64(first + index)]
        else:
            for index in range(len(window) - whole):
                rows[first + index] = block[index] * window[first + index]
    for index in range(len(window), size):
        rows[index] = spread(0.0)


@vectors.helper
def turned(real: Any, imaginary: Any, turn: complex) -> tuple[Any, Any]:
    return real * turn.real - imaginary * turn.imag, real * turn.imag + imaginary * turn.real


@vectors.helper
def butterflies(rows: Rows, start: int, end: int, span: int, turns: Array) -> None:
    """One radix-4 pass over each `span` rows from `start` to `end`."""
    quarter, pace = span // 4, len(turns) // span
    for offset in range(0, quarter, 2):
        once, twice, thrice = turns[pace * offset], turns[2 * pace * offset], turns[3 * pace * offset]
        a = start + offset
        while a < end:
            b, c, d = a + quarter, a + 2 * quarter, a + 3 * quarter
            ar, ai, br, bi = rows[a], rows[a + 1], rows[b], rows[b + 1]
            cr, ci, dr, di = rows[c], rows[c + 1], rows[d], rows[d + 1]
            ar, ai, cr, ci = ar + cr, ai + ci, ar - cr, ai - ci
            br, bi, dr, di = br + dr, bi + di, br - dr, bi - di
            rows[a], rows[a + 1] = ar + br, ai + bi
            rows[b], rows[b + 1] = turned(ar - br, ai - bi, twice)
            rows[c], rows[c + 1] = turned(cr + di, ci - dr, once)
            rows[d], rows[d + 1] = turned(cr - di, ci + dr, thrice)
            a += span


@vectors.helper
def fft(rows: Rows, turns: Array) -> None:
    """In-place complex FFT of alternating real and imaginary rows, left in bit-reversed order."""
    size = len(turns)
    piece = min(size, CACHED_ROWS)
    for start in range(0, size, piece):  # depth first: finish each piece while it is in the cache
        span = size
        while span >= 8:
            if start % span == 0:
                butterflies(rows, start, start + max(span, piece), span, turns)
            span //= 4
        if span == 4:
            for a in range(start, start + piece, 4):
                ar, ai, br, bi = rows[a], rows[a + 1], rows[a + 2], rows[a + 3]
                rows[a], rows[a + 1], rows[a + 2], rows[a + 3] = ar + br, ai + bi, ar - br, ai - bi


@vectors.helper
def untangle(rows: Rows, turns: Array, places: Array) -> None:
    """Append the power of twice a real signal to the FFT of its even plus i times its odd samples."""
    size, half = len(turns), len(turns) // 2
    for low in range(half // 2 + 1):
        a, b = places[low], places[half - low]
        even_real, even_imaginary = rows[a] + rows[b], rows[a + 1] - rows[b + 1]
        odd_real, odd_imaginary = turned(rows[a + 1] + rows[b + 1], rows[b] - rows[a], turns[low])
        real, imaginary = even_real + odd_real, even_imaginary + odd_imaginary
        rows[size + low] = real * real + imaginary * imaginary
        real, imaginary = even_real - odd_real, even_imaginary - odd_imaginary
        rows[size + half - low] = real * real + imaginary * imaginary
