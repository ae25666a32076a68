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
ADVICE = "Install the same code on every worker, and restart it."

ModuleDigests = tuple[tuple[str, str], ...]
"""Top-level modules, each with a hash of its source."""


@contextmanager
def cluster(
    scheduler: str, jobs: int | None, components: Sequence[Component], *, progress: bool
) -> Iterator[Workers]:
    """The workers of the Dask scheduler at this address; "local" starts `jobs` processes on this machine."""
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'featqual[cluster]'") from None
    _send_plugin_files()
    needed = _needed_modules(components)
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
        backend = CheckingExecutor(client.get_executor(pure=False), needed)
        display = stack.enter_context(displayed(shown=progress))
        stack.enter_context(one_blas_thread())
        try:
            yield Workers(backend, jobs or sum(client.nthreads().values()), display, local=False)
        except (distributed.KilledWorker, CancelledError) as error:
            raise OSError("The cluster lost a task. Run again: what was finished is in the cache.") from error


def _send_plugin_files() -> None:
    """Have the code of plugin files travel with each task, as that of notebook classes does."""
    import cloudpickle

    for name, module in list(sys.modules.items()):
        if name.startswith(MODULE_PREFIX):
            cloudpickle.register_pickle_by_value(module)


def _needed_modules(components: Sequence[Component]) -> ModuleDigests:
    """The modules of the components that do not travel with a task, and so must be on every worker."""
    names = {
        base.__module__.partition(".")[0] for component in components for base in type(component).__mro__
    }
    names -= {"__main__", *sys.stdlib_module_names}
    return tuple((name, package_digest(name)) for name in sorted(names) if not name.startswith(MODULE_PREFIX))


class CheckingExecutor(Executor):
    """Checks and prepares every worker before its first task, also one that joins later."""

    def __init__(self, executor: Executor, needed: ModuleDigests) -> None:
        self._executor = executor
        self._needed = needed

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        import cloudpickle

        # As bytes, since Dask would take a task's dataclasses and tuples apart, looking for its own objects.
        return self._executor.submit(_run_task, self._needed, cloudpickle.dumps((function, arguments)))


def _run_task(needed: ModuleDigests, task: bytes) -> Any:
    try:
        _prepare_worker(needed)
        function, arguments = pickle.loads(task)
    except (InputError, ImportError) as error:
        raise InputError(f"A worker on {socket.gethostname()} lacks some code ({error}). {ADVICE}") from None
    return function(*arguments)


@cache
def _prepare_worker(needed: ModuleDigests) -> None:
    for name, digest in needed:
        try:
            import_module(name)
        except Exception as error:
            raise InputError(f"lacks {name} ({error})") from None
        if package_digest(name) != digest:
            raise InputError(f"has another version of {name}")
    one_blas_thread()


def _require_code(client: Any, needed: ModuleDigests) -> None:
    for worker, failure in sorted(client.run(_prepare_worker, needed, on_error="return").items()):
        if failure is not None:
            flaw = failure if isinstance(failure, InputError) else f"cannot run featqual ({failure})"
            raise InputError(f"The worker {worker} {flaw}. {ADVICE}")
