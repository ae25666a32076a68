"""Decoding at scale: one recording of three hours, the search for copies, and each condition's speed.

`python -m benchmarks.audio [HOURS]` prints three tables.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import featqual
from benchmarks.timing import DATA, measure
from featqual.corpus.check import fingerprints
from featqual.reading import read_audio

RATE, INSTANCES = 44_100, 400
CONDITIONS = ("noise", "telephone", "reverb", "codec:format=opus", "codec:format=mp3", "codec:format=aac")


def long_recording(folder: Path, hours: float) -> Path:
    """Spoken digits, far apart, in quiet noise."""
    rng, seconds = np.random.default_rng(0), hours * 3600 / INSTANCES
    takes = rng.permutation(sorted((DATA / "fsdd/recordings").glob("*.wav")))[:INSTANCES]
    rows = ["path,label,speaker,start,end"]
    with soundfile.SoundFile(folder / "long.wav", "w", RATE, 1) as file:
        for place, take in enumerate(takes):
            word, stretch = read_audio(take, RATE), 3e-4 * rng.standard_normal(round(seconds * RATE), "f4")
            stretch[: len(word)] += word
            file.write(stretch)
            label, speaker, _ = take.stem.split("_")
            rows.append(f"long.wav,{label},{speaker},{place * seconds},{place * seconds + len(word) / RATE}")
    (folder / "long.csv").write_text("\n".join(rows))
    return folder / "long.csv"


def long_runs(hours: float) -> None:
    print(
        f"| {INSTANCES} instances in {hours:g} hours at 44.1 kHz | processor time | memory |\n|---|--:|--:|"
    )
    with tempfile.TemporaryDirectory() as folder:
        run = (
            "-m",
            "featqual",
            "run",
            "--corpus",
            long_recording(Path(folder), hours),
            "--no-cache",
            "--force",
        )
        for options in ((), ("--rate", "16000", "--condition", "clean,reverb+noise:snr=10")):
            cost = measure(*run, "--jobs", 2, "--out", Path(folder, "run.h5"), *options)
            name = " ".join(options) or "the default run"
            print(f"| {name} | {cost.processor_seconds:.1f} s | {cost.megabytes:.0f} MB |", flush=True)


def copy_search() -> None:
    print("\n| instances, a hundredth of them copies | for each | copies found |\n|--:|--:|--:|")
    rng = np.random.default_rng(0)
    for count in (1000, 10_000, 100_000):
        made, copies = (
            (100 * rng.standard_normal((count, 2 * fingerprints.BINS), "f4")).astype("f2"),
            count // 100,
        )
        made[-copies:] = made[:copies] + 30 * rng.standard_normal(made[:copies].shape)
        start = time.process_time()
        found = (
            fingerprints.likeness(made, fingerprints.candidates(made, np.less)) > fingerprints.LIKELY
        ).sum()
        print(f"| {count:,} | {(time.process_time() - start) / count * 1e6:.0f} µs | {found / copies:.0%} |")


def conditions() -> None:
    print("\n| condition, on sentences at 16 kHz | times faster than real time |\n|---|--:|")
    sentences = [read_audio(path, 16_000) for path in sorted((DATA / "arctic/slt").glob("*.flac"))[:20]]
    context = featqual.ConditionContext(np.random.default_rng(0), np.empty((0, 2)))
    for name in CONDITIONS:
        condition = featqual.create("condition", name)
        condition.apply(sentences[0], 16_000, context)
        start = time.process_time()
        seconds = sum(len(condition.apply(each, 16_000, context)) for each in sentences) / 16_000
        print(f"| {name} | {seconds / (time.process_time() - start):,.0f} |")


if __name__ == "__main__":
    long_runs(float(sys.argv[1]) if sys.argv[1:] else 3)
    copy_search()
    conditions()
