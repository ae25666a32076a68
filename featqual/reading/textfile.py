"""Text files as people and spreadsheets save them, with refusals that name the file and line."""

import csv
import gzip
import itertools
import json
import math
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from featqual.components.errors import InputError
from featqual.reading.numbers import Numbers

BLOCK_CHARACTERS = 2**13
PEEK_BYTES = 2**13
NOT_SPACE = re.compile(r"\S")
OPEN_QUOTE = 'a double quote takes in the rows that follow. Close it, or write a label such as "a as """a".'


def _read_bytes(path: str | Path, count: int = -1) -> bytes:
    opener = gzip.open if str(path).lower().endswith(".gz") else open
    try:
        with opener(path, "rb") as file:
            return file.read(count)
    except (OSError, EOFError, zlib.error) as error:
        problem = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {problem}. Check the file and its permissions.") from error


def peek(path: str, encoding: str | None = None) -> str:
    """The start of a file's text. Empty if it cannot be read, since it may be no part of the corpus."""
    try:
        data = _read_bytes(path, PEEK_BYTES)
    except InputError:
        return ""
    return _with_unix_newlines(data.decode(_encoding_of(data, encoding), "replace"))


def _encoding_of(data: bytes, named: str | None) -> str:
    detected = json.detect_encoding(data)  # tells the Unicode encodings apart, and nothing else
    return named if named and detected == "utf-8" else detected


def _with_unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_cells(line: str, separator: str) -> list[str]:
    """The cells of one line of CSV, without their quotes. The separator " " is any run of spaces or tabs."""
    if not line:
        return []
    if '"' not in line or len(line) > csv.field_size_limit():
        return line.split(None if separator == " " else separator)
    cells: list[str] = next(_csv_reader([line], separator))
    return cells


def _csv_reader(lines: Iterable[str], separator: str, quoted: bool = True) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )


class TextFile:
    """A file's text, with every line ending as `\\n`. Lines are counted from 1."""

    def __init__(self, path: str | Path, encoding: str | None = None) -> None:
        self.path = str(path)
        self._numbers = Numbers()
        data = _read_bytes(path)
        try:
            self.text = _with_unix_newlines(data.decode(_encoding_of(data, encoding)))
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise self.refusal(
                line,
                f"this is not {encoding or 'UTF-8 or UTF-16'} text. Save it as UTF-8, or name its "
                "--encoding, such as cp1252 for Western European Windows.",
            ) from None

    def refusal(self, line: int, message: str) -> InputError:
        """An error to raise, which names the file and the line."""
        return InputError(f"{self.path}, line {line}: {message}")

    def unexpected(self, line: int, form: str) -> InputError:
        """The refusal of a line that does not have this form."""
        text = self.text.split("\n", line)[line - 1].strip()
        return self.refusal(line, f"expected {form}, but found '{text[:80]}'. Correct or delete the line.")

    def blocks(self) -> Iterator[list[str]]:
        """Many lines at a time, since a list of all would be twice the size of the text."""
        start = 0
        while (end := self.text.find("\n", start + BLOCK_CHARACTERS)) >= 0:
            yield self.text[start:end].split("\n")
            start = end + 1
        yield self.text[start:].split("\n")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line that is not blank, stripped, with its number."""
        for number, line in enumerate(itertools.chain.from_iterable(self.blocks()), 1):
            if stripped := line.strip():
                yield number, stripped

    def rows(
        self, delimiter: str, first: int = 1, *, quoted: bool = True, width: int = 0
    ) -> Iterator[tuple[int, list[str]]]:
        """Each row of a CSV table that is not empty, from line `first` on, with its line's number.

        Unless `quoted`, a double quote is part of its cell. A cell with a line break and the separators of a
        whole row is refused as an open quote. That is a row of `width` cells, or else as many as its own has.
        """
        # Only a quote that is never closed takes in the empty line that is added at the end.
        lines = [line + "\n" for line in self.text.split("\n")[first - 1 :]] + ["\n"]
        reader = _csv_reader(lines, delimiter, quoted)
        line = first
        try:
            for cells in reader:
                next_line = first + reader.line_num
                if next_line > line + 1:  # a cell holds a line break
                    separators = (width or len(cells)) - 1
                    holds_a_row = any("\n" in cell and cell.count(delimiter) >= separators for cell in cells)
                    if holds_a_row or reader.line_num == len(lines):
                        raise self.refusal(line, OPEN_QUOTE)
                if any(cells):
                    yield line, cells
                line = next_line
        except csv.Error:  # a cell has grown beyond the module's limit
            raise self.refusal(line, OPEN_QUOTE) from None

    def time(self, text: str, line: int) -> float:
        """A time with a decimal point or comma, or as on a clock (1:02.5)."""
        try:
            value = self._numbers.read(text)
        except ValueError as error:
            raise self.refusal(line, str(error)) from None
        if not math.isfinite(value):
            raise self.refusal(line, f"'{text[:40]}' is not a time. Write a number, such as 1.25.")
        return value

    def records(self) -> Iterator[tuple[int, Any]]:
        """Each JSON value in the file, with its line: the only one, or those of JSON lines."""
        text, decoder = self.text, json.JSONDecoder()
        start = end = 0
        line = 1
        while match := NOT_SPACE.search(text, end):
            line += text.count("\n", start, match.start())
            start = match.start()
            try:
                value, end = decoder.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                problem = f"this is not JSON ({getattr(error, 'msg', 'too large')}). Is the file cut off?"
                raise self.refusal(getattr(error, "lineno", line), problem) from None
            yield line, value
