"""Sequences cut into equal steps of time, so that what follows need not know their frame rate."""

import numpy as np

from featqual.components.arrays import Array, Sequences, offsets_of
from featqual.components.compiler import jit
from featqual.components.errors import InputError


class Steps:
    """Each sequence as steps of equal length. A frame counts for as much of a step as it covers.

    Repeating every frame changes no step. `counts` is the number of steps, for all sequences or for each.
    `members` chooses and orders the sequences; by default all are taken.

    Steps are numbered through, one sequence after another. An *overlap* is a frame together with a step
    that it covers part of.
    """

    def __init__(self, sequences: Sequences, counts: int | Array, members: Array | None = None) -> None:
        chosen = slice(None) if members is None else members
        firsts = np.array(sequences.offsets[:-1][chosen], np.int64)
        self._lengths = np.array(sequences.lengths[chosen], np.int64)
        self._counts = np.full(len(firsts), counts, np.int64)
        if not self._lengths.all():
            raise InputError("A sequence has no frames. Leave it out.")
        if (self._counts < 1).any():
            raise ValueError("every sequence needs at least one step")
        self._frame_count = len(sequences.values)
        overlaps = int((self._lengths + self._counts - np.gcd(self._lengths, self._counts)).sum())
        self.frames = np.empty(overlaps, np.int64)
        """Each overlap's frame, as a row of `sequences.values`."""
        self.offsets = np.zeros(self._counts.sum() + 1, np.int64)
        """Where each step's overlaps start, then where the last step's end."""
        # In ticks, a frame lasts its sequence's count and a step lasts its length, so overlaps are whole.
        self._ticks = np.empty(overlaps, np.int64)
        _find_overlaps(firsts, self._lengths, self._counts, self.offsets, self.frames, self._ticks)

    @property
    def shares(self) -> Array:
        """The share of its step that each overlap covers."""
        overlaps = np.diff(self.offsets[offsets_of(self._counts)])
        shares: Array = self._ticks / self._lengths.repeat(overlaps)
        return shares

    def means(self, values: Array, dtype: type | None = None) -> tuple[Array, Array]:
        """Each step's mean of the real (frames, p) `values`, in `dtype` or else in their own type.

        Returns (m, p) means, and each step's row in them: `means[rows]` holds every step. Equal neighbours
        in a sequence share a row, so that a short sequence stays small.
        """
        if len(values) != self._frame_count:
            raise ValueError(f"the sequences have {self._frame_count} frames, and the values {len(values)}")
        # numba compiles writable and read-only arrays apart; this way it meets one kind.
        values = values.view()
        values.flags.writeable = False
        most = int(np.minimum(2 * self._lengths - 1, self._counts).sum())
        means = np.empty((most + 1, values.shape[1]), dtype or values.dtype)
        rows, room = np.empty(len(self.offsets) - 1, np.int64), np.zeros(values.shape[1])
        overlaps = self.offsets, self.frames, self._ticks
        used = _average(values, self._lengths, self._counts, *overlaps, room, means, rows)
        return means[:used], rows


@jit()
def _find_overlaps(
    firsts: Array, lengths: Array, counts: Array, offsets: Array, frames: Array, ticks: Array
) -> None:
    step, overlap = 0, 0
    for index in range(len(lengths)):
        now, frame = 0, 0
        for place in range(counts[index]):
            step_end = (place + 1) * lengths[index]
            while now < step_end:
                frame_end = (frame + 1) * counts[index]
                end = min(step_end, frame_end)
                frames[overlap], ticks[overlap] = firsts[index] + frame, end - now
                overlap, now = overlap + 1, end
                if end == frame_end:
                    frame += 1
            step += 1
            offsets[step] = overlap


@jit()
def _average(
    values: Array,
    lengths: Array,
    counts: Array,
    offsets: Array,
    frames: Array,
    ticks: Array,
    total: Array,
    means: Array,
    rows: Array,
) -> int:
    """Fill `means` and `rows`, and return how many means there are. `total` is a frame of zeros, as room."""
    width, step, used = values.shape[1], 0, 0
    for index in range(len(lengths)):
        for place in range(counts[index]):
            # Summing differences from the first frame makes the mean of equal frames exact.
            first = values[frames[offsets[step]]]
            for overlap in range(offsets[step] + 1, offsets[step + 1]):
                frame, weight = values[frames[overlap]], np.float64(ticks[overlap])
                for column in range(width):
                    total[column] += weight * (np.float64(frame[column]) - first[column])
            # The mean goes in the next free row, which is taken only if it differs from the last.
            mean, length = means[used], np.float64(lengths[index])
            for column in range(width):
                mean[column], total[column] = first[column] + total[column] / length, 0.0
            same = 0
            while place and same < width and mean[same] == means[used - 1, same]:
                same += 1
            if not place or same < width:
                used += 1
            rows[step], step = used - 1, step + 1
    return used
