"""Segments as columns, so that a million of them are small and quick to filter."""

import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Column
from featqual.reading.files import canonical
from featqual.reading.reader import Segment

CHUNK = 4096


@dataclass(frozen=True)
class Table:
    """The fields of `Segment`."""

    audio: Column
    label: Column
    start: Array
    end: Array
    speaker: Column
    item: Column
    tier: Column
    channel: Array

    @classmethod
    def of(cls, segments: Iterable[Segment]) -> Self:
        dtypes = {"start": np.float64, "end": np.float64, "channel": np.int32}
        seen: dict[str, dict[str, int]] = {
            name: defaultdict(itertools.count().__next__) for name in Segment._fields if name not in dtypes
        }
        parts = {name: [np.empty(0, dtypes.get(name, np.int32))] for name in Segment._fields}
        stream = iter(segments)
        while chunk := list(itertools.islice(stream, CHUNK)):
            for name, values in zip(Segment._fields, zip(*chunk, strict=True), strict=True):
                numbers = map(seen[name].__getitem__, values) if name in seen else values
                parts[name].append(np.fromiter(numbers, parts[name][0].dtype, len(chunk)))

        def numeric(name: str) -> Array:
            return np.concatenate(parts.pop(name))

        def textual(name: str, tidy: Callable[[str], str] = lambda text: canonical(text.strip())) -> Column:
            return Column.of(list(map(tidy, seen[name])), numeric(name))

        return cls(
            audio=textual("audio", os.fspath),
            **{name: textual(name) for name in ("label", "speaker", "item", "tier")},
            start=numeric("start"),
            end=numeric("end"),
            channel=numeric("channel"),
        )

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: Array) -> "Table":
        return Table(**{each.name: getattr(self, each.name)[rows] for each in fields(self)})
