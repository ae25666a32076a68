"""`hmm` against plain loops, and what it promises not to depend on."""

import tracemalloc
from itertools import pairwise, product

import numpy as np
import pytest
from featqual_hmm import Hmm, loops
from hypothesis import given, settings
from hypothesis import strategies as st

import featqual
from tests.judge import plain


def words(width=4, sizes=(10, 10, 10), lengths=(8, 16), noise=1.0, seed=0):
    """Each class glides between two points of its own."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(range(len(sizes)), sizes))
    ends = rng.standard_normal((len(sizes), 2, width))
    tracks = [np.linspace(*ends[label], rng.integers(lengths[0], lengths[1] + 1)) for label in labels]
    return [track + noise * rng.standard_normal(track.shape) for track in tracks], labels


def as_units(sequences):
    return [np.floor(each + 9).astype(np.int32) for each in sequences]


def fit(sequences, labels, **options):
    return Hmm(**options).fit(sequences, labels, featqual.Context(np.full(len(labels), -1)))


def held_out(sequences, labels, folds=3):
    fold, costs = np.arange(len(labels)) % folds, np.empty((len(labels), labels.max() + 1))
    splits = [
        featqual.Split(np.flatnonzero(fold == each), np.flatnonzero(fold != each)) for each in range(folds)
    ]
    answers = Hmm().cross_validate(featqual.Sequences.pack(sequences), labels, splits, featqual.Context(fold))
    for split, answer in zip(splits, answers, strict=True):
        costs[split.tests] = answer
    return costs


def recalls(sequences, labels):
    right = held_out(sequences, labels, folds=10).argmin(axis=1) == labels
    return np.bincount(labels, right) / np.bincount(labels)


@settings(max_examples=40)
@given(st.integers(1, 3), st.integers(0, 3), st.sampled_from([0.1, 1.0, 1e9]), st.integers(0, 999))
def test_the_best_path_is_the_best_of_all(states, spare, jump, seed):
    costs = np.random.default_rng(seed).standard_normal((states + spare, states))

    def total(path):
        moves = np.diff(path)
        jumps = (path[0] != 0) + (path[-1] != states - 1) + np.sum((moves != 0) & (moves != 1))
        return costs[range(len(costs)), path].sum() + jump * jumps

    best = min(product(range(states), repeat=len(costs)), key=total)
    rows, out = np.arange(len(costs))[None], np.empty((1, 1))
    paths = np.zeros_like(rows)
    loops.align(costs, rows, jump, np.empty_like(costs), paths)
    loops.best_paths(costs[..., None].copy(), rows, jump, np.empty((states + 3, 1)), out)
    assert tuple(paths[0]) == best
    assert out[0, 0] == pytest.approx(total(best) / len(costs))


@pytest.mark.parametrize(
    ("shape", "tolerance"),
    [
        ({}, 1e-9),
        ({"sizes": (1, 2, 9), "lengths": (1, 12)}, 1e-9),
        ({"sizes": (1, 1)}, 1e-9),
        ({"width": 70, "noise": 0.3}, 1e-4),
        ({"width": 260, "sizes": (4, 4), "noise": 0.3}, 1e-3),
    ],
)
@pytest.mark.parametrize("options", [(6, 1, 12.0, 18), (3, 2, 0.5, 7)])
def test_agrees_with_plain_loops(shape, tolerance, options):
    sequences, labels = words(**shape)
    tests = words(shape.get("width", 4), (2, 2), (1, 14), seed=1)[0]
    costs = fit(sequences, labels, **dict(zip(["states", "rounds", "jump", "steps"], options, strict=True)))(
        tests
    )
    np.testing.assert_allclose(
        costs, plain.class_costs(sequences, labels, tests, *options), tolerance, tolerance
    )


@pytest.mark.parametrize("streams", [1, 3])
def test_units_agree_with_plain_loops(streams):
    sequences, labels = words(streams, lengths=(1, 14))
    units, tests = as_units(sequences), as_units(words(streams, (2, 2), (1, 14), noise=2, seed=1)[0])
    # Units tie for the best path, so none is chosen in training.
    np.testing.assert_allclose(
        fit(units, labels, rounds=0)(tests), plain.class_costs(units, labels, tests, 6, 0, 12, 36)
    )


def test_realigning_units_finds_their_boundaries():
    lengths = np.random.default_rng(0).integers(1, 30, (20, 2))
    labels = np.arange(20) % 2
    units = [
        np.repeat([label, 2], each).astype(np.int32) for label, each in zip(labels, lengths, strict=True)
    ]
    packed = list(featqual.Sequences.pack(units))
    costs = fit(units, labels, states=2, rounds=2)(units)
    np.testing.assert_allclose(costs, plain.class_costs(packed, labels, packed, 2, 2, 12, 36))
    assert not np.allclose(costs, fit(units, labels, states=2, rounds=0)(units))


@pytest.mark.parametrize(("width", "discrete"), [(4, False), (260, False), (2, True)])
def test_sharing_work_gives_what_separate_fits_give(width, discrete):
    sequences, labels = words(width, (1, 20, 20))
    packed = featqual.Sequences.pack(as_units(sequences) if discrete else sequences)
    # Overlapping sides, of which the last lacks a class.
    sides = np.random.default_rng(0).random((3, len(labels))) < 0.7
    sides[:2, labels == 0], sides[2, labels == 0] = True, False
    splits = [featqual.Split(np.flatnonzero(~side), np.flatnonzero(side)) for side in sides]
    given = Hmm(), packed, labels, splits, featqual.Context(np.zeros(len(labels)))
    for shared, alone in zip(
        Hmm.cross_validate(*given), featqual.Classifier.cross_validate(*given), strict=True
    ):
        np.testing.assert_allclose(shared, alone, *[1e-3 if width > 256 else 1e-9] * 2)


@pytest.mark.parametrize("width", [1, 4, 70])
def test_the_order_and_the_numbering_of_the_training_instances_change_no_cost(width):
    sequences, labels = words(width, (5, 7, 10))
    order = np.random.default_rng(1).permutation(len(labels))
    shuffled = fit([sequences[row] for row in order], 2 - labels[order])(sequences)
    np.testing.assert_allclose(shuffled[:, ::-1], fit(sequences, labels)(sequences), 1e-4, 1e-4)


def test_a_test_instance_has_no_say_in_the_costs_of_its_fold():
    sequences, labels = words()
    changed = held_out([50 * sequences[0] + 9, *sequences[1:]], np.array([(labels[0] + 1) % 3, *labels[1:]]))
    before = held_out(sequences, labels)
    np.testing.assert_allclose(changed[3::3], before[3::3], atol=1e-9)
    assert not np.allclose(changed[1::3], before[1::3], atol=0.01)


@pytest.mark.parametrize("width", [4, 64])
@pytest.mark.parametrize(
    "change",
    [
        lambda frames, rng: frames * 10.0 ** rng.uniform(-20, 20, frames.shape[1]),
        lambda frames, rng: frames + 1e5,
        lambda frames, rng: frames @ rng.standard_normal((frames.shape[1],) * 2),
        lambda frames, rng: np.hstack([frames, 3 * frames, frames[:, :1] - frames[:, 1:2]]),
        lambda frames, rng: np.hstack([frames, np.full((len(frames), 1), 0.1)]),
    ],
    ids=["scale", "offset", "mixing", "repeated", "constant"],
)
def test_the_same_information_has_the_same_costs(width, change):
    sequences, labels = words(width, noise=2)
    changed = [change(each, np.random.default_rng(0)) for each in sequences]
    np.testing.assert_allclose(held_out(changed, labels), held_out(sequences, labels), atol=1e-5)


@given(st.integers(2, 8), st.sampled_from([(1, 3), (5, 30), (40, 90)]), st.sampled_from([2, 70, "units"]))
@settings(max_examples=15)
def test_repeating_every_frame_changes_no_cost(copies, lengths, kind):
    sequences, labels = words(2 if kind == "units" else kind, lengths=lengths)
    sequences = as_units(sequences) if kind == "units" else sequences
    repeated = [sequence.repeat(copies, axis=0) for sequence in sequences]
    np.testing.assert_allclose(held_out(repeated, labels), held_out(sequences, labels), rtol=1e-4, atol=1e-6)


def test_there_are_never_fewer_steps_than_states():
    sequences, labels = words()
    few, enough = (fit(sequences, labels, states=8, steps=steps)(sequences) for steps in (2, 8))
    np.testing.assert_array_equal(few, enough)


def test_one_vector_an_instance_takes_no_memory_for_its_steps():
    vectors = np.random.default_rng(0).standard_normal((4000, 1, 300), np.float32)
    fit(vectors[:4], np.arange(4) % 2)(vectors[:1])
    tracemalloc.start()
    fit(vectors, np.arange(4000) % 2)(vectors[:50])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * vectors.nbytes  # every step would take 36 times as much


def test_wide_frames_may_have_any_scale_and_offset():
    sequences, labels = words(300)
    scale = 10.0 ** np.random.default_rng(0).uniform(-25, 25, 300)
    changed = [((each + 20) * scale).astype(np.float32) for each in sequences]
    np.testing.assert_allclose(held_out(changed, labels), held_out(sequences, labels), rtol=1e-3, atol=1e-2)


def test_loud_noise_columns_do_little_harm():
    sequences, labels = words(sizes=[40] * 6, noise=2)
    rng = np.random.default_rng(0)
    noisy = [np.hstack([each, 1000 * rng.standard_normal((len(each), 2))]) for each in sequences]
    assert 0.5 < recalls(sequences, labels).mean() < min(0.9, recalls(noisy, labels).mean() + 0.05)


def test_renumbering_units_changes_nothing():
    sequences, labels = words(3)
    units, numbers = as_units(sequences), np.random.default_rng(0).choice(2**31, (3, 20), replace=False)
    renumbered = [numbers[range(3), each].astype(np.int32) for each in units]
    np.testing.assert_array_equal(held_out(renumbered, labels), held_out(units, labels))
    assert recalls(units, labels).mean() > 0.8


def test_many_codes_and_classes_take_memory_for_the_frames_only():
    units = np.random.default_rng(0).integers(0, 2048, (600, 8, 8), np.int32)
    labels = np.arange(600) % 300
    fit(units[:4], labels[:4])(units[:1])
    tracemalloc.start()
    fit(units, labels)(units[:50])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # a table of every code in every state would take 236 MB


@pytest.mark.parametrize("length", [1, 2, 6000])
def test_any_length(length):
    assert recalls(*words(sizes=(5, 5), lengths=(length, length), noise=0.1)).min() == 1


def test_classes_of_two():
    assert recalls(*words(12, [2] * 8)).mean() > 0.8


@pytest.mark.parametrize("width", [8, 300])
def test_the_longest_class_does_not_take_the_rest(width):
    rng = np.random.default_rng(0)
    labels, means = np.repeat(range(3), 20), 2.5 * np.eye(3, width)
    sequences = [means[label] + rng.standard_normal(([4, 15, 60][label], width)) for label in labels]
    assert recalls(sequences, labels).min() > 0.6


def test_order_alone_tells_classes_apart():
    rng = np.random.default_rng(0)
    labels, rise = np.arange(40) % 2, np.linspace(-2, 2, 20)[:, None]
    assert (
        recalls([rise[:: 1 - 2 * label] + rng.standard_normal((20, 3)) for label in labels], labels).min()
        > 0.9
    )


def test_sounds_with_no_order():
    """Each class moves at random between two opposite points, so all have one mean."""
    rng = np.random.default_rng(0)
    labels, points = np.arange(60) % 3, 3 * np.eye(3)
    signs = rng.choice([-1, 1], (60, 8)).repeat(10, axis=1)
    sequences = signs[..., None] * points[labels, None] + rng.standard_normal((60, 80, 3))
    assert recalls(sequences, labels).min() > 0.9


@pytest.mark.parametrize(
    "frames", [np.ones((7, 3)), np.ones((7, 300), np.float32), np.ones((7, 2), np.int32)]
)
def test_features_that_say_nothing_tie(frames):
    costs = fit([frames] * 5, np.array([0, 0, 0, 1, 2]))([frames])
    np.testing.assert_allclose(costs, costs[0, 0])
    assert np.isfinite(costs).all()


def test_costs_do_not_depend_on_the_batch():
    sequences, labels = words(sizes=[2] * 100)
    costs_of = fit(sequences, labels)
    pieces = [costs_of(sequences[start:stop]) for start, stop in pairwise([0, 0, 1, 77, 200])]
    np.testing.assert_allclose(np.concatenate(pieces), costs_of(sequences), atol=1e-12)


def test_an_empty_sequence_is_refused():
    with pytest.raises(featqual.InputError, match="no frames"):
        fit(*words())([np.ones((0, 4))])
