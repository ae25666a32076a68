"""What metrics and classifiers of two instances share: the batch forms that make them fast."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from featqual.components.arrays import Array, Sequences
from featqual.components.base import defining_class
from featqual.components.errors import PluginError, blame
from featqual.components.measures import Measure, check_shape, overridden_after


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
        """A rough (p,) median of (T, p) frames. Unlike a mean, it keeps whole numbers and so their ties."""
        sample = frames[:: len(frames) // 64 + 1]
        if not len(sample):
            return np.zeros(frames.shape[1])
        return np.array(np.sort(sample, axis=0)[len(sample) // 2], np.float64)

    def prepare(self, sequences: Sequences) -> Any:
        """Whatever `tile` needs of one block of instances, as rows or as columns."""
        return sequences

    def tile(self, rows: Any, columns: Any, wanted: Sequence[Array]) -> list[Array]:
        """A (rows, columns) matrix per component. Only cells that are true in its `wanted` are read."""
        matrices = []
        for component, mask in zip(self.components, wanted, strict=True):
            if component.has_own_pairwise:
                # Copies, since it may work in place.
                matrices.append(component.pairwise([a.copy() for a in rows], [b.copy() for b in columns]))
            else:
                matrices.append(component.pair_loop(rows, columns, mask))
        return matrices


@dataclass(frozen=True)
class PairComponent(Measure, ABC):
    """A function of two instances."""

    depends_on_scale = True
    kernel: ClassVar[type[PairKernel]] = PairKernel
    symmetric: ClassVar[bool] = False
    """True if swapping the two instances changes nothing, which halves the work."""
    may_be_undefined: ClassVar[bool] = False
    """True if NaN means that a pair has no value: it is then left out and counted, and is no fault."""
    needs_several_frames: ClassVar[bool] = False
    """True if it measures how an instance's frames spread. A run then leaves out instances of one vector."""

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
        packed_rows = Sequences.pack(rows)
        if origin is None:
            origin = self.kernel.origin_of(packed_rows.values)
        kernel = self.kernel([self], origin)
        prepared_rows = kernel.prepare(packed_rows)
        prepared_columns = prepared_rows if columns is rows else kernel.prepare(Sequences.pack(columns))
        return kernel.tile(prepared_rows, prepared_columns, [wanted])[0]

    def pair_loop(self, rows: Sequence[Array], columns: Sequence[Array], wanted: Array) -> Array:
        """`pair` on each wanted cell. It gets copies, so one that works in place spoils no other pair."""
        matrix = np.zeros(wanted.shape)
        packed_rows, packed_columns = Sequences.pack(rows), Sequences.pack(columns)
        rows, columns = list(packed_rows), list(packed_columns)  # lists are quicker to index
        for row, column in np.argwhere(wanted).tolist():
            try:
                matrix[row, column] = self.pair(rows[row].copy(), columns[column].copy())
            except Exception:
                if not packed_rows.names:
                    raise
                with blame(self.name, f"{packed_rows.names[row]} and {packed_columns.names[column]}"):
                    raise
        return matrix

    @property
    def kernel_in_force(self) -> type[PairKernel]:
        """`kernel`; or the default one, if a subclass inherits `kernel` but changes what is computed."""
        return PairKernel if self._changed_after("kernel") else self.kernel

    @property
    def symmetric_in_force(self) -> bool:
        """`symmetric`; or false, if a subclass inherits it and `kernel` but changes what is computed."""
        return self.symmetric and not self._changed_after("symmetric", "kernel")

    @property
    def needs_several_frames_in_force(self) -> bool:
        """`needs_several_frames`; or false, if a subclass inherits it but changes what is computed."""
        return self.needs_several_frames and not self._changed_after("needs_several_frames")

    @property
    def has_own_pairwise(self) -> bool:
        """True if it overrides `pairwise`, and no subclass has changed `score` or `distance` since."""
        if defining_class(type(self), "pairwise") is PairComponent:
            return False
        return not any(overridden_after(self, method, "pairwise") for method in ("score", "distance"))

    def _changed_after(self, *declarations: str) -> bool:
        methods = "score", "distance", "pairwise"
        return any(overridden_after(self, method, *declarations) for method in methods)


def checked_matrix(
    component: PairComponent, answer: Array, wanted: Array, row_names: Array, column_names: Array
) -> Array:
    """The values that a component returned for a tile, as a writable (rows, columns) float64 array.

    Raises `PluginError` if the shape is not that of the mask `wanted`, or if a wanted cell is infinite,
    or is NaN without `may_be_undefined`.
    """
    matrix = np.require(answer, np.float64, ["C", "W"])
    check_shape(component, matrix, wanted.shape, f"instances such as {row_names[0]}")
    if np.isfinite(matrix).all():  # the usual case, in one pass
        return matrix
    is_invalid = np.isinf(matrix) if component.may_be_undefined else ~np.isfinite(matrix)
    faults = np.argwhere(wanted & is_invalid)
    if len(faults):
        row, column = faults[0]
        value = "NaN" if np.isnan(matrix[row, column]) else "infinity"
        pair = f"{row_names[row]} and {column_names[column]}"
        raise PluginError(f"{component.name} returned {value} for {pair}.")
    return matrix
