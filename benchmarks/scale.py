"""Time and peak memory of large runs: many instances, many classes, many speakers.

python -m benchmarks.scale [instances] [classes] [speakers]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.timing import measure

RATE, SECONDS, PER_FILE = 8000, 0.08, 100


def write_corpus(folder: Path, instances: int, classes: int, speakers: int) -> Path:
    """A manifest of short stretches of noise, with classes of one size. Time depends little on the sound."""
    random, rows = np.random.default_rng(0), ["path,label,speaker,start,end"]
    for file in range(instances // PER_FILE):
        soundfile.write(
            folder / f"{file}.wav", random.uniform(-0.5, 0.5, round(PER_FILE * RATE * SECONDS)), RATE
        )
    for number in range(instances):
        file, place = divmod(number, PER_FILE)
        names = f"c{number * classes // instances},s{number % speakers:04}"
        rows.append(f"{file}.wav,{names},{SECONDS * place:.2f},{SECONDS * (place + 1):.2f}")
    (folder / "corpus.csv").write_text("\n".join(rows))
    return folder / "corpus.csv"


def row(title: str, folder: Path, *arguments: object, beyond: float = 0.0) -> float:
    """`beyond` is the time that a run takes with next to no pairs. With no title, nothing is printed."""
    out = folder / "out.h5"
    cost = measure("-m", "featqual", *arguments, "--no-cache", "--out", out, "--force", "--format", "json")
    count = json.loads(cost.output)["corpus"]["instances"]
    per_pair = f"{2e9 * (cost.seconds - beyond) / (count * (count - 1)):.0f} ns" if beyond else ""
    if title:
        times = f"{cost.seconds:.1f} s | {cost.processor_seconds:.1f} s | {per_pair}"
        sizes = f"{cost.megabytes:.0f} MB | {out.stat().st_size / 1e6:.0f} MB"
        print(f"| {title} | {count:,} | {times} | {sizes} |", flush=True)
    return cost.seconds


def mfcc(corpus: object, *options: object) -> tuple[object, ...]:
    measures = options or ("--metric", "q3,n3", "--classifier", "hmm,dtw")
    return "run", "--corpus", corpus, "--features", "mfcc", *measures, "--per-class"


def instances(folder: Path) -> None:
    phones = mfcc("arctic")
    start_up = min(row("", folder, *phones, 8) for _ in range(3))
    for per_class in (33, 115, "all"):
        row(f"arctic, mfcc; `--per-class {per_class}`", folder, *phones, per_class, beyond=start_up)
    for size in (10_000, 100_000):
        n3 = mfcc(write_corpus(folder, size, 39, 100), "--metric", "n3", "--classifier", "none")
        start_up = min(row("", folder, *n3, 4) for _ in range(2))
        row("noise, mfcc; n3", folder, *n3, "all", beyond=start_up)
    for title in ("", "`study --corpus arctic --top 14` (two sets)"):
        row(title, folder, "study", "--corpus", "arctic", "--top", 14)


def classes(folder: Path) -> None:
    row("noise, mfcc; 3,000 classes of 4", folder, *mfcc(write_corpus(folder, 12_000, 3000, 4)), "all")


def speakers(folder: Path) -> None:
    for count in (20, 2000):
        run = mfcc(write_corpus(folder, 6000, 300, count))
        row(f"noise, mfcc; 300 classes, {count:,} speakers", folder, *run, "all")


if __name__ == "__main__":
    shapes = {each.__name__: each for each in (instances, classes, speakers)}
    print("| run | instances | time | processor time | a pair, beyond start-up | peak memory | file |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        row("", Path(scratch), *mfcc("demo"), 4)  # compiles whatever is not yet compiled
        for name in sys.argv[1:] or shapes:
            shapes[name](Path(scratch))
