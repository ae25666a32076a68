"""Frames as the rows of a table, from openSMILE, pandas, R, Praat or a spreadsheet."""

import io
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from featqual import Array, InputError
from featqual.reading import TableFile, TextFile, plain_name

TABLES = (".csv", ".tsv", ".txt", ".arff", ".xlsx", ".parquet")
ROLES = {
    "name": re.compile(r"(file|audio|wav)(name|path|id)?|name|path|id|utt(erance)?(id)?|recording|key"),
    "start": re.compile(r"frametime|(start|begin|onset)(time)?s?|tmin"),
    "end": re.compile(r"(end|offset)(time)?s?|tmax"),
    "time": re.compile(r"(t|times?|timestamps?|seconds?)\(?(s|secs?|seconds|ms)?\)?"),
    "other": re.compile(
        r"unnamed:?\d+|(frame)?(index|idx|number|no)|frames?"
        r"|(class|label|target|category|emotion|phone(me)?|word|digit|speaker|spk|subject|actor|sex|gender"
        r"|fold|take)(id|idx|index|code|number|no)?"
    ),
}
"""The columns that are not features, by their plain names."""
NUMBER = re.compile(
    r"[-+−]?([\d.,]+(e[-+−]?\d+)?|nan|inf(inity)?)|n/?a|--undefined--|#[\w/]+[!?]|#n/a|", re.I
)
"""Also what stands for a number that is missing."""


class Columns(NamedTuple):
    values: Array
    clock: dict[str, Array]
    """The columns of times, by role."""
    recordings: Sequence[str] = ()
    """Each row's, if a column names it."""
    headings: tuple[str, ...] = ()


class Stored(NamedTuple):
    """One recording's features as a file holds them."""

    values: Array
    times: Array | None = None
    """Each frame's centre."""
    hop: float | None = None
    headings: tuple[str, ...] = ()


def read_table(path: Path) -> Stored:
    """A table about one recording."""
    values, clock, names, headings = _bare_numbers(path) or _columns(path)
    if 1 < len(set(names)) < len(names):
        raise InputError(f"{path} is about several recordings. Name the file itself as path=.")
    # pandas calls its columns 0, 1, 2. Above whole numbers, so few may as well be a frame of units.
    count = values.shape[1]
    if not clock and len(values) > 1 and (values[0] == np.arange(count)).all():
        values = values[int(count > (3 if is_whole(values) else 1)) :]
    return _frames(values, clock)._replace(headings=headings)


def read_tables(path: Path) -> dict[str, Stored]:
    """A table about many recordings, by the column that names each row's."""
    values, clock, names, _ = _columns(path)
    if not len(names):
        raise InputError(f"{path} has no column that names each row's recording. Add one called file.")
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(names):
        rows.setdefault(name.strip("'").replace("\\", "/"), []).append(row)
    return {
        name: _frames(values[own], {role: times[own] for role, times in clock.items()})
        for name, own in rows.items()
    }


def _bare_numbers(path: Path) -> Columns | None:
    """NumPy reads what NumPy wrote, and ten times as fast as a table of any shape can be read."""
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        lines = [line for _, line in TextFile(path).lines() if not line.startswith("# ")]
        with suppress(ValueError, IndexError):
            values = np.loadtxt(lines, delimiter="," if "," in lines[0] else None, comments=None, ndmin=2)
            return Columns(values, {}) if np.isfinite(values).all() else None
    return None


def _open(path: Path) -> TableFile:
    if path.suffix.lower() == ".arff":
        import pandas as pd

        head, *_, body = re.split(r"(?im)^@data\s*$|\Z", TextFile(path).text, maxsplit=1)
        names = re.findall(r"(?im)^@attribute\s+(\S+)", head)
        return TableFile(pd.read_csv(io.StringIO(body), names=names, quotechar="'", comment="%", dtype=str))
    reached_frames = False

    def header(cells: list[str]) -> int:
        nonlocal reached_frames
        if cells[0].startswith("# ") or cells[0] == "#":
            return 0
        numbers = [cell for cell in cells if cell and NUMBER.fullmatch(cell)]
        named = len(numbers) < sum(map(bool, cells)) or not cells[0]
        reached_frames |= not (named and numbers == list(map(str, range(len(numbers)))))  # pandas' names
        return 0 if reached_frames else sum(map(bool, cells))

    return TableFile(path, header=header)


def _columns(path: Path) -> Columns:
    table = _open(path)
    if not len(table):
        raise ValueError("it is empty")
    names: list[str] = []
    features, clock = [], {}
    for place, name in enumerate(map(plain_name, table.names)):
        role = next((role for role, pattern in ROLES.items() if pattern.fullmatch(name)), None)
        cells = table.cells(place)
        words = not any(NUMBER.fullmatch(cell.strip()) for cell in cells)
        unnamed = not (name and table.has_header)
        if role in ("start", "end", "time"):
            clock[role] = _seconds(table, place) / (1000 if name.endswith(("ms", "ms)")) else 1)
        elif role == "name" or (words and unnamed and not place):
            names = names or table.text(place).texts()
        elif not (role or words or (not name and not (place and any(cells)))):  # an index has no name
            features.append(place)
    if not features:
        raise ValueError("it has no column of numbers")
    values = np.column_stack([table.numbers(place) for place in features])
    table.require(np.isfinite(values).all(axis=1), "a cell is empty, NaN or infinite. Store finite numbers.")
    return Columns(values, clock, names, tuple(table.names[place] for place in features if table.has_header))


def _seconds(table: TableFile, place: int) -> Array:
    if "day" not in table.cells(place)[0]:
        return table.numbers(place)
    import pandas as pd

    return np.asarray(pd.to_timedelta(table.cells(place)).total_seconds())


def is_whole(values: Array) -> bool:
    return bool((values == np.rint(values)).all())


def untyped(values: Array) -> Array:
    """From a format that tells neither integers from floats nor a vector from a column."""
    if values.dtype.kind == "f" and is_whole(values) and np.abs(values).max(initial=0) < 2**31:
        values = values.astype(np.int32)
    return values[:, 0] if values.shape[1:] == (1,) else values


def _frames(values: Array, clock: dict[str, Array]) -> Stored:
    if len(values) >= 3 and not (even := _rise_evenly(values)).all():
        if not clock and (timers := even & (values[1] - values[0] < 1)).any():
            clock = {"time": values[:, timers].mean(axis=1)}  # of a start and an end, the middle
        values = values[:, ~even]
    values, times = untyped(values), clock.get("time", clock.get("start"))
    if times is None or len(times) < 2:
        return Stored(values)
    step = np.median(np.diff(times))
    if "time" in clock or "end" not in clock:
        if step >= 1:  # not seconds
            return Stored(values)
        return Stored(values, times if "time" in clock else times + step / 2)
    middles = (times + clock["end"]) / 2
    if np.median(clock["end"] - times) > 0.05 and (clock["end"][:-1] <= times[1:] + 1e-6).all():
        return Stored(values.repeat(2, axis=0), around(middles))  # a summary of each labelled stretch
    return Stored(values, middles)


def around(middles: Array) -> Array:
    """Two times for each, so close that an instance about that middle gets these frames and no neighbour."""
    return np.add.outer(middles, [-1e-4, 1e-4]).ravel()


def _rise_evenly(values: Array) -> Array:
    """Which columns are a count or a clock, whatever they are called. A long clock may be rounded."""
    steps = np.diff(values, axis=0)
    evenly = np.ptp(steps, axis=0) < steps.min(axis=0) * (0.2 if len(steps) >= 8 else 1e-5)
    return np.asarray(evenly & (values[0] >= 0) & (values[0] <= np.maximum(1, 4 * steps[0])))
