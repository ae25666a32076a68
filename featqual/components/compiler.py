"""Compilation of numeric loops, and word of when it is under way."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

from featqual.components.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

_watchers: list[Callable[[bool], None]] = []


@contextmanager
def watch_compilation(tell: Callable[[bool], None]) -> Iterator[None]:
    """Have the compiling thread call `tell(True)` before it compiles a loop, and `tell(False)` after.

    Loading a loop from the cache tells nothing. This does not import numba.
    """
    _watchers.append(tell)
    try:
        yield
    finally:
        _watchers.remove(tell)


@cache
def _listen() -> None:
    from numba.core import event

    class Listener(event.Listener):  # type: ignore[misc]
        depth = 0
        """A loop's helpers compile within it. numba compiles on one thread at a time."""

        def on_start(self, _: Any) -> None:
            self._move(1)

        def on_end(self, _: Any) -> None:
            self._move(-1)

        def _move(self, step: int) -> None:
            before, self.depth = self.depth, self.depth + step
            if not before or not self.depth:
                for tell in tuple(_watchers):
                    tell(self.depth > 0)

    event.register("numba:compile", Listener())


def _forgiving_cache(function: Callable[..., Any]) -> Any:
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys

    class Cache(FunctionCache):  # type: ignore[misc]
        """A damaged file or a full disk costs a compilation, and not the run."""

        def load_overload(self, signature: Any, context: Any) -> Any:
            # numba's own would first load its whole compiler, for 0.2 s. Cached code links only to these.
            rtsys.initialize(context)
            import_module("numba.cpython.hashing")
            try:
                return self._load_overload(signature, context)
            except Exception:  # unpickling damaged bytes can raise anything
                with suppress(OSError):
                    self.flush()
                return None

        def save_overload(self, *entry: Any) -> None:
            with suppress(Exception):
                super().save_overload(*entry)

    return Cache(function)


@cache
def _sources(folder: Path) -> int:
    with suppress(OSError):
        paths = [*sorted(folder.glob("*.py")), Path(__file__).with_name("vectors.py")]
        return zlib.crc32(b"".join(path.read_bytes() for path in paths))
    return 0


def jit(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit`, releasing the GIL and cached on disk where a folder is writable.

    Importing numba takes 0.3 s, so use this in a module that the entry-point module imports late.
    """
    import numba

    if numba.config.DISABLE_JIT:
        raise InputError(
            "NUMBA_DISABLE_JIT is set, but featqual's loops use vector instructions "
            "and run only when compiled. Unset it."
        )
    _listen()

    def compile_on_first_call(function: Function) -> Function:
        # numba's cache watches only the function's own file; its name stands in for the helpers beside it.
        function.__qualname__ += f"_{_sources(Path(function.__code__.co_filename).parent):08x}"
        dispatcher = numba.njit(
            **{"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
        )(function)
        with suppress(RuntimeError):  # numba found no writable folder
            dispatcher._cache = _forgiving_cache(function)
        return cast(Function, dispatcher)

    return compile_on_first_call
