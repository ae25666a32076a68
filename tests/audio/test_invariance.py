"""Changes to a corpus's files that must change no figure."""

import tempfile

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

import featqual
from tests.audio.made import RATE, corpus, encode, names, wav, word
from tests.corpus.helpers import noise, sample, sound, words, write


def figures(features=("mfcc", "plp:cmvn=recording:deltas=1"), **options):
    conditions = ["clean", "reverb+noise:snr=10"]
    run = featqual.run(
        features=features,
        metrics=["q3"],
        classifiers=[],
        conditions=conditions,
        cache=False,
        out=False,
        **options,
    )
    return np.array([row["value"] for row in run.to_dict()["results"]])


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return figures(**corpus(str(tmp_path_factory.mktemp("plain"))))


def saved(path, samples, rng):
    """With a gain, padding, channels and a container of its own, under the same name."""
    before, after = (np.zeros(rng.choice([0, 400, 3333])) for _ in range(2))
    samples = np.r_[before, samples * rng.choice([0.01, 1, 3]), after]
    channels = np.outer(samples, [[1], [1, 1], [1, -1], [0, 1], [-0.5, 1], [1, 1, -1, -1]][rng.integers(6)])
    sound(f"{path}.wav", channels, subtype="FLOAT", format=rng.choice(["WAV", "AIFF", "CAF", "W64"]))


@settings(max_examples=4)
@given(seed=st.integers(0, 1000))
def test_gain_padding_channels_and_container(plain, seed):
    rng = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        changed = figures(**corpus(folder, lambda path, samples: saved(path, samples, rng)))
    assert changed == pytest.approx(plain, rel=1e-3)


def test_a_lossless_stream_in_another_container(plain):
    options = corpus(write=lambda path, x: encode(f"{path}.wav", x, "matroska", "flac", piped=True))
    assert figures(**options) == pytest.approx(plain, rel=1e-5)


def test_a_higher_rate(plain):
    options = corpus(write=lambda path, x: wav(path, soxr.resample(x, RATE, 22_050), 22_050, subtype="FLOAT"))
    assert figures(**options, rate=RATE) == pytest.approx(plain, rel=0.05)


def test_padding_before_timed_labels():
    def padded(zeros):
        rows = ["path,label,speaker,start,end"]
        for speaker in ("ann", "bob"):
            words = names(speakers=[speaker])
            wav(f"{zeros}/{speaker}", np.concatenate([np.zeros(zeros), *map(word, words), np.zeros(zeros)]))
            for place, name in enumerate(words):
                start = zeros / RATE + 0.4 * place
                rows.append(f"{speaker}.wav,{name[0]},{speaker},{start + 0.1},{start + 0.3}")
        return figures(corpus=write(f"{zeros}/m.csv", "\n".join(rows)))

    assert padded(5555) == pytest.approx(padded(0), rel=1e-6)


def test_integers_that_were_saved_as_floats_are_heard_at_their_true_level():
    options = words()
    plain = sample(**options).recordings
    for name, scale in (("a_ann_0.wav", 2**15), ("b_bob_1.wav", 2**31)):
        sound(f"c/{name}", noise(f"c/{name}") * scale, subtype="FLOAT")
    found = sample(**options)
    assert "2 recordings lie far over full scale" in found.notes[-1]
    for name, recording in found.recordings.items():
        np.testing.assert_allclose([recording.audio, recording.load()], [plain[name].audio] * 2, atol=1e-7)
