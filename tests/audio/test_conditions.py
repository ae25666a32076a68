from pathlib import Path

import numpy as np
import pytest
from featqual_conditions import Codec, Noise, Reverb, Telephone
from hypothesis import given
from hypothesis import strategies as st

import featqual
from tests.audio.made import decibels, lag, wav, word
from tests.corpus.helpers import noise, refusal

CONDITIONS = [
    Noise(snr=10),
    Telephone(),
    Telephone(law="a"),
    Reverb(rt60=0.6),
    Codec("opus", 8),
    Codec("opus", 64),
    Codec("mp3", 20),
    Codec("aac", 32),
]


def apply(condition, audio, rate, speech=(), seed=0):
    audio = np.asarray(audio, np.float32)
    audio.flags.writeable = False
    context = featqual.ConditionContext(np.random.default_rng(seed), np.reshape(speech, (-1, 2)))
    return condition.apply(audio, rate, context)


@pytest.mark.parametrize("rate", [8000, 11_025, 16_000, 44_100])
@pytest.mark.parametrize("condition", CONDITIONS, ids=lambda each: each.notation(defaults=False))
def test_a_condition_is_in_time_repeatable_and_the_same_at_any_gain(condition, rate):
    audio = word("a", 0.3, rate)
    heard = apply(condition, audio, rate)
    assert heard.dtype == np.float32 and heard.shape == audio.shape
    assert abs(lag(heard, audio)) / rate < 0.001
    assert -3 < decibels(audio, heard - audio) < 40
    assert np.abs(apply(condition, audio / 64, rate) * 64 - heard).max() < 1e-6


@given(
    st.sampled_from(CONDITIONS), st.integers(0, 3000), st.integers(2000, 96_000), st.sampled_from([0, 1, 50])
)
def test_any_length_rate_and_level_comes_back_as_long(condition, length, rate, gain):
    heard = apply(condition, gain * noise(1, length, 1), rate, [[0, 0.01]])
    assert len(heard) == length and np.isfinite(heard).all()


def test_noise_is_scaled_to_the_labelled_speech():
    speech = word("a")
    audio = np.r_[noise(1, 2) / 1000, speech, noise(2, 2) / 1000]
    added = apply(Noise(snr=7), audio, 8000, [[-5, -4], [2, 2.3], [2.1, 2.4]]) - audio
    assert decibels(speech, added) == pytest.approx(7, abs=0.01)
    assert decibels(audio, apply(Noise(snr=7), audio, 8000) - audio) == pytest.approx(7, abs=0.01)


def test_recorded_noise_is_resampled_and_looped():
    wav("noise/hum", 0.1 * np.sin(2 * np.pi * 1000 * np.arange(1600) / 16_000), 16_000)
    audio = word("a", 1)
    added = apply(Noise(snr=0, path=Path("noise")), audio, 8000) - audio
    assert np.abs(np.fft.rfft(added)).argmax() == 1000 and decibels(audio, added) == pytest.approx(
        0, abs=0.01
    )


@pytest.mark.parametrize("kind", [Noise, Reverb])
def test_files_are_followed_by_their_content(kind):
    wav("a", noise(1))
    condition = kind(path=Path("a.wav"))
    before, heard = condition.fingerprint(), apply(condition, word("a"), 8000)
    wav("elsewhere/b", noise(1))
    assert kind(path=Path("elsewhere")).fingerprint() == before
    wav("a", noise(2, 0.2))
    assert condition.fingerprint() != before and not np.allclose(apply(condition, word("a"), 8000), heard)
    wav("a", np.zeros(100))
    assert "is silent" in refusal(apply, condition, word("a"), 8000)
    assert "no audio" in refusal(kind, path=Path("missing"))


def test_the_telephone_keeps_its_band_and_quantises_as_g711():
    time = np.arange(16_000) / 16_000
    tones = {hertz: np.sin(2 * np.pi * hertz * time) for hertz in (150, 420, 1020, 3250, 3600, 6000)}
    heard = {hertz: apply(Telephone(), tone, 16_000)[800:-800] for hertz, tone in tones.items()}
    gains = [decibels(heard[hertz], tone) for hertz, tone in tones.items()]
    assert max(map(abs, gains[1:4])) < 0.2 and max(gains[0], *gains[4:]) < -40
    assert 33 < decibels(tones[1020], heard[1020] - tones[1020][800:-800]) < 41


@pytest.mark.parametrize("rt60", [0.3, 1.0])
def test_the_synthetic_room_decays_as_asked(rt60):
    response = apply(Reverb(rt60=rt60), np.eye(1, 16_000)[0], 8000).astype(float)
    remaining = 10 * np.log10(np.cumsum(response[::-1] ** 2)[::-1] + 1e-30)  # Schroeder's integral
    early, late = round(0.1 * rt60 * 8000), round(0.5 * rt60 * 8000)
    assert remaining[early] - remaining[late] == pytest.approx(0.4 * 60, rel=0.05)


def test_a_measured_response_is_convolved_from_its_direct_sound():
    response = np.zeros(300)
    response[[100, 180, 299]] = 0.4, -0.6, 0.1
    wav("room", np.c_[response, np.roll(response, 5)], subtype="FLOAT")
    audio = noise(1, 2)
    expected = np.convolve(audio, response)[100 : 100 + len(audio)]
    heard = apply(Reverb(path=Path("room.wav")), audio, 8000)
    assert np.abs(heard - expected * np.sqrt((audio @ audio) / (expected @ expected))).max() < 1e-5


@pytest.mark.parametrize("format", ["opus", "mp3", "aac"])
def test_a_codec_keeps_to_its_bit_rate_and_more_bits_are_better(format):
    audio = np.concatenate([word(name, 0.5, 16_000) for name in "abcdef"]).astype(np.float32)
    assert len(Codec(format, 32).encode(audio, 16_000)) * 8 / 3000 == pytest.approx(32, rel=0.25)
    low, high = (decibels(audio, apply(Codec(format, kbps), audio, 16_000) - audio) for kbps in (16, 48))
    assert high > low + 3


def test_options_that_cannot_be_met_are_refused():
    assert "from 8 to 320 for mp3" in refusal(Codec, "mp3", 4)
    assert "path alone" in refusal(Reverb, rt60=1, path=Path("room.wav"))


@pytest.mark.parametrize("kind", ["white noise", "recorded noise", "room"])
def test_what_is_random_follows_the_seed(kind):
    wav("street", noise(1, 2))
    condition = {"white noise": Noise(), "recorded noise": Noise(path=Path("street.wav")), "room": Reverb()}[
        kind
    ]
    first, again, other = (apply(condition, word("a"), 8000, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.allclose(first, other, atol=1e-3)


def test_every_file_of_a_folder_is_drawn():
    for hertz in (500, 1000, 2000):
        wav(f"noise/{hertz}", 0.1 * np.sin(2 * np.pi * hertz * np.arange(800) / 8000))
    condition, audio = Noise(path=Path("noise")), word("a", 1)
    added = (apply(condition, audio, 8000, seed=seed) - audio for seed in range(20))
    assert {np.abs(np.fft.rfft(hum)).argmax() for hum in added} == {500, 1000, 2000}


@pytest.mark.parametrize("law", ["mu", "a"])
def test_speech_enters_the_line_at_minus_26_db_and_leaves_on_the_levels_of_its_law(law):
    odd = 2 * np.arange(16) + 1
    levels = {  # G.711's, in 16 bits
        "mu": [4 * (((odd + 32) << segment) - 33) for segment in range(8)],
        "a": [8 * odd, *(8 * ((odd + 32) << segment) for segment in range(7))],
    }
    audio = word("a")
    heard = apply(Telephone(law=law), audio, 8000)
    on_the_line = 32768 * np.abs(heard) * 10 ** (-26 / 20) / np.sqrt(np.mean(audio**2))
    assert np.abs(on_the_line[:, None] - np.ravel(levels[law])).min(axis=1).max() < 0.1


@pytest.mark.parametrize(("distance", "expected"), [(0.5, 4.1), (1.0, -1.9), (2.0, -7.9)])
def test_the_direct_sound_falls_by_6_db_as_the_distance_doubles(distance, expected):
    response = apply(Reverb(distance=distance), np.eye(1, 8000)[0], 8000).astype(float)
    assert 10 * np.log10(response[0] ** 2 / np.sum(response[1:] ** 2)) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("format", ["opus", "mp3", "aac"])
def test_a_codec_works_at_the_rate_of_the_run(format):
    tone = np.sin(2 * np.pi * 6000 * np.arange(16_000) / 16_000)
    assert abs(decibels(apply(Codec(format, 48), tone, 16_000), tone)) < 1
