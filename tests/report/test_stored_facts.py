"""A report shows what a result stores, and guesses nothing from its labels."""

import csv
import io
import json
import re
from dataclasses import dataclass, replace

import numpy as np
import pytest

import featqual
from featqual.components.table import Column, Table
from featqual.report import columns, figures, render
from featqual.report.columns import ResultColumn
from featqual.report.figures import curves, intervals
from featqual.report.report import Report
from tests.report import runs
from tests.report.runs import percent, words


@pytest.fixture(autouse=True)
def ranking_alone(monkeypatch):
    """Figures take most of a page's time."""
    monkeypatch.setattr(figures, "_DRAWINGS", [intervals.ranking])


def csv_rows(experiment, **detail):
    return list(csv.DictReader(io.StringIO(render(experiment, "csv", **detail))))


def with_results(experiment, change):
    return replace(experiment, results=[change(result) for result in experiment.results])


def test_one_line_adds_a_column_to_every_format(monkeypatch):
    added = [
        ResultColumn("size", lambda result: 4321 + result.system, "values a second"),
        ResultColumn("half", lambda result: np.nan if result.system else 0.5, "a half"),
        ResultColumn("remark", lambda result: "=<b>&", "a remark"),
    ]
    monkeypatch.setattr(columns, "RESULT_COLUMNS", added)
    experiment = runs.scored(names=("a", "b"))
    assert "4322 n/a" in words(experiment)
    assert "| 4321 | 0.500 | =\\<b\\>\\& |" in render(experiment, "markdown")
    assert r"& 4321 & 0.500" in render(experiment, "latex")
    assert re.search(r">4321</td><td[^>]*>0.500</td><td[^>]*>=&lt;b&gt;&amp;", render(experiment, "html"))
    shown = [(row["size"], row["half"], row["remark"]) for row in csv_rows(experiment)]
    assert shown == [("4321", "0.5", "'=<b>&"), ("4322", "", "'=<b>&")]
    assert [item["half"] for item in json.loads(render(experiment, "json"))["results"]] == [0.5, None]


def test_a_run_without_an_error_shows_no_other_in_its_place():
    newer = runs.scored(names=("a", "b"))
    older = with_results(newer, lambda result: replace(result, other_errors={}))
    result = older.results[0]
    assert f"a B {percent(result.estimate)} n/a" in words([newer, older], details=True)


@dataclass(frozen=True)
class Three(featqual.CorpusMetric):
    name = "three"
    higher_is_better = False
    chance = 0.5

    def score(self, trial):
        return 3.0


def test_only_a_rate_of_errors_is_shown_in_per_cent():
    text = words(runs.scored(metrics=(Three,), classifiers="none"))
    assert "mine 3.000" in text
    assert "300" not in text


def test_a_name_of_its_own_is_never_abbreviated():
    def rename(result):
        return replace(result, features="mine") if result.features.endswith(":layer=3") else result

    experiment = with_results(runs.many(), rename)
    text = words(replace(experiment, verdicts=[replace(experiment.verdict, sentence="")]))
    assert f" mine {percent(runs.find(experiment, 'mine', 'knn').estimate)}" in text
    assert "layer=3 " not in text
    assert "encoder:…:layer=4 " in text


def test_options_typed_in_capitals_are_abbreviated_too():
    experiment = runs.run("mfcc:ORDER=4..5:Window=0.032:hop=0.005", metrics="none", classifiers="dtw")
    assert " mfcc:…:order=5 " in words(experiment)


def without_components(result):
    return replace(result, components=result.components | {"features": []})


def test_front_ends_without_components_keep_their_own_curves():
    experiment = runs.scored(names=("a", "b"), normalisers="ts:points=5|9")
    (chart,) = curves.sweeps(Report(with_results(experiment, without_components)))
    assert {text.get_text() for text in chart.figure.legends[0].texts} == {"a, ts:points=N", "b, ts:points=N"}


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("format", runs.FORMATS)
def test_instances_need_no_recording_or_times(format, as_text):
    experiment = with_results(runs.scored(), without_components)
    table, names = experiment.instances.table, ("recording", "start", "end", "duration")
    kept = {name: column for name, column in table.columns.items() if name not in names}
    if as_text:
        kept |= {name: Column.full(len(table), "early") for name in names}
    experiment = replace(
        experiment, instances=replace(experiment.instances, table=Table(kept)), recordings={}
    )

    (suspect,) = experiment.to_dict(suspects=1)["suspects"]
    assert (suspect["path"], suspect["start"], suspect["end"]) == (None, None, None)
    assert suspect["recording"] == ("early" if as_text else None)
    text = render(experiment, format, suspects=1, per="speaker", clips=format == "html")
    assert "start, s" not in text
    if format == "html":
        assert f"instance {suspect['id']}<br>No audio" in text


def test_a_condition_is_text_in_csv_too():
    experiment = with_results(runs.scored(), lambda result: replace(result, condition="noise:path=\x1b[31m"))
    experiment = replace(experiment, verdicts=[replace(experiment.verdict, condition="noise:path=\x1b[31m")])
    assert csv_rows(experiment)[0]["condition"] == r"noise:path=\x1b[31m"
