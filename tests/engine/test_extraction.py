"""Cutting, cmvn, deltas, joins and long recordings, as a run applies them."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import librosa
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import featqual
from featqual.cache import spool
from featqual.extraction import pieces, shards
from featqual.extraction.frames import cut
from tests.engine.spies import Clock, frames_seen
from tests.engine.tones import RATE, values


def cut_out(*arguments):
    kept, firsts, lengths = cut(*arguments)
    return np.vstack(
        [kept[first : first + length] for first, length in zip(firsts, lengths, strict=True)]
    ), lengths


@given(start=st.integers(0, 130), length=st.integers(1, 40), count=st.integers(2, 12), alone=st.booleans())
def test_cutting_follows_the_rule_in_exact_arithmetic(start, length, count, alone):
    centres = [Fraction(25, 2) + 10 * frame for frame in range(count)]  # in ms
    begin, end = Fraction(start * 5, 4), Fraction((start + length) * 5, 4)
    inside = [frame for frame in range(count) if begin <= centres[frame] <= end]
    nearest = sorted(sorted(range(count), key=lambda frame: abs(centres[frame] - (begin + end) / 2))[:2])
    frames = featqual.Frames(np.arange(count)[:, None], np.array(centres, float) / 1000)
    kept, lengths = cut_out(frames, np.array([[begin, end]] * (1 if alone else 2), float) / 1000)
    assert kept[: lengths[0], 0].tolist() == (inside if len(inside) >= 2 else nearest)


def slopes(frames):
    return librosa.feature.delta(frames, width=5, axis=0, mode="nearest")


@pytest.mark.parametrize("scope", ["none", "recording", "speaker", "corpus"])
def test_cmvn_then_deltas_on_whole_recordings(tones, scope):
    experiment, seen = frames_seen(f"mfcc:deltas=2:cmvn={scope}", **tones)
    mfcc, names = featqual.create("features", "mfcc"), experiment.instances.recording
    audio = [soundfile.read(Path(tones["corpus"], name))[0] for name in names]
    raw = [mfcc.extract(each - each.mean(), RATE).values.astype(float) for each in audio]
    groups = {"recording": names, "speaker": experiment.instances.speaker}.get(scope, [0] * len(names))
    for own, group, frames in zip(raw, groups, seen, strict=True):
        together = np.vstack([each for each, other in zip(raw, groups, strict=True) if other == group])
        statics = own if scope == "none" else (own - together.mean(0)) / together.std(0)
        np.testing.assert_allclose(
            frames, np.hstack([statics, slopes(statics), slopes(slopes(statics))]), atol=2e-4
        )


def test_a_join_interpolates_onto_the_first_parts_times():
    audio = np.random.default_rng(0).standard_normal(RATE)
    joined = featqual.FrontEnd.of(featqual.create("features", "mfcc"), Clock(), cmvn="none").extract(
        audio, RATE
    )
    assert joined.values.shape == (98, 14)
    np.testing.assert_allclose(joined.values[:, 12], joined.times.clip(0.02, 0.98))


def test_each_part_of_a_join_is_divided_by_one_number(tones):
    experiment, seen = frames_seen("mfcc:deltas=1+lfcc", **tones)
    joined, alone = np.vstack(seen), np.vstack(frames_seen("mfcc:deltas=1", **tones)[1])
    np.testing.assert_allclose(joined[:, :24], alone / np.sqrt(alone.var(axis=0).mean()), atol=1e-4)
    assert joined[:, 24:].var(axis=0).mean() == pytest.approx(1, abs=1e-4)
    assert experiment.provenance.components["features"]["mfcc:deltas=1+lfcc"].count("cmvn=scale") == 2


def test_a_front_end_joined_with_itself_keeps_its_errors(tones):
    once, twice = values(featqual.run(features="mfcc,mfcc+mfcc", metrics=[], classifiers="dtw", **tones))
    assert 0 < once == twice


def test_cmvn_turns_a_constant_into_zero(tones):
    frames = np.vstack(frames_seen(featqual.FrontEnd.of(Clock(), cmvn="corpus"), **tones)[1])
    np.testing.assert_allclose(frames.std(axis=0), [1, 0], atol=1e-6)
    assert not frames[:, 1].any()


def test_a_dimension_that_holds_the_variance_is_reported(tones):
    notes = featqual.run(features=[Clock, "mfcc"], classifiers="hmm,dtw", **tones).notes
    assert [note.split(" holds")[0] for note in notes] == ["clock: dimension 1 of 2"]


def test_a_front_ends_figures_do_not_depend_on_company_jobs_or_spilling(tones, monkeypatch):
    @dataclass(frozen=True)
    class Vandal(Clock):
        def extract(self, audio, rate):
            audio[:] = 0
            return super().extract(audio, rate)

    alone = featqual.run(features="plp", metrics="q3,n3", classifiers="hmm,dtw", jobs=1, cache=False, **tones)
    monkeypatch.setattr(spool, "MEMORY_BYTES", 100)
    monkeypatch.setattr(spool, "BATCH_BYTES", 4096)
    monkeypatch.setattr(shards, "SHARD_SECONDS", 0.5)
    monkeypatch.setattr(shards, "CALL_BYTES", 20_000)
    together = featqual.run(
        features=[Vandal, "plp:order=8", "plp"],
        metrics="q3,n3",
        classifiers="hmm,dtw",
        jobs=3,
        cache=False,
        **tones,
    )
    assert values(together)[-4:] == values(alone)


def test_a_bulky_system_gets_a_long_recording_in_pieces(tmp_path, monkeypatch):
    soundfile.write("long.wav", np.random.default_rng(0).uniform(-0.5, 0.5, 20 * RATE), RATE)
    rows = [f"long.wav,{'ab'[index % 2]},{index / 2},{index / 2 + 0.3}" for index in range(40)]
    Path("m.csv").write_text("\n".join(["path,label,start,end", *rows]))
    asked = []

    @dataclass(frozen=True)
    class Bulky(Clock):
        def bytes_per_second(self):
            return 1e6

        @classmethod
        def extract_all(cls, systems, recording):
            asked.append(len(recording.spans))
            return super().extract_all(systems, recording)

    monkeypatch.setattr(pieces, "SPAN_SECONDS", 4)
    parted, whole = (frames_seen(each, corpus="m.csv")[1] for each in (Bulky, Clock))
    assert sum(asked) == 40
    assert max(asked) <= 11
    np.testing.assert_array_equal(np.vstack(parted), np.vstack(whole))


@pytest.mark.parametrize("front_end", ["mfcc:deltas=2", "plp:cmvn=recording", "mfcc+lfcc"])
@pytest.mark.parametrize("extracted", [False, True])
def test_a_long_recording_gives_the_same_frames_in_excerpts(front_end, extracted, monkeypatch):
    loudness = np.linspace(0.01, 0.5, 20 * RATE)
    soundfile.write("long.wav", np.random.default_rng(0).uniform(-1, 1, 20 * RATE) * loudness, RATE)
    starts = [0.1, 1.5, 2.9, 3.5, 5.95, 14.2, 16, 19.6]
    rows = [f"long.wav,{'ab'[index % 2]},{start},{start + 0.3}" for index, start in enumerate(starts)]
    Path("m.csv").write_text("\n".join(["path,label,start,end", *rows]))

    def frames():
        if extracted:
            (path,) = featqual.extract("m.csv", features=front_end, out="frames", force=True)
            return np.load(path)["values"]
        return np.vstack(frames_seen(front_end, corpus="m.csv", cache=False)[1])

    whole = frames()
    monkeypatch.setattr(pieces, "LONG_SECONDS", 5)
    monkeypatch.setattr(pieces, "EXCERPT_SECONDS", 3)
    np.testing.assert_allclose(frames(), whole, atol=1e-4)


def test_one_vector_for_a_recording_serves_its_instances():
    kept, lengths = cut_out(
        featqual.Frames(np.array([[3.0, 4.0]]), np.array([0.5])), np.array([[0, 1], [2, 3]])
    )
    assert (kept.tolist(), lengths.tolist()) == ([[3, 4]] * 4, [2, 2])


def test_a_benchmarks_instance_may_have_one_frame():
    frames = featqual.Frames(np.arange(5.0)[:, None], 0.01 + 0.02 * np.arange(5))
    kept, lengths = cut_out(frames, np.array([[0.02, 0.04], [0.03, 0.07], [0.072, 0.078]]), 1)
    assert (kept.ravel().tolist(), lengths.tolist()) == ([1, 1, 2, 3, 3], [1, 3, 1])


@pytest.mark.parametrize("name", ["mfcc", "plp", "fbank"])
def test_a_subclass_of_a_built_in_is_heard(tones, name):
    built_in = featqual.create("features", name)

    class Doubled(type(built_in)):
        def extract(self, audio, rate):
            frames = super().extract(audio, rate)
            return featqual.Frames(2 * frames.values, frames.times)

    doubled, plain = (np.vstack(frames_seen(each, **tones)[1]) for each in (Doubled, built_in))
    np.testing.assert_allclose(doubled, 2 * plain, atol=1e-4)


@pytest.mark.parametrize("front_end", ["plp", "mfcc:deltas=1:cmvn=speaker", "mfcc+lfcc:hop=0.015"])
def test_extract_then_precomputed_gives_the_direct_figures(tones, front_end):
    written = featqual.extract(features=front_end, out="frames", **tones)
    assert len(written) == 60
    direct, stored = (featqual.run(features=each, **tones) for each in (front_end, "precomputed:path=frames"))
    assert values(stored) == pytest.approx(values(direct), rel=1e-12)
    with pytest.raises(featqual.InputError, match="--force"):
        featqual.extract(features=front_end, out="frames", **tones)
