"""Stage 4, results: each score with its interval, and the facts of what was scored."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from featqual.components.options import option_values
from featqual.procedures.plan import Cell, Plan
from featqual.procedures.profile import Profile
from featqual.procedures.scores import Scores
from featqual.procedures.setup import Setup
from featqual.record.results import as_json
from featqual.registry.syntax import Spec
from featqual.scoring.outcome import Outcome
from featqual.statistics.intervals import estimates_of
from featqual.statistics.values import ComponentInfo, Result


def estimate_results(scores: Scores, setup: Setup) -> list[Result]:
    """One result for each of the scores' cells, in their order."""
    return [
        _result(cell, outcome, setup, scores.profiles[cell.features])
        for cell, outcome in zip(scores.cells, scores.outcomes, strict=True)
    ]


def _result(cell: Cell, outcome: Outcome, setup: Setup, profile: Profile) -> Result:
    measure = cell.measure.scored
    estimate, other_errors = estimates_of(outcome, is_share=measure.is_share)
    snr = cell.condition.component.signal_to_noise()
    class_count = len(setup.design.classes)
    pairs = outcome.pairs
    if len(pairs) != class_count:  # a measure of whole recordings knows of no classes
        pairs = np.full((class_count, class_count), np.nan, np.float32)
    if cell.measure.is_classifier:
        shown_normaliser = cell.normaliser
    else:
        # An error metric is shown as any other metric: with one value, in its system's own row.
        shown_normaliser = cell.system.normaliser
        other_errors = {}
    return Result(
        features=cell.features,
        normaliser=shown_normaliser.label,
        condition=cell.condition.label,
        kind=cell.measure.kind,
        measure=cell.measure.label,
        system=cell.system_number,
        higher_is_better=measure.higher_is_better,
        estimate=estimate,
        pairs=pairs,
        left_out=int(outcome.left_out),
        components=_components(cell, setup.plan),
        implied=cell.normaliser is not cell.system.normaliser,
        discrete=profile.discrete,
        dimensions=profile.dimensions,
        frame_rate=profile.frame_rate,
        shuffled=measure.chance is None and not measure.classifies and not math.isnan(estimate.chance),
        is_error=measure.is_error,
        is_bit_rate=measure.is_bit_rate,
        snr=math.nan if snr is None else float(snr),
        other_errors=other_errors,
        false_alarms=setup.design.detection.false_alarms if other_errors else math.nan,
        curve=outcome.curve if other_errors else None,
        confusion=outcome.confusion if outcome.confusion.size else None,
        costs=outcome.costs if outcome.costs.size else None,
        scores=outcome.scores,
    )


def _components(cell: Cell, plan: Plan) -> dict[str, list[ComponentInfo]]:
    """`Result.components`."""
    features = []
    if front_end := plan.front_ends.get(cell.features):
        parts = front_end.component.parts
        options = [option_values(part.system) | option_values(part.processing) for part in parts]
        features = _described(front_end.specs, options)
    normaliser = []
    if cell.normaliser.component:
        normaliser = _described(cell.normaliser.specs, [option_values(cell.normaliser.component)])
    steps = cell.condition.component.steps
    return {
        "features": features,
        "normaliser": normaliser,
        "condition": _described(cell.condition.specs, [option_values(step) for step in steps]),
        "measure": _described(cell.measure.specs, [option_values(cell.measure.typed)]),
    }


def _described(specs: Sequence[Spec], options: Sequence[dict[str, Any]]) -> list[ComponentInfo]:
    """Each component as it was typed, with every option in force."""
    return [
        ComponentInfo(spec.name, {key.lower(): text for key, text in spec.options.items()}, as_json(in_force))
        for spec, in_force in zip(specs, options, strict=True)
    ]
