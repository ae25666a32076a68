"""Progress on stderr, shown only for work that turns out to be long."""

import math
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import timedelta
from functools import partial

QUIET_SECONDS = 0.5
"""How long a run goes on before its bars appear on a terminal."""
LOG_SECONDS = 30.0
"""How often a line is written where stderr is a file, such as a batch job's log."""
LONGEST_DESCRIPTION = 44


class Display:
    """All open bars of one run. Unless `shown` is False, a thread shows them until `close` is called."""

    def __init__(self, *, shown: bool = True) -> None:
        from rich import progress
        from rich.console import Console

        self._progress = progress.Progress(
            progress.SpinnerColumn("line"),  # turns while a bar stands still, as when a first run compiles
            progress.TextColumn(f"{{task.description:.{LONGEST_DESCRIPTION}}}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            speed_estimate_period=math.inf,  # rich's 30 s would give no time left where a task takes longer
            transient=True,
            redirect_stdout=False,
        )
        self._closed = threading.Event()
        interactive = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._thread = threading.Thread(target=self._draw if interactive else self._log, daemon=True)
        if shown:
            self._thread.start()

    @contextmanager
    def bar(self, description: str, total: float) -> Iterator[Callable[[float], None]]:
        """Open a bar for `total` work. Gives a function that any thread calls with each amount done."""
        task = self._progress.add_task(description, total=total)
        try:
            yield partial(self._progress.advance, task)
        finally:
            self._progress.remove_task(task)

    def close(self) -> None:
        """Erase the bars, and show nothing more."""
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join()

    def _draw(self) -> None:
        if not self._closed.wait(QUIET_SECONDS):
            with self._progress:
                self._closed.wait()

    def _log(self) -> None:
        while not self._closed.wait(LOG_SECONDS):
            stages = []
            for task in self._progress.tasks:
                stage = f"{task.description}: {task.percentage:.0f}%"
                if (seconds := task.time_remaining) is not None:
                    stage += f", {timedelta(seconds=seconds)} left"
                stages.append(stage)
            if stages:
                print("; ".join(stages), file=sys.stderr, flush=True)


def displayed(*, shown: bool) -> AbstractContextManager[Display]:
    """A `Display` for the length of a `with` block."""
    return closing(Display(shown=shown))
