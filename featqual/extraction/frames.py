"""Calls feature systems on some recordings, checks what they return, and cuts it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from featqual.cache.identity import identity
from featqual.components.arrays import Array, as_frames, run_indices
from featqual.components.base import defining_class
from featqual.components.errors import InputError, PluginError, blame
from featqual.components.features import TOLERANCE_SECONDS, FeatureSystem, Frames
from featqual.components.frontend import FrontEnd
from featqual.components.gate.arrays import frames_flaw
from featqual.components.gate.extents import Extent
from featqual.components.recording import Recording


class Extracted(NamedTuple):
    """One system's frames of one recording, with times in the file, and their extent as it returned them."""

    frames: Frames
    extent: Extent


def extract(
    front_ends: Sequence[FrontEnd], recordings: Sequence[Recording], names: Sequence[str]
) -> Iterator[list[list[Extracted]]]:
    """For each recording, what each part of each front end gives. The caller has the extents judged.

    `names` are what an error calls the recordings. Each system runs once, and each class in one call.
    """
    by_class: defaultdict[type[FeatureSystem], dict[Hashable, FeatureSystem]] = defaultdict(dict)
    keys_by_front_end = []
    for front_end in front_ends:
        keys = [identity(part.system) for part in front_end.parts]
        keys_by_front_end.append(keys)
        for key, part in zip(keys, front_end.parts, strict=True):
            by_class[type(part.system)].setdefault(key, part.system)
    answers = {cls: _extract_class(list(systems.values()), recordings) for cls, systems in by_class.items()}

    firsts: dict[Hashable, Extent] = {}
    for recording, name in zip(recordings, names, strict=True):
        by_key = {}
        for cls, systems in by_class.items():
            with blame(next(iter(systems.values())).name, name):
                for (key, system), answer in zip(systems.items(), next(answers[cls]), strict=True):
                    frames = typed_frames(answer, system)
                    if flaw := frames_flaw(frames.values, frames.times):
                        raise PluginError(f"{system.notation(defaults=False)} returned {flaw} for {name}.")
                    extent = extent_in(frames, system, recording)
                    first = firsts.setdefault(key, extent)
                    if (extent.width, extent.discrete) != (first.width, first.discrete):
                        system.frame_gate().check([first, extent], [names[0], name])  # they cannot be joined
                    by_key[key] = Extracted(_in_file_time(frames, system, recording), extent)
        yield [[by_key[key] for key in keys] for keys in keys_by_front_end]


def _extract_class(systems: list[FeatureSystem], recordings: Sequence[Recording]) -> Iterator[list[Frames]]:
    """For each recording, what these systems of one class return.

    A batch form that is inherited would bypass a subclass's own `extract`, so it is not called.
    """
    cls = type(systems[0])
    latest = defining_class(cls, "extract_batch", "extract_all", "extract")
    if defining_class(cls, "extract_batch") is latest:
        yield from cls.extract_batch(systems, recordings)
    elif defining_class(cls, "extract_all") is latest:
        for recording in recordings:
            yield cls.extract_all(systems, recording)
    else:
        for recording in recordings:
            yield [system.extract(recording.audio.copy(), recording.rate) for system in systems]


def typed_frames(answer: object, system: FeatureSystem) -> Frames:
    """What `system` returned, as arrays of the types that a run works in. TypeError unless it is `Frames`."""
    if not isinstance(answer, Frames):
        raise TypeError(f"it must return featqual.Frames, not {type(answer).__name__}")
    try:
        values = as_frames(np.asarray(answer.values), system.discrete)
    except InputError as error:
        raise InputError(f"{system.notation(defaults=False)}: {error}") from error
    return Frames(values, np.asarray(answer.times, np.float64), answer.hop)


def extent_in(frames: Frames, system: FeatureSystem, recording: Recording) -> Extent:
    """The frames' extent in the audio that they were made from."""
    if not system.reads_audio:
        return frames.extent_in_file(recording)
    extent = frames.extent(recording.end - recording.start)
    if recording.spans is not None and frames.hop is None:
        last_span_end = recording.spans.max(initial=0) - recording.start
        if last_span_end - extent.step <= extent.last <= extent.seconds:
            return extent._replace(even=False)  # it may have left out the frames beyond the spans
    return extent


def _in_file_time(frames: Frames, system: FeatureSystem, recording: Recording) -> Frames:
    """The frames of the part of the file that the recording holds, timed from the file's start."""
    if system.reads_audio:
        frames = frames.without_padding(recording.end - recording.start)
        return Frames(frames.values, frames.times + recording.start) if recording.start else frames
    frames = frames.without_padding(recording.duration)
    start = recording.start - TOLERANCE_SECONDS if recording.start else -np.inf
    end = recording.end + TOLERANCE_SECONDS if recording.end < recording.duration else np.inf
    first, last = frames.times.searchsorted([start, end])
    if last <= first:
        return frames
    return Frames(frames.values[first:last], frames.times[first:last])


def cut(frames: Frames, spans: Array, fewest: int = 2) -> tuple[Array, Array, Array]:
    """Cut out (n, 2) start and end times. Returns `values`, `firsts` and `lengths`.

    Span i is `values[firsts[i] : firsts[i] + lengths[i]]`; a frame that spans share is in `values` once.
    A span keeps the frames centred in it; if those are under `fewest`, that many nearest its middle.
    """
    values, times = frames.values, frames.times
    if len(times) < fewest:  # one vector for the whole recording
        return values.repeat(fewest, axis=0), np.zeros(len(spans), int), np.full(len(spans), fewest)
    firsts = times.searchsorted(spans[:, 0] - TOLERANCE_SECONDS)
    lengths = times.searchsorted(spans[:, 1] + TOLERANCE_SECONDS, "right") - firsts
    if len(spans) == 1 and lengths[0] >= fewest:  # one word a file is common, and a slice is much the quicker
        return values[firsts[0] : firsts[0] + lengths[0]].copy(), np.zeros(1, int), lengths
    short = lengths < fewest
    if short.any():
        # Frames j to j + fewest - 1 are the nearest until the middle passes halfway from j to j + fewest.
        halfway = (times[:-fewest] + times[fewest:]) / 2
        firsts[short] = halfway.searchsorted(spans[short].mean(axis=1) - TOLERANCE_SECONDS / 1000)
        lengths[short] = fewest
    used = np.flatnonzero(np.bincount(run_indices(firsts, lengths)))
    return values[used], used.searchsorted(firsts), lengths
