"""The classifier `cnn`. Its networks here are small, so that they train in a moment."""

import sys

import numpy as np
import pytest
from featqual_cnn import Cnn

import featqual
from featqual.testing import check
from tests.judge.test_hmm import as_units, words
from tests.support import cli

SMALL = {"networks": 2, "steps": 16, "channels": 16, "epochs": 6, "device": "cpu"}
KINDS = {
    "narrow": lambda: words(4, noise=0.3),
    "wide": lambda: words(100),
    "units": lambda: (as_units(words(2, noise=0.3)[0]), words(2)[1]),
}


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def fit(sequences, labels, seed=0, **options):
    return Cnn(**SMALL | options).fit(sequences, labels, featqual.Context(np.full(len(labels), -1), seed))


def recalls(sequences, labels, **options):
    """Of every other instance, after training on the rest."""
    right = fit(sequences[::2], labels[::2], **options)(sequences[1::2]).argmin(axis=1) == labels[1::2]
    return np.bincount(labels[1::2], right) / np.bincount(labels[1::2])


@pytest.mark.parametrize("width", [3, 90])
def test_its_costs_equal_a_plain_pass_over_its_weights(torch, width):
    from featqual_cnn.network import LAYERS
    from featqual_cnn.training import train

    from tests.judge.plain import stepped

    sequences, labels = words(width, lengths=(4, 20))
    sequences[0] = sequences[0].repeat(30, axis=0)
    packed, random = featqual.Sequences.pack(sequences), np.random.default_rng(0)
    options = {"networks": 2, "steps": 16, "channels": 8, "epochs": 1, "device": "cpu"}
    model = train(packed, labels, random, lambda share: None, **options)
    median = np.median([len(frames) for frames in sequences])
    steps = [stepped(frames, min(round(16 * len(frames) / median), 64)) for frames in sequences]
    everything = np.concatenate(steps)
    *layers, matrices, biases = [tensor.detach().numpy().astype(float) for tensor in model.weights.tensors]
    shapes = [(1, 1), *LAYERS] if width > 80 else LAYERS

    def costs(hidden, network):
        for (length, stride), kernels, offsets in zip(shapes, layers[::2], layers[1::2], strict=True):
            kernel, offset = kernels[:, 0], offsets
            if length > 1:  # the networks share the projection
                kernel, offset = np.split(kernel, 2)[network], np.split(offset, 2)[network]
            padded = np.pad(hidden, [((length - stride) // 2, length), (0, 0)])
            windows = (padded[start : start + length] for start in range(0, len(hidden), stride))
            hidden = np.array([np.sum(kernel * window, axis=(1, 2)) + offset for window in windows])
            hidden = np.maximum(hidden, 0) if length > 1 else hidden
        scores = np.append(hidden.mean(axis=0), hidden.max(axis=0)) @ matrices[network] + biases[network, 0]
        return np.logaddexp.reduce(scores) - scores

    standardised = [(instance - everything.mean(axis=0)) / everything.std(axis=0) for instance in steps]
    expected = [(costs(instance, 0) + costs(instance, 1)) / 2 for instance in standardised]
    np.testing.assert_allclose(model.costs(packed), expected, atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_it_learns_and_repeated_frames_change_no_cost(torch, kind):
    sequences, labels = KINDS[kind]()
    sequences = [frames.astype(np.int32 if kind == "units" else np.float32) for frames in sequences]
    assert recalls(sequences, labels).mean() > 0.8
    repeated = [frames.repeat(3, axis=0) for frames in sequences]
    np.testing.assert_array_equal(fit(repeated, labels)(repeated), fit(sequences, labels)(sequences))


def test_it_hears_what_hmm_cannot(torch):
    """The classes differ only in how widely their frames vary."""
    random, labels = np.random.default_rng(0), np.arange(120) // 2 % 2
    sequences = [(1 + label) * random.standard_normal((16, 4)) for label in labels]
    assert recalls(sequences, labels).mean() > 0.85


def test_a_rare_class_weighs_as_much_as_a_common_one(torch):
    labels = np.repeat([0, 1], [180, 20])
    same = np.ones((200, 4, 2))
    probabilities = np.exp(-fit(same, labels, epochs=20)(same[:1]))
    np.testing.assert_allclose(probabilities, 0.5, atol=0.1)


def test_scale_offset_and_constant_columns_do_no_harm(torch):
    sequences, labels = words(noise=0.5)
    changed = [
        np.column_stack([frames * [1e-9, 1, 1e9, 1] + [0, 1e6, 0, 0], 0.1 + 0 * frames])
        for frames in sequences
    ]
    assert recalls(changed, labels).mean() > 0.8


def test_a_unit_that_training_never_met_counts_for_nothing(torch):
    units, labels = KINDS["units"]()
    costs = fit(units, labels)([np.full((9, 2), unit, np.int32) for unit in (500, 0, units[0][0, 0])])
    np.testing.assert_allclose(costs[0], costs[1], atol=1e-6)
    assert not np.allclose(costs[0], costs[2], atol=1e-3)


def test_a_seed_repeats_exactly_on_any_number_of_threads(torch):
    sequences, labels = words(noise=2)

    def costs(seed, jobs):
        options = {"metrics": "none", "classifiers": Cnn(**SMALL), "seed": seed, "jobs": jobs}
        return featqual.score({"a": sequences}, labels, np.arange(30) % 3, **options).results[0].costs

    first = costs(0, 1)
    np.testing.assert_array_equal(costs(0, 3), first)
    assert not np.allclose(costs(1, 1), first, atol=1e-3)


def test_more_networks_leave_less_to_the_seed(torch):
    sequences, labels = words(noise=2)

    def spread(networks):
        costs = [fit(sequences, labels, seed, networks=networks, epochs=1)(sequences) for seed in range(4)]
        return np.std(costs, axis=0).mean()

    assert spread(6) < 0.7 * spread(1)


def test_it_leaves_torch_as_it_was_and_trains_inside_a_users_inference_mode(torch):
    sequences, labels = words()
    usual, threads, state = fit(sequences, labels)(sequences), torch.get_num_threads(), torch.get_rng_state()
    with torch.inference_mode():
        np.testing.assert_array_equal(fit(sequences, labels)(sequences), usual)
    assert torch.get_num_threads() == threads
    assert torch.equal(torch.get_rng_state(), state)


def test_on_a_gpu_it_learns_as_on_the_processor(torch):
    if featqual.torch_device("auto") == "cpu":
        pytest.skip("needs a GPU")
    for made in KINDS.values():
        assert recalls(*made(), device="auto").mean() > 0.8


def test_an_empty_sequence_is_refused(torch):
    with pytest.raises(featqual.InputError, match="no frames"):
        fit(*words())([np.ones((0, 4))])


def test_without_torch_a_run_says_what_to_install_and_the_checks_skip(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    done = cli("run", "--classifier", "cnn")
    assert (done.status, "pip install 'featqual[ssl]'" in done.err) == (2, True)
    assert {finding.status for finding in check("cnn")} == {"passed", "skipped"}
