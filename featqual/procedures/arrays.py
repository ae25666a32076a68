"""`featqual.score`: an experiment on frames that the user already holds. It has no audio and no file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from featqual.cache.keys import Key
from featqual.components.arrays import Array, Sequences, SequenceSource, as_array, as_frames, offsets_of
from featqual.components.errors import InputError
from featqual.components.options import Given
from featqual.components.table import Table
from featqual.components.wording import listed
from featqual.corpus.draw import sample_rows
from featqual.corpus.find import checked_options
from featqual.corpus.options import CorpusOptions
from featqual.corpus.rows import table_of
from featqual.procedures import defaults
from featqual.procedures.frames import FrameSet
from featqual.procedures.grid import make_plan
from featqual.procedures.request import Request
from featqual.procedures.stages import run_stages
from featqual.procedures.workspace import open_workspace
from featqual.record import Record
from featqual.registry.resolution import prefix_errors


@dataclass(frozen=True)
class GivenFrames:
    """The `FrameSource` of the user's arrays. They are in memory, clean, and never cached."""

    instances: Table
    sequences: Mapping[str, Sequences]
    """By the features' label: one sequence for each of the instances."""

    def key(self, frame_set: FrameSet) -> Key:
        return None

    def load(self, frame_sets: Iterable[FrameSet]) -> None:
        pass

    def get(self, frame_set: FrameSet) -> tuple[Table, SequenceSource]:
        return self.instances, self.sequences[frame_set.features]

    def get_by_fold(self, frame_set: FrameSet, folds: Array) -> list[SequenceSource]:
        return [self.sequences[frame_set.features]]

    def is_fitted(self, features: str) -> bool:
        return False


def score(features: Mapping[str, Sequence[Any]], columns: Mapping[str, Any], given: Given) -> Record:
    """Check the user's arrays, draw a sample of them, and join the stages of a run at the frames.

    Args:
        features: By label, one array or tensor for each instance.
        columns: By name, one value for each instance, or None. `label` is required.
        given: The options.
    """
    if not (isinstance(features, Mapping) and features):
        raise InputError('Give the frames by name, as in score({"mine": sequences}, labels).')
    table = table_of(columns)
    sequences = {str(label): _pack(str(label), arrays, len(table)) for label, arrays in features.items()}

    has_units = any(packed.discrete for packed in sequences.values())
    request = Request(
        {"progress": False, **given, "out": False},
        command=[],
        defaults={"metrics": defaults.GIVEN_UNIT_METRICS} if has_units else {},
        has_corpus=False,
    )
    plan = make_plan(request.options, request.registry, given_features=list(sequences))
    if timed := [measure.label for measure in plan.measures if measure.scored.covers == "recordings"]:
        raise InputError(f"{listed(timed)} needs whole recordings and their durations. Use featqual.run.")

    options = CorpusOptions(**checked_options({"per_class": "all", **given}))
    sample, rows = sample_rows(table, options, "arrays")
    if not np.array_equal(rows, np.arange(len(table))):  # `take` copies
        sequences = {label: packed.take(rows) for label, packed in sequences.items()}
    frames = GivenFrames(sample.instances, sequences)
    with open_workspace(request.work, plan.components, cache=False) as workspace:
        return run_stages(request, plan, workspace, sample=sample, frames=frames)


def _pack(label: str, given: Sequence[Any], count: int) -> Sequences:
    """The arrays under one label, checked and packed. There must be `count` of them."""
    arrays = [as_array(sequence) for sequence in given]
    if len(arrays) != count:
        raise InputError(f"{label} has {len(arrays):,} sequences for {count:,} labels. Give one for each.")
    if _are_vectors(arrays):
        arrays = [vector[np.newaxis] for vector in arrays]
    for row, array in enumerate(arrays):
        if array.ndim not in (1, 2) or not array.size or array.dtype.kind not in "biuf":
            raise InputError(
                f"{label}[{row}] has the shape {array.shape} of {array.dtype}. Give (frames, width) numbers."
            )
        if array.shape[1:] != arrays[0].shape[1:]:
            raise InputError(
                f"{label}[{row}] has the shape {array.shape}, and {label}[0] {arrays[0].shape}. "
                "Put time first."
            )
        if not np.isfinite(array).all():
            raise InputError(f"{label}[{row}] holds NaN or infinity.")
    # As in a run, an instance has at least two frames.
    arrays = [array.repeat(2, axis=0) if len(array) == 1 else array for array in arrays]
    values = np.concatenate(arrays)
    offsets = offsets_of(np.array([len(array) for array in arrays]))
    with prefix_errors(label):
        return Sequences(np.ascontiguousarray(as_frames(values.reshape(len(values), -1))), offsets)


def _are_vectors(arrays: Sequence[Array]) -> bool:
    """True if each instance is one vector of real numbers, as in the rows of an (n, p) array."""
    shapes = {array.shape for array in arrays}
    return len(shapes) == 1 and arrays[0].ndim == 1 and arrays[0].dtype.kind == "f"
