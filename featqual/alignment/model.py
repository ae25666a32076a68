"""The judge's kind of model: a mean for each state, and one full covariance for all."""

from typing import NamedTuple

import numpy as np

from featqual.components.arrays import Array

NEIGHBOUR = 4
"""Each frame is joined with those so many before and after it."""
CONTEXT_WEIGHT = 10.0
"""A context's mean starts with this many frames at its state's mean."""
RIDGE = 1e-3


def as_observed(values: Array) -> Array:
    """An utterance's (T, p) frames as the model sees them: (T, 3p + 1), with a last column of ones.

    They are standardised over the utterance alone, so that it can be aligned without any other.
    """
    values = (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-6)
    padded = np.pad(values, ((NEIGHBOUR, NEIGHBOUR), (0, 0)), "edge")
    ones = np.ones((len(values), 1))
    return np.hstack([values, padded[: len(values)], padded[-len(values) :], ones], dtype=np.float32)


class Model(NamedTuple):
    """One covariance makes a frame's cost, but for a part that all share, its product with some weights."""

    by_context: Array
    by_state: Array
    """For the states alone, whatever their neighbours."""

    @classmethod
    def estimate(cls, sums: Array, products: Array, state_of_context: Array, *, in_context: bool) -> "Model":
        """From the observed frames' sums by context, and the products of their columns.

        Without `in_context`, every context has its state's mean.
        """
        state_sums = np.zeros((state_of_context.max() + 1, sums.shape[1]))
        np.add.at(state_sums, state_of_context, sums)
        state_means = state_sums[:, :-1] / (state_sums[:, -1:] + 1)
        totals, counts, means = sums[:, :-1], sums[:, -1:], state_means[state_of_context]
        if in_context:
            means = (totals + CONTEXT_WEIGHT * means) / (counts + CONTEXT_WEIGHT)
        scatter = products[:-1, :-1] - totals.T @ means - means.T @ totals + (counts * means).T @ means
        precision = np.linalg.inv(scatter / max(counts.sum(), 1) + RIDGE * np.eye(len(scatter)))
        return cls(_weights(means, precision), _weights(state_means, precision))


def _weights(means: Array, precision: Array) -> Array:
    scaled = means @ precision
    return np.hstack([-scaled, (scaled * means).sum(axis=1, keepdims=True) / 2], dtype=np.float32)
