"""What the core adds to every feature system: `cmvn`, `deltas` and joins.

Deltas and interpolation are linear, so `cmvn`, although defined to come first, can be applied last and to
the cut instances alone. Statistics over a speaker or the corpus then need no second pass over the audio.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from featqual.components.arrays import Array
from featqual.components.features import Cmvn, FeatureSystem, Frames
from featqual.components.options import option


@dataclass(frozen=True)
class Processing:
    """The options that every feature system takes."""

    deltas: Literal[0, 1, 2] = option(0, "append the slope over ±2 frames; 2 appends its slope too")
    cmvn: Cmvn | None = option(None, "zero mean and unit variance over the frames of this scope")


@dataclass(frozen=True)
class Part:
    system: FeatureSystem
    processing: Processing = Processing()


def slope(values: Array) -> Array:
    """The regression slope over ±2 frames, edges repeated."""
    padded = np.concatenate([values[:1], values[:1], values, values[-1:], values[-1:]])
    result: Array = (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10
    return result


def interpolate(values: Array, times: Array, wanted: Array) -> Array:
    """`values` at the wanted times, linearly, with the ends held."""
    position = np.interp(wanted, times, np.arange(len(times)))
    before = np.minimum(position.astype(np.int64), len(times) - 2)
    weight = (position - before).astype(values.dtype)[:, None]
    result: Array = values[before] + weight * (values[before + 1] - values[before])
    return result


def moments(values: Array, part: int) -> Array:
    """(4, p): each column's count, mean and variance, and which part of the front end it belongs to."""
    ones = np.ones(values.shape[1])
    return np.array([ones * len(values), values.mean(0, np.float64), values.var(0, np.float64), ones * part])


def standardiser(each: Array) -> Array:
    """(3, p): the shift, scale and part of each column, from the (recordings, 4, p) moments of a scope."""
    counts, means, variances, parts = each.transpose(1, 0, 2)
    mean = np.average(means, axis=0, weights=counts)
    deviation = np.sqrt(np.average(variances + (means - mean) ** 2, axis=0, weights=counts))
    varies = deviation > 1e-12 * np.abs(mean)
    return np.array([mean, np.divide(1, deviation, out=np.zeros_like(mean), where=varies), parts[0]])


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

    @classmethod
    def of(
        cls, *systems: FeatureSystem, deltas: Literal[0, 1, 2] = 0, cmvn: Cmvn | None = None
    ) -> "FrontEnd":
        """Join feature system objects, and give each these options."""
        return cls(tuple(Part(system, Processing(deltas, cmvn)) for system in systems))

    def settled(self, has_speakers: bool) -> "FrontEnd":
        """The same, with each part's default `cmvn` filled in."""

        def scope(part: Part) -> Cmvn:
            default = part.system.default_cmvn
            unfit = (default == "none" and len(self.parts) > 1) or (default == "speaker" and not has_speakers)
            return part.processing.cmvn or ("corpus" if unfit else default)

        return FrontEnd(tuple(Part(p.system, replace(p.processing, cmvn=scope(p))) for p in self.parts))

    @property
    def standardised(self) -> bool:
        return any(part.processing.cmvn not in (None, "none") for part in self.parts)

    def notation(self, *, defaults: bool = True) -> str:
        def settings(processing: Processing) -> Iterable[str]:
            if defaults or processing.deltas:
                yield f"deltas={processing.deltas}"
            if processing.cmvn:
                yield f"cmvn={processing.cmvn}"

        return "+".join(
            ":".join([part.system.notation(defaults=defaults), *settings(part.processing)])
            for part in self.parts
        )

    spelling = notation

    def assemble(self, extracted: Sequence[Frames]) -> Assembly:
        """Append deltas to each part's frames and join them."""
        times = extracted[0].times
        blocks = []
        for index, (part, frames) in enumerate(zip(self.parts, extracted, strict=True)):
            values = frames.values
            for order in range(part.processing.deltas + 1):
                values = slope(values) if order else values
                blocks.append(interpolate(values, frames.times, times) if index else values)
        joined = Frames(blocks[0] if len(blocks) == 1 else np.hstack(blocks), times)
        if not self.standardised:
            return Assembly(joined, np.empty(0))
        return Assembly(
            joined, np.hstack([moments(each.values, part) for part, each in enumerate(extracted)])
        )

    def standardise(self, values: Array, standardiser_of: Callable[[str], Array]) -> Array:
        """Apply each part's `cmvn` to assembled values, given the `standardiser` of any scope."""
        values, first = values.copy(), 0
        for index, part in enumerate(self.parts):
            scope = part.processing.cmvn or "none"
            affine = standardiser_of("corpus" if scope == "none" else scope)
            shift, scale, _ = affine[:, affine[2] == index]
            for order in range(part.processing.deltas + 1):
                block = values[:, first : (first := first + len(shift))]
                if scope != "none":
                    block[:] = (block if order else block - shift) * scale
        return values

    def extract(self, audio: Array, rate: int) -> Frames:
        """Here the one recording is the speaker's only one, and the whole corpus."""
        settled = self.settled(has_speakers=True)
        assembly = settled.assemble([part.system.extract(np.array(audio), rate) for part in self.parts])
        if not settled.standardised:
            return assembly.frames
        affine = standardiser(assembly.moments[None])
        return replace(assembly.frames, values=settled.standardise(assembly.frames.values, lambda _: affine))
