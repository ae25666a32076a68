"""Compilation of numeric loops."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _sources(folder: Path) -> int:
    with suppress(OSError):
        return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py"))))
    return 0


def jit(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit`, releasing the GIL and cached on disk where a folder is writable.

    Importing numba takes 0.3 s, so use this in a module that the entry-point module imports late.
    """
    import numba

    def compile_on_first_call(function: Function) -> Function:
        # numba's cache watches only the function's own file; its name stands in for the helpers beside it.
        function.__qualname__ += f"_{_sources(Path(function.__code__.co_filename).parent):08x}"
        dispatcher = numba.njit(**{"nogil": True, "error_model": "numpy", **options})(function)
        with suppress(RuntimeError):  # numba found no writable folder
            dispatcher.enable_caching()
        return cast(Function, dispatcher)

    return compile_on_first_call
