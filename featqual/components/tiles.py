"""Pairs of instances, a tile at a time. No more than a few tiles' values exist at once."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from featqual.components.arrays import Array, Sequences, SequenceSource, offsets_of
from featqual.components.errors import blame
from featqual.components.pairs import PairComponent, PairKernel, checked_matrix

Task = TypeVar("Task")
Answer = TypeVar("Answer")
Part = tuple[Array, Array]
"""The indices of some rows and of some columns: all the pairs between them are to be covered."""

LANES = 64
"""Blocks hold a multiple of this many instances, which suits kernels that vectorise across pairs."""
MOST_INSTANCES = 1024
"""In one block."""
FEWEST_FRAMES, MOST_FRAMES = 2_000, 16_000
"""Within these bounds, a block aims at an eighth of all the rows' frames."""
BLOCK_BYTES = 16 << 20
"""The most that one block's frames take, as float32."""
KEPT_BYTES = 96 << 20
"""Column blocks stay prepared for the next row until their frames take this much."""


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
    """Its number among the parts."""
    rows: Array
    """The indices of the row instances."""
    columns: Array
    """The indices of the column instances."""
    values: Array
    """(rows, columns)."""
    wanted: Array
    """The cells of `values` that are set."""


class Block:
    """Instances of similar length. The first thread to ask reads them and prepares them for a kernel."""

    def __init__(self, indices: Array, names: Array, read: Callable[[Array], Sequences]) -> None:
        self.indices = indices
        self.names = names
        self._read = read
        self._prepared: dict[type[PairKernel], Any] = {}
        self._lock = threading.Lock()
        self.is_one_vector = np.zeros(len(indices), bool)
        """Which instances have only one frame, however often it is repeated. Set by `prepared`."""

    def prepared(self, kernel: PairKernel) -> Any:
        """What `kernel.prepare` makes of these instances."""
        with self._lock:
            if type(kernel) not in self._prepared:
                frames = self._read(self.indices)
                named = Sequences(frames.values, frames.offsets, self.names.tolist())
                self.is_one_vector = _is_one_vector(frames)
                self._prepared[type(kernel)] = kernel.prepare(named)
            return self._prepared[type(kernel)]

    def __reduce__(self) -> tuple[Any, ...]:
        # A cluster's worker cannot read the source, so the frames travel with the block.
        return _sent_block, (self.indices, self.names, self._read(self.indices))


def _is_one_vector(frames: Sequences) -> Array:
    same: Array = (frames.values[frames.offsets[:-1]] == frames.values[frames.offsets[1:] - 1]).all(axis=1)
    for index in np.flatnonzero(same).tolist():
        same[index] = (frames[index] == frames[index][0]).all()
    return same


def _sent_block(indices: Array, names: Array, frames: Sequences) -> Block:
    return Block(indices, names, lambda _: frames)


class Kernels:
    """Some components, each with the kernel that answers for it. Those that share one share its work."""

    def __init__(self, components: Sequence[PairComponent], source: SequenceSource) -> None:
        self.name = ", ".join(dict.fromkeys(component.name for component in components))
        # The origin comes from the whole source, so that leaving instances out changes no pair's rounding.
        count = len(source.lengths)
        some_frames = source.take(np.arange(0, count, count // 16 + 1)).values
        numbers_by_class: dict[type[PairKernel], list[int]] = {}
        for number, component in enumerate(components):
            numbers_by_class.setdefault(component.kernel_in_force, []).append(number)
        self._kernels: list[tuple[PairKernel, list[int]]] = []
        """Each kernel, and where its components stand among all."""
        for kernel_class, numbers in numbers_by_class.items():
            origin = kernel_class.origin_of(some_frames)
            self._kernels.append((kernel_class([components[number] for number in numbers], origin), numbers))

    def matrices(self, rows: Block, columns: Block, wanted: Sequence[Array]) -> list[Array]:
        """For each component, its (rows, columns) values, set where its mask in `wanted` is true."""
        matrices: dict[int, Array] = {}
        for kernel, numbers in self._kernels:
            names = " or ".join(component.name for component in kernel.components)
            with blame(names, f"a tile with {rows.names[0]}"):
                masks = [wanted[number] for number in numbers]
                answers = kernel.tile(rows.prepared(kernel), columns.prepared(kernel), masks)
                for number, component, answer in zip(numbers, kernel.components, answers, strict=True):
                    mask = wanted[number]
                    matrices[number] = checked_matrix(component, answer, mask, rows.names, columns.names)
                    if component.needs_several_frames_in_force:
                        matrices[number][rows.is_one_vector] = np.nan
                        matrices[number][:, columns.is_one_vector] = np.nan
        return [matrices[number] for number in range(len(wanted))]


@dataclass(frozen=True)
class _Grid:
    """One part, cut into blocks. Each block is the indices of its instances."""

    row_blocks: list[Array]
    column_blocks: list[Array]
    """The very list `row_blocks`, if the rows are also the columns."""
    mirrored: bool
    """True if only the tiles on and below the diagonal are computed."""

    @property
    def tile_count(self) -> int:
        rows, columns = len(self.row_blocks), len(self.column_blocks)
        return rows * (rows + 1) // 2 if self.mirrored else rows * columns


@dataclass(frozen=True)
class Tiler:
    """Cuts parts into tiles, each a block of rows against a block of columns."""

    rows: SequenceSource
    """Every instance's frames as a row."""
    columns: SequenceSource
    """Every instance's frames as a column."""
    names: Array
    """Each instance's, for messages."""
    executor: Executor

    def is_mirrored(self, part: Part, components: Sequence[PairComponent]) -> bool:
        """True if the value for (a, b) also stands for (b, a), so that each pair is computed once."""
        return self._is_square(part) and all(component.symmetric_in_force for component in components)

    def block_pairs(
        self, parts: Sequence[Part], components: Sequence[PairComponent], apart: Array | None = None
    ) -> tuple[int, Iterator[tuple[int, Block, Block]]]:
        """How many tiles there are, and each one's part number, rows and columns.

        Instances with different codes in `apart` go to different blocks where they can.
        """
        row_lengths, column_lengths = self.rows.lengths, self.columns.lengths
        frame_count = sum(int(row_lengths[rows].sum()) for rows, _ in parts)
        grids = []
        for part in parts:
            rows, columns = part
            row_blocks = _cut_into_blocks(rows, row_lengths, apart, frame_count, self.rows.width)
            if self._is_square(part):
                column_blocks = row_blocks
            else:
                column_blocks = _cut_into_blocks(columns, column_lengths, apart, frame_count, self.rows.width)
            grids.append(_Grid(row_blocks, column_blocks, self.is_mirrored(part, components)))
        return sum(grid.tile_count for grid in grids), self._walk(grids)

    def tiles(
        self, component: PairComponent, parts: Sequence[Part], wanted: Callable[[Array, Array], Array]
    ) -> Iterator[Tile]:
        """One component's values for the wanted pairs of each part. See `Trial.tiles`."""
        kernels = Kernels([component], self.columns)
        tile_count, block_pairs = self.block_pairs(parts, [component])

        def tasks() -> Iterator[tuple[Kernels, int, Block, Block, Array]]:
            for number, rows, columns in block_pairs:
                mask = np.asarray(wanted(rows.indices, columns.indices), bool)
                if rows is columns and self.is_mirrored(parts[number], [component]):
                    mask = np.triu(mask, 1)
                if mask.any():
                    yield kernels, number, rows, columns, mask

        description = f"Pairs: {kernels.name}"
        return self.executor.map(_compute_tile, tasks(), total=tile_count, description=description)

    def _is_square(self, part: Part) -> bool:
        """True if the part's rows are also its columns, with the same frames."""
        rows, columns = part
        return self.rows is self.columns and rows is columns

    def _walk(self, grids: Sequence[_Grid]) -> Iterator[tuple[int, Block, Block]]:
        """Each tile's part number, rows and columns. On a square's diagonal, those are one `Block`."""
        column_lengths = self.columns.lengths
        for number, grid in enumerate(grids):
            is_square = grid.row_blocks is grid.column_blocks
            sizes = [4 * self.rows.width * column_lengths[block].sum() for block in grid.column_blocks]
            kept_count = np.count_nonzero(np.cumsum(sizes) <= KEPT_BYTES)
            kept = [self._block(self.columns, block) for block in grid.column_blocks[:kept_count]]
            # The longest instances go first, so that the last tiles to finish are quick ones.
            for row in reversed(range(len(grid.row_blocks))):
                if is_square and row < kept_count:
                    rows = kept[row]
                else:
                    rows = self._block(self.rows, grid.row_blocks[row])
                column_count = row + 1 if grid.mirrored else len(grid.column_blocks)
                for column in reversed(range(column_count)):
                    if is_square and row == column:
                        yield number, rows, rows
                    elif column < kept_count:
                        yield number, rows, kept[column]
                    else:
                        yield number, rows, self._block(self.columns, grid.column_blocks[column])

    def _block(self, source: SequenceSource, indices: Array) -> Block:
        return Block(indices, self.names[indices], source.take)


def _compute_tile(task: tuple[Kernels, int, Block, Block, Array]) -> Tile:
    kernels, part, rows, columns, wanted = task
    (values,) = kernels.matrices(rows, columns, [wanted])
    return Tile(part, rows.indices, columns.indices, values, wanted)


def _cut_into_blocks(
    indices: Array, lengths: Array, apart: Array | None, frame_count: int, width: int
) -> list[Array]:
    """Blocks of similar length. They depend on the data alone, so that `--jobs` cannot change a sum."""
    keys = (lengths[indices],) if apart is None else (lengths[indices], apart[indices])
    indices = indices[np.lexsort(keys)]
    offsets = offsets_of(lengths[indices])
    frame_limit = BLOCK_BYTES // (4 * width)
    frame_target = min(max(frame_count // 8, FEWEST_FRAMES), MOST_FRAMES, frame_limit)

    def instances_within(frames: int, start: int) -> int:
        return int(offsets.searchsorted(offsets[start] + frames, "right")) - 1 - start

    blocks = []
    start = 0
    while start < len(indices):
        count = instances_within(frame_target, start)
        if start + count < len(indices):  # all but the last block fill whole vectors
            count = max(1, round(count / LANES)) * LANES
        count = max(1, min(count, MOST_INSTANCES, instances_within(frame_limit, start)))
        blocks.append(indices[start : start + count])
        start += count
    return blocks
