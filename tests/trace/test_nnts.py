"""The gradient, the targets and the training of NNTS."""

import pickle

import numpy as np
import pytest
from featqual_trace.fixed import IndividualTrace
from featqual_trace.kernels import adam_step, its_backward
from featqual_trace.network import Network
from featqual_trace.targets import cluster_targets

import featqual


def finite_differences(function, point, step=1e-6):
    slopes = np.empty(point.shape)
    for index in np.ndindex(point.shape):
        nudge = np.zeros(point.shape)
        nudge[index] = step
        slopes[index] = (function(point + nudge) - function(point - nudge)) / (2 * step)
    return slopes


def words(seed, count=60):
    """Noisy sine tracks of varying length, whose frequency is the class."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % 3
    phases = [np.linspace(0, 2 + label, rng.integers(10, 30))[:, None] + [0, 1] for label in labels]
    return [np.sin(phase) + 0.1 * rng.standard_normal(phase.shape) for phase in phases], labels


def fit(options, sequences, labels, **context):
    normaliser = featqual.create("normaliser", f"nnts:points=6:hidden=32:steps=300{options}")
    return normaliser.fit(sequences, labels, featqual.Context(np.full(len(labels), -1), **context))


@pytest.mark.parametrize(("frames", "points"), [(2, 2), (2, 6), (12, 6), (5, 11), (40, 20)])
def test_gradient_of_its(frames, points):
    rng = np.random.default_rng(frames)
    traces, slopes = rng.standard_normal((2, frames, 3)), rng.standard_normal((2, points, 3))
    gradient = its_backward(traces, slopes)
    expected = finite_differences(lambda x: np.vdot(IndividualTrace(points).transform(x), slopes), traces)
    np.testing.assert_allclose(gradient, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("expand", [1, 2, 3])
def test_gradient_of_the_network(expand):
    rng = np.random.default_rng(expand)
    network = Network(points=5, width=2, hidden=7, expand=expand)
    weights = network.initial(rng).astype(float)
    inputs, targets = rng.standard_normal((2, 4, 5, 2))

    def loss(weights):
        return ((network.outputs(weights, inputs) - targets) ** 2).sum(axis=(1, 2)).mean() / 2

    gradient = np.full(network.size, np.nan)
    network.fill_gradient(weights, inputs, targets, gradient)
    assert np.abs(gradient).max() > 0.1
    np.testing.assert_allclose(gradient, finite_differences(loss, weights), rtol=0, atol=1e-6)


def test_adam_follows_the_published_rule():
    gradients = np.random.default_rng(0).standard_normal((5, 40), np.float32)
    weights, moments = np.ones(40, np.float32), np.zeros((2, 40), np.float32)
    expected, mean, square = 1.0, 0.0, 0.0
    for step, gradient in enumerate(gradients, 1):
        adam_step(weights, gradient, moments, step, 0.01, 2.0)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        expected -= 0.01 * (mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.999**step)) + 2.0 * expected)
    np.testing.assert_allclose(weights, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("points", "labels", "expected"),
    [
        # A cluster's centre counts its minority too.
        ([0, 1, 2, 20, 22], [0, 0, 1, 1, 1], [1, 21]),
        # Class 0 wins both clusters and keeps the stronger; class 1 is then clustered on what is left.
        ([0, 0, 0, 4, 50, 50, 53], [0, 0, 0, 1, 0, 0, 1], [1, 53]),
        # Class 1 lies wholly in a kept cluster, so it takes its own mean.
        ([0, 0, 0, 4, 50, 50], [0, 0, 0, 1, 0, 0], [1, 4]),
        ([3, 3, 3, 3], [0, 1, 2, 2], [3, 3, 3]),
    ],
)
def test_cluster_targets(points, labels, expected):
    targets = cluster_targets(np.array(points, float)[:, None], np.array(labels), np.random.default_rng(0))
    np.testing.assert_allclose(targets[:, 0], expected)


@pytest.mark.parametrize("options", ["", ":expand=1", ":targets=kmeans", ":base=ts", ":base=pool"])
def test_unseen_words_are_pulled_towards_their_class(options):
    def spread(points):
        within = np.mean([points[labels == label].var(axis=0).sum() for label in range(3)])
        return within / points.var(axis=0).sum()

    normaliser = fit(options + ":noise=0.3", *words(0))
    sequences, labels = words(1)
    before = featqual.create("normaliser", f"{normaliser.base}:points=6").transform(sequences)
    after = normaliser.transform(sequences)
    assert after.shape == before.shape
    assert spread(after) < spread(before) / 2


def test_the_seed_decides_the_result_and_pickling_keeps_it():
    sequences, labels = words(0)
    first, again, other = (fit(":targets=kmeans", sequences, labels, seed=seed) for seed in (1, 1, 2))
    expected = first.transform(sequences)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(again)).transform(sequences), expected)
    assert not np.allclose(other.transform(sequences), expected)


def test_the_unit_and_origin_of_the_features_do_not_matter():
    sequences, labels = words(0)
    moved = [1000 * frames + [5000, -70] for frames in sequences]
    expected = fit(":expand=1", sequences, labels).transform(sequences)
    np.testing.assert_allclose(
        (fit(":expand=1", moved, labels).transform(moved) - [5000, -70]) / 1000, expected, atol=0.01
    )


def test_progress_rises_to_one():
    shares = []
    fit("", *words(0), progress=shares.append)
    assert shares == sorted(shares)
    assert shares[0] < 0.1 < shares[-1] == 1


def test_constant_features_give_finite_numbers():
    sequences = [np.full((4, 2), 3.0)] * 4
    assert np.isfinite(fit(":targets=kmeans", sequences, np.array([0, 0, 1, 1])).transform(sequences)).all()


def test_refusals():
    sequences, labels = words(0)
    with pytest.raises(featqual.InputError, match="fit"):
        featqual.create("normaliser", "nnts").transform(sequences)
    with pytest.raises(featqual.InputError, match="fitted on 2 dimensions, but was given 3"):
        fit("", sequences, labels).transform([np.ones((5, 3))])
    with pytest.raises(featqual.InputError, match="got 60 and 2"):
        fit("", sequences, labels[:2])
    with pytest.raises(featqual.InputError, match="Lower points, hidden or expand"):
        fit("", [np.ones((2, 100_000))] * 2, labels[:2])
