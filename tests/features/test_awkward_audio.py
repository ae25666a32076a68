"""Awkward audio and impossible options."""

import pickle
import re
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from featqual import InputError
from tests.features import plain
from tests.features.material import noise, recording, speech, system

NAMES = [*plain.SYSTEMS, "pitch"]
every_system = pytest.mark.parametrize("name", NAMES)
AWKWARD = {
    "silence": np.zeros(4000),
    "silence inside": np.concatenate([noise(1500), np.zeros(3000), noise(1500)]),
    "clipped": np.clip(50 * np.sin(np.arange(4000) / 9), -1, 1),
    "offset": 0.9 + 0.01 * noise(4000),
    "constant": np.ones(4000),
    "nyquist": np.resize([1.0, -1.0], 4000),
    "one click": np.eye(1, 4000, 2000)[0],
    "denormal": 1e-42 * noise(4000).astype(float),
    "enormous": 1e30 * noise(4000),
    "under a window": noise(330),
    "one sample": noise(1),
    "empty": noise(0),
}


@every_system
@pytest.mark.parametrize("kind", AWKWARD)
def test_gives_two_or_more_finite_frames(name, kind):
    for rate in 8000, 48000:
        frames = system(name).extract(AWKWARD[kind], rate)
        assert len(frames.values) == len(frames.times) >= 2
        assert np.isfinite(frames.values).all()
        assert (np.diff(frames.times) > 0).all()


@pytest.mark.parametrize("name", [name for name in NAMES if name != "fbank"])
@pytest.mark.parametrize("gain", [0.01, 1.7])
def test_gain_changes_nothing(name, gain):
    audio, rate = speech()
    expected = system(name).extract(audio, rate).values
    assert_allclose(system(name).extract(audio * gain, rate).values, expected, atol=1e-3)


def test_gain_shifts_fbank_and_cmvn_undoes_it():
    audio, rate = speech()
    for features, shift in (system("fbank"), np.log(1e-4)), (system("fbank", cmvn="recording"), 0):
        change = features.extract(audio / 100, rate).values - features.extract(audio, rate).values
        assert_allclose(change, shift, atol=1e-3)


@pytest.mark.parametrize("name", ["mfcc", "lfcc", "plp", "lpcc"])
def test_the_end_of_a_window_counts_at_48_khz(name):
    audio = noise(2000)
    changed = audio.copy()
    changed[1190:1200] = 5
    first, second = (system(name, max_rate=48000).extract(each, 48000).values[0] for each in (audio, changed))
    assert np.abs(first - second).max() > 0.01


@every_system
def test_takes_any_layout_and_leaves_it_alone(name):
    stereo = np.stack([noise(4000), noise(4000, seed=1)], axis=1)
    stereo.setflags(write=False)
    expected = system(name).extract(noise(4000), 8000).values
    copy = pickle.loads(pickle.dumps(system(name)))
    for audio in stereo[:, 0], stereo[:, 0].astype(">f8"), stereo[:, 0].tolist():
        assert_array_equal(copy.extract(audio, 8000).values, expected)
    with pytest.raises(InputError, match="mono"):
        copy.extract(stereo, 8000)


@every_system
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_refuses_samples_that_are_not_finite(name, bad):
    audio = noise(4000)
    audio[2345] = bad
    with pytest.raises(InputError, match="NaN"):
        system(name).extract(audio, 8000)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mfcc:bands=120", "more than the FFT can fill"),
        ("lfcc:bands=128", "fills at most 127"),
        ("fbank:window=0.002", "more than the FFT can fill"),
        ("gfcc:bands=200", "more than the FFT can fill"),
        ("plp:window=0.002", "more than the FFT can fill"),
        ("plp:order=16", "Use order=15 or less"),
        ("cepstrum:order=129", "Use order=128 or less"),
        ("lpcc:order=200", "Use order=199 or less"),
        ("mfcc:high=5000", "at most 4000"),
        ("mfcc:low=3000:high=2000", "low below high"),
    ],
)
def test_refuses_what_the_rate_cannot_serve(text, message):
    with pytest.raises(InputError, match=message):
        system(text).check([recording(noise(10), 8000)])
    with pytest.raises(InputError, match=message):
        system(text).extract(noise(4000), 8000)


@pytest.mark.parametrize("name", ["mfcc", "lfcc", "gfcc"])
def test_the_limit_that_a_refusal_names_is_the_limit(name):
    with pytest.raises(InputError) as refusal:
        system(name, bands=500).extract(noise(4000), 16000)
    most = int(re.search(r"at most (\d+)", str(refusal.value))[1])
    assert np.isfinite(system(name, bands=most).extract(noise(4000), 16000).values).all()
    with pytest.raises(InputError):
        system(name, bands=most + 1).extract(noise(4000), 16000)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mfcc:order=26", "below bands=26"),
        ("plp:window=25", "window"),
        ("pitch:low=400:high=300", "above low"),
    ],
)
def test_refuses_options_that_no_audio_could_serve(text, message):
    with pytest.raises(InputError, match=message):
        system(text)


def test_refuses_a_hop_of_no_samples():
    with pytest.raises(InputError, match="0 samples at 4000 Hz"):
        system("mfcc", hop=0.0001).extract(noise(4000), 4000)


def test_threads_give_the_same_numbers():
    jobs = [(system(name), noise(20000, seed)) for seed in range(3) for name in NAMES]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda job: job[0].extract(job[1], 16000).values, jobs))
    for (features, audio), values in zip(jobs, together, strict=True):
        assert_array_equal(features.extract(audio, 16000).values, values)


def test_a_long_recording_takes_no_memory_beyond_its_frames():
    audio = noise(16000 * 300)
    system("plp").extract(audio[:999], 16000)
    tracemalloc.start()
    frames = system("plp").extract(audio, 16000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < frames.values.nbytes + frames.times.nbytes + 200_000


def test_listing_the_systems_imports_nothing_slow():
    code = "import sys, featqual_cepstra, featqual_external, featqual_libraries, featqual_pitch\n"
    code += "print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numba", "scipy", "librosa", "torch", "h5py", "pandas", "soxr"} & set(loaded.split())
