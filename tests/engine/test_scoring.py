"""Tiled scoring and its jackknife, against plain loops that drop each group and start again."""

from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import combinations, product
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import featqual
from benchmarks.simulation import design_of
from featqual.components import tiles
from featqual.scoring import error_rates, evaluation, sweep
from featqual.scoring.correlation import correlations
from featqual.scoring.evaluation import Evaluation
from featqual.scoring.outcome import Outcome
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


@dataclass(frozen=True)
class NearestMean(featqual.Classifier):
    name = "mean"
    fixed_length = False

    def fit(self, sequences, labels, context):
        firsts = np.array([each[0, 0] for each in sequences])
        means = np.bincount(labels, firsts) / np.bincount(labels)
        return lambda tests: abs(np.array([each[:1, 0] for each in tests]) - means)


@dataclass(frozen=True)
class Count(featqual.CorpusMetric):
    name = "count"
    higher_is_better = True

    def score(self, trial):
        return len(trial.members)


@dataclass(frozen=True)
class FirstFrame(featqual.Normaliser):
    name = "first"

    def transform(self, sequences):
        return np.array([frames[:1] for frames in sequences])


@pytest.fixture(autouse=True)
def no_shuffles(monkeypatch):
    monkeypatch.setattr(evaluation, "NEAR_CHANCE", 1)


def scene(seed, speakers, barring=(), side="all", count=30, classes=4):
    """`barring` are columns that some instances share; `side` says which instances are tested."""
    random = np.random.default_rng(seed)
    labels = np.r_[:classes, random.integers(classes, size=count - classes)]
    columns = {name: np.maximum(random.integers(-4, 5, size=count), -1) for name in barring}
    tested = None if side == "all" else np.arange(count) % 3 > 0
    voices = np.arange(count) % speakers
    design = design_of(labels, voices, seed, tested=tested, rotate=side == "rotating", **columns)

    def frames():
        return featqual.Sequences.pack(
            [np.full((random.integers(2, 6), 1), float(random.integers(8) + each)) for each in labels]
        )

    return design, frames(), frames()


@contextmanager
def small_tiles(shrunk=True):
    with (
        mock.patch.multiple(tiles, LANES=7, MOST_INSTANCES=7, KEPT_BYTES=200),
        mock.patch.object(sweep, "MOST_BYTES_TO_SHRINK", 999 * shrunk),
    ):
        yield


def scored(measures, design, workers, tests, references=None, *, shrunk=True):
    with small_tiles(shrunk):
        return Evaluation(None, design, workers).outcomes(measures, tests, references or tests)


def without_each_group(design):
    return [np.flatnonzero(design.codes.group != group) for group in range(design.group_count + 1)]


def where_tested(design, replicates):
    tested = {*design.codes.group[design.codes.fold >= 0], design.group_count}
    return [each if group in tested else (np.nan, np.nan) for group, each in enumerate(replicates)]


SCENES = {
    "seed": st.integers(0, 999),
    "speakers": st.sampled_from([1, 2, 5, 12]),
    "barring": st.sets(st.sampled_from(["item", "origin"])).map(sorted),
    "side": st.sampled_from(["all", "one fold", "rotating"]),
}


@given(
    **SCENES,
    k=st.integers(1, 4),
    kind=st.sampled_from([Gap, Lopsided]),
    noisy=st.booleans(),
    shrunk=st.booleans(),
)
def test_errors_and_replicates_equal_a_recount(
    workers, seed, speakers, barring, side, k, kind, noisy, shrunk
):
    design, clean, heard = scene(seed, speakers, barring, side)
    tests, classifier, codes = heard if noisy else clean, kind(k=k), design.codes
    (outcome,) = scored([classifier], design, workers, tests, clean, shrunk=shrunk)
    matrix, everyone = [[classifier.distance(a, b) for b in clean] for a in tests], range(design.size)
    costs = plain.class_costs(matrix, codes, k, everyone, everyone)
    kept = without_each_group(design)
    full = [plain.errors(plain.class_costs(matrix, codes, k, each, each), codes) for each in kept]
    tested = where_tested(
        design, [plain.errors({test: costs[test] for test in each}, codes) for each in kept]
    )
    multiclass = outcome.error("multiclass")
    np.testing.assert_allclose(np.transpose([outcome.full, multiclass.full]), full, atol=1e-12)
    np.testing.assert_allclose(np.transpose([outcome.tested, multiclass.tested]), tested, atol=1e-12)
    expected = [[costs[test].get(label, np.inf) for label in range(4)] for test in everyone]
    np.testing.assert_allclose(outcome.costs, expected, rtol=1e-6)
    testable = [codes.label[test] in costs[test] and len(costs[test]) > 1 for test in everyone]
    assert design.testable.tolist() == testable
    assert outcome.confusion.sum() == pytest.approx(sum(testable))
    assert outcome.left_out == (codes.fold >= 0).sum() - sum(testable)


@given(**SCENES, shrunk=st.booleans())
def test_metric_means_and_replicates_equal_a_recount(workers, seed, speakers, barring, side, shrunk):
    design, frames, _ = scene(seed, speakers, barring, side)
    metrics = [Product(), Excess()]
    outcomes = scored([*metrics, Gap()], design, workers, frames, shrunk=shrunk)
    for metric, outcome in zip(metrics, outcomes, strict=False):
        matrix = [[metric.score(a, b) for b in frames] for a in frames]
        expected = [plain.metric_mean(matrix, design.codes, kept) for kept in without_each_group(design)]
        np.testing.assert_allclose(outcome.full, expected, atol=1e-9)


@pytest.mark.parametrize("measure", [Product(), Gap()], ids=repr)
def test_an_outcome_comes_back_whole_from_its_arrays(workers, measure):
    design, frames, _ = scene(1, 5, ["item"], "rotating")
    (outcome,) = scored([measure], design, workers, frames)
    np.testing.assert_equal(asdict(Outcome.from_arrays(outcome.to_arrays())), asdict(outcome))


def test_undefined_pairs_are_counted_and_metrics_hear_the_condition_on_both_sides(workers):
    design, clean, heard = scene(1, 5)
    (outcome,) = scored([Product()], design, workers, heard, clean)
    labels, firsts = design.codes.label, np.array([each[0, 0] for each in heard])
    assert outcome.left_out == ((labels[:, None] < labels) & (firsts[:, None] == firsts)).sum()
    np.testing.assert_array_equal(outcome.pairs, scored([Product()], design, workers, heard)[0].pairs)


def test_each_instance_keeps_its_own_cost_and_best_rival_where_all_costs_are_too_many(workers, monkeypatch):
    design, frames, _ = scene(2, 5)
    (whole,) = scored([Gap()], design, workers, frames)
    monkeypatch.setattr(error_rates, "MOST_COSTS_KEPT", 100)
    monkeypatch.setattr(evaluation, "SHARED_BYTES", 100)
    _, large = scored([Product(), Gap()], design, workers, frames)
    assert not large.costs.size
    for test, (label, costs) in enumerate(zip(design.codes.label, whole.costs.tolist(), strict=True)):
        cost, rival = min((cost, other) for other, cost in enumerate(costs) if other != label)
        scores = large.scores
        assert (scores.own[test], scores.rival_cost[test], scores.rival[test]) == (costs[label], cost, rival)
    directed = [
        [np.mean(np.sign(np.diff(whole.costs[design.codes.label == a][:, [b, a]])) + 1) / 2 for b in range(4)]
        for a in range(4)
    ]
    assert large.pairs[0, 2] == large.pairs[2, 0] == pytest.approx((directed[0][2] + directed[2][0]) / 2)


@given(**SCENES, noisy=st.booleans())
def test_a_classifier_learns_from_the_clean_training_side_alone(
    workers, seed, speakers, barring, side, noisy
):
    design, clean, heard = scene(seed, speakers, barring, side)
    tests, codes = heard if noisy else clean, design.codes
    (outcome,) = scored([NearestMean()], design, workers, tests, clean)
    expected, firsts = np.full((design.size, 4), np.inf), np.array([each[0, 0] for each in clean])
    for split in design.item_splits:
        assert all(plain.may_refer(codes, a, b) for a in split.tests for b in split.training)
        labels = codes.label[split.training]
        for test, label in product(split.tests, set(labels) if len(set(labels)) > 1 else ()):
            expected[test, label] = abs(tests[test][0, 0] - firsts[split.training][labels == label].mean())
    np.testing.assert_allclose(outcome.costs, expected, rtol=1e-6, atol=1e-9)
    tested = np.concatenate([split.tests for split in design.item_splits])
    assert sorted(tested) == np.flatnonzero(codes.fold >= 0).tolist()


@pytest.mark.parametrize("measure", [Gap(), Gap(templates=2), NearestMean()], ids=repr)
@pytest.mark.parametrize("normaliser", [None, featqual.create("normaliser", "pool")], ids=repr)
def test_each_fold_can_have_frames_of_its_own(workers, measure, normaliser):
    design, *frames = scene(5, 2, ["item"])
    evaluation = Evaluation(normaliser, design, workers)
    (together,) = evaluation.outcomes_by_fold([measure], frames, frames)
    for split, its in zip(design.fold_splits, frames, strict=True):
        (alone,) = evaluation.outcomes([measure], its, its)
        np.testing.assert_array_equal(together.costs[split.tests], alone.costs[split.tests])


def test_a_trained_normaliser_has_heard_no_fold_or_item_that_it_is_tested_on(workers):
    design, _, _ = scene(1, 5, ["item"], count=60)
    numbers = featqual.Sequences.pack(np.arange(60.0)[:, None, None])

    @dataclass(frozen=True)
    class Memory(featqual.Normaliser):
        """Gives 1 for an instance that some part of its training side may not be a reference for."""

        name = "memory"
        heard: tuple = ()

        def fit(self, sequences, labels, context):
            return Memory(tuple(int(each[0, 0]) for each in sequences))

        def transform(self, sequences):
            own = [int(each[0, 0]) for each in sequences]
            return np.array(
                [[[1.0 - all(plain.may_refer(design.codes, a, b) for b in self.heard)]] for a in own]
            )

    @dataclass(frozen=True)
    class Leak(Gap):
        symmetric = False

        def distance(self, a, b):
            return a[0, 0]

    (outcome,) = Evaluation(Memory(), design, workers).outcomes([Leak()], numbers, numbers)
    assert set(outcome.costs.ravel()) - {np.inf} == {0}


@pytest.mark.parametrize("speakers", [2, 6])
@pytest.mark.parametrize("kind", [Gap, Lopsided])
def test_enough_templates_are_all_the_references(workers, speakers, kind):
    design, clean, heard = scene(3, speakers, ["item"])
    every, many = scored([kind(k=2), kind(k=2, templates=99)], design, workers, heard, clean)
    np.testing.assert_array_equal(many.costs, every.costs)
    np.testing.assert_allclose(many.full, every.full)


@pytest.mark.parametrize("speakers", [2, 6])
def test_one_template_is_the_minimax_member_and_is_picked_again_without_its_group(workers, speakers):
    design, frames, _ = scene(4, speakers, count=40)
    (outcome,) = scored([Gap(templates=1)], design, workers, frames)
    firsts, codes = np.array([each[0, 0] for each in frames]), design.codes

    def centre(members):
        return min(members, key=lambda each: max(abs(firsts[members] - firsts[each])))

    for group, kept in enumerate(without_each_group(design)):
        costs = {test: {} for test in kept}
        for test, label in product(kept, range(4)):
            members = np.flatnonzero((codes.label == label) & (codes.fold != codes.fold[test]))
            if codes.group[centre(members)] == group:
                members = members[codes.group[members] != group]
            costs[test][label] = abs(firsts[test] - firsts[centre(members)])
        assert outcome.full[group] == pytest.approx(plain.errors(costs, codes)[0])


def test_correlations_equal_numpys(workers):
    design, frames, _ = scene(5, 2, count=40, classes=3)

    @dataclass(frozen=True)
    class Constant(Product):
        def score(self, a, b):
            return 0.1

    with small_tiles():
        pearson = correlations([Product(), Constant(), Gap()], None, frames, design, workers)
    firsts = np.array([each[0, 0] for each in frames])
    a, b = np.meshgrid(firsts[design.codes.label == 0], firsts[design.codes.label == 2])
    expected = np.corrcoef((a * b)[a != b], abs(a - b)[a != b])[0, 1]
    assert pearson[0, 0, 2] == pearson[0, 2, 0] == pytest.approx(expected)
    assert np.isnan(pearson[1]).all()


@pytest.mark.parametrize("kind", [Gap, Lopsided])
def test_a_corpus_metric_gets_each_wanted_pair_of_each_part_once(workers, kind):
    design, frames, _ = scene(7, 5)
    first, second, found = np.arange(18), np.arange(18, 30), []

    @dataclass(frozen=True)
    class Walker(featqual.CorpusMetric):
        name, higher_is_better = "walker", True

        def score(self, trial):
            raise NotImplementedError

        def estimate(self, trial):
            parts = [(first, first), (first, first[:0]), (first, second)]
            for tile in trial.tiles(kind(), parts, lambda rows, columns: (rows[:, None] + columns) % 3 > 0):
                for row, column in np.argwhere(tile.wanted):
                    a, b = tile.rows[row], tile.columns[column]
                    assert tile.values[row, column] == kind().distance(frames[a], frames[b])
                    found.append((tile.part, *(sorted((a, b)) if kind.symmetric else (a, b))))
            return featqual.Score(1, np.ones(trial.unit_count), chance=0.25)

    assert scored([Walker()], design, workers, frames)[0].chance == 0.25
    within = combinations(first, 2) if kind.symmetric else product(first, first)
    pairs = [*((0, *each) for each in within), *((2, *each) for each in product(first, second))]
    assert sorted(found) == [each for each in pairs if sum(each[1:]) % 3]


@pytest.mark.parametrize(
    ("kind", "name"), [("classifier", "dtw"), ("classifier", "duration"), ("metric", "q3")]
)
@pytest.mark.parametrize("form", ["one pair", "pairwise"])
def test_a_subclass_of_a_built_in_is_asked_what_it_overrides(workers, kind, name, form):
    built_in = type(featqual.create(kind, name))
    alone = Lopsided() if kind == "classifier" else Excess()
    methods = {
        "one pair": {"distance" if kind == "classifier" else "score": lambda _, a, b: alone.pair(a, b)},
        "pairwise": {"pairwise": lambda _, rows, columns: alone.pairwise(rows, columns)},
    }
    changed = dataclass(frozen=True)(type("Changed", (built_in,), methods[form]))
    design, frames, _ = scene(8, 5)
    found, expected = scored([changed(), alone], design, workers, frames)
    np.testing.assert_allclose(found.full, expected.full)


def test_a_subclass_that_overrides_a_whole_method_is_not_answered_by_the_old_batch_form(workers):
    @dataclass(frozen=True)
    class Size(type(featqual.create("metric", "abx"))):
        def score(self, trial):
            return len(trial.members)

    @dataclass(frozen=True)
    class Batched(NearestMean):
        def fit(self, sequences, labels, context):
            raise NotImplementedError

        def cross_validate(self, sequences, labels, splits, context):
            return (np.zeros((len(split.tests), 4)) for split in splits)

    @dataclass(frozen=True)
    class Refitted(Batched):
        fit = NearestMean.fit

    design, frames, _ = scene(9, 5)
    size, batched, refitted, mean = scored(
        [Size(), Batched(), Refitted(), NearestMean()], design, workers, frames
    )
    assert size.full.tolist() == [24] * 5 + [30]
    assert batched.full[-1] == 0.5
    assert refitted.full[-1] == mean.full[-1] != 0.5


@pytest.mark.parametrize(
    ("base", "method", "answer", "message"),
    [
        (Gap, "distance", np.inf, r"gap returned infinity for \d+ and \d+"),
        (Gap, "distance", np.nan, r"gap returned NaN for \d+ and \d+"),
        (Gap, "pairwise", np.zeros((1, 1)), r"wrong shape, \(1, 1\) in place of \(30, 30\)"),
        (NearestMean, "fit", lambda tests: np.zeros(6), r"wrong shape, \(6,\) in place of \(6, 4\)"),
        (NearestMean, "fit", lambda tests: np.full((6, 4), np.nan), "NaN or infinity for 00000"),
        (NearestMean, "cross_validate", [np.zeros((6, 3))], r"\(6, 3\) in place of \(6, 4\)"),
        (Count, "score", np.inf, "count returned infinity"),
        (Count, "estimate", 1.0, "must return a Score, not float"),
        (Count, "estimate", featqual.Score(1, np.ones(4)), r"\(4,\) in place of \(5,\), for its replicates"),
        (Count, "estimate", featqual.Score(1, np.ones(5), np.ones(4)), "for its class pairs"),
        (FirstFrame, "fit", None, "must return a Normaliser, not NoneType"),
        (FirstFrame, "transform", np.zeros((30, 2)), r"\(30, 2\) in place of \(30, points, p\)"),
        (FirstFrame, "transform", np.full((30, 1, 1), np.nan), "first returned NaN or infinity for 00000"),
    ],
)
def test_a_wrong_answer_is_blamed_on_its_component(workers, base, method, answer, message):
    broken = type("Broken", (base,), {method: lambda *arguments: answer})()
    normaliser, measure = (broken, Gap()) if base is FirstFrame else (None, broken)
    design, frames, _ = scene(6, 5)
    with pytest.raises(featqual.PluginError, match=message):
        Evaluation(normaliser, design, workers).outcomes([measure], frames, frames)


def test_a_distance_that_works_in_place_spoils_nothing(workers):
    @dataclass(frozen=True)
    class Careless(Gap):
        def distance(self, a, b):
            a -= b[0]
            return abs(a[0, 0])

    design, frames, _ = scene(6, 5)
    careless, careful = Evaluation(None, design, workers).outcomes([Careless(), Gap()], frames, frames)
    np.testing.assert_array_equal(careless.costs, careful.costs)


def test_whole_number_features_keep_their_ties_in_a_run(workers):
    random, dtw = np.random.default_rng(0), featqual.create("classifier", "dtw")
    frames = featqual.Sequences.pack([random.integers(4, size=(random.integers(3, 9), 1)) for _ in range(60)])
    design = design_of(np.arange(60) // 2, np.arange(60) % 2)
    (outcome,) = Evaluation(None, design, workers).outcomes([dtw], frames, frames)
    expected = [[dtw.distance(a, b) for b in frames[1::2]] for a in frames[::2]]
    np.testing.assert_allclose(outcome.costs[::2], expected, rtol=1e-6)
