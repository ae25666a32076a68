"""Calls feature systems on one recording, checks what they return, and cuts it."""

from collections.abc import Sequence

import numpy as np

from featqual.cache.keys import has_plain_options
from featqual.components.arrays import Array, run_indices
from featqual.components.errors import PluginError, blame
from featqual.components.features import FeatureSystem, Frames, Recording
from featqual.components.frontend import Assembly, FrontEnd
from featqual.registry import spelling

TOLERANCE_SECONDS = 1e-6


class Extractor:
    """Runs several front ends together: each system once, and each class of systems in one call."""

    def __init__(self, front_ends: Sequence[FrontEnd]) -> None:
        self.front_ends = front_ends
        self._classes: dict[type[FeatureSystem], dict[object, FeatureSystem]] = {}
        self._parts = [[self._enrol(part.system) for part in each.parts] for each in front_ends]
        self._widths: dict[object, int] = {}

    def _enrol(self, system: FeatureSystem) -> object:
        identity = (type(system), spelling(system)) if has_plain_options(system) else id(system)
        self._classes.setdefault(type(system), {}).setdefault(identity, system)
        return identity

    def __call__(self, recording: Recording, where: str) -> list[Assembly]:
        """Each front end's frames. `where` names the recording, or its instance, in a failure."""
        found: dict[object, Frames] = {}
        for holder, systems in self._classes.items():
            with blame(holder.name, where):
                answers = holder.extract_all(list(systems.values()), recording)
                for (identity, system), answer in zip(systems.items(), answers, strict=True):
                    found[identity] = frames = _as_floats(answer)
                    if flaw := _flaw(frames) or self._width_flaw(identity, frames):
                        raise PluginError(f"{spelling(system, defaults=False)} returned {flaw} for {where}.")
        return [
            front_end.assemble([found[identity] for identity in parts])
            for front_end, parts in zip(self.front_ends, self._parts, strict=True)
        ]

    def _width_flaw(self, identity: object, frames: Frames) -> str | None:
        width = frames.values.shape[1]
        expected = self._widths.setdefault(identity, width)
        return None if width == expected else f"{width} dimensions, after {expected} for other recordings,"


def _as_floats(frames: Frames) -> Frames:
    if not isinstance(frames, Frames):
        raise TypeError(f"it must return featqual.Frames, not {type(frames).__name__}")
    values = np.asarray(frames.values)
    if values.dtype != np.float32:
        values = values.astype(np.float64, casting="same_kind", copy=False)
    return Frames(values, np.asarray(frames.times, np.float64))


def _flaw(frames: Frames) -> str | None:
    values, times = frames.values, frames.times
    if values.ndim != 2 or not values.shape[1] or times.shape != values.shape[:1]:
        return f"the wrong shape, values {values.shape} and times {times.shape} in place of (T, p) and (T,),"
    if len(values) < 2:
        return f"fewer than two frames ({len(values)})"
    if not np.isfinite(values).all():
        return f"NaN or infinity at {times[np.isfinite(values).all(axis=1).argmin()]:.3f} s"
    if not (times[1:] > times[:-1]).all():
        return "frame times that do not increase"
    return None


def cut(frames: Frames, spans: Array) -> tuple[Array, Array]:
    """The frames of each (start, end) span, one span after another, and how many each has.

    A span keeps the frames centred in it; if those are under two, the two nearest its middle.
    """
    times = frames.times
    firsts = times.searchsorted(spans[:, 0] - TOLERANCE_SECONDS)
    lengths = times.searchsorted(spans[:, 1] + TOLERANCE_SECONDS, "right") - firsts
    if len(spans) == 1 and lengths[0] >= 2:  # one word a file is common, and a slice is much the quicker
        return frames.values[firsts[0] : firsts[0] + lengths[0]].copy(), lengths
    if (short := lengths < 2).any():
        # Frames j and j + 1 are the nearest two until the middle passes halfway from j to j + 2.
        handovers = (times[:-2] + times[2:]) / 2
        firsts[short] = handovers.searchsorted(spans[short].mean(axis=1) - TOLERANCE_SECONDS / 1000)
        lengths[short] = 2
    return frames.values[run_indices(firsts, lengths)], lengths
