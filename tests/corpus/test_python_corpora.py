"""Corpora with no files of their own: DataFrames, Datasets, and lists of items without audio."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.corpus.helpers import (
    RATE,
    noise,
    reasons,
    refusal,
    sample,
    shown,
    sound,
    texts,
    words,
    write,
)
from tests.support import cli

NAMES = [f"{label}_{speaker}_{take}.wav" for label in "ab" for speaker in ("ann", "bob") for take in range(2)]
COLUMNS = {"label": [name[0] for name in NAMES], "speaker": [name[2:5] for name in NAMES]}


def heard(found):
    recordings = [found.recordings[name].audio.tolist() for name in texts(found, "recording")]
    return list(zip(texts(found, "label"), texts(found, "speaker"), recordings, strict=True))


@pytest.fixture
def expected():
    return heard(sample(**words()))


CELLS = {
    "path": lambda name: Path("c", name),
    "file": lambda name: {"bytes": None, "path": f"c/{name}"},
    "bytes": lambda name: {"bytes": Path("c", name).read_bytes(), "path": name},
    "array": lambda name: {"array": noise(f"c/{name}"), "sampling_rate": RATE},
    "integers": lambda name: {"array": (noise(f"c/{name}") * 32768).astype(np.int16), "sampling_rate": RATE},
}


@pytest.mark.parametrize("form", CELLS)
def test_a_data_frame_gives_the_sample_of_the_files(form, expected):
    frame = pd.DataFrame({"audio": map(CELLS[form], NAMES), **COLUMNS}, index=[7] * len(NAMES))
    before = frame.copy()
    found = sample(corpus=frame, metadata=pd.DataFrame({"speaker": ["ann"], "sex": ["f"]}))
    assert heard(found) == expected and texts(found, "sex")[:3] == ["f", "f", ""]
    assert frame.equals(before) and json.dumps(found.options)


def test_a_dataset_gives_its_classes_names_and_its_audio(expected):
    datasets = pytest.importorskip("datasets")
    whole = datasets.Dataset.from_dict({"audio": list(map(CELLS["bytes"], NAMES)), "file": NAMES, **COLUMNS})
    whole = whole.cast_column("audio", datasets.Audio()).class_encode_column("label")
    assert heard(sample(corpus=whole.shuffle(seed=1))) == expected
    parts = datasets.DatasetDict(train=whole.select([0, 1, 4, 5]), test=whole.select([2, 3, 6, 7]))
    found = sample(corpus=parts, test="set=test")
    assert heard(found) == expected and found.tested.tolist() == [
        name == "bob" for name in COLUMNS["speaker"]
    ]
    assert "not streamed" in refusal(sample, corpus=whole.to_iterable_dataset())


def test_audio_in_memory_that_cannot_be_decoded_is_named(expected):
    cells = [{"bytes": b"RIFF", "path": "x.wav"}, *map(CELLS["bytes"], NAMES[1:])]
    assert "x.wav cannot be decoded" in refusal(sample, corpus=pd.DataFrame({"audio": cells, **COLUMNS}))
    assert "not list" in refusal(sample, corpus=NAMES)


ITEMS = """#file onset offset #phone prev-phone next-phone speaker
s1-1 0.10 0.30 a SIL b ann
s1-1 0.20 0.40 b a a ann
s1-1 0.20 0.40 b a a ann
s2-1 0.10 0.11 a b b bob
s2-1 0.50 0.70 c b b bob
"""


def test_a_list_of_items_needs_no_audio_and_loses_none():
    found = sample(corpus=write("all.item", ITEMS), needs_audio=False, pattern="{part}-{take}.wav")
    assert texts(found, "label") == list("abbac") and texts(found, "previous") == ["SIL", "a", "a", "b", "b"]
    assert list(found.recordings) == ["s1-1", "s2-1"] and set(texts(found, "part")) == {"s1", "s2"}
    assert found.as_published and not any(texts(found, "origin")) and len(set(texts(found, "id"))) == 5
    assert shown("all.item")["instances"] == 5 and "no audio" in cli("corpus", "show", "all.item").out
    assert "--audio" in refusal(sample, corpus="all.item")


def test_kaldis_features_need_no_audio():
    for file, column in {
        "feats.scp": ["x.ark:0"] * 8,
        "text": COLUMNS["label"],
        "utt2spk": COLUMNS["speaker"],
    }.items():
        write(
            f"data/{file}",
            "".join(f"{name[:-4]} {value}\n" for name, value in zip(NAMES, column, strict=True)),
        )
    found = sample(corpus="data", needs_audio=False)
    assert (
        texts(found, "id") == [name[:-4] for name in NAMES] and np.isinf(found.instances.numbers("end")).all()
    )
    assert shown("data")["by_class"]["a"]["median"] is None and cli("corpus", "show", "data").status == 0


def test_audio_that_is_there_is_checked_though_it_is_not_needed():
    options = words(takes=3)
    sound("c/a_bob_9.wav", noise("c/a_ann_0.wav"))
    assert reasons(sample(**options, needs_audio=False)) == {"a_bob_9.wav": "duplicate of a_ann_0.wav"}
