"""States for real-valued frames: a mean each, and one covariance for all."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from featqual import Array, Sequences, Steps
from featqual_hmm import loops
from featqual_hmm.shrinkage import Covariance, shrunk_means
from featqual_hmm.states import LabelledSteps, States

WIDEST_IN_DOUBLE = 256


class RealSteps(LabelledSteps):
    def __init__(
        self, sequences: Sequences, labels: Array, order: Array, states: int, steps: int, sides: Array
    ) -> None:
        """`sides` has a mask of the instances for each training side that will be asked for."""
        super().__init__(labels, order, states, steps)
        self.dtype: type = np.float64 if sequences.width <= WIDEST_IN_DOUBLE else np.float32
        means, self.rows = self._means(sequences, order)
        # A shift and a scale for each column change no cost. They keep sums precise, and in range.
        some = means[:: len(means) // 256 + 1].astype(float)
        self.centre, spread = some.mean(axis=0), np.ptp(some, axis=0)
        self.scale = 1 / np.where(spread > 0, spread, 1)
        self.values = self._scaled(means)
        starts = np.append(self.rows[:, 0], len(means))
        self.row_counts, self.repeats = np.diff(starts), np.bincount(self.rows.ravel())
        self.class_starts = starts[self.labels.searchsorted(np.arange(self.classes + 1))].tolist()
        # Instances that are in the same sides form a part, whose steps are multiplied out once.
        self.parts = np.zeros(len(order), np.int64)
        for side in sides:
            self.parts = np.unique(2 * self.parts + side, return_inverse=True)[1]
        # Only a large part's products are kept, so that they take at most twice the memory of the steps.
        self.kept = np.flatnonzero(np.bincount(self.parts, self.row_counts) >= sequences.width / 2)
        self.products: Array = np.empty((len(self.kept), self.values.shape[1] ** 2), self.dtype)
        for row, part in zip(self.products, self.kept, strict=True):
            row[:] = self._products(self.parts == part)

    def prepared(self, sequences: Sequences) -> tuple[Array, Array]:
        """The `values` and `rows` of other sequences."""
        if sequences.width != len(self.centre):
            raise ValueError(f"hmm was fitted on {len(self.centre)} dimensions, and given {sequences.width}")
        means, rows = self._means(sequences)
        return self._scaled(means), rows

    def estimator(self, training: Array) -> Callable[[Array], States]:
        products = np.dot(np.isin(self.kept, self.parts[training]).astype(self.dtype), self.products)
        if (rest := training & ~np.isin(self.parts, self.kept)).any():
            products += self._products(rest)
        products = products.reshape(self.values.shape[1], -1)
        covariance = Covariance(products, training.sum(), self.row_counts[training].sum())
        # A class's training instances take turns in two halves. All others fall in a third, which is dropped.
        halves = np.where(training, training.cumsum() % 2, 2)
        firsts = (halves * self.classes + self.labels) * self.states
        sizes = np.bincount(self.labels[training], minlength=self.classes)

        def estimate(paths: Array) -> Gaussians:
            totals = np.zeros((2, self.classes, self.states, self.values.shape[1]))
            loops.add_by_state(self.values, self.rows, firsts, paths, totals.reshape(-1, totals.shape[3]))
            sums, counts = totals[..., :-1], totals[..., -1:]
            weights, squares = shrunk_means(sums - counts * covariance.centre, counts, sizes, covariance)
            biases = weights @ covariance.centre + squares / 2
            return Gaussians(self, np.concatenate([-weights, biases[..., None]], axis=2, dtype=self.dtype))

        return estimate

    def _means(self, sequences: Sequences, members: Array | None = None) -> tuple[Array, Array]:
        dtype = np.result_type(self.dtype, sequences.values).type
        means, rows = Steps(sequences, self.steps, members).means(sequences.values, dtype)
        return means, rows.reshape(-1, self.steps)

    def _scaled(self, means: Array) -> Array:
        """With a last column of ones, which turns sums into counts and weights into biases."""
        scaled = np.empty((len(means), means.shape[1] + 1), self.dtype)
        loops.rescale(means, self.centre, self.scale, scaled)
        return scaled

    def _products(self, chosen: Array) -> Array:
        rows = chosen.repeat(self.row_counts)
        values = self.values.compress(rows, axis=0)
        values *= np.sqrt(self.repeats[rows, None], dtype=self.dtype)
        return np.ravel(values.T @ values)


class Gaussians:
    """One covariance makes a cost linear in the step, with (classes, states, width + 1) `weights`."""

    def __init__(self, steps: RealSteps, weights: Array) -> None:
        self.steps = steps
        self.by_class = np.ascontiguousarray(weights.swapaxes(1, 2))
        self.by_state = weights.T.reshape(weights.shape[2], -1)

    def own_costs(self) -> tuple[Array, Array]:
        steps = self.steps
        costs = np.empty((len(steps.values), steps.states))
        for weights, (start, stop) in zip(self.by_class, pairwise(steps.class_starts), strict=True):
            np.matmul(steps.values[start:stop], weights, out=costs[start:stop])
        return costs, steps.rows

    def costs(self, sequences: Sequences) -> tuple[Array, Array]:
        values, rows = self.steps.prepared(sequences)
        costs = np.asarray(values @ self.by_state, float)
        return costs.reshape(len(values), self.steps.states, -1), rows
