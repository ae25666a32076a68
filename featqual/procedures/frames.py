"""Stage 2, frames: what the front ends make of the instances."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from featqual.cache.keys import Key, combine, digest
from featqual.components.arrays import Array, SequenceSource
from featqual.components.chain import CLEAN, Chain
from featqual.components.fit import Fit
from featqual.components.measures import Cover
from featqual.components.table import Table
from featqual.extraction.features import Extraction, Wanted
from featqual.procedures.plan import Cell
from featqual.procedures.setup import Setup
from featqual.procedures.workspace import CacheLookup, Workspace
from featqual.scoring.design import GIVEN_SPLIT


class FrameSet(NamedTuple):
    """Names some frames: the features with this label, in this condition, of the rows that `cover` names."""

    features: str
    condition: Chain = CLEAN
    cover: Cover = "sample"
    training: Chain = CLEAN
    """The condition that training hears, in which a front end is fitted."""


def frame_sets_of(cell: Cell) -> tuple[FrameSet, FrameSet]:
    """The frames that a cell tests, and those that it tests them against."""
    cover = cell.measure.scored.covers
    tests = FrameSet(cell.features, cell.condition.component, cover, cell.training_condition)
    references = FrameSet(cell.features, cell.training_condition, cover, cell.training_condition)
    return tests, references


class FrameSource(Protocol):
    """The frames of a sample: extracted by front ends, or given to `score`."""

    def key(self, frame_set: FrameSet) -> Key:
        """The cache key of all that these frames depend on. None keeps their scores out of the cache."""

    def load(self, frame_sets: Iterable[FrameSet]) -> None:
        """Make these ready for `get`."""

    def get(self, frame_set: FrameSet) -> tuple[Table, SequenceSource]:
        """The rows that it covers, and their frames."""

    def is_fitted(self, features: str) -> bool:
        """True if these features have a codebook, which each fold must fit for itself."""

    def get_by_fold(self, frame_set: FrameSet, folds: Array) -> list[SequenceSource]:
        """Every instance's frames as each fold sees them, given each instance's fold."""

    def frame_rate(self, features: str) -> float:
        """Frames a second, once their clean frames are loaded. NaN if it is unknown."""


class ExtractedFrames:
    """The `FrameSource` of a plan's front ends. It extracts what `load` asks for, once."""

    def __init__(self, setup: Setup, workspace: Workspace) -> None:
        plan, sample = setup.plan, setup.sample
        self._front_ends = {label: named.component for label, named in plan.front_ends.items()}
        self._workspace = workspace
        self._first_training = plan.training_condition(plan.conditions[0].component)
        measures = plan.without_declared_objections().measures
        beyond_sample = any(measure.scored.covers != "sample" for measure in measures)
        labelled = sample.labelled() if beyond_sample else sample
        held_out = sample.tested if setup.design.split == GIVEN_SPLIT else None
        self._extraction = Extraction(sample, labelled, workspace.collector(sample.seed), held_out)

    def key(self, frame_set: FrameSet) -> Key:
        extraction, keys = self._extraction, self._workspace.keys
        front_end = self._front_ends[frame_set.features]
        key = combine(
            extraction.key("sample"),
            extraction.key(frame_set.cover),
            keys.of(front_end),
            keys.of(frame_set.condition),
        )
        if not front_end.needs_fit:
            return key
        fitted_on = digest(extraction.held_out, extraction.collector.seed)
        return combine(key, keys.of(frame_set.training), fitted_on)

    def load(self, frame_sets: Iterable[FrameSet]) -> None:
        self._extraction.load(map(self._wanted, frame_sets))

    def get(self, frame_set: FrameSet) -> tuple[Table, SequenceSource]:
        return self._extraction.frames(self._wanted(frame_set))

    def is_fitted(self, features: str) -> bool:
        return self._front_ends[features].kmeans is not None

    def get_by_fold(self, frame_set: FrameSet, folds: Array) -> list[SequenceSource]:
        return self._extraction.frames_by_fold(self._wanted(frame_set), folds)

    def frame_rate(self, features: str) -> float:
        return self._extraction.frame_rate(self._wanted(FrameSet(features)))

    def fits(self) -> dict[str, Fit]:
        """By label, the fit of each front end that needs one, for the plan's first condition."""
        frame_sets = {
            features: FrameSet(features, self._first_training, training=self._first_training)
            for features, front_end in self._front_ends.items()
            if front_end.needs_fit
        }
        keys = {features: combine("fit", self.key(frame_set)) for features, frame_set in frame_sets.items()}
        stored = CacheLookup(self._workspace.cache, keys)
        wanted = [self._wanted(frame_sets[features]) for features in stored.missing]
        self._extraction.load(wanted)
        for features, fit in zip(stored.missing, self._extraction.fits(wanted), strict=True):
            stored.put(features, fit.to_arrays())
        return {features: Fit.from_arrays(stored[features]) for features in frame_sets}

    def _wanted(self, frame_set: FrameSet) -> Wanted:
        features, condition, cover, training = frame_set
        return Wanted(self._front_ends[features], condition, cover, training)
