"""A look at a front end's instances, for the report's scatter plot and its notes on the frames."""

import numpy as np

from featqual.cache.spool import batches
from featqual.components.arrays import Array, SequenceSource
from featqual.components.cmvn import moments, pooled
from featqual.components.normalisers import Normaliser

MOST_SHOWN = 500
MOST_SPANS, WIDEST_SPANS = 1024, 256
"""How many of the pooled frames are kept, and up to what width."""


def shown_instances(count: int, seed: int) -> Array:
    return np.sort(np.random.default_rng(seed).permutation(count)[:MOST_SHOWN])


def profile(source: SequenceSource, shown: Array, normaliser: Normaliser) -> dict[str, Array]:
    """`points` are the shown instances on two principal components, and `variances` the dimensions'.

    `longest` is the most frames that an instance has. `spans` are some of the instances' pooled frames, at
    the same places for every front end.
    """
    if source.discrete:
        return {
            "longest": np.array(source.lengths.max()),
            "spans": np.empty((0, 0)),
            "discrete": np.array(True),
            "streams": np.array(source.width),
            "points": np.full((len(shown), 2), np.nan, np.float32),
            "variances": np.empty(0),
        }
    vectors, each_batch = [], []
    for run in batches(source, shown):
        sequences = source.take(run)
        vectors.append(normaliser.transform(sequences).reshape(len(run), -1))
        each_batch.append(moments(sequences.values))
    flat = np.concatenate(vectors)
    spans = flat.reshape(-1, source.width)
    kept = np.unique(np.linspace(0, len(spans) - 1, MOST_SPANS).astype(int))
    return {
        "longest": np.array(source.lengths.max()),
        "spans": spans[kept] if source.width <= WIDEST_SPANS else np.empty((0, 0)),
        "discrete": np.array(False),
        "points": _principal_plane(flat.astype(np.float64)),
        "variances": pooled(np.array(each_batch))[1],
    }


def _principal_plane(vectors: Array) -> Array:
    centred = vectors - vectors.mean(axis=0)
    wide = centred.shape[1] > len(centred)
    spreads, axes = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    leading = axes[:, :-3:-1]
    points = leading * np.sqrt(spreads[:-3:-1].clip(0)) if wide else centred @ leading
    points *= np.where(points[0] < 0, -1, 1)  # an axis's sign is arbitrary
    return np.pad(points, ((0, 0), (0, 2 - points.shape[1]))).astype(np.float32)
