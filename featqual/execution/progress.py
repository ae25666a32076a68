"""Progress bars on stderr, shown only for work that turns out to be long."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from featqual.components.compiler import watch_compilation

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

QUIET_SECONDS = 0.5
LOG_SECONDS = 30.0
"""How often a line is written where stderr is a file, such as a batch job's log."""


class Bar:
    """One stage of work. Any thread may advance it."""

    def __init__(self, display: "Display", description: str, total: float) -> None:
        self.display = display
        self.description = description
        self.total = total
        self.done = 0.0
        self.started = time.monotonic()
        self.task: TaskID | None = None

    def advance(self, amount: float = 1) -> None:
        with self.display.lock:
            self.done += amount
            self.display.refresh()

    @property
    def seconds_left(self) -> float:
        return (time.monotonic() - self.started) * max(self.total - self.done, 0) / self.done


class Display:
    """All open bars of one run."""

    def __init__(self, *, shown: bool = True) -> None:
        self.lock = threading.RLock()
        self.bars: list[Bar] = []
        self.live: Progress | None = None
        self.interactive = sys.stderr.isatty() or "ipykernel" in sys.modules
        wait = QUIET_SECONDS if self.interactive else LOG_SECONDS
        self.next_output = time.monotonic() + wait if shown else math.inf
        self.compiling_since: float | None = None
        self.compiling_task: TaskID | None = None

    def compiling(self, begins: bool) -> None:
        """Compiling is no part of a stage's pace, so it is kept out of the time left."""
        with self.lock:
            now = time.monotonic()
            if not begins and self.compiling_since is not None:
                for bar in self.bars:
                    bar.started += now - max(bar.started, self.compiling_since)
            self.compiling_since = now if begins else None
            self.refresh()

    @contextmanager
    def bar(self, description: str, total: float) -> Iterator[Callable[[float], None]]:
        """Gives a function to call with each amount of work done."""
        bar = Bar(self, description, total)
        with self.lock:
            self.bars.append(bar)
            self.refresh()
        try:
            yield bar.advance
        finally:
            with self.lock:
                self.bars.remove(bar)
                if self.live and bar.task is not None:
                    self.live.remove_task(bar.task)

    def refresh(self) -> None:
        if time.monotonic() < self.next_output:
            return
        if self.interactive:
            self._draw()
        elif self.compiling_since is not None:
            return
        elif begun := [bar for bar in self.bars if bar.done]:
            stages = (
                f"{b.description}: {b.done / b.total:.0%}, {_clock(b.seconds_left)} left" for b in begun
            )
            print("; ".join(stages), file=sys.stderr, flush=True)
            self.next_output = time.monotonic() + LOG_SECONDS

    def close(self) -> None:
        with self.lock:
            self.next_output = math.inf
            if self.live:
                self.live.stop()

    def _draw(self) -> None:
        if self.live is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

            self.live = Progress(
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TaskProgressColumn(),
                TextColumn("{task.fields[left]}"),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self.live.start()
        compiling = self.compiling_since is not None
        for bar in self.bars:
            if bar.task is None:
                bar.task = self.live.add_task(bar.description[:44], total=bar.total, left="")
            left = f"{_clock(bar.seconds_left)} left" if bar.done else ""
            self.live.update(bar.task, completed=bar.done, left="" if compiling else left)
        if self.compiling_task is None:
            self.compiling_task = self.live.add_task("Compiling, on the first run only", total=None, left="")
        self.live.update(self.compiling_task, visible=compiling)


@contextmanager
def displayed(*, shown: bool) -> Iterator[Display]:
    with closing(Display(shown=shown)) as display, watch_compilation(display.compiling):
        yield display


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
