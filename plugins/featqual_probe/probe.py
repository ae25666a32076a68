"""The probe, and the convex problem that trains it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

import featqual
from featqual import Array

# With more instances and more inputs than this, the principal axes cost more than the steps that they save.
MOST_TO_WHITEN = 4096
# A rough p (1 - p) near the optimum. It changes the number of steps, not the answer.
CURVATURE = 0.01
TOLERANCES = {"gtol": 1e-6, "ftol": 1e-12}


@dataclass(frozen=True)
class LinearProbe(featqual.Classifier):
    """Logistic regression on flattened, standardised instances. A class's cost is -log of its probability.

    Every class weighs the same in training, as it does in the errors.
    """

    name = "linear"
    penalty: float = featqual.option(
        1.0, "strength of the L2 penalty; 1/C in scikit-learn", minimum=1e-6, maximum=1e6
    )

    def fit(
        self, sequences: Sequence[Array], labels: Array, context: featqual.Context
    ) -> Callable[[Sequence[Array]], Array]:
        inputs = _flatten(sequences)
        mean = inputs.mean(axis=0)
        inputs -= mean
        deviation = np.sqrt(np.einsum("ij,ij->j", inputs, inputs) / len(inputs))
        scale = np.divide(1, deviation, out=np.zeros_like(mean), where=deviation > 1e-12 * np.abs(mean))
        inputs *= scale
        weights, bias = _regress_on_axes(inputs, np.asarray(labels), self.penalty / len(inputs))

        def costs(tests: Sequence[Array]) -> Array:
            scores = (weights * scale) @ (_flatten(tests) - mean).T + bias
            return _log_losses(scores).T

        return costs


def _flatten(sequences: Sequence[Array]) -> Array:
    """(n, frames · dimensions) float64."""
    packed = featqual.Sequences.pack(sequences)
    if len(np.unique(packed.lengths)) > 1:
        raise featqual.InputError("linear needs instances of one length. Use a normaliser, such as pool.")
    return packed.values.reshape(len(packed), packed.lengths.max(initial=1) * packed.width).astype(float)


def _log_losses(scores: Array) -> Array:
    """-log softmax down the columns of (classes, n) scores."""
    gaps = scores.max(axis=0) - scores
    return np.asarray(gaps + np.log(np.exp(-gaps).sum(axis=0)))


def _regress_on_axes(inputs: Array, labels: Array, penalty: float) -> tuple[Array, Array]:
    """`_regress` on the principal axes, which are no more than the instances, scaled to an even curvature."""
    count, width = inputs.shape
    if min(count, width) > MOST_TO_WHITEN:
        return _regress(inputs, labels, penalty)
    is_wide = width > count  # then the instances' products are the smaller matrix, with the same variances
    products = inputs @ inputs.T if is_wide else inputs.T @ inputs
    variances, vectors = np.linalg.eigh(products / count)
    kept = variances > 1e-12 * variances[-1]
    variances, vectors = variances[kept], vectors[:, kept]
    stretch = 1 / np.sqrt(variances + penalty / CURVATURE)
    norms = np.sqrt(count * variances)
    on_axes = vectors * norms if is_wide else inputs @ vectors
    weights, bias = _regress(on_axes * stretch, labels, penalty * stretch**2)
    weights = weights * stretch
    if is_wide:
        return (weights / norms) @ vectors.T @ inputs, bias
    return weights @ vectors.T, bias


def _regress(inputs: Array, labels: Array, penalties: Array | float) -> tuple[Array, Array]:
    """The (classes, d) weights and (classes, 1) bias that minimise the balanced, penalised cross-entropy."""
    from scipy.optimize import minimize

    sizes = np.bincount(labels)
    shares = 1 / (len(sizes) * sizes[labels])
    true_class = labels, np.arange(len(labels))

    def weights_and_bias(flat: Array) -> tuple[Array, Array]:
        return flat[len(sizes) :].reshape(len(sizes), -1), flat[: len(sizes), None]

    def objective(flat: Array) -> tuple[float, Array]:
        weights, bias = weights_and_bias(flat)
        losses = _log_losses(weights @ inputs.T + bias)
        slopes = np.exp(-losses)
        slopes[true_class] -= 1
        slopes *= shares
        penalty_slopes = weights * penalties
        gradient = np.append(slopes.sum(axis=1), slopes @ inputs + penalty_slopes)
        return float(losses[true_class] @ shares + np.vdot(weights, penalty_slopes) / 2), gradient

    start = np.zeros(len(sizes) * (inputs.shape[1] + 1))
    return weights_and_bias(minimize(objective, start, jac=True, method="L-BFGS-B", options=TOLERANCES).x)
