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


def sums(matrix: Array) -> Sums:
    """Where each row's pairs of terms end; then each pair's columns and weights."""
    terms = [np.flatnonzero(row) for row in matrix]
    ends = np.cumsum([(len(columns) + 1) // 2 for columns in terms], dtype=np.uint32)
    sources, weights = np.zeros(2 * ends.max(initial=0), np.uint32), np.zeros(2 * ends.max(initial=0))
    for row, columns, end in zip(matrix, terms, 2 * ends, strict=True):
        sources[end - len(columns) : end], weights[end - len(columns) : end] = columns, row[columns]
    return ends, sources.reshape(-1, 2), weights.reshape(-1, 2)


NO_SUMS = sums(np.empty((0, 0)))


def fourier_tables(size: int) -> tuple[Array, Array]:
    """exp(-2πik/size) for each k, and the row in which the in-place FFT leaves the real part of bin k."""
    places = np.zeros(1, np.uint32)
    while len(places) < size // 2:
        places = np.concatenate([2 * places, 2 * places + 1])
    return np.exp(-2j * np.pi * np.arange(size) / size), 2 * np.append(places, places[0])


class Recipe(NamedTuple):
    """The steps from a frame's power spectrum to its values, in order."""

    bank: Sums
    bands: int
    """How many of the last rows so far are band energies. They are floored."""
    logarithm: bool = True
    rasta: bool = False
    exponent: float = 0.0
    """Unless 0, each log energy x becomes exp(exponent · x)."""
    transform: Sums = NO_SUMS
    predict: bool = False
    """The transform gave an autocorrelation: replace it by the cepstrum of its all-pole model."""


class Plan(NamedTuple):
    window: Array
    """Halved, which saves the FFT a division."""
    hop: int
    preemphasis: float
    fourier: tuple[Array, Array]
    recipe: tuple[Any, ...]
    gains: Array
    """The values are the last rows, one for each gain, multiplied by it."""
    height: int
    """The kernel's rows: the frames, their power, the bank's sums, the transform's, and RASTA's memory."""

    @property
    def space(self) -> int:
        """The numbers that the kernel needs: its rows, a spare one, and the audio of `LANES` frames."""
        return (self.height + 2) * LANES + (LANES - 1) * self.hop + len(self.window)
