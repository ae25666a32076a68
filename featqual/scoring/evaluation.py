"""How frames become scores. `Evaluation._score_together` shows the steps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from featqual.components.arrays import SequenceSource
from featqual.components.classifiers import Classifier, DistanceClassifier
from featqual.components.measures import Measure
from featqual.components.metrics import CorpusMetric, PairMetric
from featqual.components.normalisers import Normaliser
from featqual.execution.workers import Workers
from featqual.scoring.chance import Levels, chance_levels, shuffled_sources
from featqual.scoring.corpus_metrics import CorpusMetricScorer
from featqual.scoring.design import Design
from featqual.scoring.error_rates import keeps_costs
from featqual.scoring.normalising import FramesByFold, Normalising
from featqual.scoring.outcome import INSTANCE_ERRORS, Outcome, defined_mean
from featqual.scoring.scorer import Scorer
from featqual.scoring.sweep import Sweep, run_sweeps
from featqual.scoring.tallies import ClassPairMeans, NearestReferences, TallyScorer
from featqual.scoring.templates import TemplateScorer
from featqual.scoring.training import TrainingScorer

SHARED_BYTES = 1 << 30
"""Measures that together need more than this are scored in turn."""
NEAR_CHANCE = 0.3
"""Below this two-class error, no conclusion hangs on where exactly chance lies."""
FITTED_FRAMES_WIDENING = 1.2
"""On standard errors, since a dropped group is still in what a normaliser or a codebook learnt."""


def scorer_of(measure: Measure, design: Design) -> Scorer[Any]:
    """The scorer for this kind of measure. It takes no memory until it is given frames."""
    match measure:
        case PairMetric():
            return TallyScorer(measure, design, ClassPairMeans)
        case CorpusMetric():
            return CorpusMetricScorer(measure, design)
        case DistanceClassifier(templates="all"):
            return TallyScorer(measure, design, NearestReferences)
        case DistanceClassifier():
            return TemplateScorer(measure, design)
        case Classifier():
            return TrainingScorer(measure, design)
    raise TypeError(f"{measure.name} is no kind of measure that can be scored")


class Evaluation:
    """Scores one front end's frames after one normaliser, or none, which is trained once for all calls."""

    def __init__(self, normaliser: Normaliser | None, design: Design, workers: Workers) -> None:
        self.design = design
        self.workers = workers
        self.normalising = Normalising(normaliser, design, workers)

    def outcomes(
        self, measures: Sequence[Measure], tests: SequenceSource, references: SequenceSource
    ) -> list[Outcome]:
        """Each measure's outcome, from every instance's frames as a test and as a reference.

        Where those are the same, give one object for both: it halves the work of a symmetric measure.
        """
        return self.outcomes_by_fold(measures, [tests], [references])

    def outcomes_by_fold(
        self,
        measures: Sequence[Measure],
        tests: Sequence[SequenceSource],
        references: Sequence[SequenceSource],
    ) -> list[Outcome]:
        """The same for a front end fitted to each fold: entry f holds every instance as fold f sees it."""
        sources = list(zip(tests, references, strict=True))
        return self._with_chance(measures, self._score(measures, sources), sources)

    def _score(self, measures: Sequence[Measure], sources: FramesByFold) -> list[Outcome]:
        outcomes: dict[int, Outcome] = {}
        for numbers, by_item in self._batches(measures):
            batch = [measures[number] for number in numbers]
            outcomes.update(zip(numbers, self._score_together(batch, sources, by_item), strict=True))
        return [outcomes[number] for number in range(len(measures))]

    def _score_together(
        self, measures: Sequence[Measure], sources: FramesByFold, by_item: bool
    ) -> list[Outcome]:
        """From frames to outcomes, for measures that share the normalised frames and the tiles."""
        scorers = [scorer_of(measure, self.design) for measure in measures]

        # 1. Normalise: all folds at once, or a split at a time if the frames are fitted to its training side.
        for frames in self.normalising.frames(sources, by_item=by_item):
            # 2. Train classifiers, pick templates and score corpus metrics. The other measures need
            #    every pair of instances, and only ask for a sweep.
            sweeps: list[Sweep] = []
            for scorer in scorers:
                sweeps += scorer.add(frames, self.workers)
            # 3. Compute the tiles of pairs, once for all the measures that can share them.
            run_sweeps(sweeps, self.design, self.workers, all_folds=frames.split is None)

        # 4. Find each figure, with each jackknife group dropped, and allow for what was trained on it.
        frames_are_fitted = self.normalising.trained or len(sources) > 1
        frames_widening = FITTED_FRAMES_WIDENING if frames_are_fitted else 1
        outcomes = []
        for scorer in scorers:
            outcome = scorer.outcome()
            outcomes.append(_widened(outcome, scorer.widening(outcome) * frames_widening, self.design))
        return outcomes

    def _batches(self, measures: Sequence[Measure]) -> Iterator[tuple[list[int], bool]]:
        """The numbers of the measures to score together, and `by_item` for their normaliser."""
        # A normaliser must not have learnt from an item that a classifier then tests.
        keep_items_apart = self.normalising.trained and self.design.items_recur
        numbers_by_item: dict[bool, list[int]] = {False: [], True: []}
        for number, measure in enumerate(measures):
            numbers_by_item[keep_items_apart and measure.classifies].append(number)
        for by_item, numbers in numbers_by_item.items():
            if sum(_working_bytes(measures[number], self.design) for number in numbers) > SHARED_BYTES:
                for number in numbers:
                    yield [number], by_item
            elif numbers:
                yield numbers, by_item

    def _with_chance(
        self, measures: Sequence[Measure], outcomes: Sequence[Outcome], sources: FramesByFold
    ) -> list[Outcome]:
        """The outcomes, with the classifiers' chance levels. A metric brings its own."""
        outcomes = list(outcomes)
        classifiers = [number for number, measure in enumerate(measures) if measure.classifies]
        if not classifiers:
            return outcomes
        usual, nearest_neighbour = chance_levels(self.design)
        to_measure = []
        for number in classifiers:
            outcome = outcomes[number]
            if nearest_neighbour is None:
                outcomes[number] = outcome.with_chance(usual)
            elif (
                measures[number].is_nearest_neighbour
                and outcome.has_few_ties
                and not self.normalising.trained
            ):
                outcomes[number] = outcome.with_chance(nearest_neighbour)
            elif outcome.value > NEAR_CHANCE:
                to_measure.append(number)
            else:
                outcomes[number] = outcome.with_chance(usual)
        if to_measure:
            measured = self._measured_chance([measures[number] for number in to_measure], sources)
            for number, levels in zip(to_measure, measured, strict=True):
                outcomes[number] = outcomes[number].with_chance(levels)
        return outcomes

    def _measured_chance(self, classifiers: Sequence[Measure], sources: FramesByFold) -> list[Levels]:
        """Each classifier's mean errors with the frames shuffled among the instances."""
        trials = []
        for shuffled in shuffled_sources(sources, self.design):
            untrained = Evaluation(self.normalising.normaliser, self.design, self.workers)
            outcomes = untrained._score(classifiers, shuffled)
            trials.append([[outcome.error(kind).value for kind in INSTANCE_ERRORS] for outcome in outcomes])
        means = defined_mean(np.array(trials), axis=0)
        return [dict(zip(INSTANCE_ERRORS, levels, strict=True)) for levels in means.tolist()]


def _widened(outcome: Outcome, factor: float, design: Design) -> Outcome:
    """With every figure widened, and no test-side replicate for a group that is never tested."""
    is_tested = np.isin(np.arange(design.group_count), design.codes.group[design.codes.fold >= 0])
    other_errors = {kind: error.widened(factor, is_tested) for kind, error in outcome.other_errors.items()}
    return replace(outcome.widened(factor, is_tested), other_errors=other_errors)


def _working_bytes(measure: Measure, design: Design) -> int:
    for_detection = 8 if measure.classifies else 0  # the costs in single precision, and a copy
    return (scorer_of(measure, design).bytes_per_cell + for_detection) * design.size * len(design.classes)


def peak_bytes(measures: Sequence[Measure], design: Design) -> int:
    """The memory that scoring one system takes, besides its frames."""
    needs = [_working_bytes(measure, design) for measure in measures]
    return sum(needs) if sum(needs) <= SHARED_BYTES else max(needs)


def stored_bytes(measure: Measure, design: Design) -> int:
    """The memory that one outcome takes until the file is written, which copies it."""
    classes = len(design.classes)
    matrix = 4 * classes**2
    if not measure.classifies:
        return 2 * matrix
    costs = 4 * design.size * classes if keeps_costs(design) else 0
    instance_scores = 28 * design.size
    return 2 * (costs + instance_scores + 2 * matrix)
