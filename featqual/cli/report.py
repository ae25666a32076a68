"""`featqual report`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import featqual
from featqual.report import Format


def report(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...", help="Experiment files. Default: the newest run.", show_default=False
        ),
    ] = None,
    pairs: Annotated[bool, typer.Option("--pairs", help="Add the value of each class pair.")] = False,
    classes: Annotated[
        bool, typer.Option("--classes", help="Add accuracy per class, and confusion.")
    ] = False,
    format: Annotated[
        Format | None, typer.Option(help="Default: by the ending of --out, else table.", case_sensitive=False)
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="PATH", help="Write the report to this file.")] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the figures in this folder.")
    ] = None,
    figure_format: Annotated[
        Literal["pdf", "svg", "png"], typer.Option(help="The figures' file type.", case_sensitive=False)
    ] = "pdf",
    force: Annotated[bool, typer.Option("--force", help="Replace a report or figures that exist.")] = False,
) -> None:
    """Show a stored experiment, or compare several."""
    from featqual.components.wording import visible
    from featqual.record.runs import newest_run
    from featqual.report import render, saving, show

    if out is not None:
        saving.check_file(out, force=force)
    if figures is not None:
        saving.check_folder(figures)
    experiments = [featqual.load(path) for path in files or [newest_run()]]
    contents = {} if figures is None else saving.figure_files(experiments, figures, figure_format)
    if out is not None:
        text = render(experiments, format or saving.format_of(out), pairs=pairs, classes=classes)
        contents[out] = text.encode()
    saving.write_all(contents, force=force)
    if out is None and (figures is None or format is not None):
        show(experiments, format or "table", pairs=pairs, classes=classes)
    for path in contents:
        print(visible(f"Wrote {path}"), file=sys.stderr)
