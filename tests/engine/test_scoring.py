"""Tiled scoring and its jackknife, against plain loops that drop each unit and start again."""

from dataclasses import dataclass
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import featqual
from benchmarks.simulation import design_of
from featqual.components import tiles
from featqual.scoring.correlation import correlations
from featqual.scoring.evaluation import Evaluation
from tests.engine import plain


@dataclass(frozen=True)
class Gap(featqual.DistanceClassifier):
    """Whole numbers, so that ties are common."""

    name = "gap"
    symmetric = True

    def distance(self, a, b):
        return abs(a[0, 0] - b[0, 0])


@dataclass(frozen=True)
class Lopsided(featqual.DistanceClassifier):
    name = "lopsided"

    def distance(self, a, b):
        return abs(2 * a[0, 0] - b[0, 0])


@dataclass(frozen=True)
class Product(featqual.PairMetric):
    name = "product"
    higher_is_better = symmetric = may_be_undefined = True

    def score(self, a, b):
        return np.nan if a[0, 0] == b[0, 0] else a[0, 0] * b[0, 0]


@dataclass(frozen=True)
class Excess(featqual.PairMetric):
    name = "excess"
    higher_is_better = True

    def score(self, a, b):
        return a[0, 0] ** 2 - b[0, 0]


def scene(seed, speakers, with_items, count=30):
    random = np.random.default_rng(seed)
    labels = np.r_[0, 1, 2, random.integers(3, size=count - 3)]
    items = random.integers(-1, 4, size=count) if with_items else [-1] * count
    design = design_of(labels, np.arange(count) % speakers, seed, item=items)

    def frames():
        return featqual.Sequences.pack(
            [np.full((random.integers(2, 6), 1), float(random.integers(8) + each)) for each in labels]
        )

    return design, frames(), frames()


def small_tiles():
    return mock.patch.multiple(tiles, LANES=7, MOST_INSTANCES=7)


def without_each_group(design):
    return [np.flatnonzero(design.codes.group != group) for group in range(design.group_count + 1)]


SCENES = {
    "seed": st.integers(0, 999),
    "speakers": st.sampled_from([1, 2, 5, 12]),
    "with_items": st.booleans(),
}


@given(**SCENES, k=st.integers(1, 4), kind=st.sampled_from([Gap, Lopsided]), noisy=st.booleans())
def test_errors_and_replicates_equal_a_recount(pool, seed, speakers, with_items, k, kind, noisy):
    design, clean, heard = scene(seed, speakers, with_items)
    tests, classifier = heard if noisy else clean, kind(k=k)
    with small_tiles():
        (outcome,) = Evaluation(None, design, pool).outcomes([classifier], tests, clean)
    matrix = [[classifier.distance(a, b) for b in clean] for a in tests]
    everyone = range(design.size)
    full = [plain.errors(matrix, design.codes, k, kept, kept) for kept in without_each_group(design)]
    tested = [plain.errors(matrix, design.codes, k, kept, everyone) for kept in without_each_group(design)]
    np.testing.assert_allclose(np.transpose([outcome.full, outcome.multiclass_full]), full, atol=1e-12)
    np.testing.assert_allclose(np.transpose([outcome.tested, outcome.multiclass_tested]), tested, atol=1e-12)
    costs = plain.class_costs(matrix, design.codes, k, everyone, everyone)
    expected = [[costs[test].get(label, np.inf) for label in range(3)] for test in everyone]
    np.testing.assert_allclose(outcome.costs, expected, rtol=1e-6)
    assert outcome.confusion.sum() + outcome.left_out == pytest.approx(design.size)


@given(**SCENES)
def test_metric_means_and_replicates_equal_a_recount(pool, seed, speakers, with_items):
    design, frames, _ = scene(seed, speakers, with_items)
    metrics = [Product(), Excess()]
    with small_tiles():
        outcomes = Evaluation(None, design, pool).outcomes([*metrics, Gap()], frames, frames)
    for metric, outcome in zip(metrics, outcomes, strict=False):
        matrix = [[metric.score(a, b) for b in frames] for a in frames]
        expected = [plain.metric_mean(matrix, design.codes, kept) for kept in without_each_group(design)]
        np.testing.assert_allclose(outcome.full, expected, atol=1e-9)
    labels, firsts = design.codes.label, np.array([each[0, 0] for each in frames])
    assert outcomes[0].left_out == ((labels[:, None] < labels) & (firsts[:, None] == firsts)).sum()


@pytest.mark.parametrize("speakers", [2, 6])
@pytest.mark.parametrize("kind", [Gap, Lopsided])
def test_enough_templates_are_all_the_references(pool, speakers, kind):
    design, frames, _ = scene(3, speakers, with_items=True)
    with small_tiles():
        every, many = Evaluation(None, design, pool).outcomes(
            [kind(k=2), kind(k=2, templates=99)], frames, frames
        )
    np.testing.assert_array_equal(many.costs, every.costs)
    np.testing.assert_allclose(many.full, every.full)


@pytest.mark.parametrize("speakers", [2, 6])
def test_one_template_is_the_training_sides_minimax_member(pool, speakers):
    design, frames, _ = scene(4, speakers, with_items=False)
    with small_tiles():
        (outcome,) = Evaluation(None, design, pool).outcomes([Gap(templates=1)], frames, frames)
    firsts, codes = np.array([each[0, 0] for each in frames]), design.codes
    for test, label in np.ndindex(design.size, 3):
        members = firsts[(codes.label == label) & (codes.fold != codes.fold[test])]
        centre = min(members, key=lambda each, members=members: max(abs(members - each)))
        assert outcome.costs[test, label] == abs(firsts[test] - centre)


def test_correlations_equal_numpys(pool):
    design, frames, _ = scene(5, 2, with_items=False, count=40)

    @dataclass(frozen=True)
    class Constant(Product):
        def score(self, a, b):
            return 0.1

    with small_tiles():
        pearson = correlations([Product(), Constant(), Gap()], None, frames, design, pool)
    firsts = np.array([each[0, 0] for each in frames])
    a, b = np.meshgrid(firsts[design.codes.label == 0], firsts[design.codes.label == 2])
    expected = np.corrcoef((a * b)[a != b], abs(a - b)[a != b])[0, 1]
    assert pearson[0, 0, 2] == pearson[0, 2, 0] == pytest.approx(expected)
    assert np.isnan(pearson[1]).all()


def test_speakers_are_dealt_into_folds_by_code_point():
    design = design_of(np.arange(48) % 2, np.arange(48) // 4)
    assert design.codes.fold[::4].tolist() == [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1]
    assert design.jackknife == "speakers"


def test_few_speakers_give_ten_groups_balanced_over_speaker_and_class():
    labels, speakers = np.arange(200) % 2, np.arange(200) // 100
    design = design_of(labels, speakers)
    assert design.jackknife == "groups"
    assert set(np.bincount(design.codes.group * 4 + labels * 2 + speakers)) == {5}


@given(**SCENES)
def test_no_split_trains_on_a_fold_or_item_that_it_tests(seed, speakers, with_items):
    design, _, _ = scene(seed, speakers, with_items)
    codes = design.codes
    assert sorted(np.concatenate([split.tests for split in design.item_splits])) == list(range(design.size))
    for split in design.item_splits:
        assert not set(codes.fold[split.tests]) & set(codes.fold[split.training])
        assert set(codes.item[split.tests]) & set(codes.item[split.training]) <= {-1}


def test_a_distance_that_works_in_place_spoils_nothing(pool):
    @dataclass(frozen=True)
    class Careless(Gap):
        def distance(self, a, b):
            a -= b[0]
            return abs(a[0, 0])

    design, frames, _ = scene(6, 5, with_items=False)
    careless, careful = Evaluation(None, design, pool).outcomes([Careless(), Gap()], frames, frames)
    np.testing.assert_array_equal(careless.costs, careful.costs)


def test_whole_number_features_keep_their_ties_in_a_run(pool):
    random, dtw = np.random.default_rng(0), featqual.create("classifier", "dtw")
    frames = featqual.Sequences.pack([random.integers(4, size=(random.integers(3, 9), 1)) for _ in range(60)])
    design = design_of(np.arange(60) // 2, np.arange(60) % 2)
    (outcome,) = Evaluation(None, design, pool).outcomes([dtw], frames, frames)
    expected = [[dtw.distance(a, b) for b in frames[1::2]] for a in frames[::2]]
    np.testing.assert_allclose(outcome.costs[::2], expected, rtol=1e-6)
