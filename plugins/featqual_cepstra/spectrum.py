"""Power spectra of `LANES` frames at once. A "row" is a vector with one number for each of those frames.

An index is made unsigned where numba would otherwise check it for counting from the end.
"""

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
    available = max(0, min(len(stretch), len(audio) - start))
    first = 0
    if start == 0 and available > 0:  # the first sample has none before it
        stretch[0] = audio[0]
        first = 1
    for index in range(first, available):
        sample = np.uint64(start + index)
        stretch[np.uint64(index)] = audio[sample] - coefficient * audio[sample - np.uint64(1)]
    for index in range(available, len(stretch)):
        stretch[index] = 0.0


@vectors.helper
def cut_frames(stretch: Array, hop: int, window: Array, rows: Rows, size: int) -> None:
    """Fill `size` rows with windowed frames and then zeros. Reads up to `LANES` samples past the last."""
    whole = len(window) // LANES * LANES
    for first in range(0, len(window), LANES):
        block = transposed(stretch, first, hop)
        if first < whole:  # a fixed count unrolls
            for index in range(LANES):
                rows[first + index] = block[index] * window[np.uint64(first + index)]
        else:
            for index in range(len(window) - whole):
                rows[first + index] = block[index] * window[first + index]
    for index in range(len(window), size):
        rows[index] = spread(0.0)


@vectors.helper
def rotated(real: Any, imaginary: Any, twiddle: complex) -> tuple[Any, Any]:
    """The real and imaginary parts of a complex row times a twiddle factor."""
    return real * twiddle.real - imaginary * twiddle.imag, real * twiddle.imag + imaginary * twiddle.real


@vectors.helper
def butterflies(rows: Rows, start: int, end: int, span: int, twiddles: Array) -> None:
    """One radix-4 pass over each `span` rows from `start` to `end`. `ar` is a's real part, and so on."""
    quarter, stride = span // 4, len(twiddles) // span
    for offset in range(0, quarter, 2):
        once, twice, thrice = (
            twiddles[stride * offset],
            twiddles[2 * stride * offset],
            twiddles[3 * stride * offset],
        )
        a = start + offset
        while a < end:
            b, c, d = a + quarter, a + 2 * quarter, a + 3 * quarter
            ar, ai, br, bi = rows[a], rows[a + 1], rows[b], rows[b + 1]
            cr, ci, dr, di = rows[c], rows[c + 1], rows[d], rows[d + 1]
            ar, ai, cr, ci = ar + cr, ai + ci, ar - cr, ai - ci
            br, bi, dr, di = br + dr, bi + di, br - dr, bi - di
            rows[a], rows[a + 1] = ar + br, ai + bi
            rows[b], rows[b + 1] = rotated(ar - br, ai - bi, twice)
            rows[c], rows[c + 1] = rotated(cr + di, ci - dr, once)
            rows[d], rows[d + 1] = rotated(cr - di, ci + dr, thrice)
            a += span


@vectors.helper
def fft(rows: Rows, twiddles: Array) -> None:
    """In-place complex FFT of alternating real and imaginary rows, left in bit-reversed order."""
    size = len(twiddles)
    piece = min(size, CACHED_ROWS)
    for start in range(0, size, piece):  # depth first: finish each piece while it is in the cache
        span = size
        while span >= 8:
            if start % span == 0:
                butterflies(rows, start, start + max(span, piece), span, twiddles)
            span //= 4
        if span == 4:  # a radix-2 pass is left over
            for a in range(start, start + piece, 4):
                ar, ai, br, bi = rows[a], rows[a + 1], rows[a + 2], rows[a + 3]
                rows[a], rows[a + 1], rows[a + 2], rows[a + 3] = ar + br, ai + bi, ar - br, ai - bi


@vectors.helper
def append_power(rows: Rows, twiddles: Array, bin_rows: Array) -> None:
    """After the rows of `fft`, write the power of each bin of twice the real signal that it was given.

    `fft` took the even samples as real parts and the odd ones as imaginary, so their spectra are separated.
    """
    size, half = len(twiddles), len(twiddles) // 2
    for low in range(half // 2 + 1):
        a, b = bin_rows[low], bin_rows[half - low]
        even_real, even_imaginary = rows[a] + rows[b], rows[a + 1] - rows[b + 1]
        odd_real, odd_imaginary = rotated(rows[a + 1] + rows[b + 1], rows[b] - rows[a], twiddles[low])
        real, imaginary = even_real + odd_real, even_imaginary + odd_imaginary
        rows[size + low] = real * real + imaginary * imaginary
        real, imaginary = even_real - odd_real, even_imaginary - odd_imaginary
        rows[size + half - low] = real * real + imaginary * imaginary
