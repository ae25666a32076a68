"""Changes to a corpus that must change neither its sample nor its figures."""

import random
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import featqual
from tests.corpus.helpers import RATE, sample, sound, texts, write

SPEAKERS, SLOTS = ("ann", "bob", "cat"), 12
quick = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=4)
seeds = st.integers(0, 2**16)


def speech(speaker):
    """Vowel-like tones of a tenth of a second, with a pause before every third: the labels and samples."""
    generator = np.random.default_rng(list(speaker.encode()))
    labels = ["sil" if slot % 4 == 0 else "aiu"[(slot + slot // 4) % 3] for slot in range(SLOTS)]
    time = np.arange(RATE // 10) / RATE
    pitches = [
        {"sil": 0, "a": 700, "i": 800, "u": 900}[label] * generator.uniform(0.9, 1.1) for label in labels
    ]
    tones = [
        0.1 * np.sin(2 * np.pi * pitch * time) + generator.normal(0, 0.1, len(time)) for pitch in pitches
    ]
    return labels, np.concatenate(tones)


def corpus(file=lambda speaker, part: f"{speaker}{part}", name=str, cut=0, order=None):
    """A manifest of each speaker's recording, which is cut in two in the middle of the slot `cut`."""
    folder, lines = Path(tempfile.mkdtemp(dir=".")), []
    for speaker in SPEAKERS:
        labels, audio = speech(speaker)
        parts = [(0, cut + 0.5), (cut + 0.5, SLOTS)] if cut else [(0, SLOTS)]
        for part, (first, last) in enumerate(parts):
            path = f"{file(speaker, part)}.wav"
            sound(folder / path, audio[round(first * RATE / 10) : round(last * RATE / 10)])
            for slot, label in enumerate(labels):
                shown = label if label == "sil" else name(label)
                if first <= slot <= last - 1:
                    lines.append(f"{path},{shown},{name(speaker)},{(slot - first) / 10},0.1\n")
    if order:
        order.shuffle(lines)
    return write(folder / "m.csv", "path,label,speaker,start,duration\n" + "".join(lines))


def figures(manifest):
    run = featqual.run(manifest, "mfcc", "q3", "dtw", cache=False, jobs=1, out="run.h5", force=True)
    return [row["value"] for row in run.to_dict()["results"]]


@quick
@given(seeds)
def test_the_order_of_rows_changes_no_sample(seed):
    plain, shuffled = (
        sample(corpus=corpus(order=order), per_class=4, seed=seed) for order in (None, random.Random(seed))
    )
    assert all(texts(plain, name) == texts(shuffled, name) for name in plain.instances)


@quick
@given(seeds)
def test_the_names_of_files_speakers_and_classes_change_no_figure(seed):
    def scrambled(*texts):
        return f"x{random.Random(f'{seed}{texts}').getrandbits(32):x}"

    assert figures(corpus(file=scrambled, name=scrambled)) == pytest.approx(figures(corpus()), abs=1e-6)


@pytest.mark.parametrize("cut", [4, 8])
def test_cutting_a_recording_in_a_pause_changes_no_instance_and_no_figure(cut):
    whole, halves = corpus(), corpus(cut=cut)
    for name in ("label", "speaker", "previous", "next", "duration"):
        assert texts(sample(corpus=halves, per_class=5), name) == texts(
            sample(corpus=whole, per_class=5), name
        )
    assert figures(halves) == pytest.approx(figures(whole), abs=0.01)


def test_a_filter_gives_the_sample_of_a_corpus_that_holds_nothing_else():
    manifest = Path(corpus())
    filtered = sample(corpus=manifest, where="speaker!=bob", per_class=3)
    write(manifest, "".join(line for line in manifest.read_text().splitlines(True) if "bob" not in line))
    assert texts(filtered, "id") == texts(sample(corpus=manifest, per_class=3), "id")
