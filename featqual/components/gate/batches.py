"""Judges the arrays that `score` is given. They have no durations, so only the arrays can show padding."""

from typing import Any

import numpy as np

from featqual.components.arrays import Array, Sequences, are_units, as_array, as_frames, offsets_of
from featqual.components.errors import InputError
from featqual.components.gate.arrays import as_rows
from featqual.components.wording import counted


def checked_batch(
    name: str, given: Any, count: int, lengths: Any = None, units: bool | None = None
) -> tuple[Sequences, list[str]]:
    """The frames of `count` instances, packed and without padding, and notes on how they were read."""
    arrays = _instances(name, given, count, may_be_vectors=lengths is None, units=units)
    held = np.array([len(array) for array in arrays])
    one_length = count > 1 and np.ptp(held) == 0 and held[0] > 1
    if lengths is not None:
        kept = _checked_lengths(name, lengths, held)
    elif one_length:
        kept = _lengths_before_padding(name, arrays, units)
    else:
        kept = held
    notes = []
    if one_length:
        widths = _widths_before_padding(arrays)
        if widths is not None and np.array_equal(kept, held if lengths is None else widths):
            raise InputError(
                f"{name} is padded along its last axis, so its shape {arrays[0].shape} looks like "
                "(dimensions, frames). Put time first; or if it is first, give lengths=."
            )
        shape = f"{counted(int(held[0]), 'frame')} of {counted(arrays[0].shape[1], 'dimension')}"
        notes.append(f"Each instance of {name} was read as {shape}, from the shape {arrays[0].shape}.")
    if (kept < held).any():
        frames, instances = int((held - kept).sum()), int(np.count_nonzero(kept < held))
        cut = f"Padding was cut from {name}: {counted(frames, 'frame')} of {counted(instances, 'instance')}"
        notes.append(f"{cut}. lengths= overrides that." if lengths is None else f"{cut}, as lengths says.")
    return _pack(name, [array[:length] for array, length in zip(arrays, kept, strict=True)], units), notes


def _instances(name: str, given: Any, count: int, *, may_be_vectors: bool, units: bool | None) -> list[Array]:
    """One (T, p) array of numbers for each instance, all of one width."""
    if hasattr(given, "columns"):  # a DataFrame would give its headings
        table = given.to_numpy()
        holds_arrays = table.shape[1] == 1 and table.dtype == object
        given = table[:, 0] if holds_arrays else table[:, None]
    try:
        arrays = [as_array(sequence) for sequence in given]
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold one (frames, dimensions) array for each instance.") from error
    if len(arrays) != count:
        raise InputError(f"{name} has {len(arrays):,} sequences for {count:,} labels. Give one for each.")
    if may_be_vectors and _are_vectors(arrays, units):
        arrays = [vector[np.newaxis] for vector in arrays]
    instances = [as_rows(array) for array in arrays]
    for row, array in enumerate(instances):
        if array.ndim != 2 or not array.size or array.dtype.kind not in "biuf":
            raise InputError(
                f"{name}[{row}] has the shape {array.shape} of {array.dtype}. Give (frames, width) numbers."
            )
        if array.shape[1] != instances[0].shape[1]:
            raise InputError(
                f"{name}[{row}] has the shape {arrays[row].shape}, and {name}[0] {arrays[0].shape}. "
                "Put time first."
            )
    return instances


def _are_vectors(arrays: list[Array], units: bool | None) -> bool:
    """True if each instance is one vector of real numbers, as in the rows of an (n, p) array."""
    if len({array.shape for array in arrays}) != 1 or arrays[0].ndim != 1:
        return False
    return arrays[0].dtype.kind == "f" if units is None else not units


def _checked_lengths(name: str, given: Any, held: Array) -> Array:
    try:
        lengths = np.array([as_array(length) for length in given], np.float64)
    except (TypeError, ValueError):
        lengths = np.empty(0)
    if lengths.shape != held.shape:
        raise InputError(f"lengths must be {len(held):,} numbers, one for each instance of {name}.")
    if (lengths != np.rint(lengths)).any() or lengths.min() < 1 or lengths.max() == 1 < held.max():
        raise InputError(f"The lengths of {name} must count frames: whole numbers from 1 up, not shares.")
    if (lengths > held).any():
        row = np.argmax(lengths > held)
        raise InputError(
            f"lengths[{row}] is {lengths[row]:,.0f}, but {name}[{row}] has only {held[row]:,} frames. "
            "Put time first, and count lengths in these frames. lengths may be a mapping by name."
        )
    return lengths.astype(np.int64)


def _lengths_before_padding(name: str, arrays: list[Array], units: bool | None) -> Array:
    """Of arrays of one shape: the lengths without the frames at the end that hold only the batch's filler."""
    length, width = arrays[0].shape
    whole = np.full(len(arrays), length)
    filler = _filler(np.array([array[-1] for array in arrays]))
    if filler is None:
        return whole
    lengths = np.array([_length_before(filler, array) for array in arrays])
    lengths[lengths == 0] = length
    if arrays[0].dtype.kind == "f" and not units:
        return lengths if width > 1 else whole
    if units is None:
        units = are_units([array[:length] for array, length in zip(arrays, lengths, strict=True)])
    # A unit may repeat to the end, but no unit is negative, and other whole numbers seldom fill a frame.
    is_padded = filler < 0 if units else (width > 1 and len(set(lengths.tolist())) > 3)
    if is_padded:
        kind = "units" if units else "whole numbers"
        raise InputError(f"{name} looks like {kind} that are padded with {filler:g}. Give lengths=.")
    return whole


def _filler(last_frames: Array) -> float | None:
    """The one number that fills the last frame of some instances. None if there is none, or several."""
    is_filled = (last_frames == last_frames[:, :1]).all(axis=1) | np.isnan(last_frames).all(axis=1)
    numbers = np.unique(last_frames[is_filled, 0])
    if last_frames.shape[1] == 1:  # every frame is one number, and only one that is no unit stands out
        numbers = numbers[numbers < 0]
    return float(numbers[0]) if len(numbers) == 1 else None


def _holds_more(filler: float, array: Array) -> Array:
    """Which rows hold anything but the filler."""
    return np.asarray((~np.isnan(array) if np.isnan(filler) else array != filler).any(axis=1))


def _length_before(filler: float, array: Array) -> int:
    return int(np.flatnonzero(_holds_more(filler, array)).max(initial=-1)) + 1


def _widths_before_padding(arrays: list[Array]) -> Array | None:
    """Of arrays that are padded along their second axis, which shows that time is there. Else None."""
    filler = _filler(np.array([array[:, -1] for array in arrays]))
    if filler is None or arrays[0].dtype.kind != "f":
        return None
    widths = np.array([_length_before(filler, array.T) for array in arrays])
    # Sparse features have empty columns too, but anywhere.
    used = np.array([np.count_nonzero(_holds_more(filler, array.T)) for array in arrays])
    return widths if np.array_equal(widths, used) and len(set(widths.tolist())) > 3 else None


def _pack(name: str, arrays: list[Array], units: bool | None) -> Sequences:
    for row, array in enumerate(arrays):
        if not np.isfinite(array).all():
            raise InputError(f"{name}[{row}] holds NaN or infinity.")
    # As in a run, an instance has at least two frames.
    arrays = [array.repeat(2, axis=0) if len(array) == 1 else array for array in arrays]
    try:
        values = as_frames(np.concatenate(arrays), units)
    except ValueError as error:
        raise InputError(f"{name}: {str(error).rstrip('.')}.") from error
    return Sequences(np.ascontiguousarray(values), offsets_of(np.array([len(array) for array in arrays])))
