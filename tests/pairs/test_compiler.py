"""Compiling: the cache on a bad disk, word of the wait, and the vector type."""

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
from featqual.components.compiler import watch_compilation

SOURCE = "import featqual\n\n@featqual.jit()\ndef double(x):\n    return 2 * x\n"


@pytest.fixture
def compilations(monkeypatch):
    """A function that imports a plugin's loop afresh and calls it. It gives what a watcher was told."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    Path("loop.py").write_text(SOURCE)

    def call():
        specification = importlib.util.spec_from_file_location("loop", Path("loop.py").resolve())
        module, told = importlib.util.module_from_spec(specification), []
        monkeypatch.setitem(sys.modules, "loop", module)
        specification.loader.exec_module(module)
        with watch_compilation(told.append):
            assert module.double(21) == 42
        return told

    return call


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_cut_off_cache_file_is_compiled_again_once(compilations, suffix, share):
    assert compilations() == [True, False]
    (path,) = Path("__pycache__").glob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert compilations() == [True, False]
    assert compilations() == []


def test_a_full_disk_costs_only_the_cache(compilations, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("numba.core.caching.IndexDataCacheFile._open_for_write", full)
    assert compilations() == compilations() == [True, False]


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


def test_a_new_process_runs_a_cached_loop_that_allocates_hashes_and_multiplies():
    """A cached loop is loaded without numba's compiler, and a symbol that it lacked would end the process."""
    Path("loop.py").write_text(
        "import featqual, numpy as np\n\n"
        "@featqual.jit()\n"
        "def loop(text):\n"
        "    return hash(text) != 0, np.ones(3) @ np.ones(3)\n"
    )
    code = "from loop import loop; print(*loop('a'), len(loop.stats.cache_hits))"
    outputs = [subprocess.check_output([sys.executable, "-c", code], text=True) for _ in range(2)]
    assert outputs == ["True 3.0 0\n", "True 3.0 1\n"]
