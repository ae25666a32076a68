"""The time normalisers that need no training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import featqual
from featqual import Array

MAX_POINTS = 1000
# From this many numbers on, a call for each sequence costs less than copying them all into one array.
LARGE = 1 << 16


@dataclass(frozen=True)
class Resampler(featqual.Normaliser):
    """Runs the kernel that bears the subclass's name. The result is as precise as the input."""

    points: int = featqual.option(20, "frames to keep, both ends included", minimum=2, maximum=MAX_POINTS)

    def transform(self, sequences: Sequence[Array] | Array) -> Array:
        if isinstance(sequences, list) and sequences and np.size(sequences[0]) >= LARGE:
            return np.concatenate(
                [self.transform(np.atleast_3d(np.asarray(each)[None])) for each in sequences]
            )
        packed = featqual.Sequences.pack(sequences)
        if not packed.lengths.all():
            raise featqual.InputError(f"{self.name} was given a sequence with no frames. Leave it out.")
        return self._resampled(packed)

    def _resampled(self, packed: featqual.Sequences) -> Array:
        from featqual_trace import kernels

        # numba compiles writable and read-only arrays apart; this way it meets one kind.
        values = packed.values.astype(float) if packed.discrete else packed.values.view()
        values.flags.writeable = False
        out = np.empty((len(packed), self.points, packed.width), values.dtype)
        getattr(kernels, self.name)(values, np.array(packed.offsets, np.int64), out)
        return out


@dataclass(frozen=True)
class Pool(Resampler):
    """Means over equal spans of time; a frame counts in proportion to its overlap with a span.

    Of discrete units, it keeps those at each span's centre.
    """

    name = "pool"
    reads = "both"
    fair_to_frame_rates = True
    points: int = featqual.option(8, "spans to average over", minimum=1, maximum=MAX_POINTS)

    def _resampled(self, packed: featqual.Sequences) -> Array:
        if not packed.discrete:
            means, rows = featqual.Steps(packed, self.points).means(packed.values)
            return means.take(rows.reshape(-1, self.points), axis=0)
        centres = np.outer(packed.lengths, 2 * np.arange(self.points) + 1) // (2 * self.points)
        return packed.values.take(packed.offsets[:-1, None] + centres, axis=0)


@dataclass(frozen=True)
class Linear(Resampler):
    """Linear interpolation at evenly spaced times."""

    name = "linear"


@dataclass(frozen=True)
class Trace(Resampler):
    """Trace segmentation: points evenly spaced along the trajectory's arc length."""

    name = "ts"


@dataclass(frozen=True)
class IndividualTrace(Resampler):
    """Individual trace segmentation: `ts` on each coefficient alone."""

    name = "its"
