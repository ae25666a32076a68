"""Files that hold every recording: lines of units, fairseq's dumps, h5features and lhotse's cuts."""

import json
import pickle
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import save_file

from featqual import InputError
from tests.corpus.helpers import refusal, sample, sound, write
from tests.features.material import read_all, save_ark, system, unheard

SECONDS = {"ann/u1": 1.0, "bob/u2": 0.5, "cat/u3": 0.8}
RECORDINGS = [unheard(f"{name}.wav", seconds) for name, seconds in SECONDS.items()]
GENERATOR = np.random.default_rng(0)
UNITS = {name: GENERATOR.integers(0, 500, round(seconds * 50)) for name, seconds in SECONDS.items()}
VALUES = {name: GENERATOR.normal(size=(len(units), 3)).astype("f4") for name, units in UNITS.items()}
LIST = "/old/audio\n" + "".join(f"{name}.flac\t{seconds * 16000:.0f}\n" for name, seconds in SECONDS.items())


def unit_lines(form="{units}", separator=" ", names=tuple(UNITS)):
    lines = (
        form.format(path=name, name=name[4:], units=separator.join(map(str, UNITS[name]))) for name in names
    )
    return "\n".join([*lines, ""])


def assert_gives(expected, recordings=RECORDINGS, **options):
    for frames, values in zip(read_all(*recordings, **options), expected.values(), strict=True):
        assert_array_equal(frames.values, values.reshape(len(values), -1))
        assert frames.values.dtype.kind == values.dtype.kind
        assert_allclose(frames.times, 0.01 + np.arange(len(values)) / 50)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("units.txt", unit_lines("{name} {units}")),
        ("text", unit_lines("{name} [ {units} ]")),
        ("units.km", unit_lines("{name}|{units}")),
        ("units.tsv", unit_lines("/old/{path}.wav\t{units}", ",")),
        ("units.csv", "id,units\r\n" + unit_lines('{path}.wav,"{units}"\r')),
        ("units.csv", unit_lines("{name};{units};;", ";")),
        ("units.tsv", "id\tframes\tunits\tspeaker\n" + unit_lines("{name}\t9\t{units}\tx")),
        ("units.jsonl", unit_lines('{{"audio": "/old/{path}.wav", "duration": 1.5, "hubert": "{units}"}}')),
        ("units.jsonl", unit_lines('{{"id": "{name}", "units": [{units}]}}', ", ")),
    ],
    ids=lambda value: value[:20],
)
def test_lines_of_units_with_names(name, text):
    assert_gives(UNITS, path=write(name, text))


def test_lines_of_one_length_are_units_too_and_a_wrong_hop_is_not_taken_for_a_vector():
    units = {name: UNITS["ann/u1"] + place for place, name in enumerate(("17", "18"))}
    recordings = [unheard(f"{name}.wav") for name in units]
    write("units.txt", "".join(f"{name} {' '.join(map(str, line))}\n" for name, line in units.items()))
    pd.DataFrame({"id": list(units), "units": list(units.values())}).to_parquet("units.parquet")
    for path in ("units.txt", "units.parquet"):
        assert_gives(units, recordings, path=path)
        assert "hop" in refusal(read_all, *recordings, path=path, hop=0.01)


@pytest.mark.parametrize("path", ["lab", "lab/train_1_2.km"])
def test_lines_with_no_names_follow_their_list_through_all_shards(path):
    write("lab/train_0_2.km", unit_lines(names=list(UNITS)[:2]))
    write("lab/train_1_2.km", unit_lines(names=list(UNITS)[2:]))
    write("tsv/train.tsv", LIST)
    assert "names=" in refusal(read_all, *RECORDINGS, path=path)
    assert_gives(UNITS, path=path, names="tsv/train.tsv")
    assert_gives(UNITS, path=path, names="tsv")
    write("lab/train.tsv", LIST)
    write("lab/train.km", unit_lines())
    assert_gives(UNITS, path=path)


def test_lines_that_do_not_match_their_list_are_refused():
    write("train.km", unit_lines())
    write("train.tsv", LIST + "dan/u4.flac\t16000\n")
    assert "has 3 lines in all, but" in refusal(read_all, *RECORDINGS, path="train.km")
    write("train.tsv", LIST)
    write("train.km", unit_lines(names=reversed(UNITS)))
    assert "the audio lasts" in refusal(read_all, *RECORDINGS, path="train.km")
    write("train_0_2.km", unit_lines(names=["ann/u1"]))
    assert "any shard that is missing" in refusal(read_all, *RECORDINGS, path="train_0_2.km")


def test_units_whose_repeats_were_merged_are_refused_as_such():
    write("units.txt", "u1 4 9 2 9\nu2 7 3 1\nu3 5 6\n")
    assert "if repeats were merged" in refusal(read_all, *RECORDINGS, path="units.txt")


def test_a_layer_and_a_number_of_units_in_a_name_are_no_shard():
    for layer in (6, 9):
        write(f"feats/hubert_{layer}_100.km", unit_lines("{name} {units}"))
    assert_gives(UNITS, path="feats/hubert_6_100.km")
    assert "name one with path=" in refusal(read_all, *RECORDINGS)


def test_a_bare_name_is_found_in_another_folder_unless_that_is_another_speakers():
    write("units.txt", unit_lines("{path} {units}"))
    assert len(read_all(unheard("eve/u1.wav"), path="units.txt")[0].values) == 50
    Path("ann").mkdir()
    assert "no features for eve/u1.wav" in refusal(read_all, unheard("eve/u1.wav"), path="units.txt")


def test_a_folder_may_have_a_line_of_units_for_each_recording():
    for name in UNITS:
        write(f"feats/{name[4:]}.km", unit_lines(names=[name]))
    assert_gives(UNITS)


@pytest.mark.parametrize(("count", "suffix"), [(1, "lengths"), (3, "len")])
def test_a_fairseq_dump(count, suffix):
    write("feats/valid.tsv", LIST)
    for rank, part in enumerate(np.array_split(list(VALUES), count)):
        stem = f"feats/valid_{rank}_{count}" if count > 1 else "feats/valid"
        np.save(stem, np.concatenate([VALUES[name] for name in part]))
        write(f"{stem}.{suffix}", "".join(f"{len(VALUES[name])}\n" for name in part))
    assert_gives(VALUES)
    assert_gives(VALUES, path=f"{stem}.npy")
    write(f"{stem}.{suffix}", "39\n")
    assert "does not add up" in refusal(read_all, *RECORDINGS)


def test_the_fingerprint_covers_the_list():
    write("lab/train.km", unit_lines())
    prints = set()
    for text in (LIST, LIST.replace("ann", "x").replace("bob", "ann").replace("x", "bob")):
        features = system("precomputed", path="lab/train.km", names=write("train.tsv", text)).prepare([])
        prints.add(features.fingerprint())
    assert len(prints) == 2


@pytest.mark.parametrize("names", [("items", "index", "labels"), ("files", "file_index", "times")])
def test_h5features(names):
    starts = np.concatenate([np.arange(len(values)) / 50 for values in VALUES.values()])
    with h5py.File("all.h5f", "w") as root:
        for group, scale in (("mfcc", 1), ("plp", 2)):
            root[f"{group}/features"] = np.concatenate(list(VALUES.values())) * scale
            root[f"{group}/{names[0]}"] = [name[4:] for name in VALUES]
            root[f"{group}/{names[1]}"] = np.cumsum(list(map(len, VALUES.values()))) - 1
            root[f"{group}/{names[2]}"] = np.column_stack([starts, starts + 0.02])
    assert ":key=NAME" in refusal(read_all, *RECORDINGS, path="all.h5f")
    assert_gives(VALUES, path="all.h5f", key="mfcc")


def test_one_safetensors_or_npz_file_with_paths_for_names():
    save_file({f"data/{name}.wav": values for name, values in VALUES.items()}, "all.safetensors")
    assert_gives(VALUES, path="all.safetensors")
    np.savez("all.npz", **{f"{name}e\u0301": values for name, values in VALUES.items()})
    assert_gives(
        VALUES, [unheard(f"{name}é.wav", seconds) for name, seconds in SECONDS.items()], path="all.npz"
    )


def test_kaldi_has_its_own_hop():
    Path("data").mkdir()
    save_ark("data/a.ark", {"u1": VALUES["ann/u1"]}, scp="data/feats.scp")

    def hop(seconds):
        return read_all(unheard("u1", seconds), path="data")[0].hop

    assert (hop(np.inf), hop(0.515), hop(1.0)) == (0.01, 0.01, 0.02)
    write("data/frame_shift", "0.03\n")
    assert hop(np.inf) == hop(1.5) == 0.03


def stored_frames(corpus, path):
    recordings = list(sample(corpus=corpus, needs_audio=False).recordings.values())
    features = pickle.loads(pickle.dumps(system("precomputed", path=path).prepare(recordings)))
    return {each.id: features.extract_all([features], each)[0] for each in recordings}


@pytest.mark.parametrize(
    "writer", ["NumpyFiles", "LilcomFiles", "LilcomChunky", "NumpyHdf5", "LilcomHdf5", "ChunkedLilcomHdf5"]
)
def test_what_lhotse_itself_stores(writer):
    lhotse = pytest.importorskip("lhotse")
    cuts = []
    for name in ("1", "2"):
        sound(f"c/{name}.wav", seconds=8, rate=16000)
        recording = lhotse.Recording.from_file(f"c/{name}.wav")
        for start, duration, text in ((0.5, 1.0, "a"), (2.0, 5.5, "i")):
            said = lhotse.SupervisionSegment(f"{name}{text}", name, 0, duration, text=text, speaker=name)
            cuts.append(lhotse.MonoCut(f"x{said.id}", start, duration, 0, [said], recording=recording))
    Path("fbank").mkdir()
    storage = getattr(lhotse.features.io, f"{writer}Writer")
    cuts = lhotse.CutSet(cuts).compute_and_store_features(lhotse.Fbank(), "fbank/feats", storage_type=storage)
    Path("manifests").mkdir()
    cuts.to_file("manifests/cuts.jsonl.gz")
    expected = np.concatenate([cut.load_features() for cut in cuts if cut.recording_id == "2"])
    lhotse.close_cached_file_handles()
    times = np.r_[0.5 + np.arange(100) / 100, 2 + np.arange(550) / 100] + 0.005
    found = [stored_frames("manifests", "manifests/cuts.jsonl.gz"), stored_frames("manifests", "fbank")]
    shutil.move("fbank", "moved")
    for frames in (*found, stored_frames("manifests/cuts.jsonl.gz", "moved")):
        assert_array_equal(list(frames.values())[1].values, expected)
        assert_allclose(list(frames.values())[1].times, times)


def test_cuts_need_no_audio_and_other_features_go_by_their_names():
    cuts = []
    for place, (name, values) in enumerate(list(VALUES.items()) * 2):
        stored = {"storage_type": "numpy_files", "storage_path": "feats", "storage_key": f"k{place}.npy"}
        span = {"start": 0, "duration": len(values) * 0.04}
        features = stored | span | {"frame_shift": 0.04, "recording_id": f"r{place}"}
        said = span | {"id": name, "text": "ai"[place % 2], "speaker": name[:3]}
        cuts.append(json.dumps(span | {"id": f"cut{place}", "supervisions": [said], "features": features}))
        for path, scale in ((f"feats/k{place}.npy", 1), (f"other/cut{place}.npy", 2)):
            Path(path).parent.mkdir(exist_ok=True)
            np.save(path, values.repeat(scale, axis=0))
    write("c/cuts.jsonl", "\n".join(cuts))
    frames = stored_frames("c/cuts.jsonl", "feats")["r1"]
    assert_array_equal(frames.values, VALUES["bob/u2"])
    assert_allclose(frames.times, 0.02 + np.arange(25) * 0.04)
    assert len(stored_frames("c/cuts.jsonl", "other")["r1"].values) == 50
    Path("feats/k1.npy").unlink()
    with pytest.raises(InputError, match=r"k1\.npy"):
        stored_frames("c/cuts.jsonl", "feats")
