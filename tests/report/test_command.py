import json
import os
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import featqual
from featqual import report
from featqual.record.hdf5 import save
from featqual.record.results import FORMAT_VERSION
from featqual.report import render
from tests.report import runs
from tests.support import cli, process


@pytest.fixture
def stored():
    return stored_at("featqual-runs/run-0.h5", runs.scored("aʃ")).path


def stored_at(path, experiment):
    return save(replace(experiment, path=Path(path)), force=False)


def tree():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_the_newest_run_is_the_default(stored):
    os.utime(stored, (0, 0))
    newer = stored_at("featqual-runs/new.h5", runs.scored())
    assert json.loads(cli("report", "--format", "json").out) == newer.to_dict()
    assert cli("report", stored).out == repr(featqual.load(stored))


@pytest.mark.parametrize(
    ("name", "format"),
    [("r.txt", "table"), ("r.json", "json"), ("r.CSV", "csv"), ("r.md", "markdown"), ("r.tex", "latex")],
)
def test_out_chooses_the_format_by_its_ending(stored, name, format):
    outcome = cli("report", "--out", f"paper/{name}", "--pairs", "--classes")
    assert (outcome.status, outcome.out) == (0, "")
    expected = render([featqual.load(stored)], format, pairs=True, classes=True)
    assert Path("paper", name).read_text(encoding="utf-8") == expected


def test_a_report_replaces_a_file_only_with_force(stored):
    Path("r.md").write_text("mine")
    outcome = cli("report", "--out", "r.md")
    assert (outcome.status, Path("r.md").read_text()) == (2, "mine")
    assert "--force" in outcome.err
    assert cli("report", "--out", "r.md", "--force", "--format", "json").status == 0
    assert json.loads(Path("r.md").read_text())["format_version"] == FORMAT_VERSION


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_a_report_never_replaces_an_experiment(stored, force, monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)
    other = stored_at("figures/ranking.pdf", runs.scored()).path
    before = tree()
    for arguments in (["--out", stored], ["--out", other], ["--figures", "figures"], ["--out", "new.h5"]):
        outcome = cli("report", stored, *arguments, *force)
        assert (outcome.status, outcome.out) == (2, "")
    assert tree() == before


def test_a_report_never_replaces_a_file_that_its_run_was_given():
    tones = runs.write_tones("tones", speakers=2)
    Path("sexes.csv").write_text("speaker,sex\ns0,f\ns1,m\n")
    Path("hum.wav").write_bytes(Path("tones/c0_s0_0.wav").read_bytes())
    files = {"metadata": "sexes.csv", "noise": "hum.wav"}
    featqual.run(features="mfcc", metrics="none", classifiers="hmm", snr=10, **files, **tones)
    before = tree()
    for name in ("sexes.csv", "hum.wav", "tones/c0_s0_0.wav"):
        outcome = cli("report", "--out", name, "--force")
        assert (outcome.status, f"The run read {name}" in outcome.err) == (2, True)
    assert tree() == before


def test_figures_are_all_written_or_none(stored):
    Path("figures").mkdir()
    Path("figures/instances.svg").write_text("mine")
    arguments = ["report", "--figures", "figures", "--figure-format", "svg", "--out", "r.md"]
    before = tree()
    assert cli(*arguments).status == 2
    assert tree() == before
    assert cli(*arguments, "--force").status == 0
    assert {path.stem for path in Path("figures").iterdir()} == {
        "ranking",
        "det",
        "pairs",
        "confusion",
        "instances",
    }


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.h5"], "absent.h5"),
        (["--format", "word"], "markdown"),
        (["--out", "featqual-runs"], "folder"),
        (["--figures", "featqual-runs/run-0.h5"], "--figures"),
        (["--versus", "absent", "--out", "r.csv"], "mine"),
        (["--suspects", "2", "--clips", "--out", "r.md"], "html"),
        (["--suspects", "2", "--clips", "--figures", "figures"], "html"),
    ],
)
def test_bad_usage_is_refused(stored, arguments, cause):
    before = tree()
    outcome = cli("report", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err
    assert tree() == before


def test_an_output_that_is_not_utf8_still_gets_every_label(stored):
    table = process("report", "--classes", PYTHONIOENCODING="ascii")
    assert (table.status, table.err) == (0, "")
    assert r"\u0283" in table.out
    assert "ʃ" in process("report", "--classes", "--format", "markdown", PYTHONIOENCODING="ascii").out


def test_a_terminal_report_imports_nothing_heavy(stored):
    script = "import sys, featqual.cli as c; c.app(['report'], standalone_mode=False); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "h5py" in done.stdout.split()
    assert not {"matplotlib", "jinja2", "pandas", "numba", "scipy"} & set(done.stdout.split())


@pytest.mark.parametrize(
    "command",
    [
        "run --features mfcc:order=8..9+lfcc,plp:kmeans=8 --metric q1,n3,abx,ap,pnmi --classifier dtw,hmm",
        "run --features plp --normaliser its --classifier linear,dtw:templates=2 --metric none --snr clean,0",
        "run --features plp --metric q3 --classifier none --condition reverb,codec --matched",
        "run --features plp --metric n3 --classifier none --split take --where speaker!=s0",
        "run --features plp --metric q3 --train speaker=s0,s1",
        "study --features plp,mfcc --normaliser pool --per-class 6",
    ],
)
def test_each_command_and_kind_of_component_reaches_every_format(command, monkeypatch):
    # Every figure is built, but not rasterised, which would take most of the time.
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)
    done = cli(*command.split(), "--corpus", runs.tones()["corpus"], "--pattern", runs.PATTERN)
    assert (done.status, done.out) == (0, cli("report").out), done.err
    document = json.loads(cli("report", "--format", "json").out)
    asked = ["--pairs", "--classes", "--versus", document["results"][0]["features"]]
    if any("class_accuracy" in each for each in document["results"]):
        asked += ["--per", "speaker", "--suspects", "2"]
    for format in runs.FORMATS:
        outcome = cli("report", "--format", format, *asked)
        assert outcome.status == 0, outcome.err
        assert all(each["measure"].partition(":")[0] in outcome.out for each in document["results"])
    assert cli(*shlex.split(featqual.load(document["path"]).provenance.command)[1:]).status == 0
    assert json.loads(cli("report", "--format", "json").out)["results"] == document["results"]


def test_python_saves_what_the_command_does(stored):
    assert cli("report", "--per", "label", "--out", "a.md").status == 0
    assert report.save(featqual.load(stored), "b.md", per="label") == [Path("b.md")]
    assert Path("a.md").read_bytes() == Path("b.md").read_bytes()
