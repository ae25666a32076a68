"""The one reader of tables: CSV and its kin, JSON, JSON lines, workbooks and DataFrames."""

import copy
import math
import os
import re
from typing import Any

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Column
from featqual.reading import cells, parquet
from featqual.reading.cells import HeaderScore
from featqual.reading.files import suffix, tidy
from featqual.reading.names import plain_name
from featqual.reading.numbers import Numbers
from featqual.reading.textfile import TextFile, peek

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
JSON_KEY = re.compile(r'"([^"\\\n]{1,100})"\s*:')
NO_NUMBER = ("", "nan", "nat", "na", "n/a", "null", "none", "--undefined--")
"""How programs write a number that is missing."""


class TableFile:
    """A table as people and spreadsheets save it. Every cell is text until it is asked for as a number.

    `header` scores the first rows, and the best is the header. If none scores, the columns are called `0`,
    `1` and so on. Without `header`, it is the first full row. What is above the header is a title, and is
    passed over, as are empty rows, comments and the header when it comes again.
    """

    SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".psv", ".json", ".jsonl", ".ndjson", *WORKBOOKS)

    def __init__(
        self, source: Any, encoding: str | None = None, header: HeaderScore | None = None, *, fields: int = 0
    ) -> None:
        """`source` is a path or a DataFrame. With `fields`, it has so many between spaces, and no header."""
        if isinstance(source, str | os.PathLike):
            self.path = os.fspath(source)
            self._row_noun = "row" if suffix(self.path) in WORKBOOKS else "line"
            titles, rows, lines = _read_cells(self.path, encoding, header, fields)
        else:
            self.path = source.attrs.get(parquet.FILE, "The DataFrame")
            self._row_noun = "row"
            titles, rows, lines = cells.frame_cells(source)
        filled: Any = rows.astype(bool)
        self.has_header = titles is not None
        if titles:
            self.names = list(map(tidy, titles))
        else:
            last_filled = np.flatnonzero(filled.any(axis=0)).max(initial=-1)
            self.names = list(map(str, range(fields or last_filled + 1)))
        kept = filled.any(axis=1)
        if titles:
            kept[_repeated_headers(rows, self.names)] = False
        self._cells = rows if kept.all() else rows[kept]  # a copy of a million rows is worth saving
        self._lines = lines[kept]
        self._numbers = Numbers()
        width = len(self.names)
        self.require(~filled[kept, width:].any(axis=1), cells.too_many_cells(width))

    def __getitem__(self, rows: Array) -> "TableFile":
        """The rows at these indices, or under this mask."""
        part = copy.copy(self)
        part._cells = self._cells[rows]
        part._lines = self._lines[rows]
        return part

    @staticmethod
    def header_of(path: str, header: HeaderScore | None = None, encoding: str | None = None) -> list[str]:
        """The columns' names, from the file's start alone; for JSON, every key there."""
        if suffix(path) in WORKBOOKS:
            try:
                if suffix(path) == ".parquet":
                    return parquet.column_names(path)
                return cells.workbook_cells(path, header, cells.FIRST_ROWS).header or []
            except InputError:
                return []
        start = peek(path, encoding)  # any text file may be asked, so pandas is not imported for it
        if JSON_START.match(start):
            return list(dict.fromkeys(JSON_KEY.findall(start)))
        _, rows = cells.first_rows(cells.without_comments(start, header))
        index = cells.find_header(rows, header)
        if index is None:
            return list(map(str, range(max(map(len, rows)))))
        return rows[index]

    def __len__(self) -> int:
        return len(self._cells)

    def named(self, *spellings: str) -> str | None:
        """The column called by the first of these that any is, whatever its case, spaces and underscores."""
        by_plain_name = {plain_name(name): name for name in self.names}
        for spelling in spellings:
            name = spelling if spelling in self.names else by_plain_name.get(plain_name(spelling))
            if name:
                return name
        return None

    def cells(self, column: str | int) -> Array:
        """A column's cells as they were written, by its name or its place."""
        if not isinstance(column, str):
            return self._cells[:, column]
        if self.names.count(column) > 1:
            raise InputError(f"{self.path}: two columns are called '{column}'. Rename one.")
        return self._cells[:, self.names.index(column)]

    def text(self, column: str | int) -> Column:
        """A column's cells without surrounding spaces, and in one Unicode form."""
        return Column.of(self.cells(column).tolist()).renamed(tidy)

    def numbers(self, column: str | int) -> Array:
        """A column as float64, from a decimal point or comma, or a clock (1:02.5). An empty cell is NaN."""
        try:
            values = self.cells(column).astype(np.float64)
        except ValueError:
            texts = self.cells(column).tolist()
            by_text = {text: self._number(text, texts) for text in dict.fromkeys(texts)}
            return np.array(list(map(by_text.get, texts)))
        if not self._numbers.decimal_mark and (values != np.round(values)).any():
            self._numbers.decimal_mark = "."
        return values

    def times(self, column: str | int) -> Array:
        """A column as `numbers` gives it, but refused if a cell that is not empty is NaN or infinite."""
        times, texts = self.numbers(column), self.cells(column)
        for row in np.flatnonzero(~np.isfinite(times)).tolist():
            if texts[row].strip() not in ("", "NaT"):
                raise self.refusal(row, f"'{texts[row][:40]}' is not a time. Write a number, such as 1.25.")
        return times

    def _number(self, text: str, texts: list[str]) -> float:
        try:
            value = self._numbers.read(text)
            if math.isnan(value) and text.strip().lower() not in NO_NUMBER:
                raise ValueError(f"'{text[:40]}' is not a number. Write one, such as 1.25.")
        except ValueError as error:
            raise self.refusal(texts.index(text), str(error)) from None
        return value

    def refusal(self, row: int, message: str) -> InputError:
        """An error to raise, which names the file and the line of a row. Rows are counted from 0."""
        return InputError(f"{self.path}, {self._row_noun} {self._lines[row]}: {message}")

    def require(self, passes: Array, message: str) -> None:
        """Refuse the first row at which this mask is False."""
        if not passes.all():
            raise self.refusal(int(np.argmin(passes)), message)


def _read_cells(path: str, encoding: str | None, header: HeaderScore | None, fields: int) -> cells.Cells:
    if suffix(path) in WORKBOOKS:
        return cells.workbook_cells(path, header)
    file = TextFile(path, encoding)
    if fields:
        return cells.spaced_cells(file, fields)
    if JSON_START.match(file.text) or ("json" in suffix(path) and file.text.strip()):
        return cells.json_cells(file)
    return cells.separated_cells(file, header)


def _repeated_headers(rows: Array, names: list[str]) -> list[int]:
    """Where two tables were joined, the header comes again. Only the last column is searched, for speed."""
    header = list(map(plain_name, names))
    candidates = np.flatnonzero(rows[:, len(names) - 1] == names[-1]).tolist()
    return [row for row in candidates if list(map(plain_name, rows[row, : len(names)])) == header]
