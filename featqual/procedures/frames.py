"""Stage 2, frames: what the front ends make of the instances."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from featqual.cache.keys import Key, combine
from featqual.components.arrays import Array, SequenceSource
from featqual.components.chain import CLEAN, Chain
from featqual.components.measures import Cover
from featqual.components.table import Table
from featqual.extraction.features import Extraction
from featqual.procedures.plan import Cell
from featqual.procedures.setup import Setup
from featqual.procedures.workspace import Workspace


class FrameSet(NamedTuple):
    """Names some frames: the features with this label, in this condition, of the rows that `cover` names."""

    features: str
    condition: Chain = CLEAN
    cover: Cover = "sample"


def frame_sets_of(cell: Cell) -> tuple[FrameSet, FrameSet]:
    """The frames that a cell tests, and those that it tests them against."""
    cover = cell.measure.scored.covers
    tests = FrameSet(cell.features, cell.condition.component, cover)
    references = FrameSet(cell.features, cell.training_condition, cover)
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
        """True if these features are learnt from the sample, so that each fold must learn its own."""

    def get_by_fold(self, frame_set: FrameSet, folds: Array) -> list[SequenceSource]:
        """Every instance's frames as each fold sees them, given each instance's fold."""


class ExtractedFrames:
    """The `FrameSource` of a plan's front ends. It extracts what `load` asks for, once."""

    def __init__(self, setup: Setup, workspace: Workspace) -> None:
        plan, sample = setup.plan, setup.sample
        self._front_ends = {label: named.component for label, named in plan.front_ends.items()}
        self._keys = workspace.keys
        measures = plan.without_declared_objections().measures
        beyond_sample = any(measure.scored.covers != "sample" for measure in measures)
        labelled = sample.labelled() if beyond_sample else sample
        self._extraction = Extraction(sample, labelled, workspace.collector(sample.seed))

    def key(self, frame_set: FrameSet) -> Key:
        return combine(
            self._extraction.key("sample"),
            self._extraction.key(frame_set.cover),
            self._keys.of(self._front_ends[frame_set.features]),
            self._keys.of(frame_set.condition),
        )

    def load(self, frame_sets: Iterable[FrameSet]) -> None:
        self._extraction.load(
            (self._front_ends[features], condition, cover) for features, condition, cover in frame_sets
        )

    def get(self, frame_set: FrameSet) -> tuple[Table, SequenceSource]:
        features, condition, cover = frame_set
        return self._extraction.frames(self._front_ends[features], condition, cover)

    def is_fitted(self, features: str) -> bool:
        return self._front_ends[features].kmeans is not None

    def get_by_fold(self, frame_set: FrameSet, folds: Array) -> list[SequenceSource]:
        front_end = self._front_ends[frame_set.features]
        return self._extraction.frames_by_fold(front_end, frame_set.condition, folds)


def extract_frames(setup: Setup, workspace: Workspace) -> FrameSource:
    """Extract the frames of every front end that the cache has not met on these instances.

    The scores of the others are probably in the cache too. Their frames are loaded only if one is missing.
    """
    frames = ExtractedFrames(setup, workspace)
    plan = setup.plan.without_declared_objections()
    keys = profile_keys(frames, setup, workspace)
    new_features = [features for features, key in keys.items() if not workspace.cache.get(key)]
    # All in one call, so that no recording is decoded twice and the layers of a model share one pass.
    frame_sets: list[FrameSet] = []
    for cell in plan.cells():
        if cell.features in new_features:
            frame_sets += frame_sets_of(cell)
    frames.load([*frame_sets, *map(FrameSet, new_features)])
    return frames


def profile_keys(frames: FrameSource, setup: Setup, workspace: Workspace) -> dict[str, Key]:
    """By label, the cache key of each front end's profile, which every run stores."""
    normaliser = workspace.keys.of(setup.plan.implied_normaliser.component)
    return {
        features: combine("profile", frames.key(FrameSet(features)), normaliser, str(setup.design.seed))
        for features in setup.plan.features
    }
