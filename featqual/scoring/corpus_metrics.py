"""Scores a corpus metric, which works out its own value and replicates."""

import numpy as np

from featqual.components.errors import blame
from featqual.components.measures import overridden_after
from featqual.components.metrics import CorpusMetric, Score, Trial, checked_score
from featqual.execution.workers import Workers
from featqual.scoring.design import Design
from featqual.scoring.outcome import Outcome, defined_mean, matrix_type
from featqual.scoring.scorer import Scorer, SplitFrames
from featqual.scoring.sweep import Sweep


class CorpusMetricScorer(Scorer[CorpusMetric]):
    """After a trained normaliser, each test fold is scored alone and the scores are averaged."""

    def __init__(self, measure: CorpusMetric, design: Design) -> None:
        super().__init__(measure, design)
        self._scores: list[Score] = []

    def add(self, frames: SplitFrames, workers: Workers) -> list[Sweep]:
        metric, design, codes = self.measure, self.design, self.design.codes
        split = frames.split or design.all_folds
        # Copies, since the metric may work in place.
        trial = Trial(
            tests=frames.tests,
            references=frames.references,
            members=split.tests.copy(),
            labels=codes.label.copy(),
            speakers=codes.speaker.copy(),
            items=codes.item.copy(),
            folds=codes.fold.copy(),
            units=codes.group.copy(),
            class_count=len(design.classes),
            unit_count=design.group_count,
            executor=workers,
            instances=design.instances,
            seed=design.seed,
        )
        with blame(metric.name, "the sample"):
            if overridden_after(metric, "score", "estimate"):
                score = CorpusMetric.estimate(metric, trial)
            else:
                score = metric.estimate(trial)
            self._scores.append(checked_score(metric, score, trial))
        return []

    def outcome(self) -> Outcome:
        classes = len(self.design.classes)
        scores = self._scores or [Score(np.nan, np.full(self.design.group_count, np.nan))]
        values = defined_mean(np.array([[*score.replicates, score.value] for score in scores]), axis=0)
        matrices = [score.pairs for score in scores if score.pairs is not None]
        pairs = defined_mean(np.reshape(matrices, (len(matrices), classes, classes)), axis=0)
        chance = self.measure.chance
        if chance is None:
            chance = float(defined_mean(np.array([score.chance for score in scores], float)))
        return Outcome(values, values, chance, pairs=pairs.astype(matrix_type(classes)))
