"""From instances to the network's input: a vector for each step of time."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.sparse import csr_array
from torch.nn import functional

from featqual import Array, Sequences, Steps
from featqual_cnn.network import Convolution, Weights

# Wider frames, and units, are first mapped to `NARROW` learnt dimensions, which all the networks share.
WIDEST = 80
NARROW = 32

Vectors = Callable[[Array], torch.Tensor]
"""From (instances, steps) indices of steps to (instances, steps, channels) input. Step -1 is all zeros."""


class RealInput:
    """Steps with each dimension standardised on the training side. `counts` are its instances' steps."""

    def __init__(self, training: Sequences, counts: Array, weights: Weights) -> None:
        self.device = weights.device
        means, rows = Steps(training, counts).means(training.values)
        shares = np.bincount(rows) / len(rows)
        # Taking one step off first keeps a constant dimension at exactly zero.
        self.centre = means[0] + np.einsum("r,rp->p", shares, means - means[0])
        means -= self.centre.astype(means.dtype)
        deviation = np.sqrt(np.einsum("r,rp,rp->p", shares, means, means))
        self.scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 0)
        self.width = training.width
        self.projection = None
        if training.width > WIDEST:
            self.width = NARROW
            self.projection = Convolution(training.width, NARROW, 1, 1, weights)

    def vectors(self, sequences: Sequences, counts: Array) -> Vectors:
        """The input for these sequences, cut into `counts` steps each and numbered through."""
        if sequences.width != len(self.centre):
            raise ValueError(f"cnn was fitted on {len(self.centre)} dimensions, and given {sequences.width}")
        means, rows = Steps(sequences, counts).means(sequences.values)
        means -= self.centre.astype(means.dtype)
        # A last row of zeros is for step -1.
        values = np.zeros((len(means) + 1, sequences.width), np.float32)
        rows = np.append(rows, -1)
        np.multiply(means, self.scale, out=values[:-1], casting="same_kind")

        def of_steps(steps: Array) -> torch.Tensor:
            inputs = torch.from_numpy(values.take(rows[steps], axis=0)).to(self.device)
            if self.projection is None:
                return inputs
            is_real_step = torch.tensor(steps[..., None] >= 0, device=self.device)
            return self.projection(inputs) * is_real_step  # the projection's bias must not fill the padding

        return of_steps


class UnitInput:
    """Each step is the mean of its units' learnt vectors. One that training never met counts for nothing."""

    width = NARROW

    def __init__(self, training: Sequences, weights: Weights) -> None:
        self.device = weights.device
        self.known_units, first_seen = np.unique(training.units_across_streams, return_index=True)
        # Vectors go by the order in which units first occur, so that their numbers change nothing.
        self.table_rows = first_seen.argsort().argsort()
        self.table = weights.uniform((len(self.known_units), NARROW), training.width)

    def vectors(self, sequences: Sequences, counts: Array) -> Vectors:
        """As `RealInput.vectors`."""
        overlaps = Steps(sequences, counts)
        units = sequences.units_across_streams[overlaps.frames].ravel()
        places = self.known_units.searchsorted(units).clip(max=len(self.known_units) - 1)
        weights = np.where(self.known_units[places] == units, overlaps.shares.repeat(sequences.width), 0)
        offsets = (
            np.append(overlaps.offsets, overlaps.offsets[-1]) * sequences.width
        )  # with an empty last step
        shape = len(offsets) - 1, len(self.known_units)
        shares = csr_array((weights, self.table_rows[places], offsets), shape)
        # With one share for each unit of a step, repeated frames do not even change the rounding.
        shares.sum_duplicates()
        shares.eliminate_zeros()

        def of_steps(steps: Array) -> torch.Tensor:
            part = shares[steps.ravel()]
            sums = functional.embedding_bag(
                torch.tensor(part.indices, dtype=torch.int64, device=self.device),
                self.table,
                torch.tensor(part.indptr[:-1], dtype=torch.int64, device=self.device),
                mode="sum",
                per_sample_weights=torch.tensor(part.data, dtype=torch.float32, device=self.device),
            )
            return sums.unflatten(0, steps.shape)

        return of_steps
