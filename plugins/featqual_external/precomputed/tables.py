"""Frames as the rows of a table, from openSMILE, pandas, R, Praat or a spreadsheet."""

import io
import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from featqual import Array, InputError, listed, suggest
from featqual.reading import Column, TableFile, TextFile, plain_name, read_parquet
from featqual_external.precomputed.stored import Store, Stored, infer_type, is_whole
from featqual_external.precomputed.times import role_and_unit
from featqual_external.precomputed.vectors import WRITTEN_LIST, stacked, vector_columns

UNIT_FILES = (".km", ".unit", ".units", ".unt")
PLAIN_TEXTS = (".csv", ".tsv", ".txt", *UNIT_FILES)
TABLES = (*PLAIN_TEXTS, ".arff", ".xlsx", ".parquet")
RECORDING = re.compile(
    r"(file|audio|wav)(name|path|id|file(path)?)?|name|path|id|utt(erance)?(id)?|recording(id)?|key"
)
INDEX = re.compile(r"unnamed:?\d+|(frame)?(index|idx|number|no)|frames?")
LABEL = re.compile(
    r"(class|label|target|category|emotion|phone(me)?|word|digit|speaker|spk|subject|actor|sex|gender"
    r"|fold|take)(id|idx|index|code|number|no)?"
)
"""The plain names of columns that are not features."""
NUMBER = re.compile(
    r"[-+−]?([\d.,]+(e[-+−]?\d+)?|nan|inf(inity)?)|n/?a|--undefined--|#[\w/]+[!?]|#n/a|", re.I
)
"""A number, or what stands for one that is missing."""
FILLING = "Store finite numbers, or say what stands for a missing one, as in :fill=0 for unvoiced F0."


def read_table(path: Path, store: Store) -> Stored:
    """The features in a table about one recording."""
    if store.columns is None and (bare := _bare_numbers(path)):
        return bare
    table, names = _columns(path, store)
    if 1 < len(set(names)) < len(names):
        raise InputError(f"{path} is about several recordings. Name the file itself as path=.")
    if not (table.clock or table.headings):
        table = _without_numbered_header(table, path, is_certain=False)
    return _without_counters(table, store)


def read_tables(path: Path, store: Store) -> dict[str, Stored]:
    """The features in a table about many recordings, by the name or path that its rows give."""
    table, names = _columns(path, store)
    if not len(names):
        raise InputError(f"{path} has no column that names each row's recording. Add one called file.")
    recording = Column.of(names).renamed(lambda name: name.strip("'").replace("\\", "/"))
    parts = {}
    for name, rows in recording.groups().items():
        clock = {role: times[rows] for role, times in table.clock.items()}
        parts[name] = _without_counters(table._replace(values=table.values[rows], clock=clock), store)
    return parts


def _bare_numbers(path: Path) -> Stored | None:
    """A fast path for a file of nothing but numbers, which NumPy reads ten times as fast as `TableFile`."""
    if path.suffix.lower() not in PLAIN_TEXTS:
        return None
    lines = [line for _, line in TextFile(path).lines() if not line.startswith("# ")]
    with suppress(ValueError, IndexError):
        values = np.loadtxt(lines, delimiter="," if "," in lines[0] else None, comments=None, ndmin=2)
        if not np.isfinite(values).all():
            return None
        table = Stored(values)
        if values.shape[1] > 1:
            table = _without_numbered_header(table, path, is_certain=False)
        elif lines[0] == "0":  # pandas writes every float with a point, and its header without
            whole = [line.lstrip("-").isdigit() for line in lines[1:]]
            if all(whole) or not any(whole):
                table = _without_numbered_header(table, path, is_certain=not any(whole))
        return _without_counters(table, Store(path))
    return None


def _without_numbered_header(table: Stored, path: Path, *, is_certain: bool) -> Stored:
    """pandas calls its columns 0, 1, 2. Above whole numbers, so short a row could be a frame of units."""
    values = table.values
    if len(values) < 2 or (values[0] != np.arange(values.shape[1])).any():
        return table
    if is_certain or values.shape[1] >= (4 if is_whole(values) else 2):
        return table._replace(values=values[1:])
    return table._replace(may_have_header=path.suffix.lower() in (".csv", ".tsv", ".xlsx"))


def _open_with_vectors(path: Path) -> tuple[TableFile, dict[str, Sequence[Any] | Array]]:
    """The table, and the cells of each column of vectors."""
    if path.suffix.lower() != ".parquet":
        table = _open(path)
        return table, vector_columns({name: table.cells(place) for place, name in enumerate(table.names)})
    frame = read_parquet(str(path)).rename(columns=str)  # `TableFile` would round the vectors, as text
    vectors = vector_columns({name: cells.to_numpy() for name, cells in frame.items()})
    return TableFile(frame.assign(**dict.fromkeys(vectors, "vector"))), vectors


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


def _columns(path: Path, store: Store) -> tuple[Stored, Sequence[str]]:
    """All the rows, and each one's recording if a column names it."""
    table, vectors = _open_with_vectors(path)
    if not len(table):
        raise ValueError("it is empty")
    typed = [name.strip() for name in store.columns.split(",")] if store.columns else []
    free = [place for place, name in enumerate(table.names) if name not in typed and name not in vectors]
    names = _recordings(table, free)
    clock, unit, time_places = _clock(table, free, names)
    features = [place for place in free if place not in time_places and _holds_features(table, place)]
    if typed:
        features = _typed_columns(table, typed, features, vectors)
        vectors = {name: cells for name, cells in vectors.items() if table.names.index(name) in features}
    if len(vectors) > 1:
        raise InputError(
            f"The columns {listed(vectors)} of {path} all hold lists of numbers. Name one with :columns=NAME."
        )
    if vectors:  # they are the features, and any other column only describes them
        frames, rows = stacked(*vectors.values())
        if frames.size <= len(features) * len(table) and not typed:
            raise InputError(
                f"{path} has a column of short lists and columns of numbers, and either could be the "
                "features. Name those that are with :columns=NAME."
            )
        clock = clock if len(rows) == len(table) else {}
        return Stored(frames, clock, unit), [names[row] for row in rows] if names else ()
    if not features:
        raise ValueError("it has no column of numbers")
    values = np.column_stack([table.numbers(place) for place in features])
    if store.fill is None:
        table.require(np.isfinite(values).all(axis=1), f"a cell is empty, NaN or infinite. {FILLING}")
    headings = tuple(table.names[place] for place in features) if table.has_header else ()
    return Stored(values, clock, unit, headings=headings), names


def _is_text(table: TableFile, place: int) -> bool:
    return not any(NUMBER.fullmatch(cell.strip()) for cell in table.cells(place))


def _recordings(table: TableFile, places: list[int]) -> list[str]:
    for place in places:
        name = plain_name(table.names[place])
        is_unnamed_text = place == 0 and not (name and table.has_header) and _is_text(table, 0)
        if RECORDING.fullmatch(name) or (is_unnamed_text and not table.cells(0)[0].startswith("[")):
            return table.text(place).texts()
    return []


def _clock(table: TableFile, places: list[int], names: list[str]) -> tuple[dict[str, Array], str, list[int]]:
    """The columns of times by role, their unit if a name tells it, and their places."""
    clock, clock_unit, time_places = {}, "", []
    for place in places:
        role, unit = role_and_unit(table.names[place])
        if not role or (_is_text(table, place) and not re.match(r"\d", table.cells(place)[0])):
            continue
        times = table.numbers(place)
        if plain_name(table.names[place]) in ("t", "ts"):  # they are phones too, whose posteriors do not rise
            steps = np.diff(times)[np.equal(names[1:], names[:-1], dtype=object) if names else slice(None)]
            if not len(steps) or (steps <= 0).any():
                continue
        clock[role], clock_unit = times, unit or clock_unit
        time_places.append(place)
    return clock, clock_unit, time_places


def _holds_features(table: TableFile, place: int) -> bool:
    name = plain_name(table.names[place])
    is_index_or_empty = not name and (place == 0 or not any(table.cells(place)))
    if is_index_or_empty or RECORDING.fullmatch(name) or LABEL.fullmatch(name) or _is_text(table, place):
        return False
    return not (INDEX.fullmatch(name) and is_whole(np.nan_to_num(table.numbers(place))))  # `no` is a word too


def _typed_columns(
    table: TableFile, typed: list[str], features: list[int], vectors: dict[str, Any]
) -> list[int]:
    """A name is taken whatever its column holds. A glob chooses among the features."""
    chosen = set()
    candidates = [*features, *map(table.names.index, vectors)]
    for wanted in typed:
        places = [place for place, name in enumerate(table.names) if name == wanted]
        places = places or [place for place in candidates if fnmatchcase(table.names[place], wanted)]
        if not places:
            raise InputError(f"{table.path} has no column '{wanted}'. {suggest(wanted, table.names)}")
        chosen.update(places)
    return sorted(chosen)


def _without_counters(table: Stored, store: Store) -> Stored:
    """Without columns that rise evenly, unless they were typed. Those that do not step by 1 are times."""
    values, clock = table.values, table.clock
    if len(values) > 2 and store.columns is None and not (is_counter := _rise_evenly(values)).all():
        steps = values[1] - values[0]
        is_time = is_counter & (steps != 1)
        if not clock and is_time.any():
            is_time &= steps < 2 * steps[is_time].min()  # in one unit
            clock = {"time": values[:, is_time].mean(axis=1)}  # of a start and an end, the middle
        values = values[:, ~is_counter]
    return table._replace(values=infer_type(values), clock=clock)


def _rise_evenly(values: Array) -> Array:
    """Which columns are a count or a clock, whatever they are called. A long clock may be rounded."""
    steps = np.diff(values, axis=0)
    tolerance = 0.2 if len(steps) >= 8 else 1e-5
    has_even_steps = np.ptp(steps, axis=0) < steps.min(axis=0) * tolerance
    starts_near_zero = (values[0] >= 0) & (values[0] <= np.maximum(1, 4 * steps[0]))
    return np.asarray(has_even_steps & starts_near_zero)
