"""Shows stored experiments. One outline of tables and sentences is rendered in every format.

Each format is imported on first use, so that a terminal report pays for no plotting library.
"""

import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Literal, get_args

from featqual.components.errors import InputError, suggest
from featqual.record.results import Record
from featqual.report.blocks import Detail

Format = Literal["table", "json", "csv", "markdown", "latex", "html"]


def render(experiments: Sequence[Record], format: str, *, pairs: bool = False, classes: bool = False) -> str:
    """The report on one experiment, or the comparison of several, as text without colour."""
    if format not in get_args(Format):
        raise InputError(f"Unknown format '{format}'. {suggest(format, get_args(Format))}")
    if not experiments:
        raise InputError("There is no experiment to report on. Give at least one.")
    module = import_module(f"featqual.report.formats.{format}")
    text: str = module.render(experiments, Detail(pairs, classes))
    return text


def show(
    experiments: Record | Sequence[Record], format: str, *, pairs: bool = False, classes: bool = False
) -> None:
    """Print the report to stdout."""
    several = [experiments] if isinstance(experiments, Record) else experiments
    if format == "table":
        from featqual.report.formats import table

        table.show(several, Detail(pairs, classes))
        return
    text = render(several, format, pairs=pairs, classes=classes)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # these are files, whatever the terminal's encoding
    sys.stdout.write(text)


def notebook_html(experiment: Record) -> str:
    """The verdict and the tables, as a fragment for a notebook's cell."""
    from featqual.report.formats.html import fragment

    return fragment(experiment)
