"""The cells of a table in each kind of file, as text."""

import csv
import io
import itertools
import re
import statistics
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.wording import listed
from featqual.reading import parquet
from featqual.reading.textfile import TextFile, split_cells
from featqual.reading.values import texts_of

HeaderScore = Callable[[list[str]], float]
"""How much a row looks like the header; 0 if it cannot be."""
FIRST_ROWS = 40
"""The header is among these."""
FIRST_CHARACTERS = 2**21
"""The first rows are taken from no more of the text than this."""
SEPARATORS = "\t;|,"
"""In order of preference. The comma comes last, since it may be a decimal mark."""
NOT_DECIMAL_COMMA = re.compile(r"\D,|,\D|,\d+[.,]")
COMMENT = re.compile(r"(?m)^# +(\w.*)")
UNCLOSED_QUOTE = re.compile(r'(?m)(?:^|\t)"(?!(?:[^"\t\n]|"")*"(?:\t|$))')
"""A cell between tabs that starts with a double quote, and does not end with one."""
RECORDS_PER_BATCH = 512
"""Few enough to stay in the processor's cache."""


class Cells(NamedTuple):
    """A table before any cell is interpreted."""

    header: list[str] | None
    rows: Array
    """(rows, columns) of `str`, below the header."""
    lines: Array
    """Where each row is in the file, counted from 1."""


def find_header(rows: list[list[str]], score: HeaderScore | None) -> int | None:
    """The index of the first row with the best score, or None if no row scores.

    With no `score`, the header is the first row that is as full as most, since a title fills fewer cells.
    """
    indices = [index for index, row in enumerate(rows) if any(row)]
    if not indices:
        return None
    if score:
        scores = [score(rows[index]) for index in indices]
        return indices[scores.index(max(scores))] if max(scores) else None
    # The first cell does not count, since pandas and R give their index no name.
    filled = {index: sum(map(bool, rows[index][1:])) for index in indices}
    usual = statistics.median_low(filled.values())
    return next(index for index in indices if filled[index] >= usual)


def too_many_cells(width: int) -> str:
    """What a refusal says of a row with more than `width` cells."""
    return f"expected {width} cells, but found more. Put quotes around any that holds a separator."


def first_rows(text: str) -> tuple[str, list[list[str]]]:
    """A table's separator, where " " is any run of spaces or tabs, and the cells of its first lines.

    This needs no pandas, since it also tells whether a file is a table at all.
    """
    lines = text[:FIRST_CHARACTERS].replace("\0", "").split("\n", FIRST_ROWS)[:FIRST_ROWS]
    separator = _choose_separator(lines)
    return separator, [[cell.strip() for cell in split_cells(line, separator)] for line in lines]


def _choose_separator(lines: list[str]) -> str:
    """pandas would go by the first line alone, which may be a title."""

    def fit(separator: str) -> int:
        """The number of lines that it splits, plus the number that it splits into the commonest width."""
        widths = [len(split_cells(line, separator)) for line in lines]
        counts = Counter(width for width in widths if width > 1)
        return counts.total() + max(counts.values(), default=0)

    text = "\n".join(lines)
    best = max((separator for separator in SEPARATORS if separator in text), key=fit, default=" ")
    # Cells often hold spaces, so spaces must fit twice as well, unless each comma may be a decimal mark.
    may_be_decimal = best == "," and not NOT_DECIMAL_COMMA.search(text)
    fit_to_beat = fit(best) if may_be_decimal else 2 * fit(best)
    return " " if " " in text and fit(" ") > fit_to_beat else best


def without_comments(text: str, score: HeaderScore | None) -> str:
    """The text with lines such as `# made today` left empty. numpy's `# a,b` at the top stays as a header."""

    def replacement(comment: re.Match[str]) -> str:
        is_at_top = not text[: min(comment.start(), 10_000)].strip()
        if is_at_top and score:
            _, rows = first_rows(comment[1])
            if score(rows[0]) > 1:
                return comment[1]
        return ""

    return COMMENT.sub(replacement, text) if "# " in text else text


def separated_cells(file: TextFile, score: HeaderScore | None) -> Cells:
    """The cells of a CSV file with any usual separator. Comments are removed from `file.text`."""
    file.text = without_comments(file.text, score)
    separator, first = first_rows(file.text)
    header_index = find_header(first, score)
    body_index = 0 if header_index is None else header_index + 1
    *head, body = (file.text + "\n").split("\n", body_index)
    if "\0" in body:
        line = file.text.count("\n", 0, file.text.index("\0")) + 1
        raise file.refusal(line, "this is not text. Save it as CSV.")
    width = max(map(len, first[header_index:]), default=1)
    quoted = _uses_quotes("".join(head), body, separator)
    rows = _read_csv(body, separator, width + 1, quoted)  # one more column, for a separator at a line's end
    if rows is None:
        rows, lines = _read_row_by_row(file, separator, body_index + 1, width, quoted)
    else:
        lines = np.arange(len(rows)) + body_index + 1
    if header_index is None:
        return Cells(None, rows, lines)
    header = first[header_index]
    # R's write.table numbers the rows, and leaves that column out of the header.
    whole_rows = filter(None, first[body_index:-1])
    if len(header) == width - 1 and all(
        len(row) == width and row[0].isdigit() and row[-1] for row in whole_rows
    ):
        header = ["", *header]
    return Cells(header, rows, lines)


def _uses_quotes(head: str, body: str, separator: str) -> bool:
    """Tabs and spaces are often written with no quoting, so that SAMPA's `"a` is a label as it stands."""
    if separator == " ":
        return '"' in head
    if separator == "\t" and '"' in body and UNCLOSED_QUOTE.search(body):
        # Either a cell holds a line break, or each line is a whole row and nothing is quoted.
        return len({line.count("\t") for line in body.split("\n") if line.strip()}) > 1
    return True


def _read_csv(body: str, separator: str, width: int, quoted: bool) -> Array | None:
    """(lines, width) cells; or None unless each line is one row that fits, since pandas tells no lines."""
    import pandas as pd

    with suppress(pd.errors.ParserError):
        rows: Array = pd.read_csv(
            io.BytesIO(b"\n" + body.encode()),  # pandas would take a long first row to hold an index
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        ).to_numpy()[1:]
        if len(rows) == body.count("\n"):
            return rows
    return None


def _read_row_by_row(
    file: TextFile, separator: str, first: int, width: int, quoted: bool
) -> tuple[Array, Array]:
    """(rows, width + 1) cells and each row's line. Slower, but a refusal can name its line."""
    rows, lines = [], []
    for line, cells in file.rows(separator, first, quoted=quoted, width=width):
        if any(cells[width + 1 :]):
            raise file.refusal(line, too_many_cells(width))
        padded = cells + [""] * width
        rows.append(padded[: width + 1])
        lines.append(line)
    return np.array(rows, object).reshape(-1, width + 1), np.array(lines, int)


def spaced_cells(file: TextFile, count: int) -> Cells:
    """Fields between spaces, with no header and no quotes. The last of `count` is the rest of its line."""
    blocks = []
    for lines in file.blocks():
        fields = [line.rstrip().split(None, count - 1) for line in lines]
        block = np.full((count, len(lines)), "", object)
        seen: dict[str, str] = {}  # so that equal cells share their memory
        for index, column in enumerate(itertools.zip_longest(*fields, fillvalue="")):
            block[index] = list(map(seen.setdefault, column, column))
        blocks.append(block)
    rows = np.hstack(blocks).T
    return Cells(None, rows, np.arange(len(rows)) + 1)


def json_cells(file: TextFile) -> Cells:
    """The cells of JSON lines, or of one JSON value that holds a table.

    pandas is not used, since it tells no lines, and would hold every record in memory at once.
    """
    records = _json_records(file)
    columns: dict[str, list[str]] = {}
    lines: list[int] = []
    while batch := list(itertools.islice(records, RECORDS_PER_BATCH)):
        batch_columns = dict(_columns_of([record for _, record in batch]))
        for name in batch_columns:
            if name not in columns:
                columns[name] = [""] * len(lines)
        for name, column in columns.items():
            column += texts_of(batch_columns[name]) if name in batch_columns else [""] * len(batch)
        lines += [line for line, _ in batch]
    rows = np.empty((len(lines), len(columns)), object, order="F")
    for index, column in enumerate(columns.values()):
        rows[:, index] = column
    return Cells(list(columns), rows, np.array(lines, int))


def _json_records(file: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    values = file.records()
    first = list(itertools.islice(values, 2))
    if len(first) == 1:
        line, whole = first[0]
        first = [(line, record) for record in _records_in(whole)]
    for line, record in itertools.chain(first, values):
        if not isinstance(record, dict):
            raise file.refusal(line, 'expected a record for each row, such as {"path": "a.wav", ...}.')
        yield line, record


def _records_in(value: Any) -> list[Any]:
    """The records of a table that is one JSON value, in any of pandas' orients or as SpeechBrain has it."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        return [value]
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):  # orient="split"
        names = list(map(str, value["columns"]))
        return [dict(zip(names, row, strict=False)) for row in value["data"] if isinstance(row, list)]
    members = list(value.values())
    if all(isinstance(member, dict) for member in members):
        if not all(key.isdigit() for member in members for key in member):  # records under their names
            return [{"id": name} | record for name, record in value.items()]
        members = [list(column.values()) for column in members]  # columns, each under its rows' numbers
    if all(isinstance(member, list) for member in members) and len(members) > 1 and "data" not in value:
        return [dict(zip(value, row, strict=False)) for row in itertools.zip_longest(*members)]
    tables = [
        member for member in members if isinstance(member, list) and member and isinstance(member[0], dict)
    ]
    return tables[0] if len(tables) == 1 else [value]


def _columns_of(records: list[dict[str, Any]]) -> Iterator[tuple[str, list[Any]]]:
    """Each column's name and values. `{"wav": {"file": ...}}` has the column `wav.file`."""
    for name in dict.fromkeys(itertools.chain.from_iterable(records)):
        values = [record.get(name) for record in records]
        if dict in map(type, values):
            for key, column in _columns_of([value if isinstance(value, dict) else {} for value in values]):
                yield f"{name}.{key}", column
            values = [None if isinstance(value, dict) else value for value in values]
        if any(value is not None for value in values):
            yield name, values


def workbook_cells(path: str, score: HeaderScore | None, max_rows: int | None = None) -> Cells:
    """The cells of a Parquet file, or of the sheet of a workbook that has the best header."""
    import pandas as pd

    if path.lower().endswith(".parquet"):
        return frame_cells(parquet.read_parquet(path))
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles that it does not know
            frames = pd.read_excel(
                path, sheet_name=None, header=None, dtype=object, na_filter=False, nrows=max_rows
            )
    except Exception as error:  # whatever zipfile and the XML parser raise, or a missing optional package
        problem = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot read {path} ({problem}). Save it as .xlsx or CSV.") from error
    sheets = {name: _sheet_cells(frame, score) for name, frame in frames.items() if len(frame)}
    if not sheets:
        return frame_cells(pd.DataFrame())
    scores = {name: score(sheet.header) if score and sheet.header else 0 for name, sheet in sheets.items()}
    best = [name for name in sheets if scores[name] == max(scores.values())]
    if len(best) > 1 and scores[best[0]]:
        raise InputError(f"{path} has such a table on the sheets {listed(best)}. Keep one, or join them.")
    return sheets[best[0]]


def _sheet_cells(frame: Any, score: HeaderScore | None) -> Cells:
    _, rows, lines = frame_cells(frame)
    first = [[cell.strip() for cell in row] for row in rows[:FIRST_ROWS].tolist()]
    index = find_header(first, score)
    if index is None:
        return Cells(None, rows, lines)
    return Cells(first[index], rows[index + 1 :], lines[index + 1 :])


def frame_cells(frame: Any) -> Cells:
    """The cells of a DataFrame, with its index if that has a name."""
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    rows = np.empty(frame.shape, object)
    for index in range(frame.shape[1]):
        rows[:, index] = texts_of(frame.iloc[:, index].to_numpy(object, na_value=None).tolist())
    return Cells(list(map(str, frame.columns)), rows, np.arange(len(rows)) + 1)
