"""Where tasks run: threads or a Dask cluster, behind one interface."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from featqual.components.base import Component
from featqual.execution.workers import Workers, threads


def open_workers(
    jobs: int | None, scheduler: str | None, components: Sequence[Component], *, progress: bool = True
) -> AbstractContextManager[Workers]:
    """Threads, or with a `scheduler` a cluster whose workers all have these components."""
    if scheduler is None:
        return threads(jobs, progress=progress)
    from featqual.execution.cluster import cluster

    return cluster(scheduler, jobs, components, progress=progress)
