"""`featqual extract`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from featqual.cli.flags import with_flags
from featqual.components.options import FIRST_SECTION, Given, option
from featqual.corpus.options import CorpusOptions
from featqual.procedures.defaults import EXTRACTED_FEATURES
from featqual.procedures.options import WorkOptions, components_flag


@dataclass(frozen=True)
class FrontEndOptions:
    """The `--features` of `extract`, which takes no list or range."""

    help_section = FIRST_SECTION

    features: str = option(
        EXTRACTED_FEATURES, "One front end.", components_flag("features", EXTRACTED_FEATURES)
    )


@with_flags(FrontEndOptions, CorpusOptions, WorkOptions)
def extract(
    given: Given,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write in.")],
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
) -> None:
    """Write one front end's frames for `precomputed` to read.

    Each recording with a usable instance gets an .npz of values and times. --per-class defaults to all.
    """
    from featqual.procedures.export import export

    written = export(given, out, force=force)
    print(f"Wrote {len(written):,} files below {out}.")
