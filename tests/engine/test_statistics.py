from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, optimize, stats

import featqual
from benchmarks.simulation import Simulated, called_worse, design_of, estimates, judged, mean_over_speakers
from featqual.scoring.outcome import InstanceScores
from featqual.statistics.agreement import agreements, disagreement_notes, spearman
from featqual.statistics.comparison import beats_chance, difference, speakers_needed, too_close
from featqual.statistics.intervals import mean_of, with_interval
from featqual.statistics.parts import InstanceErrors, errors_by_part, over_speakers
from featqual.statistics.quantiles import level_for_each_pair, student, student_tails
from featqual.statistics.suspects import suspects
from featqual.statistics.values import Result
from featqual.statistics.verdict import decide_verdicts, describe_scope

KNN = featqual.create("classifier", "knn")
WAVE = np.array([1, -1] * 5) * 3
"""Ten speakers' deviations, whose mean has a standard error of 1."""
OTHER_WAVE = np.array([1, 1, -1, -1, 1, 1, -1, -1, 0, 0]) * 11.25**0.5


def mean(data, chance=np.nan):
    """The estimate of a mean over speakers."""
    means = np.array([*(np.delete(data, index).mean() for index in range(len(data))), np.mean(data)])
    return with_interval(means, means, is_share=False, chance=chance)


def result(system, data, measure="dtw", condition="clean", kind="classifier", higher=False, chance=100):
    return Result(
        features="",
        normaliser="none",
        pairs=np.empty((0, 0)),
        left_out=0,
        components={},
        system=system,
        condition=condition,
        kind=kind,
        measure=measure,
        higher_is_better=higher,
        estimate=mean(data, chance),
    )


@pytest.mark.parametrize("freedom", [1, 2, 4, 9, 81, 1999, 10**9])
@pytest.mark.parametrize("confidence", [0.6, 0.95])
def test_students_t_equals_scipys(freedom, confidence):
    assert student(freedom, confidence) == pytest.approx(stats.t.ppf((1 + confidence) / 2, freedom), rel=1e-9)


@pytest.mark.parametrize("freedom", [1, 2.5, 9, 400.3])
@pytest.mark.parametrize("tails", [0.3, 1e-3, 1e-6])
def test_students_tails_equal_scipys(freedom, tails):
    assert student_tails(stats.t.isf(tails / 2, freedom), freedom) == pytest.approx(tails, rel=1e-5)


@pytest.mark.parametrize("means", [2, 3, 20, 400])
def test_the_level_for_each_pair_follows_scipys_studentised_range(means):
    span = stats.studentized_range.ppf(0.95, means, np.inf)
    assert level_for_each_pair(means) == pytest.approx(2 * stats.norm.sf(span / 2**0.5), rel=1e-5)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=3, max_size=12))
@pytest.mark.filterwarnings("ignore::scipy.stats.ConstantInputWarning")
def test_spearman_equals_scipys_with_ties(pairs):
    first, second = np.array(pairs, float).T
    assert spearman(first, second) == pytest.approx(stats.spearmanr(first, second).statistic, nan_ok=True)


def test_the_jackknife_of_a_mean_is_students_interval():
    data = np.random.default_rng(0).normal(5, 1, 8)
    estimate = mean(data)
    assert (estimate.low, estimate.high) == pytest.approx(
        stats.t.interval(0.95, 7, data.mean(), stats.sem(data))
    )


def test_groups_that_are_never_tested_give_no_degrees_of_freedom():
    full = np.array([*mean(WAVE).replicates, 0])
    few = with_interval(full, np.where(np.arange(11) < 6, np.nan, full), is_share=False)
    assert few.high == pytest.approx(stats.t.ppf(0.975, 3))
    assert with_interval(full, full, is_share=True).low == 0


def test_an_old_file_with_test_side_replicates_alone_has_them_doubled():
    old = replace(mean(WAVE), replicates=np.full(10, np.nan))
    assert difference(old, mean(0 * WAVE)).high == pytest.approx(2 * stats.t.ppf(0.975, 9))


def test_a_difference_is_the_paired_t_interval():
    first, second = np.random.default_rng(0).normal(size=(2, 9)) + np.arange(9)
    found = difference(mean(first), mean(second))
    assert (found.low, found.high) == pytest.approx(stats.ttest_rel(first, second).confidence_interval())


def test_a_mean_of_estimates_has_the_t_interval_of_each_speakers_mean():
    data = np.random.default_rng(0).normal(size=(3, 9)) + np.arange(9)
    found = mean_of([mean(row, chance) for row, chance in zip(data, (1, 2, 6), strict=True)])
    expected = stats.ttest_1samp(data.mean(axis=0), 0).confidence_interval()
    assert (found.low, found.high, found.chance) == pytest.approx((*expected, 3))


def least_gap_ruled_out(spreads):
    """How far the last system must lie behind all others. Their speakers' deviations are uncorrelated.

    Each system has a value for each of eight speakers, and its mean has the standard error in `spreads`.
    """
    *others, last = 7**0.5 * np.array(spreads)[:, None] * linalg.hadamard(8)[1 : len(spreads) + 1]

    def is_close(gap):
        return len(others) in too_close([*map(mean, others), mean(last + gap)])

    return optimize.bisect(lambda gap: is_close(gap) - 0.5, 0, 100, xtol=1e-5)


@pytest.mark.parametrize(
    ("spreads", "variance", "freedom"),
    [
        # Equally steady: as in a two-way analysis of variance, with (8 - 1)(6 - 1) degrees of freedom.
        ([1] * 6, 2, 35),
        # About their mean the systems have the variances 14/9, 14/9 and 38/9. These vary by 2.3704, of
        # which noise explains 1.7072, so w = 0.27976. The gap's own variance is 10, and the field's 22/3.
        ([1, 1, 3], 8.07937, 12.9838),
    ],
)
def test_the_gap_that_rules_a_system_out_equals_one_worked_out_by_hand(spreads, variance, freedom):
    level = 2 * stats.norm.sf(stats.studentized_range.ppf(0.95, len(spreads), np.inf) / 2**0.5)
    expected = stats.t.isf(level / 2, freedom) * variance**0.5
    assert least_gap_ruled_out(spreads) == pytest.approx(expected, rel=1e-4)


def test_a_small_gap_that_every_speaker_shows_is_found():
    assert too_close([mean(50 * WAVE), mean(50 * WAVE + 3 + OTHER_WAVE)]) == [0]
    assert too_close([mean(50 * WAVE), mean(50 * WAVE + 2 + OTHER_WAVE)]) == [0, 1]


def test_an_erratic_system_is_not_ruled_out_by_the_steadiness_of_the_others():
    assert too_close([*[mean(0 * WAVE)] * 19, mean(2 + WAVE)]) == list(range(20))


def test_the_gap_that_is_needed_grows_with_the_number_of_systems():
    leader, rival = mean(0 * WAVE), mean(4 + WAVE)
    others = [mean(1 + np.random.default_rng(seed).permutation(WAVE)) for seed in range(18)]
    assert too_close([leader, rival]) == [0]
    assert 19 in too_close([leader, *others, rival])
    assert 19 not in too_close([leader, *others, mean(5.5 + WAVE)])


def test_hopeless_erratic_systems_do_not_hide_a_gap_between_good_ones():
    hopeless = [mean(40 + 9 * np.random.default_rng(seed).permutation(WAVE)) for seed in range(6)]
    hopeless.sort(key=lambda estimate: estimate.value)
    assert 1 not in too_close([mean(0 * WAVE), mean(2.5 + WAVE), *hopeless])
    assert 1 in too_close([mean(0 * WAVE), mean(2 + WAVE), *hopeless])


@given(st.integers(0, 999), st.integers(3, 12))
def test_two_systems_get_a_paired_t_test_whatever_lies_far_behind(seed, speakers):
    random = np.random.default_rng(seed)
    first, second = sorted(random.normal([[0], [1]], 1, (2, speakers)), key=np.mean)
    behind = 100 + random.normal(0, 10, speakers)
    close = too_close([mean(first), mean(second), mean(behind)])
    assert (1 in close) == (stats.ttest_rel(first, second).pvalue > 0.05)


def trials(means, deviations, count):
    """What the verdict rules out, for systems that have a normal value for each of twelve speakers."""
    values = np.random.default_rng(0).normal(means, deviations, (count, 12, len(means)))
    return [called_worse(list(map(mean_over_speakers, trial.T))) for trial in values]


@pytest.mark.parametrize("deviations", [np.ones(20), np.tile([1, 3], 10)], ids=["equal", "unequal"])
def test_of_many_equal_systems_one_is_seldom_ruled_out(deviations):
    assert np.mean(list(map(bool, trials(np.zeros(20), deviations, 300)))) <= 0.06


def test_with_equal_variances_the_power_is_that_of_tukeys_test():
    gap = stats.studentized_range.ppf(0.95, 8, 77) / 12**0.5
    found = trials(gap * np.eye(8)[7], np.ones(8), 200)
    assert np.mean([7 in worse for worse in found]) > 0.8  # Tukey's finds it in 86 % of trials


def test_rounding_alone_sets_no_system_apart():
    assert too_close([mean(np.full(10, 0.3)), mean(np.full(10, 0.3 + 1e-13))]) == [0, 1]


def test_the_margin_over_chance_grows_with_the_number_of_systems():
    system = mean(WAVE, chance=2.6)
    assert beats_chance([system], higher_is_better=False) == [True]
    assert beats_chance([system], higher_is_better=True) == [False]
    assert beats_chance([system] * 20, higher_is_better=False) == [False] * 20
    assert not beats_chance([mean(WAVE / 10, chance=1), *[system] * 19], higher_is_better=False)[0]


@pytest.mark.parametrize(("systems", "margin"), [(1, 2.262), (20, 3.023)])
def test_the_margin_over_chance_is_that_of_the_printed_tables(systems, margin):
    """Student's t at 0.975 with nine degrees of freedom, and the normal quantile at 1 - 0.025 / 20."""
    for distance, beats in ((margin - 0.001, False), (margin + 0.001, True)):
        assert beats_chance([mean(WAVE, chance=distance)] * systems, higher_is_better=False)[0] == beats


def test_a_leader_must_itself_beat_chance():
    results = [result(0, 90 + 10 * WAVE), result(1, 95 + WAVE)]
    (verdict,) = decide_verdicts(results, [0, 1], "ab", "pair", "here")
    assert (verdict.ranking, verdict.best) == ([0, 1], [])
    assert "no leader" in verdict.sentence


def test_each_condition_has_a_verdict_and_so_has_their_mean():
    levels = {"clean": (10, 20, 11), "noisy": (60, 30, 60)}
    results = [
        result(system, level + WAVE * (system == 2), condition=condition)
        for condition, each in levels.items()
        for system, level in enumerate(each)
    ]
    found = decide_verdicts(results, range(6), "abc", "pair", "here")
    assert [(each.condition, each.best) for each in found] == [
        ("clean", [0, 2]),
        ("noisy", [4]),
        ("all", [1]),
    ]
    assert found[0].sentence == "a leads on dtw two-class error, but c is too close to call; this holds here."
    assert found[2].sentence.startswith("b is best on dtw two-class error averaged over the conditions")


def test_a_verdict_follows_the_error_asked_for_and_the_way_a_metric_points():
    results = [result(0, 10 + WAVE), result(1, 20 + WAVE)]
    results[0].other_errors["multiclass"] = mean(40 + WAVE, 100)
    results[1].other_errors["multiclass"] = mean(30 + WAVE, 100)
    assert [decide_verdicts(results, [0, 1], "ab", by, "")[0].best for by in ("pair", "multiclass")] == [
        [0],
        [1],
    ]
    shares = [result(each, 10 * each + WAVE, kind="metric", higher=True, chance=np.nan) for each in (0, 1)]
    assert decide_verdicts(shares, [0, 1], "ab", "pair", "")[0].best == [1]


@pytest.mark.parametrize(
    ("design", "words"),
    [
        ((8, "speaker", "speakers"), "for speakers like these 8, split by speaker"),
        ((2, "instance", "groups"), "for these 2 speakers only, split by instance (so with their own voice"),
        ((0, "fold", "fold"), "for recordings like these, whose speakers are unknown, split by fold"),
    ],
)
def test_a_verdict_says_what_it_holds_for(design, words):
    fields = dict(zip(("tested_speakers", "split", "jackknife"), design, strict=True))
    assert describe_scope(SimpleNamespace(**fields, speaker_is_label=False), synthetic=False).startswith(
        words
    )


@pytest.mark.parametrize(
    ("second", "ending"),
    [
        ((30, 10), "it depends on the recogniser."),
        ((10.5, 10), "neither can tell the two apart."),
        ((10, 30), None),
    ],
)
def test_classifiers_that_disagree_about_the_winner_are_named(second, ending):
    levels = {"hmm": (10, 10.5), "dtw": second}
    results = [
        result(system, level + WAVE * system, measure)
        for measure in levels
        for system, level in enumerate(levels[measure])
    ]
    notes = list(disagreement_notes(results, decide_verdicts(results, [0, 1], "ab", "pair", "")[0], "ab"))
    start = "The classifiers disagree about the winner: hmm puts a first, and dtw puts b first; "
    assert notes == ([start + ending] if ending else [])


def test_agreement_is_oriented_and_dissent_is_reported():
    results = [
        result(system, 10 * system + WAVE, measure, kind=kind, higher=measure == "wide")
        for measure, kind in [("dtw", "classifier"), ("narrow", "metric"), ("wide", "metric")]
        for system in range(3)
    ]
    (verdict,) = decide_verdicts(results, range(3), "abc", "pair", "")
    assert [each.spearman for each in agreements(results, verdict)] == [1, -1]
    assert list(disagreement_notes(results, verdict, "abc")) == [
        "wide disagrees with dtw by putting c first."
    ]
    for each in results[:3]:
        each.other_errors["multiclass"] = mean(50 - 10 * each.system + WAVE)
    assert [each.spearman for each in agreements(results, replace(verdict, error="multiclass"))] == [-1, 1]


def test_the_speakers_needed_give_a_paired_t_test_its_power_whatever_gap_was_seen():
    needed = speakers_needed(mean(WAVE), mean(0 * WAVE), 1.5)
    assert needed == speakers_needed(mean(WAVE + 9), mean(0 * WAVE), 1.5)
    power = [
        stats.nct.sf(stats.t.ppf(0.975, count - 1), count - 1, 1.5 * (count / 10) ** 0.5)
        for count in (needed - 1, needed)
    ]
    assert power[0] < 0.8 <= power[1]
    assert speakers_needed(mean(WAVE), mean(WAVE), 0) is None


def test_errors_of_parts_equal_a_recount():
    random = np.random.default_rng(0)
    errors, (labels, speakers, values) = random.random(90), random.integers([[3], [6], [2]], size=(3, 90))
    errors[:5], values[5:10] = np.nan, -1

    def balanced(kept):
        return np.mean([errors[kept & (labels == each)].mean() for each in set(labels[kept])])

    for value, found in enumerate(parts_of(errors, labels, speakers, values)):
        kept = (values == value) & ~np.isnan(errors)
        assert found.value == pytest.approx(balanced(kept))
        assert found.test_replicates == pytest.approx(
            [balanced(kept & (speakers != one)) for one in range(6)]
        )
    assert all(each.low < each.value < each.high for each in parts_of(errors, labels, speakers, speakers))


def margin_of_mean(data):
    """Half the width of Student's interval."""
    return stats.ttest_1samp(data, 0).confidence_interval().high - np.mean(data)


def test_a_class_that_one_speaker_alone_has_drops_out_with_them():
    errors, labels = np.array([0.1, 0.1, 0.1, 0.1, 0.6, 0.8]), np.array([0, 0, 0, 0, 0, 1])
    (found,) = parts_of(errors, labels, np.arange(6), np.zeros(6, int))
    assert (found.value, *found.test_replicates[-2:]) == pytest.approx((0.5, 0.45, 0.2))


def test_the_interval_of_a_part_is_half_as_wide_again_as_students_for_its_speakers():
    rates, speakers = np.array([0.31, 0.25, 0.4, 0.28, 0.33, 0.36]), np.arange(24) // 4
    (found,) = parts_of(rates[speakers], np.arange(24) % 2, speakers, np.zeros(24, int))
    assert found.high - found.value == pytest.approx(1.5 * margin_of_mean(rates))


@pytest.mark.parametrize(
    ("rates", "instability", "factor"),
    [([0.50, 0.51, 0.53], 1, 1.5), ([0.50, 0.51, 0.53], 1.5, 2.25), ([0.500, 0.502], 1, 3)],
)
def test_the_interval_for_speakers_like_a_few_is_students_widened(rates, instability, factor):
    speakers = np.arange(len(rates)).repeat(4)
    found = over_speakers(
        InstanceErrors(np.array(rates)[speakers], np.arange(len(speakers)) % 2), speakers, instability
    )
    assert found.high - found.value == pytest.approx(factor * margin_of_mean(rates))


@pytest.mark.parametrize("speakers", [2, 3, 4])
def test_the_interval_of_a_part_with_few_speakers_covers_speakers_like_them(speakers):
    random, parts = np.random.default_rng(0), 200
    speaker = np.arange(parts * speakers).repeat(40)
    errors = (random.random(len(speaker)) < random.beta(3, 7, parts * speakers)[speaker]).astype(float)
    found = parts_of(errors, np.arange(len(speaker)) % 4, speaker, speaker // speakers)
    assert np.mean([part.low <= 0.3 <= part.high for part in found]) >= 0.95


def test_a_part_with_no_errors_has_the_binomial_interval_and_an_untested_one_has_none():
    rows = np.arange(12)
    untested, flawless = parts_of(np.where(rows < 2, np.nan, 0), rows % 2, rows, (rows >= 2).astype(int))
    assert np.isnan(untested.value)
    assert (flawless.low, flawless.high) == pytest.approx(stats.binomtest(0, 10).proportion_ci())


def test_a_part_with_nothing_right_has_the_binomial_interval():
    rows = np.arange(10)
    (found,) = parts_of(np.ones(10), rows % 2, rows, np.zeros(10, int))
    assert (found.low, found.high) == pytest.approx(stats.binomtest(10, 10).proportion_ci())


def test_of_equal_margins_the_suspect_whose_neighbours_agree_comes_first():
    costs = np.tile([0.0, 1, 1], (9, 1))
    costs[[1, 2], 1] = -1
    neighbours = np.array([np.nan, -1, 1, *[np.nan] * 6])
    assert suspects([InstanceScores.of(costs, np.zeros(9, int))], neighbours, 5)[0].tolist() == [2, 1]


def test_suspects_are_those_that_the_results_agree_on_whatever_their_units_of_cost():
    labels, random = np.arange(30) % 3, np.random.default_rng(0)
    costs = 1 - np.eye(3)[labels] + 0.1 * random.random((3, 30, 3))
    costs[:, 4, 2] = -1
    costs[0, 9, 1] = -30
    costs[:, 7] = np.inf
    scores = [InstanceScores.of(each * unit, labels) for each, unit in zip(costs, (1000, 1, 1), strict=True)]
    assert [each.tolist() for each in suspects(scores, np.full(30, np.nan), 5)] == [[4, 9], [2, 1], [3, 1]]


@pytest.mark.parametrize("speakers", [1, 6, 30])
def test_equal_front_ends_are_seldom_told_apart_and_unequal_ones_are(workers, speakers):
    false_calls = found = 0
    for seed in range(15):
        design, hear = Simulated(speakers, per_class=30).corpus(seed)
        *equal, worse = (judged(KNN, hear(harm), design, workers) for harm in (1, 1, 1, 1, 2.5))
        false_calls += bool(called_worse(equal))
        found += called_worse([equal[0], worse]) == {1}
    assert false_calls <= 1
    assert found >= 13


@dataclass(frozen=True)
class Learner(featqual.Normaliser):
    name = "learner"

    def fit(self, sequences, labels, context):
        return self

    def transform(self, sequences):
        return np.array(sequences)


def scored(front_ends, speakers=6, **options):
    design, hear = Simulated(speakers, per_class=30).corpus(0)
    frames = front_ends(np.array(hear(1)))
    return featqual.score(frames, design.codes.label, design.codes.speaker, **{"metrics": []} | options)


def test_the_same_information_is_a_tie_for_hmm_and_a_verdict_on_dtw_carries_a_caution():
    def front_ends(frames):
        return {"plain": frames, "scaled": frames * [30, 1, 1, 0.1] + 5, "twice": np.tile(frames, 2)}

    tie, scaled = (scored(front_ends, classifiers=each) for each in ("hmm", "dtw"))
    assert len(tie.verdict.best) == 3
    assert len(scaled.verdict.best) == 2
    assert ["scale of each" in " ".join(each.notes) for each in (tie, scaled)] == [False, True]


def test_no_errors_in_a_sample_leave_room_for_some(workers):
    design, hear = Simulated(6, per_class=6).corpus(0)
    for each in estimates(KNN, hear(0.01), design, workers):
        assert (each.value, each.high) == pytest.approx((0, stats.binomtest(0, 36).proportion_ci().high))


def test_constant_features_score_chance_and_lead_nothing():
    experiment = scored(lambda frames: {"deaf": 0 * frames + 1}, metrics="q3,n3", classifiers="hmm,dtw")
    q3, *errors = experiment.to_dict()["results"]
    assert [q3["value"], *(each["value"] for each in errors)] == [None, 0.5, 0.5, 0.5]
    assert errors[-1]["multiclass_error"] == pytest.approx(5 / 6)
    assert experiment.verdict.sentence.startswith("No front end beats chance")
    assert "nan" not in repr(experiment).lower().split()


@pytest.mark.parametrize(
    ("metrics", "classifiers", "by"),
    [("q3,n3", "knn,dtw", "knn"), ("q3,n3", "none", "n3"), ("q1,q3", "none", "q1")],
)
def test_what_the_verdict_rests_on(metrics, classifiers, by):
    assert scored(lambda frames: {"one": frames}, metrics=metrics, classifiers=classifiers).verdict.by == by


@pytest.mark.parametrize("speakers", [2, 6])
def test_a_trained_normaliser_widens_the_intervals_by_a_fifth(workers, speakers):
    design, hear = Simulated(speakers, per_class=30).corpus(0)
    frames = hear(1)
    plain, learnt = (estimates(KNN, frames, design, workers, normaliser) for normaliser in (None, Learner()))
    for before, after in zip(plain, learnt, strict=True):
        assert after.high - after.value == pytest.approx(1.2 * (before.high - before.value))


@dataclass(frozen=True)
class Told(featqual.Classifier):
    """Whatever it is trained on, an instance's frame holds its costs."""

    name = "told"

    def fit(self, sequences, labels, context):
        return lambda tests: np.array([frames[0] for frames in tests])


@pytest.mark.parametrize(
    ("mistakes", "factor"),
    [
        # The manual's w · √(1 + e · (0.4 + 7 f)), where w is 1.5 for a plugin.
        ([1, 2, 3, 4, 2, 3, 2, 3, 1, 4], 1.8675),  # e = 0.25 / 0.5, f = 0.1: 1.5 · √1.55
        ([1, 0, 2, 1, 1], 1.7493),  # e = 0.1 / 0.5, f = 0.2: 1.5 · √1.36
        ([6, 7, 6, 5, 7], 2.5100),  # worse than chance, so e = 1, f = 0.2: 1.5 · √2.8
    ],
)
def test_a_trained_classifiers_interval_is_students_times_a_factor_worked_out_by_hand(
    workers, mistakes, factor
):
    """Each speaker has ten instances of each of two classes, and makes so many mistakes in each."""
    speakers, labels, numbers = np.indices((len(mistakes), 2, 10)).reshape(3, -1)
    taken_for = np.where(numbers < np.array(mistakes)[speakers], 1 - labels, labels)
    frames = featqual.Sequences.pack(1 - np.eye(2)[taken_for, None])
    rates = np.array(mistakes) / 10
    for found in estimates(Told(), frames, design_of(labels, speakers), workers):
        assert (found.value, found.chance) == pytest.approx((rates.mean(), 0.5))
        assert found.high - found.value == pytest.approx(factor * margin_of_mean(rates), rel=1e-4)


def test_the_interval_of_a_trained_classifier_covers_the_mean_over_many_corpora(workers):
    hmm, found = featqual.create("classifier", "hmm"), []
    for design, hear in map(Simulated(6, per_class=18, separation=0.4).corpus, range(150)):
        found.append(estimates(hmm, hear(1), design, workers))
    assert [error.chance for error in found[0]] == pytest.approx([1 / 2, 5 / 6])
    for errors in zip(*found, strict=True):
        truth = np.mean([error.value for error in errors])
        assert 0.93 <= np.mean([error.low <= truth <= error.high for error in errors]) < 1


def test_neighbours_margins_are_those_of_a_plain_loop():
    random = np.random.default_rng(0)
    vectors, labels = random.normal(size=(30, 4)).astype(np.float32), np.arange(30) % 3
    experiment = featqual.score({"mine": vectors}, labels, np.arange(30) // 6, classifiers="dtw")
    examined = np.flatnonzero(~np.isnan(experiment.neighbour_margins))
    assert examined.tolist() == np.flatnonzero(experiment.results[0].scores.multiclass_error).tolist()
    margins = []
    for row in examined:
        costs = []
        for label in range(3):
            others = [other for other in range(30) if labels[other] == label and other != row]
            costs.append(
                np.mean(sorted(np.linalg.norm(vectors[row] - vectors[other]) for other in others)[:2])
            )
        own = costs.pop(labels[row])
        margins.append(own - min(costs))
    scale = np.linalg.norm(experiment.neighbour_margins[examined]) / np.linalg.norm(
        margins
    )  # `pool` repeats a vector
    assert experiment.neighbour_margins[examined] / scale == pytest.approx(margins, abs=1e-4)


def parts_of(errors, labels, jackknife, values):
    return errors_by_part(InstanceErrors(errors, labels), jackknife, values)
