"""The time normalisers that need no training."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

import featqual
from featqual import Array

MAX_POINTS = 1000
# From this many numbers on, a call for each sequence costs less than copying them all into one array.
LARGE = 1 << 16


@dataclass(frozen=True)
class Resampler(featqual.Normaliser):
    """A normaliser that needs no training. The result is as precise as the input."""

    points: int = featqual.option(20, "frames to keep, both ends included", minimum=2, maximum=MAX_POINTS)

    def transform(self, sequences: Sequence[Array] | Array) -> Array:
        if isinstance(sequences, list) and sequences and np.size(sequences[0]) >= LARGE:
            batches_of_one = (np.atleast_3d(np.asarray(sequence)[None]) for sequence in sequences)
            return np.concatenate([self.transform(batch) for batch in batches_of_one])
        packed = featqual.Sequences.pack(sequences)
        if not packed.lengths.all():
            raise featqual.InputError(f"{self.name} was given a sequence with no frames. Leave it out.")
        return self._resample(packed)

    @abstractmethod
    def _resample(self, packed: featqual.Sequences) -> Array:
        """(n, points, p), from n sequences of at least one frame."""

    def _run_loop(self, loop: Callable[[Array, Array, Array], None], packed: featqual.Sequences) -> Array:
        """`_resample` by one of the loops in `kernels`."""
        # numba compiles writable and read-only arrays apart; this way it meets one kind.
        values = packed.values.astype(float) if packed.discrete else packed.values.view()
        values.flags.writeable = False
        out = np.empty((len(packed), self.points, packed.width), values.dtype)
        loop(values, np.array(packed.offsets, np.int64), out)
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

    def _resample(self, packed: featqual.Sequences) -> Array:
        if not packed.discrete:
            means, rows = featqual.Steps(packed, self.points).means(packed.values)
            return means.take(rows.reshape(-1, self.points), axis=0)
        centres = np.outer(packed.lengths, 2 * np.arange(self.points) + 1) // (2 * self.points)
        return packed.values.take(packed.offsets[:-1, None] + centres, axis=0)


@dataclass(frozen=True)
class Linear(Resampler):
    """Linear interpolation at evenly spaced times."""

    name = "linear"

    def _resample(self, packed: featqual.Sequences) -> Array:
        from featqual_trace.kernels import linear

        return self._run_loop(linear, packed)


@dataclass(frozen=True)
class Trace(Resampler):
    """Trace segmentation: points evenly spaced along the trajectory's arc length."""

    name = "ts"

    def _resample(self, packed: featqual.Sequences) -> Array:
        from featqual_trace.kernels import ts

        return self._run_loop(ts, packed)


@dataclass(frozen=True)
class IndividualTrace(Resampler):
    """Individual trace segmentation: `ts` on each coefficient alone."""

    name = "its"

    def _resample(self, packed: featqual.Sequences) -> Array:
        from featqual_trace.kernels import its

        return self._run_loop(its, packed)
