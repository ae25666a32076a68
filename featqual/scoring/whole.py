"""Scores a corpus metric."""

import numpy as np

from featqual.components.errors import PluginError, blame
from featqual.components.metrics import CorpusMetric, Score, Trial
from featqual.execution.pool import Pool
from featqual.scoring.design import Design
from featqual.scoring.outcome import Outcome, defined_mean
from featqual.scoring.scope import Scope


class Whole:
    """After a trained normaliser, each test fold is scored alone and the scores are averaged."""

    def __init__(self, metric: CorpusMetric, design: Design, pool: Pool) -> None:
        self.metric, self.design, self.pool = metric, design, pool
        self._no_pairs = np.full((len(design.classes),) * 2, np.nan)
        self._scores = [Score(np.nan, np.full(design.unit_count, np.nan))]

    def visit(self, scope: Scope) -> None:
        codes = self.design.codes
        trial = Trial(
            tests=scope.tests.source,
            references=scope.references.source,
            members=scope.tests.indices.copy(),
            labels=codes.label.copy(),
            speakers=codes.speaker.copy(),
            items=codes.item.copy(),
            folds=codes.fold.copy(),
            units=codes.unit.copy(),
            class_count=len(self.design.classes),
            unit_count=self.design.unit_count,
            executor=self.pool,
        )
        with blame(self.metric.name, "the sample"):
            score = self.metric.estimate(trial)
            if (
                np.shape(score.replicates) != (trial.unit_count,)
                or np.isinf([score.value, *score.replicates]).any()
            ):
                raise PluginError(
                    f"{self.metric.name} returned infinity, or not one replicate for each unit."
                )
        self._scores.append(score)

    def outcome(self) -> Outcome:
        values = defined_mean(np.array([[*each.replicates, each.value] for each in self._scores]), axis=0)
        pairs = np.array([self._no_pairs if each.pairs is None else each.pairs for each in self._scores])
        return Outcome(full=values, tested=values, pairs=defined_mean(pairs, axis=0), left_out=np.array(0))
