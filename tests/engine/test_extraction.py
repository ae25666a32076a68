"""Cutting, cmvn, deltas, joins and noise, as a run applies them."""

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
from featqual.extraction import shards
from featqual.extraction.frames import cut
from featqual.extraction.noise import conditions
from tests.engine.tones import RATE, figures, values


def frames_seen(front_end, **options):
    """The run, and each instance's frames as its measures get them."""
    seen = []

    @dataclass(frozen=True)
    class Spy(featqual.CorpusMetric):
        name = "spy"
        higher_is_better = True

        def score(self, trial):
            seen[:] = trial.tests.take(np.arange(len(trial.labels)))
            return 0.0

    return featqual.run(features=[front_end], metrics=[Spy], classifiers=[], **options), seen


@given(start=st.integers(0, 130), length=st.integers(1, 40), count=st.integers(2, 12), alone=st.booleans())
def test_cutting_follows_the_rule_in_exact_arithmetic(start, length, count, alone):
    centres = [Fraction(25, 2) + 10 * frame for frame in range(count)]  # in ms
    begin, end = Fraction(start * 5, 4), Fraction((start + length) * 5, 4)
    inside = [frame for frame in range(count) if begin <= centres[frame] <= end]
    nearest = sorted(sorted(range(count), key=lambda frame: abs(centres[frame] - (begin + end) / 2))[:2])
    frames = featqual.Frames(np.arange(count)[:, None], np.array(centres, float) / 1000)
    kept, lengths = cut(frames, np.array([[begin, end]] * (1 if alone else 2), float) / 1000)
    assert kept[: lengths[0], 0].tolist() == (inside if len(inside) >= 2 else nearest)


def slopes(frames):
    return librosa.feature.delta(frames, width=5, axis=0, mode="nearest")


@pytest.mark.parametrize("scope", ["none", "recording", "speaker", "corpus"])
def test_cmvn_then_deltas_on_whole_recordings(tones, scope):
    experiment, seen = frames_seen(f"mfcc:deltas=2:cmvn={scope}", **tones)
    mfcc, names = featqual.create("features", "mfcc"), experiment.instances.recording
    raw = [mfcc.extract(*soundfile.read(Path(tones["corpus"], name))).values.astype(float) for name in names]
    groups = {"recording": names, "speaker": experiment.instances.speaker}.get(scope, [0] * len(names))
    for own, group, frames in zip(raw, groups, seen, strict=True):
        together = np.vstack([each for each, other in zip(raw, groups, strict=True) if other == group])
        statics = own if scope == "none" else (own - together.mean(0)) / together.std(0)
        np.testing.assert_allclose(
            frames, np.hstack([statics, slopes(statics), slopes(slopes(statics))]), atol=2e-4
        )


@dataclass(frozen=True)
class Clock(featqual.FeatureSystem):
    """Each frame's own time, and a constant."""

    name = "clock"
    hop: float = 0.03

    def extract(self, audio, rate):
        times = np.arange(0.02, len(audio) / rate, self.hop)
        return featqual.Frames(np.c_[times, np.full(len(times), 0.1)], times)


def test_a_join_interpolates_onto_the_first_parts_times():
    audio = np.random.default_rng(0).standard_normal(RATE)
    joined = featqual.FrontEnd.of(featqual.create("features", "mfcc"), Clock(), cmvn="none").extract(
        audio, RATE
    )
    assert joined.values.shape == (98, 14)
    np.testing.assert_allclose(joined.values[:, 12], joined.times.clip(0.02, 0.98))


def test_the_parts_of_a_join_are_standardised_and_a_constant_becomes_zero(tones):
    experiment, seen = frames_seen(
        featqual.FrontEnd.of(featqual.create("features", "mfcc"), Clock()), **tones
    )
    together = np.vstack(seen)
    np.testing.assert_allclose(together[:, :12].std(0), 1, atol=1e-4)
    assert not together[:, 13].any()
    assert experiment.provenance.components["features"]["mfcc+clock"].count("cmvn=corpus") == 2


def test_a_dimension_that_holds_the_variance_is_reported(tones):
    notes = featqual.run(features=[Clock, "mfcc"], metrics=[], **tones).notes
    assert [note.split(" holds")[0] for note in notes] == ["clock: dimension 1 of 2"]


def test_a_front_ends_figures_do_not_depend_on_company_jobs_or_spilling(tones, monkeypatch):
    @dataclass(frozen=True)
    class Vandal(Clock):
        def extract(self, audio, rate):
            audio[:] = 0
            return super().extract(audio, rate)

    alone = featqual.run(features="plp", jobs=1, cache=False, **tones)
    monkeypatch.setattr(spool, "MEMORY_BYTES", 100)
    monkeypatch.setattr(spool, "BATCH_BYTES", 4096)
    monkeypatch.setattr(shards, "SHARD_SECONDS", 0.5)
    monkeypatch.setattr(shards, "CALL_BYTES", 20_000)
    together = featqual.run(features=[Vandal, "plp:order=8", "plp"], jobs=3, cache=False, **tones)
    assert figures(together)[-3:] == figures(alone)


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

    monkeypatch.setattr(shards, "SHARD_SECONDS", 4)
    pieces, whole = (frames_seen(each, corpus="m.csv")[1] for each in (Bulky, Clock))
    assert sum(asked) == 40
    assert max(asked) <= 11
    np.testing.assert_array_equal(np.vstack(pieces), np.vstack(whole))


@pytest.mark.parametrize("snr", [-10, 0, 7.5, 40])
@pytest.mark.parametrize("noise", ["white", "hum.wav", "noises"])
def test_the_mixed_audio_has_the_ratio_asked_for(snr, noise):
    Path("noises").mkdir()
    for name, seconds in (("hum.wav", 0.1), ("noises/a.wav", 3), ("noises/b.flac", 0.5)):
        soundfile.write(name, 0.1 * np.sin(np.arange(int(16000 * seconds)) / 9), 16000)
    audio = (0.3 * np.sin(np.arange(RATE) / 3) * np.linspace(0, 1, RATE)).astype(np.float32)
    recording = featqual.Recording("a.wav", Path("a.wav"), RATE, 1.0, audio.copy)
    added = conditions(snr, noise)[0].heard(recording).audio.astype(float) - audio
    assert 10 * np.log10(np.mean(audio.astype(float) ** 2) / np.mean(added**2)) == pytest.approx(
        snr, abs=0.001
    )


def test_every_front_end_hears_the_same_seeded_noise(tones):
    @dataclass(frozen=True)
    class Samples(featqual.FeatureSystem):
        name = "samples"

        def extract(self, audio, rate):
            return featqual.Frames(audio[:8, None], np.arange(8) / rate)

    @dataclass(frozen=True)
    class Again(Samples):
        name = "again"

    first, second, reseeded = (
        np.hstack(frames_seen(each, snr=10, seed=seed, **tones)[1])
        for each, seed in ((Samples, 0), (Again, 0), (Again, 1))
    )
    np.testing.assert_array_equal(first, second)
    assert (first != reseeded).all()


def test_noise_goes_on_the_test_side_only(tones):
    references = []

    @dataclass(frozen=True)
    class Watch(featqual.DistanceClassifier):
        name = "watch"

        def distance(self, a, b):
            references.append(b.tobytes())
            return 1.0

    featqual.run(features="mfcc", metrics=[], classifiers=[Watch], snr=0, **tones)
    assert set(references) == {each.tobytes() for each in frames_seen("mfcc", **tones)[1]}
    both = featqual.run(features="mfcc", snr="clean,-20", **tones)
    assert figures(both)[:3] == figures(featqual.run(features="mfcc", **tones))
    assert all(noisy > clean for clean, noisy in zip(values(both)[:3], values(both)[3:], strict=True))


@pytest.mark.parametrize("front_end", ["plp", "mfcc:deltas=1:cmvn=speaker", "mfcc+lfcc:hop=0.015"])
def test_extract_then_precomputed_gives_the_direct_figures(tones, front_end):
    written = featqual.extract(features=front_end, out="frames", **tones)
    assert len(written) == 60
    direct, stored = (featqual.run(features=each, **tones) for each in (front_end, "precomputed:path=frames"))
    assert values(stored) == values(direct)
    with pytest.raises(featqual.InputError, match="--force"):
        featqual.extract(features=front_end, out="frames", **tones)
