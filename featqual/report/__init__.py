"""Shows stored experiments: record → `Report` → outline of blocks → one format.

| module | job |
|---|---|
| `report`, `rows` | one experiment's results in order, with the detail that was asked for |
| `outline` | which tables and sentences a report has, in order |
| `ranking`, `scores` | the main table, and the other tables of whole-corpus values |
| `columns` | **add a column here**, to see it in the ranking, JSON and CSV |
| `formats/`, `figures/` | each format, and the figures |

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
from featqual.report.report import Report, reports_of

Format = Literal["table", "json", "csv", "markdown", "latex", "html"]
FigureFormat = Literal["pdf", "svg", "png"]
Experiments = Record | Sequence[Record]


def render(experiments: Experiments, format: str = "table", **detail: Any) -> str:
    """The report on one experiment, or the comparison of several, as text without colour.

    The keywords are the flags of `featqual report`: `details`, `pairs`, `classes`, `per`, `versus`, `gap`,
    `suspects` and `clips`.
    """
    reports = reports_of(experiments, Detail.of(detail))
    return "".join(_render_in_pieces(reports, format))


def show(experiments: Experiments, format: str = "table", **detail: Any) -> None:
    """Print what `render` gives. Tables are fitted to the terminal."""
    reports = reports_of(experiments, Detail.of(detail))
    if format == "table":
        from featqual.report.formats.table import print_blocks
        from featqual.report.outline import terminal_outline

        reports[0].detail.check_format(format)
        print_blocks(terminal_outline(reports))
        return
    pieces = _render_in_pieces(reports, format)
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

    reports = reports_of(experiments, Detail.of(detail))
    contents: dict[Path, Iterable[bytes]] = {}
    if out is not None:
        path = Path(out).expanduser()
        saving.refuse_inputs(path, reports)
        saving.check_file(path, force=force)
        contents[path] = map(str.encode, _render_in_pieces(reports, format or saving.format_of(path)))
    if figures is not None:
        if out is None:
            reports[0].detail.check_format(format or figure_format)
        _check_choice("figure format", figure_format, get_args(FigureFormat))
        contents = saving.figure_files(reports, Path(figures).expanduser(), figure_format) | contents
    saving.write_all(contents, force=force)
    return list(contents)


def notebook_html(experiment: Record) -> str:
    """The verdict and the tables, as a fragment for a notebook's cell."""
    from featqual.report.formats.html import fragment

    return fragment(Report(experiment))


def _check_choice(noun: str, given: str, choices: Sequence[str]) -> None:
    if given not in choices:
        raise InputError(f"Unknown {noun} '{given}'. {suggest(given, choices)}")


def _render_in_pieces(reports: Sequence[Report], format: str) -> Iterable[str]:
    _check_choice("format", format, get_args(Format))
    reports[0].detail.check_format(format)
    text = import_module(f"featqual.report.formats.{format}").render(reports)
    return [text] if isinstance(text, str) else text
