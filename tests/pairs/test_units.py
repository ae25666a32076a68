"""Units are categories: the measures of pairs against one-hot frames, and the metrics of units."""

import math
import tracemalloc
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import homogeneity_score
from sklearn.metrics.cluster import contingency_matrix

import featqual
from tests.pairs import plain
from tests.pairs.made import QS, create, trial_of


def units(lengths, streams, codes=4, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.integers(0, codes, (length, streams), np.int32) for length in lengths]


def one_hot(sequences):
    return [np.eye(4)[each].reshape(len(each), -1) for each in sequences]


def renumbered(sequences):
    """To numbers that float32 cannot tell apart, and in another order."""
    return [np.array([2**31 - 1, 0, 2**31 - 3, 2**31 - 2], np.int32)[each] for each in sequences]


def unit_trial(streams=2, seed=0, count=40):
    rng = np.random.default_rng(seed)
    sequences, speakers = units(rng.integers(1, 9, count), streams, seed=seed), rng.integers(0, 4, count)
    labels = [each[0, 0] % 3 for each in sequences]
    durations = np.array([0.02 * len(each) + 0.01 for each in sequences])
    return trial_of(sequences, labels, speakers, speakers - 1, np.arange(2, count), duration=durations)


@pytest.mark.parametrize("spelling", ["dtw", "dtw:distance=angular"])
@pytest.mark.parametrize("streams", [1, 2])
def test_dtw_is_that_of_one_hot_frames(spelling, streams):
    sequences = units([1, 2, 5, 9, 4, 7] * 3, streams)
    found = create(spelling).pairwise(sequences, sequences)
    if (
        spelling == "dtw" or streams == 1
    ):  # else two angles can add up to a third, and rounding picks the path
        exact = plain.matrix(spelling, one_hot(sequences), one_hot(sequences))
        assert np.isclose(found, exact, rtol=1e-6).mean() > (0.999 if streams == 1 else 0.97)
    floats = one_hot(sequences)
    assert np.isclose(found, create(spelling).pairwise(floats, floats), rtol=1e-6).mean() > 0.97
    np.testing.assert_array_equal(found, create(spelling).pairwise(*[renumbered(sequences)] * 2))


def test_knn_is_that_of_one_hot_frames():
    sequences = units([5] * 9, 3)
    expected = create("knn").pairwise(one_hot(sequences), one_hot(sequences))
    np.testing.assert_array_equal(create("knn").pairwise(sequences, list(sequences)), expected)
    np.testing.assert_array_equal(create("knn").pairwise(*[renumbered(sequences)] * 2), expected)


@pytest.mark.parametrize("name", ["abx", "ap"])
def test_abx_and_ap_are_those_of_one_hot_frames(name):
    trial = unit_trial(streams=1)
    floats = replace(trial, tests=featqual.Sequences.pack(one_hot(trial.tests)))
    assert create(name).score(trial) == pytest.approx(create(name).score(floats), abs=5e-3)


@pytest.mark.parametrize(
    "name", ["abx", "ap", "pnmi", "purity:stream=2", "bitrate", "bitrate:streams=separate"]
)
def test_renumbering_changes_nothing(name):
    trial = unit_trial()
    one, other = (
        create(name).estimate(replace(trial, tests=featqual.Sequences.pack(each)))
        for each in (trial.tests, renumbered(trial.tests))
    )
    assert [one.value, one.chance or 0, *one.replicates] == pytest.approx(
        [other.value, other.chance or 0, *other.replicates], rel=1e-10
    )


@pytest.mark.parametrize("name", QS)
def test_the_q_measures_say_why_they_cannot(name):
    assert "units" in create(name).objection(True)
    with pytest.raises(featqual.InputError, match=r"units.*floats"):
        create(name).score(*units([3, 4], 1))


@pytest.mark.parametrize("name", ["dtw", "pnmi", "purity", "bitrate"])
def test_memory_follows_the_frames_and_not_the_codes(name):
    sequences = units([50] * 40, 8, codes=2048)
    trial = trial_of(sequences, np.arange(40) % 20, np.arange(40) % 5, duration=np.ones(40))
    work = (
        partial(create(name).pairwise, sequences, sequences)
        if name == "dtw"
        else partial(create(name).score, trial)
    )
    work()
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6  # one-hot frames would take 131 MB


def entropy(symbols):
    return -sum(count / len(symbols) * math.log2(count / len(symbols)) for count in Counter(symbols).values())


def plain_values(trial):
    frames = [(trial.labels[i], *frame) for i in trial.members for frame in trial.tests[i].tolist()]
    labels, first, second = zip(*frames, strict=True)
    rate = len(frames) / sum(trial.instances.numbers("duration")[trial.members])
    return {
        "pnmi": (entropy(labels) + entropy(first) - entropy([each[:2] for each in frames])) / entropy(labels),
        "pnmi:stream=2": homogeneity_score(labels, second),
        "purity": contingency_matrix(labels, first).max(axis=0).sum() / len(frames),
        "purity:stream=2": sum(
            max(Counter(each[0] for each in frames if each[2] == unit).values()) for unit in set(second)
        )
        / len(frames),
        "bitrate": rate * entropy([each[1:] for each in frames]),
        "bitrate:streams=separate": rate * (entropy(first) + entropy(second)),
    }


@settings(max_examples=5)
@given(st.integers(0, 999))
def test_the_metrics_of_units_and_their_replicates(seed):
    trial = unit_trial(seed=seed)
    expected = [plain_values(each) for each in [trial, *map(trial.without, range(trial.unit_count))]]
    for name in expected[0]:
        score = create(name).estimate(trial)
        assert [score.value, *score.replicates] == pytest.approx([each[name] for each in expected]), name


def test_worked_examples():
    sequences = [np.array(each, np.int32) for each in ([7, 7], [3, 3], [9, 9], [3, 3])]
    trial = trial_of(sequences, [0, 0, 1, 1], [0, 1, 0, 1], duration=np.full(4, 0.04))
    assert [create(name).score(trial) for name in ("pnmi", "purity", "bitrate")] == [0.5, 0.75, 50 * 1.5]


@pytest.mark.parametrize("name", ["pnmi", "purity"])
def test_units_that_know_nothing_score_their_chance_which_grows_with_their_number(name):
    labels, chances = np.arange(1500) % 30, []
    for codes in (30, 300):
        steady = [each.repeat(6, axis=0) for each in units([1] * 1500, 1, codes)]
        score = create(name).estimate(trial_of(steady, labels, labels % 2))
        assert score.value == pytest.approx(score.chance, rel=0.15)
        chances.append(score.chance)
    assert chances[1] > 2 * chances[0]


def test_refusals():
    for name in ("dtw", "knn"):
        with pytest.raises(featqual.InputError, match="type"):
            create(name).distance(*units([2], 1), np.ones((2, 1)))
    with pytest.raises(featqual.InputError, match="more streams than the 2"):
        create("pnmi:stream=3").score(unit_trial())
    with pytest.raises(featqual.InputError, match="duration"):
        create("bitrate").score(trial_of(units([2, 2], 1), [0, 1], [0, 0]))
    assert "discrete units" in create("purity").objection(False)
