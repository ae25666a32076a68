import json
import os
import pickle
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from featqual_external.precomputed import sources
from numpy.testing import assert_allclose, assert_array_equal

import featqual
from featqual import InputError
from tests.features.material import read, read_all, save_ark, system, unheard
from tests.support import cli, shared

VALUES = np.random.default_rng(0).normal(size=(50, 3)).astype(np.float32)
VALUES[0, 0] = 0  # a text archive then starts with a whole number


def hdf5(file, arrays):
    with h5py.File(file, "w") as root:
        root.update(arrays)


def as_text(separator, cell="{}"):
    return "\n".join(separator.join(map(cell.format, frame)) for frame in VALUES.tolist())


class Marker:
    """Leaves a file behind if it is ever unpickled."""

    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@pytest.fixture(autouse=True)
def folder(fresh_folders):
    Path("feats/slt").mkdir(parents=True)


@pytest.mark.parametrize(
    "write",
    [
        lambda: np.save("feats/slt/a.npy", VALUES),
        lambda: np.save("feats/slt/a.flac.npy", np.asfortranarray(VALUES, ">f8")),
        lambda: np.save("feats/a.npy", VALUES[None]),
        lambda: np.savez("feats/slt/a.npz", VALUES),
        lambda: np.savez_compressed("feats/slt/a.npz", values=VALUES, other=[1]),
        lambda: hdf5("feats/slt/a.h5", {"features": VALUES}),
        lambda: np.savetxt("feats/slt/a.txt", VALUES),
        lambda: np.savetxt("feats/slt/a.csv", VALUES, delimiter=",", encoding="utf-8-sig"),
        lambda: np.savetxt("feats/slt/a.tsv", VALUES, delimiter="\t"),
        lambda: np.savetxt("feats/slt/a.CSV", VALUES, delimiter=",", newline=",\n,,\n", header="c1 c2"),
        lambda: Path("feats/slt/a.csv").write_text(as_text(";").replace(".", ","), "utf-16"),
        lambda: Path("feats/slt/a.csv").write_text(as_text("\t", '"{}"') + "\n  \n"),
        lambda: save_ark("feats/slt/a.ark", {"utterance": VALUES}),
        lambda: save_ark("feats/raw.1.ark", {"b": VALUES + 1, "a": VALUES}),
        lambda: save_ark("feats/raw.1.ark", {"b": VALUES + 1, "slt/a": VALUES}, text=True),
        lambda: save_ark("elsewhere.ark", {"b": VALUES + 1, "a": VALUES}, scp="feats/feats.scp"),
    ],
)
def test_reads_each_format_in_a_folder(write):
    write()
    frames = read()
    assert frames.values.dtype == np.float32
    assert_allclose(frames.values, VALUES, rtol=1e-6)
    assert_allclose(frames.times, np.linspace(0.01, 0.99, 50))


@pytest.mark.parametrize("path", ["all.ark", "all.scp", "all.h5", "groups.h5"])
def test_reads_one_file_that_holds_all(path):
    save_ark("all.ark", {"b": VALUES + 1, "a": VALUES}, scp="all.scp")
    hdf5("all.h5", {"bdl/a": VALUES + 1, "slt/a": VALUES})
    hdf5("groups.h5", {"a/values": VALUES, "a/times": np.arange(50) / 50})
    assert_array_equal(read(path=path).values, VALUES)


def test_a_files_own_times_win_over_hop():
    times = np.linspace(0.1, 0.9, 50)
    np.savez("feats/a.npz", values=VALUES, times=times)
    assert_array_equal(read(hop=0.5).times, times)


def test_key_picks_among_arrays():
    np.savez("feats/a.npz", first=VALUES, second=VALUES[:, 0])
    assert_array_equal(read(key="second").values, VALUES[:, :1])
    with pytest.raises(InputError, match=r"holds first and second.*:key="):
        read()


def test_a_transcript_beside_the_features_is_ignored():
    np.save("feats/slt/a.npy", VALUES)
    Path("feats/slt/a.txt").write_text("Author of the danger trail")
    assert_array_equal(read().values, VALUES)


def test_dots_in_a_name_are_kept():
    np.save("feats/a.1.npy", VALUES)
    np.save("feats/a.npy", VALUES + 1)
    assert_array_equal(read(unheard("a.1.wav")).values, VALUES)


@pytest.mark.parametrize("name", ["../slt/a.flac", "/slt/a.flac", "C:/slt/a.flac"])
def test_audio_outside_the_corpus_folder_has_its_features_inside(name):
    np.save("feats/slt/a.npy", VALUES)
    assert_array_equal(read(unheard(name)).values, VALUES)


def test_refuses_to_guess_whose_features_these_are():
    np.save("feats/slt/a.npy", VALUES)
    with pytest.raises(InputError, match=r"no features for bdl/a\.flac"):
        read(unheard("bdl/a.flac"))
    with pytest.raises(InputError, match=r"could belong to slt/a\.wav"):
        read(unheard(), unheard("slt/a.wav"))
    np.save("feats/a.npy", VALUES)
    with pytest.raises(InputError, match=r"could belong to bdl/a\.flac"):
        read(unheard(), unheard("bdl/a.flac"))
    np.savez("feats/slt/a.npz", VALUES)
    with pytest.raises(InputError, match=r"Both .*a\.npy and .*a\.npz"):
        read()


@pytest.mark.parametrize(
    "write",
    [
        lambda: np.save("feats/a.npy", np.array([Marker()])),
        lambda: np.savez("feats/a.npz", values=np.array([Marker()])),
        lambda: Path("feats/a.npy").write_bytes(pickle.dumps(Marker())),
        lambda: pytest.importorskip("torch").save({"values": Marker()}, "feats/a.pt"),
        lambda: Path("feats/all.ark").write_bytes(b"a PKL" + pickle.dumps(Marker())),
    ],
)
def test_never_unpickles(write):
    write()
    with pytest.raises(InputError, match="pickl") as refusal:
        read()
    assert "allow_pickle" not in str(refusal.value)
    assert not Path("unpickled").exists()


@pytest.mark.parametrize("line", ["a touch ran |", "a | touch ran", "a touch ran |:0"])
def test_never_runs_a_command(line):
    Path("all.scp").write_text(line)
    with pytest.raises(InputError, match=r"line 1: .* never run"):
        read(path="all.scp")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"values": np.where(np.arange(50)[:, None] == 7, np.nan, VALUES)}, "NaN or infinity in frame 7"),
        ({"values": VALUES * np.float64(1e60)}, "NaN or infinity"),
        ({"values": np.tile(VALUES, (2, 1))}, r"cover 2\.00 s at hop=0\.02.*lasts 1\.00 s.*near 0\.01"),
        ({"values": VALUES.T}, "frames as rows"),
        ({"values": VALUES[:0]}, "shape"),
        ({"values": np.stack([VALUES, VALUES])}, "shape"),
        ({"values": VALUES * 1j}, "complex"),
        ({"values": VALUES, "times": np.arange(50) * 7}, "in seconds"),
        ({"values": VALUES, "times": np.arange(50) / 100}, "whole recording"),
        ({"values": VALUES, "times": np.zeros(50)}, "not 50 increasing"),
        ({"values": VALUES, "times": np.arange(49) / 50}, "not 50 increasing"),
    ],
)
def test_refuses_bad_contents(arrays, message):
    np.savez("feats/a.npz", **arrays)
    with pytest.raises(InputError, match=message):
        read()


def test_refuses_a_hop_that_drifts_over_a_long_recording():
    np.save("feats/a.npy", np.zeros((600 * 22050 // 220, 2)))
    with pytest.raises(InputError, match=r"near 0\.009977"):
        read(unheard(duration=600), hop=0.01)


def test_refuses_widths_that_vary():
    np.save("feats/a.npy", VALUES)
    np.save("feats/b.npy", VALUES[:, :2])
    np.save("feats/c.npy", VALUES)
    with pytest.raises(InputError, match=r"b\.npy has 2 dimensions, where 3"):
        read(unheard(), unheard("b.wav"), unheard("c.wav"))
    prepared = system("precomputed", path="feats").prepare([unheard()])
    with pytest.raises(InputError, match=r"b\.npy has 2 dimensions"):  # as if the first look had missed it
        prepared.extract_all([prepared], unheard("b.wav"))


@pytest.mark.parametrize(("count", "options"), [(100, {}), (92, {"hop": 0.01})])
def test_a_line_that_could_as_well_be_frames_as_a_vector_is_refused(count, options):
    line = np.resize(VALUES, count)
    with pytest.raises(InputError, match=":frames=one"):
        two_recordings(line, line, (1.0, 1.0), **options)
    assert two_recordings(line, line, (1.0, 1.0), frames="one")[0].values.shape[1] == count
    assert two_recordings(line, line, (1.0, 1.0), frames="rows", hop=0.01)[0].values.shape == (count, 1)


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".h5", ".ark", ".txt"])
def test_refuses_a_file_cut_short_anywhere(suffix):
    np.save("a.npy", VALUES)
    np.savez_compressed("a.npz", VALUES)
    hdf5("a.h5", {"values": VALUES})
    save_ark("a.ark", {"a": VALUES})
    np.savetxt("a.txt", VALUES)
    whole = Path("a" + suffix).read_bytes()
    for length in [*range(20), 100, len(whole) // 2]:
        Path("feats/a" + suffix).write_bytes(whole[:length])
        with pytest.raises(InputError, match="feats"):
            read()


def test_lists_several_faults_and_stops():
    recordings = [unheard(f"{index}.wav") for index in range(20)]
    with pytest.raises(InputError, match=r"for 0\.wav, .*4\.wav and 15 more"):
        read(*recordings)
    for index in range(20):
        np.save(f"feats/{index}.npy", VALUES * np.nan)
    with pytest.raises(InputError, match=r"(?s)0\.npy.*4\.npy.*There are more\.$"):
        read(*recordings)


def test_refuses_a_missing_path_and_bare_audio():
    with pytest.raises(InputError, match="path=nowhere is not a folder"):
        read(path="nowhere")
    with pytest.raises(InputError, match="in a run"):
        system("precomputed", path="feats").extract(np.zeros(100), 8000)


@pytest.mark.parametrize(("path", "file"), [("feats", "feats/slt/a.ark"), ("all.scp", "all.ark")])
def test_new_content_is_noticed_though_size_and_mtime_stay(path, file):
    Path("feats/slt/loop").symlink_to("..")
    features = system("precomputed", path=path)
    save_ark(file, {"a": VALUES}, scp="all.scp")
    before, status = features.fingerprint(), Path(file).stat()
    assert features.fingerprint() == before
    save_ark(file, {"a": -VALUES})
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert features.fingerprint() != before
    assert_array_equal(read(path=path).values, -VALUES)


@pytest.mark.parametrize(("corpus", "classes"), [("fsdd", "1,5,9")])
def test_extract_then_precomputed_gives_the_direct_figures(corpus, classes):
    shared("corpora", corpus)
    assert cli("extract", "--corpus", corpus, "--features", "plp:deltas=1", "--out", "stored").status == 0
    features = ["plp:deltas=1", "precomputed:path=stored"]
    experiment = featqual.run(
        corpus=corpus,
        classes=classes.split(","),
        per_class=20,
        features=features,
        metrics="q3,n3",
        classifiers="hmm,dtw",
    )
    rows = experiment.to_dict()["results"]
    direct, stored = ([row["value"] for row in rows if row["features"] == name] for name in features)
    assert len(direct) >= 3
    assert stored == direct


def test_refuses_noise():
    outcome = cli("run", "--features", "precomputed:path=feats", "--snr", "10")
    assert outcome.status == 2
    assert "audio" in outcome.err


def test_offset_is_the_first_frames_centre():
    np.save("feats/a.npy", VALUES)
    assert_allclose(read(offset=0.0125).times, 0.0125 + 0.02 * np.arange(50))
    assert_allclose(read(offset=0).times, 0.02 * np.arange(50))


def two_recordings(first, second, durations=(1.0, 0.5), **options):
    np.save("feats/a.npy", first)
    np.save("feats/b.npy", second)
    return read_all(*map(unheard, ["a.wav", "b.wav"], durations), **options)


@pytest.mark.parametrize("shape", [(-1,), (1, -1), (1, 1, -1)])
@pytest.mark.parametrize("durations", [(1.0, 0.5), (3.0, 3.0), (np.inf, np.inf)])
def test_one_vector_for_each_file_though_one_of_them_could_be_frames(shape, durations):
    found = two_recordings(VALUES[:, 0].reshape(shape), VALUES[:, 1].reshape(shape), durations)
    assert_array_equal([each.values[0] for each in found], VALUES.T[:2])


@pytest.mark.parametrize("shape", [(-1,), (-1, 1), (1, -1)])
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_one_number_for_each_frame(shape, dtype):
    track = np.arange(50, dtype=dtype) % 7
    first, second = two_recordings(track.reshape(shape), track[:25].reshape(shape))
    assert_array_equal(first.values, track[:, None])
    assert_array_equal(second.values, track[:25, None])


def test_units_with_a_wrong_hop_are_not_taken_for_a_vector():
    with pytest.raises(InputError, match=r"near 0\.01"):
        two_recordings(np.arange(100), np.arange(100), (1.0, 1.0))


def test_frames_as_columns_are_read_when_the_user_says_so():
    with pytest.raises(InputError, match=":frames=columns"):
        two_recordings(VALUES.T, VALUES[:25].T)
    assert_array_equal(two_recordings(VALUES.T, VALUES[:25].T, frames="columns")[1].values, VALUES[:25])


@pytest.mark.parametrize(
    ("values", "options", "are_units"),
    [
        (np.ones((50, 32), np.uint16), {}, True),
        (np.ones((50, 33), np.int64), {}, False),
        (np.ones((50, 33), np.int64), {"units": True}, True),
        (np.ones((50, 2), np.int64), {"units": False}, False),
        (np.ones((50, 2), np.float32), {}, False),
        (np.ones((50, 2), np.float32), {"units": True}, True),
        (np.ones((50, 2), bool), {}, False),
        (np.ones((50, 2), np.int8) - 2 * np.eye(50, 2, -40, np.int8), {}, False),
    ],
)
def test_all_files_together_say_whether_these_are_units(values, options, are_units):
    for frames in two_recordings(values, values[:25], **options):
        assert frames.values.dtype == (np.int32 if are_units else np.float32)


def test_fractions_are_never_rounded_to_units():
    np.save("feats/a.npy", np.abs(VALUES))
    with pytest.raises(InputError, match="units=false"):
        read(units=True)


def test_with_no_audio_the_labels_vouch_for_the_hop():
    np.save("feats/a.1.npy", VALUES)
    np.save("feats/a.npy", VALUES + 1)

    def labelled_until(end):
        return unheard("a.1", np.inf, speech=np.array([[0.1, end]]))

    assert_array_equal(read(labelled_until(0.9)).values, VALUES)
    assert_array_equal(read(labelled_until(0.45), hop=0.02).values, VALUES)
    with pytest.raises(InputError, match=r"labels up to 1\.90 s"):
        read(labelled_until(1.9))
    with pytest.raises(InputError, match="first half"):
        read(labelled_until(0.45))


def test_a_relative_path_is_read_from_another_working_folder(monkeypatch):
    save_ark("feats/raw.ark", {"a": VALUES}, scp="feats/feats.scp")
    sent = pickle.dumps(system("precomputed", path="feats").prepare([unheard()]))
    sources.forget()
    monkeypatch.chdir("feats/slt")
    features = pickle.loads(sent)
    assert_array_equal(features.extract_all([features], unheard())[0].values, VALUES)


def shared_figures(folder, names, monkeypatch, tmp_path):
    """Each case's q3, which is undefined for one vector, and ap; or else its refusal."""
    cases, figures = json.loads(shared(folder, "cases.json").read_text()), {}
    for name, case in cases.items():
        if any(argument.startswith("precomputed") for argument in case["args"]) and name in (names or cases):
            monkeypatch.chdir(shared(folder, name))
            flags = "--metric", "q3,ap", "--classifier", "none", "--format", "json"
            outcome = cli("run", *case["args"], *flags, "--out", tmp_path / f"{name}.h5")
            if outcome.status == 2 and "or_says" in case["expected"]:
                assert re.search(case["expected"]["or_says"], outcome.err)
                continue
            assert outcome.status == 0, outcome.err
            figures[name] = np.array([row["value"] for row in json.loads(outcome.out)["results"]], float)
    for name, found in figures.items():
        if clean := (expected := cases[name]["expected"]).get("same_as"):
            assert np.isfinite(found).any()
            assert_allclose(found, figures[clean], rtol=expected["tolerance"], err_msg=name)
    return figures


def test_the_shared_cases(monkeypatch, tmp_path):
    assert len(shared_figures("cases", (), monkeypatch, tmp_path)) >= 11


def test_the_shared_cases_of_hops_and_padding(monkeypatch, tmp_path):
    good = {"clean-75-hz", "clean-86-hz", "clean-rows", "clean-frames", "features-padded-to-30-s"}
    names = good | {"features-75-hz", "features-transposed"}
    assert shared_figures("cases-2", names, monkeypatch, tmp_path).keys() == good
