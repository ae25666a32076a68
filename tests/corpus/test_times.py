"""Times that do not fit their recordings."""

import json

import pytest

from tests.corpus.helpers import (
    inventory,
    reasons,
    refusal,
    rows,
    sample,
    sound,
    texts,
    write,
)
from tests.support import cli


@pytest.fixture(autouse=True)
def audio(fresh_folders):
    sound("ann/1.wav", seconds=2)


def timed(*spans):
    return write("m.csv", "path,label,start,end\n" + "".join(f"ann/1.wav,a,{a},{b}\n" for a, b in spans))


def test_times_are_clipped_or_dropped():
    good = [(0.28, 0.3), (0.5, 0.6), (0.6, 0.7), (-0.01, 0.1), (1.5, 2.05)]
    manifest = timed(*good, (1, 2.051), (1, 1), (0.9, 0.8), (0.5, 0.6), (1, 1.019))
    assert [row[1:3] for row in rows(manifest)] == [(0, 0.1), (0.28, 0.3), (0.5, 0.6), (0.6, 0.7), (1.5, 2)]
    assert reasons(inventory(manifest)) == {
        "ann/1.wav@1-2.051": "lies outside its recording",
        "ann/1.wav@1-1": "does not end after it starts",
        "ann/1.wav@0.9-0.8": "does not end after it starts",
        "ann/1.wav@0.5-0.6": "duplicate",
        "ann/1.wav@1-1.019": "shorter than 0.02 s",
    }


def test_a_wrong_time_unit_is_named():
    manifest = timed((0, 400), (400, 800), (800, 1600))
    assert "read as seconds" in refusal(rows, manifest) and "--time-unit" in refusal(rows, manifest)
    assert rows(manifest, time_unit="ms")[2][1:3] == (0.8, 1.6)
    assert rows(manifest, time_unit="samples")[2][1:3] == (0.1, 0.2)
    assert "under a millisecond" in refusal(rows, manifest, time_unit="100ns")
    assert "a duration" in refusal(rows, timed((0.5, 0.1), (0.6, 0.1)))


def test_each_table_has_its_own_time_unit():
    sound("ann/2.wav", seconds=2)
    write("ann/1.tsv", "start\tend\ttext\n100\t300\ta\n310\t500\tb\n")  # Whisper's milliseconds
    write("ann/2.csv", "start,end,label\n0.5,0.75,a\n1,2,b\n")
    expected = [("a", 0.1, 0.3), ("b", 0.31, 0.5), ("a", 0.5, 0.75), ("b", 1, 2)]
    assert [row[:3] for row in rows("ann")] == expected
    assert texts(inventory("ann"), "next") == ["b", "sil", "sil", "sil"]
    found = sample(corpus="ann")
    assert found.recordings["1.wav"].speech.tolist() == [[0.1, 0.3], [0.31, 0.5]]
    assert not any("unit" in name for name in found.instances)


def test_maus_counts_samples_even_in_a_table_of_one_row():
    write("ann/1.csv", "BEGIN;DURATION;TOKEN;MAU\n0;799;0;a\n")
    assert rows("ann") == [("a", 0, 0.1, "")]


def test_show_prints_strict_json_with_durations():
    outcome = cli("corpus", "show", timed((0, 0.1), (0.1, 0.3), (0.3, 0.7), (0.7, 1.5)), "--format", "json")
    document = json.loads(outcome.out)
    assert list(document)[:5] == ["name", "instances", "classes", "speakers", "dropped"]
    assert document["by_class"]["a"] == {
        "instances": 4,
        "speakers": 0,
        "shortest": 0.1,
        "median": 0.3,
        "longest": 0.8,
    }
    assert document["rates"] == {"8000": 1}


def test_a_stretch_with_two_labels_is_two_instances_of_one_origin():
    spans = [("a", 0), ("b", 0), ("a", 0.5), ("b", 1)]
    found = sample(
        corpus=write(
            "m.csv",
            "path,label,start,duration\n"
            + "".join(f"ann/1.wav,{label},{start},0.2\n" for label, start in spans),
        )
    )
    assert len(set(texts(found, "id"))) == 4
    first, second, *others = texts(found, "origin")
    assert first == second != "" and not any(others)


def test_a_recording_knows_all_its_speech_whichever_classes_are_chosen():
    labels = ["sil", "a", "c", "b", "sp", "a", "b"]
    lines = (f"ann/1.wav,{label},{200 * place},{200 * place + 200}\n" for place, label in enumerate(labels))
    found = sample(
        corpus=write("m.csv", "path,label,start,end\n" + "".join(lines)), classes="a,b", time_unit="ms"
    )
    assert found.recordings["ann/1.wav"].speech.tolist() == [
        [0.2, 0.4],
        [0.4, 0.6],
        [0.6, 0.8],
        [1, 1.2],
        [1.2, 1.4],
    ]
