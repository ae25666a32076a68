"""Each number and mark stands in its own place, checked on values that would show a swap."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest

from featqual.report import render
from featqual.report.figures import intervals, matrices
from featqual.report.report import Report
from tests.report import runs
from tests.report.runs import find, words

# Four of a are taken for b, and one of b for c. No mistake goes the other way.
CONFUSION = np.array([[6.0, 4, 0], [0, 9, 1], [0, 0, 10]])


def confused():
    experiment = runs.scored()
    return replace(experiment, results=[replace(experiment.results[0], confusion=CONFUSION)])


def csv_rows(experiment, table, **detail):
    rows = csv.DictReader(io.StringIO(render(experiment, "csv", **detail)))
    return [row for row in rows if row["table"] == table]


def test_each_condition_stars_its_own_leader():
    experiment = runs.run(metrics="q3,n3", classifiers="dtw,knn", snr="clean,-5")
    leaders = {"clean": ("plp", "clean"), "-5": ("mfcc", "-5"), "all": ("lfcc", "clean")}
    indices = {(r.features, r.condition): i for i, r in enumerate(experiment.results) if r.measure == "dtw"}
    verdicts = [
        replace(verdict, best=[indices[leaders[verdict.condition]]]) for verdict in experiment.verdicts
    ]
    text = render(replace(experiment, verdicts=verdicts), "markdown").partition("By condition")[2]
    lines = [line.strip("| ").split(" | ") for line in text.splitlines() if line.startswith("| ")][1:4]
    assert {name: [cell.endswith("*") for cell in cells] for name, *cells in lines} == {
        "plp": [True, False, False],
        "mfcc": [False, True, False],
        "lfcc": [False, False, True],
    }


def test_csv_gives_the_true_class_and_then_the_one_it_was_taken_for():
    rows = csv_rows(confused(), "confusion", classes=True)
    counts = {row["class"] + row["other_class"]: float(row["value"]) for row in rows if row["value"] != "0.0"}
    assert counts == {"aa": 6, "ab": 4, "bb": 9, "bc": 1, "cc": 10}


def test_the_commonest_mistake_is_that_of_the_true_class(monkeypatch):
    monkeypatch.setattr("featqual.report.drilldown.MOST_CLASSES_IN_MATRIX", 2)
    assert "─ a 10 b 4 b 10 c 1 c 10 0 This lists" in words(confused(), classes=True)


def test_the_confusion_figure_has_the_true_class_by_row():
    (chart,) = matrices.confusion(Report(confused()))
    axes = chart.figure.axes[0]
    assert (axes.get_ylabel(), axes.get_xlabel()) == ("class", "taken for")
    assert axes.images[0].get_array().tolist() == [[60, 40, 0], [0, 90, 10], [0, 0, 100]]


def test_bars_span_the_intervals():
    experiment = runs.scored("abcd", ("mine", "worse", "worst"), by="multiclass")
    (chart,) = intervals.ranking(Report(experiment))
    _, bars = chart.figure.axes[0].collections
    errors = [experiment.results[index].multiclass for index in experiment.verdict.ranking]
    np.testing.assert_allclose(
        [segment[:, 0] for segment in bars.get_segments()],
        [(100 * error.low, 100 * error.high) for error in errors],
    )


@pytest.mark.parametrize(("by", "name"), [("pair", "two-class"), ("multiclass", "multi-class")])
def test_per_shows_the_error_that_its_title_names(by, name):
    experiment = runs.scored("abcd", by=by)
    errors = find(experiment, "mine", "dtw").scores.errors(by)
    table = words(experiment, per="speaker").partition(f"Per speaker: dtw {name} error")[2]
    for speaker in range(5):
        assert f"s{speaker} 8 {100 * errors[experiment.instances.speaker == speaker].mean():.1f}" in table


def test_a_front_end_is_text_in_every_table_of_csv():
    experiment = runs.scored(names=("=1+1",))
    for table in ("results", "pairs", "per"):
        rows = csv_rows(experiment, table, pairs=True, per="speaker")
        assert {row["features"] for row in rows} == {"'=1+1"}


def test_latex_escapes_cells_headings_and_prose():
    """Unlike the tests that typeset a report, this needs no TeX."""
    text = render(runs.scored(("x_1", "y&z"), (r"\bad%",)), "latex", classes=True)
    assert r"\textbackslash{}bad\% & " in text
    assert r"class & x\_1 & y\&z \\" in text
    assert not any(raw in text for raw in (r"\bad", "bad%", "x_1", "y&z"))
