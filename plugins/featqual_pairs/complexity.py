"""The five measures of Lileikytė and Telksnys (2012), on the frames of two instances."""

from dataclasses import dataclass
from typing import ClassVar

import featqual
from featqual_pairs.frames import FramePairs


@dataclass(frozen=True)
class Complexity(FramePairs, featqual.PairMetric):
    """A Q measure, which takes real-valued frames only."""

    higher_is_better: ClassVar[bool] = False
    needs_several_frames = True
    score = FramePairs.one_pair

    def objection(self, discrete: bool) -> str | None:
        if discrete:
            return f"{self.name} measures how near frames lie, and units are only alike or not"
        return None


@dataclass(frozen=True)
class Q1(Complexity):
    """Feature efficiency: the largest share of frames that one dimension puts outside the overlap."""

    name = "q1"
    is_share = True
    higher_is_better = True
    depends_on_scale = False


@dataclass(frozen=True)
class Q2(Complexity):
    """Length of the class boundary: the share of frames where the minimum spanning tree changes sides."""

    name = "q2"
    is_share = True


@dataclass(frozen=True)
class Q3(Complexity):
    """Distance to the nearest frame of the own instance, over distance to the nearest of the other."""

    name = "q3"
    may_be_undefined = True


@dataclass(frozen=True)
class Q4(Complexity):
    """Overstep boundary: the share of frames inside the other instance's sphere."""

    name = "q4"
    is_share = True


@dataclass(frozen=True)
class Q5(Complexity):
    """Thickness of manifolds: clusters per frame, at the distance where the two instances first touch."""

    name = "q5"
    is_share = True
