"""Scores a distance classifier that keeps only a few templates of each class."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby

import numpy as np

from featqual.components.arrays import Array, SequenceSource
from featqual.components.classifiers import DistanceClassifier, Split
from featqual.components.tiles import Part, Tiler
from featqual.execution.workers import Workers
from featqual.scoring.clustering import centre_of, clusters_of, pick_templates
from featqual.scoring.error_rates import Costs, classifier_outcome, mean_of_nearest
from featqual.scoring.outcome import Outcome, members_of
from featqual.scoring.scorer import Scorer, SplitFrames
from featqual.scoring.sweep import Sweep


class TemplateScorer(Scorer[DistanceClassifier]):
    """Templates are not picked again without each jackknife group. Its templates give way to stand-ins.

    A stand-in is the centre of what is left of the template's cluster without the template's group.
    """

    @cached_property
    def _template_count(self) -> int:
        largest_class = np.bincount(self.design.without_unknown.codes.label).max()
        return min(int(self.measure.templates), int(largest_class))

    @cached_property
    def _costs(self) -> Costs:
        return Costs.empty(self.design.size, len(self.design.classes), slots=self._template_count)

    @property
    def bytes_per_cell(self) -> int:
        return 8 + 28 * self._template_count

    def add(self, frames: SplitFrames, workers: Workers) -> list[Sweep]:
        codes = self.design.codes
        splits = self.design.fold_splits if frames.split is None else [frames.split]
        templates, stand_ins = self._pick(frames.references, splits, workers)
        parts = []
        for number, split in enumerate(splits):
            references = np.union1d(templates[number], stand_ins[number])
            parts.append((split.tests, references[references >= 0]))

        def may_refer(rows: Array, columns: Array) -> Array:
            return codes[rows].may_refer_to(codes[columns])

        tiler = Tiler(frames.tests, frames.references, codes.id, workers)
        for number, matrix in _whole_matrices(self.measure, tiler, parts, may_refer):
            self._store_costs(matrix, parts[number], templates[number], stand_ins[number])
        return []

    def outcome(self) -> Outcome:
        return classifier_outcome(self._costs.of, self.design)

    def _pick(
        self, references: SequenceSource, splits: Sequence[Split], workers: Workers
    ) -> tuple[Array, Array]:
        """The indices of the templates and of their stand-ins. Both are (splits, C, count), -1 for none."""
        design, codes = self.design, self.design.codes
        in_training = np.zeros((len(splits), design.size), bool)
        for number, split in enumerate(splits):
            in_training[number, split.training] = True
        by_class = members_of(np.where(in_training.any(axis=0), codes.label, -1), len(design.classes))
        templates = np.full((len(splits), len(by_class), self._template_count), -1)
        stand_ins = templates.copy()

        def trained_together(rows: Array, columns: Array) -> Array:
            shared_splits: Array = in_training[:, rows].T.astype(np.float32) @ in_training[:, columns]
            return shared_splits > 0

        # The distances within a class are computed once, for all splits.
        tiler = Tiler(references, references, codes.id, workers)
        parts = [(members, members) for members in by_class]
        for label, matrix in _whole_matrices(self.measure, tiler, parts, trained_together):
            np.fill_diagonal(matrix, 0)
            for number, mask in enumerate(in_training[:, by_class[label]]):
                if not mask.any():
                    continue
                members = by_class[label][mask]
                groups = codes.group[members]
                distances = matrix[np.ix_(mask, mask)]
                centres = pick_templates(distances, self._template_count)
                templates[number, label, : len(centres)] = members[centres]
                for slot, cluster in enumerate(clusters_of(distances, centres)):
                    rest = cluster[groups[cluster] != groups[centres[slot]]]
                    if len(rest):
                        stand_ins[number, label, slot] = members[centre_of(distances, rest)]
        return templates, stand_ins

    def _store_costs(self, matrix: Array, part: Part, templates: Array, stand_ins: Array) -> None:
        """From one split's (tests, references) distances, and its (C, count) templates and stand-ins."""
        tests, references = part

        def distances_to(chosen: Array) -> Array:
            return np.where(chosen >= 0, matrix[:, references.searchsorted(chosen)], np.inf)

        to_templates, to_stand_ins = distances_to(templates), distances_to(stand_ins)
        groups = np.where(templates >= 0, self.design.codes.group[templates], -1)
        self._costs.values[tests, :, 0] = mean_of_nearest(to_templates, self.measure.k)
        for slot in range(self._template_count):
            in_group = groups == groups[:, slot, None]
            without_group = np.where(in_group, to_stand_ins, to_templates)
            self._costs.values[tests, :, 1 + slot] = mean_of_nearest(without_group, self.measure.k)
            is_repeat = in_group[:, :slot].any(axis=1)
            self._costs.groups[tests, :, slot] = np.where(is_repeat, -1, groups[:, slot])


def _whole_matrices(
    classifier: DistanceClassifier,
    tiler: Tiler,
    parts: Sequence[Part],
    wanted: Callable[[Array, Array], Array],
) -> Iterator[tuple[int, Array]]:
    """Each part's number and whole matrix, infinite where not wanted. Its indices must be sorted."""
    # Tiles come in the order of the parts, but a part with no wanted pair has none.
    tiles_by_part = groupby(tiler.tiles(classifier, parts, wanted), lambda tile: tile.part)
    next_number, tiles = next(tiles_by_part, (None, ()))
    for number, (rows, columns) in enumerate(parts):
        matrix = np.full((len(rows), len(columns)), np.inf)
        if number == next_number:
            for tile in tiles:
                cells = np.ix_(rows.searchsorted(tile.rows), columns.searchsorted(tile.columns))
                matrix[cells] = np.where(tile.wanted, tile.values, np.inf)
            next_number, tiles = next(tiles_by_part, (None, ()))
        if tiler.is_mirrored(parts[number], [classifier]):
            matrix = np.minimum(matrix, matrix.T)
        if matrix.size:
            yield number, matrix
