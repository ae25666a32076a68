"""The cells of a table in each kind of file, as text."""

import csv
import io
import itertools
import math
import re
import statistics
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.wording import listed
from featqual.reading.textfile import TextFile

HeaderScore = Callable[[list[str]], float]
"""How much a row looks like the header; 0 if it cannot be."""
FIRST_ROWS = 40
"""The header is among these."""
SEPARATORS = "\t;|,"
"""The comma comes last, since it may be a decimal mark."""
COMMENT = re.compile(r"(?m)^# +(\w.*)")
BATCH = 512
"""Records at a time: few enough to stay in the processor's cache."""
MOST_CHARACTERS = 2**21
OPEN_QUOTE = 'a double quote takes in the rows that follow. Close it, or write a label such as "a as """a".'


class Cells(NamedTuple):
    header: list[str] | None
    rows: Array
    """(rows, columns) of `str`, below the header."""
    lines: Array
    """Where each row is in the file, counted from 1."""


def header_row(rows: list[list[str]], score: HeaderScore | None) -> int | None:
    """The best row; or, with nothing to go by, the first that is as full as most. Above it is a title."""
    if score:
        scores = [score(row) if any(row) else 0 for row in rows]
    else:
        filled = [1 + sum(map(bool, row[1:])) if any(row) else 0 for row in rows]  # an index has no name
        scores = [count >= statistics.median_low(filter(None, filled)) if count else 0 for count in filled]
    return scores.index(max(scores)) if any(scores) else None


def first_rows(text: str) -> tuple[str, list[list[str]]]:
    """The separator that splits most of the first lines alike, or else a space; and those lines' cells."""
    lines = text[:MOST_CHARACTERS].replace("\0", "").split("\n", FIRST_ROWS)[:FIRST_ROWS]

    def agreement(separator: str) -> int:
        widths = Counter(width for line in lines if (width := len(_split(line, separator))) > 1)
        return widths.total() + max(widths.values(), default=0)

    start = "".join(lines)
    scores = {separator: agreement(separator) for separator in SEPARATORS if separator in start}
    best = max(scores, key=scores.__getitem__, default=" ")
    if best != " " and " " in start and scores[best] < agreement(" ") / 2:
        best = " "
    return best, [list(map(str.strip, _split(line, best))) for line in lines]


def _split(line: str, separator: str) -> list[str]:
    if '"' not in line or len(line) > csv.field_size_limit():
        return line.split(separator.strip(" ") or None) if line else []
    text = line.replace("\t", " ").strip() if separator == " " else line
    return next(csv.reader([text], delimiter=separator, skipinitialspace=True))


def without_comments(text: str, score: HeaderScore | None) -> str:
    """Lines such as `# made today` are left empty, unless one is the header, as numpy writes it."""

    def kept(comment: re.Match[str]) -> str:
        is_first = not text[: min(comment.start(), 10_000)].strip()
        return comment[1] if is_first and score and score(first_rows(comment[1])[1][0]) > 1 else ""

    return COMMENT.sub(kept, text) if "# " in text else text


def separated_cells(file: TextFile, score: HeaderScore | None) -> Cells:
    import pandas as pd

    text = without_comments(file.text, score)
    separator, first = first_rows(text)
    place = header_row(first, score)
    skipped = 0 if place is None else place + 1
    *head, body = (text + "\n").split("\n", skipped)
    width = max(map(len, first[place:]), default=1)
    if "\0" in body:
        line = file.text.count("\n", 0, file.text.index("\0")) + 1
        raise file.refusal(line, "this is not text. Save it as CSV.")
    # Tabs and spaces are often written with no quoting at all, and then a quote is part of its cell.
    quoted = '"' in ("".join(head) if separator == " " else body)
    quoted = quoted and not (separator == "\t" and _has_bare_quotes(body))
    try:
        rows = pd.read_csv(
            io.BytesIO(b"\n" + body.encode()),  # pandas would take a long first row to hold an index
            sep=r"\s+" if separator == " " else separator,
            names=range(width + 1),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        ).to_numpy()[1:]
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+)", str(error)):
            raise file.refusal(skipped + int(found[1]) - 1, too_many_cells(width)) from None
        found = re.search(r"at row (\d+)", str(error))
        raise file.refusal(skipped + (int(found[1]) if found else 1), OPEN_QUOTE) from None
    lines = np.arange(len(rows)) + skipped + 1
    if quoted and len(rows) < body.count("\n"):
        for row, cells in enumerate(rows.tolist()):
            for cell in (cell for cell in cells if "\n" in cell):
                if cell.count(separator) >= width - 1:
                    raise file.refusal(lines[row], OPEN_QUOTE)
                lines[row + 1 :] += cell.count("\n")
    if place is None:
        return Cells(None, rows, lines)
    # R's write.table numbers the rows, and leaves that column out of the header.
    numbered = len(first[place]) == width - 1 and all(
        len(row) == width and row[0].isdigit() and row[-1] for row in first[skipped:-1] if row
    )
    return Cells([""] * numbered + first[place], rows, lines)


def spaced_cells(file: TextFile, count: int) -> Cells:
    """Fields between spaces, with no header and no quotes. The last of `count` is the rest of its line."""
    parts = []
    for lines in file.blocks():
        rows = [line.rstrip().split(None, count - 1) for line in lines]
        parts.append(np.full((count, len(rows)), "", object))
        shared = dict[str, str]().setdefault  # so that equal cells share their memory
        for place, cells in enumerate(itertools.zip_longest(*rows, fillvalue="")):
            parts[-1][place] = list(map(shared, cells, cells))
    whole = np.hstack(parts).T
    return Cells(None, whole, np.arange(len(whole)) + 1)


def too_many_cells(width: int) -> str:
    return f"expected {width} cells, but found more. Put quotes around any that holds a separator."


def _has_bare_quotes(body: str) -> bool:
    """Whether a cell opens a quote that it does not close, though each line is a whole row."""
    opened = re.search(r'(?m)(?:^|\t)"(?!(?:[^"\t\n]|"")*"(?:\t|$))', body)
    return bool(opened) and len({line.count("\t") for line in body.split("\n") if line.strip()}) == 1


def json_cells(file: TextFile) -> Cells:
    """JSON lines, a list of records, records under their keys, or columns as pandas writes them."""
    records, parts = file.records(), list[tuple[Array, dict[str, Array]]]()
    while batch := list(itertools.islice(records, BATCH)):
        if len(batch) == 1 and not parts:
            batch = [(batch[0][0], record) for record in _records_in(batch[0][1])]
        if odd := [line for line, record in batch if not isinstance(record, dict)]:
            raise file.refusal(odd[0], 'expected a record for each row, such as {"path": "a.wav", ...}.')
        columns = {name: _texts(values) for name, values in _columns_of([record for _, record in batch])}
        parts.append((np.array([line for line, _ in batch], int), columns))
    names = dict.fromkeys(name for _, columns in parts for name in columns)
    lines = np.concatenate([own for own, _ in parts])
    rows = np.empty((len(names), len(lines)), object).T
    for place, name in enumerate(names):
        rows[:, place] = np.concatenate(
            [each.get(name, np.full(len(own), "", object)) for own, each in parts]
        )
    return Cells(list(names), rows, lines)


def _records_in(value: Any) -> list[Any]:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if isinstance(value.get("columns"), list) and isinstance(rows := value.get("data"), list):
        return [
            dict(zip(map(str, value["columns"]), row, strict=False)) for row in rows if isinstance(row, list)
        ]
    members = list(value.values())
    if all(isinstance(each, dict) for each in members):
        if not all(key.isdigit() for each in members for key in each):
            return [{"id": key} | each for key, each in value.items()]
        members = [list(each.values()) for each in members]
    if all(isinstance(each, list) for each in members) and len(members) > 1 and "data" not in value:
        return [dict(zip(value, row, strict=False)) for row in itertools.zip_longest(*members)]
    tables = [each for each in members if isinstance(each, list) and each and isinstance(each[0], dict)]
    return tables[0] if len(tables) == 1 else [value]


def _columns_of(records: list[dict[str, Any]]) -> Iterator[tuple[str, list[Any]]]:
    """`{"wav": {"file": ...}}` has the column `wav.file`."""
    for name in dict.fromkeys(itertools.chain.from_iterable(records)):
        values = [record.get(name) for record in records]
        if dict in map(type, values):
            inner = _columns_of([each if isinstance(each, dict) else {} for each in values])
            yield from ((f"{name}.{key}", column) for key, column in inner)
            values = [None if isinstance(each, dict) else each for each in values]
        if any(each is not None for each in values):
            yield name, values


def _texts(values: list[Any]) -> Array:
    """As a CSV file would hold them. A whole number is the same text whatever its type."""
    try:
        distinct = set(values)
    except TypeError:  # lists and the like
        distinct = set(values := [each if each is None else str(each) for each in values])
    texts = {each: _text(each) for each in distinct}
    return np.array(list(map(texts.get, values)), object)


def _text(value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None else str(value)


def workbook_cells(path: str, score: HeaderScore | None, most_rows: int | None = None) -> Cells:
    """Of the sheet with the best header."""
    import pandas as pd

    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles that it does not know
            if path.lower().endswith(".parquet"):
                return frame_cells(pd.read_parquet(path))
            sheets = pd.read_excel(
                path, sheet_name=None, header=None, dtype=object, na_filter=False, nrows=most_rows
            )
    except Exception as error:  # whatever zipfile and the XML parser raise, or a missing optional package
        problem = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot read {path} ({problem}). Save it as .xlsx or CSV.") from error
    found: dict[str, tuple[float, Cells]] = {}
    for name, sheet in sheets.items():
        _, rows, lines = frame_cells(sheet)
        first = [[cell.strip() for cell in row] for row in rows[:FIRST_ROWS].tolist()]
        if (place := header_row(first, score)) is not None:
            cells = Cells(first[place], rows[place + 1 :], lines[place + 1 :])
            found[name] = score(first[place]) if score else 0, cells
        elif len(rows):
            found[name] = 0, Cells(None, rows, lines)
    best, cells = max(found.values(), key=lambda each: each[0], default=(0, frame_cells(pd.DataFrame())))
    if best and len(equal := [name for name in found if found[name][0] == best]) > 1:
        raise InputError(f"{path} has such a table on the sheets {listed(equal)}. Keep one, or join them.")
    return cells


def frame_cells(frame: Any) -> Cells:
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    rows = np.empty(frame.shape, object)
    for place in range(frame.shape[1]):
        rows[:, place] = _texts(frame.iloc[:, place].to_numpy(object, na_value=None).tolist())
    return Cells(list(map(str, frame.columns)), rows, np.arange(len(rows)) + 1)
