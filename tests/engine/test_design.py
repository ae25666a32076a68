"""Folds, jackknife groups, chance, and the refusals that need no frames."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import featqual
from benchmarks.simulation import design_of, estimates
from featqual.procedures.limits import cgroup_limits
from featqual.scoring import chance
from featqual.scoring.chance import chance_levels
from featqual.scoring.coverage import cautions, require_references

ROWS = np.arange(120)
UNKNOWN = np.full(120, -1)


def test_speakers_are_dealt_into_folds_in_order():
    design = design_of(ROWS % 2, ROWS // 10)
    assert design.codes.fold[::10].tolist() == [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1]
    assert (design.split, design.jackknife) == ("speaker", "speakers")


@pytest.mark.parametrize(("speakers", "jackknife"), [(4, "groups"), (5, "speakers")])
def test_the_jackknife_needs_five_speakers(speakers, jackknife):
    assert design_of(ROWS % 2, ROWS % speakers).jackknife == jackknife


def test_few_speakers_give_ten_groups_balanced_over_speaker_and_class():
    labels, speakers = ROWS % 2, ROWS // 60
    assert set(np.bincount(design_of(labels, speakers).codes.group * 4 + labels * 2 + speakers)) == {3}


def test_folds_by_instance_are_balanced_over_classes_and_follow_the_seed():
    first, second = (design_of(ROWS // 40, UNKNOWN, seed) for seed in (0, 1))
    assert first.split == "instance"
    assert set(np.bincount(first.codes.fold * 3 + ROWS // 40)) == {4}
    assert (first.codes.fold != second.codes.fold).any()


def test_instances_of_one_origin_share_their_fold_and_group():
    codes = design_of(ROWS // 60, UNKNOWN, origin=ROWS // 3).codes
    assert len(set(zip(ROWS // 3, codes.fold, codes.group, strict=True))) == 40
    assert set(np.bincount(codes.fold)) == {12}


@pytest.mark.parametrize(
    ("speakers", "sessions", "jackknife", "groups"),
    [
        (ROWS % 6, 3, "speakers", 6),
        (UNKNOWN, 5, "session", 5),
        (UNKNOWN, 4, "groups", 10),
        (ROWS % 2, 5, "groups", 10),
    ],
)
def test_a_split_by_any_column(speakers, sessions, jackknife, groups):
    session = ROWS * sessions // 120
    design = design_of(ROWS % 2, speakers, split="session", session=session)
    assert design.codes.fold.tolist() == session.tolist()
    assert (design.split, design.jackknife, design.group_count) == ("session", jackknife, groups)


def test_a_given_test_side_is_one_fold_unless_it_rotates():
    speakers, tested = ROWS // 10, ROWS >= 60
    (split,) = design_of(ROWS % 2, speakers, tested=tested).fold_splits
    assert (split.tests.tolist(), split.training.tolist()) == (ROWS[60:].tolist(), ROWS[:60].tolist())
    for own, split in zip(
        range(6, 12), design_of(ROWS % 2, speakers, tested=tested, rotate=True).fold_splits, strict=True
    ):
        assert set(speakers[split.tests]) == {own}
        assert set(speakers[split.training]) == set(range(12)) - {own}
    assert design_of(ROWS % 2, speakers, tested=ROWS >= 80).jackknife == "groups"


def test_another_table_joins_the_groups_of_its_speakers():
    other = design_of([0, 0, 0], [7, 3, 50]).instances
    design = design_of(ROWS % 2, ROWS // 10).for_instances(other)
    assert (design.codes.group.tolist(), design.group_count) == ([7, 3, -1], 12)


def test_with_few_speakers_another_table_joins_the_groups_of_its_recordings():
    design = design_of(ROWS % 2, UNKNOWN, recording=ROWS + 500)
    design = replace(design, instances=design.instances.with_columns(start=np.zeros(120)))
    other = design_of([0, 0, 0], UNKNOWN[:3], recording=[507, 503, 9]).instances
    assert design.for_instances(other).codes.group.tolist() == [*design.codes.group[[7, 3]], -1]


@pytest.mark.parametrize("columns", [{}, {"recording": ROWS // 60, "start": ROWS}])
def test_rows_without_audio_keep_their_groups_whatever_their_columns_are_called(columns):
    design = design_of(ROWS % 2, UNKNOWN, **columns)
    assert design.for_instances(design.instances).codes.group.tolist() == design.codes.group.tolist()


def test_classes_that_are_hardly_tested_are_named():
    labels, speakers = ROWS % 2, ROWS // 20
    assert not list(cautions(design_of(labels, speakers)))
    labels[:4], labels[[4, 5, 20, 21]] = 2, 3
    never, alone = cautions(design_of(labels, speakers, tested=(ROWS < 20) | (ROWS > 99)))
    assert "Never tested" in never
    assert "class 00002." in never
    assert "only one speaker: class 00003." in alone


@pytest.mark.parametrize("barring", [{"speakers": ROWS % 2}, {"origin": ROWS % 2}, {"item": ROWS % 2}])
def test_a_design_with_no_references_is_refused(barring):
    with pytest.raises(featqual.InputError, match="No instance has a reference"):
        require_references(design_of(ROWS % 2, **{"speakers": ROWS // 20} | barring))


def test_shuffles_keep_each_instance_in_its_fold():
    design = design_of(ROWS % 2, ROWS % 7)
    for order in chance.shuffles(design):
        assert sorted(order) == ROWS.tolist() != order.tolist()
        assert (design.codes.fold[order] == design.codes.fold).all()


def test_chance_is_the_usual_one_where_references_are_even():
    usual, nearest = chance_levels(design_of(ROWS % 10, ROWS // 20))
    assert (usual, nearest) == ({"pair": 0.5, "multiclass": 0.9}, None)
    # Each class of two has one reference, against two of all rivals but those with one in the same fold.
    _, levels = chance_levels(design_of(ROWS // 2, ROWS % 10))
    assert levels == pytest.approx({"pair": (11 * 1 / 2 + 48 * 2 / 3) / 59, "multiclass": 107 / 108})


@pytest.mark.parametrize(("name", "above"), [("knn", 0.53), ("knn:k=2", 0.45), ("hmm:states=1", 0.45)])
def test_random_features_score_the_chance_that_is_stated(workers, monkeypatch, name, above):
    monkeypatch.setattr(chance, "MOST_SHUFFLES", 1)
    random, labels = np.random.default_rng(0), np.repeat(range(24), [2] * 22 + [3, 13])
    design, classifier = design_of(labels, np.arange(len(labels)) % 3), featqual.create("classifier", name)
    noises = map(featqual.Sequences.pack, random.normal(size=(20, len(labels), 1, 8)))
    found = [estimates(classifier, each, design, workers) for each in noises]
    for errors in zip(*found, strict=True):
        assert np.mean([each.value - each.chance for each in errors]) == pytest.approx(0, abs=0.05)
    assert np.mean([pair.chance for pair, _ in found]) > above
    constant, _ = estimates(
        classifier, featqual.Sequences.pack(np.ones((len(labels), 1, 8))), design, workers
    )
    assert constant.value == constant.chance == 0.5


@pytest.mark.parametrize(
    ("membership", "files", "limits"),
    [
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "7"}, [7]),
        (
            "5:cpu:/x\n4:memory:/a\n0::/",
            {"memory/a/memory.limit_in_bytes": "5", "cpu/x/memory.max": "1"},
            [5],
        ),
        ("4:memory:/docker/id", {"memory/memory.limit_in_bytes": "3"}, [3]),
    ],
)
def test_control_groups_of_both_versions_limit_memory(tmp_path, membership, files, limits):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert list(cgroup_limits(membership, tmp_path)) == limits


@dataclass(frozen=True)
class Slow(featqual.Classifier):
    """Its costs tell which speakers it was trained on, as the bits of a number."""

    name = "slow"
    reads = "both"
    most_folds = 3

    def fit(self, sequences, labels, context):
        heard = np.sum(2 ** np.unique(context.speakers))
        return lambda tests: np.full((len(tests), labels.max() + 1), heard)


@pytest.mark.parametrize("features", ["mfcc", "mfcc:kmeans=8"])
def test_a_slow_classifier_gets_fewer_folds_and_the_others_keep_theirs(features):
    options = {"features": features, "metrics": "none", "per_class": 16, "out": False}
    both, alone = (featqual.run(classifiers=names, **options) for names in ([Slow(), "hmm"], "hmm"))
    slow, hmm = both.results[:2]
    others = [sum(2**other for other in range(8) if (other - own) % 3) for own in both.instances.speaker]
    assert slow.costs[:, 0].tolist() == others
    np.testing.assert_array_equal(hmm.costs, alone.results[0].costs)
    assert "To save time, slow was trained for 3 folds. --folds 8 gives it all of the run's." in both.notes


def test_folds_that_the_user_gives_hold_for_a_slow_classifier_too():
    options = {"features": "mfcc", "metrics": "none", "classifiers": [Slow()], "per_class": 16}
    default, given = featqual.run(**options), featqual.run(folds=10, **options)
    assert given.results[0].costs[:, 0].tolist() == (255 - 2**given.instances.speaker).tolist()
    assert ["To save time" in " ".join(run.notes) for run in (default, given)] == [True, False]


@pytest.mark.parametrize("options", [{}, {"split": "instance"}, {"tested": ROWS % 10 < 6, "rotate": True}])
@pytest.mark.parametrize("speakers", [4, 10])
def test_fewer_folds_keep_what_is_tested_and_the_jackknife(speakers, options):
    design = design_of(ROWS // 10 % 2, ROWS % speakers, **options)
    fewer = design.with_most_folds(3)
    assert (fewer.fold_count, fewer.split) == (3, design.split)
    np.testing.assert_array_equal(fewer.codes.fold < 0, design.codes.fold < 0)
    np.testing.assert_array_equal(fewer.codes.group, design.codes.group)
