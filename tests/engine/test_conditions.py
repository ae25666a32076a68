"""Conditions, as a run applies them."""

from dataclasses import dataclass

import numpy as np
import pytest

import featqual
from tests.engine.spies import frames_seen
from tests.engine.tones import figures, values

QUICK = {"features": "mfcc", "metrics": [], "classifiers": "dtw"}


@dataclass(frozen=True)
class Reversed(featqual.Condition):
    """Turns the spectrum upside down."""

    name = "reversed"

    def apply(self, audio, rate, context):
        return audio * (-1) ** np.arange(len(audio))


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
    both = featqual.run(features="mfcc", snr="clean,-20", metrics="q3,n3", classifiers="hmm,dtw", **tones)
    assert figures(both)[:4] == figures(
        featqual.run(features="mfcc", metrics="q3,n3", classifiers="hmm,dtw", **tones)
    )
    assert all(noisy > clean for clean, noisy in zip(values(both)[:4], values(both)[4:], strict=True))


def test_snr_is_short_for_the_noise_condition(tones):
    short, long = (
        featqual.run(**QUICK, **each, **tones) for each in ({"snr": 5}, {"conditions": "noise:snr=5"})
    )
    assert values(short) == values(long)
    assert [each.results[0].condition for each in (short, long)] == ["5", "noise:snr=5"]


def test_matched_puts_the_condition_on_both_sides(tones):
    conditions = ["clean", Reversed()]
    clean, mismatched = values(featqual.run(conditions=conditions, **QUICK, **tones))
    _, matched = values(featqual.run(conditions=conditions, matched=True, **QUICK, **tones))
    assert max(clean, matched) < 0.25 < mismatched


def test_a_chain_applies_its_steps_in_order():
    audio = np.random.default_rng(0).uniform(-0.3, 0.3, 8000).astype(np.float32)

    def heard(*steps):
        context, changed = featqual.ConditionContext(np.random.default_rng(0), np.empty((0, 2))), audio
        for step in steps:
            changed = featqual.create("condition", step).apply(changed, 8000, context)
        return changed

    np.testing.assert_allclose(heard("telephone+noise:snr=5"), heard("telephone", "noise:snr=5"), atol=1e-7)
    assert not np.allclose(heard("telephone+noise:snr=5"), heard("noise:snr=5+telephone"), atol=1e-3)


def test_each_condition_has_a_verdict_and_so_has_their_mean(tones):
    document = featqual.run(features="mfcc,plp", conditions="clean,noise:snr=0|10", **tones).to_dict()
    assert [each["condition"] for each in document["verdicts"]] == [
        "clean",
        "noise:snr=0",
        "noise:snr=10",
        "all",
    ]
    assert document["verdict"]["sentence"] == document["verdicts"][-1]["sentence"]


@pytest.mark.parametrize(
    ("answer", "cause"), [(lambda audio: audio[1:], "shape"), (lambda audio: audio * np.nan, "NaN")]
)
def test_a_condition_that_breaks_its_contract_is_named(tones, answer, cause):
    class Broken(Reversed):
        name = "broken"

        def apply(self, audio, rate, context):
            return answer(audio)

    with pytest.raises(featqual.PluginError, match=rf"broken failed on c0_s0_0\.wav.*{cause}"):
        featqual.run(conditions=Broken, **QUICK, **tones)
