"""Neural network trace segmentation: its options and its training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

import featqual
from featqual import Array, InputError, option
from featqual_trace.fixed import MAX_POINTS, IndividualTrace, Pool, Resampler, Trace
from featqual_trace.network import Network
from featqual_trace.targets import class_means, cluster_targets

BASES: dict[str, Callable[[int], Resampler]] = {"its": IndividualTrace, "ts": Trace, "pool": Pool}
BATCH = 64
LEARNING_RATE = 0.003
# Training holds four float32 numbers for each weight, on every thread.
MAX_WEIGHTS = 50_000_000


@dataclass(frozen=True, eq=False)
class Model:
    """A trained network, which takes and gives (trajectory − centre) / scale."""

    network: Network
    weights: Array
    centre: Array
    scale: float


@dataclass(frozen=True)
class NeuralTrace(featqual.Normaliser):
    """Neural network trace segmentation: ITS, then a network that pulls each class towards one target.

    It is trained anew on each fold's training side. `expand=1` is the paper's first experiment; above
    that, the network emits a longer trace, which a second ITS shortens.
    """

    name = "nnts"
    points: int = option(20, "frames to keep", minimum=2, maximum=MAX_POINTS)
    expand: int = option(2, "frames that the network emits for each one kept", minimum=1, maximum=16)
    targets: Literal["kmeans", "mean"] = option("mean", "the paper's cluster centres, or class means")
    base: Literal["its", "ts", "pool"] = option("its", "the normaliser before the network")
    hidden: int = option(128, "hidden units", minimum=1, maximum=4096)
    steps: int = option(1000, f"training steps, of {BATCH} instances each", minimum=1, maximum=1_000_000)
    decay: float = option(1.0, "weight decay", minimum=0, maximum=100)
    noise: float = option(1.0, "noise on training inputs, relative to their spread", minimum=0, maximum=10)
    model: Model | None = field(default=None, init=False, repr=False)

    def transform(self, sequences: Sequence[Array]) -> Array:
        model = self.model
        if model is None:
            raise InputError("nnts is trained, so call transform on what fit returns.")
        trajectories = BASES[self.base](self.points).transform(sequences)
        width = trajectories.shape[2]
        if len(sequences) and width != len(model.centre):
            raise InputError(f"nnts was fitted on {len(model.centre)} dimensions, but was given {width}.")
        # In float64, so that the batch that a sequence comes in does not show in its result.
        inputs = (trajectories - model.centre) / model.scale
        outputs = model.network.outputs(model.weights.astype(float), inputs)
        return np.asarray(outputs * model.scale + model.centre, trajectories.dtype)

    def fit(self, sequences: Sequence[Array], labels: Array, context: featqual.Context) -> "NeuralTrace":
        if not len(sequences) or len(sequences) != len(labels):
            raise InputError(
                f"nnts needs a label for each sequence, but got {len(sequences)} and {len(labels)}."
            )
        width = np.size(sequences[0][:1])  # 1 for a one-dimensional sequence
        network = Network(self.points, width, self.hidden, self.expand)
        if network.size > MAX_WEIGHTS:
            raise InputError(
                f"nnts would need {network.size:,} weights for {network.width} dimensions; the limit is "
                f"{MAX_WEIGHTS:,}. Lower points, hidden or expand."
            )
        trajectories = BASES[self.base](self.points).transform(sequences)
        # ITS commutes with a shift of each coefficient and with one scale, so the paper's geometry stays.
        centre = trajectories.mean(axis=(0, 1), dtype=np.float64)
        scale = float(np.sqrt(trajectories.var(axis=(0, 1), dtype=np.float64).mean())) or 1.0
        inputs = ((trajectories - centre) / scale).astype(np.float32)
        weights = self._train(network, inputs, np.unique(labels, return_inverse=True)[1], context)
        fitted = replace(self)
        object.__setattr__(fitted, "model", Model(network, weights, centre, scale))
        return fitted

    def _train(self, network: Network, inputs: Array, labels: Array, context: featqual.Context) -> Array:
        from featqual_trace.kernels import adam_step

        rng = np.random.default_rng(context.seed)
        weights = network.initial(rng)
        flat = inputs.reshape(len(inputs), -1)
        targets = class_means(flat, labels) if self.targets == "mean" else cluster_targets(flat, labels, rng)
        targets = targets.reshape(-1, *inputs.shape[1:])
        gradient = np.empty_like(weights)
        moments = np.zeros((2, network.size), np.float32)
        for step in range(self.steps):
            members = rng.integers(len(inputs), size=BATCH)
            batch = inputs[members]
            batch += self.noise * rng.standard_normal(batch.shape, np.float32)
            network.fill_gradient(weights, batch, targets[labels[members]], gradient)
            rate = LEARNING_RATE * (1 - step / self.steps)
            adam_step(weights, gradient, moments, step + 1, rate, float(self.decay))
            context.progress((step + 1) / self.steps)
        return weights
