"""The first screen, and what a choice needs: the gap, the size and a name."""

import csv
import io
import json
import re

import numpy as np
import pytest
from rich.cells import cell_len

import featqual
from featqual.report import figures, render
from featqual.report.figures import intervals, tradeoffs
from featqual.report.report import Report
from tests.report import runs
from tests.support import cli


def test_the_default_run_is_the_judge_alone_on_one_screen():
    tones = runs.tones()
    lines = cli("run", "--corpus", tones["corpus"], "--pattern", tones["pattern"]).out.splitlines()
    assert len(lines) <= 24 and max(map(cell_len, lines)) <= 80
    text = " ".join(lines)
    for expected in ("gap to leader", "values/s", "45 instances", "your recogniser's", "featqual report"):
        assert expected in text
    assert [each["measure"] for each in json.loads(cli("report", "--format", "json").out)["results"]] == [
        "hmm"
    ] * 3
    assert "Options in force" not in text and "Options in force" in cli("report", "--details").out


def test_the_gap_is_the_paired_difference_from_the_leader():
    experiment = runs.scored("abcd", ("a", "b", "c"))
    document = experiment.to_dict(versus="a")
    leader, *others = document["results"]
    assert (leader["best"], leader["gap"], leader["gap_low"]) == (True, 0, None)
    assert [(each["gap"], each["gap_low"], each["gap_high"]) for each in others] == [
        (each["difference"], each["low"], each["high"]) for each in document["versus"]
    ]


def test_every_format_leads_with_the_verdict_over_all_conditions(monkeypatch):
    monkeypatch.setattr(figures, "_DRAWINGS", [intervals.ranking])
    experiment = runs.run(metrics="q3,n3", classifiers="dtw,knn", snr="clean,-5")
    for format in ("table", "markdown", "latex", "html"):
        text = " ".join(render(experiment, format).split())
        assert text.index("averaged over the conditions") < text.index("mean of all conditions")
        assert text.index("mean of all conditions") < text.index("By condition")
    document = experiment.to_dict()
    assert document["verdict"] == document["verdicts"][-1] and document["verdict"]["condition"] == "all"
    first = next(csv.DictReader(io.StringIO(render(experiment, "csv"))))
    assert (first["table"], first["features"]) == ("overall", document["verdict"]["best"][0]["features"])


def test_size_is_dimensions_times_frame_rate():
    experiment = runs.run("mfcc:order=8:deltas=1,mfcc:order=3:hop=0.03,mfcc:kmeans=4", metrics="none")
    sizes = [
        (each["dimensions"], each["frame_rate"], each["size"]) for each in experiment.to_dict()["results"]
    ]
    assert sizes == [(16, 100, 1600), (3, pytest.approx(100 / 3), 100), (1, 100, 100)]
    (given,) = runs.scored().to_dict()["results"]
    assert (given["dimensions"], given["frame_rate"], given["size"]) == (4, None, None)
    assert [chart.name for chart in tradeoffs.size(Report(experiment))] == ["size"]


def test_the_front_holds_what_nothing_as_small_beats():
    random = np.random.default_rng(0)
    sizes, losses = random.integers(1, 9, 40), random.random(40)
    unbeaten = [
        i for i in range(40) if not any(sizes[j] <= sizes[i] and losses[j] < losses[i] for j in range(40))
    ]
    assert sorted(tradeoffs.pareto_front(sizes, losses)) == unbeaten


def test_rows_go_by_their_names_in_a_stored_file_too():
    featqual.run(features="mine=mfcc:c0=true:order=3..4,plp", out="a.h5", **runs.tones())
    experiment = featqual.load("a.h5")
    assert [each.features for each in experiment.results] == ["mine:order=3", "mine:order=4", "plp"]
    assert "c0=true" not in runs.words(experiment, versus="mine:order=3")
    assert "mine=mfcc:c0=true:order=3..4" in experiment.provenance.command
    audio = runs.tone(np.random.default_rng(0), 0)
    assert experiment.front_end("mine:order=4").extract(audio, runs.RATE).values.shape[1] == 5
    mapped = featqual.run(features={"mine": "mfcc:c0=true:order=3..4"}, out=False, **runs.tones())
    assert [each.features for each in mapped.results] == ["mine:order=3", "mine:order=4"]
    with pytest.raises(featqual.InputError, match="Two front ends are called 'a'"):
        featqual.run(features="a=mfcc,a=plp", **runs.tones())


def test_the_data_line_counts_what_was_tested():
    assert "9 tested instances, 3 classes, 1 tested speaker" in runs.words(runs.run(test="speaker=s0"))


def test_many_groups_show_the_hardest_and_the_spread():
    experiment = featqual.score(*_many_speakers())
    errors = {each["group"]: each["multiclass_error"] for each in experiment.to_dict(per="speaker")["per"]}
    text = runs.words(experiment, per="speaker", classes=True)
    shown = re.findall(r" (s\d+) 6 ", text)
    assert len(errors) == 60 and [errors[name] for name in shown] == pytest.approx(
        sorted(errors.values())[::-1][:10]
    )
    assert "the hardest 10 of 60" in text and "Confusion" in text
    assert f"median {100 * np.median(list(errors.values())):.1f}" in text


def _many_speakers():
    sequences, labels, speakers = runs.frames("abc", speakers=60, noise=2)
    return {"mine": sequences}, labels, speakers


def test_help_puts_the_few_options_that_most_need_first():
    text = cli("run", "--help").out
    assert (
        text.index("--corpus")
        < text.index("--features")
        < text.index("What to measure")
        < text.index("--jobs")
    )


def test_appended_dimensions_are_no_linear_mixing():
    sequences, labels, speakers = runs.frames("abc", takes=4)
    mixing = np.random.default_rng(1).normal(size=(4, 4))
    appended = [
        np.hstack([frames, np.random.default_rng(row).normal(size=(3, 1))])
        for row, frames in enumerate(sequences)
    ]
    for other, is_noted in ((appended, False), ([frames @ mixing for frames in sequences], True)):
        experiment = featqual.score({"mine": sequences, "other": other}, labels, speakers)
        assert len(experiment.verdict.best) == 2
        assert any("linear mixing" in note for note in experiment.notes) == is_noted
