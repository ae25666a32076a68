"""Text files as people and spreadsheets save them, with refusals that name the file and line."""

import csv
import gzip
import itertools
import json
import math
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from featqual.components.errors import InputError
from featqual.reading.numbers import Numbers

BLOCK = 2**13
PEEK = 2**13
VALUE = re.compile(r"\S")


def _read(path: str | Path, most: int = -1) -> bytes:
    try:
        with (gzip.open if str(path).lower().endswith(".gz") else open)(path, "rb") as file:
            return file.read(most)
    except (OSError, EOFError, zlib.error) as error:
        problem = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {problem}. Check the file and its permissions.") from error


def peek(path: str, encoding: str | None = None) -> str:
    """Nothing, if the file cannot be read: it may well be no part of the corpus."""
    try:
        data = _read(path, PEEK)
    except InputError:
        return ""
    return _one_newline(data.decode(_encoding_of(data, encoding), "replace"))


def _encoding_of(data: bytes, named: str | None) -> str:
    found = json.detect_encoding(data)  # tells the Unicode encodings apart, and nothing else
    return named if named and found == "utf-8" else found


def _one_newline(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


class TextFile:
    """A file's text, with every line ending as `\\n`. Lines are counted from 1."""

    def __init__(self, path: str | Path, encoding: str | None = None) -> None:
        self.path = str(path)
        self._numbers = Numbers()
        data = _read(path)
        try:
            self.text = _one_newline(data.decode(_encoding_of(data, encoding)))
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise self.refusal(
                line,
                f"this is not {encoding or 'UTF-8 or UTF-16'} text. Save it as UTF-8, or name its "
                "--encoding, such as cp1252 for Western European Windows.",
            ) from None

    def refusal(self, line: int, message: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {message}")

    def unexpected(self, line: int, form: str) -> InputError:
        """The refusal of a line that does not have this form."""
        found = self.text.split("\n", line)[line - 1].strip()
        return self.refusal(line, f"expected {form}, but found '{found[:80]}'. Correct or delete the line.")

    def blocks(self) -> Iterator[list[str]]:
        """Many lines at a time, since a list of all would be twice the size of the text."""
        start = 0
        while (end := self.text.find("\n", start + BLOCK)) >= 0:
            yield self.text[start:end].split("\n")
            start = end + 1
        yield self.text[start:].split("\n")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line that is not blank, stripped, with its number."""
        for number, line in enumerate(itertools.chain.from_iterable(self.blocks()), 1):
            if stripped := line.strip():
                yield number, stripped

    def rows(self, delimiter: str, first: int = 1) -> Iterator[tuple[int, list[str]]]:
        """Each row of a CSV table that is not empty, from line `first` on, with its line's number."""
        reader = csv.reader(self.text.split("\n")[first - 1 :], delimiter=delimiter, skipinitialspace=True)
        line = first
        try:
            for cells in reader:
                after = first + reader.line_num
                if after > line + 1 and any(cell.count(delimiter) >= len(cells) - 1 for cell in cells):
                    raise csv.Error("a double quote takes in the rows that follow")
                if any(cells):
                    yield line, cells
                line = after
        except csv.Error as error:
            way_out = 'Close the quote, or write a label such as "a as """a".'
            raise self.refusal(line, f"this is not CSV ({error}). {way_out}") from None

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
        text, decode, start, end, line = self.text, json.JSONDecoder().raw_decode, 0, 0, 1
        while found := VALUE.search(text, end):
            line += text.count("\n", start, start := found.start())
            try:
                value, end = decode(text, start)
            except (ValueError, RecursionError) as error:
                problem = f"this is not JSON ({getattr(error, 'msg', 'too large')}). Is the file cut off?"
                raise self.refusal(getattr(error, "lineno", line), problem) from None
            yield line, value
