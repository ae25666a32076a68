"""A sweep is one pass over the pairs of instances, a tile at a time. A tally is what is kept of it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from featqual.components.arrays import Array, SequenceSource
from featqual.components.pairs import PairComponent
from featqual.components.tiles import Block, Kernels, Part, Tiler
from featqual.execution.workers import Workers
from featqual.scoring.design import Codes, Design, exclude_shared

MOST_BYTES_TO_SHRINK = 4096
"""For each instance. A larger tally would outweigh its tile, so the worker hands back the tile itself."""
FOLD_WORTH_SKIPPING = 256
"""Below this many instances a fold, keeping folds apart mixes lengths, which costs more than it saves."""


class TileValues(NamedTuple):
    """One tile, as a tally takes it."""

    matrices: list[Array]
    """The (rows, columns) values of each of the tally's components."""
    wanted: Array
    """The cells that are set."""
    rows: Array
    """(3, rows): each row instance's place in the tally, its class and its jackknife group."""
    columns: Array
    """The same for the columns."""
    mirrored: bool
    """True if each cell also stands for its column against its row."""


class Tally(ABC):
    """What is kept of some components' values on the pairs among some instances."""

    wants_own_fold: ClassVar[bool] = True
    """False if `wanted` is never true for two instances of one fold."""

    def __init__(self, components: Sequence[PairComponent], instance_count: int, class_count: int) -> None:
        self.components = components
        self.class_count = class_count

    @staticmethod
    def bytes_per_cell(components: Sequence[Any]) -> int:
        """The memory that it takes for each instance and class."""
        return 20

    @staticmethod
    def wanted(rows: Codes, columns: Codes) -> Array:
        """A mask of the pairs that it needs: by default, those of different classes and different sounds."""
        return exclude_shared(rows.label[:, None] != columns.label, rows.origin, columns.origin)

    @abstractmethod
    def take(self, tile: TileValues) -> None:
        """Take in a tile."""

    @abstractmethod
    def merge(self, other: Self, places: Array) -> None:
        """Take in another tally, whose instances have these distinct places here."""


@dataclass(frozen=True)
class Sweep:
    """A request to give a tally every row of a part against every column."""

    tally: Tally
    rows: SequenceSource
    columns: SequenceSource
    part: Part


def run_sweeps(sweeps: Sequence[Sweep], design: Design, workers: Workers, *, all_folds: bool) -> None:
    """Fill the tallies. Sweeps over the same pairs go together, so that their components share each tile.

    `all_folds` says that the rows are the tests of every fold, and not those of one split.
    """
    tilers: dict[object, tuple[Tiler, Part]] = {}
    tallies: dict[object, list[Tally]] = {}
    for sweep in sweeps:
        tiler = Tiler(sweep.rows, sweep.columns, design.codes.id, workers)
        row_indices, column_indices = sweep.part
        sides = id(sweep.rows), id(sweep.columns), id(row_indices), id(column_indices)
        key = sides, tiler.is_mirrored(sweep.part, sweep.tally.components)
        tilers[key] = tiler, sweep.part
        tallies.setdefault(key, []).append(sweep.tally)
    folds_are_large = all_folds and design.size >= FOLD_WORTH_SKIPPING * design.fold_count
    for shared, (tiler, part) in tilers.items():
        # If no block mixes folds, the tiles within a fold drop out.
        folds_apart = folds_are_large and not any(tally.wants_own_fold for tally in tallies[shared])
        _fill(tallies[shared], tiler, part, design.codes, folds_apart=folds_apart)


def _fill(tallies: Sequence[Tally], tiler: Tiler, part: Part, codes: Codes, *, folds_apart: bool) -> None:
    components = [component for tally in tallies for component in tally.components]
    kernels = Kernels(components, tiler.columns)
    tally_kinds = [(type(tally), tally.components) for tally in tallies]
    class_count = tallies[0].class_count
    mirrored = tiler.is_mirrored(part, components)
    tile_count, block_pairs = tiler.block_pairs([part], components, codes.fold if folds_apart else None)
    tasks = (
        _TileTask(
            kernels,
            tally_kinds,
            class_count,
            mirrored,
            rows,
            columns,
            codes[rows.indices],
            codes[columns.indices],
        )
        for _, rows, columns in block_pairs
    )
    done = tiler.executor.map(_TileTask.run, tasks, total=tile_count, description=f"Pairs: {kernels.name}")
    for instances, answers in done:
        for tally, answer in zip(tallies, answers, strict=False):  # a tile with no wanted pair has no answers
            if isinstance(answer, Tally):
                tally.merge(answer, instances)
            else:
                tally.take(answer)


@dataclass(frozen=True)
class _TileTask:
    """All that a worker needs for one tile."""

    kernels: Kernels
    tallies: list[tuple[type[Tally], Sequence[PairComponent]]]
    """Each tally's class and components."""
    class_count: int
    mirrored: bool
    rows: Block
    columns: Block
    row_codes: Codes
    column_codes: Codes

    def run(self) -> tuple[Array, list[Tally | TileValues]]:
        """The tile's instances; and for each tally, a tally of just this tile, or else the tile itself."""
        rows, columns = self.rows, self.columns
        masks = [tally_class.wanted(self.row_codes, self.column_codes) for tally_class, _ in self.tallies]
        if self.mirrored and rows is columns:
            masks = [np.triu(mask, 1) for mask in masks]
        indices = np.concatenate([rows.indices, columns.indices])
        instances, places_in_tile = np.unique(indices, return_inverse=True)
        if not any(mask.any() for mask in masks):
            return instances, []

        component_masks = []
        for (_, components), mask in zip(self.tallies, masks, strict=True):
            component_masks += [mask] * len(components)
        matrices = iter(self.kernels.matrices(rows, columns, component_masks))

        largest_cell = max(tally_class.bytes_per_cell(components) for tally_class, components in self.tallies)
        shrink = self.class_count * largest_cell <= MOST_BYTES_TO_SHRINK
        row_places, column_places = np.split(places_in_tile if shrink else indices, [len(rows.indices)])
        row_table = np.array([row_places, self.row_codes.label, self.row_codes.group], np.int64)
        column_table = np.array([column_places, self.column_codes.label, self.column_codes.group], np.int64)
        answers: list[Tally | TileValues] = []
        for (tally_class, components), mask in zip(self.tallies, masks, strict=True):
            tile = TileValues(
                [next(matrices) for _ in components], mask, row_table, column_table, self.mirrored
            )
            if shrink:
                tally = tally_class(components, len(instances), self.class_count)
                tally.take(tile)
                answers.append(tally)
            else:
                answers.append(tile)
        return instances, answers
