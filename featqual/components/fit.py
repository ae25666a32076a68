"""What a front end learns from the training audio."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from featqual.components.arrays import Array
from featqual.components.cmvn import standardised
from featqual.components.kmeans import Codebook


@dataclass(frozen=True)
class Fit:
    """All that was fitted of one front end, as plain arrays. `Fit()` leaves frames as they are."""

    shift_and_scale: Array | None = None
    """(2, p) of `cmvn=corpus` and `cmvn=scale`; 0 and 1 for the columns of any other part."""
    codebook: Codebook | None = None
    """Of `kmeans`."""

    def apply(self, values: Array) -> Array:
        """(T, p) values, shifted and scaled; with a codebook, then turned into (T, 1) units."""
        if self.shift_and_scale is not None:
            values = standardised(values, self.shift_and_scale)
        return self.codebook.units(values) if self.codebook else values

    def to_arrays(self) -> dict[str, Array]:
        """Its arrays by name. Those that it lacks are empty."""
        absent = np.empty(0, np.float32)
        return {
            "shift_and_scale": absent if self.shift_and_scale is None else self.shift_and_scale,
            "origin": self.codebook.origin if self.codebook else absent,
            "centres": self.codebook.centres if self.codebook else absent,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Fit":
        """The inverse of `to_arrays`. The arrays may have been flattened."""
        shift_and_scale, origin, centres = arrays["shift_and_scale"], arrays["origin"], arrays["centres"]
        return cls(
            shift_and_scale.reshape(2, -1) if shift_and_scale.size else None,
            Codebook(origin, centres.reshape(-1, len(origin))) if centres.size else None,
        )
