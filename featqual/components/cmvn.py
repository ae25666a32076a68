"""Means and variances of frames, gathered a recording at a time."""

import numpy as np

from featqual.components.arrays import Array


def moments(values: Array, part: int = 0) -> Array:
    """(4, p): each column's count, mean and variance, and which part of the front end it belongs to."""
    found = np.zeros((4, values.shape[1]))
    found[0], found[3] = len(values), part
    if len(values):
        centred = values.astype(np.float64)
        found[1] = centred.sum(axis=0) / len(values)
        centred -= found[1]
        found[2] = np.einsum("tp,tp->p", centred, centred) / len(values)
    return found


def pooled(each: Array) -> Array:
    """(3, p): each column's mean, variance and part, from (recordings, 4, p) moments.

    A variance that is only rounding is 0.
    """
    counts, means, variances, parts = each.transpose(1, 0, 2)
    mean = np.average(means, axis=0, weights=counts)
    variance = np.average(variances + (means - mean) ** 2, axis=0, weights=counts)
    return np.array([mean, np.where(np.sqrt(variance) > 1e-12 * np.abs(mean), variance, 0), parts[0]])


def unit_scale(variance: Array) -> Array:
    """What gives unit variance, and turns a constant into 0."""
    scale: Array = np.divide(1, np.sqrt(variance), out=np.zeros_like(variance), where=variance > 0)
    return scale
