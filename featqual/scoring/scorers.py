"""How each kind of measure is scored."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from featqual.components.arrays import Array
from featqual.components.classifiers import Split
from featqual.components.measures import Measure
from featqual.components.metrics import Score
from featqual.components.tiles import Tiler
from featqual.execution.workers import Workers
from featqual.scoring.corpus_metrics import mean_outcome, score_corpus
from featqual.scoring.design import Design
from featqual.scoring.error_rates import Costs, errors
from featqual.scoring.means import Means
from featqual.scoring.nearest import Nearest
from featqual.scoring.outcome import Outcome
from featqual.scoring.sweep import Tally
from featqual.scoring.templates import score_templates, template_count
from featqual.scoring.training import score_classifier

Sweep = tuple[Tally, Tiler, tuple[Array, Array]]
"""A tally, with the frames and the part that it is to be given."""


class Scorer(ABC):
    """Takes one measure's frames, for all folds at once or a split at a time, and then gives its outcome."""

    def __init__(self, measure: Any, design: Design) -> None:
        self.measure, self.design = measure, design

    @property
    def bytes_needed(self) -> int:
        """For each instance and class."""
        return 0

    @property
    def has_formula_for_chance(self) -> bool:
        return False

    def widening(self, outcome: Outcome) -> float:
        """The factor on its standard errors that makes up for not training again without each group."""
        return 1

    @abstractmethod
    def add(self, tiler: Tiler, split: Split | None, workers: Workers) -> Sweep | None:
        """Score these frames, or ask for a sweep of them, which other measures may share."""

    @abstractmethod
    def outcome(self) -> Outcome: ...


class PairMetricScorer(Scorer):
    bytes_needed = Means.bytes_needed([])

    @cached_property
    def _tally(self) -> Means:
        return Means([self.measure], self.design.size, len(self.design.classes))

    def add(self, tiler: Tiler, split: Split | None, workers: Workers) -> Sweep:
        tests = (split or self.design.all_folds).tests
        return self._tally, replace(tiler, columns=tiler.rows), (tests, tests)

    def outcome(self) -> Outcome:
        return self._tally.outcome(self.design)


class CorpusMetricScorer(Scorer):
    @cached_property
    def _scores(self) -> list[Score]:
        return []

    def add(self, tiler: Tiler, split: Split | None, workers: Workers) -> None:
        members = (split or self.design.all_folds).tests
        self._scores.append(score_corpus(self.measure, tiler, members, self.design))

    def outcome(self) -> Outcome:
        return mean_outcome(self._scores, self.design)


class NearestScorer(Scorer):
    @property
    def bytes_needed(self) -> int:
        return Nearest.bytes_needed([self.measure])

    @property
    def has_formula_for_chance(self) -> bool:
        return bool(self.measure.k == 1)

    @cached_property
    def _tally(self) -> Nearest:
        return Nearest([self.measure], self.design.size, len(self.design.classes))

    def add(self, tiler: Tiler, split: Split | None, workers: Workers) -> Sweep:
        split = split or self.design.all_folds
        return self._tally, tiler, (split.tests, split.training)

    def outcome(self) -> Outcome:
        return self._tally.outcome(self.design)


class TemplateScorer(Scorer):
    @property
    def bytes_needed(self) -> int:
        return 8 + 28 * template_count(self.measure, self.design)

    @cached_property
    def _costs(self) -> Costs:
        return Costs.empty(
            self.design.size, len(self.design.classes), template_count(self.measure, self.design)
        )

    def add(self, tiler: Tiler, split: Split | None, workers: Workers) -> None:
        score_templates(
            self.measure, tiler, [split] if split else self.design.fold_splits, self.design, self._costs
        )

    def outcome(self) -> Outcome:
        return errors(self._costs.of, self.design)


class ClassifierScorer(Scorer):
    bytes_needed = 24

    def widening(self, outcome: Outcome) -> float:
        """Training matters most where there is little of it and the classes are hard.

        The numbers are fitted to the trials of `benchmarks.calibration`.
        """
        design = self.design
        held_out = len(design.all_folds.tests) / design.fold_count / design.size
        hardness = min(1, outcome.multiclass_full[-1] / (1 - 1 / len(design.classes)))
        return float(self.measure.instability * (1 + hardness * (0.4 + 7 * held_out)) ** 0.5)

    @cached_property
    def _costs(self) -> Costs:
        return Costs.empty(self.design.size, len(self.design.classes), 0)

    def add(self, tiler: Tiler, split: Split | None, workers: Workers) -> None:
        splits = self.design.by_item(split) if split else self.design.item_splits
        score_classifier(self.measure, tiler.rows, tiler.columns, splits, self.design, workers, self._costs)

    def outcome(self) -> Outcome:
        return errors(self._costs.of, self.design)


SCORERS: dict[str, Callable[[Any, Design], Scorer]] = {
    "pair metric": PairMetricScorer,
    "corpus metric": CorpusMetricScorer,
    "distance": lambda each, design: (NearestScorer if each.templates == "all" else TemplateScorer)(
        each, design
    ),
    "fit": ClassifierScorer,
}


def scorer_of(measure: Measure, design: Design) -> Scorer:
    """It takes no memory until it is given frames."""
    return SCORERS[measure.scored_as](measure, design)
