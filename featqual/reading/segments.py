"""What a reader reports: segments one by one, or the same as a table."""

import itertools
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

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
    codes: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(itertools.count(1).__next__, {"": 0}))
    parts: dict[str, list[Array]] = {name: [np.empty(0, NUMBERS.get(name, np.int32))] for name in FIELDS}
    stream, count = iter(segments), 0
    while chunk := list(itertools.islice(stream, CHUNK)):
        *fields, further = zip(*chunk, strict=True)
        for name in dict.fromkeys(itertools.chain.from_iterable(further)):
            parts.setdefault(name, [np.zeros(count, np.int32)])
        for name, earlier in parts.items():
            if name in FIELDS:
                values = fields[FIELDS.index(name)]
            else:
                values = tuple(str(each[name]) if name in each else "" for each in further)
            numbers = values if name in NUMBERS else map(codes[name].__getitem__, values)
            earlier.append(np.fromiter(numbers, earlier[0].dtype, len(chunk)))
        count += len(chunk)
    columns: dict[str, Column | Array] = {}
    for name in list(parts):
        joined = np.concatenate(parts.pop(name))
        if name == "audio":
            paths = list(map(os.fspath, codes[name]))
            columns[name] = Column.of(paths, joined) if 0 in joined else Column.of(paths[1:], joined - 1)
        else:
            columns[name] = joined if name in NUMBERS else Column.of(map(tidy, codes[name]), joined)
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
