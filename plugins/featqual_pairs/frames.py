"""The kernel that dtw and q1 to q5 share, and what it refuses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, ClassVar, cast

import numpy as np

import featqual
from featqual import Array, InputError, Sequences
from featqual_pairs.quantity import Quantity

if TYPE_CHECKING:
    from featqual_pairs.kernels.tile import Block

MOST_FRAMES = 2**16
"""Two frame numbers must fit in half an edge, and a path's length in 20 bits."""
LARGEST = 1e15
"""Beyond this or below its inverse, squares leave the range of float32."""


class FrameKernel(featqual.PairKernel):
    """Computes dtw and the Q measures together, so that they share their frame distances."""

    def __init__(self, components: Sequence[featqual.PairComponent], origin: Array) -> None:
        super().__init__(components, origin)
        self.quantities = [cast(FramePairs, component).quantity for component in components]
        self.origin_size = float(np.abs(origin).max(initial=0))

    def prepare(self, sequences: Sequences) -> "Block":
        from featqual_pairs.kernels.tile import prepare_block

        self._check(sequences)
        return prepare_block(sequences, self.origin, self.quantities)

    def tile(self, rows: "Block", columns: "Block", wanted: Sequence[Array] | None) -> list[Array]:
        """With no `wanted`, it is all of one block against itself."""
        from featqual_pairs.kernels.tile import compute_tile

        wanted_by_any = reduce(np.logical_or, wanted) if wanted else None
        by_quantity = compute_tile(rows, columns, self.quantities, wanted_by_any)
        matrices = []
        for quantity in self.quantities:
            is_shared = self.quantities.count(quantity) > 1  # the caller may write in its matrix
            matrices.append(by_quantity[quantity].copy() if is_shared else by_quantity[quantity])
        return matrices

    def _check(self, sequences: Sequences) -> None:
        name = self.quantities[0].name
        lengths, values = sequences.lengths, sequences.values
        if not lengths.all() or not sequences.width:
            raise InputError(f"{name} got an empty instance. Give each at least one frame and one dimension.")
        if sequences.width != len(self.origin):
            raise InputError(
                f"{name} got frames of {len(self.origin)} and of {sequences.width} dimensions. "
                "Give all the same number."
            )
        if lengths.max() > MOST_FRAMES:
            raise InputError(
                f"{name} takes instances of up to {MOST_FRAMES:,} frames, and one has {lengths.max():,}. "
                "Use a longer hop, shorter instances or a normaliser."
            )
        for component in self.components:
            if objection := component.objection(sequences.discrete):
                raise InputError(f"{objection}. int32 frames are units; give magnitudes as floats.")
        size = max(-float(values.min()), float(values.max()), self.origin_size)
        if not math.isfinite(size + self.origin_size):
            raise InputError(f"{name} got NaN or infinite values. Give it finite frames.")
        if size > LARGEST or 0 < size < 1 / LARGEST:
            raise InputError(
                f"{name} takes features whose largest value is from {1 / LARGEST:g} to {LARGEST:g}, "
                f"not {size:.3g}. Scale them, for example with cmvn=corpus."
            )


@dataclass(frozen=True)
class FramePairs(featqual.PairComponent):
    """A component that `FrameKernel` answers."""

    kernel: ClassVar[type[featqual.PairKernel]] = FrameKernel
    symmetric: ClassVar[bool] = True

    @property
    def quantity(self) -> Quantity:
        """What it asks the kernel for."""
        return Quantity(self.name)

    def one_pair(self, a: Array, b: Array) -> float:
        """The value for two (frames, dimensions) instances."""
        return float(self.matrix([a], [b], np.ones((1, 1), bool))[0, 0])

    def pairwise(self, rows: Sequence[Array], columns: Sequence[Array]) -> Array:
        if columns is not rows or not len(rows):
            return super().pairwise(rows, columns)
        # A list against itself: half of the pairs give the rest.
        packed = Sequences.pack(rows)
        kernel = FrameKernel([self], FrameKernel.origin_of(packed.values))
        block = kernel.prepare(packed)
        return kernel.tile(block, block, None)[0]
