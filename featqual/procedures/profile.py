"""A look at a front end's instances: their first two principal components, and each dimension's variance."""

import numpy as np

from featqual.cache.spool import batches
from featqual.components.arrays import Array, SequenceSource
from featqual.components.cmvn import moments, pooled
from featqual.components.normalisers import Normaliser

MOST_SHOWN = 500
DOMINANT_SHARE = 0.9


def shown_instances(count: int, seed: int) -> Array:
    return np.sort(np.random.default_rng(seed).permutation(count)[:MOST_SHOWN])


def profile(source: SequenceSource, shown: Array, pool: Normaliser) -> dict[str, Array]:
    if source.discrete:
        return {
            "discrete": np.array(True),
            "streams": np.array(source.width),
            "points": np.full((len(shown), 2), np.nan, np.float32),
            "variances": np.empty(0),
        }
    vectors, each_batch = [], []
    for run in batches(source, shown):
        sequences = source.take(run)
        vectors.append(pool.transform(sequences).reshape(len(run), -1))
        each_batch.append(moments(sequences.values))
    points = _principal_plane(np.concatenate(vectors, dtype=np.float64))
    return {"discrete": np.array(False), "points": points, "variances": pooled(np.array(each_batch))[1]}


def dominance(label: str, variances: Array) -> str | None:
    """A note if distances rest on one dimension."""
    if len(variances) < 2 or variances.max() <= DOMINANT_SHARE * variances.sum():
        return None
    return (
        f"{label}: dimension {variances.argmax() + 1} of {len(variances)} holds "
        f"{100 * variances.max() / variances.sum():.0f} % of the variance, "
        "so distances rest on it almost alone; "
        "cmvn=corpus evens the scales."
    )


def _principal_plane(vectors: Array) -> Array:
    centred = vectors - vectors.mean(axis=0)
    wide = centred.shape[1] > len(centred)
    spreads, axes = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    leading = axes[:, :-3:-1]
    points = leading * np.sqrt(spreads[:-3:-1].clip(0)) if wide else centred @ leading
    points *= np.where(points[0] < 0, -1, 1)  # an axis's sign is arbitrary
    return np.pad(points, ((0, 0), (0, 2 - points.shape[1]))).astype(np.float32)
