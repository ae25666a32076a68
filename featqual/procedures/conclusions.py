"""Stage 5, verdict: which systems lead, and how far the measures agree on that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from featqual.procedures.scores import Scores
from featqual.procedures.setup import Setup
from featqual.statistics.agreement import agreements, disagreement_notes
from featqual.statistics.intervals import estimates_of
from featqual.statistics.parts import error_source, over_speakers
from featqual.statistics.values import Agreement, Estimate, Result, Verdict
from featqual.statistics.verdict import decide_verdicts, describe_scope


@dataclass(frozen=True)
class Conclusions:
    """What follows from the results."""

    verdicts: list[Verdict]
    """One for each condition and, where there are several, a last one over their mean."""
    agreement: list[Agreement]
    disagreements: list[str]
    """Notes on the measures that order the systems otherwise than the first verdict does."""


def draw_conclusions(results: Sequence[Result], scores: Scores, setup: Setup) -> Conclusions:
    """Rank the systems on the deciding measure, and compare the other measures' orders with that one."""
    plan, design = setup.plan, setup.design
    names = [system.name for system in plan.systems]
    deciding = [index for index, cell in enumerate(scores.cells) if cell.is_deciding]
    scope = describe_scope(design, synthetic=setup.sample.synthetic)
    for_like_speakers = _estimates_over_speakers(scores, setup) if setup.compares_few_speakers else None
    verdicts = decide_verdicts(results, deciding, names, plan.by, scope, for_like_speakers)

    # A measure of whole recordings, such as a bit rate, says nothing of the classes to agree with.
    comparable = list(results)
    for index, cell in enumerate(scores.cells):
        if cell.measure.scored.covers == "recordings":
            no_value = replace(results[index].estimate, value=math.nan)
            comparable[index] = replace(results[index], estimate=no_value)
    disagreements = disagreement_notes(comparable, verdicts[0], names, for_like_speakers)
    if len(verdicts) > 1:
        disagreements = [f"In the condition {verdicts[0].condition}: {note}" for note in disagreements]
    return Conclusions(verdicts, agreements(comparable, verdicts[0]), disagreements)


def _estimates_over_speakers(scores: Scores, setup: Setup) -> dict[int, Estimate]:
    """By result: the estimate for speakers like these, of each classifier and of any deciding metric.

    With two to four speakers a result's own interval holds for those speakers alone.
    """
    codes = setup.design.codes
    estimates = {}
    for index, (cell, outcome) in enumerate(zip(scores.cells, scores.outcomes, strict=True)):
        if outcome.scores:
            source = error_source(
                outcome.scores, outcome.costs, codes.label, setup.design.detection, setup.plan.by
            )
            estimates[index] = over_speakers(source, codes.speaker, cell.measure.scored.instability)
    for index, outcome in scores.outcomes_by_speaker.items():
        estimates[index], _ = estimates_of(outcome, is_share=False)
    return estimates
