"""The table of instances: named columns of text or numbers, small and quick to filter at a million rows."""

import math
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
        """A column whose row i holds `texts[i]`, or with `codes`, `texts[codes[i]]`.

        The texts may come in any order, and may repeat.
        """
        texts = list(texts)
        if codes is None:
            code_of = {text: code for code, text in enumerate(dict.fromkeys(texts))}
            codes = np.fromiter(map(code_of.__getitem__, texts), np.int32, len(texts))
            texts = list(code_of)
        # Merge repeats by sorting: where most texts differ, as ids do, it is much quicker than hashing.
        order = np.array(sorted(range(len(texts)), key=texts.__getitem__), int)
        sorted_texts = np.array(texts, object)[order]
        is_first = np.ones(len(texts), bool)
        is_first[1:] = sorted_texts[1:] != sorted_texts[:-1]
        new_codes = np.empty(len(texts), np.int32)
        new_codes[order] = np.cumsum(is_first) - 1
        return cls(sorted_texts[is_first].tolist(), new_codes[codes])

    @classmethod
    def full(cls, count: int, text: str = "") -> Self:
        """A column of `count` rows that all hold `text`."""
        return cls([text], np.zeros(count, np.int32))

    @classmethod
    def joined(cls, columns: Iterable["Column"]) -> Self:
        """The columns end to end, as one."""
        texts: list[str] = []
        codes = [np.empty(0, np.int32)]
        for column in columns:
            codes.append(column.codes + len(texts))
            texts += column.names
        return cls.of(texts, np.concatenate(codes))

    def renamed(self, rename: Callable[[str], str]) -> "Column":
        """A copy with `rename(text)` in every row. It is called once for each name."""
        return Column.of(map(rename, self.names), self.codes)

    def where(self, test: Callable[[str], object]) -> Array:
        """A mask of the rows whose text passes `test`. It is called once for each name."""
        name_passes = np.fromiter(map(bool, map(test, self.names)), bool, len(self.names))
        mask: Array = name_passes[self.codes]
        return mask

    def among(self, names: Iterable[str]) -> Array:
        """A mask of the rows that hold one of these names."""
        return self.where(set(names).__contains__)

    def replaced(self, mask: Array, other: "Column") -> "Column":
        """A copy with the other column's text in the rows under `mask`."""
        return Column.of(self.names + other.names, np.where(mask, other.codes + len(self.names), self.codes))

    def otherwise(self, other: "Column") -> "Column":
        """A copy with the other column's text in the rows where this one's is unknown."""
        is_known = self.where(bool)
        return other.replaced(is_known, self)

    def counts(self) -> dict[str, int]:
        """How many rows hold each name, in the order of the names. Those in no row are left out."""
        counts = np.bincount(self.codes, minlength=len(self.names)).tolist()
        return {name: count for name, count in zip(self.names, counts, strict=True) if count}

    def commonest(self, most: int | None = None) -> dict[str, int]:
        """The `counts` of the `most` commonest names, or all, from the commonest down; ties by name."""
        counts = np.bincount(self.codes, minlength=len(self.names))
        ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return {self.names[code]: counts.item(code) for code in ranked[:most].tolist()}

    def known(self) -> tuple[list[str], Array]:
        """The names that some row holds, less the empty one; and each row's index into them, or -1."""
        names = [name for name in self.counts() if name]
        code_of = {name: code for code, name in enumerate(names)}
        new_codes = np.array([code_of.get(name, -1) for name in self.names], np.int32)
        return names, new_codes[self.codes]

    def groups(self) -> dict[str, Array]:
        """For each name that some row holds, the indices of its rows, in increasing order."""
        counts = self.counts()
        rows_by_name = np.argsort(self.codes, kind="stable")
        ends = np.cumsum(list(counts.values()), dtype=int)
        return dict(zip(counts, np.split(rows_by_name, ends)[:-1], strict=True))

    def firsts(self) -> Array:
        """For each name that some row holds, the index of its first row."""
        return np.unique(self.codes, return_index=True)[1]

    def kinds_of(self, other: "Column") -> Array:
        """For each of `names`, how many different texts the other column has in that name's rows."""
        # One number for each pair of this column's code and the other's.
        pairs = np.unique(self.codes.astype(np.int64) * len(other.names) + other.codes)
        return np.bincount(pairs // len(other.names), minlength=len(self.names))

    def groups_as(self, other: "Column") -> bool:
        """Whether the two columns divide the rows into the same groups, whatever they call them."""
        return int(self.kinds_of(other).sum()) == len(self.counts()) == len(other.counts())

    def texts(self) -> list[str]:
        """The text of every row."""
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
        """A column as text. NaN is unknown, and so is every row of a column that the table lacks."""
        column = self.columns.get(name)
        if column is None:
            return Column.full(len(self))
        if isinstance(column, Column):
            return column
        values, codes = np.unique(column, return_inverse=True)
        texts = ["" if math.isnan(value) else f"{value:.10g}" for value in values.tolist()]
        return Column.of(texts, codes)

    def numbers(self, name: str) -> Array:
        """A column of numbers, with one for each row. It must exist, and must not hold text."""
        column = self.columns[name]
        if isinstance(column, Column):
            raise TypeError(f"the column {name} holds text")
        return column

    def with_columns(self, **columns: Column | Array) -> "Table":
        """A new table with these columns added, or in place of those of the same name."""
        return Table({**self.columns, **columns})

    def __getitem__(self, rows: Array) -> "Table":
        """The rows at these indices, or under this mask."""
        return Table({name: column[rows] for name, column in self.columns.items()})

    def __iter__(self) -> Iterator[str]:
        """The names of the columns."""
        return iter(self.columns)

    def __len__(self) -> int:
        """The number of rows."""
        return len(next(iter(self.columns.values())))
