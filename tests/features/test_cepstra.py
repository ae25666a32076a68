"""The kernel's numbers, against plain equations, recorded values and other libraries."""

import json

import numpy as np
import pytest
from featqual_cepstra import banks
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests.features import plain
from tests.features.material import noise, speech, system
from tests.support import shared

every_system = pytest.mark.parametrize("name", plain.SYSTEMS)


def assert_follows_equations(name, audio, rate, **options):
    frames = system(name, max_rate=rate, **options).extract(audio, rate)
    assert (frames.values.dtype, frames.times.dtype) == (np.float32, np.float64)
    assert_allclose(frames.values, plain.SYSTEMS[name](audio, rate, **options), rtol=1e-6, atol=1e-5)


@pytest.mark.parametrize("rate", [8000, 11025, 16000])
@pytest.mark.parametrize("name", ["mfcc", "lfcc", "plp"])
def test_matches_a_separate_implementation(name, rate):
    expected = json.loads(shared("expected", "values.json").read_text())["second_frame"][str(rate)][name]
    n = np.arange(1000)
    signal = (7 * n**2 + 13 * n) % 1009 / 1009 - 0.5
    assert_allclose(system(name).extract(signal, rate).values[1], expected, atol=1e-5)


@every_system
@pytest.mark.parametrize("corpus", ["fsdd", "arctic"])
def test_follows_its_equations_on_speech(name, corpus):
    assert_follows_equations(name, *speech(corpus))


@every_system
@given(
    rate=st.sampled_from([8000, 11025, 16000, 22050, 44100, 48000]),
    seconds=st.floats(0, 0.25),
    window=st.sampled_from([0.016, 0.02, 0.025, 0.032, 0.07]),
    hop=st.sampled_from([0.005, 0.01, 0.0125, 0.05]),
    preemphasis=st.sampled_from([0, 0.97, 1]),
    cepstral=st.fixed_dictionaries(
        {"order": st.integers(1, 15), "c0": st.booleans(), "lifter": st.sampled_from([0, 0.6, -1])}
    ),
)
def test_follows_its_equations_with_any_options(name, rate, seconds, window, hop, preemphasis, cepstral):
    options = {"window": window, "hop": hop, "preemphasis": preemphasis} | (
        {} if name == "fbank" else cepstral
    )
    assert_follows_equations(name, noise(int(seconds * rate)), rate, **options)


@pytest.mark.parametrize("width", [8, 9, 16, 31, 64, 128, 1024, 1025, 4000])
def test_every_size_of_fft(width):
    assert_follows_equations("cepstrum", noise(9000), 8000, window=width / 8000, hop=0.05, order=4, c0=True)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mfcc", {"low": 300, "high": 3400, "bands": 20}),
        ("lfcc", {"low": 100, "bands": 70, "order": 60}),
        ("fbank", {"bands": 80}),
        ("gfcc", {"compression": "cube-root"}),
        ("lpcc", {"order": 40, "window": 0.032}),
        ("mfcc", {"hop": 0.0001}),
    ],
)
def test_other_options(name, options):
    assert_follows_equations(name, noise(1200), 16000, **options)


@every_system
def test_a_pure_tone_reaches_the_floor_without_losing_precision(name):
    tone = np.sin(2 * np.pi * 200 * np.arange(9600) / 48000).astype(np.float32)
    assert_allclose(
        system(name, max_rate=48000).extract(tone, 48000).values, plain.SYSTEMS[name](tone, 48000), atol=1e-4
    )


@pytest.mark.parametrize(("rate", "width", "hop"), [(16000, 400, 160), (44100, 1103, 441), (22050, 551, 221)])
def test_frame_times_round_half_up(rate, width, hop):
    times = system("mfcc", max_rate=rate).extract(noise(width + 10 * hop - 1), rate).times
    assert_allclose(times, (np.arange(10) * hop + width / 2) / rate, rtol=1e-15)


def test_a_frame_does_not_depend_on_its_place_in_the_recording():
    audio = noise(16000)
    whole = system("plp").extract(audio, 16000).values
    assert_array_equal(system("plp").extract(audio[3 * 160 :], 16000).values, whole[3:])


def test_mfcc_and_fbank_match_librosa():
    import librosa
    import scipy.fft

    audio, rate = speech()
    emphasised = np.append(audio[0], audio[1:] - 0.97 * audio[:-1].astype(np.float64))
    energies = librosa.feature.melspectrogram(
        y=np.pad(emphasised, 56),
        sr=rate,
        n_fft=512,
        win_length=400,
        hop_length=160,
        window=np.hamming(400),
        center=False,
        n_mels=26,
        htk=True,
        norm=None,
    )
    logs = np.log(energies.T)
    assert_allclose(system("fbank").extract(audio, rate).values, logs, atol=1e-5)
    assert_allclose(
        system("mfcc").extract(audio, rate).values, scipy.fft.dct(logs, norm="ortho")[:, 1:13], atol=1e-5
    )


def test_lfcc_matches_spafe():
    from spafe.features.lfcc import lfcc

    audio, rate = speech()
    theirs = lfcc(audio.astype(np.float64), rate, num_ceps=13, nfilts=26)[:, 1:]
    assert_allclose(system("lfcc").extract(audio, rate).values, theirs, atol=1e-4)


def test_gammatones_match_scipys_filters():
    from scipy.signal import freqz, gammatone

    hertz = np.linspace(0, 8000, 2001)
    for weights in banks.gammatones(200, 6000, 8, hertz):
        taps, _ = gammatone(hertz[weights.argmax()], "fir", numtaps=4000, fs=16000)
        power = np.abs(freqz(taps, worN=hertz, fs=16000)[1]) ** 2
        assert_allclose(weights, power / power.max(), atol=0.05)


def test_lpcc_matches_the_autocorrelation_in_time():
    audio, rate = speech()
    lags = [np.correlate(frame, frame, "full")[399:] for frame in plain.frames(audio, rate)]
    expected = [plain.all_pole_cepstrum(each, 12) for each in lags]
    assert_allclose(system("lpcc", c0=True).extract(audio, rate).values, expected, atol=1e-4)


def test_lpcc_and_cepstrum_recover_a_known_pole():
    """1 / (1 - a/z) has the complex cepstrum a^n / n, and half that as its real cepstrum."""
    from scipy.signal import lfilter

    audio, expected = lfilter([1], [1, -0.8], noise(160000)), [0.8**n / n for n in range(1, 5)]
    for name, factor in ("lpcc", 1), ("cepstrum", 2):
        values = system(name, order=4, preemphasis=0).extract(audio, 16000).values
        assert_allclose(factor * values.mean(axis=0), expected, atol=0.015)


def test_rasta_removes_the_steady_shift_of_a_fixed_channel():
    audio, rate = speech()
    filtered = np.convolve(audio, [1, -0.8])[:-1]

    def shift(name):
        change = system(name).extract(audio, rate).values - system(name).extract(filtered, rate).values
        return np.linalg.norm(change.mean(axis=0))

    assert shift("rasta-plp") < 0.2 * shift("plp")
