"""What one array of frames must be, wherever it comes from."""

from typing import Any

import numpy as np

from featqual.components.arrays import Array, as_array


def as_rows(given: Any) -> Array:
    """An array or a tensor as (T, p). It may be a batch of one, or have one number for each frame."""
    values = as_array(given)
    while values.ndim > 2 and len(values) == 1:
        values = values[0]
    return values[:, None] if values.ndim == 1 else values


def frames_flaw(values: Array, times: Array) -> str | None:
    """What is wrong with one recording's frames, worded for "mfcc returned … for a.wav", or None."""
    if values.ndim != 2 or values.shape[1] == 0 or times.shape != values.shape[:1]:
        return f"the wrong shape, values {values.shape} and times {times.shape} in place of (T, p) and (T,),"
    if len(values) == 0:
        return "no frame"
    if not np.isfinite(values).all():
        return f"NaN or infinity at {times[np.isfinite(values).all(axis=1).argmin()]:.3f} s"
    if not (times[1:] > times[:-1]).all():
        return "frame times that do not increase"
    return None
