"""Does `tune`'s winner help real recognisers on the confirming speakers, and does it find gains in noise?"""

import math
import tempfile
import time
from pathlib import Path

import numpy as np

import featqual
from benchmarks.timing import DATA
from benchmarks.validity import frames, recogniser_errors, speaker_splits

TRIALS, SHUFFLES = 100, 10


def true_error(front_end, corpus, confirming):
    """Each fold of the confirming speakers is tested, after training on all other speakers."""
    sequences, labels, speakers = frames(front_end, corpus=corpus)
    speakers = np.array(speakers)
    tested, every = np.flatnonzero(np.isin(speakers, confirming)), np.arange(len(labels))
    splits = [
        (np.setdiff1d(every, tested[fold]), tested[fold]) for _, fold in speaker_splits(speakers[tested])
    ]
    return math.sqrt(math.prod(recogniser_errors(sequences, labels, splits, seeds=1).values()))


def gains_on_random_labels():
    """In how many searches the winner is called better than a default, or than chance."""
    files, claims = sorted((DATA / "arabic-digits").rglob("*.flac"))[::3], 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(SHUFFLES):
            labels = np.random.default_rng(seed).permutation([file.parent.name for file in files])
            rows = (
                f"{file},{label},{file.name.split('_')[0]}" for file, label in zip(files, labels, strict=True)
            )
            (manifest := Path(folder, "random.csv")).write_text("\n".join(["path,label,speaker", *rows]))
            claims += bool(featqual.tune(manifest, trials=30, seed=seed, out=False).verdict.best)
    return claims


if __name__ == "__main__":
    print("| corpus | winner | search | `mfcc` | the winner | cut |\n|---|---|--:|--:|--:|--:|")
    for corpus in ("an4", "arabic-digits"):
        start = time.perf_counter()
        tuned = featqual.tune(corpus, trials=TRIALS, out=False).tune
        seconds = time.perf_counter() - start
        plain, best = (true_error(each, corpus, tuned.confirm_speakers) for each in ("mfcc", tuned.best))
        errors = f"{plain:.1%} | {best:.1%} | {1 - best / plain:.0%}"
        print(f"| {corpus} | `{tuned.best}` | {seconds:.0f} s | {errors} |")
    print(f"\nOn random labels, {gains_on_random_labels()} of {SHUFFLES} searches named a leader.")
