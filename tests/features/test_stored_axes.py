"""The times, layers and columns that a file holds beside its frames."""

import json
import re
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import save_file

import featqual
from tests.corpus.helpers import refusal, write
from tests.features.material import read, read_all, unheard

GENERATOR = np.random.default_rng(0)
VALUES = GENERATOR.normal(size=(50, 3)).astype(np.float32)
TIMES = 0.004 + np.arange(50) / 50
STACKS = {
    "a": GENERATOR.normal(size=(4, 50, 3)).astype("f4"),
    "b": GENERATOR.normal(size=(4, 25, 3)).astype("f4"),
}
BOTH = unheard("a.wav"), unheard("b.wav", 0.5)


@pytest.fixture(autouse=True)
def folder(fresh_folders):
    Path("feats").mkdir()


@pytest.mark.parametrize("suffix", ["npz", "csv", "parquet"])
@pytest.mark.parametrize(
    "clock",
    [
        {"timestamps": TIMES},
        {"t": TIMES},
        {"Frame Times": TIMES},
        {"time_ms": TIMES * 1000},
        {"timestamps": TIMES * 1000},
        {"centers": TIMES * 16000},
        {"start (ms)": TIMES * 1000 - 12.5, "end (ms)": TIMES * 1000 + 12.5},
        {"onsets": TIMES * 1000 - 10},
    ],
    ids="+".join,
)
def test_times_are_kept_under_any_usual_name_and_unit(clock, suffix):
    if suffix == "npz":
        np.savez("feats/a.npz", embedding=VALUES, **clock)
    else:
        getattr(pd.DataFrame(VALUES).add_prefix("c").assign(**clock), f"to_{suffix}")(f"feats/a.{suffix}")
    frames = read()
    assert_allclose(frames.values, VALUES, rtol=1e-6)
    assert_allclose(frames.times, TIMES)


def test_times_may_be_edges_or_lie_in_a_file_beside():
    np.savez("feats/a.npz", values=VALUES, times=np.append(TIMES, 1.004) - 0.01)
    np.save("feats/b.wav.embedding.npy", VALUES)
    write("feats/b.wav.timestamps.json", json.dumps((TIMES * 1000).tolist()))
    np.save("feats/c.npy", VALUES)
    np.save("feats/c_times.npy", TIMES)
    for frames in read_all(*(unheard(f"{name}.wav") for name in "abc")):
        assert_allclose(frames.times, TIMES)


@pytest.mark.parametrize(("values", "times"), [("a", "a_times"), ("x/a", "timestamps/a"), ("a/x", "a/t")])
def test_one_file_may_hold_every_recordings_times(values, times):
    np.savez("all.npz", **{values: VALUES, times: TIMES})
    assert_allclose(read(unheard("a.wav"), path="all.npz").times, TIMES)


def test_frames_numbers_are_no_times_unless_they_fit_as_seconds():
    np.savez("feats/a.npz", values=VALUES, times=np.arange(50))
    assert_allclose(read().times, np.arange(50) / 50 + 0.01)
    assert_allclose(read(unheard(duration=49.5)).times, np.arange(50))


@pytest.mark.parametrize(("per_second", "seconds"), [(1e7, 1.0), (24000, 1.0), (1000, np.inf)])
def test_the_advice_on_an_unknown_unit_works(per_second, seconds):
    np.savez("feats/a.npz", values=VALUES, times=TIMES * per_second)
    unit = re.search(r"time_unit=([\w.-]+)[.,]", refusal(read, unheard(duration=seconds)))[1]
    assert_allclose(read(unheard(duration=seconds), time_unit=unit).times, TIMES, rtol=1e-5)


def test_the_last_row_of_opensmile_repeats_a_start():
    starts = np.r_[np.arange(95), 94] / 100
    spans = {"start": starts, "end": np.r_[starts[:-1] + 0.06, 1.0]}
    table = pd.DataFrame({name: pd.to_timedelta(times, "s") for name, times in spans.items()})
    table.assign(file="a.wav", F0=GENERATOR.normal(size=96)).to_csv("feats/a.csv", index=False)
    assert_allclose(read().times, starts[:-1] + 0.03)


def each_stack(save):
    for name, stack in STACKS.items():
        save(f"feats/{name}", stack)
    return "feats"


def one_file(form):
    with h5py.File("all.h5", "w") as root:
        root.update({form.format(name, n): layer for name in STACKS for n, layer in enumerate(STACKS[name])})
    return "all.h5"


def with_torch(path, stack):
    torch = pytest.importorskip("torch")
    torch.save({"hidden_states": tuple(torch.from_numpy(stack[:, None]))}, f"{path}.pt")


def by_name(path, stack):
    save_file({f"hidden_states.{n}": layer for n, layer in enumerate(stack)}, f"{path}.safetensors")


@pytest.mark.parametrize(
    "save",
    [
        lambda: each_stack(np.save),
        lambda: each_stack(lambda path, stack: np.save(path, stack[None])),
        lambda: each_stack(lambda path, stack: np.save(path, stack.swapaxes(0, 1))),
        lambda: each_stack(lambda path, stack: np.savez(path, *stack)),
        lambda: each_stack(with_torch),
        lambda: each_stack(by_name),
        lambda: one_file("{}/layer_{}"),
        lambda: one_file("L{1}/{0}"),
    ],
)
def test_a_file_that_holds_every_layer(save):
    path = save()
    assert ":layer=" in refusal(read_all, *BOTH, path=path)
    systems = [
        featqual.create("features", f"precomputed:path={path}:layer={n}").prepare(BOTH) for n in range(4)
    ]
    for recording, stack in zip(BOTH, STACKS.values(), strict=True):
        assert_array_equal([frames.values for frames in systems[0].extract_all(systems, recording)], stack)
    assert "layer" in refusal(read_all, *BOTH, path=path, layer=4)


def test_a_layer_is_never_ignored():
    np.save("feats/a.npy", VALUES)
    assert "has no layer 0" in refusal(read, layer=0)


def test_safetensors_in_bfloat16():
    torch = pytest.importorskip("torch")
    tensor = torch.from_numpy(VALUES).bfloat16()
    pytest.importorskip("safetensors.torch").save_file({"x": tensor}, "feats/a.safetensors")
    assert_array_equal(read().values, tensor.float())


def test_posteriors_that_are_called_as_times_or_indices_are_features():
    table = pd.DataFrame(np.abs(VALUES), columns=["a", "t", "no"])
    table.assign(time=TIMES, label=np.arange(50) % 2).to_csv("feats/a.csv", index=False)
    assert_allclose(read().values, np.abs(VALUES), rtol=1e-6)
    assert_allclose(read(columns="*").times, TIMES)
    assert_allclose(read(columns='"t,n*,label"').values[:, 2], np.arange(50) % 2)
    assert "Did you mean label?" in refusal(read, columns="lable")


def test_columns_chooses_among_lists():
    pd.DataFrame({"file": ["a.flac"], "x": [VALUES.tolist()], "y": [[1, 2]]}).to_parquet("all.parquet")
    assert ":columns=NAME" in refusal(read, path="all.parquet")
    assert_allclose(read(path="all.parquet", columns="x").values, VALUES)


@pytest.mark.parametrize(
    "values", [np.r_[0, VALUES[1:, 0]], np.arange(50) % 7 + 1, np.arange(100).reshape(50, 2) % 7]
)
def test_the_header_that_pandas_gives_few_columns_is_no_frame(values):
    pd.DataFrame(values).to_csv("feats/a.csv", index=False)
    assert_allclose(read().values, values.reshape(50, -1), rtol=1e-6)


def test_units_that_may_start_with_a_header_need_the_option():
    units = np.r_[0, 0, np.arange(48) % 7]
    pd.Series(units).to_csv("feats/a.csv", index=False)
    assert ":header=true" in refusal(read)
    assert_array_equal(read(header=True).values[:, 0], units)
    assert len(read(header=False).values) == 51


def test_praats_undefined_f0_is_filled_as_the_refusal_says():
    pitch = ["--undefined--" if index % 5 else "120.5" for index in range(50)]
    write(
        "feats/a.txt",
        "Time_s   F0_Hz\n" + "".join(f"{t:.3f}   {f}\n" for t, f in zip(TIMES, pitch, strict=True)),
    )
    frames = read(fill=re.search(r":fill=(\d)", refusal(read))[1])
    assert_array_equal(frames.values[:, 0], np.where(np.arange(50) % 5, 0, 120.5))
    assert_allclose(frames.times, TIMES)
