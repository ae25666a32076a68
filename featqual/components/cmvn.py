"""Means and variances of frames, gathered a recording at a time."""

import numpy as np

from featqual.components.arrays import Array


def moments(values: Array, part: int = 0) -> Array:
    """(4, p): each column's count, mean and variance, and which part of the front end it belongs to."""
    result = np.zeros((4, values.shape[1]))
    counts, means, variances, parts = result  # views of its rows
    counts[:] = len(values)
    parts[:] = part
    if len(values):
        centred = values.astype(np.float64)
        means[:] = centred.sum(axis=0) / len(values)
        centred -= means
        variances[:] = np.einsum("tp,tp->p", centred, centred) / len(values)
    return result


def combine_moments(by_recording: Array) -> Array:
    """(3, p): each column's mean, variance and part, from (recordings, 4, p) moments.

    A variance that is only rounding is 0.
    """
    counts, means, variances, parts = by_recording.transpose(1, 0, 2)
    mean = np.average(means, axis=0, weights=counts)
    variance = np.average(variances + (means - mean) ** 2, axis=0, weights=counts)
    varies = np.sqrt(variance) > 1e-12 * np.abs(mean)
    return np.array([mean, np.where(varies, variance, 0), parts[0]])


def unit_scale(variance: Array) -> Array:
    """The factor that gives each column unit variance; 0 for a constant column."""
    scale: Array = np.divide(1, np.sqrt(variance), out=np.zeros_like(variance), where=variance > 0)
    return scale


def standardised(values: Array, shift_and_scale: Array) -> Array:
    """(T, p) values less the shift and times the scale, which are (2, p). They keep their type."""
    shift, scale = shift_and_scale
    result: Array = ((values - shift) * scale).astype(values.dtype, copy=False)
    return result
