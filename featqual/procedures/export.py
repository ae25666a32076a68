"""Writes a front end's frames for every recording, in the form that `precomputed` reads."""

import io
from contextlib import closing
from pathlib import Path

import numpy as np

from featqual.cache.atomic import check_destination, write_atomically
from featqual.cache.entries import Cache
from featqual.cache.keys import Keys
from featqual.cache.spool import Spool
from featqual.components.errors import InputError
from featqual.components.options import Given, validate_options
from featqual.corpus.draw import every_recording
from featqual.corpus.find import find_corpus
from featqual.corpus.sample import Sample
from featqual.execution import open_workers
from featqual.extraction.collection import Collector
from featqual.extraction.features import Extraction
from featqual.procedures.options import WorkOptions
from featqual.procedures.plan import chosen, prepare
from featqual.registry import Registry


def export(given: Given, folder: Path, *, force: bool) -> list[Path]:
    work = WorkOptions(**validate_options(WorkOptions, given))
    registry = Registry(work.plugins).require_files()
    named = chosen("features", given.get("features"), "mfcc", registry)
    if len(named) != 1:
        raise InputError(
            f"extract writes one front end to a folder, and --features names {len(named)}. Give one."
        )
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    corpus, front_end = find_corpus({"per_class": "all", **given}, registry), named[0].component
    systems = [part.system for part in front_end.parts]
    with (
        open_workers(work.jobs, work.scheduler, systems, progress=work.progress) as workers,
        closing(Spool()) as spool,
    ):
        sample = every_recording(corpus, workers, needs_audio=front_end.hears_audio)
        front_end, paths = prepare(named[0].label, front_end, sample), _paths(sample, folder, force)
        collector = Collector(workers, Cache(), Keys(enabled=False), spool, corpus.seed)
        for name, frames in Extraction(sample, sample, collector).recordings(front_end).each(paths):
            buffer = io.BytesIO()
            np.savez(buffer, values=frames.values, times=frames.times)
            write_atomically(paths[name], buffer.getbuffer(), force=force, durable=False)
    return list(paths.values())


def _paths(sample: Sample, folder: Path, force: bool) -> dict[str, Path]:
    owners: dict[Path, str] = {}
    for name, recording in sample.recordings.items():
        path = folder / recording.relative_path.with_suffix(".npz")
        if owners.setdefault(path, name) != name:
            raise InputError(f"{owners[path]} and {name} would both be written to {path}. Rename one.")
    for path in {next(iter(owners)), *filter(Path.exists, owners)}:
        check_destination(path, force=force)
    return {name: path for path, name in owners.items()}
