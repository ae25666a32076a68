"""Shows stored experiments. One outline of tables and sentences is rendered in every format.

Each format is imported on first use, so that a terminal report pays for no plotting library.
"""

import io
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, get_args

from featqual.components.errors import InputError, suggest
from featqual.record import Record
from featqual.report.detail import Detail

Format = Literal["table", "json", "csv", "markdown", "latex", "html"]
FigureFormat = Literal["pdf", "svg", "png"]
Experiments = Record | Sequence[Record]


def render(experiments: Experiments, format: str = "table", **detail: Any) -> str:
    """The report on one experiment, or the comparison of several, as text without colour.

    The keywords are the flags of `featqual report`: `pairs`, `classes`, `per`, `versus`, `gap`, `suspects`
    and `clips`.
    """
    return "".join(_pieces(_several(experiments), format, Detail.of(detail)))


def show(experiments: Experiments, format: str = "table", **detail: Any) -> None:
    """Print what `render` gives."""
    records, asked = _several(experiments), Detail.of(detail)
    if format == "table":
        from featqual.report.formats.table import print_blocks
        from featqual.report.outline import outline

        print_blocks(outline(records, asked.shown_as(format)))
        return
    pieces = _pieces(records, format, asked)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # these are files, whatever the terminal's encoding
    sys.stdout.writelines(pieces)


def save(
    experiments: Experiments,
    out: str | Path | None = None,
    *,
    format: str | None = None,
    figures: str | Path | None = None,
    figure_format: FigureFormat = "pdf",
    force: bool = False,
    **detail: Any,
) -> list[Path]:
    """Write the report to `out`, in the format of its ending, and the figures into the folder `figures`.

    Takes the keywords of `render`, and returns the files. None is written if one would be refused.
    """
    from featqual.report import saving

    records, asked = _several(experiments), Detail.of(detail)
    contents: dict[Path, Iterable[bytes]] = {}
    if out is not None:
        saving.check_file(path := Path(out).expanduser(), force=force)
        contents[path] = map(str.encode, _pieces(records, format or saving.format_of(path), asked))
    if figures is not None:
        if out is None:
            asked.shown_as(format or figure_format)
        _check("figure format", figure_format, FigureFormat)
        contents = saving.figure_files(records, Path(figures).expanduser(), figure_format, asked) | contents
    saving.write_all(contents, force=force)
    return list(contents)


def notebook_html(experiment: Record) -> str:
    """The verdict and the tables, as a fragment for a notebook's cell."""
    from featqual.report.formats.html import fragment

    return fragment(experiment)


def _several(experiments: Experiments) -> Sequence[Record]:
    if not experiments:
        raise InputError("There is no experiment to report on. Give at least one.")
    return [experiments] if isinstance(experiments, Record) else experiments


def _check(noun: str, given: str, choices: Any) -> None:
    if given not in get_args(choices):
        raise InputError(f"Unknown {noun} '{given}'. {suggest(given, get_args(choices))}")


def _pieces(records: Sequence[Record], format: str, detail: Detail) -> Iterable[str]:
    _check("format", format, Format)
    text = import_module(f"featqual.report.formats.{format}").render(records, detail.shown_as(format))
    return [text] if isinstance(text, str) else text
