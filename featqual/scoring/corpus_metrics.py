"""Scores a corpus metric."""

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import blame
from featqual.components.measures import overridden_after
from featqual.components.metrics import CorpusMetric, Score, Trial, checked_score
from featqual.components.tiles import Tiler
from featqual.scoring.design import Design
from featqual.scoring.outcome import Outcome, defined_mean, matrix_type


def score_corpus(metric: CorpusMetric, tiler: Tiler, members: Array, design: Design) -> Score:
    codes = design.codes
    trial = Trial(
        tests=tiler.rows,
        references=tiler.columns,
        members=members.copy(),
        labels=codes.label.copy(),
        speakers=codes.speaker.copy(),
        items=codes.item.copy(),
        folds=codes.fold.copy(),
        units=codes.group.copy(),
        class_count=len(design.classes),
        unit_count=design.group_count,
        executor=tiler.executor,
        instances=design.instances,
        seed=design.seed,
    )
    kind = CorpusMetric if overridden_after(metric, "score", "estimate") else type(metric)
    with blame(metric.name, "the sample"):
        return checked_score(metric, kind.estimate(metric, trial), trial)


def mean_outcome(scores: list[Score], design: Design) -> Outcome:
    """After a trained normaliser, each test fold is scored alone and the scores are averaged."""
    classes, scores = len(design.classes), scores or [Score(np.nan, np.full(design.group_count, np.nan))]
    values = defined_mean(np.array([[*each.replicates, each.value] for each in scores]), axis=0)
    given = [each.pairs for each in scores if each.pairs is not None]
    chance = defined_mean(np.array([each.chance for each in scores], float))
    pairs = defined_mean(np.reshape(given, (len(given), classes, classes)), axis=0).astype(
        matrix_type(classes)
    )
    return Outcome(values, values, pairs, np.array(0), np.array([chance, np.nan]))
