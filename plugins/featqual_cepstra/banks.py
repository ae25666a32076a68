"""Filter banks: weights over the frequencies of an FFT's bins, one row for each band.

`bins`, `low`, `high` and `edges` are in Hz.
"""

import math

import numpy as np

from featqual import Array


def mel_points(low: float, high: float, count: int) -> Array:
    """`count` frequencies from `low` to `high`, evenly spaced on HTK's mel scale."""
    points: Array = np.geomspace(low + 700, high + 700, count) - 700
    return points


def triangles(edges: Array, bins: Array) -> Array:
    """Unit-height triangles, each reaching from one neighbour's peak to the other's."""
    return np.array([np.interp(bins, edges[band : band + 3], [0, 1, 0]) for band in range(len(edges) - 2)])


def gammatones(low: float, high: float, count: int, bins: Array) -> Array:
    """Power responses of fourth-order gammatones, evenly spaced in Glasberg and Moore's ERB number."""
    corner = 1000 / 4.37
    centres = np.geomspace(low + corner, high + corner, count + 1)[:-1, None] - corner
    widths = 1.019 * 24.7 * (1 + centres / corner)
    weights: Array = (1 + ((bins - centres) / widths) ** 2) ** -4
    return weights


def bark(frequency: Array | float) -> Array:
    """Hz in Bark, by Hermansky's formula."""
    return np.asarray(6 * np.arcsinh(frequency / 600))


def bark_centres(rate: int) -> Array:
    """The centres of PLP's critical bands, in Bark: about one apart, from 0 to half the sample rate."""
    top = float(bark(rate / 2))
    return np.linspace(0, top, math.ceil(top) + 1)


def critical_bands(centres: Array, bins: Array) -> Array:
    """PLP's trapezoids, for `sparse_sums`: a row for each lower skirt, then each upper skirt, then each band.

    A skirt reaches every bin on its side, but is exponential. So it is its neighbour's skirt, scaled, plus
    the few bins between them, and the work grows with the bins alone.
    """
    count = len(centres)
    spacing = centres[1]
    offsets = bark(bins) - centres[:, None]
    weights = 10 ** np.minimum(0, np.minimum(offsets + 0.5, -2.5 * (offsets - 0.5)))
    below, above = offsets < -0.5, offsets > 0.5
    # Lower skirts are built from the lowest band up, and upper ones from the highest band down.
    new_below = np.diff(below, axis=0, prepend=False)
    new_above = np.diff(above[::-1], axis=0, prepend=False)
    same_band = np.eye(count)
    row_before = np.eye(count, k=-1)
    nothing = np.zeros((count, count))
    # The columns are the bins, then the lower skirts, then the upper skirts.
    return np.block(
        [
            [np.where(new_below, weights, 0), row_before * 10**-spacing, nothing],
            [np.where(new_above, weights[::-1], 0), nothing, row_before * 10 ** (-2.5 * spacing)],
            [np.where(below | above, 0, weights), same_band, same_band[::-1]],
        ]
    )


def equal_loudness(centres: Array) -> Array:
    """The ear's sensitivity at these Bark values."""
    square = (600 * np.sinh(centres / 6)) ** 2
    weights: Array = (square / (square + 1.6e5)) ** 2 * (square + 1.44e6) / (square + 9.61e6)
    return weights


def dct(count: int, order: int) -> Array:
    """Rows 0 to `order` of the orthonormal DCT-II of `count` values."""
    cosines = np.cos(np.pi / count * np.outer(np.arange(order + 1), np.arange(count) + 0.5))
    basis: Array = cosines / np.linalg.norm(cosines, axis=1, keepdims=True)
    return basis


def inverse_fourier(count: int, order: int) -> Array:
    """Rows 0 to `order` of the inverse real FFT of `count` real values from 0 to Nyquist."""
    cosines = np.cos(np.pi / (count - 1) * np.outer(np.arange(order + 1), np.arange(count)))
    basis: Array = cosines / (count - 1)
    basis[:, [0, -1]] /= 2
    return basis
