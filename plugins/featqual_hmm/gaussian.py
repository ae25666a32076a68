"""States for real-valued frames: a mean each, and one covariance for all."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from featqual import Array, Sequences, Steps
from featqual_hmm import loops
from featqual_hmm.shrinkage import Covariance, shrunk_means
from featqual_hmm.states import LabelledSteps, States

WIDEST_IN_DOUBLE = 256
"""Frames with more dimensions are held as float32."""


class RealSteps(LabelledSteps):
    """Steps of real values. `sides` has a mask of the instances for each training side to be asked for.

    `values` is (rows, width + 1): the scaled steps, and a column of ones, which turns sums into counts and
    weights into biases. `rows` is (instances, steps), and gives each step's row there.
    """

    def __init__(
        self,
        sequences: Sequences,
        labels: Array,
        order: Array,
        state_count: int,
        step_count: int,
        sides: Array,
    ) -> None:
        super().__init__(labels, order, state_count, step_count)
        self._dtype: type = np.float64 if sequences.width <= WIDEST_IN_DOUBLE else np.float32
        means, self.rows = self._step_means(sequences, order)

        # A shift and a scale for each column change no cost. They keep sums precise, and in range.
        sample = means[:: len(means) // 256 + 1].astype(float)
        spread = np.ptp(sample, axis=0)
        self._centre = sample.mean(axis=0)
        self._scale = 1 / np.where(spread > 0, spread, 1)
        self.values = self._rescale(means)

        instance_starts = np.append(self.rows[:, 0], len(means))
        self._rows_per_instance = np.diff(instance_starts)
        self._steps_per_row = np.bincount(self.rows.ravel())
        first_instances = self.labels.searchsorted(np.arange(self.class_count + 1))
        self.class_starts = instance_starts[first_instances].tolist()
        """Where each class's rows start, then where the last one's end."""

        # Instances that are in the same sides form a part, whose steps are multiplied out once.
        self._parts = np.zeros(len(order), np.int64)
        for side in sides:
            self._parts = np.unique(2 * self._parts + side, return_inverse=True)[1]
        # Only a large part's products are kept, so that they take at most twice the memory of the steps.
        rows_per_part = np.bincount(self._parts, self._rows_per_instance)
        self._large_parts = np.flatnonzero(rows_per_part >= sequences.width / 2)
        self._part_products: Array = np.empty(
            (len(self._large_parts), self.values.shape[1] ** 2), self._dtype
        )
        for products, part in zip(self._part_products, self._large_parts, strict=True):
            products[:] = self._products(self._parts == part)

    def values_and_rows(self, sequences: Sequences) -> tuple[Array, Array]:
        """The `values` and `rows` of other sequences."""
        if sequences.width != len(self._centre):
            raise ValueError(f"hmm was fitted on {len(self._centre)} dimensions, and given {sequences.width}")
        means, rows = self._step_means(sequences)
        return self._rescale(means), rows

    def estimator(self, training: Array) -> Callable[[Array], States]:
        covariance = self._covariance(training)
        halves = np.full(len(training), 2)  # all that are not trained on fall in a third, which is dropped
        halves[training] = _deal_into_halves(self.labels[training], self._marks(training, covariance))
        first_targets = (halves * self.class_count + self.labels) * self.state_count
        class_sizes = np.bincount(self.labels[training], minlength=self.class_count)
        columns = self.values.shape[1]

        def estimate(paths: Array) -> Gaussians:
            totals = np.zeros((2, self.class_count, self.state_count, columns))
            loops.add_by_state(self.values, self.rows, first_targets, paths, totals.reshape(-1, columns))
            counts = totals[..., -1:]
            centred_sums = totals[..., :-1] - counts * covariance.centre
            weights, squares = shrunk_means(centred_sums, counts, class_sizes, covariance)
            biases = weights @ covariance.centre + squares / 2
            return Gaussians(self, np.concatenate([-weights, biases[..., None]], axis=2, dtype=self._dtype))

        return estimate

    def _marks(self, training: Array, covariance: Covariance) -> Array:
        """A number for each training instance that no scale, mixing or reversal of the frames changes."""
        middle = self.step_count // 2
        rows = self.rows[training]
        after = covariance.squared_distances(self.values[rows[:, middle], :-1])
        before = covariance.squared_distances(self.values[rows[:, -1 - middle], :-1])
        return np.asarray(before + after)

    def _covariance(self, training: Array) -> Covariance:
        """That of the steps of the instances in the mask `training`."""
        is_trained_part = np.isin(self._large_parts, self._parts[training])
        products = np.dot(is_trained_part.astype(self._dtype), self._part_products)
        in_small_parts = training & ~np.isin(self._parts, self._large_parts)
        if in_small_parts.any():
            products += self._products(in_small_parts)
        products = products.reshape(self.values.shape[1], -1)
        return Covariance(products, training.sum(), self._rows_per_instance[training].sum())

    def _step_means(self, sequences: Sequences, members: Array | None = None) -> tuple[Array, Array]:
        dtype = np.result_type(self._dtype, sequences.values).type
        means, rows = Steps(sequences, self.step_count, members).means(sequences.values, dtype)
        return means, rows.reshape(-1, self.step_count)

    def _rescale(self, means: Array) -> Array:
        values = np.empty((len(means), means.shape[1] + 1), self._dtype)
        loops.rescale(means, self._centre, self._scale, values)
        return values

    def _products(self, instances: Array) -> Array:
        """Each column times each, summed over the steps of the instances in this mask, and flattened."""
        rows = instances.repeat(self._rows_per_instance)
        values = self.values.compress(rows, axis=0)
        values *= np.sqrt(self._steps_per_row[rows, None], dtype=self._dtype)
        return np.ravel(values.T @ values)


def _deal_into_halves(labels: Array, marks: Array) -> Array:
    """0 or 1 for each instance, in turn within its class. `labels` are sorted.

    The instances are ranked by their marks and then shuffled, so the order that they came in plays no part.
    """
    places = np.arange(len(labels)) - labels.searchsorted(labels)
    tickets = np.empty(len(labels))
    tickets[np.lexsort([marks, labels])] = np.random.default_rng(0).random(len(labels))[places]
    halves = np.empty(len(labels), np.int64)
    halves[np.lexsort([tickets, labels])] = places % 2
    return halves


class Gaussians:
    """The `States` fitted to `RealSteps`.

    One covariance makes a cost linear in the step, with (classes, states, width + 1) `weights`.
    """

    def __init__(self, labelled: RealSteps, weights: Array) -> None:
        self._labelled = labelled
        self._by_class = np.ascontiguousarray(weights.swapaxes(1, 2))  # (classes, width + 1, states)
        self._all_weights = weights.T.reshape(weights.shape[2], -1)  # (width + 1, states · classes)

    def training_costs(self) -> tuple[Array, Array]:
        """See `States`."""
        labelled = self._labelled
        costs = np.empty((len(labelled.values), labelled.state_count))
        for weights, (start, stop) in zip(self._by_class, pairwise(labelled.class_starts), strict=True):
            np.matmul(labelled.values[start:stop], weights, out=costs[start:stop])
        return costs, labelled.rows

    def costs(self, sequences: Sequences) -> tuple[Array, Array]:
        """See `States`."""
        values, rows = self._labelled.values_and_rows(sequences)
        costs = np.asarray(values @ self._all_weights, float)
        return costs.reshape(len(values), self._labelled.state_count, -1), rows
