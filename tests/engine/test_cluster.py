"""A real scheduler and two worker processes, on loopback."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.engine.tones import figures, flags
from tests.support import cli, process
from tests.transcripts.made import manifest

distributed = pytest.importorskip("distributed")

PLUGIN = '''
import os, signal
from dataclasses import dataclass
import featqual

@dataclass(frozen=True)
class Fatal(featqual.DistanceClassifier):
    """Kills the first process to claim the file that VICTIM names."""

    name = "fatal"

    def distance(self, a, b):
        if os.path.exists(os.environ.get("VICTIM", "")):
            os.remove(os.environ["VICTIM"])
            os.kill(os.getpid(), signal.SIGKILL)
        return abs(a.mean() - b.mean())

@featqual.hookimpl
def featqual_classifiers():
    return [Fatal]
'''
GRID = [
    "--features",
    "mfcc:deltas=1:cmvn=speaker,plp",
    "--metric",
    "q3,n3,abx",
    "--snr",
    "clean,5",
    "--no-cache",
    "--format",
    "json",
]


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and the workers' processes."""
    folder = tmp_path / "cluster"
    folder.mkdir()

    def dask(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        environment = os.environ | {"VICTIM": str(tmp_path / "victim")}
        return subprocess.Popen(
            [*command, "--scheduler-file", "at.json"], cwd=folder, env=environment, stderr=subprocess.DEVNULL
        )

    children = [
        dask("scheduler", "--port", "0"),
        *(dask("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)),
    ]
    try:
        deadline = time.monotonic() + 120
        while not (folder / "at.json").exists():
            assert time.monotonic() < deadline
            time.sleep(0.1)
        with distributed.Client(
            scheduler_file=folder / "at.json", timeout=120, set_as_default=False
        ) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, children[1:]
    finally:
        for child in children:
            child.kill()
            child.wait()


def results(*arguments):
    done = (process if "--scheduler" in arguments else cli)("run", *arguments)
    assert done.status == 0, done.err
    return figures(json.loads(done.out))


def test_a_cluster_gives_the_local_figures_though_a_worker_dies(cluster, tones):
    address, workers = cluster
    Path("fatal.py").write_text(PLUGIN)
    Path("victim").touch()
    arguments = [
        *flags(tones),
        *GRID,
        "--plugin",
        "fatal.py",
        "--classifier",
        "dtw,fatal,linear,knn:templates=2",
    ]
    assert results(*arguments) == results(*arguments, "--scheduler", address)
    assert sorted(worker.poll() or 0 for worker in workers) == [-9, 0]


def test_a_worker_that_lacks_a_plugin_is_named_before_any_work(cluster, tones):
    record = Path("site/mine-1.dist-info")
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[featqual]\nmine = only_here\n")
    Path("site/only_here.py").write_text(PLUGIN)
    done = process(
        "run", *flags(tones), "--classifier", "fatal", "--scheduler", cluster[0], PYTHONPATH="site"
    )
    assert done.status == 2
    assert "The worker tcp://127.0.0.1:" in done.err
    assert "lacks only_here" in done.err
    assert not Path("featqual-runs").exists()


def test_a_local_cluster_aligns_and_trains_as_threads_do():
    arguments = [
        *("--corpus", manifest(), "--top", "3", "--per-class", "12"),
        "--features",
        "plp",
        "--normaliser",
        "nnts:steps=50",
        "--folds",
        "2",
        "--no-cache",
        "--format",
        "json",
    ]
    # Threads go first, so that the loops are compiled once and not by each worker.
    assert results(*arguments) == results(*arguments, "--scheduler", "local", "--jobs", "2")
