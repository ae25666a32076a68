from collections import Counter
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from featqual.components.table import Column, Table
from featqual.corpus.draw import draw, every_recording, sample_rows
from featqual.corpus.find import find_corpus
from featqual.corpus.options import CorpusOptions
from featqual.corpus.sampling import class_queues, divide_into_sets
from featqual.execution.workers import threads
from tests.corpus.helpers import (
    inventory,
    noise,
    reasons,
    refusal,
    registry,
    sample,
    samples,
    sound,
    texts,
    words,
    write,
)
from tests.support import shared


def ids(found, label=None):
    return texts(found, "id", label)


@given(st.lists(st.integers(1, 12), min_size=1, max_size=6), st.integers(1, 40), st.integers(0, 9))
def test_a_sample_is_as_even_over_speakers_as_the_corpus_allows(sizes, quota, seed):
    speaker = Column.of(f"s{who}" for who, size in enumerate(sizes) for _ in range(size))
    table = Table({"speaker": speaker, "label": speaker.renamed(lambda name: "x")})
    (queue,) = class_queues(table, seed)
    assert sorted(queue) == list(range(sum(sizes)))
    taken = Counter(speaker[queue[:quota]].texts())
    for who, size in enumerate(sizes):
        assert taken[f"s{who}"] == size or taken[f"s{who}"] >= max(taken.values()) - 1
    first, second = (Counter(speaker[rows].texts()) for rows in divide_into_sets(table, queue[:quota], 2))
    assert first + second == taken and abs(first.total() - second.total()) <= 1
    assert all(abs(first[who] - second[who]) <= 1 for who in taken)


def test_a_class_has_the_same_sample_whatever_else_is_chosen():
    options = words(labels="abc", takes=6) | {"per_class": 5}
    everything = sample(**options)
    assert ids(sample(**options, classes="c,b", jobs=2), "c") == ids(everything, "c")
    assert ids(sample(**options, seed=1)) != ids(everything) == sorted(ids(everything))
    assert (len(everything.instances), everything.available) == (15, 36)


def test_faults_found_by_decoding_are_replaced():
    options = words(takes=3)
    for take in range(10, 70):
        sound(f"c/a_ann_{take}.wav", np.zeros(800) if take % 2 else noise("the same"))
    found = sample(**options, per_class=7)
    assert len(ids(found, "a")) == 7
    assert len({found.digests[name] for name in ids(found)}) == len(ids(found))


def test_two_sets_are_disjoint_and_leave_out_a_class_too_small_for_both():
    options = words(takes=5)
    for name in ("c_ann_0", "c_ann_1", "c_bob_0", "d_ann_0", "d_ann_1", "d_bob_0", "d_bob_1"):
        sound(f"c/{name}.wav")
    first, second = samples(**options, sets=2, per_class=4)
    assert not set(ids(first)) & set(ids(second))
    for found in (first, second):
        expected = {(label, who): 1 if label == "d" else 2 for label in "abd" for who in ("ann", "bob")}
        assert Counter(zip(texts(found, "label"), texts(found, "speaker"), strict=True)) == expected
        assert found.left_out == {"its class has fewer than 4 instances": 3}


def test_top_counts_usable_instances_and_breaks_ties_by_name():
    options = words(labels="dcb")
    sound("c/d_ann_9.wav")
    for take in range(9):
        sound(f"c/a_ann_{take}.wav", seconds=0.01)
    assert set(texts(sample(**options, top=2), "label")) == {"d", "b"}


def test_a_whole_file_is_an_instance_from_start_to_end():
    found = sample(**words())
    assert [texts(found, name)[0] for name in ("start", "end", "item")] == ["0", "0.1", ""]
    assert set(found.options) == {field.name for field in fields(CorpusOptions)}
    assert [found.options[key] for key in ("per_class", "rate", "reader")] == [100, 8000, "folder"]


def test_the_options_in_force_draw_the_same_sample_again():
    found = sample(corpus="demo", per_class=3, classes="aa,iy", seed=4)
    assert ids(sample(**found.options)) == ids(found)


def test_too_few_classes_are_refused_with_what_was_found():
    assert "only one class, 'a'" in refusal(sample, **words("one", labels="a"))
    assert "no usable instances. Left out: shorter than 1 s (8)" in refusal(sample, **words(), min_duration=1)
    assert "Did you mean aa?" in refusal(sample, corpus="demo", classes="aaa,iy")
    write("empty/README", "")
    assert "no audio in" in refusal(sample, corpus="empty")
    for name in ("a/1", "a/2", "b/1", "b/2"):
        sound(f"mute/{name}.wav", np.zeros(800) if name < "b" else None)
    assert "only one class, 'b'" in refusal(sample, corpus="mute")


def test_a_speaker_per_class_is_refused_unless_split_by_instance():
    words(labels="a", speakers=["ann"])
    options = words(labels="b", speakers=["bob"])
    assert "--split instance" in refusal(sample, **options)
    assert len(sample(**options, split="instance").instances) == 4


def test_a_long_instance_is_refused_until_the_limit_is_lifted():
    options = words()
    sound("c/a_ann_long.wav", seconds=61.5)
    message = refusal(sample, **options)
    assert "a_ann_long.wav lasts 61.5 s" in message and "--max-duration 62" in message
    assert len(sample(**options, max_duration=62).instances) == 9


def test_speakers_can_be_chosen_and_excluded():
    options = words(speakers=["f1", "f2", "f3", "m1"])
    found = sample(**options, speakers="f*", exclude_speakers=["f2"])
    assert set(texts(found, "speaker")) == {"f1", "f3"}
    assert found.left_out == {"speaker not chosen": 8}
    assert "no speaker 'f9'" in refusal(sample, **options, speakers="f9")


def test_every_recording_needs_no_second_class_and_takes_all():
    options = words(labels="a", takes=51)
    sound("c/z_ann_copy.wav", noise("c/a_ann_0.wav"))
    sound("c/a_ann_zero.wav", np.zeros(800))
    with threads(1) as workers:
        found = every_recording(find_corpus(options | {"per_class": "all"}, registry()), workers)
    assert len(found.recordings) == 103 and reasons(found) == {"a_ann_zero.wav": "all-zero audio"}


@pytest.mark.parametrize(
    ("name", "available", "classes", "speakers"),
    [("fsdd", 900, 10, 6), ("an4", 929, 26, 82), ("arabic-digits", 1200, 10, 30)],
)
def test_the_named_corpora(name, available, classes, speakers):
    shared("corpora", name)
    found = inventory(name)
    assert len(found.table) == available and not found.dropped
    assert len(set(texts(found, "label"))) == classes
    assert len(set(texts(found, "speaker"))) == speakers


def test_arctic_has_items():
    shared("corpora/arctic")
    found = sample(corpus="arctic", classes="ch,jh", per_class=4)
    pairs = zip(texts(found, "speaker"), texts(found, "item"), strict=True)
    assert texts(found, "recording") == [f"{speaker}/{item}.flac" for speaker, item in pairs]


def test_all_labelled_instances_of_the_samples_classes_can_be_had():
    options = words(labels="abc", takes=4) | {"classes": "a,b", "per_class": 2, "test": "speaker=bob"}
    sound("c/a_ann_zero.wav", np.zeros(800))
    with threads(1) as workers:
        (found,) = draw(find_corpus(options, registry()), workers)
        whole = found.labelled()
    assert Counter(texts(whole, "label")) == {"a": 8, "b": 8} and len(found.instances) == 4
    assert whole.tested.sum() == 8 and whole.labelled() is whole is found.labelled()


def test_a_table_with_no_audio_is_sampled_by_the_same_rules():
    table = Table({"label": Column.of([*["sil"] * 4, *"bbbbc", ""]), "speaker": Column.of("xy" * 5)})
    found, rows = sample_rows(table, CorpusOptions(per_class=2, test=("speaker=y",)), "arrays")
    assert texts(found, "label") == ["sil", "sil", "b", "b"] and found.tested.sum() == 2
    assert reasons(found) == {"09": "has no label", "08": "its class has fewer than 2 instances"}
    assert texts(found, "id") == [f"{row:02}" for row in rows] and found.available == 8
    assert list(found.instances) == ["id", "label", "speaker", "item", "previous", "next"]
    assert not found.recordings


@pytest.mark.parametrize("name", ["id", "recording", "start", "end", "duration", "audio", "tier"])
def test_a_table_with_no_audio_keeps_columns_that_a_corpus_would_reserve(name):
    values = [f"{9 - row}.50" for row in range(8)]
    table = Table({"label": Column.of("ab" * 4), "speaker": Column.of("xxyy" * 2), name: Column.of(values)})
    where = () if name == "audio" else (f"{name}<8",)
    found, rows = sample_rows(table, CorpusOptions(where=where), "arrays")
    assert rows.tolist() == list(range(2 if where else 0, 8))
    assert texts(found, name) == [values[row] for row in rows]
