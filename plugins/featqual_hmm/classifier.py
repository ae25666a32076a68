"""The classifier's options, and its Viterbi training."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

import featqual
from featqual import Array, Context, Sequences, Split, option
from featqual_hmm.states import LabelledSteps, States

# Test instances are scored about this many costs at a time, which stay in the processor's cache.
COSTS_AT_ONCE = 1 << 16
FEWEST_ROWS_AT_ONCE = 32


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
        return next(self._train(Sequences.pack(sequences), np.asarray(labels), [everything]))

    def cross_validate(
        self, sequences: Sequences, labels: Array, splits: Sequence[Split], context: Context
    ) -> Iterator[Array]:
        trained = self._train(Sequences.pack(sequences), labels, [split.training for split in splits])
        for done, (split, costs_of) in enumerate(zip(splits, trained, strict=True), 1):
            yield costs_of(sequences.take(split.tests))
            context.progress(done / len(splits))

    def _train(
        self, sequences: Sequences, labels: Array, sides: list[Array]
    ) -> Iterator[Callable[[Sequence[Array]], Array]]:
        """For each training side's indices, a function from sequences to (sequences, classes) costs."""
        from featqual_hmm import loops
        from featqual_hmm.categorical import UnitSteps
        from featqual_hmm.gaussian import RealSteps

        masks = np.zeros((len(sides), len(labels)), bool)
        for mask, side in zip(masks, sides, strict=True):
            mask[side] = True
        used = np.flatnonzero(masks.any(axis=0))
        order = used[np.argsort(labels[used], kind="stable")]
        masks = masks[:, order]
        steps = max(self.steps, self.states)
        labelled: LabelledSteps
        if sequences.discrete:
            labelled = UnitSteps(sequences, labels, order, self.states, steps)
        else:
            labelled = RealSteps(sequences, labels, order, self.states, steps, masks)
        scratch = np.empty((steps, self.states))
        for training in masks:
            estimate = labelled.estimator(training)
            paths = labelled.equal_spans.copy()
            states = estimate(paths)
            for _ in range(self.rounds):
                costs, rows = states.training_costs()
                loops.align(costs, rows, float(self.jump), scratch, paths)
                states = estimate(paths)
            is_trained = np.bincount(labelled.labels[training], minlength=labelled.class_count) > 0
            yield partial(self._costs, states, is_trained)

    def _costs(self, states: States, is_trained: Array, sequences: Sequence[Array]) -> Array:
        """(sequences, classes) costs, which are infinite for a class that was not trained."""
        from featqual_hmm import loops

        packed = Sequences.pack(sequences)
        class_count = len(is_trained)
        costs = np.empty((len(packed), class_count))
        scratch = np.empty((self.states + 3, class_count))
        rows_at_once = max(FEWEST_ROWS_AT_ONCE, COSTS_AT_ONCE // (self.states * class_count))
        blocks = np.maximum(packed.lengths, self.steps).cumsum() // rows_at_once
        starts = np.unique(blocks, return_index=True)[1].tolist()
        for start, stop in pairwise([*starts, len(packed)]):
            bounds = packed.offsets[start : stop + 1]
            block = Sequences(packed.values[bounds[0] : bounds[-1]], bounds - bounds[0])
            step_costs, rows = states.costs(block)
            loops.best_paths(step_costs, rows, float(self.jump), scratch, costs[start:stop])
        return np.where(is_trained, costs, np.inf)
