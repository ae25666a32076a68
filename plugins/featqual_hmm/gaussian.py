"""States for real-valued frames: a mean each, and one covariance for all."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from featqual import Array, Sequences
from featqual_hmm import loops
from featqual_hmm.frames import LabelledFrames, States
from featqual_hmm.shrinkage import Covariance, shrunk_means

WIDEST_IN_DOUBLE = 256


class RealFrames(LabelledFrames):
    def __init__(self, sequences: Sequences, labels: Array, order: Array, states: int, sides: Array) -> None:
        """`sides` has a mask of the instances for each training side that will be asked for."""
        super().__init__(sequences, labels, order, states)
        self.dtype: type = np.float64 if sequences.width <= WIDEST_IN_DOUBLE else np.float32
        # A shift and a scale for each column change no cost. They keep sums precise, and in range.
        some = sequences.values[self.rows[:: len(self.rows) // 256 + 1]].astype(float)
        self.centre, spread = some.mean(axis=0), np.ptp(some, axis=0)
        self.scale = 1 / np.where(spread > 0, spread, 1)
        self.values = self.scaled(sequences.values, self.rows)
        self.class_starts = self.offsets[self.labels.searchsorted(np.arange(self.classes + 1))].tolist()
        # Instances that are in the same sides form a part, whose frames are multiplied out once.
        self.parts = np.zeros(len(order), np.int64)
        for side in sides:
            self.parts = np.unique(2 * self.parts + side, return_inverse=True)[1]
        # Only a large part's products are kept, so that they take at most twice the memory of the frames.
        self.kept = np.flatnonzero(np.bincount(self.parts, self.lengths) >= sequences.width / 2)
        self.products: Array = np.empty((len(self.kept), self.values.shape[1] ** 2), self.dtype)
        for row, part in zip(self.products, self.kept, strict=True):
            row[:] = self._products(self.parts == part)

    def scaled(self, values: Array, rows: Array) -> Array:
        """These rows, with a last column of ones, which turns sums into counts and weights into biases."""
        if values.shape[1] != len(self.centre):
            raise ValueError(f"hmm was fitted on {len(self.centre)} dimensions, and given {values.shape[1]}")
        scaled = np.empty((len(rows), values.shape[1] + 1), self.dtype)
        loops.rescale(values, rows, self.centre, self.scale, scaled)
        return scaled

    def estimator(self, training: Array) -> Callable[[Array], States]:
        products = np.dot(np.isin(self.kept, self.parts[training]).astype(self.dtype), self.products)
        if (rest := training & ~np.isin(self.parts, self.kept)).any():
            products += self._products(rest)
        covariance = Covariance(products.reshape(self.values.shape[1], -1), training.sum())
        # A class's training instances take turns in two halves. All others fall in a third, which is dropped.
        halves = np.where(training, training.cumsum() % 2, 2)
        firsts = (halves * self.classes + self.labels) * self.states
        sizes = np.bincount(self.labels[training], minlength=self.classes)

        def estimate(path: Array) -> Gaussians:
            totals = np.zeros((2, self.classes, self.states, self.values.shape[1]))
            loops.add_by_state(self.values, self.offsets, firsts, path, totals.reshape(-1, totals.shape[3]))
            sums, counts = totals[..., :-1], totals[..., -1:]
            weights, squares = shrunk_means(sums - counts * covariance.centre, counts, sizes, covariance)
            biases = weights @ covariance.centre + squares / 2
            return Gaussians(self, np.concatenate([-weights, biases[..., None]], axis=2, dtype=self.dtype))

        return estimate

    def _products(self, chosen: Array) -> Array:
        values = self.values.compress(self.of_frames(chosen), axis=0)
        return np.ravel(values.T @ values)


class Gaussians:
    """One covariance makes a cost linear in the frame, with (classes, states, width + 1) `weights`."""

    def __init__(self, frames: RealFrames, weights: Array) -> None:
        self.frames = frames
        self.by_class = np.ascontiguousarray(weights.swapaxes(1, 2))
        self.by_state = weights.T.reshape(weights.shape[2], -1)

    def own_costs(self) -> Array:
        frames = self.frames
        costs = np.empty((len(frames.values), frames.states))
        for weights, (start, stop) in zip(self.by_class, pairwise(frames.class_starts), strict=True):
            np.matmul(frames.values[start:stop], weights, out=costs[start:stop])
        return costs

    def costs(self, values: Array) -> Array:
        costs = np.asarray(self.frames.scaled(values, np.arange(len(values))) @ self.by_state, float)
        return costs.reshape(len(values), self.frames.states, -1)
