"""From outcomes to what an experiment records: results with intervals, verdicts, cautions and notes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from featqual.components.options import option_values
from featqual.components.wording import listed
from featqual.procedures.computation import Cell, Computation, Profile, cells_of
from featqual.procedures.few_speakers import estimates_over_speakers
from featqual.procedures.frame_notes import frame_notes
from featqual.procedures.plan import Plan
from featqual.procedures.profile import shown_instances
from featqual.procedures.provenance import options_of, parts_of
from featqual.record.audio_files import audio_files
from featqual.record.results import CorpusInfo, Instances, Provenance, Record, View
from featqual.scoring import coverage
from featqual.scoring.design import ITEM_GROUPS, Design
from featqual.scoring.outcome import Outcome
from featqual.statistics.agreement import agreements, dissent
from featqual.statistics.intervals import estimates_of
from featqual.statistics.values import ComponentInfo, Result
from featqual.statistics.verdict import reach, verdicts


def find(
    plan: Plan,
    computation: Computation,
    profiles: Mapping[str, Profile],
    path: Path | None,
    provenance: Provenance,
) -> Record:
    sample, design, cells = computation.sample, computation.design, cells_of(plan)
    outcomes = computation.outcomes(cells)
    results = [
        _result(cell, outcome, len(design.classes), discrete=bool(profiles[cell.features]["discrete"]))
        for cell, outcome in zip(cells, outcomes, strict=True)
    ]
    names = [system.name for system in plan.systems]
    deciding = [index for index, cell in enumerate(cells) if cell.measure is cell.system.deciding]
    holds = reach(design.tested_speakers, design.split, design.jackknife, synthetic=sample.synthetic)
    over_speakers = estimates_over_speakers(computation, cells, outcomes, plan.by)
    decided = verdicts(results, deciding, names, plan.by, holds, over_speakers)
    # A measure of whole recordings, such as the bit rate, says nothing of the classes to agree with.
    compared = [
        replace(each, estimate=replace(each.estimate, value=math.nan))
        if cell.measure.scored.covers == "recordings"
        else each
        for cell, each in zip(cells, results, strict=True)
    ]
    classifies = any(cell.measure.scored.classifies for cell in cells)
    cautions = [*sample.cautions, *(coverage.cautions(design) if classifies else ())]
    notes = [
        *cautions,
        *dissent(compared, decided[0], names, over_speakers),
        *frame_notes(cells, profiles, decided),
        *sample.notes,
        *_gaps(cells, results, design),
    ]
    points = np.array([each["points"] for each in profiles.values()])
    return Record(
        path=path,
        corpus=_corpus(computation),
        instances=Instances(sample.instances, design.codes.fold, design.codes.group),
        results=results,
        verdicts=decided,
        agreement=agreements(compared, decided[0]),
        view=View(list(profiles), shown_instances(design.size, design.seed), points),
        provenance=provenance,
        notes=notes,
        cautions=cautions,
        recordings=audio_files(sample.recordings),
    )


def _result(cell: Cell, outcome: Outcome, classes: int, *, discrete: bool) -> Result:
    measure, scored = cell.measure, cell.measure.scored
    snr = cell.condition.component.signal_to_noise()
    estimate, other_errors = estimates_of(outcome, is_share=scored.is_share)
    pairs = outcome.pairs
    if len(pairs) != classes:  # a measure of whole recordings knows of no classes
        pairs = np.full((classes, classes), np.nan, np.float32)
    return Result(
        features=cell.features,
        normaliser=(cell.normaliser if measure.kind == "classifier" else cell.system.normaliser).label,
        condition=cell.condition.label,
        kind=measure.kind,
        measure=measure.label,
        system=cell.number,
        higher_is_better=scored.higher_is_better,
        estimate=estimate,
        pairs=pairs,
        left_out=int(outcome.left_out),
        components=_components(cell),
        implied=cell.normaliser is not cell.system.normaliser,
        discrete=discrete,
        shuffled=scored.chance is None and not scored.classifies and not math.isnan(estimate.chance),
        is_error=scored.is_error,
        snr=math.nan if snr is None else float(snr),
        other_errors=other_errors if measure.kind == "classifier" else {},
        confusion=outcome.confusion if scored.classifies else None,
        costs=outcome.costs if outcome.costs.size else None,
        scores=outcome.scores,
    )


def _components(cell: Cell) -> dict[str, list[ComponentInfo]]:
    features, normaliser, condition = cell.system.features, cell.normaliser, cell.condition
    joined = (options_of(each.system) | option_values(each.processing) for each in features.component.parts)
    return {
        "features": parts_of(features.specs, joined),
        "normaliser": parts_of(normaliser.specs, map(options_of, filter(None, [normaliser.component]))),
        "condition": parts_of(condition.specs, map(options_of, condition.component.steps)),
        "measure": parts_of(cell.measure.specs, [options_of(cell.measure.typed)]),
    }


def _corpus(computation: Computation) -> CorpusInfo:
    sample, design = computation.sample, computation.design
    return CorpusInfo(
        name=sample.name,
        synthetic=sample.synthetic,
        rate=sample.rate,
        classes=design.classes,
        speakers=design.speakers,
        available=sample.available,
        dropped=sample.dropped,
        left_out=sample.left_out,
        speaker_source=sample.speaker_source,
        tier=sample.tier,
        split=design.split,
        folds=design.fold_count,
        units=design.jackknife,
        digest=computation.digest,
    )


def _gaps(cells: Sequence[Cell], results: Sequence[Result], design: Design) -> Iterator[str]:
    """Notes on what could not be computed in the usual way."""
    if undefined := list(dict.fromkeys(each.measure for each in results if math.isnan(each.estimate.value))):
        yield f"No value for {listed(undefined)} in some rows: the sample or folds give nothing to compare."
    if any(math.isnan(each.estimate.low) and not math.isnan(each.estimate.value) for each in results):
        yield "Some results have no interval, since they have too few instances."
    for label, most in {cell.measure.label: cell.measure.scored.most_folds for cell in cells}.items():
        if design.folds_for(most) < design.fold_count:
            yield (
                f"To save time, {label} was trained for {most} folds. "
                f"--folds {design.fold_count} gives it all of the run's."
            )
    consumers = (each for cell in cells for each in (cell.measure.scored, cell.normaliser.component))
    if any(each and each.trained for each in consumers) and design.item_splits is not design.fold_splits:
        yield (
            f"Items recur across folds, so training was repeated on {ITEM_GROUPS} groups, "
            "each without the items that it tests."
        )
