"""What is shown of a run's progress on a terminal, and in a log."""

import io
import re
import time

import pytest

from featqual.execution import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delitem(progress.sys.modules, "ipykernel", raising=False)


def wait_for(pattern, stream):
    deadline = time.monotonic() + 30
    while not re.search(pattern, stream.getvalue(), re.DOTALL):
        assert time.monotonic() < deadline, stream.getvalue()
        time.sleep(0.01)


def test_a_terminal_shows_life_while_a_bar_stands_still(monkeypatch):
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    with progress.displayed(shown=True) as display, display.bar("Scoring [b]", 4):
        wait_for(r"/\S* Scoring \[b\].*\|\S* Scoring \[b\]", terminal)


def test_a_log_gets_whole_lines_with_the_time_left(monkeypatch):
    monkeypatch.setattr("sys.stderr", log := io.StringIO())
    monkeypatch.setattr(progress, "LOG_SECONDS", 0.01)
    with progress.displayed(shown=True) as display, display.bar("Scoring", 4) as advance:
        advance(1)
        wait_for("Scoring: 25%\n", log)
        advance(1)
        wait_for(r"Scoring: 50%, 0:00:\d\d left\n", log)
    assert "\x1b" not in log.getvalue()


@pytest.mark.parametrize("stream", [Terminal, io.StringIO])
@pytest.mark.parametrize(("shown", "quiet_seconds"), [(False, 0), (True, 60)])
def test_nothing_is_shown_when_it_is_off_or_the_work_is_short(monkeypatch, stream, shown, quiet_seconds):
    monkeypatch.setattr("sys.stderr", stderr := stream())
    monkeypatch.setattr(progress, "QUIET_SECONDS", quiet_seconds)
    monkeypatch.setattr(progress, "LOG_SECONDS", quiet_seconds)
    with progress.displayed(shown=shown) as display, display.bar("Scoring", 4) as advance:
        advance(1)
        time.sleep(0.2)
    assert stderr.getvalue() == ""
