"""The tutorial and the example package, installed as packages of their own and run as a user would."""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import featqual
from tests.support import ROOT, process


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def install(project, target):
    """Into a folder of its own, which leaves the environment as it is."""
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", target]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, project], check=True)
    return {"PYTHONPATH": str(target)}


def results(outcome):
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)["results"]


TUTORIAL = ROOT / "docs/plugins.md"
LOUDNESS, ITS_TESTS, NOTEBOOK = blocks(TUTORIAL, "python")


def test_the_tutorial_from_one_file_to_an_installed_package(tmp_path_factory):
    Path("loudness.py").write_text(LOUDNESS)
    Path("test_loudness.py").write_text(ITS_TESTS)
    Path("pyproject.toml").write_text(*blocks(TUTORIAL, "toml"))
    environment = {}
    for line in "".join(blocks(TUTORIAL, "console")).splitlines():
        program, *arguments = shlex.split(line.removeprefix("$ "))
        if program == "pip":
            environment = install(arguments[1], tmp_path_factory.mktemp("site"))
            Path("loudness.py").unlink()
            continue
        command = [sys.executable, "-m", program, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
        assert done.returncode == 0, line + done.stdout + done.stderr
        assert "loudness" in done.stdout
    assert "20 passed" in done.stdout


def test_the_notebook_example():
    Path("notebook.py").write_text(NOTEBOOK)
    cells = runpy.run_path("notebook.py", run_name="__main__")
    rows = cells["experiment"].to_dict()["results"]
    values = {row["measure"]: row["value"] for row in rows if row["features"] == "plp"}
    assert 0 < values["gap"] < values["gap:norm=1"]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    project = shutil.copytree(ROOT / "examples", tmp_path_factory.mktemp("source") / "examples")
    return install(project, tmp_path_factory.mktemp("site"))


@pytest.fixture
def takes():
    """Low and high tones in noise from five speakers, listed in the example's format."""
    rng = np.random.default_rng(0)
    lines = []
    for index in range(40):
        label, speaker = ("low", "high")[index % 2], f"s{index // 8}"
        phase = 2 * np.pi * {"low": 400, "high": 2600}[label] * np.arange(rng.integers(900, 2000)) / 8000
        soundfile.write(f"{index}.wav", 0.5 * np.sin(phase) + 0.01 * rng.standard_normal(len(phase)), 8000)
        lines.append(f"{index}.wav | {label} | {speaker}\n")
    Path("tones.takes").write_text("".join(lines))
    return "tones.takes"


def test_the_hooks_work_from_an_installed_package(example, takes):
    grid = "--features bands:count=6..7 --metric fisher --normaliser none,nearest"
    grid += " --classifier hausdorff:k=2:templates=3 --jobs 2 --format json"
    rows = results(process("run", "--corpus", takes, "--reader", "takes", *grid.split(), **example))
    assert len(rows) == 8
    assert {row["features"] for row in rows} == {"bands:count=6", "bands:count=7"}
    for row in rows:
        if row["measure"] == "fisher":
            assert 1 < row["low"] < row["value"] < row["high"]
        else:
            assert (row["value"], row["multiclass_error"]) == (0, 0)


def test_the_example_conforms(example, takes):
    checked = process("plugins", "check", "featqual-example", "--corpus", takes, **example)
    assert (checked.status, checked.out.splitlines()[-1]) == (0, "Checks: 55 passed.")


def test_the_commands_in_the_examples_readme(example):
    _, *lines = "".join(blocks(ROOT / "examples/README.md", "console")).splitlines()
    for line in lines:
        done = process(*shlex.split(line)[2:], **example)
        assert done.status == 0, done.err
        assert "hausdorff" in done.out or "dropouts" in done.out


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import absent_module", "No module named 'absent_module'"),
        (LOUDNESS.replace('"loudness"', '"mfcc"'), "'mfcc' is taken by featqual_cepstra"),
        (LOUDNESS.replace("def featqual_feature_systems", "def featqual_features"), "is not a hook"),
    ],
    ids=["import", "clash", "misspelt"],
)
def test_a_broken_installed_plugin_leaves_the_rest_working(source, reason):
    record = Path("site/aaa-1.0.dist-info")
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: aaa\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[featqual]\naaa = aaa\n")
    Path("site/aaa.py").write_text(source)
    site = {"PYTHONPATH": str(Path("site").resolve())}

    [problem] = json.loads(process("plugins", "--format", "json", **site).out)["problems"]
    assert problem["plugin"] == "aaa"
    assert reason in problem["reason"]
    if "mfcc" in reason:  # the one fault that could change a built-in's figures
        run = "run --features mfcc --metric n3 --classifier none --per-class 8 --format json"
        expected = featqual.run(features="mfcc", metrics="n3", classifiers="none", per_class=8, cache=False)
        assert results(process(*run.split(), **site)) == expected.to_dict()["results"]
    unknown = process("run", "--features", "loudness", **site)
    assert unknown.status == 2
    assert "Plugins with problems: aaa" in unknown.err
