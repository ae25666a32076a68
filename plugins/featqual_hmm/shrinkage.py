"""The states' covariance and means, each shrunk by as much as the training side shows to be noise."""

import numpy as np

from featqual import Array

# Up to this many independent dimensions, nothing is done that depends on the frames' axes.
MOST_UNSHRUNK = 64
# However noisy the means look, this share of their squared length is taken to be real.
LEAST_SIGNAL = 0.05


class Covariance:
    """That of a training side's steps, from the summed products of their columns and a last one of ones.

    `distinct_steps` counts those that differ from the one before, which limits the rank.
    """

    def __init__(self, products: Array, instances: int, distinct_steps: int) -> None:
        steps = float(products[-1, -1])
        self.centre = products[-1, :-1] / steps
        """(width,): the mean step."""
        moments = products[:-1, :-1] / steps
        variances = moments.diagonal() - self.centre**2
        varies = variances > 1000 * np.finfo(moments.dtype).eps * moments.diagonal()
        self._scale = np.where(varies, 1 / np.sqrt(np.where(varies, variances, 1)), 0)
        self._correlations = (
            (moments - np.outer(self.centre, self.centre)) * self._scale * self._scale[:, None]
        )
        self.dimensions = varies.sum()
        """How many are not constant; where the steps are whitened, how many are independent."""
        self._whitening = None
        if moments.dtype == np.float64:  # single precision cannot tell which columns are redundant
            spreads, axes = np.linalg.eigh(self._correlations)
            kept = spreads > 1e-13 * spreads[-1]
            if self.dimensions <= MOST_UNSHRUNK or kept.sum() <= min(MOST_UNSHRUNK, distinct_steps / 2):
                self._whitening = self._scale[:, None] * axes[:, kept] / np.sqrt(spreads[kept])
                self.dimensions = kept.sum()
        # This share of the total covariance is added to that within states, which may be singular.
        self._floor = max(self.dimensions / steps, 1e-3)
        # Steps of one instance are neither copies of each other nor independent.
        self._effective_samples = np.sqrt(steps * instances)

    def squared_distances(self, steps: Array) -> Array:
        """(n,): of (n, width) steps from the centre, once whitened, or standardised if they are too wide."""
        centred = steps - self.centre
        scaled = centred * self._scale if self._whitening is None else centred @ self._whitening
        return np.asarray(np.einsum("np,np->n", scaled, scaled))

    def solve(self, between: Array, rows: Array) -> Array:
        """(n, width) `rows` times the inverse covariance within states.

        The covariance between states is `between.T @ between`.
        """
        if self._whitening is not None:
            between = between @ self._whitening
            within = (1 + self._floor) * np.eye(between.shape[1]) - between.T @ between
            return np.asarray(rows @ self._whitening @ np.linalg.solve(within, self._whitening.T))
        between = (between * self._scale).astype(np.float32)
        within = self._correlations - between.T @ between
        variances = within.diagonal() + self._floor
        within *= 1 - self._shrinkage(within, variances)
        np.fill_diagonal(within, variances)
        return np.asarray(np.linalg.solve(within, (rows * self._scale).T).T * self._scale)

    def _shrinkage(self, within: Array, variances: Array) -> float:
        """The share of the summed squared correlations that sampling alone would give."""
        squares = within**2
        np.fill_diagonal(squares, 0)
        observed = (1 / variances) @ squares @ (1 / variances)
        by_chance = np.count_nonzero(self._scale) ** 2 / self._effective_samples
        return float(by_chance / observed) if observed > by_chance else 1.0


def shrunk_means(sums: Array, counts: Array, sizes: Array, covariance: Covariance) -> tuple[Array, Array]:
    """Each state's mean times the inverse covariance, and its squared length under that covariance.

    Each class's `sizes` instances are in two halves. `sums` of centred steps are (2, classes, states,
    width), and `counts` of steps (2, classes, states, 1). Returns (classes, states, width) and
    (classes, states).

    The halves' disagreement shows how much of a mean is noise. If that were left in, then in many
    dimensions the class with the most instances would take every instance.
    """
    between = (sums / np.sqrt(counts.clip(1) * counts.sum())).reshape(counts.size, -1)
    # Each half gives every state half a step at its class's mean, so that none is empty.
    class_steps = counts.sum(axis=2, keepdims=True)
    sums = sums + sums.sum(axis=2, keepdims=True) / class_steps.clip(1) / 2
    counts = counts + class_steps.clip(max=1) / 2

    state_steps = counts.sum(axis=0).clip(0.5)
    means = sums.sum(axis=0) / state_steps
    first_means, second_means = sums / counts.clip(0.5)
    # The halves' difference, scaled to be as large as the error in the mean of both.
    errors = (first_means - second_means) * np.sqrt(counts.prod(axis=0)) / state_steps
    stacked = np.array([means, errors])
    solved = covariance.solve(between, stacked.reshape(between.shape)).reshape(stacked.shape)
    squares, noise = np.einsum("kcsp,kcsp->kcs", stacked, solved)

    # A class of one instance has no second half, so it takes the others' noise for one instance.
    has_halves = sizes > 1
    if has_halves.any():
        noise[~has_halves] = (noise * sizes[:, None])[has_halves].mean()
    noise = np.maximum(noise, max(covariance.dimensions, 1) / state_steps[..., 0])
    weights = np.where(sizes[:, None] > 0, state_steps[..., 0], 0)
    signal = max(np.vdot(weights, squares - noise), LEAST_SIGNAL * np.vdot(weights, squares)) / weights.sum()
    kept_share = signal / (signal + noise)
    return solved[0] * kept_share[..., None], squares * kept_share**2
