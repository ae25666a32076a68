"""Scores several measures of one front end together, so that related ones share each tile."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from featqual.components.arrays import SequenceSource
from featqual.components.classifiers import Classifier, DistanceClassifier
from featqual.components.metrics import CorpusMetric, PairMetric
from featqual.execution.pool import Pool
from featqual.scoring.design import Design
from featqual.scoring.means import Means
from featqual.scoring.nearest import Nearest, errors
from featqual.scoring.outcome import Outcome
from featqual.scoring.scope import Normalising, Scope
from featqual.scoring.tiles import Side, is_mirrored, sweep
from featqual.scoring.trained import Probe, Templates
from featqual.scoring.whole import Whole

Scorable = PairMetric | CorpusMetric | DistanceClassifier | Classifier
Scorer = Means | Nearest | Templates | Probe | Whole

FOLD_WORTH_SKIPPING = 256
"""Below this many instances a fold, keeping folds apart mixes lengths, which costs more than it saves."""


def evaluate(
    components: Sequence[Scorable],
    normalising: Normalising,
    tests: SequenceSource,
    references: SequenceSource,
) -> list[Outcome]:
    design, pool = normalising.design, normalising.pool
    scorers = [_scorer(component, design, pool) for component in components]
    groups = [(scorers, design.fold_splits)]
    if normalising.trained and design.item_splits is not design.fold_splits:
        metrics: list[Scorer] = [each for each in scorers if isinstance(each, Means | Whole)]
        classifiers = [each for each in scorers if each not in metrics]
        groups = [(metrics, design.fold_splits), (classifiers, design.item_splits)]
    for group, splits in groups:
        for scope in normalising.scopes(tests, references, splits) if group else ():
            _visit(group, scope, design, pool)
    outcomes = [
        errors(each.offers, design) if isinstance(each, Nearest) else each.outcome() for each in scorers
    ]
    return [_without_replicates(each) for each in outcomes] if normalising.trained else outcomes


def _scorer(component: Scorable, design: Design, pool: Pool) -> Scorer:
    if isinstance(component, PairMetric):
        return Means(component, design)
    if isinstance(component, CorpusMetric):
        return Whole(component, design, pool)
    if isinstance(component, Classifier):
        return Probe(component, design, pool)
    if component.templates == "all":
        return Nearest(component, design)
    return Templates(component, component.templates, design, pool)


def _visit(scorers: Iterable[Scorer], scope: Scope, design: Design, pool: Pool) -> None:
    sweeps: dict[tuple[Side, bool], list[Means | Nearest]] = {}
    for scorer in scorers:
        if isinstance(scorer, Means | Nearest):
            columns = scope.tests if isinstance(scorer, Means) else scope.references
            sweeps.setdefault((columns, is_mirrored(scope.tests, columns, [scorer])), []).append(scorer)
        else:
            scorer.visit(scope)
    large_folds = design.size >= FOLD_WORTH_SKIPPING * design.fold_count
    for (columns, _), tallies in sweeps.items():
        by_fold = large_folds and not scope.split and all(isinstance(each, Nearest) for each in tallies)
        sweep(scope.tests, columns, tallies, design.codes, pool, by_fold=by_fold)


def _without_replicates(outcome: Outcome) -> Outcome:
    """A dropped unit would still be in what the normaliser learnt."""
    full, multiclass_full = outcome.full.copy(), outcome.multiclass_full.copy()
    full[:-1] = multiclass_full[:-1] = np.nan
    return replace(outcome, full=full, multiclass_full=multiclass_full)
