import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import featqual
from featqual.record.hdf5 import save
from featqual.report import render
from tests.report import made
from tests.support import cli, process


@pytest.fixture
def stored():
    return save(made.experiment(["plp"], ["a", "ʃ"], []), force=False).path


def tree():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_the_newest_run_is_the_default(stored):
    os.utime(stored, (0, 0))
    newer = save(made.experiment(seed=1), force=False)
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
    assert json.loads(Path("r.md").read_text())["format_version"] == 1


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_a_report_never_replaces_an_experiment(stored, force):
    other = save(replace(made.experiment(), path=Path("figures/ranking.pdf")), force=False).path
    before = tree()
    for arguments in (["--out", stored], ["--out", other], ["--figures", "figures"], ["--out", "new.h5"]):
        outcome = cli("report", stored, *arguments, *force)
        assert (outcome.status, outcome.out) == (2, "")
    assert tree() == before


def test_figures_are_all_written_or_none(stored):
    Path("figures").mkdir()
    Path("figures/instances.svg").write_text("mine")
    arguments = ["report", "--figures", "figures", "--figure-format", "svg", "--out", "r.md"]
    before = tree()
    assert cli(*arguments).status == 2
    assert tree() == before
    assert cli(*arguments, "--force").status == 0
    assert {path.stem for path in Path("figures").iterdir()} == {"ranking", "pairs", "confusion", "instances"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.h5"], "absent.h5"),
        (["--format", "word"], "markdown"),
        (["--out", "featqual-runs"], "folder"),
        (["--figures", "featqual-runs/run-0.h5"], "--figures"),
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


def test_a_real_run_is_reported_in_every_format():
    experiment = featqual.run(
        features=["mfcc:order=8..9"],
        metrics=["q3"],
        classifiers=["knn"],
        per_class=12,
        snr="clean,10",
        cache=False,
    )
    assert json.loads(cli("report", "--format", "json").out) == experiment.to_dict()
    for format in ("table", "csv", "markdown", "latex", "html"):
        outcome = cli("report", "--format", format, "--pairs", "--classes")
        assert outcome.status == 0
        assert "synthetic" in outcome.out
        assert "pool" in outcome.out
    assert "pool (implied)" in repr(experiment)
