import json
from dataclasses import dataclass

import numpy as np
import pytest

import featqual
from featqual.procedures.metric_study import win_shares
from tests.engine.tones import flags, write_tones
from tests.support import cli


@dataclass(frozen=True)
class Constant(featqual.PairMetric):
    name = "constant"
    higher_is_better = False

    def score(self, a, b):
        return 0.3


@dataclass(frozen=True)
class Closeness(featqual.PairMetric):
    """Minus the DTW distance, so its r is -1."""

    name = "closeness"
    higher_is_better = False

    def score(self, a, b):
        return -DTW.distance(a, b)


DTW = featqual.create("classifier", "dtw")


def test_ties_share_a_win_and_undefined_values_cannot_win():
    merits = np.full((3, 3, 3), np.nan)
    merits[:, 0, 1], merits[:, 0, 2] = [2, 2, 1], [np.nan, 0, 1]
    assert win_shares(merits) == pytest.approx([1 / 6, 1 / 6, 1 / 3])


def test_the_largest_absolute_correlation_wins_and_picks(tones):
    experiment = featqual.study(metrics=[Constant, "q1", Closeness], **tones)
    study = experiment.study
    assert study.best_metric == "closeness"
    assert list(study.metric_wins.values()) == [{"constant": 0, "q1": 0, "closeness": 1}] * 3
    pairs = np.array(
        [each.pairs[np.triu_indices(3, 1)] for each in experiment.results if each.measure == "closeness"]
    )
    assert list(study.feature_wins.values()) == pytest.approx(np.bincount(pairs.argmin(0), minlength=3) / 3)
    pick = max(study.feature_wins, key=study.feature_wins.get)
    assert study.confirmed == (study.errors[pick] == min(study.errors.values()))
    assert ("not confirmed" not in study.sentence) == study.confirmed


def test_two_copies_share_table_two(tones):
    study = featqual.study(features="mfcc,mfcc:order=12", **tones).study
    assert study.feature_wins == {"mfcc": 0.5, "mfcc:order=12": 0.5}
    assert study.confirmed
    assert "tie" in study.sentence


def test_a_study_is_stored_and_shown_again(tones):
    shown = json.loads(cli("study", *flags(tones), "--format", "json").out)
    assert shown["corpus"]["instances"] == 30
    assert {"best_metric", "metric_wins", "feature_wins", "errors", "confirmed"} <= shown["study"].keys()
    assert json.loads(cli("report", "--format", "json").out) == shown
    assert "Table 3" in cli("report").out


def test_one_speaker_gives_a_defined_result(tmp_path):
    experiment = featqual.study(**write_tones(tmp_path / "one", speakers=1, takes=12))
    assert experiment.corpus.split == "instance"
    assert np.isfinite(list(experiment.study.errors.values())).all()
    assert "nan" not in repr(experiment).lower().split()


def test_a_class_too_small_to_split_is_left_out_or_refused(tmp_path, tones):
    for file in sorted((tmp_path / "tones").glob("c2_*"))[3:]:
        file.unlink()
    corpus = featqual.study(**tones).corpus
    assert (corpus.classes, len(corpus.dropped)) == (["c0", "c1"], 3)
    with pytest.raises(featqual.InputError, match="fewer than 4"):
        featqual.study(classes="c0,c2", **tones)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metrics": [Constant]}, "constant"),
        ({"metrics": "n3"}, "n3 is not"),
        ({"classifiers": "linear"}, "distance"),
        ({"normalisers": "nnts"}, "no folds"),
        ({"paper": "cabral", "classifiers": "dtw"}, "--classifier"),
        ({"paper": "cabral", "features": "mfcc,plp"}, "just one"),
    ],
)
def test_studies_that_cannot_be_done_are_refused(tones, options, cause):
    with pytest.raises(featqual.InputError, match=cause):
        featqual.study(**options, **tones)


def test_the_second_papers_rows_are_the_runs_that_they_name(tones):
    experiment = featqual.study(paper="cabral", **tones)
    assert list(experiment.study.systems) == ["TS", "DTW", "ITS", "NNTS1", "NNTS2"]
    its = featqual.run(
        features="mfcc:order=8:hop=0.001",
        normalisers="its",
        classifiers="knn:templates=10",
        metrics=[],
        folds=2,
        cache=False,
        **tones,
    )
    np.testing.assert_array_equal(
        experiment.results[experiment.study.systems["ITS"]].costs, its.results[0].costs
    )
    assert featqual.load(experiment.path).to_dict() == experiment.to_dict()
