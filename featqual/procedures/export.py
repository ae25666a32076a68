"""Writes a front end's frames for every recording, in the form that `precomputed` reads."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from featqual.cache.atomic import check_destination, write_atomically
from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.features import Recording
from featqual.components.frontend import Assembly, FrontEnd
from featqual.components.options import Given, converted
from featqual.corpus.draw import every_recording
from featqual.corpus.find import find_corpus
from featqual.corpus.sample import Sample
from featqual.execution import open_pool
from featqual.extraction.cmvn import Standardiser
from featqual.extraction.frames import Extractor
from featqual.extraction.noise import CLEAN
from featqual.procedures.limits import check_front_ends
from featqual.procedures.options import WorkOptions
from featqual.procedures.plan import chosen, settle
from featqual.registry import Registry


@dataclass(frozen=True)
class Whole:
    """The task of extracting all of one recording."""

    front_end: FrontEnd
    recording: Recording

    def assembly(self) -> Assembly:
        return Extractor([self.front_end])(CLEAN.heard(self.recording), self.recording.id)[0]

    def moments(self) -> Array:
        return self.assembly().moments


def export(given: Given, folder: Path, *, force: bool) -> list[Path]:
    work = WorkOptions(**converted(WorkOptions, given))
    registry = Registry(work.plugins).require_files()
    named = chosen("features", given.get("features"), "mfcc", registry)
    if len(named) != 1:
        raise InputError(
            f"extract writes one front end to a folder, and --features names {len(named)}. Give one."
        )
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    with open_pool(work.jobs, work.scheduler, [part.system for part in named[0].component.parts]) as pool:
        sample = every_recording(find_corpus({"per_class": "all", **given}, registry), pool)
        front_end = settle(named[0], sample.has_speakers).component
        check_front_ends({named[0].label: front_end}, sample)
        paths, speaking = _paths(sample, folder, force), _first_instances(sample, front_end)
        tasks = [Whole(front_end, recording) for recording in sample.recordings.values()]
        standardiser = None
        if front_end.standardised:
            moments = pool.map(Whole.moments, tasks, total=len(tasks), description="Measuring for cmvn")
            standardiser = Standardiser(
                front_end, sample.instances, dict(zip(sample.recordings, moments, strict=True))
            )
        assemblies = pool.map(Whole.assembly, tasks, total=len(tasks), description="Extracting features")
        for name, assembly in zip(sample.recordings, assemblies, strict=True):
            values, buffer = assembly.frames.values, io.BytesIO()
            np.savez(
                buffer,
                values=standardiser.apply(speaking[name], values) if standardiser else values,
                times=assembly.frames.times,
            )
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


def _first_instances(sample: Sample, front_end: FrontEnd) -> dict[str, int]:
    recording, speaker = sample.instances.text("recording"), sample.instances.text("speaker")
    voices = recording.kinds_of(speaker)
    if voices.max() > 1 and any(part.processing.cmvn == "speaker" for part in front_end.parts):
        raise InputError(
            f"{recording.names[voices.argmax()]} has several speakers, so one file cannot hold cmvn=speaker. "
            "Extract with cmvn=none, and give cmvn=speaker to precomputed."
        )
    return {name: row for row, name in enumerate(recording.texts())}
