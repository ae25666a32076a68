"""Side-by-side timing. Each benchmark module has `rows() -> Iterator[Row]`."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

DATA = Path(
    os.environ.setdefault("FEATQUAL_DATA", str(Path(__file__).resolve().parents[2] / "shared/corpora"))
)
# A child's peak memory starts from its parent's, so a small process starts the one that is measured.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stderr=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_maxrss, usage.ru_utime + usage.ru_stime, file=sys.stderr)
"""


@dataclass(frozen=True)
class Row:
    step: str
    peer: str
    ours: float
    """Seconds."""
    theirs: float
    target: float | None
    """The least `theirs / ours` that is aimed for."""
    check: str
    """How the two sides' answers were compared, and what that showed."""


def race(*sides: Callable[[], object], repeats: int = 3) -> list[float]:
    """Each side's best wall time, taking turns so that a busy machine slows all alike. Warm them first."""
    best = [float("inf")] * len(sides)
    for _ in range(repeats):
        for index, side in enumerate(sides):
            start = time.perf_counter()
            side()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    output: str
    processor_seconds: float


def measure(*arguments: object, python: str = sys.executable, **environment: str) -> Cost:
    """A fresh interpreter's wall time and peak memory."""
    command = [sys.executable, "-S", "-c", LAUNCHER, python, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, check=True)
    seconds, peak, processor_seconds = map(float, done.stderr.split())
    return Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3), done.stdout, processor_seconds)


def show(rows: Iterable[Row]) -> None:
    """Print a Markdown table."""
    print(
        "| step | beside | featqual | peer | ratio | target | same answer? |\n|---|---|--:|--:|--:|--:|---|"
    )
    for row in rows:
        ratio = row.theirs / row.ours
        target = (
            "" if row.target is None else f"{row.target:.3g}×" + (" missed" if ratio < row.target else "")
        )
        times = f"{row.ours:.3g} s | {row.theirs:.3g} s | {ratio:,.{0 if ratio >= 100 else 2}f}×"
        print(f"| {row.step} | {row.peer} | {times} | {target} | {row.check} |", flush=True)
