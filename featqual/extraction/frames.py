"""Calls feature systems on some recordings, checks what they return, and cuts it."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from featqual.cache.identity import identity
from featqual.components.arrays import Array, as_frames, run_indices
from featqual.components.errors import PluginError, blame
from featqual.components.features import FeatureSystem, Frames
from featqual.components.frontend import FrontEnd
from featqual.components.recording import Recording

TOLERANCE_SECONDS = 1e-6


def extract(
    front_ends: Sequence[FrontEnd], recordings: Sequence[Recording], names: Sequence[str]
) -> Iterator[list[list[Frames]]]:
    """For each recording, the frames of each front end's parts. A failure calls it by its name.

    Each system runs once, and each class of systems in one call.
    """
    classes: dict[type[FeatureSystem], dict[object, FeatureSystem]] = {}
    parts = [[identity(part.system) for part in each.parts] for each in front_ends]
    for front_end, keys in zip(front_ends, parts, strict=True):
        for part, key in zip(front_end.parts, keys, strict=True):
            classes.setdefault(type(part.system), {}).setdefault(key, part.system)
    batches = {holder: _batch(holder, [*systems.values()], recordings) for holder, systems in classes.items()}
    first: dict[object, Frames] = {}
    for recording, name in zip(recordings, names, strict=True):
        found = {}
        for holder, systems in classes.items():
            with blame(next(iter(systems.values())).name, name):
                for (key, system), answer in zip(systems.items(), next(batches[holder]), strict=True):
                    frames = _typed(answer, system)
                    if flaw := _flaw(frames, first.setdefault(key, frames)):
                        raise PluginError(f"{system.notation(defaults=False)} returned {flaw} for {name}.")
                    found[key] = _in_file_time(frames, system, recording)
        yield [[found[key] for key in keys] for keys in parts]


def _batch(
    holder: type[FeatureSystem], systems: list[FeatureSystem], recordings: Sequence[Recording]
) -> Iterator[Iterable[Frames]]:
    """By the widest form that knows of the class's own code: an inherited one would bypass an override."""
    forms = ("extract_batch", "extract_all", "extract")
    form = next(name for base in holder.__mro__ for name in forms if name in vars(base))
    if form == "extract_batch":
        yield from holder.extract_batch(systems, recordings)
    elif form == "extract_all":
        yield from (holder.extract_all(systems, each) for each in recordings)
    else:
        yield from (
            [system.extract(each.audio.copy(), each.rate) for system in systems] for each in recordings
        )


def _typed(frames: Frames, system: FeatureSystem) -> Frames:
    if not isinstance(frames, Frames):
        raise TypeError(f"it must return featqual.Frames, not {type(frames).__name__}")
    return Frames(as_frames(np.asarray(frames.values), system.discrete), np.asarray(frames.times, np.float64))


def _flaw(frames: Frames, first: Frames) -> str | None:
    values, times = frames.values, frames.times
    if values.ndim != 2 or not values.shape[1] or times.shape != values.shape[:1]:
        return f"the wrong shape, values {values.shape} and times {times.shape} in place of (T, p) and (T,),"
    if not len(values):
        return "no frame"
    if not np.isfinite(values).all():
        return f"NaN or infinity at {times[np.isfinite(values).all(axis=1).argmin()]:.3f} s"
    if not (times[1:] > times[:-1]).all():
        return "frame times that do not increase"
    return mismatch(values, first.values)


def mismatch(values: Array, earlier: Array) -> str | None:
    """How these frames differ in kind from the same front end's earlier ones."""
    if values.shape[1] != earlier.shape[1]:
        return f"{values.shape[1]} dimensions, after {earlier.shape[1]} for other recordings,"
    if values.dtype.kind != earlier.dtype.kind:
        return "discrete units for some recordings and values for others,"
    return None


def _in_file_time(frames: Frames, system: FeatureSystem, recording: Recording) -> Frames:
    """Where the audio is only a part of the file, so are the frames."""
    if system.reads_audio:
        return Frames(frames.values, frames.times + recording.start) if recording.start else frames
    first = recording.start - TOLERANCE_SECONDS if recording.start else -np.inf
    last = recording.end + TOLERANCE_SECONDS if recording.end < recording.duration else np.inf
    inside = slice(*frames.times.searchsorted([first, last]))
    return Frames(frames.values[inside], frames.times[inside]) if inside.stop > inside.start else frames


def cut(frames: Frames, spans: Array, fewest: int = 2) -> tuple[Array, Array, Array]:
    """The frames that the (start, end) spans use, once each; where each span's start, and how many it has.

    A span keeps the frames centred in it; if those are under `fewest`, that many nearest its middle.
    """
    values, times = frames.values, frames.times
    if len(times) < fewest:  # one vector for the whole recording
        return values.repeat(fewest, axis=0), np.zeros(len(spans), int), np.full(len(spans), fewest)
    firsts = times.searchsorted(spans[:, 0] - TOLERANCE_SECONDS)
    lengths = times.searchsorted(spans[:, 1] + TOLERANCE_SECONDS, "right") - firsts
    if len(spans) == 1 and lengths[0] >= fewest:  # one word a file is common, and a slice is much the quicker
        return values[firsts[0] : firsts[0] + lengths[0]].copy(), np.zeros(1, int), lengths
    if (short := lengths < fewest).any():
        # A run from frame j is the nearest until the middle passes halfway from j to the frame after the run.
        handovers = (times[:-fewest] + times[fewest:]) / 2
        firsts[short] = handovers.searchsorted(spans[short].mean(axis=1) - TOLERANCE_SECONDS / 1000)
        lengths[short] = fewest
    used = np.flatnonzero(np.bincount(run_indices(firsts, lengths)))
    return values[used], used.searchsorted(firsts), lengths
