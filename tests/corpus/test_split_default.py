"""Without speakers, the default split keeps a corpus's own sets apart."""

import itertools

import pytest

from tests.corpus.helpers import sample, sound


@pytest.mark.parametrize(
    ("form", "pattern", "split"),
    [
        ("{part}/{label}/{take}", None, "set"),
        ("{label}/{part}/{take}", None, "set"),
        ("{label}_{part}_{take}", "{label}_{fold}_{take}.wav", "fold"),
        ("{label}_{part}_{take}", "{label}_{other}_{take}.wav", "speaker"),
        ("{part}/{label}/s{take}", "{set}/{label}/{speaker}.wav", "speaker"),
    ],
)
def test_sets_stand_in_for_unknown_speakers(form, pattern, split):
    for part, label, take in itertools.product(("train", "test"), "ab", range(3)):
        sound(f"c/{form.format(part=part, label=label, take=take)}.wav")
    assert sample(corpus="c", pattern=pattern).split == split
