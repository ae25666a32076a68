"""`featqual extract`: a front end's frames for every recording, in the form that `precomputed` reads."""

import io
from pathlib import Path

import numpy as np

from featqual.cache.atomic import check_destination, check_folder, refuse_shared_paths, write_atomically
from featqual.components.errors import InputError
from featqual.components.options import Given, validate_options
from featqual.corpus.draw import every_recording
from featqual.corpus.find import find_corpus
from featqual.corpus.sample import Sample
from featqual.extraction.features import Extraction
from featqual.procedures import defaults
from featqual.procedures.grid import choose_components
from featqual.procedures.options import WorkOptions
from featqual.procedures.plan import prepare_front_end
from featqual.procedures.workspace import open_workspace
from featqual.registry import Registry


def export(given: Given, folder: Path, *, force: bool) -> list[Path]:
    """Write one .npz for each recording below `folder`, and return their paths."""
    work = WorkOptions(**validate_options(WorkOptions, given))
    registry = Registry(work.plugins).require_files()
    front_ends = choose_components("features", given.get("features"), defaults.EXTRACTED_FEATURES, registry)
    if len(front_ends) != 1:
        raise InputError(
            f"extract writes one front end to a folder, and --features names {len(front_ends)}. Give one."
        )
    check_folder(folder)
    (named,) = front_ends
    corpus = find_corpus({"per_class": "all", **given}, registry)
    systems = [part.system for part in named.component.parts]
    with open_workspace(work, systems, cache=False) as workspace:
        sample = every_recording(corpus, workspace.workers, needs_audio=named.component.hears_audio)
        front_end = prepare_front_end(named, [sample]).component
        paths = _output_paths(sample, folder, force)
        extraction = Extraction(sample, sample, workspace.collector(corpus.seed), sample.tested)
        for name, frames in extraction.recordings(front_end).by_recording(paths):
            buffer = io.BytesIO()
            np.savez(buffer, values=frames.values, times=frames.times)
            write_atomically(paths[name], buffer.getbuffer(), force=force, durable=False)
    return list(paths.values())


def _output_paths(sample: Sample, folder: Path, force: bool) -> dict[str, Path]:
    """Each recording's file, by id. Refuses two recordings with one path, and files that are in the way."""
    paths = {
        name: folder / recording.relative_path.with_suffix(".npz")
        for name, recording in sample.recordings.items()
    }
    refuse_shared_paths(paths)
    for number, path in enumerate(paths.values()):
        # The first shows whether the folder can be written to.
        if number == 0 or path.exists():
            check_destination(path, force=force)
    return paths
