"""What the core adds to every feature system: `cmvn`, `deltas`, joins and `kmeans`.

Deltas and interpolation are linear, so `cmvn`, although defined to come first, can be applied last and to
the cut instances alone. Statistics over a speaker or the corpus then need no second pass over the audio.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from featqual.components.arrays import Array, as_frames
from featqual.components.cmvn import moments, pooled, unit_scale
from featqual.components.errors import InputError
from featqual.components.features import Cmvn, FeatureSystem, Frames
from featqual.components.kmeans import Codebook, training_frames
from featqual.components.options import option
from featqual.components.recording import Recording


@dataclass(frozen=True)
class Processing:
    """The options that every feature system takes."""

    deltas: Literal[0, 1, 2] = option(0, "append the slope over ±2 frames; 2 appends its slope too")
    cmvn: Cmvn | None = option(
        None, "zero mean and unit variance over this scope; scale divides all by one number"
    )
    kmeans: int | None = option(
        None, "turn the front end's frames into this many discrete units", minimum=2, maximum=4096
    )


@dataclass(frozen=True)
class Part:
    system: FeatureSystem
    processing: Processing = Processing()

    def notation(self, *, defaults: bool) -> str:
        deltas, cmvn, kmeans = self.processing.deltas, self.processing.cmvn, self.processing.kmeans
        shown = {"deltas": deltas if defaults or deltas else None, "cmvn": cmvn, "kmeans": kmeans}
        settings = (f"{key}={value}" for key, value in shown.items() if value is not None)
        return ":".join([self.system.notation(defaults=defaults), *settings])


def slope(values: Array) -> Array:
    """The regression slope over ±2 frames, edges repeated."""
    padded = np.concatenate([values[:1], values[:1], values, values[-1:], values[-1:]])
    result: Array = (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10
    return result


def interpolate(values: Array, times: Array, wanted: Array) -> Array:
    """`values` at the wanted times, with the ends held: linearly, or for units the nearest."""
    position = np.interp(wanted, times, np.arange(len(times)))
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
    parts: tuple[Part, ...]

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
        """Join feature system objects, and give each these options."""
        return cls(tuple(Part(system, Processing(deltas, cmvn, kmeans)) for system in systems))

    @property
    def kmeans(self) -> int | None:
        return next(filter(None, (part.processing.kmeans for part in self.parts)), None)

    @property
    def before_kmeans(self) -> "FrontEnd":
        return FrontEnd(
            tuple(Part(each.system, replace(each.processing, kmeans=None)) for each in self.parts)
        )

    @property
    def discrete(self) -> bool | None:
        return True if self.kmeans else self.parts[0].system.discrete

    @property
    def standardised(self) -> bool:
        return any(part.processing.cmvn not in (None, "none") for part in self.parts)

    @property
    def hears_audio(self) -> bool:
        """True if any part reads audio."""
        return any(part.system.reads_audio for part in self.parts)

    def bytes_per_second(self) -> float:
        return sum(part.system.bytes_per_second() * (1 + part.processing.deltas) for part in self.parts)

    def notation(self, *, defaults: bool = True) -> str:
        return "+".join(part.notation(defaults=defaults) for part in self.parts)

    def prepare(self, recordings: Sequence[Recording]) -> "FrontEnd":
        return FrontEnd(tuple(Part(each.system.prepare(recordings), each.processing) for each in self.parts))

    def with_default_cmvn(self, *, has_speakers: bool) -> "FrontEnd":
        def scope(part: Part) -> Cmvn:
            default = part.system.default_cmvn
            if default == "none" and len(self.parts) > 1 and not part.system.discrete:
                return "scale"
            return "corpus" if default == "speaker" and not has_speakers else default

        if not has_speakers and any(part.processing.cmvn == "speaker" for part in self.parts):
            raise InputError(
                "cmvn=speaker needs speakers, and this corpus names none. "
                "Name them with --pattern, or use cmvn=recording or cmvn=corpus."
            )
        filled = (replace(part.processing, cmvn=part.processing.cmvn or scope(part)) for part in self.parts)
        return FrontEnd(tuple(Part(part.system, each) for part, each in zip(self.parts, filled, strict=True)))

    def assemble(
        self, extracted: Sequence[Frames], counted: tuple[float, float] = (-np.inf, np.inf)
    ) -> Assembly:
        """Append deltas to each part's frames and join them. Moments cover the `counted` times."""
        times, standardised = extracted[0].times, self.standardised
        blocks, found = [], []
        if any(frames.values.dtype.kind == "i" for frames in extracted):
            self._require_plain_units(extracted)
        for index, (part, frames) in enumerate(zip(self.parts, extracted, strict=True)):
            own = [frames.values]
            for _ in range(part.processing.deltas):
                own.append(slope(own[-1]))
            blocks += [interpolate(each, frames.times, times) for each in own] if index else own
            if standardised:
                measured = np.hstack(own) if part.processing.cmvn == "scale" else frames.values
                found.append(moments(measured[slice(*frames.times.searchsorted(counted))], index))
        joined = Frames(blocks[0] if len(blocks) == 1 else np.hstack(blocks), times)
        return Assembly(joined, np.hstack(found) if found else np.empty(0))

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

    def affine(self, statistics_of: Callable[[str], Array]) -> Array:
        """(2, p): each column's shift and then scale, given the `pooled` moments of any scope."""
        columns = []
        for index, part in enumerate(self.parts):
            cmvn, blocks = part.processing.cmvn or "none", part.processing.deltas + 1
            statistics = statistics_of("corpus" if cmvn in ("none", "scale") else cmvn)
            mean, variance, _ = statistics[:, statistics[2] == index]
            zero = np.zeros_like(mean)
            if cmvn == "scale":
                columns.append([zero, unit_scale(zero + variance.mean())])
            elif cmvn == "none":
                columns += [[zero, zero + 1]] * blocks
            else:
                columns += [[zero if order else mean, unit_scale(variance)] for order in range(blocks)]
        return np.hstack(columns)

    def extract(self, audio: Array, rate: int) -> Frames:
        """Here the one recording is the speaker's only one, and the whole corpus."""
        front_end = self.with_default_cmvn(has_speakers=True)
        found = ((part.system, part.system.extract(np.array(audio), rate)) for part in self.parts)
        assembly = front_end.assemble(
            [
                Frames(as_frames(np.asarray(each.values), system.discrete), each.times)
                for system, each in found
            ]
        )
        values = assembly.frames.values
        if front_end.standardised:
            shift, scale = front_end.affine(lambda _: pooled(assembly.moments[None]))
            values = ((values - shift) * scale).astype(values.dtype)
        if count := self.kmeans:
            values = Codebook.fit(values[training_frames(len(values), count)], count, 0).units(values)
        return Frames(values, assembly.frames.times)
