"""What the core adds to every feature system: `cmvn`, `deltas`, joins and `kmeans`.

Deltas and interpolation are linear, so `cmvn`, although defined to come first, can be applied last and to
the cut instances alone. Statistics over a speaker or the corpus then need no second pass over the audio.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from featqual.components.arrays import Array, as_frames
from featqual.components.cmvn import combine_moments, moments, standardised, unit_scale
from featqual.components.errors import InputError, PluginError
from featqual.components.features import Cmvn, FeatureSystem, Frames
from featqual.components.gate.arrays import frames_flaw
from featqual.components.options import option
from featqual.components.recording import Recording

FITTED_CMVN: frozenset[Cmvn] = frozenset({"corpus", "scale"})
"""These are fitted on the training audio. The others use the audio at hand."""


@dataclass(frozen=True)
class Processing:
    """The options that every feature system takes."""

    deltas: Literal[0, 1, 2] = option(0, "append the slope over ±2 frames; 2 appends its slope too")
    cmvn: Cmvn | Literal["auto"] = option(
        "auto", "zero mean and unit variance over this scope; scale divides all by one number"
    )
    kmeans: int | None = option(
        None, "turn the front end's frames into this many discrete units", minimum=2, maximum=4096
    )


@dataclass(frozen=True)
class FrontEndPart:
    """One feature system of a front end, with its processing."""

    system: FeatureSystem
    processing: Processing = Processing()

    def notation(self, *, defaults: bool) -> str:
        """The system's notation, followed by the processing options that are set."""
        processing = self.processing
        words = [self.system.notation(defaults=defaults)]
        if defaults or processing.deltas:
            words.append(f"deltas={processing.deltas}")
        if processing.cmvn != "auto":
            words.append(f"cmvn={processing.cmvn}")
        if processing.kmeans is not None:
            words.append(f"kmeans={processing.kmeans}")
        return ":".join(words)


def slope(values: Array) -> Array:
    """(T, p) -> (T, p): the regression slope over ±2 frames, edges repeated."""
    padded = np.concatenate([values[:1], values[:1], values, values[-1:], values[-1:]])
    result: Array = (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10
    return result


def interpolate(values: Array, times: Array, new_times: Array) -> Array:
    """(T, p) `values` at `new_times`, with the ends held: linearly, or for units the nearest."""
    position = np.interp(new_times, times, np.arange(len(times)))
    if values.dtype.kind == "i" or len(times) == 1:
        return values.take(position.round().astype(np.int64), axis=0)
    before = np.minimum(position.astype(np.int64), len(times) - 2)
    weight = (position - before).astype(values.dtype)[:, None]
    result: Array = values[before] + weight * (values[before + 1] - values[before])
    return result


@dataclass(frozen=True)
class Assembly:
    """A recording's frames before `cmvn`, and the `moments` of its parts if that will need them."""

    frames: Frames
    moments: Array


@dataclass(frozen=True)
class FrontEnd(FeatureSystem):
    """One or more feature systems, each with its processing, joined on the first one's frame times."""

    name = "front-end"
    parts: tuple[FrontEndPart, ...]

    def __post_init__(self) -> None:
        if len({part.processing.kmeans for part in self.parts} - {None}) > 1:
            raise InputError("kmeans applies to the whole join. Give it once.")

    @classmethod
    def of(
        cls,
        *systems: FeatureSystem,
        deltas: Literal[0, 1, 2] = 0,
        cmvn: Cmvn | None = None,
        kmeans: int | None = None,
    ) -> "FrontEnd":
        """Join feature system objects, and give each these options. A front end keeps its other ones."""
        parts = []
        for system in systems:
            for part in system.parts if isinstance(system, FrontEnd) else [FrontEndPart(system)]:
                own = part.processing
                processing = Processing(
                    deltas or own.deltas, cmvn or own.cmvn, own.kmeans if kmeans is None else kmeans
                )
                parts.append(FrontEndPart(part.system, processing))
        return cls(tuple(parts))

    @property
    def kmeans(self) -> int | None:
        """The number of units that the joined frames are turned into, if any part asks for that."""
        return next((part.processing.kmeans for part in self.parts if part.processing.kmeans), None)

    @property
    def before_kmeans(self) -> "FrontEnd":
        """The same front end without `kmeans`."""
        parts = [FrontEndPart(part.system, replace(part.processing, kmeans=None)) for part in self.parts]
        return FrontEnd(tuple(parts))

    @property
    def discrete(self) -> bool | None:
        return True if self.kmeans else self.parts[0].system.discrete

    @property
    def cmvn(self) -> frozenset[str]:
        """The `cmvn` of its parts."""
        return frozenset(part.processing.cmvn for part in self.parts)

    @property
    def standardised(self) -> bool:
        """True if any part has `cmvn`."""
        return bool(self.cmvn - {"auto", "none"})

    @property
    def needs_fit(self) -> bool:
        """True if it learns something from the training audio: a shift and scale, or a codebook."""
        return bool(self.cmvn & FITTED_CMVN or self.kmeans)

    @property
    def hears_audio(self) -> bool:
        """True if any part reads audio."""
        return any(part.system.reads_audio for part in self.parts)

    def bytes_per_second(self) -> float:
        return sum(part.system.bytes_per_second() * (1 + part.processing.deltas) for part in self.parts)

    def notation(self, *, defaults: bool = True) -> str:
        return "+".join(part.notation(defaults=defaults) for part in self.parts)

    def prepare(self, recordings: Sequence[Recording]) -> "FrontEnd":
        return FrontEnd(
            tuple(FrontEndPart(part.system.prepare(recordings), part.processing) for part in self.parts)
        )

    def with_default_cmvn(self, unsuitable: Collection[Cmvn] = ()) -> "FrontEnd":
        """With its default `cmvn` in each part that sets none; `corpus` where that is `unsuitable`."""
        parts = []
        for part in self.parts:
            cmvn = part.processing.cmvn
            if cmvn == "auto":
                cmvn = self._default_cmvn(part.system, unsuitable)
            parts.append(FrontEndPart(part.system, replace(part.processing, cmvn=cmvn)))
        return FrontEnd(tuple(parts))

    def _default_cmvn(self, system: FeatureSystem, unsuitable: Collection[Cmvn]) -> Cmvn:
        if system.default_cmvn == "none" and len(self.parts) > 1 and not system.discrete:
            return "scale"  # so that no part of a join outweighs the others
        return "corpus" if system.default_cmvn in unsuitable else system.default_cmvn

    def assemble(
        self,
        extracted: Sequence[Frames],
        counted: tuple[float, float] = (-np.inf, np.inf),
        ignored: Array | None = None,
    ) -> Assembly:
        """Append deltas to each part's frames and join them.

        Moments cover the `counted` times, but for the (m, 2) `ignored` spans.
        """
        if any(frames.values.dtype.kind == "i" for frames in extracted):
            self._require_plain_units(extracted)
        times = extracted[0].times
        blocks = []
        part_moments = []
        for index, (part, frames) in enumerate(zip(self.parts, extracted, strict=True)):
            orders = [frames.values]  # the values, their slope, and its slope
            for _ in range(part.processing.deltas):
                orders.append(slope(orders[-1]))
            if index == 0:
                blocks += orders
            else:
                blocks += [interpolate(values, frames.times, times) for values in orders]
            if self.standardised:
                measured = np.hstack(orders) if part.processing.cmvn == "scale" else frames.values
                first, last = frames.times.searchsorted(counted)
                measured = measured[first:last]
                if ignored is not None:
                    measured = measured[outside(frames.times[first:last], ignored)]
                part_moments.append(moments(measured, index))
        joined = blocks[0] if len(blocks) == 1 else np.hstack(blocks)  # one block needs no copy
        return Assembly(Frames(joined, times), np.hstack(part_moments) if part_moments else np.empty(0))

    def _require_plain_units(self, extracted: Sequence[Frames]) -> None:
        name = self.notation(defaults=False)
        if not all(frames.values.dtype.kind == "i" for frames in extracted):
            raise InputError(
                f"{name} joins discrete units with values. Compare the parts as separate front ends."
            )
        if self.standardised or self.kmeans or any(part.processing.deltas for part in self.parts):
            raise InputError(
                f"{name} gives discrete units, which have no cmvn, deltas or kmeans. Drop those."
            )

    def shift_and_scale(self, statistics: Mapping[Cmvn, Array]) -> Array:
        """(2, p): what `cmvn` subtracts from each column, and what it then multiplies by.

        `statistics` has the combined moments for each `cmvn` that is to apply. Other parts get 0 and 1.
        """
        any_statistics = next(iter(statistics.values()))  # all have the same columns
        blocks = []
        for index, part in enumerate(self.parts):
            cmvn, deltas = part.processing.cmvn, part.processing.deltas
            own_statistics = None if cmvn == "auto" else statistics.get(cmvn)
            means, variances, part_of_column = any_statistics if own_statistics is None else own_statistics
            mean = means[part_of_column == index]
            variance = variances[part_of_column == index]
            zeros = np.zeros_like(mean)
            if own_statistics is None:
                # The moments of `scale` cover the deltas too.
                blocks += [[zeros, np.ones_like(mean)]] * (1 if cmvn == "scale" else 1 + deltas)
            elif cmvn == "scale":
                blocks.append([zeros, unit_scale(np.full_like(mean, variance.mean()))])
            else:  # a shift of the values leaves their deltas as they are
                blocks.append([mean, unit_scale(variance)])
                blocks += [[zeros, unit_scale(variance)]] * deltas
        return np.hstack(blocks)

    def standardise(self, assemblies: Sequence[Assembly]) -> list[Frames]:
        """The frames of one speaker's whole recordings, after `cmvn=recording` and `cmvn=speaker`."""
        if not self.standardised:
            return [assembly.frames for assembly in assemblies]
        of_speaker = combine_moments(np.array([assembly.moments for assembly in assemblies]))
        results = []
        for assembly in assemblies:
            of_recording = combine_moments(assembly.moments[None])
            shift_and_scale = self.shift_and_scale({"recording": of_recording, "speaker": of_speaker})
            results.append(
                Frames(standardised(assembly.frames.values, shift_and_scale), assembly.frames.times)
            )
        return results

    def extract(self, audio: Array, rate: int) -> Frames:
        """The frames of one recording, which `cmvn=speaker` takes for all of its speaker's audio.

        A front end that must be fitted is refused: `Experiment.front_end` gives it with its fit.
        """
        front_end = self.with_default_cmvn()
        if front_end.needs_fit:
            raise InputError(
                f"{front_end.notation(defaults=False)} must be fitted on a corpus, not on one recording. "
                "Run it on your corpus, and take it from Experiment.front_end(name)."
            )
        extracted = []
        for part in self.parts:
            frames = part.system.extract(np.array(audio), rate)
            values = as_frames(np.asarray(frames.values), part.system.discrete)
            times = np.asarray(frames.times, np.float64)
            if flaw := frames_flaw(values, times):
                raise PluginError(f"{part.system.notation(defaults=False)} returned {flaw} for this audio.")
            extracted.append(Frames(values, times).without_padding(len(audio) / rate))
        return front_end.standardise([front_end.assemble(extracted)])[0]


def outside(times: Array, spans: Array | None) -> Array:
    """A mask of the rising times that lie in none of the (m, 2) spans; of all, if that leaves none."""
    mask = np.ones(len(times), bool)
    if spans is not None:
        for first, last in zip(
            times.searchsorted(spans[:, 0]), times.searchsorted(spans[:, 1], "right"), strict=True
        ):
            mask[first:last] = False
    return mask if mask.any() else ~mask
