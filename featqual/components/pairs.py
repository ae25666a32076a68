"""What metrics and classifiers of two instances share: the batch forms that make them fast."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from featqual.components.arrays import Array, Sequences
from featqual.components.base import Component
from featqual.components.errors import blame


class PairKernel:
    """Answers tiles of instance pairs for all of a run's components that name it as their `kernel`.

    The default asks each component in turn. A subclass can do per-instance work once, in `prepare`, and
    share work between related components, in `tile`. It must be picklable, and is used by many threads.
    """

    def __init__(self, components: Sequence["PairComponent"], origin: Array) -> None:
        """`origin` is a (p,) float64 point amid the data, for kernels that centre it to keep precision."""
        self.components = components
        self.origin = origin

    @staticmethod
    def origin_of(frames: Array) -> Array:
        """A rough median. Unlike a mean it leaves whole numbers whole, and so keeps their ties."""
        sample = frames[:: len(frames) // 64 + 1]
        return np.array(np.sort(sample, axis=0)[len(sample) // 2], np.float64)

    def prepare(self, sequences: Sequences) -> Any:
        """Whatever `tile` needs of one block of instances, as rows or as columns."""
        return sequences

    def tile(self, rows: Any, columns: Any, wanted: Sequence[Array]) -> list[Array]:
        """A (rows, columns) matrix per component. Only cells that are true in its `wanted` are read."""
        return [
            component.pair_loop(rows, columns, mask)
            if type(component).pairwise is PairComponent.pairwise
            else component.pairwise([a.copy() for a in rows], [b.copy() for b in columns])
            for component, mask in zip(self.components, wanted, strict=True)
        ]


@dataclass(frozen=True)
class PairComponent(Component, ABC):
    """A function of two instances."""

    kernel: ClassVar[type[PairKernel]] = PairKernel
    symmetric: ClassVar[bool] = False
    """True if swapping the two instances changes nothing, which halves the work."""
    fixed_length: ClassVar[bool] = False
    """True if all instances must have the same number of frames. With no normaliser they get `pool`."""

    @abstractmethod
    def pair(self, a: Array, b: Array) -> float:
        """`score` of a metric, `distance` of a classifier."""

    def pairwise(self, rows: Sequence[Array], columns: Sequence[Array]) -> Array:
        """The value for every row against every column, on one thread."""
        wanted = np.ones((len(rows), len(columns)), bool)
        if self.kernel is PairKernel or not wanted.size:
            return self.pair_loop(rows, columns, wanted)
        packed = Sequences.pack(rows)
        kernel = self.kernel([self], PairKernel.origin_of(packed.values))
        prepared = kernel.prepare(packed)
        others = prepared if columns is rows else kernel.prepare(Sequences.pack(columns))
        return kernel.tile(prepared, others, [wanted])[0]

    def pair_loop(self, rows: Sequence[Array], columns: Sequence[Array], wanted: Array) -> Array:
        """`pair` on each wanted cell. It gets copies, so one that works in place spoils no other pair."""
        matrix = np.zeros(wanted.shape)
        down, across = Sequences.pack(rows), Sequences.pack(columns)
        rows, columns = list(down), list(across)
        for row, column in np.argwhere(wanted).tolist():
            try:
                matrix[row, column] = self.pair(rows[row].copy(), columns[column].copy())
            except Exception:
                if not down.names:
                    raise
                with blame(self.name, f"{down.names[row]} and {across.names[column]}"):
                    raise
        return matrix
