"""The band that is heard of audio at a high rate."""

from pathlib import Path

import numpy as np
import pytest
import soxr

import featqual
from featqual.components import recording as recording_module
from featqual.corpus.check.band import high_share
from featqual.corpus.check.track import Track
from tests.audio.made import RATE, corpus, decibels, wav, word
from tests.corpus.helpers import noise, sample

HIGH = 48_000
NAMES = ["mfcc", "lfcc", "plp", "rasta-plp", "fbank", "cepstrum", "lpcc", "gfcc"]


def tone(hertz, seconds=0.2):
    return np.sin(2 * np.pi * hertz * np.arange(round(seconds * HIGH)) / HIGH).astype(np.float32)


def system(text):
    return featqual.create("features", text)


def recording(speech_rate):
    audio = noise(1, rate=HIGH).astype(np.float32)
    return featqual.Recording("a", Path("a"), HIGH, 0.1, audio.copy, audio, speech_rate=speech_rate)


def stored(hertz=None):
    """Noise up to 8 kHz, at 48 kHz. Class b has a louder tone too, if one is given."""

    def write(path, _):
        samples = soxr.resample(noise(path, 0.2, 16_000), 16_000, HIGH) / 4
        wav(path, samples + tone(hertz) / 8 if hertz and "/b_" in path else samples, HIGH)

    return corpus(write=write, takes=2)


@pytest.mark.parametrize(
    ("samples", "rate", "share"),
    [
        (tone(1000) + 2 * tone(12_000), HIGH, 0.8),
        (tone(7000), HIGH, 0),
        (tone(9000) + 5, HIGH, 1),
        (tone(9000, 0.005), HIGH, 1),
        (tone(1000) + tone(9000) + 2 * tone(20_000), 24_000, 0.5),
        (tone(9000), 16_000, 0),
    ],
)
def test_the_share_of_energy_above_8_khz(samples, rate, share):
    assert high_share(samples, Track(None, "", None, HIGH, rate)) == pytest.approx(share, abs=0.01)


@pytest.mark.parametrize("name", NAMES)
def test_spectra_hear_at_most_16_khz(name):
    audio = recording(None).audio
    frames, expected = (
        system(name).extract(audio, HIGH),
        system(name).extract(soxr.resample(audio, HIGH, 16_000), 16_000),
    )
    assert (frames.values == expected.values).all() and (frames.times == expected.times).all()


@pytest.mark.parametrize(
    ("text", "speech_rate", "heard"),
    [
        ("plp", 16_000, 16_000),
        ("plp", None, HIGH),
        ("mfcc:high=8000", 16_000, 16_000),
        ("mfcc:high=8001", 16_000, HIGH),
        ("lfcc:low=9000", 16_000, HIGH),
        ("plp:max_rate=8000", None, 8000),
    ],
)
def test_a_prepared_system_says_what_it_hears(text, speech_rate, heard):
    prepared = system(text).prepare([recording(speech_rate)])
    assert f"max_rate={heard}" in prepared.notation()
    hears_tone = prepared.extract(recording(None).audio + 9 * tone(11_000, 0.1), HIGH).values[4]
    change = np.abs(hears_tone - prepared.extract(recording(None).audio, HIGH).values[4]).max()
    assert (change > 0.01) == (heard == HIGH)


def test_audio_is_resampled_once_for_all_systems(monkeypatch):
    calls = []
    resample = recording_module.resample
    monkeypatch.setattr(recording_module, "resample", lambda *given: calls.append(1) or resample(*given))
    heard = recording(16_000)
    for name in ("mfcc", "plp"):
        each = system(name).prepare([heard])
        type(each).extract_all([each, each], heard)
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("hertz", "typed", "heard", "words"),
    [
        (None, None, 16_000, "hear the audio at 16 kHz"),
        (3000, None, 16_000, "hear the audio at 16 kHz"),
        (None, HIGH, HIGH, "the whole band, up to 24 kHz"),
        (12_000, None, HIGH, "Over half the energy of b lies above 8 kHz"),
    ],
)
def test_a_run_keeps_the_whole_band_only_where_it_is_wanted(hertz, typed, heard, words):
    experiment = featqual.run(
        **stored(hertz), rate=typed, features="lfcc", metrics="q3", classifiers=[], cache=False, out=False
    )
    assert f"max_rate={heard}" in experiment.provenance.components["features"]["lfcc"]
    assert words in " ".join(experiment.to_dict()["notes"])


def test_noise_is_at_its_ratio_within_the_band_of_speech():
    audio = tone(500, 1)
    for speech_rate, ratio in (16_000, 10), (None, 10 + 10 * np.log10(3 / 0.95)):
        context = featqual.ConditionContext(np.random.default_rng(0), np.empty((0, 2)), speech_rate)
        added = featqual.create("condition", "noise:snr=10").apply(audio, HIGH, context) - audio
        assert decibels(audio, soxr.resample(added, HIGH, 16_000)) == pytest.approx(ratio, abs=0.2)


def test_an_offset_in_a_file_of_noise_does_not_count_as_noise():
    wav("n", noise(1, 1) / 10 + 0.25)
    audio = word("a").astype(np.float32)
    context = featqual.ConditionContext(np.random.default_rng(0), np.empty((0, 2)))
    added = featqual.create("condition", "noise:snr=10:path=n.wav").apply(audio, RATE, context) - audio
    assert decibels(audio, added - added.mean()) == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize(("made", "kept"), [(8000, 16_000), (8000, HIGH), (11_025, 44_100)])
def test_an_empty_band_gets_a_caution_that_names_the_rate(made, kept):
    options = corpus(write=lambda path, _: wav(path, soxr.resample(noise(path, 0.2, made), made, kept), kept))
    (caution,) = sample(**options).cautions
    assert f"--rate {made}." in caution
    assert not sample(**options, rate=made).cautions


def test_a_spectrum_that_only_slopes_gets_no_caution():
    options = corpus(write=lambda path, _: wav(path, word(path[2:], rate=16_000), 16_000))
    assert not sample(**options).cautions
