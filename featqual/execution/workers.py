"""The executor that every stage of a run hands its tasks to."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

from featqual.execution.progress import Display, displayed

Task = TypeVar("Task")
Answer = TypeVar("Answer")

MOST_JOBS = 1024


@dataclass(frozen=True)
class Workers:
    """An `Executor` over anything with the `concurrent.futures` interface."""

    backend: futures.Executor
    count: int
    display: Display
    local: bool = True
    """True if tasks share this process's memory."""

    def map(
        self, function: Callable[[Task], Answer], tasks: Iterable[Task], *, total: int, description: str
    ) -> Iterator[Answer]:
        """`function` of each task, in order, under a progress bar of `total` steps."""
        with self.display.bar(description, total) as advance:
            for answer in self.stream(function, tasks):
                advance(1)
                yield answer

    def stream(
        self, function: Callable[[Task], Answer], tasks: Iterable[Task], *, ahead: int = 3
    ) -> Iterator[Answer]:
        """`map` without a bar, with up to `ahead` tasks submitted for each worker.

        Answers come in order, so sums do not depend on the number of workers.
        """
        pending: deque[futures.Future[Answer]] = deque()
        try:
            for task in tasks:
                pending.append(self.backend.submit(function, task))
                if len(pending) > ahead * self.count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def worker_count(jobs: int | None) -> int:
    """`jobs`; by default, the cores that this process may use."""
    if jobs:
        return jobs
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def one_blas_thread() -> AbstractContextManager[object]:
    """Limit BLAS to one thread, from this call until the context is left.

    Our tasks already fill the cores, and a matrix product's rounding depends on its number of threads.
    """
    limit: AbstractContextManager[object] = _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas")
    return limit


@lru_cache(maxsize=1)
def _thread_pools(module_count: int) -> Any:
    """The loaded libraries' pools. Finding them is slow, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def threads(jobs: int | None = None, *, progress: bool = True) -> Iterator[Workers]:
    """`jobs` threads of this process. Leaving the context does not wait for tasks that are running."""
    count = worker_count(jobs)
    backend = futures.ThreadPoolExecutor(count, thread_name_prefix="featqual")
    try:
        with one_blas_thread(), displayed(shown=progress) as display:
            yield Workers(backend, count, display)
    finally:
        backend.shutdown(wait=False, cancel_futures=True)
