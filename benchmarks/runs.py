"""Whole runs, through the command line and the Python API, with an empty cache."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

import featqual
from benchmarks.pairs import DTW, problexity_seconds, speech
from benchmarks.simulation import design_of
from benchmarks.timing import DATA, Row, race, show
from featqual.execution.workers import threads
from featqual.scoring.evaluation import Evaluation

FEATQUAL = str(Path(sys.executable).with_name("featqual"))
KNN = featqual.create("classifier", "knn")
FOUR_MEASURES = ("--metric", "q3,n3", "--classifier", "hmm,dtw")
FRONT_ENDS = "mfcc,lfcc,mfcc:order=8"


class Shell:
    """Runs programs in a scratch folder, each with an empty cache, and with bytecode as after an install."""

    def __init__(self, folder: str) -> None:
        self.folder, self._numbers = folder, count()

    def __call__(self, *command: object, **environment: str) -> str:
        inherited = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        settings = inherited | {"FEATQUAL_CACHE": f"cache{next(self._numbers)}"} | environment
        words = [str(word) for word in command]
        return subprocess.run(
            words, cwd=self.folder, env=settings, check=True, capture_output=True, text=True
        ).stdout


def whole_runs(shell: Shell) -> Iterator[Row]:
    for jobs in (1, 2):
        peer = partial(
            shell,
            sys.executable,
            Path(__file__).with_name("peer_run.py"),
            DATA / "fsdd",
            OMP_NUM_THREADS=str(jobs),
        )
        arguments = (
            "--corpus",
            "fsdd",
            "--features",
            FRONT_ENDS,
            "--metric",
            "none",
            "--classifier",
            "dtw",
            "--jobs",
            jobs,
            "--format",
            "json",
        )
        ours = partial(shell, FEATQUAL, "run", *arguments)
        errors = [each["value"] for each in json.loads(ours())["results"]], json.loads(peer())
        mine, theirs = (", ".join(f"{100 * each:.1f}" for each in side) for side in errors)
        check = f"errors {mine} % and {theirs} %: its DTW is another quantity, and it gives no intervals"
        yield Row(
            f"a whole run on fsdd, {jobs} thread{'s' * (jobs > 1)}",
            "librosa and dtaidistance",
            *race(ours, peer, repeats=2),
            12,
            check,
        )


def two_threads(shell: Shell) -> Iterator[Row]:
    def from_python(options: dict, jobs: int) -> list:
        return featqual.run(
            **options,
            metrics="q3,n3",
            classifiers="hmm,dtw",
            jobs=jobs,
            cache=False,
            out=Path(shell.folder, "api.h5"),
            force=True,
        ).to_dict()["results"]

    for options in (
        {"corpus": "fsdd"},
        {"corpus": "arabic-digits"},
        {"corpus": "arctic", "per_class": "all"},
    ):
        two, one = (partial(from_python, options, jobs) for jobs in (2, 1))
        same = "equal" if two() == one() else "DIFFERENT"
        yield Row(
            f"two threads, `featqual.run` on {options['corpus']}",
            "one",
            *race(two, one, repeats=2),
            1.7,
            same,
        )
    two, one = (
        partial(shell, FEATQUAL, "run", "--corpus", "arabic-digits", *FOUR_MEASURES, "--jobs", jobs)
        for jobs in (2, 1)
    )
    yield Row(
        "two threads, as a process, on arabic-digits", "one", *race(two, one, repeats=2), 1.7, "as above"
    )


def start_up(shell: Shell) -> Iterator[Row]:
    shell(FEATQUAL, "run", "--corpus", "arctic", "--top", 14)
    imports = partial(shell, sys.executable, "-c", "import typer, rich.table, h5py")
    for command in ("--help", "report"):
        times = race(partial(shell, FEATQUAL, command), imports, repeats=15)
        yield Row(f"`featqual {command}`", "importing typer, rich.table, h5py", *times, 0.5, "")
    (seconds,) = race(partial(shell, FEATQUAL, "run", NUMBA_CACHE_DIR="nothing-compiled"), repeats=1)
    yield Row("the first run, compilation included", "6 s", seconds, 6, 1, "")


def networks(shell: Shell) -> Iterator[Row]:
    run = partial(shell, FEATQUAL, "run", "--corpus", "fsdd", "--per-class", "all", "--metric", "none")
    for front_end in ("mfcc", "fbank:deltas=2", "mfcc:kmeans=500"):
        (seconds,) = race(partial(run, "--classifier", "cnn", "--features", front_end), repeats=2)
        yield Row(f"`cnn` on fsdd, `{front_end}`, as a process", "15 s", seconds, 15, 1, "")


def scoring() -> Iterator[Row]:
    """Tiles, errors and the jackknife, as a run does them."""
    sequences, labels, speakers = speech("fsdd")
    packed, design = featqual.Sequences.pack(sequences), design_of(labels, speakers)
    with threads(1) as workers:
        sides = [
            partial(Evaluation(normaliser, design, workers).outcomes, [component], packed, packed)
            for component, normaliser in ((KNN, featqual.create("normaliser", "pool")), (DTW, None))
        ]
        race(*sides, repeats=1)
        yield Row("n3 with its interval, words", "our dtw", *race(*sides, repeats=9), 20, "another measure")


def study(shell: Shell) -> Iterator[Row]:
    ours = partial(shell, FEATQUAL, "study", "--corpus", "arctic", "--top", 14, "--jobs", 1)
    ours()
    pairs = 2 * 3 * 91 * 100 * 100  # sets, front ends, class pairs, instance pairs
    (seconds,) = race(ours)
    theirs = problexity_seconds(speech("arctic", top=14).sequences)
    yield Row(
        "`featqual study` as a process, per pair",
        "problexity",
        seconds / pairs,
        theirs,
        200,
        "ours includes DTW and features",
    )


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        shell = Shell(folder)
        yield from scoring()
        for part in (study, whole_runs, two_threads, start_up, networks):
            yield from part(shell)


if __name__ == "__main__":
    show(rows())
