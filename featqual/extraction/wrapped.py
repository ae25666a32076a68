"""A function or a torch module as a front end."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from featqual.components.arrays import Array, as_array
from featqual.components.features import FeatureSystem, Frames
from featqual.components.gate.timing import FrameGate
from featqual.components.options import option
from featqual.reading.audio import resample

_ONE_AT_A_TIME = threading.RLock()
"""Training code is seldom written for threads, and a module's mode is shared by all of them."""


@dataclass(frozen=True)
class Wrapped(FeatureSystem):
    """A function from audio to frames."""

    function: Callable[[Any], Any] = field(repr=False)
    hop: float = option(0.01, "seconds from one frame to the next", minimum=1e-6)
    rate: int | None = option(None, "the rate that the function expects", minimum=1000, maximum=768_000)
    offset: float | None = option(None, "the first frame's centre in seconds; none is half a hop")
    units: bool | None = option(None, "whether its frames are discrete units; none goes by their type")
    padded: bool = option(False, "whether frames past the audio's end are padding")
    name: str = field(default="wrapped", kw_only=True)  # type: ignore[misc]

    def notation(self, *, defaults: bool = True) -> str:
        if not defaults:
            return self.name
        options = f"hop={self.hop:g}:rate={self.rate}:offset={self.offset}:units={self.units}"
        return f"{self.name}:{options}:padded={self.padded}".lower()

    @property
    def discrete(self) -> bool | None:
        return self.units

    def frame_gate(self) -> FrameGate:
        return FrameGate(self.name, padded=self.padded)

    def fingerprint(self) -> None:
        """Never cached, since its weights may change between any two runs."""

    def extract(self, audio: Array, rate: int) -> Frames:
        function_rate = self.rate or rate
        audio = np.array(resample(np.asarray(audio, np.float32), rate, function_rate))
        torch: Any = sys.modules.get("torch")
        with _ONE_AT_A_TIME:
            values = as_array(self._call_with_torch(torch, audio) if torch else self.function(audio))
            values = np.array(values)  # the function may reuse its buffer
        return Frames.at_hop(values, self.hop, self.offset)

    def _call_with_torch(self, torch: Any, audio: Array) -> Any:
        """A module, or a method of one, gets a tensor with the type and device of its weights."""
        owner = getattr(self.function, "__self__", self.function)
        module = owner if isinstance(owner, torch.nn.Module) else None
        argument = audio
        if module is not None:
            tensors = chain(module.parameters(), module.buffers())
            weights = (tensor for tensor in tensors if tensor.is_floating_point())
            argument = torch.from_numpy(audio).to(next(weights, torch.empty(0)))
        with torch.no_grad(), _evaluation_mode(torch, module):
            return self.function(argument)


@contextmanager
def _evaluation_mode(torch: Any, module: Any) -> Iterator[None]:
    """Evaluation mode for `module` and any that this thread calls, so that batch statistics stay put."""
    modes: dict[Any, bool] = {}
    thread = threading.get_ident()

    def switch(called: Any, _: Any = None) -> None:
        if threading.get_ident() == thread and called not in modes:
            for submodule in called.modules():
                modes.setdefault(submodule, submodule.training)
                submodule.training = False

    handle = torch.nn.modules.module.register_module_forward_pre_hook(switch)
    try:
        if module is not None:
            switch(module)
        yield
    finally:
        handle.remove()
        for submodule, training in modes.items():
            submodule.training = training
