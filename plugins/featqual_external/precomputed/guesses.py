"""What only many files together can tell: the axes of their arrays, their header, and their unit of time."""

from collections.abc import Callable, Iterable
from typing import Literal

import numpy as np

from featqual import Array, InputError
from featqual_external.precomputed.lookup import Stretch
from featqual_external.precomputed.stored import Stored

Layout = Literal["rows", "columns", "one"]
TimeUnit = Literal["s", "ms", "samples", "frames"]
Seen = dict[Stretch, Stored]
MOST_LAYERS = 64
EDGE_FRAMES = 4
"""So many frames may be lost to a window, or added by centring."""


def without_batches(values: Array) -> Array:
    """Without the axis of a batch of one, which may also stand behind that of the layers."""
    while values.ndim > 2 and len(values) == 1:
        values = values[0]
    return values[:, 0] if values.ndim == 4 and values.shape[1] == 1 else values


def guess_layer_axis(seen: Seen, hop: float) -> int:
    """The first, unless that is time."""
    stacks = {stretch: without_batches(stored.values) for stretch, stored in seen.items()}
    stacks = {stretch: stack for stretch, stack in stacks.items() if stack.ndim == 3}
    if not stacks:
        return 0
    shapes = np.array([stack.shape for stack in stacks.values()])
    frames = np.array([[stretch.seconds / hop] for stretch in stacks])
    is_time = (np.abs(frames - shapes) <= EDGE_FRAMES).all(axis=0)
    first, second, third = shapes[0]
    if not (np.ptp(shapes[:, 0]) or first > MOST_LAYERS or (is_time[0] and not is_time[1:].any())):
        return 0
    return 2 if second > MOST_LAYERS >= third else 1


def guess_header(seen: Seen) -> bool:
    """Whether a first row that counts the columns is pandas' header, as it is if every file has one."""
    if not all(stored.may_have_header for stored in seen.values()):
        return False
    starts_with_zeros = [not stored.values[:2].any() for stored in seen.values()]
    if np.mean(starts_with_zeros) > 0.5:
        raise InputError(
            f"{next(iter(seen)).location} and the other files start with 0, which may be pandas' header or a "
            "frame. Add :header=true or :header=false."
        )
    return True


def may_lack_repeats(units: list[Array]) -> bool:
    """Whether these are single streams in which each unit differs from the last, as after deduplication."""
    return all(each.shape[1] == 1 and np.diff(each, axis=0).all() for each in units)


def other_units(seen: Seen) -> list[TimeUnit]:
    """The units that times may be in, if seconds cannot be meant. The gate then tells which fits."""
    clocks = {
        stretch: np.ravel(next(iter(stored.clock.values())))
        for stretch, stored in seen.items()
        if stored.clock and not stored.time_unit
    }
    clocks = {
        stretch: times for stretch, times in clocks.items() if len(times) > 1 and times.dtype.kind in "fiu"
    }
    steps = np.concatenate([np.empty(0), *map(np.diff, clocks.values())])
    if not len(steps) or not np.median(steps) >= 1:
        return []
    if all(times[-1] <= stretch.seconds + np.median(steps) < np.inf for stretch, times in clocks.items()):
        return []
    if (steps == 1).all():
        return ["frames"]
    if all(np.isinf(stretch.seconds) for stretch in clocks):
        raise InputError(
            f"The times in {next(iter(clocks)).location} step by {np.median(steps):g}, and there is no "
            "audio to tell their unit. Add :time_unit=ms, or s, or the seconds in one unit."
        )
    return ["ms", "samples"]


def guess_layout(
    seen: Seen, hops: Iterable[float], could_be_frames: Callable[[], bool], where: str
) -> Layout:
    """The option `frames`: whether a line is one vector or many frames. `hops` are the likely ones."""
    shapes = {stored.values.shape for stored in seen.values()}
    has_floats = any(stored.values.dtype.kind == "f" for stored in seen.values())
    seconds = np.array([stretch.seconds for stretch in seen])
    shape = min(shapes)
    fits = [(np.abs(seconds / hop - shape[-1]) <= EDGE_FRAMES).all() for hop in hops]
    if all(len(each) == 2 and each[0] == 1 for each in shapes):  # each file holds a single row
        if len(shapes) > 1 or (not has_floats and could_be_frames()):
            return "columns"
        if has_floats or not np.isfinite(seconds).all() or np.ptp(seconds) > 0.05:
            return "one"
        raise _vector_or_frames(where, shape[-1], "columns")
    if len(shapes) > 1 or len(shape) > 1 or any(stored.clock for stored in seen.values()) or not has_floats:
        return "rows"
    # Each file holds a line of floats, and all are equally long.
    if fits[0]:
        return "rows"
    if any(fits) or (np.isfinite(seconds).all() and could_be_frames()):
        raise _vector_or_frames(where, shape[-1], "rows")
    return "one"


def _vector_or_frames(where: str, count: int, layout: Layout) -> InputError:
    return InputError(
        f"Each file in {where} holds {count} numbers, which could be one vector or a number "
        f"for each frame. Add :frames=one, or :frames={layout} and the true hop."
    )
