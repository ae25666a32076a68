"""`featqual align`: TextGrids for every utterance of a transcribed corpus."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from featqual.cache.atomic import check_destination, check_folder, write_atomically
from featqual.components.errors import InputError
from featqual.components.options import Given, validate_options
from featqual.corpus.find import Settings, find_corpus
from featqual.corpus.read import keep_chosen, open_corpus, where_filters
from featqual.corpus.sample import Dropped
from featqual.corpus.transcripts.choice import choose_speller
from featqual.corpus.transcripts.script import read_script
from featqual.corpus.transcripts.selection import training_rows
from featqual.corpus.transcripts.stage import is_on_aligned
from featqual.corpus.transcripts.textgrids import index_lines, textgrid_paths, textgrids
from featqual.procedures.options import WorkOptions
from featqual.procedures.workspace import open_workspace
from featqual.reading import ALIGNED_INDEX
from featqual.registry import Registry


@dataclass(frozen=True)
class WrittenAlignment:
    """What `featqual.align` wrote, and what it left out."""

    paths: list[Path]
    """The TextGrids."""
    units: str
    """`letters`, `tokens` or `phones`."""
    utterances: int
    """How many were aligned."""
    dropped: list[Dropped]
    """The `id` and `reason` of each utterance or file that was left out."""
    notes: list[str]


def align(given: Given, folder: Path, *, force: bool, cache: bool) -> WrittenAlignment:
    """Train on a part of the corpus, align all of it, and write its TextGrids below `folder`."""
    work = WorkOptions(**validate_options(WorkOptions, given))
    registry = Registry(work.plugins).require_files()
    check_folder(folder)
    settings = find_corpus(given, registry)
    if settings.align == "none":
        raise InputError(
            "--align none leaves nothing to align. Give --align letters or tokens, or a --lexicon."
        )
    if not settings.always_aligns:
        settings = replace(settings, align="letters")
    corpus = open_corpus(settings, needs_audio=True)
    speller = choose_speller(corpus)
    assert speller  # it always aligns
    filters = where_filters(settings)
    if late := next(filter(is_on_aligned, filters), None):
        raise InputError(f"{late.text} chooses among aligned instances. Give it to `featqual run`.")
    keep_chosen(corpus, filters)

    with open_workspace(work, [], cache=cache) as workspace:
        script = read_script(corpus, speller, workspace.workers)
        trained, paths = training_rows(script), textgrid_paths(script)
        check_destination(folder / ALIGNED_INDEX, force=force)
        _check_existing([folder / path for path in paths.values()], settings, force)
        others = np.setdiff1d(np.arange(len(script.table)), trained)
        marks = workspace.aligner(registry).align(script, trained, others, workspace.workers)

    written = {}
    for name, text in textgrids(script, marks):
        written[name] = paths[name]
        write_atomically(folder / paths[name], text.encode(), force=force, durable=False)
    write_atomically(
        folder / ALIGNED_INDEX, map(str.encode, index_lines(script, written, folder)), force=force
    )
    files = [folder / path for path in written.values()]
    return WrittenAlignment(
        files, speller.units, len(marks.rows), corpus.dropped, corpus.cautions + corpus.notes
    )


def _check_existing(paths: list[Path], settings: Settings, force: bool) -> None:
    """Refuse the files that are in the way. Not even `force` replaces those that the texts come from."""
    read = settings.source.files(".textgrid") if settings.corpus_reader.name == "textgrid" else []
    own = {Path(file).resolve() for file in read}
    for path in filter(Path.exists, paths):
        if path.resolve() in own:
            raise InputError(f"{path} is a part of the corpus. Choose another --out.")
        check_destination(path, force=force)
