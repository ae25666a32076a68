"""Who speaks, as the label; and runs with different labels side by side."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest

import featqual
from featqual.report import render
from featqual.report.detail import Detail
from featqual.report.figures import tradeoffs
from featqual.report.report import reports_of
from tests.engine.tones import flags, write_tones
from tests.report import runs
from tests.support import cli

WHO = {"features": "mfcc", "columns": "label=speaker"}


@pytest.fixture
def tones():
    return write_tones(Path("tones"), takes=5)


def write_manifest(heading):
    """Each recording is cut into two instances."""
    rows = [heading]
    for path in sorted(Path("tones").glob("*.wav")):
        word, speaker, _ = path.stem.split("_")
        rows += [f"{path},{word},{speaker},0,0.04", f"{path},{word},{speaker},0.06,0.1"]
    Path("parts.csv").write_text("\n".join(rows))
    return "parts.csv"


def test_folds_keep_recordings_apart_and_hold_every_speaker(tones):
    experiment = featqual.run(write_manifest("path,label,speaker,start,end"), **WHO)
    corpus, instances = experiment.corpus, experiment.instances
    assert corpus.classes == corpus.speakers and (corpus.split, corpus.units) == ("recording", "recording")
    assert len(set(zip(instances.recording, instances.fold, instances.unit, strict=True))) == 75
    assert len(set(zip(instances.label, instances.fold, strict=True))) == 5 * 10
    assert [caution.split(",")[0] for caution in experiment.cautions] == [
        "A session's channel may give the speaker away"
    ]
    assert experiment.verdict.sentence.endswith("for telling these 5 speakers apart, split by recording.")


def test_the_speaker_under_another_name_is_the_same_task(tones):
    plain = featqual.run(write_manifest("path,label,speaker,start,end"), **WHO).results[0].estimate.value
    for heading in ("actor", "participant"):
        experiment = featqual.run(
            write_manifest(f"path,word,{heading},start,end"), "mfcc", columns=f"label={heading}"
        )
        assert (experiment.corpus.split, experiment.results[0].estimate.value) == ("recording", plain)
    other_heading = featqual.run(write_manifest("path,remark,Speaker ID,start,end"), **WHO)
    assert other_heading.results[0].estimate.value == plain
    sequences, _, speakers = runs.frames("abc")
    assert featqual.score({"mine": sequences}, speakers, speakers).corpus.speaker_is_label


def test_sessions_are_kept_apart_with_no_caution(tones):
    printed = json.loads(
        cli("run", *flags(tones | WHO), "--split", "take", "--speakers", "s[0-2]", "--format", "json").out
    )
    experiment = featqual.load(printed["path"])
    assert (printed["corpus"]["split"], printed["corpus"]["units"], printed["notes"]) == ("take", "take", [])
    assert len(set(zip(experiment.instances.take, experiment.instances.fold, strict=True))) == 5
    assert {each["group"] for each in experiment.to_dict(per="said")["per"]} == {"c0", "c1", "c2"}
    repeated = json.loads(cli(*shlex.split(experiment.provenance.command)[1:], "--format", "json").out)
    assert repeated["results"] == printed["results"]
    assert featqual.run(split="take", where="take=0,1", **tones, **WHO).corpus.units == "recording"


def test_a_named_corpus_keeps_its_classes_as_a_filter(tones):
    Path("corpora.toml").write_text(
        f'[mine]\npath = "tones"\npattern = "{tones["pattern"]}"\nclasses = "c0,c1"\n'
    )
    experiment = featqual.run("mine", **WHO)
    assert set(experiment.instances.said) == {"c0", "c1"} and len(experiment.corpus.classes) == 5
    assert cli(*shlex.split(experiment.provenance.command)[1:]).status == 0
    narrowed = featqual.run("mine", classes="s0,s1", **WHO)
    assert (narrowed.corpus.classes, set(narrowed.instances.said)) == (["s0", "s1"], {"c0", "c1"})


def test_unknown_speakers_are_impostors(tones):
    experiment = featqual.run(unknown="s4", **tones, **WHO)
    assert (len(experiment.corpus.classes), experiment.verdict.error) == (4, "eer")
    assert featqual.load(experiment.path).instances.speaker.max() == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"features": "mfcc:cmvn=speaker"}, "would use the answer"),
        ({"split": "speaker"}, "they are the classes"),
        ({"pattern": "{label}_*.wav"}, "names no speakers"),
    ],
)
def test_what_would_give_it_away_is_refused(tones, options, cause):
    with pytest.raises(featqual.InputError, match=cause):
        featqual.run(**tones | WHO | options)


def test_tune_confirms_on_other_speakers():
    tones = write_tones(Path("tones"), speakers=10, takes=2)
    experiment = featqual.tune(**tones | WHO | {"features": "mfcc:order=2..3"}, trials=1)
    assert experiment.corpus.classes == experiment.tune.confirm_speakers


def test_runs_with_different_labels_each_have_a_column_and_an_axis():
    first, second = runs.scored("abcd", ("x", "y"), by="multiclass"), runs.scored("ab", ("x", "y", "z"))
    text = runs.words([first, second])
    errors = [(a.multiclass, b.estimate) for a, b in zip(first.results, second.results, strict=False)]
    assert "(chance 75 %) (chance 50 %)" in text and f"z {runs.percent(second.results[2].estimate)}" in text
    assert f"x {runs.percent(errors[0][0])} {runs.percent(errors[0][1])} y" in text
    assert json.loads(render([first, second], "json"))["same_classes"] is False
    (chart,) = tradeoffs.run_against_run(reports_of([first, second], Detail()))
    drawn = [line.get_xydata()[0] for line in chart.figure.axes[0].lines]
    np.testing.assert_allclose(drawn, [[100 * a.value, 100 * b.value] for a, b in errors])
