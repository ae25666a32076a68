"""Pairs of instances, a tile at a time. No more than a few tiles' values exist at once."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from featqual.components.arrays import Array, Sequences, SequenceSource, offsets_of
from featqual.components.errors import PluginError, blame
from featqual.components.pairs import PairComponent, PairKernel

Task = TypeVar("Task")
Answer = TypeVar("Answer")

LANES = 64
"""Blocks hold a multiple of this many instances, which suits kernels that vectorise across pairs."""
MOST_INSTANCES = 1024
FEWEST_FRAMES, MOST_FRAMES = 2_000, 16_000
BLOCK_BYTES = 16 << 20
KEPT_BYTES = 96 << 20


class Executor(Protocol):
    """The run's threads or cluster."""

    def map(
        self, function: Callable[[Task], Answer], tasks: Iterable[Task], *, total: int, description: str
    ) -> Iterator[Answer]:
        """`function` of each task, in order, with a progress bar. Both must be picklable.

        Only a few tasks are drawn ahead, so a generator that loads each task's data bounds the memory.
        """
        ...


class Tile(NamedTuple):
    """One component's values for some of a part's rows against some of its columns."""

    part: int
    rows: Array
    columns: Array
    values: Array
    wanted: Array
    """The cells of `values` that are set."""


class Block:
    """Instances of similar length. The first thread to ask reads them and prepares them for a kernel."""

    def __init__(self, indices: Array, names: Array, read: Callable[[Array], Sequences]) -> None:
        self.indices, self.names, self._read = indices, names, read
        self._prepared: dict[type[PairKernel], Any] = {}
        self._lock = threading.Lock()

    def prepared(self, kernel: PairKernel) -> Any:
        with self._lock:
            if type(kernel) not in self._prepared:
                frames = self._read(self.indices)
                named = Sequences(frames.values, frames.offsets, self.names.tolist())
                self._prepared[type(kernel)] = kernel.prepare(named)
            return self._prepared[type(kernel)]

    def __reduce__(self) -> tuple[Any, ...]:
        return _sent_block, (self.indices, self.names, self._read(self.indices))


def _sent_block(indices: Array, names: Array, frames: Sequences) -> Block:
    return Block(indices, names, lambda _: frames)


class Kernels:
    """Some components, each with the kernel that answers for it. Those that share one share its work."""

    def __init__(self, components: Sequence[PairComponent], source: SequenceSource) -> None:
        self.name = ", ".join(dict.fromkeys(each.name for each in components))
        # Of the whole source, so that leaving instances out changes no other pair's rounding.
        count = len(source.lengths)
        frames = source.take(np.arange(0, count, count // 16 + 1)).values
        places: dict[type[PairKernel], list[int]] = {}
        for place, component in enumerate(components):
            places.setdefault(component.kernel_in_force, []).append(place)
        self._kernels = [
            (kernel([components[place] for place in its], kernel.origin_of(frames)), its)
            for kernel, its in places.items()
        ]

    def matrices(self, rows: Block, columns: Block, wanted: Sequence[Array]) -> list[Array]:
        """For each component, its values where its mask is true."""
        matrices: dict[int, Array] = {}
        for kernel, places in self._kernels:
            with blame(" or ".join(each.name for each in kernel.components), f"a tile with {rows.names[0]}"):
                masks = [wanted[place] for place in places]
                answers = kernel.tile(rows.prepared(kernel), columns.prepared(kernel), masks)
                for place, component, answer in zip(places, kernel.components, answers, strict=True):
                    matrices[place] = _checked(component, answer, wanted[place], rows.names, columns.names)
        return [matrices[place] for place in range(len(wanted))]


def _checked(component: PairComponent, answer: Array, wanted: Array, rows: Array, columns: Array) -> Array:
    matrix = np.require(answer, np.float64, ["C", "W"])
    if matrix.shape != wanted.shape:
        raise PluginError(
            f"{component.name} returned the wrong shape, {matrix.shape} in place of {wanted.shape}, "
            f"for instances such as {rows[0]}."
        )
    if np.isfinite(matrix).all():
        return matrix
    bad = wanted & (np.isinf(matrix) if component.may_be_undefined else ~np.isfinite(matrix))
    if bad.any():
        row, column = np.argwhere(bad)[0]
        value = "NaN" if np.isnan(matrix[row, column]) else "infinity"
        raise PluginError(f"{component.name} returned {value} for {rows[row]} and {columns[column]}.")
    return matrix


@dataclass(frozen=True)
class Tiler:
    """Cuts parts into pairs of blocks. A part is the indices of some rows and of some columns."""

    rows: SequenceSource
    columns: SequenceSource
    names: Array
    """Each instance's, for messages."""
    executor: Executor

    def halves(self, part: tuple[Array, Array], components: Sequence[PairComponent]) -> bool:
        """True if each unordered pair of the part is computed once."""
        same = self.rows is self.columns and part[0] is part[1]
        return same and all(each.symmetric_in_force for each in components)

    def blocks(
        self, parts: Sequence[tuple[Array, Array]], components: Sequence[PairComponent], apart: Array | None
    ) -> tuple[int, Iterator[tuple[int, Block, Block]]]:
        """How many tiles there are, and each one's part, rows and columns.

        Instances with different codes in `apart` go to different blocks where they can.
        """
        lengths = self.rows.lengths, self.columns.lengths
        frames = sum(int(lengths[0][rows].sum()) for rows, _ in parts)
        width = self.rows.width
        cuts, total = [], 0
        for part in parts:
            down = _cut(part[0], lengths[0], apart, frames, width)
            same = self.rows is self.columns and part[0] is part[1]
            across = down if same else _cut(part[1], lengths[1], apart, frames, width)
            half = self.halves(part, components)
            cuts.append((down, across, half))
            total += len(down) * (len(down) + 1) // 2 if half else len(down) * len(across)

        def tiles() -> Iterator[tuple[int, Block, Block]]:
            for part, (down, across, half) in enumerate(cuts):
                sizes = np.cumsum([4 * width * lengths[1][each].sum() for each in across])
                kept = [self._block(self.columns, each) for each in across[: (sizes <= KEPT_BYTES).sum()]]
                # The longest instances go first, so that the last tiles to finish are quick ones.
                for row in reversed(range(len(down))):
                    reuse = down is across and row < len(kept)
                    rows = kept[row] if reuse else self._block(self.rows, down[row])
                    for column in reversed(range(row + 1 if half else len(across))):
                        if down is across and row == column:
                            yield part, rows, rows
                        elif column < len(kept):
                            yield part, rows, kept[column]
                        else:
                            yield part, rows, self._block(self.columns, across[column])

        return total, tiles()

    def tiles(
        self,
        component: PairComponent,
        parts: Sequence[tuple[Array, Array]],
        wanted: Callable[[Array, Array], Array],
    ) -> Iterator[Tile]:
        """See `Trial.tiles`."""
        kernels = Kernels([component], self.columns)
        total, blocks = self.blocks(parts, [component], None)

        def tasks() -> Iterator[tuple[Kernels, int, Block, Block, Array]]:
            for part, rows, columns in blocks:
                mask = np.asarray(wanted(rows.indices, columns.indices), bool)
                if rows is columns and self.halves(parts[part], [component]):
                    mask = np.triu(mask, 1)
                if mask.any():
                    yield kernels, part, rows, columns, mask

        return self.executor.map(_tile, tasks(), total=total, description=f"Pairs: {kernels.name}")

    def _block(self, source: SequenceSource, indices: Array) -> Block:
        return Block(indices, self.names[indices], source.take)


def _tile(task: tuple[Kernels, int, Block, Block, Array]) -> Tile:
    kernels, part, rows, columns, wanted = task
    return Tile(part, rows.indices, columns.indices, kernels.matrices(rows, columns, [wanted])[0], wanted)


def _cut(indices: Array, lengths: Array, apart: Array | None, frames: int, width: int) -> list[Array]:
    """Runs of similar length. They depend on the data alone, so that `--jobs` cannot change a sum."""
    keys = (lengths[indices],) if apart is None else (lengths[indices], apart[indices])
    indices = indices[np.lexsort(keys)]
    offsets = offsets_of(lengths[indices])
    held = BLOCK_BYTES // (4 * width)
    aim = min(max(frames // 8, FEWEST_FRAMES), MOST_FRAMES, held)
    runs, start = [], 0
    while start < len(indices):
        aimed, most = offsets.searchsorted([offsets[start] + aim, offsets[start] + held], "right") - 1 - start
        count = aimed if start + aimed == len(indices) else max(1, round(aimed / LANES)) * LANES
        runs.append(indices[start : start + max(1, min(count, MOST_INSTANCES, most))])
        start += len(runs[-1])
    return runs
