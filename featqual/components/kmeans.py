"""Lloyd's k-means, which turns frames into units."""

from dataclasses import dataclass

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError

ROUNDS = 12
FEWEST_FRAMES, FRAMES_PER_UNIT = 10_000, 40
CELLS_AT_ONCE = 1 << 21


def training_frames(available: int, count: int) -> Array:
    """The indices of the evenly spaced frames that `count` units are fitted on."""
    wanted = min(available, max(FEWEST_FRAMES, FRAMES_PER_UNIT * count))
    return np.arange(wanted) * available // wanted


@dataclass(frozen=True)
class Codebook:
    origin: Array
    """Frames are centred on it, so that an offset costs no precision."""
    centres: Array

    @classmethod
    def fit(cls, frames: Array, count: int, seed: int) -> "Codebook":
        from scipy.sparse import csr_array

        origin = frames.mean(axis=0, dtype=np.float64).astype(frames.dtype)
        frames, random = (frames - origin).astype(np.float32, copy=False), np.random.default_rng(seed)
        # Equal frames, as in digital silence, would start as centres that never part.
        marks = np.einsum("tp,p->t", frames, random.standard_normal(frames.shape[1], np.float32))
        distinct = np.sort(np.unique(marks, return_index=True)[1])
        if len(distinct) < count:
            raise InputError(f"kmeans={count} is more than the {len(distinct):,} distinct frames. Lower it.")
        centres, order = frames[random.choice(distinct, count, replace=False)], np.arange(len(frames))
        for _ in range(ROUNDS):
            units = _nearest(frames, centres)
            members = csr_array((np.ones(len(frames), np.float32), (units, order)), (count, len(frames)))
            sizes = np.bincount(units, minlength=count)[:, None]
            np.divide(members @ frames, sizes, out=centres, where=sizes > 0, casting="same_kind")
        return cls(origin, centres)

    def units(self, frames: Array) -> Array:
        """(T, p) -> (T, 1): each frame's nearest centre."""
        return _nearest((frames - self.origin).astype(np.float32, copy=False), self.centres)[:, None]


def _nearest(frames: Array, centres: Array) -> Array:
    halves, step = np.einsum("kp,kp->k", centres, centres) / 2, CELLS_AT_ONCE // len(centres)
    units = np.empty(len(frames), np.int32)
    for first in range(0, len(frames), step):
        closeness = frames[first : first + step] @ centres.T
        closeness -= halves
        units[first : first + step] = closeness.argmax(axis=1)
    return units
