"""`featqual report`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from featqual.cli.flags import with_flags
from featqual.components.options import Given
from featqual.report import FigureFormat, Format
from featqual.report.detail import Detail


@with_flags(Detail)
def report(
    given: Given,
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...", help="Experiment files. Default: the newest run.", show_default=False
        ),
    ] = None,
    format: Annotated[
        Format | None, typer.Option(help="Default: by the ending of --out, else table.", case_sensitive=False)
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="PATH", help="Write the report to this file.")] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the figures in this folder.")
    ] = None,
    figure_format: Annotated[
        FigureFormat, typer.Option(help="The figures' file type.", case_sensitive=False)
    ] = "pdf",
    force: Annotated[bool, typer.Option("--force", help="Replace a report or figures that exist.")] = False,
) -> None:
    """Show a stored experiment, or compare several."""
    from featqual.components.wording import visible
    from featqual.record.hdf5 import load, newest_run
    from featqual.report import save, show

    records = [load(path) for path in files or [newest_run()]]
    written = save(
        records, out, format=format, figures=figures, figure_format=figure_format, force=force, **given
    )
    only_figures = figures is not None and format is None
    if out is None and not only_figures:
        show(records, format or "table", **given)
    for path in written:
        print(visible(f"Wrote {path}"), file=sys.stderr)
