"""`featqual.score`: an experiment on frames that the user already holds. It has no audio and no file."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featqual.cache.keys import Key
from featqual.components.arrays import Array, Sequences, SequenceSource
from featqual.components.errors import InputError, suggest
from featqual.components.gate.batches import checked_batch
from featqual.components.options import Given
from featqual.components.table import Table
from featqual.components.wording import listed
from featqual.corpus.draw import sample_rows
from featqual.corpus.equal_frames import with_equal_frames_linked
from featqual.corpus.find import checked_options
from featqual.corpus.options import CorpusOptions
from featqual.corpus.rows import table_of
from featqual.procedures.frames import FrameSet
from featqual.procedures.grid import make_plan
from featqual.procedures.request import Request
from featqual.procedures.stages import run_stages
from featqual.procedures.workspace import open_workspace
from featqual.record import Record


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

    def frame_rate(self, features: str) -> float:
        return math.nan


def score(
    features: Mapping[str, Sequence[Any]],
    arguments: Mapping[str, Any],
    metadata: Any,
    given: Given,
    lengths: Any,
    units: Any,
) -> Record:
    """Check the user's arrays, draw a sample of them, and join the stages of a run at the frames.

    Args:
        features: By label, one array or tensor for each instance.
        arguments: The `label`, `speaker` and `item` of each instance. The last two may be None.
        metadata: Further columns, or None.
        given: The options.
        lengths: The true lengths of padded instances, for all features or by label.
        units: Whether the frames are units, for all features or by label.
    """
    if not (isinstance(features, Mapping) and features):
        raise InputError('Give the frames by name, as in score({"mine": sequences}, labels).')
    table = table_of(arguments, metadata)
    sequences, notes = _checked(features, len(table), lengths, units)

    request = Request({"progress": False, **given, "out": False}, command=[], has_corpus=False)
    plan = make_plan(request.options, request.registry, given_features=list(sequences))
    plan = plan.with_unit_metrics([label for label, packed in sequences.items() if packed.discrete])
    if timed := [measure.label for measure in plan.measures if measure.scored.covers == "recordings"]:
        raise InputError(f"{listed(timed)} needs whole recordings and their durations. Use featqual.run.")

    options = CorpusOptions(**checked_options({"per_class": "all", **given}))
    sample, rows = sample_rows(table, options, "arrays")
    if not np.array_equal(rows, np.arange(len(table))):  # `take` copies
        sequences = {label: packed.take(rows) for label, packed in sequences.items()}
    sample = with_equal_frames_linked(replace(sample, notes=[*sample.notes, *notes]), sequences.values())
    frames = GivenFrames(sample.instances, sequences)
    with open_workspace(request.work, plan.components, cache=False) as workspace:
        return run_stages(request, plan, workspace, sample=sample, frames=frames)


def _checked(
    features: Mapping[str, Any], count: int, lengths: Any, units: Any
) -> tuple[dict[str, Sequences], list[str]]:
    """Each label's arrays as the gate passes them, and its notes."""
    lengths_by_label = _by_label("lengths", lengths, features)
    units_by_label = _by_label("units", units, features)
    sequences = {}
    notes = []
    for label, arrays in features.items():
        are_units = units_by_label.get(label)
        if not isinstance(are_units, bool | np.bool_ | None):
            raise InputError("units must be True or False, or a mapping of those by the features' names.")
        sequences[str(label)], its_notes = checked_batch(
            str(label),
            arrays,
            count,
            lengths_by_label.get(label),
            None if are_units is None else bool(are_units),
        )
        notes += its_notes
    return sequences, notes


def _by_label(option: str, value: Any, features: Mapping[str, Any]) -> Mapping[str, Any]:
    """An option that is one value for all features, or a mapping for some of them."""
    if not isinstance(value, Mapping):
        return dict.fromkeys(features, value)
    for label in value:
        if label not in features:
            known = suggest(str(label), map(str, features))
            raise InputError(f"{option} names '{label}', which is not among the features. {known}")
    return value
