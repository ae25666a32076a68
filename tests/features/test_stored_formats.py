"""Features as each tool saves them."""

import struct
from pathlib import Path

import h5py
import kaldi_native_io
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

from featqual import InputError
from tests.features.material import read, read_all, save_ark, unheard

VALUES = np.random.default_rng(0).normal(size=(50, 3)).astype(np.float32)
STARTS = np.arange(50) / 50
NAMED = pd.DataFrame(VALUES, columns=["mfcc[1]", "F0", "energy"])


@pytest.fixture(autouse=True)
def folder(fresh_folders):
    Path("feats").mkdir()


def lines(header, row, values=VALUES):
    rows = (row.format(*frame, index=index, start=index / 50) for index, frame in enumerate(values.tolist()))
    return "\n".join([*header, *rows]) + "\n"


def with_spans(frame, file, starts, length):
    """As the Python package of openSMILE returns it."""
    spans = [pd.to_timedelta(each, "s") for each in (starts, starts + length)]
    return frame.set_index(
        pd.MultiIndex.from_arrays([[file] * len(frame), *spans], names=["file", "start", "end"])
    )


def htk(order, kind, body, count=50, size=12):
    return struct.pack(order + "iihH", count, 200_000, size, kind) + body


TEXTS = {
    "pandas": pd.DataFrame(VALUES).to_csv(),
    "pandas with no index": pd.DataFrame(VALUES).to_csv(index=False),
    "pandas with no header": pd.DataFrame(VALUES).to_csv(header=False),
    "pandas twice": NAMED.rename_axis("Unnamed: 0").reset_index().to_csv(),
    "names": NAMED.to_csv(index=False, sep="\t"),
    "labels": NAMED.assign(label=3, phone=["aa", "iy"] * 25).to_csv(),
    "numbered labels": NAMED.assign(classID=3, speaker_id=7, emotion=2, fold=1).to_csv(),
    "R": lines(['"","V1","V2","V3"'], '"{index}",{},{},{}'),
    "R's write.table": lines(['"V1" "V2" "V3"'], '"{index}" {} {} {}'),
    "a title": lines(["Features of a", "", "c1;c2;c3"], "{};{};{}").replace(".", ","),
    "a title and no header": lines(["Features of a,,", ",,"], "{},{},{}"),
    "a comment": lines(["# made by a script of mine"], "{} {} {}"),
    "milliseconds": NAMED.assign(time=STARTS * 1000 + 10).to_csv(index=False),
    "openSMILE": lines(
        ["name;frameIndex;frameTime;a[1];a[2];b"], "'unknown';{index};{start:f};{:e};{:e};{:e}"
    ),
    "openSMILE with no header": lines([], "'a';{index};{:e};{:e};{:e}"),
    "openSMILE in Python": with_spans(NAMED, "/data/a.wav", STARTS, 0.02).to_csv(),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_a_table_gives_its_features_alone(kind):
    Path("feats/a.csv").write_text(TEXTS[kind])
    frames = read()
    assert_allclose(frames.values, VALUES, rtol=1e-6)
    assert_allclose(frames.times, STARTS + 0.01, atol=1e-9)


def test_a_spreadsheet_gives_its_features():
    NAMED.to_excel("feats/a.xlsx")
    assert_allclose(read().values, VALUES, rtol=1e-6)


def test_single_values_beside_the_one_array_are_passed_over():
    np.savez("feats/a.npz", feats=VALUES, sr=16000, name="a")
    savemat("feats/b.mat", {"fs": 16000, "coeffs": VALUES})
    for frames in read_all(unheard("a"), unheard("b")):
        assert_array_equal(frames.values, VALUES)


def test_columns_in_another_order_are_refused():
    NAMED.to_csv("feats/a.csv")
    NAMED.iloc[:, ::-1].to_csv("feats/b.csv")
    with pytest.raises(InputError, match="columns' order"):
        read_all(unheard("a"), unheard("b"))


@pytest.mark.parametrize("header", ["time", "Time (s)", "t", "time_ms", "Zeit", None])
def test_a_time_column_gives_the_frames_times(header):
    times = 0.0125 + np.arange(50) / 52
    column = pd.Series(times * 1000 if header == "time_ms" else times.round(3), name=header)
    pd.concat([column, NAMED], axis=1).to_csv("feats/a.csv", index=False, header=bool(header))
    assert_allclose(read().values, VALUES)
    assert_allclose(read().times, times, atol=0.0006)


@pytest.mark.parametrize(
    "bad", ["#DIV/0!,1,2", "#N/A,#N/A,#N/A", "1,,2", "1,2", "a,b,c", "1,nan,2", "1,2,3,4"]
)
@pytest.mark.parametrize("header", [[], ["c1,c2,c3"]])
def test_a_line_that_is_no_frame_is_refused_and_not_skipped(bad, header):
    rows = lines(header, "{},{},{}").split("\n")
    Path("feats/a.csv").write_text("\n".join([*rows[:5], bad, *rows[5:]]))
    with pytest.raises(InputError, match=r"a\.csv, line \d"):
        read()


def test_units_as_text():
    units = np.random.default_rng(0).integers(0, 3, (50, 3))
    units[[0, 4]] = 0, 1, 2  # as pandas names its columns
    np.savetxt("feats/a.txt", units)
    assert read().values.dtype == np.int32
    assert_array_equal(read().values, units)
    np.savetxt("feats/a.txt", units[:, :1].T, "%d")
    assert_array_equal(read().values, units[:, :1])


@pytest.mark.parametrize("file", ["program.csv", "python.csv", "all.arff", "all.npz", "all.pt", "all.mat"])
def test_one_file_with_a_vector_for_each_recording(file):
    rows = [(name, *vector) for name, vector in zip("ab", VALUES.tolist(), strict=False)]
    Path("program.csv").write_text(
        "name;frameTime;x;y;z\n" + "".join("'{}';0.000000;{};{};{}\n".format(*row) for row in rows)
    )
    pd.concat(
        with_spans(NAMED[i : i + 1], f"/data/slt/{'ab'[i]}.flac", np.zeros(1), 1) for i in (1, 0)
    ).to_csv("python.csv")
    attributes = "".join(f"@attribute {each}\n" for each in ["name string", *(f"{x} numeric" for x in "xyz")])
    Path("all.arff").write_text(
        f"@relation openSMILE_features\n\n{attributes}@attribute class numeric\n\n@data\n\n"
        + "".join("'{}',{},{},{},?\n".format(*row) for row in rows)
    )
    np.savez("all.npz", a=VALUES[0], b=VALUES[1])
    savemat("all.mat", {"a": VALUES[0], "b": VALUES[1]})
    if file == "all.pt":
        torch = pytest.importorskip("torch")
        torch.save({"a": torch.tensor(VALUES[0]), "b": torch.tensor(VALUES[1])}, file)
    found = read_all(unheard(), unheard("slt/b.flac"), path=file)
    assert_allclose([each.values[0] for each in found], VALUES[:2])


def test_one_table_with_the_frames_of_every_recording():
    tables = (
        with_spans(NAMED + 1, "C:\\x\\bdl\\a.flac", STARTS, 0.025),
        with_spans(NAMED, "slt/a.flac", STARTS, 0.025),
    )
    pd.concat(tables).to_csv("all.csv")
    ours, theirs = read_all(unheard(), unheard("bdl/a.flac"), path="all.csv")
    assert_allclose([ours.values, theirs.values], [VALUES, VALUES + 1])
    assert_allclose(ours.times, STARTS + 0.0125)


def test_matlab():
    savemat("feats/a.mat", {"features": VALUES.astype(float)}, do_compression=True)
    assert_array_equal(read().values, VALUES)
    savemat("feats/a.mat", {"values": VALUES, "times": STARTS, "fs": 16000})
    assert_array_equal(read().times, STARTS)
    with h5py.File("feats/a.mat", "w", userblock_size=512) as root:  # -v7.3 stores columns first
        root.create_dataset("features", data=VALUES.T).attrs["MATLAB_class"] = np.bytes_("single")
    assert_array_equal(read().values, VALUES)


def test_tensors():
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(VALUES)
    for stored in tensor[None], tensor.double().requires_grad_(), {"values": tensor, "layer": 3}:
        torch.save(stored, "feats/a.pt")
        assert_array_equal(read().values, VALUES)
    torch.save(tensor.bfloat16(), "feats/a.pt", _use_new_zipfile_serialization=False)
    assert_allclose(read().values, VALUES, rtol=0.01)


@pytest.mark.parametrize("order", "<>")
def test_htk_with_its_own_hop(order):
    Path("feats/a.MFC").write_bytes(htk(order, 6 | 0o100, VALUES[:40].astype(order + "f4").tobytes(), 40))
    assert_array_equal(read(unheard(duration=0.8)).values, VALUES[:40])
    high, low = VALUES.max(axis=0), VALUES.min(axis=0)
    scale, bias = 2 * 32767 / (high - low), (high + low) * 32767 / (high - low)
    body = (
        np.array([scale, bias], order + "f4").tobytes()
        + (scale * VALUES - bias).round().astype(order + "i2").tobytes()
    )
    data = htk(order, 6 | 0o2000 | 0o10000, body + b"ck", 54, 6).replace(
        *(struct.pack(order + "i", each) for each in (200_000, 50_000))
    )
    Path("feats/a.MFC").write_bytes(data)
    frames = read(unheard(duration=0.25))
    assert_allclose(frames.values, VALUES, atol=1e-4)
    assert_allclose(np.diff(frames.times), 0.005)
    Path("feats/a.MFC").write_bytes(data[:-8])
    with pytest.raises(InputError, match="cut short"):
        read(unheard(duration=0.25))


@pytest.mark.parametrize("method", ["kSpeechFeature", "kTwoByteAuto", "kOneByteAuto"])
def test_compressed_matrices_decode_as_in_kaldi(method):
    compression = getattr(kaldi_native_io.CompressionMethod, method)
    matrices = {"b": (VALUES + 1, compression), "a": (VALUES, compression)}
    save_ark("all.ark", matrices, scp="all.scp", writer="CompressedMatrixWriter")
    with kaldi_native_io.RandomAccessFloatMatrixReader("scp:all.scp") as archive:
        expected = archive["a"].copy()
    for path in "all.ark", "all.scp":
        assert_allclose(read(path=path).values, expected, atol=1e-6)


@pytest.mark.parametrize("text", [False, True])
def test_kaldis_other_types(text):
    save_ark("all.ark", {"a": VALUES.astype(float)}, text=text, writer="DoubleMatrixWriter")
    assert_allclose(read(path="all.ark").values, VALUES, rtol=1e-6)
    save_ark("all.ark", {"b": VALUES[2], "a": VALUES[1]}, text=text, writer="FloatVectorWriter")
    assert_allclose(read(path="all.ark").values[0], VALUES[1], rtol=1e-6)
    save_ark("all.ark", {"b": [1, 2], "a": [7, 300] * 25}, text=text, writer="Int32VectorWriter")
    assert read(path="all.ark").values.tolist() == [[7], [300]] * 25


def test_a_script_may_take_part_of_a_matrix_that_has_moved():
    save_ark("feats/raw.ark", {"x": np.tile(VALUES, (3, 2))})
    Path("feats/feats.scp").write_text("a /elsewhere/raw.ark:2[50:99,3:5]\n")
    assert_array_equal(read().values, VALUES)


def utterances(*spans):
    return unheard(
        "talk.wav", 9.0, names=(("talk-A", 0, np.inf), *((f"u{i}", *each) for i, each in enumerate(spans)))
    )


def test_kaldi_by_recording_or_by_utterance():
    save_ark("all.ark", {"talk-A": np.tile(VALUES, (9, 1)), "talk": VALUES})
    assert len(read(utterances((1, 2)), path="all.ark").values) == 450
    save_ark("all.ark", {"u0": VALUES, "u1": VALUES + 1, "u2": VALUES + 2})
    frames = read(utterances((5, 6), (1, 2), (1.9, 2.9)), path="all.ark")
    assert_array_equal(frames.values, np.concatenate([VALUES + 1, VALUES[5:] + 2, VALUES]))
    assert_allclose(frames.times, np.concatenate([STARTS + 1, STARTS[5:] + 1.9, STARTS + 5]) + 0.01)
    with pytest.raises(InputError, match="no features for the utterances u3"):
        read(utterances((5, 6), (1, 2), (2, 3), (7, 8)), path="all.ark")


def test_each_utterance_gets_its_own_vector_alone():
    save_ark("all.ark", {"u0": VALUES[0], "u1": VALUES[1]}, writer="FloatVectorWriter")
    frames = read(utterances((1, 2.1), (2, 8)), path="all.ark")
    assert_array_equal(frames.values[frames.times > 2], VALUES[[1, 1]])
    with pytest.raises(InputError, match="u1 overlaps"):
        read(utterances((2, 3), (1, 8)), path="all.ark")


@pytest.mark.parametrize("file", ["all.parquet", "all.csv"])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (list(VALUES[:2]), VALUES[1:2].repeat(2, axis=0)),
        (VALUES[:2].tolist(), VALUES[1:2].repeat(2, axis=0)),
        ([VALUES.tolist(), (VALUES[:25] + 1).tolist()], VALUES[:25] + 1),
        ([[3, 1] * 25, [4] * 25], [[4]] * 25),
    ],
)
def test_a_column_of_lists_holds_the_features(file, cells, expected):
    table = pd.DataFrame({"file": ["a.wav", "b.wav"], "duration": [1.0, 0.5], "embedding": cells})
    table.to_csv(file) if file.endswith("csv") else table.to_parquet(file)
    _, second = read_all(unheard("a.wav"), unheard("b.wav", 0.5), path=file)
    assert_allclose(second.values, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"x": [np.ones(2000)]}, "cut short"),
        ({"x": [[1, 2]], "y": [[3, 4]]}, "x and y"),
        ({"span": [[0, 1]], "f1": [500], "f2": [1500]}, "either could be"),
    ],
)
def test_lists_that_are_open_to_doubt_are_refused(columns, cause):
    pd.DataFrame({"file": ["a.flac"], **columns}).to_csv("all.csv")
    with pytest.raises(InputError, match=cause):
        read(path="all.csv")
