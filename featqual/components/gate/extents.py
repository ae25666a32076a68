"""The few numbers by which a recording's frames are judged."""

from typing import NamedTuple

import numpy as np

from featqual.components.arrays import Array


class Extent(NamedTuple):
    """How one recording's frames lie in its audio. Times are in seconds from the audio's start."""

    seconds: float
    """The audio's length; infinite where there is none."""
    length: int
    unfilled: int
    """The length without a run of equal frames at the end; at least 1."""
    width: int
    discrete: bool
    first: float
    last: float
    step: float
    """The median time between frames; 0 if nothing tells."""
    even: bool
    """True if all steps are alike, and the frames are meant to cover the audio."""
    from_hop: bool
    """True if a hop gave the times."""
    labelled: float = 0.0
    """With no audio, where the last label ends; 0 if that is unknown."""


def extent_of(values: Array, times: Array, hop: float | None, seconds: float) -> Extent:
    """The extent of (T, p) values with their (T,) times, which `hop` gave unless it is None."""
    length, width = values.shape
    first, last = float(times[0]), float(times[-1])
    step = hop or (last - first) / max(length - 1, 1)
    even = hop is not None
    if hop is None and length > 2:
        steps = times[1:] - times[:-1]
        even = bool(steps.max() - steps.min() < step / 4)  # stored times may be rounded
        step = step if even else float(np.median(steps))
    discrete = values.dtype.kind == "i"
    unfilled = _unfilled_length(values)
    return Extent(seconds, length, unfilled, width, discrete, first, last, step, even, bool(hop))


def _unfilled_length(values: Array) -> int:
    if len(values) < 2 or values[-1].tobytes() != values[-2].tobytes():
        return len(values)
    return int(np.flatnonzero((values != values[-1]).any(axis=1)).max(initial=0)) + 1


def most_overrun(step: Array | float) -> Array | float:
    """Seconds by which centring and rounding may take frames past the audio's end."""
    return 0.03 + 3 * step


def most_shortfall(step: Array | float) -> Array | float:
    """Seconds of the audio that a window or a convolution may leave without frames."""
    return 0.07 + 5 * step
