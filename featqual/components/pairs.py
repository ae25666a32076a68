"""What metrics and classifiers of two instances share: the batch forms that make them fast."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from featqual.components.arrays import Array, Sequences
from featqual.components.errors import blame
from featqual.components.measures import Measure, overrides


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
        if not len(sample):
            return np.zeros(frames.shape[1])
        return np.array(np.sort(sample, axis=0)[len(sample) // 2], np.float64)

    def prepare(self, sequences: Sequences) -> Any:
        """Whatever `tile` needs of one block of instances, as rows or as columns."""
        return sequences

    def tile(self, rows: Any, columns: Any, wanted: Sequence[Array]) -> list[Array]:
        """A (rows, columns) matrix per component. Only cells that are true in its `wanted` are read."""
        return [
            component.pair_loop(rows, columns, mask)
            if component.written_by_pair
            else component.pairwise([a.copy() for a in rows], [b.copy() for b in columns])
            for component, mask in zip(self.components, wanted, strict=True)
        ]


@dataclass(frozen=True)
class PairComponent(Measure, ABC):
    """A function of two instances."""

    depends_on_scale = True
    kernel: ClassVar[type[PairKernel]] = PairKernel
    symmetric: ClassVar[bool] = False
    """True if swapping the two instances changes nothing, which halves the work."""
    may_be_undefined: ClassVar[bool] = False
    """True if NaN means that a pair has no value: it is then left out and counted, and is no fault."""

    @abstractmethod
    def pair(self, a: Array, b: Array) -> float:
        """`score` of a metric, `distance` of a classifier."""

    def pairwise(self, rows: Sequence[Array], columns: Sequence[Array]) -> Array:
        """The value for every row against every column, on one thread."""
        return self.matrix(rows, columns, np.ones((len(rows), len(columns)), bool))

    def matrix(
        self, rows: Sequence[Array], columns: Sequence[Array], wanted: Array, origin: Array | None = None
    ) -> Array:
        """One tile from the class's `kernel`, on one thread. Only cells that are true in `wanted` are set."""
        if self.kernel is PairKernel or not wanted.size:
            return self.pair_loop(rows, columns, wanted)
        packed = Sequences.pack(rows)
        kernel = self.kernel([self], self.kernel.origin_of(packed.values) if origin is None else origin)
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

    @property
    def kernel_in_force(self) -> type[PairKernel]:
        """`kernel`, unless a subclass has changed what is computed since that was named."""
        return PairKernel if self._replaced_since("kernel") else self.kernel

    @property
    def symmetric_in_force(self) -> bool:
        """`symmetric`, with the same proviso."""
        return self.symmetric and not self._replaced_since("symmetric", "kernel")

    @property
    def written_by_pair(self) -> bool:
        """True if no `pairwise` of its own stands for its `score` or `distance`."""
        inherited = type(self).pairwise is PairComponent.pairwise
        return inherited or any(overrides(self, method, "pairwise") for method in ("score", "distance"))

    def _replaced_since(self, *declarations: str) -> bool:
        return any(overrides(self, method, *declarations) for method in ("score", "distance", "pairwise"))
