"""Array types, and many variable-length sequences held as one array."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, Protocol, Self, overload

import numpy as np
from numpy.typing import NDArray

from featqual.components.errors import InputError

Array = NDArray[Any]
MOST_STREAMS = 32
"""Integer frames with more columns than this are taken for values, unless they are declared units."""


def offsets_of(lengths: Array) -> Array:
    """Where each of n consecutive runs starts, then where the last one ends: [2, 3] gives [0, 2, 5]."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:])
    return offsets


def run_indices(starts: Array, lengths: Array) -> Array:
    """The indices in each run, end to end: starts [7, 0] and lengths [2, 3] give [7, 8, 0, 1, 2]."""
    offsets = offsets_of(lengths)
    indices: Array = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)
    return indices


def batch_slices(sizes: Array, about: float) -> list[slice]:
    """Consecutive batches whose sizes add up to about this much: [2, 1, 2, 1] and 4 give 0:2 and 2:4."""
    starts = np.flatnonzero(np.diff(np.cumsum(sizes) // about, prepend=-1)).tolist()
    return [slice(first, last) for first, last in pairwise([*starts, len(sizes)])]


def as_array(values: Any) -> Array:
    """An array, or a torch tensor on any device and with any gradient, as a NumPy array.

    Floats of less than 32 bits become float32.
    """
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        if values.is_floating_point() and values.element_size() < 4:  # NumPy has no bfloat16
            values = values.float()
    array = np.asarray(values)
    return array.astype(np.float32) if array.dtype == np.float16 else array


def are_units(arrays: Sequence[Array]) -> bool:
    """Whether these (T, p) arrays, of which nobody said what they hold, are discrete units.

    Units are non-negative integers in at most 32 columns. Several columns of 8 bits are as often
    quantised values, so they raise `InputError`.
    """
    for values in arrays:
        width = values.shape[1] if values.ndim > 1 else 1
        if values.dtype.kind not in "iu" or width > MOST_STREAMS or values.min(initial=0) < 0:
            return False
    for values in arrays:
        if values.dtype.itemsize == 1 and values.ndim > 1 and values.shape[1] > 1:
            raise InputError(
                f"{values.shape[1]} columns of {values.dtype} could be quantised values or streams of units. "
                "Set units=False for values, or units=True; a plugin sets `discrete`."
            )
    return True


def as_frames(values: Array, discrete: bool | None = None) -> Array:
    """(T, p) values in the type in which a run holds frames: int32 for units, else float32 or float64.

    Unless `discrete` says whether they are units, `are_units` does.
    """
    if discrete is None:
        discrete = are_units([values])
    if not discrete:
        if values.dtype == np.float32:
            return values
        return values.astype(np.float64, casting="same_kind", copy=False)
    with np.errstate(invalid="ignore"):
        units = values.astype(np.int32, copy=False)
    if units.min(initial=0) < 0 or not np.array_equal(units, values):
        raise ValueError("units must be whole numbers from 0 to 2,147,483,647")
    return units


def _concatenate(sequences: "Sequence[Array] | Array") -> tuple[Array, Array]:
    """All frames as one (frames, p) array, and the (n,) lengths of the sequences."""
    if isinstance(sequences, np.ndarray) and sequences.ndim == 3:
        count, length, width = sequences.shape
        return sequences.reshape(count * length, width), np.full(count, length)
    arrays = [array[:, None] if array.ndim == 1 else array for array in map(np.asarray, sequences)]
    values = np.concatenate(arrays) if arrays else np.empty((0, 1))
    if values.ndim != 2:
        raise ValueError(values.shape)
    return values, np.array([len(array) for array in arrays], np.int64)


class Sequences(Sequence[Array]):
    """A list of (T, p) arrays, packed so that a kernel can take them all at once.

    Sequence i is `values[offsets[i]:offsets[i + 1]]`. `values` is C-contiguous: float32 or float64, or
    int32 for discrete units, with one stream a column.
    Treat it as read-only: other components see the same array. `names`, if known, are for messages.
    """

    def __init__(self, values: Array, offsets: Array, names: Sequence[str] = ()) -> None:
        self.values = values
        self.offsets = offsets
        self.names = names

    @classmethod
    def pack(cls, sequences: "Sequence[Array] | Array", *, discrete: bool = False) -> Self:
        """Pack (T, p) arrays or one (n, T, p) array. A one-dimensional sequence counts as (T, 1).

        int32 arrays hold units, as they do in a run. Other integers do so only with `discrete`.
        """
        if isinstance(sequences, cls):
            return sequences
        try:
            values, lengths = _concatenate(sequences)
            if discrete:
                values = np.ascontiguousarray(values, np.int32)
            elif values.dtype not in (np.float32, np.int32):
                values = np.ascontiguousarray(values, np.float64)
            return cls(np.ascontiguousarray(values), offsets_of(lengths))
        except (TypeError, ValueError) as error:
            raise InputError(
                "Instances must be (frames, dimensions) arrays of numbers, all of one width."
            ) from error

    @property
    def lengths(self) -> Array:
        """(n,): how many frames each sequence has."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def width(self) -> int:
        """p: how many dimensions, or streams of units, a frame has."""
        return int(self.values.shape[1])

    @property
    def discrete(self) -> bool:
        """True if frames are units: categories, whose numbers mean nothing."""
        return self.values.dtype.kind == "i"

    @property
    def units_across_streams(self) -> Array:
        """Discrete `values`, renumbered so that no two streams have a number in common."""
        numbers: Array = self.values.astype(np.int64) * self.width + np.arange(self.width)
        return numbers

    def take(self, indices: Array) -> "Sequences":
        """A copy of the sequences at these indices, in this order."""
        lengths = self.lengths[indices]
        return Sequences(self.values[run_indices(self.offsets[indices], lengths)], offsets_of(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Array]:
        return (self.values[start:end] for start, end in pairwise(self.offsets.tolist()))

    @overload
    def __getitem__(self, index: int) -> Array: ...
    @overload
    def __getitem__(self, index: slice) -> "Sequences": ...
    def __getitem__(self, index: int | slice) -> "Array | Sequences":
        if isinstance(index, slice):
            return self.take(np.arange(len(self))[index])
        index = range(len(self))[index]  # as in a list: from the end if negative, and IndexError beyond it
        return self.values[self.offsets[index] : self.offsets[index + 1]]


class SequenceSource(Protocol):
    """Every instance's frames, which may lie on disk: take a few at a time. `Sequences` is one."""

    @property
    def lengths(self) -> Array:
        """(n,): how many frames each instance has."""

    @property
    def width(self) -> int:
        """How many dimensions, or streams of units, a frame has."""

    @property
    def discrete(self) -> bool:
        """True if frames are units."""

    def take(self, indices: Array) -> Sequences:
        """The frames of the instances at these indices, in this order, in memory."""
