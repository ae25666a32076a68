"""Euclidean distance between whole fixed-length instances, by one matrix product."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import featqual
from featqual import Array, InputError, Sequences

CANCELLED = 1e-6
"""Where |a − b|² is under this share of |a|², the product has lost too many digits."""
ROWS_AT_ONCE = 128


class Points(NamedTuple):
    """Flattened instances, laid out so that `as_rows @ as_columns` is |a|² + |b|² − 2ab."""

    as_rows: Array
    """(n, d + 2): a, |a|², 1. Or (n, d) units."""
    as_columns: Array
    """(d + 2, n): −2b, 1, |b|². Or (d, n) units."""
    shape: tuple[int, int]
    """Of one instance."""


def _shape_error() -> InputError:
    return InputError(
        "knn takes (frames, dimensions) arrays of numbers, all of one shape and type, and none empty. "
        "Apply a normaliser such as pool."
    )


def _squared_distances(rows: Array, others: Array, others_as_columns: Array) -> Array:
    """(rows, others), from the `as_rows` of both and the `as_columns` of the others."""
    if rows.dtype.kind == "i":  # two units that differ add 2, as their one-hot vectors would
        differing = np.zeros((len(rows), len(others)), np.int32)
        for row_units, other_units in zip(rows.T, others_as_columns, strict=True):
            differing += row_units[:, None] != other_units
        return 2.0 * differing
    squares: Array = rows @ others_as_columns
    # Very close pairs are done again from their differences.
    close = np.flatnonzero(squares <= CANCELLED * rows[:, -2, None])
    for start in range(0, len(close), ROWS_AT_ONCE):
        row, column = np.divmod(close[start : start + ROWS_AT_ONCE], squares.shape[1])
        differences = rows[row, :-2] - others[column, :-2]
        squares[row, column] = np.einsum("ij,ij->i", differences, differences)
    return squares


class ProductKernel(featqual.PairKernel):
    """Computes a tile of knn's distances as one matrix product."""

    def prepare(self, sequences: Sequences) -> Points:
        count = len(sequences)
        length = int(sequences.lengths[0])
        width = sequences.width
        if not sequences.values.size or (sequences.lengths != length).any() or width != len(self.origin):
            raise _shape_error()
        if sequences.discrete:
            units = sequences.values.reshape(count, -1)
            return Points(units, units.T.copy(), (length, width))
        as_rows = np.ones((count, length * width + 2))
        points = as_rows[:, :-2]
        np.subtract(sequences.values.reshape(count, -1), np.tile(self.origin, length), out=points)
        as_rows[:, -2] = np.einsum("ij,ij->i", points, points)
        if not (as_rows[:, -2] < 1e74).all():
            raise InputError("knn got NaN, infinite or huge values. Give it finite frames, under 1e30.")
        as_columns = np.vstack([-2 * points.T, as_rows[:, -1], as_rows[:, -2]])
        return Points(as_rows, as_columns, (length, width))

    def tile(self, rows: Points, columns: Points, wanted: Sequence[Array]) -> list[Array]:
        if rows.shape != columns.shape or rows.as_rows.dtype != columns.as_rows.dtype:
            raise _shape_error()
        distances = np.zeros(wanted[0].shape, np.float32)
        for top in range(0, len(distances), ROWS_AT_ONCE):
            strip = slice(top, top + ROWS_AT_ONCE)
            needed = np.flatnonzero(np.any([mask[strip].any(axis=0) for mask in wanted], axis=0))
            if not len(needed):
                continue
            span = slice(needed[0], needed[-1] + 1)
            squares = _squared_distances(
                rows.as_rows[strip], columns.as_rows[span], columns.as_columns[:, span]
            )
            # float32 drops the last digits, which depend on a cell's place in the product, so equals tie.
            np.sqrt(squares, out=distances[strip, span])
        return [distances, *(distances.copy() for _ in wanted[1:])]


@dataclass(frozen=True)
class Knn(featqual.DistanceClassifier):
    """Nearest neighbours by Euclidean distance between whole fixed-length instances."""

    name = "knn"
    reads = "both"
    kernel = ProductKernel
    symmetric = True
    fixed_length = True

    def distance(self, a: Array, b: Array) -> float:
        return float(Knn.pairwise(self, [a], [b])[0, 0])

    def pairwise(self, rows: Sequence[Array], columns: Sequence[Array]) -> Array:
        with np.errstate(invalid="ignore"):  # infinities are refused a moment later
            return super().pairwise(rows, columns)


@dataclass(frozen=True)
class N3(featqual.ErrorMetric):
    """Two-class error of the nearest neighbour among pooled instances: no training, no alignment."""

    name = "n3"
    classifier = "knn"
    reads = "both"
