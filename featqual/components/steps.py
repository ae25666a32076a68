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
        selection = slice(None) if members is None else members
        firsts = np.array(sequences.offsets[:-1][selection], np.int64)
        self._lengths = np.array(sequences.lengths[selection], np.int64)
        self._counts = np.full(len(firsts), counts, np.int64)
        if not self._lengths.all():
            raise InputError("A sequence has no frames. Leave it out.")
        if (self._counts < 1).any():
            raise ValueError("every sequence needs at least one step")
        self._frame_count = len(sequences.values)
        # Every end of a frame or of a step ends an overlap, and the two coincide gcd times.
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
        """(overlaps,): the share of its step that each overlap covers."""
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
        # A sequence of n frames has at most 2n − 1 different steps: within a frame, or across two.
        most = int(np.minimum(2 * self._lengths - 1, self._counts).sum())
        means = np.empty((most + 1, values.shape[1]), dtype or values.dtype)
        rows = np.empty(len(self.offsets) - 1, np.int64)
        total = np.zeros(values.shape[1])
        used = _average(
            values, self._lengths, self._counts, self.offsets, self.frames, self._ticks, total, means, rows
        )
        return means[:used], rows


@jit()
def _find_overlaps(
    firsts: Array, lengths: Array, counts: Array, offsets: Array, frames: Array, ticks: Array
) -> None:
    """Fill `offsets`, `frames` and `ticks`, from each sequence's first frame, length and count of steps."""
    step = overlap = 0
    for sequence in range(len(lengths)):
        now = frame = 0
        for place in range(counts[sequence]):
            step_end = (place + 1) * lengths[sequence]
            while now < step_end:
                frame_end = (frame + 1) * counts[sequence]
                end = min(step_end, frame_end)
                frames[overlap] = firsts[sequence] + frame
                ticks[overlap] = end - now
                overlap += 1
                now = end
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
    """Fill `means` and `rows`, and return how many means there are. `total` is scratch memory, all zero."""
    width = values.shape[1]
    step = used = 0
    for sequence in range(len(lengths)):
        step_ticks = np.float64(lengths[sequence])
        for place in range(counts[sequence]):
            # Summing differences from the first frame makes the mean of equal frames exact.
            first = values[frames[offsets[step]]]
            for overlap in range(offsets[step] + 1, offsets[step + 1]):
                frame = values[frames[overlap]]
                weight = np.float64(ticks[overlap])
                for column in range(width):
                    total[column] += weight * (np.float64(frame[column]) - first[column])
            # The mean goes in the next free row, which is taken only if it differs from the last.
            mean = means[used]
            for column in range(width):
                mean[column] = first[column] + total[column] / step_ticks
                total[column] = 0.0
            equal_columns = 0
            while (
                place > 0 and equal_columns < width and mean[equal_columns] == means[used - 1, equal_columns]
            ):
                equal_columns += 1
            if place == 0 or equal_columns < width:
                used += 1
            rows[step] = used - 1
            step += 1
    return used
