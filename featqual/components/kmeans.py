"""Lloyd's k-means, which turns frames into units."""

from dataclasses import dataclass

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError

ROUNDS = 12
FEWEST_FRAMES = 10_000
FRAMES_PER_UNIT = 40
DISTANCES_AT_ONCE = 1 << 21


def training_frames(available: int, count: int) -> Array:
    """The indices of the evenly spaced frames that `count` units are fitted on."""
    taken = min(available, max(FEWEST_FRAMES, FRAMES_PER_UNIT * count))
    return np.arange(taken) * available // taken


@dataclass(frozen=True)
class Codebook:
    """The centres of k-means, one for each unit."""

    origin: Array
    """(p,) the training frames' mean. Frames are centred on it, so that an offset costs no precision."""
    centres: Array
    """(units, p), measured from `origin`."""

    @classmethod
    def fit(cls, frames: Array, count: int, seed: int) -> "Codebook":
        """`count` centres for (T, p) frames, starting from distinct frames that are drawn with `seed`."""
        from scipy.sparse import csr_array

        origin = frames.mean(axis=0, dtype=np.float64).astype(frames.dtype)
        frames = (frames - origin).astype(np.float32, copy=False)
        random = np.random.default_rng(seed)
        # Equal frames, as in digital silence, would start as centres that never part.
        # A random projection finds them more cheaply than comparing whole frames, and orders them by value.
        projections = np.einsum("tp,p->t", frames, random.standard_normal(frames.shape[1], np.float32))
        distinct = np.unique(projections, return_index=True)[1]
        if len(distinct) < count:
            raise InputError(f"kmeans={count} is more than the {len(distinct):,} distinct frames. Lower it.")
        centres = frames[random.choice(distinct, count, replace=False)]
        indices = np.arange(len(frames))
        for _ in range(ROUNDS):
            units = _nearest(frames, centres)
            members = csr_array((np.ones(len(frames), np.float32), (units, indices)), (count, len(frames)))
            sizes = np.bincount(units, minlength=count)[:, None]
            np.divide(members @ frames, sizes, out=centres, where=sizes > 0, casting="same_kind")
        return cls(origin.astype(np.float64), centres)

    def units(self, frames: Array) -> Array:
        """(T, p) -> (T, 1): each frame's nearest centre."""
        centred = frames - self.origin.astype(frames.dtype)
        return _nearest(centred.astype(np.float32, copy=False), self.centres)[:, None]


def _nearest(frames: Array, centres: Array) -> Array:
    # The centre c that is nearest to x has the greatest x·c - c·c / 2.
    half_squares = np.einsum("kp,kp->k", centres, centres) / 2
    step = DISTANCES_AT_ONCE // len(centres)
    units = np.empty(len(frames), np.int32)
    for first in range(0, len(frames), step):
        closeness = frames[first : first + step] @ centres.T
        closeness -= half_squares
        units[first : first + step] = closeness.argmax(axis=1)
    return units
