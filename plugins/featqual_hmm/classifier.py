"""The classifier's options, and its Viterbi training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

import featqual
from featqual import Array, Sequences, option


@dataclass(frozen=True)
class Hmm(featqual.Classifier):
    """A left-to-right hidden Markov model of each class. All states share one full covariance."""

    name = "hmm"
    fixed_length = False
    states: int = option(8, "states of each class", minimum=1, maximum=64)
    rounds: int = option(3, "realignments in training", minimum=0, maximum=100)

    def fit(
        self, sequences: Sequence[Array], labels: Array, context: featqual.Context
    ) -> Callable[[Sequence[Array]], Array]:
        from featqual_hmm import paths

        frames, offsets = self._stretched(sequences)
        lengths, classes = np.diff(offsets), labels.max() + 1
        centre, spread = frames.mean(axis=0), frames.std(axis=0) + 1e-30
        frames = (frames - centre) / spread
        total = frames.T @ frames
        variances, axes = np.linalg.eigh(total)
        kept = variances > 1e-10 * variances[-1]
        axes = axes[:, kept] / np.sqrt(variances[kept])
        frames = frames @ axes
        states = np.concatenate([np.arange(length) * self.states // length for length in lengths])
        first = np.repeat(labels, lengths) * self.states
        for left in range(self.rounds, -1, -1):
            counts = np.bincount(first + states)
            sums = np.array([np.bincount(first + states, column) for column in frames.T]).reshape(
                -1, len(counts)
            )
            means = sums / counts
            within = (1.001 * np.eye(len(means)) - means @ sums.T) / len(frames)
            weights = np.linalg.solve(within, means)
            bias = (weights * means).sum(axis=0) / 2
            if left:
                paths.align(bias - frames @ weights, offsets, labels * self.states, self.states, states)

        def costs(tests: Sequence[Array]) -> Array:
            found = np.empty((len(tests), classes))
            if len(tests):
                values, bounds = self._stretched(tests)
                paths.best(bias - (values - centre) / spread @ (axes @ weights), bounds, self.states, found)
            return found

        return costs

    def _stretched(self, sequences: Sequence[Array]) -> tuple[Array, Array]:
        packed = Sequences.pack(
            [
                each if len(each) >= self.states else each[np.arange(self.states) * len(each) // self.states]
                for each in sequences
            ]
        )
        return packed.values.astype(np.float64), packed.offsets
