"""The states' covariance and means, each shrunk by as much as the training side shows to be noise."""

import numpy as np

from featqual import Array

# Up to this many independent dimensions, nothing is done that depends on the frames' axes.
MOST_UNSHRUNK = 64
# However noisy the means look, this share of their squared length is taken to be real.
LEAST_SIGNAL = 0.05


class Covariance:
    """That of a training side's steps, from the products of their columns and one of ones."""

    def __init__(self, products: Array, instances: int, distinct: int) -> None:
        """`distinct` counts the steps that differ from the one before, which limits the rank."""
        steps = float(products[-1, -1])
        self.centre = centre = products[-1, :-1] / steps
        products = products[:-1, :-1] / steps
        variances = products.diagonal() - centre**2
        varies = variances > 1000 * np.finfo(products.dtype).eps * products.diagonal()
        self.scale = varies / np.sqrt(np.where(varies, variances, 1))
        self.correlations = (products - np.outer(centre, centre)) * self.scale * self.scale[:, None]
        self.axes, self.dimensions = None, varies.sum()
        if products.dtype == np.float64:  # single precision cannot tell which columns are redundant
            spreads, axes = np.linalg.eigh(self.correlations)
            kept = spreads > 1e-13 * spreads[-1]
            if self.dimensions <= MOST_UNSHRUNK or kept.sum() <= min(MOST_UNSHRUNK, distinct / 2):
                self.axes = self.scale[:, None] * axes[:, kept] / np.sqrt(spreads[kept])
                self.dimensions = kept.sum()
        # This share of the total covariance is added to that within states, which may be singular.
        self.floor = max(self.dimensions / steps, 1e-3)
        # Steps of one instance are neither copies of each other nor independent.
        self.samples = np.sqrt(steps * instances)

    def solve(self, between: Array, rows: Array) -> Array:
        """`rows` times the inverse covariance within states. That between them is `between.T @ between`."""
        if self.axes is not None:
            between = between @ self.axes
            within = (1 + self.floor) * np.eye(between.shape[1]) - between.T @ between
            return np.asarray(rows @ self.axes @ np.linalg.solve(within, self.axes.T))
        between = (between * self.scale).astype(np.float32)
        within = self.correlations - between.T @ between
        variances = within.diagonal() + self.floor
        within *= 1 - self._shrinkage(within, variances)
        np.fill_diagonal(within, variances)
        return np.asarray(np.linalg.solve(within, (rows * self.scale).T).T * self.scale)

    def _shrinkage(self, within: Array, variances: Array) -> float:
        """The share of the correlations that sampling alone would give."""
        squares = within**2
        np.fill_diagonal(squares, 0)
        found = 1 / variances @ squares @ (1 / variances)
        by_chance = np.count_nonzero(self.scale) ** 2 / self.samples
        return float(by_chance / found) if found > by_chance else 1.0


def shrunk_means(sums: Array, counts: Array, sizes: Array, covariance: Covariance) -> tuple[Array, Array]:
    """Each state's mean times the inverse covariance, and its squared length under that covariance.

    `sums` and `counts` are (2, classes, states, ·), for two halves of each class's `sizes` instances.
    The halves' disagreement shows how much of a mean is noise. If that were left in, then in many
    dimensions the class with the most instances would take every instance.
    """
    between = (sums / np.sqrt(counts.clip(1) * counts.sum())).reshape(counts.size, -1)
    # Each half gives every state half a step at its class's mean, so that none is empty.
    steps = counts.sum(axis=2, keepdims=True)
    sums = sums + sums.sum(axis=2, keepdims=True) / steps.clip(1) / 2
    counts = counts + steps.clip(max=1) / 2
    both, (first, second) = counts.sum(axis=0).clip(0.5), sums / counts.clip(0.5)
    rows = np.array([sums.sum(axis=0), (first - second) * np.sqrt(counts.prod(axis=0))]) / both
    solved = covariance.solve(between, rows.reshape(between.shape)).reshape(rows.shape)
    squares, noise = np.einsum("kcsp,kcsp->kcs", rows, solved)
    if (halved := sizes > 1).any():
        noise[~halved] = (noise * sizes[:, None])[halved].mean()
    noise = np.maximum(noise, max(covariance.dimensions, 1) / both[..., 0])
    shares = both[..., 0] * (sizes > 0)[:, None]
    signal = max(np.vdot(shares, squares - noise), LEAST_SIGNAL * np.vdot(shares, squares)) / shares.sum()
    kept = signal / (signal + noise)
    return solved[0] * kept[..., None], squares * kept**2
