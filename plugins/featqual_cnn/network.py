"""Several networks of one shape, computed side by side: each has its own group of every layer's channels."""

import numpy as np
import torch
from torch.nn import functional

# Each convolution's length and stride, in its own input's steps.
LAYERS = (4, 2), (4, 2), (3, 1)
DROPOUT = 0.2


class Weights:
    """Makes the tensors that are trained, and keeps a list of them.

    All randomness comes from the NumPy generator, since threads share torch's own.
    """

    def __init__(self, random: np.random.Generator, device: str) -> None:
        self.random = random
        self.device = device
        self.tensors: list[torch.Tensor] = []

    def uniform(self, shape: tuple[int, ...], inputs: int) -> torch.Tensor:
        """A new tensor to train, of random values that suit a sum of so many `inputs`."""
        values = self.random.uniform(-1, 1, shape) / np.sqrt(inputs)
        self.tensors.append(torch.tensor(values, dtype=torch.float32, device=self.device, requires_grad=True))
        return self.tensors[-1]


class Convolution:
    """A convolution over time. Each of its `outputs` channels reads a group of `inputs` channels."""

    def __init__(self, inputs: int, outputs: int, length: int, stride: int, weights: Weights) -> None:
        self.stride = stride
        self.padding = (length - stride) // 2
        self.kernel = weights.uniform((outputs, 1, length, inputs), length * inputs)
        self.bias = weights.uniform((outputs,), length * inputs)

    def __call__(self, values: torch.Tensor) -> torch.Tensor:
        """From (instances, steps, channels) to the same. The input's groups share the outputs equally."""
        # As images of one row, with channels last in memory, torch convolves these without a copy.
        images = values[:, None].movedim(3, 1)
        kernel = self.kernel.movedim(3, 1)
        groups = values.shape[2] // self.kernel.shape[3]
        outputs = functional.conv2d(
            images, kernel, self.bias, stride=(1, self.stride), padding=(0, self.padding), groups=groups
        )
        return outputs.movedim(1, 3).squeeze(1)


class Networks:
    """Convolutions over time, each channel's mean and maximum, and a linear layer."""

    def __init__(self, count: int, width: int, channels: int, classes: int, weights: Weights) -> None:
        self.count = count
        self.random = weights.random
        self.convolutions = []
        for length, stride in LAYERS:
            self.convolutions.append(Convolution(width, count * channels, length, stride, weights))
            width = channels
        self.matrix = weights.uniform((self.count, 2 * channels, classes), 2 * channels)
        self.bias = weights.uniform((self.count, 1, classes), 2 * channels)

    def scores(self, hidden: torch.Tensor, inside: torch.Tensor, *, training: bool) -> torch.Tensor:
        """(networks, instances, classes) logits for (instances, steps, channels) input.

        `inside` is (instances, steps, 1): one up to an instance's end, and then zero, as its input must be.
        """
        for convolution in self.convolutions:
            inside = inside[:, :: convolution.stride]
            hidden = convolution(hidden).relu() * inside
        means = hidden.sum(dim=1) / inside.sum(dim=1)
        maxima = hidden.max(dim=1).values
        summary = torch.cat([part.unflatten(1, (self.count, -1)) for part in (means, maxima)], dim=2)
        if training:
            kept = np.where(self.random.random(summary.shape) < DROPOUT, 0, 1 / (1 - DROPOUT))
            summary = summary * torch.tensor(kept, dtype=torch.float32, device=summary.device)
        return torch.baddbmm(self.bias, summary.transpose(0, 1), self.matrix)
