"""Frames as the rows of a table, from openSMILE, pandas, R, Praat or a spreadsheet."""

import io
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from featqual import Array, InputError
from featqual.reading import TableFile, TextFile, plain_name
from featqual_external.precomputed.vectors import WRITTEN_LIST, stacked, vector_column

TABLES = (".csv", ".tsv", ".txt", ".arff", ".xlsx", ".parquet")
NOT_FEATURES = {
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
"""The plain names of the columns that are not features, by role."""
NUMBER = re.compile(
    r"[-+−]?([\d.,]+(e[-+−]?\d+)?|nan|inf(inity)?)|n/?a|--undefined--|#[\w/]+[!?]|#n/a|", re.I
)
"""A number, or what stands for one that is missing."""


class FeatureTable(NamedTuple):
    """A table's columns, sorted into features, times and recordings' names."""

    values: Array
    """(rows, dimensions)."""
    clock: dict[str, Array]
    """The columns of times in seconds, by role: start, end or time."""
    recordings: Sequence[str] = ()
    """Each row's, if a column names it."""
    headings: tuple[str, ...] = ()


class Stored(NamedTuple):
    """One recording's features as a file holds them."""

    values: Array
    times: Array | None = None
    """Each frame's centre."""
    hop: float | None = None
    """Seconds between frames, if the file says."""
    headings: tuple[str, ...] = ()
    """The features' names, if it is a table with a header."""


def read_table(path: Path) -> Stored:
    """The features in a table about one recording."""
    values, clock, names, headings = _bare_numbers(path) or _columns(path)
    if 1 < len(set(names)) < len(names):
        raise InputError(f"{path} is about several recordings. Name the file itself as path=.")
    # pandas calls its columns 0, 1, 2. Above whole numbers, so short a row could be a frame of units.
    width = values.shape[1]
    if not clock and len(values) > 1 and (values[0] == np.arange(width)).all():
        narrowest_header = 4 if is_whole(values) else 2
        if width >= narrowest_header:
            values = values[1:]
    return _frames(values, clock)._replace(headings=headings)


def read_tables(path: Path) -> dict[str, Stored]:
    """The features in a table about many recordings, by the name or path that its rows give."""
    values, clock, names, _ = _columns(path)
    if not len(names):
        raise InputError(f"{path} has no column that names each row's recording. Add one called file.")
    rows_by_name: dict[str, list[int]] = {}
    for row, name in enumerate(names):
        rows_by_name.setdefault(name.strip("'").replace("\\", "/"), []).append(row)
    return {
        name: _frames(values[rows], {role: times[rows] for role, times in clock.items()})
        for name, rows in rows_by_name.items()
    }


def _bare_numbers(path: Path) -> FeatureTable | None:
    """A fast path for a file of nothing but numbers, which NumPy reads ten times as fast as `TableFile`."""
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        lines = [line for _, line in TextFile(path).lines() if not line.startswith("# ")]
        with suppress(ValueError, IndexError):
            values = np.loadtxt(lines, delimiter="," if "," in lines[0] else None, comments=None, ndmin=2)
            return FeatureTable(values, {}) if np.isfinite(values).all() else None
    return None


def _open_with_vectors(path: Path) -> tuple[TableFile, Sequence[Any] | Array | None]:
    """The table, and the cells of its column of vectors if it has one."""
    if path.suffix.lower() != ".parquet":
        table = _open(path)
        columns: dict[str, Sequence[Any] | Array] = {
            name: table.cells(place) for place, name in enumerate(table.names)
        }
        name = vector_column(columns)
        return table, None if name is None else columns[name]
    import pandas as pd

    try:
        frame = pd.read_parquet(path).rename(columns=str)  # `TableFile` would round the vectors, as text
    except ImportError as error:
        raise InputError(f"Reading {path} needs pyarrow. Install it with: pip install pyarrow") from error
    name = vector_column({str(name): cells.to_numpy() for name, cells in frame.items()})
    if name is None:
        return TableFile(frame), None
    return TableFile(frame.assign(**{name: "vector"})), frame[name].to_numpy()


def _open(path: Path) -> TableFile:
    if path.suffix.lower() == ".arff":
        import pandas as pd

        head, *_, body = re.split(r"(?im)^@data\s*$|\Z", TextFile(path).text, maxsplit=1)
        names = re.findall(r"(?im)^@attribute\s+(\S+)", head)
        return TableFile(pd.read_csv(io.StringIO(body), names=names, quotechar="'", comment="%", dtype=str))
    reached_frames = False

    def header(cells: list[str]) -> int:
        """How much a row looks like the header: its filled cells, or 0 from the first frame on."""
        nonlocal reached_frames
        if cells[0].startswith("# ") or cells[0] == "#":
            return 0
        filled = [cell for cell in cells if cell]
        numbers = [cell for cell in filled if NUMBER.fullmatch(cell)]
        has_names = len(numbers) < len(filled) or not cells[0]
        numbers_count_columns = numbers == [str(place) for place in range(len(numbers))]  # pandas' names
        if not (has_names and numbers_count_columns) or any(map(WRITTEN_LIST.match, filled)):
            reached_frames = True
        return 0 if reached_frames else len(filled)

    return TableFile(path, header=header)


def _columns(path: Path) -> FeatureTable:
    table, vectors = _open_with_vectors(path)
    if not len(table):
        raise ValueError("it is empty")
    names: list[str] = []
    features = []
    clock = {}
    for place, name in enumerate(map(plain_name, table.names)):
        role = next((role for role, pattern in NOT_FEATURES.items() if pattern.fullmatch(name)), None)
        cells = table.cells(place)
        is_text = not any(NUMBER.fullmatch(cell.strip()) for cell in cells)
        has_heading = bool(name) and table.has_header
        is_index_or_empty = not name and (place == 0 or not any(cells))
        if role in ("start", "end", "time"):
            clock[role] = _seconds(table, place) / (1000 if name.endswith(("ms", "ms)")) else 1)
        elif role == "name" or (place == 0 and is_text and not has_heading and not cells[0].startswith("[")):
            names = names or table.text(place).texts()
        elif not (role or is_text or is_index_or_empty):
            features.append(place)
    if vectors is not None:  # they are the features, and any other column only describes them
        frames, rows = stacked(vectors)
        if frames.size <= len(features) * len(table):
            raise ValueError(
                "it has a column of short lists and columns of numbers, and either could be the features"
            )
        clock = clock if len(rows) == len(table) else {}
        return FeatureTable(frames, clock, [names[row] for row in rows] if names else ())
    if not features:
        raise ValueError("it has no column of numbers")
    values = np.column_stack([table.numbers(place) for place in features])
    table.require(np.isfinite(values).all(axis=1), "a cell is empty, NaN or infinite. Store finite numbers.")
    headings = tuple(table.names[place] for place in features) if table.has_header else ()
    return FeatureTable(values, clock, names, headings)


def _seconds(table: TableFile, place: int) -> Array:
    """A column of numbers, or of pandas' timedeltas such as `0 days 00:00:00.01`."""
    if "day" not in table.cells(place)[0]:
        return table.numbers(place)
    import pandas as pd

    return np.asarray(pd.to_timedelta(table.cells(place)).total_seconds())


def is_whole(values: Array) -> bool:
    """Whether every value is a whole number, whatever its type."""
    return bool((values == np.rint(values)).all())


def infer_type(values: Array) -> Array:
    """Whole numbers as integers and one column as a vector, for formats that do not tell these apart."""
    if values.dtype.kind == "f" and is_whole(values) and np.abs(values).max(initial=0) < 2**31:
        values = values.astype(np.int32)
    return values[:, 0] if values.shape[1:] == (1,) else values


def _frames(values: Array, clock: dict[str, Array]) -> Stored:
    """One recording's rows as frames, with their centres if the table's times tell them."""
    values, clock = _without_counters(values, clock)
    values = infer_type(values)
    times = clock.get("time", clock.get("start"))
    if times is None or len(times) < 2:
        return Stored(values)
    step = np.median(np.diff(times))
    if "time" in clock or "end" not in clock:
        if step >= 1:  # not seconds
            return Stored(values)
        return Stored(values, times if "time" in clock else times + step / 2)
    middles = (times + clock["end"]) / 2
    if np.median(clock["end"] - times) > 0.05 and (clock["end"][:-1] <= times[1:] + 1e-6).all():
        return Stored(values.repeat(2, axis=0), times_around(middles))  # a summary of each labelled stretch
    return Stored(values, middles)


def _without_counters(values: Array, clock: dict[str, Array]) -> tuple[Array, dict[str, Array]]:
    """Without columns that rise evenly. Those in steps under 1 are seconds, and can be the clock."""
    if len(values) < 3:
        return values, clock
    is_counter = _rise_evenly(values)
    if is_counter.all():
        return values, clock
    is_time = is_counter & (values[1] - values[0] < 1)
    if not clock and is_time.any():
        clock = {"time": values[:, is_time].mean(axis=1)}  # of a start and an end, the middle
    return values[:, ~is_counter], clock


def times_around(middles: Array) -> Array:
    """Two times for each, so close that an instance about that middle gets these frames and no neighbour."""
    return np.add.outer(middles, [-1e-4, 1e-4]).ravel()


def _rise_evenly(values: Array) -> Array:
    """Which columns are a count or a clock, whatever they are called. A long clock may be rounded."""
    steps = np.diff(values, axis=0)
    tolerance = 0.2 if len(steps) >= 8 else 1e-5
    has_even_steps = np.ptp(steps, axis=0) < steps.min(axis=0) * tolerance
    starts_near_zero = (values[0] >= 0) & (values[0] <= np.maximum(1, 4 * steps[0]))
    return np.asarray(has_even_steps & starts_near_zero)
