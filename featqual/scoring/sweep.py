"""One pass over the pairs of instances, for all the measures that can share it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from featqual.components.arrays import Array
from featqual.components.pairs import PairComponent
from featqual.components.tiles import Block, Kernels, Tiler
from featqual.scoring.design import Codes, exclude_shared

MOST_BYTES_TO_SHRINK = 4096
"""For each instance. A larger tally would outweigh its tile, so the tile itself is handed back."""


class Tally(ABC):
    """What is kept of some components' values on the pairs among some instances."""

    def __init__(self, components: Sequence[PairComponent], instances: int, classes: int) -> None:
        self.components, self.classes = components, classes

    @staticmethod
    def bytes_needed(components: Sequence[Any]) -> int:
        """For each instance and class."""
        return 20

    @staticmethod
    def wanted(rows: Codes, columns: Codes) -> Array:
        """Which pairs it needs: by default, those of different classes that are not the same sound."""
        return exclude_shared(rows.label[:, None] != columns.label, rows.origin, columns.origin)

    @abstractmethod
    def take(self, matrices: list[Array], wanted: Array, rows: Array, columns: Array, mirrored: bool) -> None:
        """Take in a tile. `rows` and `columns` are (3, n): each instance's place here, class and group.

        `mirrored` says that each cell also stands for its column against its row.
        """

    @abstractmethod
    def merge(self, other: Self, places: Array) -> None:
        """Take in another tally, whose instances have these distinct places here."""


@dataclass(frozen=True)
class Task:
    """All that a worker needs for one tile."""

    kernels: Kernels
    tallies: list[tuple[type[Tally], Sequence[PairComponent]]]
    classes: int
    mirrored: bool
    blocks: tuple[Block, Block]
    codes: tuple[Codes, Codes]

    def run(self) -> tuple[Array, list[Tally], list[tuple[list[Array], Array, Array, Array]]]:
        """The tile's instances, and for each tally either a tally of the tile or the tile itself."""
        rows, columns = self.blocks
        masks = [kind.wanted(*self.codes) for kind, _ in self.tallies]
        if self.mirrored and rows is columns:
            masks = [np.triu(mask, 1) for mask in masks]
        indices = np.concatenate([rows.indices, columns.indices])
        distinct, local = np.unique(indices, return_inverse=True)
        if not any(mask.any() for mask in masks):
            return distinct, [], []
        each_mask = [
            mask for mask, (_, components) in zip(masks, self.tallies, strict=True) for _ in components
        ]
        matrices = iter(self.kernels.matrices(rows, columns, each_mask))
        shrink = (
            self.classes * max(kind.bytes_needed(its) for kind, its in self.tallies) <= MOST_BYTES_TO_SHRINK
        )
        places = np.split(local if shrink else indices, [len(rows.indices)])
        down, across = (
            np.array([at, codes.label, codes.group], np.int64)
            for at, codes in zip(places, self.codes, strict=True)
        )
        tiles = [
            ([next(matrices) for _ in components], mask, down, across)
            for mask, (_, components) in zip(masks, self.tallies, strict=True)
        ]
        if not shrink:
            return distinct, [], tiles
        shrunk = [kind(components, len(distinct), self.classes) for kind, components in self.tallies]
        for tally, tile in zip(shrunk, tiles, strict=True):
            tally.take(*tile, self.mirrored)
        return distinct, shrunk, []


def sweep(
    tallies: Sequence[Tally], tiler: Tiler, part: tuple[Array, Array], codes: Codes, *, by_fold: bool = False
) -> None:
    """Give the tallies every row against every column. `by_fold` keeps folds apart, so tiles drop out."""
    components = [each for tally in tallies for each in tally.components]
    kernels, mirrored = Kernels(components, tiler.columns), tiler.is_mirrored(part, components)
    kinds = [(type(tally), tally.components) for tally in tallies]
    total, blocks = tiler.block_pairs([part], components, codes.fold if by_fold else None)
    tasks = (
        Task(
            kernels,
            kinds,
            tallies[0].classes,
            mirrored,
            (rows, columns),
            (codes[rows.indices], codes[columns.indices]),
        )
        for _, rows, columns in blocks
    )
    answers = tiler.executor.map(Task.run, tasks, total=total, description=f"Pairs: {kernels.name}")
    for indices, shrunk, tiles in answers:
        for tally, other in zip(tallies, shrunk, strict=False):
            tally.merge(other, indices)
        for tally, tile in zip(tallies, tiles, strict=False):
            tally.take(*tile, mirrored)
