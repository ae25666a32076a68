"""`--versus`, `--per`, `--suspects`, and what `tune` leaves."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import featqual
from featqual.components.table import Table
from featqual.record.hdf5 import save
from featqual.record.results import Tune, TunedTrial
from featqual.report import render
from featqual.report.figures import pictures_by_file_name
from featqual.report.report import Report
from tests.report import runs
from tests.report.runs import find, words

TEXT_FORMATS = ["table", "markdown", "latex"]


@pytest.fixture(scope="module")
def rivals():
    """`twin` is as good as `base`, and `poor` is far worse."""
    (base, labels, speakers), (twin, *_) = (runs.frames("abcd", 6, 4, 1.5, seed) for seed in (1, 2))
    features = {"base": base, "twin": twin, "poor": runs.frames("abcd", 6, 4, 30)[0]}
    metadata = {"sex": ["f" if each < "s3" else "m" for each in speakers], "row": range(len(labels))}
    return featqual.score(
        features, labels, speakers, metadata=metadata, metrics="q3", classifiers="dtw", by="pair"
    )


def rows_of(experiment, table, **detail):
    rows = csv.DictReader(io.StringIO(render(experiment, "csv", **detail)))
    return [row for row in rows if row["table"] == table]


def test_versus_gives_paired_differences_and_counts_speakers_for_undecided_pairs(rivals):
    found = {each["features"]: each for each in rivals.to_dict(versus="base")["versus"]}
    base = find(rivals, "base", "dtw").estimate
    assert set(found) == {"twin", "poor"}
    for name, each in found.items():
        own = find(rivals, name, "dtw").estimate
        margin = stats.t.ppf(0.975, 5) * np.sqrt(5 * np.var(own.replicates - base.replicates))
        assert each["difference"] == pytest.approx(own.value - base.value)
        assert each["high"] - each["difference"] == pytest.approx(margin, rel=0.25)
        assert (each["baseline"], each["for_a_gap_of"]) == ("base", pytest.approx(base.value / 10))
    assert (found["poor"]["finding"], found["poor"]["speakers_needed"]) == ("worse", None)
    assert found["twin"]["finding"] == "undecided"
    wider = {each["features"]: each for each in rivals.to_dict(versus="BASE", gap=base.value / 5)["versus"]}
    assert wider["twin"]["speakers_needed"] == pytest.approx(found["twin"]["speakers_needed"] / 4, rel=0.15)
    assert {each["finding"] for each in rivals.to_dict(versus="poor")["versus"]} == {"better"}


def test_versus_is_in_every_format(rivals):
    twin = next(
        each for each in rivals.to_dict(versus="base", gap=0.02)["versus"] if each["features"] == "twin"
    )
    shown = (
        f"twin {100 * twin['difference']:z.1f} [{100 * twin['low']:.1f}, {100 * twin['high']:.1f}] undecided"
    )
    assert f"{shown} {twin['speakers_needed']:,} 2.0" in words(rivals, versus="base", gap=0.02)
    for format in TEXT_FORMATS:
        assert "minus that of base" in render(rivals, format, versus="base")
    row = next(
        each for each in rows_of(rivals, "versus", versus="base", gap=0.02) if each["features"] == "twin"
    )
    assert (float(row["difference"]), int(row["speakers_needed"])) == (
        twin["difference"],
        twin["speakers_needed"],
    )


def test_versus_compares_within_each_condition_and_over_all():
    experiment = runs.run(metrics="q3,n3", classifiers="dtw,knn", snr="clean,-5")
    found = experiment.to_dict(versus="plp")["versus"]
    assert [each["condition"] for each in found] == ["clean"] * 2 + ["-5"] * 2 + ["all"] * 2
    for each in found:
        conditions = ["clean", "-5"] if each["condition"] == "all" else [each["condition"]]
        own, base = (
            [find(experiment, name, "dtw", condition).estimate for condition in conditions]
            for name in (each["features"], "plp")
        )
        assert each["difference"] == pytest.approx(
            np.mean([e.value for e in own]) - np.mean([e.value for e in base])
        )
        paired = np.mean([e.replicates for e in own], axis=0) - np.mean([e.replicates for e in base], axis=0)
        margin = stats.t.ppf(0.975, 4) * np.sqrt(4 * np.var(paired))
        if margin > 1e-9:
            assert each["high"] - each["difference"] == pytest.approx(margin)
        else:  # no speaker changes the difference, which does not make it certain
            assert each["high"] > each["difference"]


def test_versus_takes_a_system_by_any_name_that_a_report_gives_it():
    pooled = runs.scored(names=("a", "b"), normalisers="ts,pool")
    for name in ("a with pool", "a, pool"):
        assert {each["baseline_normaliser"] for each in pooled.to_dict(versus=name)["versus"]} == {"pool"}
    with pytest.raises(featqual.InputError, match="a with pool"):
        pooled.report(versus="a")
    assert len(runs.trace_study().to_dict(versus="DTW")["versus"]) == 4
    assert len(runs.many().to_dict(versus="encoder:…:layer=3")["versus"]) == 20
    assert "no other row" in runs.scored().report(versus="mine")


def test_cautions_travel_with_the_figures_in_csv(rivals):
    assert "cautions" not in rows_of(rivals, "results")[0]
    cautioned = replace(rivals, cautions=["One.", "Two."])
    assert {row["cautions"] for row in rows_of(cautioned, "results")} == {"One. Two."}


def test_per_gives_each_groups_error(rivals):
    found, result = rivals.to_dict(per="SEX")["per"], find(rivals, "base", "dtw")
    assert len(found) == 2 * 3
    for each in (each for each in found if each["features"] == "base"):
        members = np.array(rivals.instances.sex) == each["group"]
        labels, costs = rivals.instances.label[members], result.costs[members]
        own = costs[np.arange(len(labels)), labels]
        assert (each["column"], each["measure"], each["instances"]) == ("sex", "dtw", 48)
        assert each["multiclass_error"] == pytest.approx(np.mean(costs.argmin(axis=1) != labels))
        assert each["value"] == pytest.approx((costs < own[:, None]).sum(axis=1).mean() / 3)
        assert each["low"] < each["value"] < each["high"]
        assert f"{100 * each['value']:.1f} [{100 * each['low']:.1f}, " in words(rivals, per="sex")
    assert [float(row["value"]) for row in rows_of(rivals, "per", per="sex")] == [e["value"] for e in found]
    assert all(each["low"] is not None for each in rivals.to_dict(per=["speaker", "label"])["per"])


def test_only_tested_speakers_are_grouped_and_counted():
    experiment = runs.scored(test="speaker=s3,s4")
    assert [each["group"] for each in experiment.to_dict(per="speaker")["per"]] == ["s3", "s4"]
    assert "these 2" in experiment.verdict.sentence


def test_suspects_are_the_labels_that_were_changed():
    sequences, labels, speakers = runs.frames("abcd", 6, 4, 0.4)
    true = {row: labels[row] for row in (3, 40, 77)}
    for row in true:
        labels[row] = "d" if labels[row] != "d" else "a"
    experiment = featqual.score({"mine": sequences}, labels, speakers, metrics="none", classifiers="knn:k=3")
    found = experiment.to_dict(suspects=3)["suspects"]
    assert {int(each["id"]): each["taken_for"] for each in found} == true
    assert all(each["label"] == labels[int(each["id"])] for each in found)
    assert [row["taken_for"] for row in rows_of(experiment, "suspects", suspects=3)] == [
        each["taken_for"] for each in found
    ]
    for format in TEXT_FORMATS:
        assert "taken for" in render(experiment, format, suspects=3)


def test_suspects_are_judged_by_clean_audio_wherever_it_stands():
    def run(conditions):
        options = {"metrics": "none", "classifiers": "hmm", "out": False}
        return featqual.run(features="mfcc", conditions=conditions, **runs.tones(), **options)

    clean = run("clean").to_dict(suspects=5)["suspects"]
    assert clean
    assert run("noise:snr=-10,clean").to_dict(suspects=5)["suspects"] == clean
    with pytest.raises(featqual.InputError, match=r"only noise:snr=-10\. Repeat it with --condition clean"):
        run("noise:snr=-10").to_dict(suspects=5)


def test_the_least_gap_gives_a_count_of_speakers(rivals):
    counts = [row["speakers_needed"] for row in rivals.to_dict(versus="base", gap=1e-9)["versus"]]
    assert max(filter(None, counts)) > 1e12


@pytest.mark.parametrize("end", [0.0, np.inf])
def test_suspects_without_audio_have_no_end(rivals, end):
    """Arrays have no times, and an utterance of Kaldi's features has no known end."""
    columns = rivals.instances.table.columns | {"end": np.full(len(rivals.instances.table), end)}
    experiment = replace(rivals, instances=replace(rivals.instances, table=Table(columns)))
    assert json.loads(render(experiment, "json", suspects=1))["suspects"][0]["end"] is None
    assert "instance label taken for" in words(experiment, suspects=1)


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"versus": "bass"}, "Did you mean base"),
        ({"gap": 0.01}, "--versus"),
        ({"versus": "base", "gap": 0}, "at least 1e-09"),
        ({"versus": "base", "gap": 1e-200}, "at least 1e-09"),
        ({"versus": "base", "gap": 2}, "give 0.02"),
        ({"per": "age"}, "sex"),
        ({"suspects": 0}, "at least 1"),
        ({"clips": True}, "--suspects"),
        ({"clips": True, "suspects": 3}, "html"),
    ],
)
def test_what_cannot_be_shown_is_refused(rivals, asked, cause):
    with pytest.raises(featqual.InputError, match=cause):
        rivals.report(**asked)


@pytest.mark.parametrize("asked", [{"per": "speaker"}, {"suspects": 3}])
def test_instances_need_a_classifier(asked):
    with pytest.raises(featqual.InputError, match="needs a classifier"):
        runs.scored(metrics="q3", classifiers="none").report(**asked)


def test_a_search_is_stored_and_ends_with_the_line_to_paste(tmp_path):
    trials = [TunedTrial("mfcc:order=9", {"mfcc:order": 9}, 0.1), TunedTrial("plp", {}, np.nan)]
    tune = Tune(
        "mfcc:order=9+plp:path=a b", ["s7"], ["s0", "s1"], trials, {"mfcc:order": 0.8, "mfcc:c0": 0.2}
    )
    experiment = featqual.load(
        save(replace(runs.scored(), tune=tune, path=tmp_path / "a.h5"), force=False).path
    )
    assert experiment.to_dict()["tune"] == {
        "best": tune.best,
        "trials": 2,
        "search_speakers": ["s7"],
        "confirm_speakers": ["s0", "s1"],
        "importance": tune.importance,
        "max_size": None,
        "history": [vars(trials[0]), {"features": "plp", "options": {}, "score": None}],
    }
    assert repr(experiment).endswith("--features 'mfcc:order=9+plp:path=a b'\n")
    assert "mfcc:order 80.0 mfcc:c0 20.0" in words(experiment)
    assert b"mfcc:c0" in pictures_by_file_name([Report(experiment)], "svg")["importance.svg"].data
