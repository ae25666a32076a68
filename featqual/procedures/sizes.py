"""`tune --max-size`: a front end's size, from its frames of one instance, before it is scored."""

import math
from contextlib import closing
from dataclasses import replace

import numpy as np

from featqual.cache.keys import Keys
from featqual.cache.spool import Spool
from featqual.components.chain import CLEAN
from featqual.components.errors import InputError
from featqual.components.frontend import FrontEnd, FrontEndPart, Processing
from featqual.corpus.sample import Sample
from featqual.extraction.features import Extraction, Wanted
from featqual.procedures.workspace import Workspace
from featqual.registry import Registry, resolve
from featqual.statistics.values import size_of


class Budget:
    """Tells which entries of `--features` give at most `max_size` values a second. None allows all."""

    def __init__(
        self, max_size: float | None, sample: Sample, registry: Registry, workspace: Workspace
    ) -> None:
        self.max_size = max_size
        self._registry = registry
        self._workspace = replace(workspace, keys=Keys(enabled=False))
        by_duration = np.argsort(sample.instances.numbers("duration"), kind="stable")
        self._typical = sample.subsample(by_duration[[len(by_duration) // 2]])
        self._sizes: dict[str, float] = {}

    def allows(self, entry: str) -> bool:
        """False if it is too large. One whose size cannot be found is left for the search to judge."""
        if self.max_size is None:
            return True
        if entry not in self._sizes:
            try:
                (named,) = resolve("features", entry, self._registry)
                self._sizes[entry] = self._size(named.component)
            except InputError:
                self._sizes[entry] = math.nan
        return math.isnan(self._sizes[entry]) or self._sizes[entry] <= self.max_size

    def refusal(self) -> InputError:
        """For a search in which every proposal was too large."""
        smallest = min(self._sizes, key=lambda entry: self._sizes[entry])
        return InputError(
            f"No front end that was tried fits --max-size {self.max_size:g}. The smallest, {smallest}, gives "
            f"{self._sizes[smallest]:g} values a second. Raise it, or search lower orders or longer hops."
        )

    def _size(self, front_end: FrontEnd) -> float:
        sample = self._typical
        # Without `cmvn` and `kmeans`, nothing needs more audio than the instance's.
        parts = [
            FrontEndPart(part.system, Processing(part.processing.deltas, "none")) for part in front_end.parts
        ]
        unfitted = FrontEnd(tuple(parts)).prepare(list(sample.recordings.values()))
        wanted = Wanted(unfitted, CLEAN, "sample", CLEAN)
        with closing(Spool()) as spool:
            collector = replace(self._workspace, spool=spool).collector(sample.seed)
            extraction = Extraction(sample, sample, collector, None)
            extraction.load([wanted])
            _, frames = extraction.frames(wanted)
            return size_of(1 if front_end.kmeans else frames.width, extraction.frame_rate(wanted))
