"""What components that use torch share. torch is imported only when one of these is called."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _Callers:
    """How many threads are inside `one_torch_thread`, and torch's own setting before the first came."""

    lock = threading.Lock()
    inside = 0
    usual_threads = 0


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Hold torch to the calling thread: a run's tasks fill the cores, and rounding depends on the count."""
    import torch

    with _Callers.lock:
        # This call also makes torch set up the thread now, which would otherwise undo the limit later.
        current = torch.get_num_threads()
        if not _Callers.inside:
            _Callers.usual_threads = current
        _Callers.inside += 1
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _Callers.lock:
            _Callers.inside -= 1
            if not _Callers.inside:
                torch.set_num_threads(_Callers.usual_threads)


def torch_device(wanted: str) -> str:
    """The name of a torch device: `wanted` itself, or for "auto" a GPU where torch sees one."""
    import torch

    if wanted != "auto":
        return wanted
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"
