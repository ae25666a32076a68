"""Sweeps over instance pairs, a tile at a time. No more than a few tiles' values exist at once."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from featqual.components.arrays import Array, Sequences, SequenceSource, offsets_of
from featqual.components.errors import PluginError, blame
from featqual.components.pairs import PairComponent, PairKernel
from featqual.execution.pool import Pool
from featqual.scoring.design import Codes

LANES = 64
"""Blocks hold a multiple of this many instances, which suits kernels that vectorise across pairs."""
MOST_INSTANCES = 1024
FEWEST_FRAMES, MOST_FRAMES = 2_000, 16_000
BLOCK_BYTES = 16 << 20
KEPT_BYTES = 96 << 20


@dataclass(frozen=True, eq=False)
class Side:
    """Some instances, and where their frames are."""

    source: SequenceSource
    indices: Array


class Reducer(Protocol):
    """The picklable half of a tally: it shrinks a tile where the tile was computed."""

    def wanted(self, rows: Codes, columns: Codes) -> Array: ...

    def reduce(
        self, matrices: list[Array], wanted: Array, rows: Codes, columns: Codes, mirrored: bool
    ) -> Any:
        """`mirrored` says that each cell also stands for its column against its row."""


class Tally(Protocol):
    """Gathers what a sweep finds of some components."""

    @property
    def components(self) -> Sequence[PairComponent]: ...
    @property
    def reducer(self) -> Reducer: ...
    def add(self, rows: Array, columns: Array, reduced: Any) -> None: ...


class Block:
    """Instances of similar length. Each kernel prepares them once, on the first thread that needs them."""

    def __init__(self, sequences: Sequences, codes: Codes) -> None:
        self.sequences = Sequences(sequences.values, sequences.offsets, codes.id.tolist())
        self.codes = codes
        self._prepared: dict[type[PairKernel], Any] = {}
        self._lock = threading.Lock()

    def prepared(self, kernel: PairKernel) -> Any:
        with self._lock:
            if type(kernel) not in self._prepared:
                self._prepared[type(kernel)] = kernel.prepare(self.sequences)
            return self._prepared[type(kernel)]

    def __reduce__(self) -> tuple[Any, ...]:
        return Block, (self.sequences, self.codes)


@dataclass(frozen=True)
class Job:
    """What is asked of every tile of a sweep. Components are numbered through all the tallies."""

    reducers: list[tuple[Reducer, list[int]]]
    kernels: list[tuple[PairKernel, list[int]]]
    mirrored: bool

    @classmethod
    def of(cls, tallies: Sequence[Tally], origin: Array, mirrored: bool) -> "Job":
        components: list[PairComponent] = []
        reducers = []
        for tally in tallies:
            reducers.append(
                (tally.reducer, [len(components) + each for each in range(len(tally.components))])
            )
            components += tally.components
        kernels = []
        for kernel in dict.fromkeys(component.kernel for component in components):
            numbers = [number for number, each in enumerate(components) if each.kernel is kernel]
            kernels.append((kernel([components[number] for number in numbers], origin), numbers))
        return cls(reducers, kernels, mirrored)


@dataclass(frozen=True)
class Tile:
    job: Job
    rows: Block
    columns: Block

    def run(self) -> list[Any] | None:
        """Each tally's share, or None if no pair here is wanted."""
        rows, columns, mirrored = self.rows.codes, self.columns.codes, self.job.mirrored
        wanted: dict[int, Array] = {}
        for reducer, numbers in self.job.reducers:
            mask = reducer.wanted(rows, columns)
            wanted |= dict.fromkeys(
                numbers, np.triu(mask, 1) if mirrored and self.rows is self.columns else mask
            )
        if not any(mask.any() for mask in wanted.values()):
            return None
        matrices: dict[int, Array] = {}
        for kernel, numbers in self.job.kernels:
            masks = [wanted[number] for number in numbers]
            with blame(" or ".join(each.name for each in kernel.components), f"a tile with {rows.id[0]}"):
                answers = kernel.tile(self.rows.prepared(kernel), self.columns.prepared(kernel), masks)
                matrices.update(
                    zip(numbers, map(self._checked, kernel.components, answers, masks), strict=True)
                )
        return [
            reducer.reduce([matrices[each] for each in numbers], wanted[numbers[0]], rows, columns, mirrored)
            for reducer, numbers in self.job.reducers
        ]

    def _checked(self, component: PairComponent, answer: Array, wanted: Array) -> Array:
        matrix = np.require(answer, np.float64, ["C", "W"])
        rows, columns = self.rows.codes.id, self.columns.codes.id
        if matrix.shape != wanted.shape:
            raise PluginError(
                f"{component.name} returned the wrong shape, {matrix.shape} in place of {wanted.shape}, "
                f"for instances such as {rows[0]}."
            )
        if np.isfinite(matrix).all():
            return matrix
        bad = np.isinf(matrix) if getattr(component, "may_be_undefined", False) else ~np.isfinite(matrix)
        if (bad := bad & wanted).any():
            row, column = np.argwhere(bad)[0]
            value = "NaN" if np.isnan(matrix[row, column]) else "infinity"
            raise PluginError(f"{component.name} returned {value} for {rows[row]} and {columns[column]}.")
        return matrix


class Blocks:
    """One side cut into blocks. Those that fit a fixed allowance are kept; the rest are read again."""

    def __init__(self, side: Side, codes: Codes, *, by_fold: bool) -> None:
        self._source, self._codes = side.source, codes
        lengths = side.source.lengths[side.indices]
        folds = codes.fold[side.indices]
        order = np.lexsort((lengths, folds) if by_fold else (folds, lengths))
        self.indices = np.split(side.indices[order], _boundaries(lengths[order], side.source.width))
        self.frames = [int(side.source.lengths[each].sum()) for each in self.indices]
        self._kept: dict[int, Block] = {}
        self._allowance = KEPT_BYTES

    def __getitem__(self, number: int) -> Block:
        if number in self._kept:
            return self._kept[number]
        block = Block(self._source.take(self.indices[number]), self._codes.take(self.indices[number]))
        if block.sequences.values.nbytes <= self._allowance:
            self._allowance -= block.sequences.values.nbytes
            self._kept[number] = block
        return block


def _boundaries(lengths: Array, width: int) -> list[int]:
    """Where blocks start. It depends on the data alone, so that `--jobs` cannot change a sum's rounding."""
    offsets = offsets_of(lengths)
    held = BLOCK_BYTES // (4 * width)
    aim = min(np.clip(offsets[-1] // 8, FEWEST_FRAMES, MOST_FRAMES), held)
    starts = [0]
    while True:
        aimed, most = (
            offsets.searchsorted(offsets[starts[-1]] + np.array([aim, held]), "right") - 1 - starts[-1]
        )
        count = max(1, min(max(1, round(aimed / LANES)) * LANES, MOST_INSTANCES, most))
        if starts[-1] + count >= len(lengths):
            return starts[1:]
        starts.append(int(starts[-1] + count))


def is_mirrored(rows: Side, columns: Side, tallies: Sequence[Tally]) -> bool:
    """True if half of the pairs give them all."""
    return rows is columns and all(each.symmetric for tally in tallies for each in tally.components)


def sweep(
    rows: Side, columns: Side, tallies: Sequence[Tally], codes: Codes, pool: Pool, *, by_fold: bool = False
) -> None:
    """Give the tallies every row against every column. `by_fold` keeps folds apart, so tiles drop out."""
    if not (len(rows.indices) and len(columns.indices)):
        return
    mirrored = is_mirrored(rows, columns, tallies)
    across = Blocks(columns, codes, by_fold=by_fold)
    down = across if rows is columns else Blocks(rows, codes, by_fold=by_fold)
    job = Job.of(tallies, PairKernel.origin_of(across[0].sequences.values), mirrored)
    # The longest instances go first, so that the last tiles to finish are quick ones.
    places = [
        (row, column)
        for row in reversed(range(len(down.indices)))
        for column in reversed(range(row + 1 if mirrored else len(across.indices)))
    ]

    def tiles() -> Iterator[Tile]:
        current, block = -1, across[0]
        for row, column in places:
            if row != current:
                current, block = row, down[row]
            yield Tile(job, block, block if down is across and row == column else across[column])

    work = [down.frames[row] * across.frames[column] for row, column in places]
    names = ", ".join(dict.fromkeys(each.name for tally in tallies for each in tally.components))
    with pool.display.bar(f"Pairs: {names}", sum(work)) as advance:
        for (row, column), amount, shares in zip(places, work, pool.stream(Tile.run, tiles()), strict=True):
            for tally, share in zip(tallies, shares or (), strict=False):
                tally.add(down.indices[row], across.indices[column], share)
            advance(amount)
