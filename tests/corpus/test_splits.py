"""`--split COLUMN`, `--train` and `--test`."""

from collections import Counter

import numpy as np
import pytest

from featqual.corpus.draw import every_recording
from featqual.corpus.find import find_corpus
from featqual.execution.workers import threads
from tests.corpus.helpers import labelled, refusal, registry, sample, samples, sound, texts, words, write
from tests.support import shared


@pytest.fixture
def options():
    write("people.csv", "speaker,sex\nann,f\nbob,m\ncal,m\ndan,m\n")
    return words(speakers=["ann", "bob", "cal", "dan"], takes=4) | {"metadata": "people.csv"}


def sides(found, column):
    values = np.array(texts(found, column))
    return Counter(values[~found.tested].tolist()), Counter(values[found.tested].tolist())


@pytest.mark.parametrize(
    "asked", [{"train": "sex=m"}, {"test": "sex=f"}, {"train": "sex=m", "test": "sex=f"}]
)
def test_both_sides_get_their_share_of_each_class(options, asked):
    found = sample(**options, **asked, per_class=6)
    assert sides(found, "speaker") == ({"bob": 2, "cal": 2, "dan": 2}, {"ann": 6})
    assert sides(found, "label") == ({"a": 3, "b": 3}, {"a": 3, "b": 3})
    assert not any("both sides" in each for each in found.cautions)


def test_one_side_makes_up_what_the_other_lacks_and_each_set_gets_both(options):
    assert sides(sample(**options, test="sex=f", per_class=14), "sex") == ({"m": 20}, {"f": 8})
    for found in samples(**options, test="take=0,1", per_class=4, sets=2):
        assert sides(found, "label") == ({"a": 2, "b": 2}, {"a": 2, "b": 2})


def test_what_is_on_neither_side_or_cannot_be_learnt_is_left_out(options):
    sound("c/z_ann_0.wav")
    sound("c/z_ann_1.wav")
    found = sample(**options, train="speaker=bob", test="sex=f")
    assert found.left_out == {"on neither side of the split": 16, "its class has no instance to train on": 2}
    assert "no instance to train on: z" in found.cautions[0]


@pytest.mark.parametrize("asked", [{"split": "Take"}, {"test": "take=0"}])
def test_a_split_that_puts_a_speaker_on_both_sides_is_obeyed_and_says_so(options, asked):
    found = sample(**options, **asked)
    assert "4 speakers on both sides" in found.cautions[0]
    assert found.split == asked.get("split", "speaker").lower()
    assert not any("both sides" in each for each in sample(**options, split="sex").cautions)


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"split": "fold"}, "--split: there is no column 'fold'"),
        ({"split": "sex", "where": "sex=m"}, "needs two values or more. The column sex has m."),
        ({"train": "sex=m", "test": "take=0"}, "both take 6 instances"),
        ({"train": "take>=0"}, "leaves none to test"),
        ({"test": "sex=x"}, "--test 'sex=x' keeps no instance. The column sex has m and f."),
        ({"test": "label=a"}, "no class in common"),
    ],
)
def test_splits_that_are_refused(options, asked, cause):
    assert cause in refusal(sample, **options, **asked)


def test_two_spellings_of_a_session_are_one_fold(options):
    write("people.csv", "speaker,session\nann,S1\nbob,s1\ncal,02\ndan,2\n")
    assert set(texts(sample(**options, split="session"), "session")) == {"S1", "02"}


def test_the_users_split_sets_aside_that_of_an_entry(options):
    write(
        "corpora.toml",
        f"[mine]\npath = 'c'\npattern = '{options['pattern']}'\ntrain = 'take=0'\ntest = 'take=1'",
    )
    assert len(sample(corpus="mine").instances) == 16
    assert sides(sample(corpus="mine", test="take=3"), "take")[0].keys() == {"0", "1", "2"}
    assert sample(corpus="mine", split="speaker").tested is None


def test_esc10_is_split_by_its_folds_and_knows_its_sources():
    shared("corpora/esc10")
    found = sample(corpus="esc10", classes="001 - Dog bark,002 - Rain", per_class=4)
    assert found.split == "fold" and texts(found, "origin") == texts(found, "source")


def test_without_speakers_a_recording_that_repeats_its_classes_stays_on_one_side():
    phones = {"phones": [(0.1 * place, 0.1 * place + 0.1, label) for place, label in enumerate("abab")]}
    labelled("c/1", tiers=phones)
    assert sample(corpus="c").split == "speaker"  # which then falls back on instances
    labelled("c/2", tiers=phones)
    assert (sample(corpus="c").split, sample(corpus="c", split="instance").split) == ("recording", "instance")
    assert sample(corpus=words("clips")["corpus"], pattern="{label}_*").split == "speaker"


def test_every_recording_stays_whichever_side_it_is_on():
    options = words(speakers=("ann", "bob", "cat")) | {"train": "speaker=ann", "test": "speaker=bob"}
    with threads(1) as workers:
        found = every_recording(find_corpus(options, registry()), workers)
    assert len(found.recordings) == 12 and set(found.instances.text("speaker")[~found.tested].texts()) == {
        "ann"
    }
