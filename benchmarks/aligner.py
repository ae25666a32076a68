"""The aligner's speed beside Kaldi's, on one core; and with `--hours N`, its memory on a large corpus."""

import argparse
import os
import re
import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from praatio import textgrid

import featqual
from benchmarks import kaldi_mono
from benchmarks.timing import DATA, Row, measure, race, show

RATE = 16_000


def words_of(path):
    words = textgrid.openTextgrid(str(path), includeEmptyIntervals=False).getTier("words").entries
    return [word for word in words if re.match("[a-z]", word.label)]


def arctic(folder, seconds):
    """A table of its sentences as WAV files, joined until each lasts so long, with its words' times."""
    rows = []
    for speaker in sorted(path for path in (DATA / "arctic").iterdir() if path.is_dir()):
        samples, words, times = np.empty(0), [], []
        for path in sorted(speaker.glob("*.TextGrid")):
            marks = words_of(path)
            words += [re.sub("[^a-z]", "", mark.label) for mark in marks]
            times += [np.add(mark[:2], len(samples) / RATE) for mark in marks]
            samples = np.r_[samples, soundfile.read(path.with_suffix(".flac"))[0]]
            if len(samples) > seconds * RATE:
                rows.append(
                    (f"{folder}/{len(rows):04}.wav", " ".join(words), np.array(times), len(samples) / RATE)
                )
                soundfile.write(rows[-1][0], samples, RATE)
                samples, words, times = np.empty(0), [], []
    return pd.DataFrame(rows, columns=["path", "text", "times", "seconds"])


def near(table, found):
    """The percentage of word boundaries within 50 ms. Those of an utterance that was not aligned are not."""
    hits = sum(np.sum(np.abs(times - table.times[row]) <= 0.05) for row, times in found.items())
    return f"{100 * hits / sum(times.size for times in table.times):.1f} %"


def rows():
    for seconds in (0, 33.5):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            table = arctic(folder, seconds)
            ours = partial(
                featqual.align,
                table[["path", "text"]],
                out=folder / "out",
                force=True,
                cache=False,
                jobs=1,
                progress=False,
            )
            found = {int(path.stem): np.array([word[:2] for word in words_of(path)]) for path in ours().paths}
            (our_time,) = race(ours)
            step = f"training and aligning, {len(table)} utterances of {table.seconds.mean():.0f} s"
            check = f"boundaries within 50 ms: {near(table, found)}"
            yield Row(step, "real time", our_time, table.seconds.sum(), 1000, check)
            if shutil.which("gmm-est"):
                kaldis = {}
                (their_time,) = race(lambda: kaldis.update(kaldi_mono.word_times(folder, table)), repeats=1)  # noqa: B023
                yield Row(
                    step, "Kaldi's monophones", our_time, their_time, 20, f"Kaldi's: {near(table, kaldis)}"
                )


def scale(hours):
    """On links to `librispeech`'s files, under new speakers' names."""
    table = pd.read_csv(DATA / "librispeech" / "manifest.csv")
    seconds = sum(soundfile.info(DATA / "librispeech" / path).duration for path in table.path)
    copies = round(3600 * hours / seconds)
    with tempfile.TemporaryDirectory() as folder:
        for copy in range(copies):
            os.symlink(DATA / "librispeech", f"{folder}/{copy}")
        parts = [
            table.assign(path=f"{n}/" + table.path, speaker=f"{n}-" + table.speaker.astype(str))
            for n in range(copies)
        ]
        pd.concat(parts).to_csv(f"{folder}/manifest.csv", index=False)
        for command in (["run", "--align", "letters", "--classifier", "hmm", "--metric", "none"], ["align"]):
            arguments = "--corpus", f"{folder}/manifest.csv", "--out", f"{folder}/{command[0]}", "--no-cache"
            cost = measure("-m", "featqual", *command, *arguments)
            size = f"{copies * seconds / 3600:.0f} hours"
            print(f"{command[0]}, {size}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float)
    if hours := parser.parse_args().hours:
        scale(hours)
    else:
        show(rows())
