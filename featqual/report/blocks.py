"""What a report is made of. Blocks hold raw text: each format escapes it in its own way."""

from collections.abc import Container, Iterable, Sequence
from typing import Literal, NamedTuple, Self

Section = Literal["Verdict", "Comparisons", "Suspects", "Figures", "Tables", "To repeat this"]
"""The headings of the HTML page, in order."""


class Heading(NamedTuple):
    """The title of all that follows it."""

    text: str


class Paragraph(NamedTuple):
    """Prose, in bold if it is `strong`."""

    text: str
    strong: bool = False


class Verbatim(NamedTuple):
    """A path or a command, which is never wrapped, so that it can be copied."""

    name: str
    text: str


class Facts(NamedTuple):
    """A list of (name, value). An item with an empty name continues the one above it."""

    title: str
    items: list[tuple[str, str]]


class ReportColumn(NamedTuple):
    """A column of a table, with its cells as they are shown."""

    heading: Sequence[str]
    """Its lines."""
    cells: list[str]
    numeric: bool = False
    """True if the cells are numbers, which are set to the right and never wrapped."""


class ReportTable(NamedTuple):
    """Columns of equal length, under a title and above a note."""

    title: str
    keys: list[ReportColumn]
    """The columns that name a row. They are repeated when a table is split to fit."""
    values: list[ReportColumn]
    note: str = ""

    @classmethod
    def of(
        cls,
        title: str,
        headings: Iterable[str],
        rows: Iterable[Sequence[object]],
        numeric: Container[int] = (),
        note: str = "",
    ) -> Self:
        """From rows whose first cell names them. `numeric` has the indices of the columns of numbers."""
        rows = list(rows)
        columns = [
            ReportColumn([heading], [str(row[index]) for row in rows], index in numeric)
            for index, heading in enumerate(headings)
        ]
        return cls(title, columns[:1], columns[1:], note)

    @property
    def columns(self) -> list[ReportColumn]:
        """The keys, then the values."""
        return [*self.keys, *self.values]

    @property
    def continued_title(self) -> str:
        """The title of any part but the first, when the table is split."""
        return self.title.removesuffix(", continued") + ", continued"

    @property
    def rows(self) -> list[tuple[str, ...]]:
        """The cells, row by row."""
        return list(zip(*(column.cells for column in self.columns), strict=True))


class Picture(NamedTuple):
    """A figure as the bytes of a file. Only the page holds these."""

    name: str
    title: str
    caption: str
    section: Section
    data: bytes
    lacks_glyphs: bool
    """True if its font lacks a character of some label."""
    least_width: int
    """In pixels: how far a page may shrink it, and leave its text legible."""


class Clip(NamedTuple):
    """An instance to hear and see; or, in `remark`, why it cannot be."""

    role: str
    """Why it is shown, such as `A typical “a”`."""
    where: str
    """Its recording and times."""
    wav: bytes = b""
    png: bytes = b""
    remark: str = ""


class Clips(NamedTuple):
    """Clips side by side. Only the page holds these."""

    title: str
    clips: list[Clip]


Block = Heading | Paragraph | Verbatim | Facts | ReportTable
"""What every format of text can show."""
