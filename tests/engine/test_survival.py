"""Runs that are killed, interrupted, concurrent, or short of disk."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

import featqual
from benchmarks.kills import survive
from tests.engine.tones import figures, flags
from tests.support import COMMAND, ROOT, process

STUCK = """
import pathlib, time
from dataclasses import dataclass
import featqual

@dataclass(frozen=True)
class Stuck(featqual.DistanceClassifier):
    name = "stuck"

    def distance(self, a, b):
        pathlib.Path("started").touch()
        time.sleep(600)

@featqual.hookimpl
def featqual_classifiers():
    return [Stuck]
"""


def start(*arguments, **settings):
    return subprocess.Popen(
        [*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **settings
    )


def test_kills_damage_nothing(tones, tmp_path):
    assert survive([*flags(tones), "--features", "mfcc:order=5..13"], tmp_path / "kills", kills=2) == []


def test_an_interrupt_does_not_wait_for_running_tasks(tones):
    Path("stuck.py").write_text(STUCK)
    child = start(
        "run",
        *flags(tones),
        "--plugin",
        "stuck.py",
        "--classifier",
        "stuck",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        while not Path("started").exists() and child.poll() is None:
            time.sleep(0.05)
        child.send_signal(signal.SIGINT)
        _, errors = child.communicate(timeout=60)
    finally:
        child.kill()
    assert (child.returncode, errors.strip()) == (130, "Interrupted.")
    assert not Path("featqual-runs").exists()


def test_runs_at_once_share_a_cache_and_a_folder(tones):
    children = [start("run", *flags(tones), "--format", "json") for _ in range(3)]
    documents = [json.loads(child.communicate()[0]) for child in children]
    assert len({document["path"] for document in documents}) == 3
    assert [figures(document) for document in documents] == [figures(featqual.run(cache=False, **tones))] * 3


def test_a_full_disk_leaves_the_earlier_result_whole(tones):
    earlier = featqual.run(out="kept.h5", **tones).to_dict()
    child = start(
        "run",
        *flags(tones),
        "--seed",
        "1",
        "--out",
        "kept.h5",
        "--force",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    _, errors = child.communicate()
    assert (child.returncode, errors.count("\n")) == (1, 1)
    assert "Cannot write kept.h5" in errors
    assert featqual.load("kept.h5").to_dict() == earlier
    assert sorted(path.name for path in Path().iterdir()) == ["kept.h5", "tones"]


def test_a_cache_that_cannot_be_written_is_done_without(tones):
    Path("file").touch()
    done = process("run", *flags(tones), "--format", "json", FEATQUAL_CACHE="file/cache")
    assert figures(json.loads(done.out)) == figures(featqual.run(**tones))


def test_a_read_only_install_and_home(tmp_path):
    as_root = os.geteuid() == 0
    if as_root and not shutil.which("setpriv"):
        pytest.skip("root ignores permissions, and setpriv is not here to change that")
    frozen = tmp_path / "frozen"
    for package in (ROOT / "featqual", *(ROOT / "plugins").glob("featqual_*")):
        shutil.copytree(package, frozen / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "corpora.toml", frozen)
    before = sorted([frozen, *frozen.rglob("*")])
    for path in before:
        path.chmod(0o555)
    obey = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if as_root else []
    done = subprocess.run(
        [*obey, *COMMAND, "run", "--features", "plp", "--format", "json"],
        env={"PATH": os.environ["PATH"], "HOME": str(frozen), "PYTHONPATH": str(frozen), "NUMBA_OPT": "0"},
        capture_output=True,
        text=True,
    )
    for path in before:
        path.chmod(0o755)
    assert done.stderr == ""
    assert sorted([frozen, *frozen.rglob("*")]) == before
    expected = [each["value"] for each in figures(featqual.run("demo", "plp"))]
    assert [each["value"] for each in figures(json.loads(done.stdout))] == pytest.approx(expected)
