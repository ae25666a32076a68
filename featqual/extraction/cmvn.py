"""Mean and variance normalisation over a recording, a speaker or the corpus."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from featqual.components.arrays import Array, Sequences
from featqual.components.frontend import FrontEnd, standardiser
from featqual.components.table import Table


class Standardiser:
    """One front end's `cmvn` for one sample, from the moments of each of its recordings."""

    def __init__(self, front_end: FrontEnd, instances: Table, moments: Mapping[str, Array]) -> None:
        self._front_end = front_end
        self._moments = moments
        self._recordings, self._speakers = (instances.text(name).texts() for name in ("recording", "speaker"))
        self._spoken_in: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for speaker, recording in zip(self._speakers, self._recordings, strict=True):
            self._spoken_in[speaker][recording] = None
        self._known: dict[tuple[str, str | None], Array] = {}

    def apply(self, row: int, values: Array) -> Array:
        """Standardise frames from this instance's recording and speaker."""
        return self._front_end.standardise(values, lambda scope: self._affine(scope, row))

    def apply_to_batch(self, indices: Array, sequences: Sequences) -> Sequences:
        return Sequences.pack(list(map(self.apply, indices.tolist(), sequences)))

    def _affine(self, scope: str, row: int) -> Array:
        recording, speaker = self._recordings[row], self._speakers[row]
        group = scope, {"recording": recording, "speaker": speaker}.get(scope)
        if group not in self._known:
            pools = {"recording": [recording], "speaker": self._spoken_in[speaker]}
            recordings = pools.get(scope, self._moments)
            self._known[group] = standardiser(np.array([self._moments[name] for name in recordings]))
        return self._known[group]
