"""What a report is made of. Blocks hold raw text: each format escapes it in its own way."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    strong: bool = False


class Verbatim(NamedTuple):
    """A path or a command, which is never wrapped, so that it can be copied."""

    name: str
    text: str


class Facts(NamedTuple):
    title: str
    items: list[tuple[str, str]]


class Column(NamedTuple):
    heading: Sequence[str]
    """Its lines."""
    cells: list[str]
    numeric: bool = False


class Table(NamedTuple):
    title: str
    keys: list[Column]
    """The columns that name a row. They are repeated when a table is split to fit."""
    values: list[Column]
    note: str = ""

    @classmethod
    def of(
        cls,
        title: str,
        headings: Iterable[str],
        rows: Iterable[Sequence[object]],
        numeric: Container[int] = (),
        note: str = "",
    ) -> "Table":
        """From rows whose first cell names them. `numeric` has the places of the columns of numbers."""
        listed = list(rows)
        key, *values = (
            Column([heading], [str(row[place]) for row in listed], place in numeric)
            for place, heading in enumerate(headings)
        )
        return cls(title, [key], values, note)

    @property
    def columns(self) -> list[Column]:
        return [*self.keys, *self.values]

    @property
    def continued(self) -> str:
        """The title of any part but the first."""
        return self.title.removesuffix(", continued") + ", continued"

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


class Picture(NamedTuple):
    """A figure as the bytes of a file. Only the page holds these."""

    name: str
    title: str
    caption: str
    data: bytes
    lacks_glyphs: bool


class Clip(NamedTuple):
    """An instance to hear and see, or why it cannot be."""

    role: str
    where: str
    wav: bytes = b""
    png: bytes = b""
    remark: str = ""


class Clips(NamedTuple):
    """Clips side by side. Only the page holds these."""

    title: str
    clips: list[Clip]


Block = Heading | Paragraph | Verbatim | Facts | Table
