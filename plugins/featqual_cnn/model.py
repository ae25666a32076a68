"""The networks together with their input: from sequences to each class's cost."""

import math
from collections.abc import Callable

import numpy as np
import torch

import featqual
from featqual import Array, Sequences
from featqual_cnn.inputs import RealInput, UnitInput
from featqual_cnn.network import Networks, Weights

TEST_BATCH = 256
PADDED_TO = 8
"""A batch's steps are a multiple of this, and so of the strides. torch plans anew for every length."""
LONGEST = 4
"""An instance longer than this many median ones is squeezed, so that it cannot blow up its batch."""


class Model:
    """Networks that are yet to be trained, and their input, whose settings come from the `training` side."""

    def __init__(
        self, training: Sequences, classes: int, networks: int, steps: int, channels: int, weights: Weights
    ) -> None:
        self.classes = classes
        self.steps = steps
        self.weights = weights
        self.median_length = float(np.median(training.lengths))
        self.input: RealInput | UnitInput
        if training.discrete:
            self.input = UnitInput(training, weights)
        else:
            self.input = RealInput(training, self.step_counts(training), weights)
        self.networks = Networks(networks, self.input.width, channels, classes, weights)

    def step_counts(self, sequences: Sequences) -> Array:
        """Each sequence's steps. The median one has `steps`, so a step lasts as long at any frame rate."""
        counts = np.rint(sequences.lengths * self.steps / self.median_length)
        return np.asarray(counts.clip(1, LONGEST * self.steps), np.int64)

    def scorer(self, sequences: Sequences, *, training: bool) -> Callable[[Array], torch.Tensor]:
        """A function from the indices of some of these sequences to each network's logits."""
        counts = self.step_counts(sequences)
        first_steps = counts.cumsum() - counts
        vectors = self.input.vectors(sequences, counts)

        def scores(members: Array) -> torch.Tensor:
            places = np.arange(PADDED_TO * math.ceil(counts[members].max() / PADDED_TO))
            inside = places < counts[members, None]
            steps = vectors(np.where(inside, first_steps[members, None] + places, -1))
            mask = torch.tensor(inside[..., None], dtype=torch.float32, device=self.weights.device)
            return self.networks.scores(steps, mask, training=training)

        return scores

    def costs(self, sequences: Sequences) -> Array:
        """(n, classes): the networks' mean of -log of each class's probability."""
        costs = np.empty((len(sequences), self.classes))
        with featqual.one_torch_thread(), torch.no_grad():
            for start in range(0, len(sequences), TEST_BATCH):
                batch = sequences[start : start + TEST_BATCH]
                scores = self.scorer(batch, training=False)(np.arange(len(batch)))
                costs[start : start + TEST_BATCH] = -scores.log_softmax(dim=2).mean(dim=0).cpu().numpy()
        return costs
