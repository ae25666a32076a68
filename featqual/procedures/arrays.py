"""An experiment on frames that the user already holds: no audio, and no file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from featqual.cache.keys import Key
from featqual.components.arrays import Array, Sequences, SequenceSource, as_array, as_frames, offsets_of
from featqual.components.chain import Chain
from featqual.components.errors import InputError
from featqual.components.features import FeatureSystem, Frames
from featqual.components.frontend import FrontEnd
from featqual.components.measures import Cover
from featqual.components.options import Given
from featqual.components.table import Column, Table
from featqual.components.wording import listed
from featqual.corpus.draw import sample_of_table
from featqual.corpus.find import checked_options
from featqual.corpus.options import CorpusOptions
from featqual.corpus.sample import Sample
from featqual.execution.workers import Workers
from featqual.extraction.collection import Collector
from featqual.extraction.features import Wanted
from featqual.procedures.plan import Plan
from featqual.procedures.runner import Runner
from featqual.registry.resolution import prefix_errors


@dataclass(frozen=True)
class Arrays(FeatureSystem):
    """Stands for the front end that made the arrays of this name."""

    name: str = "arrays"  # type: ignore[misc]
    reads_audio = False

    def notation(self, *, defaults: bool = True) -> str:
        return self.name

    def extract(self, audio: Array, rate: int) -> Frames:
        raise InputError(f"{self.name} was given as arrays, so it cannot hear audio.")


@dataclass(frozen=True)
class HeldFrames:
    """The `FrameSource` of arrays. Each instance counts as a recording."""

    instances: Table
    sequences: Mapping[str, Sequences]

    def key(self, cover: Cover) -> Key:
        return None

    def load(self, wanted: Iterable[Wanted]) -> None:
        pass

    def frames(self, front_end: FrontEnd, condition: Chain, cover: Cover) -> tuple[Table, SequenceSource]:
        return self.instances, self.sequences[front_end.parts[0].system.name]

    def frames_by_fold(self, front_end: FrontEnd, condition: Chain, folds: Array) -> list[SequenceSource]:
        return [self.frames(front_end, condition, "sample")[1]] * (folds.max() + 1)


class ArrayRunner(Runner):
    def __init__(
        self, features: Mapping[str, Sequence[Any]], columns: Mapping[str, Any], given: Given
    ) -> None:
        if not (isinstance(features, Mapping) and features):
            raise InputError('Give the frames by name, as in score({"mine": sequences}, labels).')
        self.table = _table(columns)
        self.sequences = {
            str(name): _packed(str(name), each, len(self.table)) for name, each in features.items()
        }
        if "metrics" not in given and any(each.discrete for each in self.sequences.values()):
            given = {**given, "metrics": "q3,n3,pnmi,purity"}
        front_ends = [Arrays(name) for name in self.sequences]
        super().__init__({"progress": False, **given, "features": front_ends, "out": False}, "score")

    def _defaults(self) -> dict[str, Any]:
        return {}

    def samples(self, plan: Plan, workers: Workers, sets: int = 1) -> list[Sample]:
        if timed := [each.label for each in plan.measures if each.scored.covers == "recordings"]:
            raise InputError(f"{listed(timed)} needs whole recordings and their durations. Use featqual.run.")
        options = CorpusOptions(**checked_options({"per_class": "all", **self.given}))
        return [sample_of_table(self.table, options, "arrays")]

    def _source(self, plan: Plan, sample: Sample, collector: Collector) -> HeldFrames:
        rows = np.array(sample.instances.text("id").texts(), int)
        whole = np.array_equal(rows, np.arange(len(self.table)))
        held = {name: each if whole else each.take(rows) for name, each in self.sequences.items()}
        return HeldFrames(sample.instances, held)


def _table(columns: Mapping[str, Any]) -> Table:
    texts = {
        name: list(map(_text, _listed(values))) for name, values in columns.items() if values is not None
    }
    count = len(texts["label"])
    for name, values in texts.items():
        if len(values) != count:
            raise InputError(
                f"There are {count:,} labels and {len(values):,} values of {name}. Give one for each."
            )
    ids = Column.of(f"{row:0{len(str(count))}}" for row in range(count))
    times = dict.fromkeys(("start", "end", "duration"), np.zeros(count))
    return Table(
        {**times, **{name: Column.of(values) for name, values in texts.items()}, "id": ids, "recording": ids}
    )


def _listed(values: Any) -> list[Any]:
    """Arrays, tensors and their scalars as Python's own values."""
    items = values.tolist() if hasattr(values, "tolist") else values
    return [each.item() if hasattr(each, "item") else each for each in items]


def _text(value: object) -> str:
    return "" if value is None or value != value else str(value)


def _packed(name: str, sequences: Sequence[Any], count: int) -> Sequences:
    arrays = [as_array(each) for each in sequences]
    if len(arrays) != count:
        raise InputError(f"{name} has {len(arrays):,} sequences for {count:,} labels. Give one for each.")
    if (arrays and arrays[0].ndim == 1 and arrays[0].dtype.kind == "f") and len(
        {each.shape for each in arrays}
    ) == 1:
        arrays = [each[None] for each in arrays]  # one vector an instance, as an (n, p) array holds them
    for row, each in enumerate(arrays):
        if each.ndim not in (1, 2) or not each.size or each.dtype.kind not in "biuf":
            raise InputError(
                f"{name}[{row}] has the shape {each.shape} of {each.dtype}. Give (frames, width) numbers."
            )
        if each.shape[1:] != arrays[0].shape[1:]:
            raise InputError(
                f"{name}[{row}] has the shape {each.shape}, and {name}[0] {arrays[0].shape}. Put time first."
            )
        if not np.isfinite(each).all():
            raise InputError(f"{name}[{row}] holds NaN or infinity.")
    # As in a run, an instance has at least two frames.
    arrays = [each.repeat(2, axis=0) if len(each) == 1 else each for each in arrays]
    values = np.concatenate(arrays)
    offsets = offsets_of(np.array([len(each) for each in arrays]))
    with prefix_errors(name):
        return Sequences(np.ascontiguousarray(as_frames(values.reshape(len(values), -1))), offsets)
