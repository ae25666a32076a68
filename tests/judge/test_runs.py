"""The default verdict, in whole runs."""

import json

import numpy as np
import pytest

import featqual
from benchmarks import recognisers, validity
from tests.judge.test_hmm import as_units, words
from tests.support import shared


def test_the_same_information_is_a_tie_and_less_is_not():
    sequences, labels = words(6, [30] * 4, noise=2)
    mixing = np.random.default_rng(0).standard_normal((6, 6))
    features = {
        "plain": sequences,
        "mixed": [each @ mixing + 100 for each in sequences],
        "one column": [each[:, :1] for each in sequences],
    }
    found = featqual.score(features, labels, np.arange(120) % 10, metrics="none").to_dict()
    errors = {row["features"]: row["multiclass_error"] for row in found["results"] if row["measure"] == "hmm"}
    assert errors["plain"] == errors["mixed"] < errors["one column"]
    assert (found["verdict"]["by"], found["verdict"]["error"]) == ("hmm", "multiclass")
    assert sorted(each["features"] for each in found["verdict"]["best"]) == ["mixed", "plain"]


def test_units_are_scored_by_hmm_and_n3_and_linear_says_why_not():
    sequences, labels = words(2, noise=0.3)
    found = featqual.score({"units": as_units(sequences)}, labels, metrics="n3", classifiers="hmm,linear")
    assert {row.measure: row.estimate.value < 0.1 for row in found.results} == {"hmm": True, "n3": True}
    assert any("linear treats frames as magnitudes" in note for note in found.to_dict()["notes"])


def test_it_ranks_an4_s_front_ends_like_trained_recognisers():
    shared("corpora/an4")
    stored = {}
    for table in ("recognisers", "frame-rates"):
        stored |= json.loads(shared(f"expected/{table}.json").read_text())["an4"]
    names = list(stored)
    results = featqual.run("an4", names, "none", "hmm", per_class="all", out=False).results
    errors = np.array([list(stored[name].values()) for name in names])
    assert validity.validity([each.multiclass.value for each in results], errors)[0] > 0.88


@pytest.mark.parametrize(
    ("other", "classifier", "named"),
    [
        ("mixed", "hmm", True),
        ("within more", "hmm", True),
        ("disturbed", "hmm", False),
        ("mixed", "linear", False),
    ],
)
def test_a_tie_of_linear_mixings_names_the_next_step(other, classifier, named):
    sequences, labels = words(6, [30] * 4, noise=2)
    random = np.random.default_rng(1)
    mixing = random.standard_normal((7, 7))
    changes = {
        "mixed": lambda frames: frames @ mixing[1:, 1:] + 100,
        "within more": lambda frames: np.column_stack([frames, random.standard_normal(len(frames))]) @ mixing,
        "disturbed": lambda frames: frames + 0.3 * random.standard_normal(frames.shape),
    }
    features = {"plain": sequences, other: list(map(changes[other], sequences))}
    found = featqual.score(features, labels, np.arange(120) % 10, metrics="none", classifiers=classifier)
    assert len(found.verdict.best) == 2
    assert ("--classifier cnn" in " ".join(found.notes)) == named


def test_a_mixing_that_has_lost_needs_no_next_step():
    sequences, labels = words(6, [30] * 4, noise=2)
    features = {"plain": sequences, "one column": [frames[:, :1] for frames in sequences]}
    found = featqual.score(features, labels, np.arange(120) % 10, metrics="none", classifiers="hmm")
    assert (found.verdict.best, found.notes) == ([0], [])


def test_a_filter_bank_and_its_cepstrum_are_known_for_mixings_from_the_cache_too():
    for _ in range(2):
        report = featqual.run("demo", "fbank,mfcc:order=25:c0=true", "none", "hmm", per_class=16).report()
        assert "Settle it with --classifier cnn." in " ".join(report.split())


@pytest.mark.parametrize(
    ("hop", "expected"), [(0.01, [0, 2, 4, 6]), (0.005, [1, 5]), (0.025, [0, 0, 1, 2, 2, 4, 4, 5, 6, 6])]
)
def test_the_reference_recognisers_hear_every_front_end_at_10_ms(hop, expected):
    (heard,) = validity.at_one_rate([np.array([[0.0], [2], [4], [6]])], f"mfcc:hop={hop}")
    assert heard.ravel().tolist() == expected


def test_rank_regret_and_reversed():
    errors = np.array([[0.1, 0.4], [0.2, 0.45], [0.21, 0.84], [0.5, 0.98]])
    # Both recognisers call five of the six pairs, and the figure has the first of them backwards.
    assert validity.validity([2, 1, 3, 4], errors) == pytest.approx((0.8, 0.5, 0.2))


def test_the_reference_gmm_hmm_learns_the_order_of_sounds():
    rng = np.random.default_rng(0)
    labels, rise = np.arange(24) % 2, np.linspace(-2, 2, 12)[:, None]
    sequences = [rise[:: 1 - 2 * label] + 0.3 * rng.standard_normal((12, 2)) for label in labels]
    splits = validity.speaker_splits(np.arange(24) // 4)
    assert recognisers.error(recognisers.gmm_hmm, sequences, labels, splits) == 0
    assert recognisers.error(recognisers.gmm_hmm, sequences, rng.permutation(labels), splits) > 0.25
