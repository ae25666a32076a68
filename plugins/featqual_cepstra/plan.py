"""The tables that turn the one kernel into a given front end.

The kernel takes plain tuples, since numba spends longer on typing a named one than on a short recording.
"""

from typing import Any, NamedTuple

import numpy as np

from featqual import Array

LANES = 8
"""How many frames the kernel works on at once."""
Sums = tuple[Array, Array, Array]
"""A sparse matrix whose outputs are appended to its inputs, so that a row may use earlier outputs."""


def sparse_sums(matrix: Array) -> Sums:
    """A matrix's non-zero terms, two at a time. A row with an odd number gets one of weight 0.

    Returns where each row's pairs end, and the (pairs, 2) columns and weights.
    """
    terms = [np.flatnonzero(row) for row in matrix]
    ends = np.cumsum([(len(columns) + 1) // 2 for columns in terms], dtype=np.uint32)
    term_count = 2 * ends.max(initial=0)
    sources = np.zeros(term_count, np.uint32)
    weights = np.zeros(term_count)
    for row, columns, end in zip(matrix, terms, 2 * ends, strict=True):
        sources[end - len(columns) : end] = columns
        weights[end - len(columns) : end] = row[columns]
    return ends, sources.reshape(-1, 2), weights.reshape(-1, 2)


NO_SUMS = sparse_sums(np.empty((0, 0)))


def fourier_tables(size: int) -> tuple[Array, Array]:
    """The FFT's twiddle factors, exp(-2πik/size); and the row in which it leaves the real part of bin k."""
    bit_reversed = np.zeros(1, np.uint32)
    while len(bit_reversed) < size // 2:
        bit_reversed = np.concatenate([2 * bit_reversed, 2 * bit_reversed + 1])
    twiddles = np.exp(-2j * np.pi * np.arange(size) / size)
    return twiddles, 2 * np.append(bit_reversed, bit_reversed[0])  # the Nyquist bin comes from bin 0


class Recipe(NamedTuple):
    """The steps from a frame's power spectrum to its values, in order."""

    bank: Sums
    """The filter bank."""
    bands: int
    """How many of the last rows so far are band energies. They are floored."""
    logarithm: bool = True
    rasta: bool = False
    exponent: float = 0.0
    """Unless 0, each log energy x becomes exp(exponent · x)."""
    transform: Sums = NO_SUMS
    """What the bands then go through, such as a DCT."""
    predict: bool = False
    """The transform gave an autocorrelation: replace it by the cepstrum of its all-pole model."""


class Plan(NamedTuple):
    """One front end at one sample rate, as the last arguments of `kernel.analyse`."""

    window: Array
    """Halved, which saves the FFT a division."""
    hop: int
    """In samples."""
    preemphasis: float
    fourier: tuple[Array, Array]
    """See `fourier_tables`."""
    recipe: tuple[Any, ...]
    """A `Recipe`, as a plain tuple."""
    gains: Array
    """The values are the last rows, one for each gain, multiplied by it."""
    height: int
    """The kernel's rows: the frames, their power, the bank's sums, the transform's, and RASTA's memory."""

    @property
    def scratch_size(self) -> int:
        """The numbers that the kernel needs: its rows, a spare one, and the audio of `LANES` frames."""
        return (self.height + 2) * LANES + (LANES - 1) * self.hop + len(self.window)
