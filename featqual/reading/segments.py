"""What a reader reports: segments one by one, or the same as a table."""

import itertools
import math
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Column, Table
from featqual.reading.files import tidy

SEGMENTS_PER_BATCH = 4096
NUMBER_TYPES = {"start": np.float64, "end": np.float64, "channel": np.int32}
TIME_UNIT = "_time_unit"
"""The column for a segment's own unit of time, where its file tells one that is not the reader's.

It holds a `TimeUnit`, or the seconds in one unit, as in `1/16000`.
"""
CLIPPED = "_clipped"
"""The column that holds any text where a segment's end may lie past its audio's, and then means that."""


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


class Contents(NamedTuple):
    """All that a reader found in a corpus."""

    table: Table
    """The segments, with a column for each field."""
    notes: Sequence[str] = ()
    """Sentences for the report."""
    unused: Mapping[str, str] = {}
    """Why each of these audio files gave no segment, as in "is not in a class's folder"."""
    applied_roles: Collection[str] = ()
    """The roles of `--columns` that the reader has given to columns itself. The core gives the others."""
    cautions: Sequence[str] = ()
    """Sentences that must stand ahead of the figures."""
    may_be_text: bool = False
    """True if the labels may be transcripts, which are then aligned if they look it."""


def table_of(segments: Iterable[Segment]) -> Table:
    """The segments as a table, with a column for each field and for each further column of any segment."""
    stream = iter(segments)
    tables = []
    while batch := list(itertools.islice(stream, SEGMENTS_PER_BATCH)):
        *fields, extras = zip(*batch, strict=True)
        columns: dict[str, Column | Array] = {}
        for name, values in zip(FIELDS, fields, strict=True):
            if name == "audio":
                columns[name] = Column.of(map(os.fspath, values))
            elif name in NUMBER_TYPES:
                columns[name] = np.array(values, NUMBER_TYPES[name])
            else:
                columns[name] = Column.of(values).renamed(tidy)
        for name in dict.fromkeys(itertools.chain.from_iterable(extras)):
            if name not in FIELDS:
                columns[name] = Column.of(str(extra.get(name, "")) for extra in extras).renamed(tidy)
        tables.append(Table(columns))
    return joined(tables)


def joined(tables: Sequence[Table]) -> Table:
    """The rows of all the tables, with every field of a segment. Text that one lacks is unknown there."""
    columns: dict[str, Column | Array] = {}
    for name in dict.fromkeys(itertools.chain(FIELDS, *tables)):
        if name in NUMBER_TYPES:
            empty = np.empty(0, NUMBER_TYPES[name])
            columns[name] = np.concatenate([empty, *(table.numbers(name) for table in tables)])
        else:
            columns[name] = Column.joined(table.text(name) for table in tables)
    return Table(columns)


def segments_of(table: Table) -> Iterator[Segment]:
    """A table's rows as segments: the reverse of `table_of`."""
    extra_names = [name for name in table if name not in FIELDS]
    columns = (
        table.numbers(name).tolist() if name in NUMBER_TYPES else table.text(name).texts()
        for name in (*FIELDS, *extra_names)
    )
    for row in zip(*columns, strict=True):
        extra = dict(zip(extra_names, row[len(FIELDS) :], strict=True))
        yield Segment._make((*row[: len(FIELDS)], extra))
