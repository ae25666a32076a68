"""The dynamic time warping classifier."""

from dataclasses import dataclass
from typing import Literal

import featqual
from featqual import Array, option
from featqual_pairs.frames import FramePairs
from featqual_pairs.quantity import Quantity


class CallableName(str):
    """The text of dtw's option `distance`, which can also be called.

    Every distance classifier has a method `distance(a, b)`, and the option's value hides it on the instance.
    """

    owner: featqual.DistanceClassifier

    def __call__(self, a: Array, b: Array) -> float:
        return float(type(self.owner).distance(self.owner, a, b))


@dataclass(frozen=True)
class Dtw(FramePairs, featqual.DistanceClassifier):
    """Dynamic time warping: the mean frame distance along the cheapest alignment."""

    name = "dtw"
    reads = "both"
    distance: Literal["euclidean", "angular"] = option("euclidean", "distance between two frames")  # type: ignore[assignment]
    band: Literal["none", "sakoe", "itakura"] = option("none", "how far a path may stray from the diagonal")
    radius: float = option(0.1, "of band=sakoe, as a share of the longer instance", minimum=0, maximum=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.band != "sakoe" and self.radius != Dtw.radius:
            raise featqual.InputError("radius applies only to Sakoe and Chiba's band. Add :band=sakoe.")
        distance = CallableName(self.distance)
        distance.owner = self
        object.__setattr__(self, "distance", distance)

    @property
    def quantity(self) -> Quantity:
        return Quantity("dtw", str(self.distance), self.band, self.radius)


# Set only now that the dataclass has read the option's default. A subclass can override it, and call it.
Dtw.distance = FramePairs.one_pair  # type: ignore[assignment]
