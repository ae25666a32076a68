"""`featqual corpus`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from featqual.cli.flags import PluginFiles, with_flags
from featqual.components.errors import InputError, suggest
from featqual.components.options import Given, describe_options
from featqual.corpus.options import ReadingOptions, corpus_names

app = typer.Typer(help="List, inspect and download corpora.", no_args_is_help=True, rich_markup_mode=None)
Format = Annotated[Literal["table", "json"], typer.Option("--format", help="How to print it.")]


def _complete(incomplete: str) -> list[str]:
    return [name for name in corpus_names() if name.startswith(incomplete)]


@app.command("list")
def list_corpora(format: Format = "table") -> None:
    """The named corpora, and which of them are on this machine."""
    from featqual.cli.corpus_tables import catalogue_blocks
    from featqual.corpus.find.catalogue import Catalogue
    from featqual.report.formats.table import print_blocks

    catalogue = Catalogue.load()
    if format == "json":
        print(json.dumps([entry.document() for entry in catalogue.entries.values()], indent=2))
    else:
        print_blocks(list(catalogue_blocks(catalogue)))


@app.command()
@with_flags(ReadingOptions)
def show(
    given: Given,
    corpus: Annotated[
        str | None, typer.Argument(help="A name, a folder or a manifest.", autocompletion=_complete)
    ] = None,
    plugin: PluginFiles = None,
    format: Format = "table",
) -> None:
    """A corpus's classes, speakers, columns and rates, and what is left out. Decodes no audio."""
    from featqual.cli.corpus_tables import summary_blocks
    from featqual.corpus.find import find_corpus
    from featqual.corpus.instances import read_corpus
    from featqual.corpus.summary import summarise
    from featqual.execution.workers import threads
    from featqual.procedures.options import ExperimentOptions
    from featqual.registry import Registry
    from featqual.report.formats.table import print_blocks

    settings = find_corpus({**given, "corpus": corpus}, Registry(plugin or ()).require_files())
    settings.require_known(describe_options(ExperimentOptions))
    published = settings.corpus_reader.as_published
    # A benchmark's list of items, and Kaldi's features, come without their audio.
    needs_audio = not (published or Path(settings.source.folder, "feats.scp").exists())
    with threads(1) as workers:  # soundfile opens one file at a time, whatever the number of threads
        usable = read_corpus(settings, workers, least=1 if published else 2, needs_audio=needs_audio)
    if not len(usable.table):
        usable.refuse_bad_files()
    summary = summarise(usable)
    if format == "json":
        print(json.dumps(summary, allow_nan=False))
    else:
        print_blocks(list(summary_blocks(summary)))


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(help="As `corpus list` shows it.", autocompletion=_complete)],
) -> None:
    """Download an open corpus into FEATQUAL_DATA, and verify its checksum."""
    from featqual.components.wording import visible
    from featqual.corpus.find import fetching
    from featqual.corpus.find.catalogue import Catalogue

    catalogue = Catalogue.load()
    entry = catalogue.find(name)
    if entry is None:
        fetchable = [known.name for known in catalogue.entries.values() if known.url]
        raise InputError(f"There is no corpus called '{name}'. {suggest(name, fetchable)}")
    if entry.present:
        print(visible(f"{entry.name} is here already. Use it with --corpus {entry.name}"), file=sys.stderr)
    else:
        fetching.fetch(entry)
    if not entry.built_in:
        print(visible(str(entry.location)))
