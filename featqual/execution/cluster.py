"""The same tasks on Dask distributed."""

import logging
import pickle
import socket
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from featqual.components.base import Component
from featqual.components.errors import InputError
from featqual.execution.progress import displayed
from featqual.execution.workers import Workers, one_blas_thread, worker_count
from featqual.registry.files import MODULE_PREFIX
from featqual.registry.sources import package_digest

CONNECT_SECONDS = 10
WAY_OUT = "Install the same code on every worker, and restart it."

Code = tuple[tuple[str, str], ...]
"""Top-level modules, each with a hash of its source."""


@contextmanager
def cluster(
    scheduler: str, jobs: int | None, components: Sequence[Component], *, progress: bool
) -> Iterator[Workers]:
    try:
        import cloudpickle
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'featqual[cluster]'") from None
    modules = {base.__module__.partition(".")[0] for each in components for base in type(each).__mro__}
    # Plugin files and notebook classes travel with each task; installed code must be on every worker.
    sent = {name for name in sys.modules if name.startswith(MODULE_PREFIX)}
    for name in sent:
        cloudpickle.register_pickle_by_value(sys.modules[name])
    installed = modules - sent - sys.stdlib_module_names - {"__main__"}
    needed = tuple((name, package_digest(name)) for name in sorted(installed))
    with ExitStack() as stack:
        if scheduler.lower() == "local":
            settings = {"threads_per_worker": 1, "dashboard_address": None, "silence_logs": logging.ERROR}
            local = distributed.LocalCluster(n_workers=worker_count(jobs), host="127.0.0.1", **settings)
            scheduler = stack.enter_context(local).scheduler_address
        try:
            client = stack.enter_context(
                distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {scheduler}. Start one, or give --scheduler local."
            ) from error
        if not client.nthreads():
            print(f"Waiting for a worker to join {scheduler}.", file=sys.stderr)
            client.wait_for_workers(1)
        _require_code(client, needed)
        backend = OnWorkers(client.get_executor(pure=False), needed)
        display = stack.enter_context(displayed(shown=progress))
        stack.enter_context(one_blas_thread())
        try:
            yield Workers(backend, jobs or sum(client.nthreads().values()), display, local=False)
        except (distributed.KilledWorker, CancelledError) as error:
            raise OSError("The cluster lost a task. Run again: what was finished is in the cache.") from error


class OnWorkers(Executor):
    """Makes every worker ready before its first task, also one that joins later."""

    def __init__(self, executor: Executor, needed: Code) -> None:
        self._executor, self._needed = executor, needed

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        # As bytes, since Dask would take a task's dataclasses and tuples apart, looking for its own objects.
        import cloudpickle

        return self._executor.submit(_work, self._needed, cloudpickle.dumps((function, arguments)))


def _work(needed: Code, task: bytes) -> Any:
    try:
        _get_ready(needed)
        function, arguments = pickle.loads(task)
    except (InputError, ImportError) as error:
        raise InputError(f"A worker on {socket.gethostname()} lacks some code ({error}). {WAY_OUT}") from None
    return function(*arguments)


@cache
def _get_ready(needed: Code) -> None:
    for name, digest in needed:
        try:
            import_module(name)
        except Exception as error:
            raise InputError(f"lacks {name} ({error})") from None
        if package_digest(name) != digest:
            raise InputError(f"has another version of {name}")
    one_blas_thread()


def _require_code(client: Any, needed: Code) -> None:
    for worker, failure in sorted(client.run(_get_ready, needed, on_error="return").items()):
        if failure is not None:
            flaw = failure if isinstance(failure, InputError) else f"cannot run featqual ({failure})"
            raise InputError(f"The worker {worker} {flaw}. {WAY_OUT}")
