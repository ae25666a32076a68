"""`jit`, which compiles numeric loops with numba and caches them on disk."""

import pickle
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from featqual.components.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])


def jit(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with these options, releasing the GIL and cached on disk where a folder is writable.

    An edit to any file in the loop's folder compiles it again, so keep its helpers there.
    Importing numba takes 0.3 s, so use this in a module that the entry-point module imports late.
    """
    import numba

    if numba.config.DISABLE_JIT:
        raise InputError(
            "NUMBA_DISABLE_JIT is set, but featqual's loops use vector instructions "
            "and run only when compiled. Unset it."
        )
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}

    def compile_on_first_call(function: Function) -> Function:
        folder = Path(function.__code__.co_filename).parent
        try:
            # numba notices edits to the function's own file only, but it files the code under this name.
            function.__qualname__ += f"_{_checksum_of_sources(folder):08x}"
            loop = numba.njit(**{"cache": True, **options})(function)
        except (OSError, RuntimeError):  # a source cannot be read, or numba found no writable folder
            loop = numba.njit(**options)(function)
        else:
            _handle_cache_faults(loop)
        return cast(Function, loop)

    return compile_on_first_call


@cache
def _checksum_of_sources(folder: Path) -> int:
    """A checksum of the Python files in `folder`, and of the two that shape every compiled loop."""
    paths = [*sorted(folder.glob("*.py")), Path(__file__), Path(__file__).with_name("vectors.py")]
    return zlib.crc32(b"".join(path.read_bytes() for path in paths))


def _handle_cache_faults(loop: Any) -> None:
    """Let a full disk or a damaged file cost a compilation, and not the run. numba raises for both."""
    compile_or_load = loop.compile

    def compile_despite_faults(signature: Any) -> Any:
        try:
            return compile_or_load(signature)
        except OSError:  # saving comes last, so the second call finds the loop compiled
            return compile_or_load(signature)
        except (EOFError, pickle.UnpicklingError):
            # Without its index, numba compiles the loop and writes both files anew.
            for index in Path(loop.stats.cache_path).glob(f"*.{loop.py_func.__qualname__}-*.nbi"):
                index.unlink(missing_ok=True)
            return compile_or_load(signature)

    loop.compile = compile_despite_faults
