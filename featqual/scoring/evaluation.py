"""Scores several measures of one system together, so that related ones share each tile."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from featqual.components.arrays import Array, SequenceSource
from featqual.components.classifiers import Split
from featqual.components.measures import Measure
from featqual.components.normalisers import Normaliser
from featqual.components.tiles import Tiler
from featqual.execution.workers import Workers
from featqual.scoring.chance import Shuffled, chance_levels, shuffles
from featqual.scoring.design import Design
from featqual.scoring.error_rates import MOST_COSTS_KEPT
from featqual.scoring.normalising import Normalising, Sources
from featqual.scoring.outcome import Outcome, defined_mean
from featqual.scoring.scorers import Scorer, Sweep, scorer_of
from featqual.scoring.sweep import sweep

FOLD_WORTH_SKIPPING = 256
"""Below this many instances a fold, keeping folds apart mixes lengths, which costs more than it saves."""
SHARED_BYTES = 1 << 30
"""Measures that together need more than this are scored in turn."""
NEAR_CHANCE = 0.3
"""Below this two-class error, no conclusion hangs on where exactly chance lies."""
RARE_TIES = 0.01
FITTED_FRAMES_WIDENING = 1.2
"""A dropped group is still in what a normaliser or a codebook learnt. See `Scorer.widening`."""


class Evaluation:
    """One normaliser, or none, on one front end."""

    def __init__(self, normaliser: Normaliser | None, design: Design, workers: Workers) -> None:
        self.design, self.workers = design, workers
        self.normalising = Normalising(normaliser, design, workers)

    def outcomes(
        self, measures: Sequence[Measure], tests: SequenceSource, references: SequenceSource
    ) -> list[Outcome]:
        return self.outcomes_by_fold(measures, [tests], [references])

    def outcomes_by_fold(
        self,
        measures: Sequence[Measure],
        tests: Sequence[SequenceSource],
        references: Sequence[SequenceSource],
    ) -> list[Outcome]:
        """For a front end that is fitted to each fold: entry f holds every instance as fold f sees it."""
        sources = list(zip(tests, references, strict=True))
        outcomes = self._score(measures, sources)
        classifies = any(each.classifies for each in measures)
        usual, nearest = chance_levels(self.design) if classifies else (np.empty(0), None)
        levels, unsure = {}, []
        for place, (measure, outcome) in enumerate(zip(measures, outcomes, strict=True)):
            if not measure.classifies:
                levels[place] = (
                    outcome.chance if measure.chance is None else np.array([measure.chance, np.nan])
                )
            elif nearest is not None and self._follows_formula(measure, outcome):
                levels[place] = nearest
            elif nearest is not None and outcome.full[-1] > NEAR_CHANCE:
                unsure.append(place)
            else:
                levels[place] = usual
        if unsure:
            measured = self._measured_chance([measures[place] for place in unsure], sources)
            levels.update(zip(unsure, measured, strict=True))
        return [replace(outcome, chance=levels[place]) for place, outcome in enumerate(outcomes)]

    def _follows_formula(self, measure: Measure, outcome: Outcome) -> bool:
        tied = np.mean((outcome.own == outcome.rival_cost) & np.isfinite(outcome.own))
        nearest = scorer_of(measure, self.design).has_formula_for_chance
        return nearest and not self.normalising.trained and bool(tied < RARE_TIES)

    def _measured_chance(self, measures: Sequence[Measure], sources: Sources) -> Array:
        """(measures, 2): the mean two-class and multi-class errors with frames shuffled among instances."""
        found = []
        for order in shuffles(self.design):
            shuffled = {id(each): Shuffled(each, order) for pair in sources for each in pair}
            pairs = [(shuffled[id(tests)], shuffled[id(references)]) for tests, references in sources]
            again = Evaluation(self.normalising.normaliser, self.design, self.workers)
            found.append(
                [(each.full[-1], each.multiclass_full[-1]) for each in again._score(measures, pairs)]
            )
        return defined_mean(np.array(found), axis=0)

    def _score(self, measures: Sequence[Measure], sources: Sources) -> list[Outcome]:
        outcomes: dict[int, Outcome] = {}
        widening = FITTED_FRAMES_WIDENING if self.normalising.trained or len(sources) > 1 else 1
        for places, by_item in self._turns(measures):
            scorers = [scorer_of(measures[place], self.design) for place in places]
            for tiler, split in self.normalising.frames(sources, by_item=by_item):
                self._add(scorers, tiler, split)
            for place in places:
                outcomes[place] = self._outcome(scorers.pop(0), widening)  # which frees its memory
        return [outcomes[place] for place in range(len(measures))]

    def _turns(self, measures: Sequence[Measure]) -> Iterator[tuple[list[int], bool]]:
        """The measures to score together, and whether a normaliser is trained apart from their items."""
        design = self.design
        by_item = [
            self.normalising.trained and each.classifies and design.item_splits is not design.fold_splits
            for each in measures
        ]
        for kind in sorted(set(by_item)):
            places = [place for place, each in enumerate(by_item) if each == kind]
            together = sum(_working_bytes(measures[place], design) for place in places) <= SHARED_BYTES
            for turn in [places] if together else [[place] for place in places]:
                yield turn, kind

    def _add(self, scorers: Sequence[Scorer], tiler: Tiler, split: Split | None) -> None:
        design = self.design
        shared: dict[tuple[int, int, bool], list[Sweep]] = {}
        for scorer in scorers:
            if asked := scorer.add(tiler, split, self.workers):
                tally, frames, part = asked
                key = id(frames.columns), id(part[1]), frames.is_mirrored(part, tally.components)
                shared.setdefault(key, []).append(asked)
        large_folds = split is None and design.size >= FOLD_WORTH_SKIPPING * design.fold_count
        for alike in shared.values():
            tallies, (_, frames, part) = [each[0] for each in alike], alike[0]
            by_fold = large_folds and all(each.components[0].classifies for each in tallies)
            sweep(tallies, frames, part, design.codes, by_fold=by_fold)

    def _outcome(self, scorer: Scorer, widening: float) -> Outcome:
        """Its outcome, with replicates that allow for training, and none for groups that are never tested."""
        outcome, codes = scorer.outcome(), self.design.codes
        factor = scorer.widening(outcome) * widening
        is_tested = np.append(np.isin(np.arange(self.design.group_count), codes.group[codes.fold >= 0]), True)
        changed: dict[str, Any] = {}
        prefixes = ["", "multiclass_"] if scorer.measure.classifies else [""]
        for prefix in prefixes:
            full, tested = (vars(outcome)[prefix + name] for name in ("full", "tested"))
            changed[prefix + "full"] = full + (factor - 1) * (full - full[-1])
            changed[prefix + "tested"] = np.where(is_tested, tested, np.nan)
        return replace(outcome, **changed)


def _working_bytes(measure: Measure, design: Design) -> int:
    return scorer_of(measure, design).bytes_needed * design.size * len(design.classes)


def peak_bytes(measures: Sequence[Measure], design: Design) -> int:
    """The memory that scoring one system takes, besides its frames."""
    needs = [_working_bytes(each, design) for each in measures]
    return sum(needs) if sum(needs) <= SHARED_BYTES else max(needs)


def stored_bytes(measure: Measure, design: Design) -> int:
    """The memory that one outcome takes until the file is written."""
    classes = len(design.classes)
    costs = 4 * min(design.size * classes, MOST_COSTS_KEPT) + 28 * design.size
    return 2 * (costs + 8 * classes**2 if measure.classifies else 4 * classes**2)
