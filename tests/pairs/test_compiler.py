"""Compiling: the cache on a bad disk and after an edit, and the vector type."""

import errno
import importlib.util
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import featqual
from featqual import vectors

SOURCE = "import featqual\n\n@featqual.jit()\ndef double(x):\n    return 2 * x\n"


@pytest.fixture
def compilations(monkeypatch):
    """A function that imports a plugin's loop afresh and calls it. It gives how often that compiled."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    Path("loop.py").write_text(SOURCE)

    def call():
        specification = importlib.util.spec_from_file_location("loop", Path("loop.py").resolve())
        module = importlib.util.module_from_spec(specification)
        monkeypatch.setitem(sys.modules, "loop", module)
        specification.loader.exec_module(module)
        assert module.double(21) == 42
        return module.double.stats.cache_misses.total()

    return call


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_cut_off_cache_file_is_compiled_again_once(compilations, suffix, share):
    assert compilations() == 1
    (path,) = Path("__pycache__").glob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert [compilations(), compilations()] == [1, 0]


def test_a_full_disk_costs_only_the_cache(compilations, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.replace", full)
    assert [compilations(), compilations()] == [1, 1]


def test_a_loop_runs_where_no_folder_is_writable(compilations, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr("os.makedirs", refuse)
    assert [compilations(), compilations()] == [1, 1]


def test_a_disabled_compiler_is_refused_with_the_reason(compilations, monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    with pytest.raises(featqual.InputError, match=r"NUMBA_DISABLE_JIT.*Unset it"):
        compilations()


@pytest.mark.parametrize(("lanes", "dtype"), [(4, np.float64), (16, np.float32)])
def test_vectors_of_any_width_do_what_numpy_does(lanes, dtype):
    load, store, _, rows_of, transposed = vectors.access(lanes)

    @numba.njit
    def loop(numbers, out):
        block, rows = transposed(numbers, 1, 3), rows_of(out)
        for i in range(lanes):
            rows[i] = block[i]
        a, b = load(numbers, 0), load(vectors.pointer(numbers, 2), 3)
        store(out, lanes * lanes, vectors.where(a < b, max(a * b, 0.3), vectors.sqrt(a) / b - 1))

    numbers, out = (
        np.random.default_rng(0).random(80).astype(dtype),
        vectors.aligned((lanes + 1, lanes), dtype),
    )
    loop(numbers, out)
    a, b = numbers[:lanes], numbers[5 : 5 + lanes]
    np.testing.assert_array_equal(out[:-1], numbers[1 + np.arange(lanes)[:, None] + 3 * np.arange(lanes)])
    np.testing.assert_allclose(
        out[-1], np.where(a < b, np.maximum(a * b, 0.3), np.sqrt(a) / b - 1), rtol=1e-6
    )


def test_a_cached_loop_is_compiled_again_after_an_edit_to_its_helper():
    Path("loop.py").write_text(
        "import featqual\nfrom gain import gain\n\n@featqual.jit()\ndef loop(x):\n    return gain() * x\n"
    )
    code = "from loop import loop; print(loop(1), len(loop.stats.cache_hits))"
    outputs = []
    for gain in (2, 2, 30):
        Path("gain.py").write_text(f"import numba\n\n@numba.njit\ndef gain():\n    return {gain}\n")
        outputs.append(subprocess.check_output([sys.executable, "-c", code], text=True))
    assert outputs == ["2 0\n", "2 1\n", "30 0\n"]
