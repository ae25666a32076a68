"""What abx and ap share: angular dtw between the instances that may be compared."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import featqual
from featqual import Array, Trial, option
from featqual_pairs.dtw import Dtw

ANGULAR_DTW = Dtw(distance="angular")


@dataclass(frozen=True)
class AngularMetric(featqual.CorpusMetric):
    """A metric of the whole sample, from the angular dtw between its instances."""

    reads = "both"
    is_share = True
    depends_on_scale = True
    same_item: bool = option(True, "also compare two instances of one item (prompt)", kw_only=True)

    def score(self, trial: Trial) -> float:
        return self.estimate(trial).value

    @abstractmethod
    def estimate(self, trial: Trial) -> featqual.Score: ...

    def comparable(self, trial: Trial, *, across_speakers: bool) -> Callable[[Array, Array], Array]:
        """A function from row and column instances to a mask of the pairs that count."""
        must_differ = [trial.origins] if self.same_item else [trial.origins, trial.items]
        must_differ = [codes for codes in must_differ if (codes >= 0).any()]  # -1 is unknown

        def mask(rows: Array, columns: Array) -> Array:
            allowed: Array = rows[:, None] != columns
            if across_speakers:
                allowed &= trial.speakers[rows, None] != trial.speakers[columns]
            for codes in must_differ:
                allowed &= (codes[rows, None] != codes[columns]) | (codes[columns] < 0)
            return allowed

        return mask
