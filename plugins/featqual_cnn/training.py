"""Trains the networks on one training side."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
import torch

import featqual
from featqual import Array, Sequences
from featqual_cnn.model import Model
from featqual_cnn.network import Weights

BATCH = 32
FEWEST_BATCHES = 8
"""In an epoch. A small training side is gone through more than once, or it would hardly be learnt."""
SORTED_BATCHES = 4
"""So many batches at a time are filled in order of length, which spares padding."""
PEAK_RATE = 0.005
WARM_UP = 0.2
"""The learning rate rises to its peak over this share of the updates, and then falls to 0."""


def train(
    sequences: Sequences,
    labels: Array,
    random: np.random.Generator,
    progress: Callable[[float], None],
    *,
    networks: int,
    steps: int,
    channels: int,
    epochs: int,
    device: str,
) -> Model:
    """A model trained on these sequences, whose `labels` are 0 to C - 1.

    `progress` is told the share that is done, and the keywords are `Cnn`'s options.
    """
    sizes = np.bincount(labels)
    device = featqual.torch_device(device)
    with featqual.one_torch_thread(), torch.inference_mode(False), torch.enable_grad():
        model = Model(sequences, len(sizes), networks, steps, channels, Weights(random, device))
        scores_of = model.scorer(sequences, training=True)
        optimiser = torch.optim.AdamW(model.weights.tensors, fused=True)
        # Every class weighs the same in training, as it does in the errors.
        importance = torch.tensor(sizes.mean() / sizes[labels], dtype=torch.float32, device=device)
        updates = epochs * max(len(labels) // BATCH, FEWEST_BATCHES)
        batches = islice(_batches(model.step_counts(sequences), random), updates)
        for update, members in enumerate(batches):
            done = (update + 0.5) / updates
            optimiser.param_groups[0]["lr"] = PEAK_RATE * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            losses = -scores_of(members).log_softmax(dim=2)[:, np.arange(len(members)), labels[members]]
            optimiser.zero_grad()
            (losses * importance[members]).mean().backward()
            optimiser.step()
            progress(done)
    return model


def _batches(lengths: Array, random: np.random.Generator) -> Iterator[Array]:
    """Endless batches of indices. All have one size, so a pass leaves out a few, other ones each time."""
    size = min(BATCH, len(lengths))
    while True:
        order = random.permutation(len(lengths))[: len(lengths) - len(lengths) % size]
        sorted_together = np.arange(len(order)) // (SORTED_BATCHES * size)
        batches = order[np.lexsort((lengths[order], sorted_together))].reshape(-1, size)
        yield from random.permutation(batches)
