"""The NNTS network: a perceptron with one ReLU layer, then a second ITS if it emits more frames."""

from dataclasses import dataclass

import numpy as np

from featqual import Array
from featqual_trace.fixed import IndividualTrace


@dataclass(frozen=True)
class Network:
    """Maps (n, points, width) to the same shape. It holds sizes only: weights are one flat array."""

    points: int
    width: int
    hidden: int
    expand: int

    @property
    def size(self) -> int:
        """How many weights it has."""
        inputs = self.points * self.width
        return (inputs + 1) * self.hidden + (self.hidden + 1) * inputs * self.expand

    def layers(self, weights: Array) -> tuple[Array, Array]:
        """Views of the two layers. The last row of each is its bias."""
        split = (self.points * self.width + 1) * self.hidden
        return weights[:split].reshape(-1, self.hidden), weights[split:].reshape(self.hidden + 1, -1)

    def initial(self, rng: np.random.Generator) -> Array:
        """Random float32 weights to start from."""
        weights = rng.standard_normal(self.size, np.float32)
        for layer in self.layers(weights):
            layer *= 0.5 / np.sqrt(len(layer))
        return weights

    def outputs(self, weights: Array, inputs: Array) -> Array:
        """(n, points, width), for inputs of that shape."""
        _, traces = self._forward(weights, inputs)
        return self._shrink(traces)

    def fill_gradient(self, weights: Array, inputs: Array, targets: Array, gradient: Array) -> None:
        """Fill `gradient` with that of half the squared distance to the targets, averaged over the batch."""
        from featqual_trace.kernels import its_backward

        activity, traces = self._forward(weights, inputs)
        slopes = (self._shrink(traces) - targets) / len(inputs)
        if self.expand > 1:
            slopes = its_backward(traces, slopes)
        slopes = slopes.reshape(len(inputs), -1)
        first_gradient, second_gradient = self.layers(gradient)
        _layer_gradient(activity, slopes, second_gradient)
        _, second = self.layers(weights)
        relu_slopes = (activity > 0).astype(slopes.dtype)
        hidden_slopes = (slopes @ second[:-1].T) * relu_slopes
        _layer_gradient(inputs.reshape(len(inputs), -1), hidden_slopes, first_gradient)

    def _forward(self, weights: Array, inputs: Array) -> tuple[Array, Array]:
        """The (n, hidden) activity, and the (n, points · expand, width) traces that it emits."""
        first, second = self.layers(weights)
        activity = np.maximum(inputs.reshape(len(inputs), len(first) - 1) @ first[:-1] + first[-1], 0)
        traces = activity @ second[:-1] + second[-1]
        return activity, traces.reshape(len(inputs), self.points * self.expand, self.width)

    def _shrink(self, traces: Array) -> Array:
        return traces if self.expand == 1 else IndividualTrace(self.points).transform(traces)


def _layer_gradient(inputs: Array, slopes: Array, out: Array) -> None:
    np.matmul(inputs.T, slopes, out=out[:-1])
    slopes.sum(axis=0, out=out[-1])
