"""With two to four speakers, a row loses its star only if that holds for speakers like these."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import featqual
from benchmarks.simulation import Simulated, called_worse, judged
from featqual.statistics.parts import InstanceErrors, over_speakers

COUNT = 600
LABELS = np.arange(COUNT) % 3


def heard(errors, speakers):
    """Frames that look like the next class in this share of each speaker's instances."""
    random = np.random.default_rng(0)
    looks = (LABELS + (random.random(COUNT) < np.array(errors)[speakers])) % 3
    return np.eye(3)[looks, None] + 0.05 * random.standard_normal((COUNT, 2, 3))


def compared(count, second, **options):
    speakers = np.arange(COUNT) // 3 % count
    features = {"a": heard([0.02] * count, speakers), "b": heard(second, speakers)}
    return featqual.score(features, LABELS, speakers, **{"metrics": "none", "classifiers": "hmm"} | options)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_gap_that_one_speaker_makes_is_theirs_alone(count):
    experiment = compared(count, [0.45] + [0.02] * (count - 1))
    assert experiment.verdict.best == [0, 1]
    assert experiment.verdict.sentence == (
        f"For these {count} speakers only, split by speaker, a is ahead of the other on hmm multi-class "
        "error; for speakers like them, b is too close to call."
    )
    better, worse = (result.multiclass for result in experiment.results)
    assert better.high < worse.low
    assert "intervals for these speakers only" in " ".join(experiment.report().split())


@pytest.mark.parametrize("options", [{}, {"classifiers": "dtw"}, {"classifiers": "none", "metrics": "abx"}])
def test_a_gap_that_every_speaker_shows_is_called(options):
    verdict = compared(4, [0.4] * 4, **options).verdict
    assert verdict.best == [0]
    assert verdict.sentence.startswith("For these 4 speakers only")
    assert verdict.sentence.endswith("for speakers like them, it is clearly ahead as well.")


@pytest.mark.parametrize("count", [2, 4])
def test_a_metric_is_held_to_the_same_rule(count):
    verdict = compared(count, [0.6] + [0.02] * (count - 1), classifiers="none", metrics="abx").verdict
    assert verdict.best == [0, 1]
    assert "a is ahead of the other on abx" in verdict.sentence


def test_two_test_speakers_are_few_however_many_are_trained_on():
    verdict = compared(10, [0.45] + [0.02] * 9, test="speaker=0,1").verdict
    assert verdict.best == [0, 1]
    assert verdict.sentence.startswith("For these 2 speakers only, with this training side, a is ahead")


def test_a_tie_on_these_speakers_is_one_for_others_too():
    assert compared(3, [0.025] * 3).verdict.sentence.endswith("; for speakers like them, the same holds.")


def test_one_speaker_has_a_verdict_for_that_speaker():
    verdict = compared(1, [0.2]).verdict
    assert verdict.best == [0]
    assert "clearly ahead of the other; this holds for this one speaker only" in verdict.sentence


def test_every_condition_and_their_mean_have_the_limit():
    options = {"where": "speaker=voice1,voice2,voice3", "snr": "clean,20", "out": False}
    experiment = featqual.run("demo", "mfcc,mfcc:order=1", "none", "hmm", **options)
    assert [verdict.sentence.split(",")[0] for verdict in experiment.verdicts] == [
        "For these 3 synthetic voices only"
    ] * 3


def test_the_interval_over_speakers_is_a_widened_t_interval_of_those_who_were_tested():
    speakers, labels = np.arange(40) // 10, np.arange(40) % 2
    errors = np.array([0.50, 0.51, np.nan, 0.53])[speakers]
    found = over_speakers(InstanceErrors(errors, labels), speakers, instability=1)
    half_width = stats.t.ppf(0.975, 2) * stats.sem([0.50, 0.51, 0.53])
    assert found.value == pytest.approx(1.54 / 3)
    assert 1.5 * half_width <= found.high - found.value < 1.7 * half_width


@pytest.mark.parametrize("name", ["hmm", "knn"])
@pytest.mark.parametrize("count", [2, 4])
def test_front_ends_with_their_own_accents_are_seldom_told_apart(workers, name, count):
    measure, calls, calls_here = featqual.create("classifier", name), [], []
    for seed in range(5):
        design, hear = Simulated(count, per_class=120, shared=0).corpus(seed)
        for pair in combinations([judged(measure, hear(1), design, workers) for _ in range(6)], 2):
            calls.append(bool(called_worse(pair)))
            calls_here.append(bool(called_worse([system._replace(over_speakers=None) for system in pair])))
    assert np.mean(calls) <= 0.06 < 0.2 < np.mean(calls_here)
