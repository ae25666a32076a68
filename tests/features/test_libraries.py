"""`librosa:` and `kaldi:`, against the libraries called as their own manuals do."""

import kaldi_native_fbank as kaldi
import librosa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import featqual
from featqual import InputError
from tests.features.material import noise, recording, system


@pytest.mark.parametrize(
    ("feature", "options"),
    [
        ("mfcc", {}),
        ("mfcc", {"n_mfcc": 13, "n_fft": 400, "hop_length": 160, "n_mels": 40, "htk": True, "fmax": 7600.5}),
        ("mfcc", {"norm": None, "lifter": 22, "window": "hamming"}),
        ("melspectrogram", {"n_mels": 20, "center": False, "power": 1}),
        ("spectral_contrast", {"n_bands": 4}),
        ("rms", {"frame_length": 320, "hop_length": 80}),
    ],
)
def test_librosa_gives_what_the_function_gives(feature, options):
    audio, rate = noise(8000), {} if feature == "rms" else {"sr": 16000}
    expected = getattr(librosa.feature, feature)(y=audio, **rate, **options)
    assert_array_equal(system("librosa", feature=feature, **options).extract(audio, 16000).values, expected.T)


@pytest.mark.parametrize(
    "text",
    [
        "librosa:feature=melspectrogram",
        "librosa:feature=melspectrogram:n_fft=512:win_length=400:hop_length=40:n_mels=20:center=false",
        "librosa:feature=rms:frame_length=600:hop_length=40:center=false",
        "kaldi:feature=fbank:frame_shift=2.5",
        "kaldi:feature=fbank:frame_shift=2.5:snip_edges=false",
    ],
)
@pytest.mark.parametrize("rate", [16000, 22050])
def test_a_click_is_heard_at_its_time(text, rate):
    audio = np.eye(1, rate, int(0.6 * rate))[0]
    frames = system(text).extract(audio, rate)
    energy = (np.exp(frames.values) if "kaldi" in text else frames.values).sum(axis=1)
    assert np.average(frames.times, weights=energy) == pytest.approx(0.6, abs=0.0013)  # half a hop


@pytest.mark.parametrize("rate", [8000, 22050])
@pytest.mark.parametrize("feature", ["mfcc", "fbank"])
def test_kaldi_gives_what_the_library_gives(feature, rate):
    options = kaldi.MfccOptions() if feature == "mfcc" else kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.samp_freq = 0, rate
    computer, audio = (kaldi.OnlineMfcc if feature == "mfcc" else kaldi.OnlineFbank)(options), noise(70000)
    computer.accept_waveform(rate, (audio * 32768).tolist())
    computer.input_finished()
    expected = [computer.get_frame(frame) for frame in range(computer.num_frames_ready)]
    assert_array_equal(system("kaldi", feature=feature).extract(audio, rate).values, expected)


@given(
    rate=st.sampled_from([4000, 8000, 11025, 44100]),
    count=st.integers(0, 1500),
    options=st.fixed_dictionaries(
        {
            "frame_length": st.floats(1, 40),
            "frame_shift": st.floats(0.5, 40),
            "num_mel_bins": st.integers(3, 90),
            "high_freq": st.sampled_from([0, -400, 3400]),
            "snip_edges": st.booleans(),
        }
    ),
)
def test_kaldi_fills_every_band_or_refuses(rate, count, options):
    try:
        frames = system("kaldi", feature="fbank", **options).extract(noise(count), rate)
    except InputError as refusal:
        assert "kaldi:" in str(refusal)
    else:
        assert frames.values.shape == (len(frames.times), options["num_mel_bins"])
        assert len(frames.times) and np.isfinite(frames.values).all()


@pytest.mark.parametrize("text", ["librosa", "librosa:center=false", "kaldi"])
@pytest.mark.parametrize("count", [0, 1, 300])
@pytest.mark.filterwarnings("ignore:n_fft=")
def test_a_clip_shorter_than_the_window_gives_a_frame(text, count):
    assert np.isfinite(system(text).extract(noise(count), 16000).values[0]).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("librosa:feature=mfc", "Did you mean mfcc"),
        ("librosa:feature=delta", "no feature 'delta' of audio"),
        ("librosa:n_mfc=13", "Did you mean n_mfcc"),
        ("librosa:sr=22050", "--rate"),
        ("librosa:hop_length=0.01", "whole number of samples"),
        ("librosa:window=square-ish", "librosa refuses"),
        ("kaldi:num_mel_bins=200", "more than the FFT can fill"),
        ("kaldi:high_freq=9000", "at most 8000"),
        ("kaldi:num_ceps=30", "within num_mel_bins"),
    ],
)
def test_refusals_come_before_any_work(text, message):
    with pytest.raises(InputError, match=message):
        system(text).check([recording(noise(10))])


def test_librosas_options_make_rows_and_cache_entries_of_their_own():
    features = "librosa:n_mfcc=2|13:n_fft=256:n_mels=20,kaldi"
    for _ in range(2):
        found = featqual.run(features=features, per_class=3, metrics="q3", classifiers="none").to_dict()
        values = [row["value"] for row in found["results"]]
        assert len(set(values)) == 3
    alone = featqual.run(
        features="librosa:n_mfcc=13:n_fft=256:n_mels=20", per_class=3, metrics="q3", classifiers="none"
    )
    assert_allclose(alone.to_dict()["results"][0]["value"], values[1])


@pytest.mark.parametrize(("text", "narrow"), [("kaldi", "high_freq=8000"), ("librosa", "fmax=8000")])
def test_both_libraries_give_the_same_caution_above_12_khz(text, narrow):
    assert "22.05 kHz" in system(text).caution(44100) == system("kaldi").caution(44100)
    assert system(text).caution(24000) is system(f"{text}:{narrow}").caution(44100) is None
