"""The classifier's options, and its Viterbi training."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

import featqual
from featqual import Array, Context, Sequences, Split, option
from featqual_hmm.states import States

# Test instances are scored about this many costs at a time, which stay in the processor's cache.
COSTS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Hmm(featqual.Classifier):
    """A small hidden Markov model of each class, fair to any scale, mixing or frame rate of the features.

    Each instance is averaged over equal steps of time. A class's cost is minus the log likelihood of its
    best path, per step.
    """

    name = "hmm"
    fixed_length = False
    reads = "both"
    verdict_error = "multiclass"
    instability = 1.0
    fair_to_frame_rates = True
    for_mixings = "cnn"
    states: int = option(6, "states of each class", minimum=1, maximum=64)
    rounds: int = option(1, "realignments in training", minimum=0, maximum=100)
    jump: float = option(12.0, "log likelihood that a move out of order costs", minimum=0, maximum=1e9)
    steps: int = option(
        36, "steps that an instance is cut into; at least the states", minimum=1, maximum=1000
    )

    def fit(
        self, sequences: Sequence[Array], labels: Array, context: Context
    ) -> Callable[[Sequence[Array]], Array]:
        everything = np.arange(len(labels))
        return next(self._trained(Sequences.pack(sequences), np.asarray(labels), [everything]))

    def cross_validate(
        self, sequences: Sequences, labels: Array, splits: Sequence[Split], context: Context
    ) -> Iterator[Array]:
        trained = self._trained(Sequences.pack(sequences), labels, [split.training for split in splits])
        for done, (split, costs_of) in enumerate(zip(splits, trained, strict=True), 1):
            yield costs_of(sequences.take(split.tests))
            context.progress(done / len(splits))

    def _trained(
        self, sequences: Sequences, labels: Array, sides: list[Array]
    ) -> Iterator[Callable[[Sequence[Array]], Array]]:
        """The classifier as trained on each of these training sides."""
        from featqual_hmm import loops
        from featqual_hmm.categorical import UnitSteps
        from featqual_hmm.gaussian import RealSteps

        masks = np.zeros((len(sides), len(labels)), bool)
        for mask, side in zip(masks, sides, strict=True):
            mask[side] = True
        used = np.flatnonzero(masks.any(axis=0))
        order = used[np.argsort(labels[used], kind="stable")]
        masks, steps = masks[:, order], max(self.steps, self.states)
        common = sequences, labels, order, self.states, steps
        labelled = UnitSteps(*common) if sequences.discrete else RealSteps(*common, masks)
        room = np.empty((steps, self.states))
        for training in masks:
            estimate, paths = labelled.estimator(training), labelled.equal_spans.copy()
            states = estimate(paths)
            for _ in range(self.rounds):
                loops.align(*states.own_costs(), float(self.jump), room, paths)
                states = estimate(paths)
            present = np.bincount(labelled.labels[training], minlength=labelled.classes) > 0
            yield partial(self._costs, states, present)

    def _costs(self, states: States, present: Array, sequences: Sequence[Array]) -> Array:
        from featqual_hmm import loops

        packed = Sequences.pack(sequences)
        offsets, costs = packed.offsets, np.empty((len(packed), len(present)))
        room = np.empty((self.states + 3, len(present)))
        rows = np.maximum(packed.lengths, self.steps).cumsum()
        blocks = rows // max(32, COSTS_AT_ONCE // (self.states * len(present)))
        starts = np.unique(blocks, return_index=True)[1].tolist()
        for start, stop in zip(starts, [*starts[1:], len(packed)], strict=False):
            bounds = offsets[start : stop + 1]
            block = Sequences(packed.values[bounds[0] : bounds[-1]], bounds - bounds[0])
            loops.best_paths(*states.costs(block), float(self.jump), room, costs[start:stop])
        return np.where(present, costs, np.inf)
