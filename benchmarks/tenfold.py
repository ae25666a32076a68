"""Time and memory of the judge, conditions, units and `tune`: at the usual size, at ten times it, on Dask."""

import json
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.timing import measure

CLASSES, TAKES, RATE, SECONDS = 10, 5, 16000, 0.5
JUDGE = "--metric", "none", "--classifier", "hmm"
RUNS = {
    "`hmm`, three front ends": ("run", *JUDGE),
    "the same under `clean,telephone,reverb+noise:snr=10`": (
        "run",
        *JUDGE,
        "--condition",
        "clean,telephone,reverb+noise:snr=10",
    ),
    "`mfcc:kmeans=500`, with `hmm` and the metrics of units": (
        "run",
        "--features",
        "mfcc:kmeans=500",
        "--metric",
        "pnmi,purity,bitrate",
        "--classifier",
        "hmm",
    ),
    "`tune`, 30 trials": ("tune", "--trials", 30),
}


def write_corpus(folder: Path, speakers: int) -> Path:
    """Noisy glides, in one recording for each speaker and take."""
    random, rows, times = (
        np.random.default_rng(0),
        ["path,label,speaker,start,end"],
        np.arange(RATE * SECONDS) / RATE,
    )
    folder.mkdir()
    for speaker, take in np.ndindex(speakers, TAKES):
        pitches = 300 * 1.2 ** np.arange(CLASSES) * random.uniform(0.85, 1.15, CLASSES)
        words = 0.1 * np.sin(2 * np.pi * pitches[:, None] * (times + times**2)).ravel()
        soundfile.write(folder / f"{speaker}_{take}.wav", words + random.normal(0, 0.1, len(words)), RATE)
        rows += [
            f"{speaker}_{take}.wav,c{each},s{speaker},{each * SECONDS},{(each + 1) * SECONDS}"
            for each in range(CLASSES)
        ]
    (folder / "corpus.csv").write_text("\n".join(rows))
    return folder / "corpus.csv"


if __name__ == "__main__":
    print("| run | 1,000 instances | 10,000 | 1,000, on `--scheduler local` |\n|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        usual, large = (write_corpus(Path(scratch, str(speakers)), speakers) for speakers in (20, 200))
        common = (
            "--per-class",
            "all",
            "--no-cache",
            "--out",
            Path(scratch, "out.h5"),
            "--force",
            "--format",
            "json",
        )
        for title, arguments in RUNS.items():
            *costs, spread = (
                measure("-m", "featqual", *arguments, *common, "--corpus", *more)
                for more in ([usual], [usual], [large], [usual, "--scheduler", "local"])
            )
            same = json.loads(spread.output)["results"] == json.loads(costs[1].output)["results"]
            cells = (
                f"{each.seconds:.1f} s, {each.megabytes:,.0f} MB |" for each in costs[1:]
            )  # the first compiles
            print(
                f"| {title} |",
                *cells,
                f"{spread.seconds:.1f} s, {'equal' if same else 'DIFFERENT'} |",
                flush=True,
            )
