"""The one reader of tables: CSV and its kin, JSON, JSON lines, workbooks and DataFrames."""

import contextlib
import copy
import math
import os
import re
from typing import Any

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Column
from featqual.reading import cells
from featqual.reading.cells import HeaderScore
from featqual.reading.files import suffix, tidy
from featqual.reading.names import plain_name
from featqual.reading.numbers import Numbers
from featqual.reading.textfile import TextFile, peek

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
JSON_KEY = re.compile(r'"([^"\\\n]{1,100})"\s*:')
NO_NUMBER = ("", "nan", "na", "n/a", "null", "none", "--undefined--")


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
        self.path, self._row = "The DataFrame", "row"
        if not isinstance(source, str | os.PathLike):
            found = cells.frame_cells(source)
        elif suffix(path := os.fspath(source)) in WORKBOOKS:
            self.path, found = path, cells.workbook_cells(path, header)
        else:
            self.path, self._row, file = path, "line", TextFile(path, encoding)
            is_json = JSON.match(file.text) or ("json" in suffix(path) and file.text.strip())
            if fields:
                found = cells.spaced_cells(file, fields)
            else:
                found = cells.json_cells(file) if is_json else cells.separated_cells(file, header)
        filled: Any = found.rows.astype(bool)
        width = fields or np.flatnonzero(filled.any(axis=0)).max(initial=-1) + 1
        self.has_header = found.header is not None
        self.names = list(map(tidy, found.header or map(str, range(width))))
        kept = filled.any(axis=1)
        width, titles = len(self.names), list(map(plain_name, self.names))
        if len(found.rows) and found.header:  # where two tables were joined, it comes again
            for row in np.flatnonzero(found.rows[:, width - 1] == self.names[-1]).tolist():
                kept[row] &= list(map(plain_name, found.rows[row, :width])) != titles
        self._cells, self._lines = found.rows if kept.all() else found.rows[kept], found.lines[kept]
        self._numbers = Numbers()
        self.require(~filled[kept, width:].any(axis=1), cells.too_many_cells(width))

    def __getitem__(self, rows: Array) -> "TableFile":
        part = copy.copy(self)
        part._cells, part._lines = self._cells[rows], self._lines[rows]
        return part

    @staticmethod
    def header_of(path: str, header: HeaderScore | None = None, encoding: str | None = None) -> list[str]:
        """The columns' names, from the file's start alone and without pandas; for JSON, every key there."""
        if suffix(path) in WORKBOOKS:
            with contextlib.suppress(InputError):
                return cells.workbook_cells(path, header, cells.FIRST_ROWS).header or []
            return []
        if JSON.match(start := peek(path, encoding)):
            return list(dict.fromkeys(JSON_KEY.findall(start)))
        rows = cells.first_rows(cells.without_comments(start, header))[1]
        place = cells.header_row(rows, header)
        return list(map(str, range(max(map(len, rows))))) if place is None else rows[place]

    def __len__(self) -> int:
        return len(self._cells)

    def named(self, *spellings: str) -> str | None:
        """The column called by the first of these that any is, whatever its case, spaces and underscores."""
        plain = {plain_name(name): name for name in self.names}
        found = (each if each in self.names else plain.get(plain_name(each)) for each in spellings)
        return next(filter(None, found), None)

    def cells(self, column: str | int) -> Array:
        """A column's cells as they were written, by its name or its place."""
        if isinstance(column, str) and self.names.count(column) > 1:
            raise InputError(f"{self.path}: two columns are called '{column}'. Rename one.")
        return self._cells[:, self.names.index(column) if isinstance(column, str) else column]

    def text(self, column: str | int) -> Column:
        """Without surrounding spaces, and in one Unicode form."""
        return Column.of(self.cells(column).tolist()).renamed(tidy)

    def numbers(self, column: str | int) -> Array:
        """float64, with a decimal point or comma, or as on a clock (1:02.5). An empty cell is NaN."""
        try:
            values = self.cells(column).astype(np.float64)
        except ValueError:
            texts = self.cells(column).tolist()
            known = {text: self._number(text, texts) for text in dict.fromkeys(texts)}
            return np.array(list(map(known.get, texts)))
        if not self._numbers.decimal_mark and (values != np.round(values)).any():
            self._numbers.decimal_mark = "."
        return values

    def times(self, column: str | int) -> Array:
        """Numbers, of which only an empty cell may be NaN."""
        times, texts = self.numbers(column), self.cells(column)
        for row in np.flatnonzero(~np.isfinite(times)).tolist():
            if texts[row].strip():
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
        """Names the file, and the line of a row, which is counted from 0."""
        return InputError(f"{self.path}, {self._row} {self._lines[row]}: {message}")

    def require(self, passes: Array, message: str) -> None:
        """Refuse the first row that does not pass."""
        if not passes.all():
            raise self.refusal(int(np.argmin(passes)), message)
