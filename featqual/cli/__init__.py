"""The command line. Each command parses and prints; the work is done elsewhere."""

import gc
import os
import sys
from typing import Annotated

import typer

from featqual.cli import align, cache, corpus, extract, plugins, report, run
from featqual.cli.failures import INTERRUPTED, GuardedGroup
from featqual.cli.flags import SectionedCommand
from featqual.version import __version__

app = typer.Typer(
    name="featqual",
    cls=GuardedGroup,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(requested: bool) -> None:
    if requested:
        print(f"featqual {__version__}")
        raise typer.Exit


@app.callback()
def _overview(
    debug: Annotated[bool, typer.Option("--debug", help="Show the traceback of a failure.")] = False,
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Find the speech front end that best separates your phonemes or words."""


for command in (run.run, report.report, run.tune, run.study, align.align, extract.extract):
    app.command(cls=SectionedCommand)(command)
app.add_typer(corpus.app, name="corpus")
app.add_typer(plugins.app, name="plugins")
app.add_typer(cache.app, name="cache")


def main() -> None:
    """Run the command that `sys.argv` names, and exit with its status."""
    # Searching imported modules for garbage, as they load and at exit, would take a fifth of a short run.
    gc.set_threshold(500_000)
    try:
        app(prog_name="featqual")
    except SystemExit as stop:
        gc.freeze()
        if stop.code == INTERRUPTED:
            sys.stderr.flush()
            os._exit(INTERRUPTED)  # a normal exit would wait for the tasks that threads have begun
        raise
