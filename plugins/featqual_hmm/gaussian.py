"""States for real-valued frames: a mean each, and one covariance for all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from featqual import Array, Sequences
from featqual_hmm import loops
from featqual_hmm.frames import LabelledFrames, States
from featqual_hmm.shrinkage import Covariance, shrunk_means

WIDEST_IN_DOUBLE = 256


class RealFrames(LabelledFrames):
    def __init__(self, sequences: Sequences, labels: Array, classes: int, states: int, sides: Array) -> None:
        """`sides` has a mask of the instances for each training side that will be asked for."""
        super().__init__(sequences, labels, classes, states)
        self.dtype = np.float64 if sequences.width <= WIDEST_IN_DOUBLE else np.float32
        # A shift and a scale for each column change no cost. They keep sums precise, and in range.
        some = sequences.values[:: len(sequences.values) // 1000 + 1]
        self.centre = some.mean(axis=0, dtype=float).astype(some.dtype)
        self.spread = np.where((spread := np.ptp(some, axis=0)) > 0, spread, 1)
        self.values = self.scaled(sequences.values)
        self.class_starts = self.offsets[labels.searchsorted(np.arange(classes + 1))].tolist()
        # Instances that are in the same sides form a part, whose frames are multiplied out once.
        self.parts = np.zeros(len(labels), np.int64)
        for side in sides:
            self.parts = np.unique(2 * self.parts + side, return_inverse=True)[1]
        # Only a large part's are kept, so that they take at most twice the memory of the frames.
        self.kept = np.flatnonzero(np.bincount(self.parts, self.lengths) >= sequences.width / 2)
        self.products = np.empty((len(self.kept), sequences.width**2), self.dtype)
        self.part_sums = self._sums(self.of_frames(self.parts), self.parts.max() + 1)
        for row, part in zip(self.products, self.kept, strict=True):
            row[:] = self._products(self.parts == part)

    def scaled(self, values: Array) -> Array:
        scaled: Array = np.subtract(values, self.centre, dtype=np.result_type(values, self.dtype))
        scaled /= self.spread
        return scaled.astype(self.dtype, copy=False)

    def estimator(self, training: Array) -> Callable[[Array], States]:
        inside, count = np.unique(self.parts[training]), self.lengths @ training
        centre = self.part_sums[inside].sum(axis=0) / count
        products = np.isin(self.kept, inside).astype(self.dtype) @ self.products
        if (rest := training & ~np.isin(self.parts, self.kept)).any():
            products += self._products(rest)
        products = products.reshape(len(centre), -1) / self.dtype(count)
        covariance = Covariance(products, centre, count, training.sum())
        # A class's training instances take turns in two halves. Other instances are in a third, dropped.
        halves = np.where(training, training.cumsum() % 2, 2)
        firsts = self.of_frames((halves * self.classes + self.labels) * self.states)
        sizes = np.bincount(self.labels[training], minlength=self.classes)
        shape, size = (2, self.classes, self.states, -1), 2 * self.classes * self.states

        def estimate(path: Array) -> Gaussians:
            places = firsts + path
            counts = np.bincount(places, minlength=size)[:size].reshape(shape)
            sums = self._sums(places, size).reshape(shape) - counts * centre
            weights, squares = shrunk_means(sums, counts, sizes, covariance)
            return Gaussians(self, (-weights).astype(self.dtype), weights @ centre + squares / 2)

        return estimate

    def _sums(self, places: Array, count: int) -> Array:
        sums = np.zeros((count, self.values.shape[1]))
        loops.add_rows(self.values, places, sums)
        return sums

    def _products(self, chosen: Array) -> Array:
        values = self.values.compress(self.of_frames(chosen), axis=0)
        return np.ravel(values.T @ values)


@dataclass(frozen=True)
class Gaussians:
    frames: RealFrames
    weights: Array
    """(classes, states, width). One covariance makes a cost linear in the frame."""
    biases: Array

    def own_costs(self) -> Array:
        frames = self.frames
        costs = np.empty((len(frames.values), frames.states))
        for label, (start, stop) in enumerate(pairwise(frames.class_starts)):
            np.add(
                frames.values[start:stop] @ self.weights[label].T, self.biases[label], out=costs[start:stop]
            )
        return costs

    @cached_property
    def _by_state(self) -> tuple[Array, Array]:
        return self.weights.swapaxes(0, 1).reshape(self.biases.size, -1).T, self.biases.T.ravel()

    def costs(self, values: Array) -> Array:
        weights, biases = self._by_state
        costs: Array = self.frames.scaled(values) @ weights + biases
        return costs.reshape(len(values), self.frames.states, -1)
