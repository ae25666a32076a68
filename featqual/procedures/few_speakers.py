"""With two to four speakers an interval is theirs alone, and the verdict needs one for speakers like them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from featqual.components.measures import ErrorKind
from featqual.procedures.computation import Cell, Computation
from featqual.scoring.outcome import Outcome
from featqual.statistics.instances import over_speakers
from featqual.statistics.intervals import estimates_of
from featqual.statistics.values import Estimate


def estimates_over_speakers(
    computation: Computation, cells: Sequence[Cell], outcomes: Sequence[Outcome], error: ErrorKind
) -> dict[int, Estimate] | None:
    """By index: those of the classifiers, and of any metric that the verdict rests on.

    None where there is nothing to compare, or the number of tested speakers is not two to four.
    """
    design, codes = computation.design, computation.design.codes
    if not design.has_few_speakers or len({cell.number for cell in cells}) < 2:
        return None
    found, metrics = {}, []
    for index, (cell, outcome) in enumerate(zip(cells, outcomes, strict=True)):
        if cell.measure.scored.classifies:
            errors = outcome.multiclass_error if error == "multiclass" else outcome.pair_error
            found[index] = over_speakers(errors, codes.label, codes.speaker, cell.measure.scored.instability)
        elif cell.measure is cell.system.deciding:
            metrics.append(index)
    if not metrics:
        return found
    if design.tested_speakers == 2:
        # Without either speaker, a metric cannot show what it makes of the difference between two.
        unknown = np.full(2, np.nan)
        rescored = [replace(outcomes[index], full=unknown, tested=unknown) for index in metrics]
    else:
        # A metric has no value for each instance, so it is scored again with speakers as the groups.
        rescored = computation.with_design(design.by_speaker()).outcomes([cells[index] for index in metrics])
    for index, outcome in zip(metrics, rescored, strict=True):
        found[index] = estimates_of(outcome, is_share=False)[0]
    return found
