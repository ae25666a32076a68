"""The costs of a distance classifier that keeps only a few templates of each class."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from featqual.components.arrays import Array
from featqual.components.classifiers import DistanceClassifier, Split
from featqual.components.tiles import Tiler
from featqual.scoring.clustering import centre_of, clusters_of, pick_templates
from featqual.scoring.design import Design
from featqual.scoring.error_rates import Costs
from featqual.scoring.nearest import mean_of_nearest
from featqual.scoring.outcome import members_of


def template_count(classifier: DistanceClassifier, design: Design) -> int:
    return min(int(classifier.templates), int(np.bincount(design.codes.label).max()))


def score_templates(
    classifier: DistanceClassifier, tiler: Tiler, splits: Sequence[Split], design: Design, costs: Costs
) -> None:
    """Fill in the costs of each split's tests. Without a group, its templates give way to their stand-ins."""
    codes = design.codes
    chosen = _choose(classifier, tiler, splits, design)
    parts = [(split.tests, np.unique(each[each >= 0])) for split, each in zip(splits, chosen, strict=True)]
    for number, matrix in _matrices(classifier, tiler, parts, lambda a, b: codes[a].may_refer_to(codes[b])):
        tests, references = parts[number]
        places = references.searchsorted(chosen[number])
        distances, stand_ins = (
            np.where(each >= 0, matrix[:, at], np.inf)
            for each, at in zip(chosen[number], places, strict=True)
        )
        groups = np.where(chosen[number][0] >= 0, codes.group[chosen[number][0]], -1)
        costs.values[tests, :, 0] = mean_of_nearest(distances, classifier.k)
        for slot in range(groups.shape[1]):
            same = groups == groups[:, slot, None]
            without = np.where(same, stand_ins, distances)
            costs.values[tests, :, 1 + slot] = mean_of_nearest(without, classifier.k)
            costs.groups[tests, :, slot] = np.where(same[:, :slot].any(axis=1), -1, groups[:, slot])


def _choose(classifier: DistanceClassifier, tiler: Tiler, splits: Sequence[Split], design: Design) -> Array:
    """(splits, 2, C, count): the templates and their stand-ins, with -1 where there is none.

    A stand-in is the centre of what is left of the template's cluster without the template's group.
    """
    codes, count = design.codes, template_count(classifier, design)
    trains = np.zeros((len(splits), design.size), bool)
    for mask, split in zip(trains, splits, strict=True):
        mask[split.training] = True
    by_class = members_of(np.where(trains.any(axis=0), codes.label, -1), len(design.classes))
    chosen = np.full((len(splits), 2, len(by_class), count), -1)

    def trained_together(rows: Array, columns: Array) -> Array:
        together: Array = trains[:, rows].T.astype(np.float32) @ trains[:, columns] > 0
        return together

    among_references, parts = replace(tiler, rows=tiler.columns), [(each, each) for each in by_class]
    found = _matrices(classifier, among_references, parts, trained_together)
    for label, matrix in found:
        np.fill_diagonal(matrix, 0)
        for (templates, stand_ins), mask in zip(chosen[:, :, label], trains[:, by_class[label]], strict=True):
            members, distances = by_class[label][mask], matrix[np.ix_(mask, mask)]
            if not len(members):
                continue
            centres, groups = pick_templates(distances, count), codes.group[members]
            templates[: len(centres)] = members[centres]
            for slot, cluster in enumerate(clusters_of(distances, centres)):
                if len(rest := cluster[groups[cluster] != groups[centres[slot]]]):
                    stand_ins[slot] = members[centre_of(distances, rest)]
    return chosen


def _matrices(
    classifier: DistanceClassifier,
    tiler: Tiler,
    parts: Sequence[tuple[Array, Array]],
    wanted: Callable[[Array, Array], Array],
) -> Iterator[tuple[int, Array]]:
    """Each part's number and whole matrix, infinite where not wanted. Its indices must be sorted."""
    by_part = groupby(tiler.tiles(classifier, parts, wanted), lambda tile: tile.part)
    coming, tiles = next(by_part, (-1, iter(())))
    for number, (rows, columns) in enumerate(parts):
        matrix = np.full((len(rows), len(columns)), np.inf)
        if number == coming:
            for tile in tiles:
                cells = np.ix_(rows.searchsorted(tile.rows), columns.searchsorted(tile.columns))
                matrix[cells] = np.where(tile.wanted, tile.values, np.inf)
            coming, tiles = next(by_part, (-1, iter(())))
        if matrix.size:
            yield (
                number,
                np.minimum(matrix, matrix.T) if tiler.is_mirrored(parts[number], [classifier]) else matrix,
            )
