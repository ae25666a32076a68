"""A Parquet corpus, with its audio inside."""

import json
import pickle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.corpus.helpers import refusal, sample, texts, words
from tests.features.material import read_all

CELLS = {
    "a file": lambda path: {"bytes": path.read_bytes(), "path": path.name},
    "no name": lambda path: {"bytes": path.read_bytes(), "path": None},
    "bare bytes": lambda path: path.read_bytes(),
    "only a path": lambda path: {"bytes": None, "path": str(path.absolute())},
}


def shard(path, files, cell=CELLS["a file"], **changes):
    columns = {
        "audio": list(map(cell, files)),
        "label": ["ab".index(file.name[0]) for file in files],
        "speaker": [file.name.split("_")[1] for file in files],
    }
    described = {"info": {"features": {"label": {"names": ["a", "b"], "_type": "ClassLabel"}}}}
    table = pa.table(columns | changes).replace_schema_metadata({"huggingface": json.dumps(described)})
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path, row_group_size=3)
    return path


def heard(found):
    sounds = [pickle.loads(pickle.dumps(found.recordings[name])).audio for name in texts(found, "recording")]
    return sorted(
        zip(texts(found, "label"), texts(found, "speaker"), map(np.ndarray.tobytes, sounds), strict=True)
    )


@pytest.mark.parametrize("kind", CELLS)
def test_it_gives_what_its_files_give(kind):
    expected = heard(sample(**words()))
    assert (
        heard(sample(corpus=shard("hub/all.parquet", sorted(Path("c").iterdir()), CELLS[kind]))) == expected
    )


def test_a_folder_of_shards_is_one_corpus_with_its_sets():
    expected = heard(sample(**words()))
    files = sorted(Path("c").iterdir())
    for name, part in (("train-0-of-2", files[:3]), ("train-1-of-2", files[3:6]), ("test-0-of-1", files[6:])):
        shard(f"hub/data/{name}.parquet", part)
    found = sample(corpus="hub")
    assert heard(found) == expected
    assert texts(found, "set") == ["train"] * 6 + ["test"] * 2


def test_its_own_column_of_frames_can_be_scored():
    words()
    files = sorted(Path("c").iterdir())
    frames = {file.name: np.random.default_rng(place).normal(size=(5, 2)) for place, file in enumerate(files)}
    for name, part in (("train-0-of-2", files[:3]), ("train-1-of-2", files[3:])):
        shard(f"hub/data/{name}.parquet", part, frames=[frames[file.name].tolist() for file in part])
    recordings = sample(corpus="hub").recordings
    for name, found in zip(recordings, read_all(*recordings.values(), path="hub"), strict=True):
        np.testing.assert_allclose(found.values, frames[name], rtol=1e-6)


def test_its_faults_get_short_messages_that_name_it():
    words()
    files = sorted(Path("c").iterdir())
    broken = [{"bytes": b"RIFF\0\0\0\0WAVE" + bytes(9000), "path": file.name} for file in files]
    assert len(refusal(sample, corpus=shard("hub/a.parquet", files, audio=broken))) < 1000
    message = refusal(
        sample, corpus=shard("hub/a.parquet", files, speaker=[""] * 8, start=["x"] * 8, end=[1] * 8)
    )
    assert "a.parquet, row 1: 'x' is not a number" in message
    Path("hub/a.parquet").write_bytes(Path("hub/a.parquet").read_bytes()[:-50])
    assert "Cannot read" in refusal(sample, corpus="hub")
