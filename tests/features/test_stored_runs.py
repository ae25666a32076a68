"""Stored features in a whole run, found by each kind of corpus's own names."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import featqual
from tests.features.material import noise, save_ark

NAMES = [f"{speaker}-{take}" for speaker in ("ann", "bob", "cat") for take in range(4)]
LABELS = ["a", "i"] * 6


def figure(path, measure, **options):
    features = f"precomputed:path={path}:hop=0.01"
    found = featqual.run(features=features, metrics=measure, classifiers="none", out=False, **options)
    return found.to_dict()["results"][0]["value"]


def write(file, lines):
    Path(file).write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize(("shape", "measure"), [((30, 4), "q3"), ((9,), "ap")])
def test_utterances_score_alike_in_any_kaldi_folder(shape, measure):
    generator = np.random.default_rng(0)
    arrays = {name: generator.normal(index % 2, size=shape).astype("f") for index, name in enumerate(NAMES)}
    speakers = [name[:3] for name in NAMES]
    held = [each if each.ndim == 2 else np.stack([each, each]) for each in arrays.values()]
    expected = featqual.score({"held": held}, LABELS, speakers, metrics=measure, classifiers="none")
    expected = pytest.approx(expected.to_dict()["results"][0]["value"], rel=1e-5)

    Path("data").mkdir()
    save_ark("raw.ark", arrays, "data/feats.scp", writer=f"Float{'Matrix' if shape[1:] else 'Vector'}Writer")
    write("data/text", map("{} {}".format, NAMES, LABELS))
    write("data/utt2spk", map("{} {}".format, NAMES, speakers))
    assert figure("data", measure, corpus="data") == expected

    for seed in range(3):
        soundfile.write(f"{seed}.wav", noise(16000, seed), 8000)
    write("data/wav.scp", (f"{speaker} {seed}.wav" for seed, speaker in enumerate(speakers[::4])))
    starts = [0.3 * int(name[-1]) + 0.1 for name in NAMES]
    write("data/segments", (f"{n} {n[:3]} {t:.2f} {t + 0.3:.2f}" for n, t in zip(NAMES, starts, strict=True)))
    assert figure("data", measure, corpus="data") == expected


def test_an_item_file_needs_no_audio():
    Path("feats/deep").mkdir(parents=True)
    items = ["#file onset offset #phone prev-phone next-phone speaker"]
    for speaker in "ann", "bob":
        np.save(f"feats/deep/{speaker}.1.npy", np.repeat([3, 8, 3, 8], 25))
        items += [f"{speaker}.1 {n / 4 + 0.03} {n / 4 + 0.22} {'ai'[n % 2]} b d {speaker}" for n in range(4)]
    write("dev.item", items)
    found = featqual.run(corpus="dev.item", features="precomputed:path=feats:hop=0.01", out=False).to_dict()
    abx = next(row for row in found["results"] if row["measure"].startswith("abx"))
    assert (abx["value"], abx["discrete"]) == (0, True)
