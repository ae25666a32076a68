"""What a reader reports: segments one by one, or the same as a table."""

import itertools
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Column, Table
from featqual.reading.files import tidy

CHUNK = 4096
NUMBERS = {"start": np.float64, "end": np.float64, "channel": np.int32}


class Segment(NamedTuple):
    """A label on a stretch of audio; by default, on all of it. Text that is unknown is empty."""

    audio: str
    """The audio file's absolute path, as the methods of `Source` give it."""
    label: str
    start: float = 0.0
    end: float = math.inf
    """In the reader's `time_unit`, like `start`. Infinity is the recording's end, and NaN is no time."""
    speaker: str = ""
    item: str = ""
    tier: str = ""
    channel: int = 0
    """Counted from 1; 0 is the mean of all."""
    columns: Mapping[str, str] = {}
    """Anything else that is known, for `--where`, `--split` and `--columns`."""


FIELDS = Segment._fields[:-1]


def table_of(segments: Iterable[Segment]) -> Table:
    """A column for each field, and for each further column of any segment."""
    stream, tables = iter(segments), []
    while chunk := list(itertools.islice(stream, CHUNK)):
        *values, further = zip(*chunk, strict=True)
        fields: dict[str, Any] = dict(zip(FIELDS, values, strict=True))
        for name in dict.fromkeys(itertools.chain.from_iterable(further)):
            fields.setdefault(name, [str(each.get(name, "")) for each in further])
        columns: dict[str, Column | Array] = {"audio": Column.of(map(os.fspath, fields.pop("audio")))}
        for name, cells in fields.items():
            columns[name] = (
                np.array(cells, NUMBERS[name]) if name in NUMBERS else Column.of(cells).renamed(tidy)
            )
        tables.append(Table(columns))
    return joined(tables)


def joined(tables: Sequence[Table]) -> Table:
    """The rows of all, with every field of a segment. Text that one lacks is unknown there."""
    columns: dict[str, Column | Array] = {}
    for name in dict.fromkeys(itertools.chain(FIELDS, *tables)):
        if name in NUMBERS:
            columns[name] = np.concatenate(
                [np.empty(0, NUMBERS[name]), *(each.numbers(name) for each in tables)]
            )
        else:
            columns[name] = Column.joined(each.text(name) for each in tables)
    return Table(columns)


def segments_of(table: Table) -> Iterator[Segment]:
    """The reverse of `table_of`."""
    further = [name for name in table if name not in FIELDS]
    columns = (
        table.numbers(name).tolist() if name in NUMBERS else table.text(name).texts()
        for name in (*FIELDS, *further)
    )
    for row in zip(*columns, strict=True):
        yield Segment._make((*row[: len(FIELDS)], dict(zip(further, row[len(FIELDS) :], strict=True))))
