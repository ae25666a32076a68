"""The gate that all frames pass: their hop, axes, padding and type."""

import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import featqual
from featqual import FrameGate, Frames, InputError, PluginError
from featqual.components.gate.batches import checked_batch
from featqual.extraction import pieces, shards
from featqual.extraction.frames import extent_in
from tests.engine.spies import frames_seen
from tests.engine.tones import PATTERN, RATE, values
from tests.features.material import read_all, unheard

NOISE = np.random.default_rng(0).normal(size=(12_000, 128)).astype(np.float32)
WORDS = np.random.default_rng(0).uniform(0.2, 1.2, 30).round(4)
SECOND = np.ones(5)


def judge(frames_of, durations, **said):
    extents = [frames_of(seconds).extent(seconds) for seconds in durations]
    FrameGate("mine", **said).check(extents, [f"{seconds}.wav" for seconds in durations])


def framed(true_hop, hop, window=0.0, offset=None):
    """A front end with frames at `true_hop`, which are said to be at `hop`."""

    def frames_of(seconds):
        length = max(1, 1 + int((seconds - window) / true_hop + 1e-9))
        return Frames.at_hop(NOISE[:length, :7], hop, offset)

    return frames_of


def fixed(length, width, hop):
    return lambda _: Frames.at_hop(NOISE[:length, :width], hop)


def zero_padded(frames_of, length):
    def padded(seconds):
        frames = frames_of(seconds)
        return Frames.at_hop(np.pad(frames.values, ((0, length - len(frames.values)), (0, 0))), frames.hop)

    return padded


@pytest.mark.parametrize("window", [0, 0.025])
@pytest.mark.parametrize(
    ("true", "said", "durations"),
    [
        ("0.0125", 0.01, WORDS),
        ("0.0125", 0.01, SECOND),
        ("0.01", 0.02, SECOND),
        ("1/75", 0.0125, WORDS),
        ("1/75", 0.02, SECOND / 4),
        ("256/22050", 0.01, WORDS),
        ("220/22050", 0.01, WORDS * 80),
        ("0.0107", 0.01, WORDS * 10),
    ],
)
def test_a_wrong_hop_is_refused_with_one_that_passes(true, said, durations, window):
    true_hop = float(Fraction(true))
    with pytest.raises(InputError, match="set hop=") as refusal:
        judge(framed(true_hop, said, window), durations)
    advised = re.search(r"set hop=(\S+)\.", str(refusal.value))[1]
    assert advised == true or (window and durations.max() < 1)  # so short a clip fits several
    judge(framed(true_hop, float(Fraction(advised)), window), durations)


@settings(max_examples=60)
@given(
    st.lists(st.floats(0.02, 20), min_size=1, max_size=6),
    st.sampled_from([0.002, 0.01, 1 / 75, 0.02, 0.08, 0.5]),
    st.integers(-1, 4),
    st.booleans(),
)
def test_a_few_frames_more_or_less_pass_at_any_hop(durations, hop, lost, own_times):
    def frames_of(seconds):
        length = max(1, int(seconds / hop) - lost)
        frames = Frames.at_hop(np.arange(length * 128.0).reshape(-1, 128)[:, :127], hop)
        return Frames(frames.values, frames.times) if own_times else frames

    judge(frames_of, durations, time_first=True)


def test_a_long_window_passes_once_its_offset_is_given():
    with pytest.raises(InputError, match=r"set offset=0\.48"):
        judge(framed(0.01, 0.01, window=0.96), WORDS + 2)
    judge(framed(0.01, 0.01, window=0.96, offset=0.48), WORDS + 2)
    judge(framed(0.01, 0.01, window=0.165), WORDS + 2)


def test_one_file_that_stops_early_is_named():
    with pytest.raises(InputError, match=r"for 3\.0\.wav.*No hop fits"):
        judge(lambda seconds: framed(0.01, 0.01)(min(seconds, 2)), [*WORDS, 3.0])


@pytest.mark.parametrize(("shape", "seconds"), [((80, 101), 1), ((128, 101), 1), ((20, 26), 0.25)])
def test_a_transpose_on_clips_of_one_length_is_refused(shape, seconds):
    with pytest.raises(InputError, match="Put time first") as refusal:
        judge(fixed(*shape, 0.01), SECOND * seconds)
    assert "set hop" not in str(refusal.value)
    judge(fixed(*shape[::-1], 0.01), SECOND * seconds)


def test_time_is_first_where_both_axes_suit_or_the_user_says_so():
    judge(fixed(101, 101, 0.01), SECOND)
    judge(fixed(23, 26, 0.01), SECOND / 4)
    judge(fixed(20, 26, 0.01), SECOND / 4, time_first=True)
    judge(lambda _: Frames.at_hop(NOISE[:20, :26], 0.01, offset=0.03), SECOND / 4)


@pytest.mark.parametrize(
    ("frames_of", "durations", "said"),
    [
        (fixed(1500, 6, 0.02), WORDS, {"assumed_hop": True}),
        (fixed(1500, 6, 0.02), SECOND * 10, {}),
        (fixed(300, 6, 0.01), WORDS, {}),
        (fixed(200, 6, 0.01), SECOND, {"padded": True}),
        (zero_padded(framed(0.02, 0.02), 70), WORDS, {"assumed_hop": True}),
        (lambda seconds: fixed(1500 * (1 + int(seconds // 30)), 6, 0.02)(seconds), WORDS * 40, {}),
    ],
)
def test_padding_passes(frames_of, durations, said):
    judge(frames_of, durations, **said)


@pytest.mark.parametrize(
    ("frames_of", "durations", "said", "advice"),
    [
        (fixed(200, 6, 0.01), SECOND, {}, r"hop=0\.005.*padded=True"),
        (fixed(1500, 6, 0.02), SECOND * 15, {}, r"hop=0\.01.*padded=True"),
        (fixed(3000, 6, 0.02), WORDS, {"assumed_hop": True}, "the true hop"),
        (zero_padded(framed(0.01, 0.02), 1500), WORDS, {}, r"set hop=0\.01\."),
        (fixed(192, 1, 0.01), WORDS, {}, r"shape \(1, 192\)"),
        (fixed(300, 128, 0.01), WORDS, {}, "padded=True"),
        (fixed(1500, 6, 0.02), WORDS * 40, {}, "No hop fits"),
    ],
)
def test_what_only_looks_like_padding_is_refused(frames_of, durations, said, advice):
    with pytest.raises(InputError, match=advice):
        judge(frames_of, durations, **said)


@pytest.mark.parametrize("durations", [WORDS * 5, SECOND * 5])
@pytest.mark.parametrize("factor", [1000, 16000, 1.05, 0.95, 0.5])
def test_a_plugins_own_times_must_keep_pace_with_the_audio(factor, durations):
    def frames_of(seconds):
        frames = framed(0.01, 0.01)(seconds)
        return Frames(frames.values, frames.times * factor)

    with pytest.raises(PluginError, match=r"a hop of 0\.01 fits"):
        judge(frames_of, durations)


@pytest.mark.parametrize(
    "keep", [lambda t, end: np.sin(20 * t) > 0, lambda t, end: t < end * (end * 7 % 1) + 0.05]
)
def test_a_plugin_may_drop_frames(keep):
    def frames_of(seconds, factor=1):
        frames = framed(0.01, 0.01)(seconds)
        kept = keep(frames.times, seconds)
        return Frames(frames.values[kept], frames.times[kept] * factor)

    judge(frames_of, WORDS)
    with pytest.raises(PluginError, match="in seconds"):
        judge(lambda seconds: frames_of(seconds, 1000), WORDS)


def test_stored_frames_may_cover_the_whole_file_or_only_what_is_heard():
    Path("feats").mkdir()
    heard = unheard("a.wav", 2.0, start=0.0, stop=1.0)
    np.save("feats/a.npy", NOISE[:100, :3])
    assert len(read_all(heard)[0].values) == 100
    Path("feats/a.npy").unlink()
    np.savez("feats/a.npz", values=NOISE[:50, :3], times=np.arange(50) / 50)
    assert len(read_all(heard)[0].values) == 50
    with pytest.raises(InputError, match="whole recording"):
        read_all(unheard("a.wav", 2.0))


@pytest.fixture
def clips():
    """Twelve recordings of 0.3 to 0.85 s."""
    Path("clips").mkdir()
    for number, (label, speaker, take) in enumerate(np.ndindex(2, 3, 2)):
        audio = np.random.default_rng(number).uniform(-0.5, 0.5, 2400 + 400 * number)
        soundfile.write(f"clips/c{label}_s{speaker}_{take}.wav", audio, RATE)
    return {"corpus": "clips", "pattern": PATTERN, "jobs": 1}


def rows(audio):
    return audio[: len(audio) // 160 * 160].reshape(-1, 160)[:, :4]


def test_padding_is_dropped_before_anything_is_computed_from_it(clips):
    def whisper(audio):
        frames = audio[79::160, None]
        return np.vstack([frames, 9 + NOISE[len(frames) : 1500, :1]]).repeat(2, axis=1)

    def seen(function):
        front_end = featqual.FrontEnd.of(featqual.wrap(function, hop=0.02), deltas=1, cmvn="recording")
        return np.vstack(frames_seen(front_end, out=False, **clips)[1])

    assert_array_equal(seen(whisper), seen(lambda audio: audio[79::160, None].repeat(2, axis=1)))


def test_filler_that_starts_before_the_audio_ends_is_padding_too():
    padded = zero_padded(framed(0.01, 0.01, window=0.025), 300)
    assert len(padded(0.5).without_padding(0.5).values) == 48


@dataclass(frozen=True)
class Hasty(featqual.FeatureSystem):
    """Its hop is twice what it says. It lists the lengths of what it hears in `heard.txt`."""

    name = "hasty"

    def fingerprint(self):
        return ""

    def extract(self, audio, rate):
        with Path("heard.txt").open("a") as file:
            print(len(audio), file=file)
        return Frames.at_hop(rows(audio), 0.01)


def test_a_refusal_comes_early_and_is_the_same_from_the_cache(clips, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_SECONDS", 0.1)

    def refusal_and_lengths():
        Path("heard.txt").write_text("")
        with pytest.raises(InputError, match=r"set hop=0\.02\.") as refusal:
            featqual.run(features=Hasty(), **clips)
        return str(refusal.value), Path("heard.txt").read_text().split()

    cold, heard = refusal_and_lengths()
    assert heard[:2] == ["2400", "6800"]
    assert len(heard) < 10
    warm, heard = refusal_and_lengths()
    assert warm == cold
    assert "6800" not in heard


def test_bytes_in_several_columns_need_units_to_be_said(clips):
    def quantised(audio):
        return (100 * rows(audio) + 100).astype(np.uint8)

    with pytest.raises(InputError, match=r"quantised: 4 columns of uint8.*units=False"):
        featqual.run(features=featqual.wrap(quantised, hop=0.02), out=False, **clips)
    _, seen = frames_seen(featqual.wrap(quantised, hop=0.02, units=False), out=False, **clips)
    assert seen[0].dtype.kind == "f"


@pytest.mark.parametrize(
    ("dtype", "width", "units", "are_units"),
    [
        (np.uint8, 1, None, True),
        (np.uint8, 33, None, False),
        (np.uint8, 2, True, True),
        (np.int16, 2, None, True),
        (np.int16, 2, False, False),
        (np.float16, 2, None, False),
        (np.float64, 2, True, True),
        (bool, 2, None, False),
    ],
)
def test_the_type_of_a_batch(dtype, width, units, are_units):
    sequences, _ = checked_batch(
        "x", [np.ones((3, width), dtype), np.ones((4, width), dtype)], 2, units=units
    )
    assert sequences.discrete == are_units


LENGTHS = [3, 8, 5, 2, 6, 4]
UNPADDED = [NOISE[10 * row : 10 * row + length, :4] for row, length in enumerate(LENGTHS)]


def batch(filler, arrays=UNPADDED):
    return np.array([np.pad(each, ((0, 8 - len(each)), (0, 0)), constant_values=filler) for each in arrays])


@pytest.mark.parametrize("filler", [0, -100, np.log(1e-10), np.nan, -np.inf])
@pytest.mark.parametrize("lengths", [None, LENGTHS])
def test_a_batch_loses_its_padding(filler, lengths):
    sequences, notes = checked_batch("x", batch(filler), 6, lengths)
    assert sequences.lengths.tolist() == LENGTHS
    assert_array_equal(sequences.values, np.vstack(UNPADDED))
    assert "8 frames of 4 dimensions" in notes[0]
    assert "20 frames of 5 instances" in notes[1]


def test_a_stored_batch_with_no_audio_loses_its_padding():
    Path("feats").mkdir()
    for number, frames in enumerate(batch(0)):
        np.save(f"feats/{number}.npy", frames)
    found = read_all(*(unheard(str(number), np.inf) for number in range(6)), hop=0.01)
    assert_array_equal(np.vstack([frames.values for frames in found]), np.vstack(UNPADDED))


def test_what_is_not_surely_padding_stays():
    two_fillers = batch(0)
    two_fillers[0, 3:] = 1
    for frames in two_fillers, batch(0)[..., :1], (np.abs(batch(0)) * 9).astype(int):
        assert checked_batch("x", frames, 6)[0].lengths.tolist() == [8] * 6
    silent = batch(0)
    silent[0] = 0
    assert checked_batch("x", silent, 6)[0].lengths.tolist() == [8, *LENGTHS[1:]]
    assert checked_batch("x", [*batch(0)[:5], batch(0)[5, :7]], 6)[0].lengths.tolist() == [8] * 5 + [7]


@pytest.mark.parametrize(
    ("frames", "lengths", "cause"),
    [
        (batch(0).transpose(0, 2, 1), None, "Put time first"),
        (batch(0).transpose(0, 2, 1), LENGTHS, "Put time first"),
        (
            batch(-1, [np.abs(9 * each).astype(int) for each in UNPADDED]),
            None,
            "padded with -1. Give lengths=",
        ),
        (np.round(256 * batch(0)).astype(np.int16), None, "whole numbers that are padded with 0"),
        (batch(0), np.array(LENGTHS) / 8, "not shares"),
        (batch(0), LENGTHS[1:], "6 numbers"),
        (np.ones((6, 8, 2), np.int8), None, "units="),
    ],
)
def test_a_batch_that_is_open_to_doubt_is_refused(frames, lengths, cause):
    with pytest.raises(InputError, match=cause):
        checked_batch("x", frames, 6, lengths)


def test_pandas_holds_sequences_or_vectors():
    for held in pd.Series(UNPADDED), pd.DataFrame({"frames": UNPADDED}):
        assert_array_equal(checked_batch("x", held, 6)[0].values, np.vstack(UNPADDED))
    assert_array_equal(checked_batch("x", pd.DataFrame(NOISE[:6]), 6)[0].values[::2], NOISE[:6])


def test_score_takes_lengths_and_units_by_name():
    labels, options = [0, 1] * 3, {"metrics": "none", "classifiers": "dtw", "jobs": 1}
    whole = [np.abs(9 * each).astype(int) for each in UNPADDED]
    features = {"padded": batch(7, whole), "plain": [each.astype(float) for each in whole]}
    scored = featqual.score(features, labels, lengths={"padded": LENGTHS}, units={"padded": False}, **options)
    assert_array_equal(scored.results[0].costs, scored.results[1].costs)
    assert "Padding was cut from padded: 20 frames" in " ".join(scored.notes)
    with pytest.raises(InputError, match="Did you mean padded"):
        featqual.score(features, labels, lengths={"paded": LENGTHS})


def test_the_q_measures_are_undefined_for_one_vector():
    options = {"metrics": "q1,q2,q3,q4,q5", "classifiers": "none", "jobs": 1}
    assert np.isnan(values(featqual.score({"x": NOISE[:6, :4]}, [0, 1] * 3, **options))).all()
    mixed = featqual.score({"x": [*UNPADDED, NOISE[:1, :4]]}, [0, 1] * 3 + [0], **options)
    assert values(mixed) == pytest.approx(values(featqual.score({"x": UNPADDED}, [0, 1] * 3, **options)))
    assert [result.left_out for result in mixed.results] == [3] * 5


@dataclass(frozen=True)
class Bulky(featqual.FeatureSystem):
    """Each frame's time, up to the last span. Its clock runs `pace` times as fast as it should."""

    name = "bulky"
    pace: float = 1.0

    def bytes_per_second(self):
        return 1e6

    def extract(self, audio, rate):
        times = np.arange(0.01, len(audio) / rate, 0.02)
        return Frames(times[:, None], times * self.pace)

    @classmethod
    def extract_all(cls, systems, recording):
        frames = systems[0].extract(recording.audio, recording.rate)
        kept = frames.values[:, 0] < recording.spans.max() - recording.start + 0.04
        return [Frames(frames.values[kept] + recording.start, frames.times[kept])]


def test_excerpts_and_spans_are_judged_by_their_own_audio(monkeypatch):
    monkeypatch.setattr(pieces, "LONG_SECONDS", 10)
    monkeypatch.setattr(pieces, "EXCERPT_SECONDS", 8)
    soundfile.write("a.wav", np.random.default_rng(0).uniform(-0.5, 0.5, 32 * RATE), RATE)
    lines = [f"a.wav,{'ab'[start % 2]},{start},{start + 0.5}" for start in range(1, 30, 3)]
    Path("m.csv").write_text("\n".join(["path,label,start,end", *lines]))
    options = {"corpus": "m.csv", "out": False, "jobs": 1}
    assert [each[0, 0] for each in frames_seen(Bulky(), **options)[1]] == pytest.approx(
        np.arange(1.01, 30, 3)
    )
    assert {len(each) for each in frames_seen(featqual.wrap(rows, hop=0.02), **options)[1]} == {25}
    with pytest.raises(InputError, match=r"set hop=0\.02\."):
        frames_seen(featqual.wrap(rows, hop=0.0205), **options)
    with pytest.raises(PluginError, match="in seconds"):
        frames_seen(Bulky(pace=1000), **options)


def test_frames_may_stop_after_the_last_span_but_not_before():
    def judge_until(end):
        frames = Frames(NOISE[:26, :3], 0.01 + 0.02 * np.arange(26))
        recording = unheard(spans=np.array([[0.1, end]]))
        Bulky().frame_gate().check([extent_in(frames, Bulky(), recording)], ["a.wav"])

    judge_until(0.5)
    with pytest.raises(PluginError, match=r"a hop of 0\.04 fits"):
        judge_until(1.0)
