"""Padding, digital silence and a recording's mean."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from featqual.corpus.check.heard import recording_of_samples
from featqual.corpus.check.scan import scan_track
from featqual.corpus.check.silence import SilenceFinder, still_ranges, suspect_ranges
from featqual.corpus.check.track import Track
from featqual.extraction.shards import recordings_key
from tests.audio.made import PATTERN, RATE, corpus, encode, names, wav, word
from tests.corpus.helpers import noise, reasons, sample, sound, texts, write

SPEECH = noise("speech", 0.3) * 2
CENTRED = SPEECH - SPEECH.mean()


class Files:
    def decodes_files(self):
        return True


def track(path="a.wav", rate=RATE):
    return scan_track(Track(Files(), path, None, rate, rate), cut_padding=True)[0].track


def dither(count, step):
    """Triangular, as SoX adds it."""
    rng = np.random.default_rng(count)
    return np.round(rng.random(count) - rng.random(count)) * step


@settings(max_examples=60)
@given(
    runs=st.lists(st.tuples(st.integers(1, 40), st.integers(0, 4)), min_size=1, max_size=12),
    least=st.integers(8, 35),
    spread=st.sampled_from([0, 2]),
)
def test_still_ranges_follow_a_plain_loop(runs, least, spread):
    values = [value for count, value in runs for _ in range(count)]
    expected = set()
    for start in range(len(values) - least + 1):
        window = values[start : start + least]
        if max(window) - min(window) <= spread:
            expected.update(range(start, start + least))
    samples = np.array(values, np.float32)[:, None]
    suspects = suspect_ranges(samples, least, spread)
    found = [each for first, last in suspects for each in still_ranges(samples, first, last, least, spread)]
    assert {index for start, end in found for index in range(start, end)} == expected


@settings(max_examples=30)
@given(lengths=st.tuples(*[st.sampled_from([0, 400, 555])] * 3), block=st.integers(30, 2000))
def test_blocks_of_any_size_give_the_same_sound_and_mean(lengths, block):
    before, gap, after = lengths
    parts = [
        np.full(before, 0.25),
        SPEECH[:900],
        np.zeros(gap),
        SPEECH[900:],
        dither(after, 2.0**-15) - 0.125,
    ]
    samples = np.concatenate(parts).astype(np.float32)[:, None]
    finder = SilenceFinder(RATE, 2.0**-15)
    for first in range(0, len(samples), block):
        finder.add(samples[first : first + block], 1.0)
    found = finder.sounding()
    assert (found.first, found.last) == (before, len(samples) - after)
    assert found.gaps == (((before + 900, before + 900 + gap),) if gap else ())
    assert found.means[0] == pytest.approx(SPEECH.mean(), abs=1e-12)
    assert found.variance == pytest.approx(SPEECH.var(), rel=1e-4)


@pytest.mark.parametrize(
    ("name", "subtype", "step"),
    [
        ("a.wav", "PCM_U8", 2.0**-7),
        ("a.wav", "PCM_16", 2.0**-15),
        ("a.wav", "PCM_24", 2.0**-23),
        ("a.wav", "PCM_32", 2.0**-31),
        ("a.flac", "PCM_16", 2.0**-15),
        ("a.flac", "PCM_24", 2.0**-23),
        ("a.wav", "ULAW", 2.0**-12),
    ],
)
def test_dither_of_one_of_the_files_own_steps_is_padding(name, subtype, step):
    sound(name, np.r_[dither(800, step), SPEECH, dither(900, step)], subtype=subtype)
    assert track(name)[5:7] == (800, 800 + len(SPEECH))


def test_dither_is_found_where_ffmpeg_decodes():
    encode("a.mka", np.r_[dither(800, 2.0**-15), SPEECH], "matroska", "flac")
    assert track("a.mka").first == 800


@pytest.mark.parametrize(
    ("subtype", "samples"),
    [
        ("PCM_16", np.r_[dither(800, 2.0**-14), SPEECH]),
        ("PCM_24", np.r_[dither(800, 2.0**-15), SPEECH]),
        ("FLOAT", np.r_[dither(800, 2.0**-15), SPEECH]),
        ("FLOAT", np.r_[SPEECH / 1000, SPEECH] * 1e-9),
        ("PCM_U8", np.r_[dither(800, 2.0**-7), SPEECH / 20]),
        ("PCM_U8", dither(800, 2.0**-7)),
    ],
    ids=["two steps", "steps of another file", "float", "quiet float", "faint speech", "only faint speech"],
)
def test_quiet_sound_is_not_cut(subtype, samples):
    sound("a.wav", samples, subtype=subtype)
    assert track()[5:7] == (0, len(samples))


def test_a_sound_that_starts_within_a_step_of_exact_padding_keeps_its_start():
    sound("a.wav", np.r_[np.zeros(800), np.full(5, 2.0**-15), SPEECH])
    assert track().first == 800


@pytest.mark.parametrize("offset", [0, 0.05])
@pytest.mark.parametrize("subtype", ["FLOAT", "PCM_16"])
def test_padding_is_found_after_resampling(offset, subtype):
    padded = np.r_[np.zeros(RATE), SPEECH, np.zeros(RATE)] + offset
    sound("a.wav", soxr.resample(padded, RATE, 22_050), rate=22_050, subtype=subtype)
    found = track(rate=22_050)
    assert (found.first / 22_050, found.last / 22_050) == pytest.approx((1, 1.3), abs=0.02)


@pytest.mark.parametrize(("zeros", "first", "after"), [(159, 0, 159), (160, 160, 0), (399, 320, 0)])
def test_short_padding_is_cut_from_20_ms_and_moves_no_frame(zeros, first, after):
    sound("a.wav", np.r_[np.zeros(zeros), SPEECH, np.zeros(zeros)])
    assert track()[5:7] == (first, zeros + len(SPEECH) + after)


def test_silence_inside_stays_zero_and_does_not_count_in_the_mean():
    for silence in (0, 0.125):
        sound("a.wav", np.r_[SPEECH[:900] + 0.125, np.full(800, silence), SPEECH[900:] + 0.125])
        heard = track().load()
        assert heard == pytest.approx(np.r_[CENTRED[:900], np.zeros(800), CENTRED[900:]], abs=1e-7)
        assert not heard[900:1700].any()


def test_a_clipped_stretch_is_not_silence():
    samples = np.r_[SPEECH, np.full(200, -1.0), SPEECH]
    sound("a.wav", samples)
    assert track().load() == pytest.approx(samples - samples.mean(), abs=1e-7)


@pytest.mark.parametrize("gain", [1, -0.5], ids=["equal", "cancelling"])
def test_each_channel_may_have_an_offset_of_its_own(gain):
    padded = np.r_[np.zeros(800), SPEECH]
    sound("a.wav", np.c_[padded + 0.125, gain * padded - 0.25])
    assert track().load() == pytest.approx(CENTRED, abs=1e-7)


def test_the_mean_is_taken_off_before_resampling_however_the_audio_is_had():
    options = corpus(write=lambda path, x: wav(path, x + 0.25))
    recording = sample(**options, rate=16_000).recordings["a_ann_0.wav"]
    expected = soxr.resample(word("a_ann_0") - word("a_ann_0").mean(), RATE, 16_000)
    sent = pickle.loads(pickle.dumps(recording))
    assert sent.excerpt(0.1, 0.2).audio == pytest.approx(expected[1600:3200], abs=1e-6)
    for heard in (recording.held, sent.audio):
        assert np.abs(heard - expected).max() < 1e-6


def test_an_instance_that_is_only_a_constant_or_dither_is_left_out():
    options = corpus()
    wav("c/a_ann_constant", np.full(800, 0.125))
    wav("c/a_ann_dither", dither(800, 2.0**-15))
    sound("c/a_ann_opus.ogg", np.zeros(800), subtype="OPUS")
    assert reasons(sample(**options)) == dict.fromkeys(
        ["a_ann_constant.wav", "a_ann_dither.wav", "a_ann_opus.ogg"], "all-zero audio"
    )


def test_a_published_list_keeps_its_mean_and_shares_no_cached_frames_with_centred_audio():
    corpus(write=lambda path, x: wav(path, x + 0.25))
    lines = [f"{name} 0 0.4 {name[0]} x x {name[2:5]}" for name in names()]
    found = sample(corpus=write("c/all.item", "\n".join(["#file onset offset #phone a b speaker", *lines])))
    recording = found.recordings["a_ann_0.wav"]
    assert (recording.audio == word("a_ann_0") + 0.25).all()
    keys = {recordings_key([each], found.digests) for each in (recording, replace(recording, offset=0.25))}
    assert len(keys) == 2


def test_samples_in_memory_are_heard_as_their_file_is():
    sound("a.wav", np.r_[dither(800, 2.0**-15), SPEECH + 0.125, np.zeros(800)])
    samples, _ = soundfile.read("a.wav", dtype="float32", always_2d=True)
    recording = recording_of_samples(samples, RATE, 16_000, as_published=False)
    assert (recording.start, recording.end) == pytest.approx((0.1, 0.4))
    assert np.abs(recording.audio - soxr.resample(CENTRED, RATE, 16_000)).max() < 1e-6
    assert (recording_of_samples(samples, RATE, RATE, as_published=True).audio == samples[:, 0]).all()


@pytest.mark.parametrize(
    ("option", "text"), [("where", "duration>=0.4"), ("where", "duration<0.4"), ("test", "duration<0.4")]
)
def test_a_filter_sees_the_duration_without_padding(option, text):
    for name in names(takes=4):
        samples = word(name, 0.3 if name[-1] in "01" else 0.5)
        wav(f"plain/{name}", samples)
        wav(f"padded/{name}", np.pad(samples, (800, 8000 - len(samples))))
    plain, padded = (sample(corpus=name, pattern=PATTERN, **{option: text}) for name in ("plain", "padded"))
    assert texts(padded, "id") == texts(plain, "id") and np.array_equal(padded.tested, plain.tested)
    assert (len(padded.instances) if option == "where" else padded.tested.sum()) == 8
