"""The table of instances: named columns of text or numbers, small and quick to filter at a million rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from featqual.components.arrays import Array


@dataclass(frozen=True, eq=False)
class Column:
    """Text that repeats: row i holds `names[codes[i]]`, and the empty text is an unknown value.

    Names are sorted, so codes sort as text does. Some names may be in no row.
    """

    names: list[str]
    codes: Array

    @classmethod
    def of(cls, texts: Iterable[str], codes: Array | None = None) -> Self:
        """From each row's text; or from texts in any order, which may repeat, and each row's index."""
        texts = list(texts)
        if codes is None:
            place = {text: code for code, text in enumerate(dict.fromkeys(texts))}
            texts, codes = list(place), np.fromiter(map(place.__getitem__, texts), np.int32, len(texts))
        # Where most texts differ, as ids do, sorting them is much quicker than hashing them.
        order = np.array(sorted(range(len(texts)), key=texts.__getitem__), int)
        ordered = np.array(texts, object)[order]
        new = np.ones(len(texts), bool)
        new[1:] = ordered[1:] != ordered[:-1]
        recoded = np.empty(len(texts), np.int32)
        recoded[order] = np.cumsum(new) - 1
        return cls(ordered[new].tolist(), recoded[codes])

    @classmethod
    def full(cls, count: int, text: str = "") -> Self:
        return cls([text], np.zeros(count, np.int32))

    @classmethod
    def joined(cls, columns: Iterable["Column"]) -> Self:
        """The rows of one after those of another."""
        texts, codes = list[str](), [np.empty(0, np.int32)]
        for column in columns:
            codes.append(column.codes + len(texts))
            texts += column.names
        return cls.of(texts, np.concatenate(codes))

    def renamed(self, rename: Callable[[str], str]) -> "Column":
        return Column.of(map(rename, self.names), self.codes)

    def where(self, test: Callable[[str], object]) -> Array:
        """A mask of the rows whose text passes."""
        mask: Array = np.fromiter(map(bool, map(test, self.names)), bool, len(self.names))[self.codes]
        return mask

    def among(self, names: Iterable[str]) -> Array:
        """A mask of the rows that hold one of these names."""
        return self.where(set(names).__contains__)

    def replaced(self, mask: Array, other: "Column") -> "Column":
        """With the other column's text in these rows."""
        return Column.of(self.names + other.names, np.where(mask, other.codes + len(self.names), self.codes))

    def otherwise(self, other: "Column") -> "Column":
        """This text, or the other column's where this is unknown."""
        return other.replaced(self.where(bool), self)

    def counts(self) -> dict[str, int]:
        """How many rows hold each name that any does."""
        counts = np.bincount(self.codes, minlength=len(self.names)).tolist()
        return {name: count for name, count in zip(self.names, counts, strict=True) if count}

    def commonest(self, most: int | None = None) -> dict[str, int]:
        """The same, from the commonest down; ties go by name."""
        counts = np.bincount(self.codes, minlength=len(self.names))
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)][:most]
        return {self.names[code]: counts.item(code) for code in order.tolist()}

    def known(self) -> tuple[list[str], Array]:
        """The known values that some row holds, and each row's index into them; -1 where unknown."""
        names = [name for name in self.counts() if name]
        place = {name: code for code, name in enumerate(names)}
        return names, np.array([place.get(name, -1) for name in self.names], np.int32)[self.codes]

    def groups(self) -> dict[str, Array]:
        """The rows of each name that any row holds, in order."""
        counts = self.counts()
        rows = np.split(np.argsort(self.codes, kind="stable"), np.cumsum(list(counts.values()), dtype=int))
        return dict(zip(counts, rows, strict=False))

    def firsts(self) -> Array:
        """The first row of each name that any row holds."""
        return np.unique(self.codes, return_index=True)[1]

    def kinds_of(self, other: "Column") -> Array:
        """For each name: how many different names the other column has in its rows."""
        pairs = np.unique(self.codes.astype(np.int64) * len(other.names) + other.codes)
        return np.bincount(pairs // len(other.names), minlength=len(self.names))

    def texts(self) -> list[str]:
        return list(map(self.names.__getitem__, self.codes.tolist()))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array) -> "Column":
        return Column(self.names, self.codes[rows])


@dataclass(frozen=True, eq=False)
class Table:
    """One row for each instance. A stage reads the columns that it needs, and carries the rest along."""

    columns: Mapping[str, Column | Array]

    def text(self, name: str) -> Column:
        """A column as text. One that the table lacks is unknown in every row."""
        column = self.columns.get(name)
        if column is None:
            return Column.full(len(self))
        if isinstance(column, Column):
            return column
        values, codes = np.unique(column, return_inverse=True)
        return Column.of((f"{value:.10g}" if value == value else "" for value in values.tolist()), codes)

    def numbers(self, name: str) -> Array:
        column = self.columns[name]
        if isinstance(column, Column):
            raise TypeError(f"the column {name} holds text")
        return column

    def with_columns(self, **columns: Column | Array) -> "Table":
        return Table({**self.columns, **columns})

    def __getitem__(self, rows: Array) -> "Table":
        """The rows at these indices, or under this mask."""
        return Table({name: column[rows] for name, column in self.columns.items()})

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))
