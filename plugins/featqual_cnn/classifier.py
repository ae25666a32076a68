"""The classifier's options. torch is imported only when it trains."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

import numpy as np

import featqual
from featqual import Array, Context, Sequences, option


@dataclass(frozen=True)
class Cnn(featqual.Classifier):
    """Small convolutional networks in torch. They take seconds, and tell a filter bank from its cepstrum.

    Frames are averaged over equal steps of time. A class's cost is the networks' mean of -log of its
    probability.
    """

    name = "cnn"
    fixed_length = False
    reads = "both"
    verdict_error = "multiclass"
    fair_to_frame_rates = True
    most_folds = 3
    instability = 1.3
    networks: int = option(3, "trained for each fold, and averaged", minimum=1, maximum=100)
    epochs: int = option(28, "passes over the training side", minimum=1, maximum=10_000)
    channels: int = option(48, "of each convolution", minimum=1, maximum=1024)
    steps: int = option(64, "steps that the median instance is cut into", minimum=4, maximum=1000)
    device: Literal["auto", "cpu"] = option("auto", "auto takes a GPU where torch sees one")

    def check(self, labels: Array, speakers: Array) -> None:
        _require_torch()

    def fit(
        self, sequences: Sequence[Array], labels: Array, context: Context
    ) -> Callable[[Sequence[Array]], Array]:
        _require_torch()
        from featqual_cnn.training import train

        # Each training side gets a seed of its own, so that a lucky start cannot help in every fold.
        side = zlib.crc32(np.concatenate([labels, context.speakers], dtype=np.int64).tobytes())
        model = train(
            Sequences.pack(sequences),
            np.asarray(labels, np.int64),
            np.random.default_rng([context.seed, side]),
            context.progress,
            networks=self.networks,
            steps=self.steps,
            channels=self.channels,
            epochs=self.epochs,
            device=self.device,
        )
        return lambda tests: model.costs(Sequences.pack(tests))


def _require_torch() -> None:
    if not find_spec("torch"):
        raise featqual.NotInstalledError("cnn needs PyTorch. Install it with: pip install 'featqual[ssl]'")
