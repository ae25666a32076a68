"""From outcomes to what an experiment records: results with intervals, the verdict and notes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from featqual.components.options import values_of
from featqual.components.wording import listed
from featqual.procedures.computation import Cell, Computation, cells_of
from featqual.procedures.plan import Plan
from featqual.procedures.profile import dominance, shown_instances
from featqual.procedures.provenance import options_of, parts_of
from featqual.record.audio_files import audio_files
from featqual.record.results import CorpusInfo, Instances, Part, Provenance, Record, Result, View
from featqual.record.scores import InstanceScores
from featqual.scoring.design import ITEM_GROUPS, Design
from featqual.scoring.outcome import Outcome
from featqual.statistics.agreement import agreements, disagreements
from featqual.statistics.intervals import with_interval
from featqual.statistics.verdict import decide

PAIR_CHANCE = 0.5


def find(plan: Plan, computation: Computation, path: Path | None, provenance: Provenance) -> Record:
    sample, design = computation.sample, computation.design
    cells = cells_of(plan)
    outcomes, profiles = computation.run(plan, cells)
    units = [label for label, each in profiles.items() if each["discrete"]]
    results = [
        _result(cell, outcome, design, discrete=cell.features in units)
        for cell, outcome in zip(cells, outcomes, strict=True)
    ]
    corpus = _corpus(computation)
    verdicts = []
    for condition in plan.conditions:
        deciding = {
            index: cell.system.name
            for index, cell in enumerate(cells)
            if cell.condition is condition and cell.measure is cell.system.deciding
        }
        verdicts.append(replace(decide(results, deciding, plan.by, corpus), condition=condition.label))
    dominated = filter(None, (dominance(label, each["variances"]) for label, each in profiles.items()))
    return Record(
        path=path,
        corpus=corpus,
        instances=Instances(sample.instances, design.codes.fold, design.codes.unit),
        results=results,
        verdicts=verdicts,
        agreement=agreements(results),
        view=View(
            list(profiles),
            shown_instances(design.size, design.seed),
            np.array([each["points"] for each in profiles.values()]),
        ),
        provenance=provenance,
        notes=[
            *disagreements(results, verdicts[0]),
            *[f"The frames of {listed(units, 4)} are discrete units, and were scored as categories."]
            * bool(units),
            *sample.notes,
            *dominated,
            *_caveats(cells, results, design),
        ],
        cautions=list(sample.cautions),
        recordings=audio_files(sample.recordings),
    )


def _result(cell: Cell, outcome: Outcome, design: Design, *, discrete: bool) -> Result:
    measure, speaker_units = cell.measure, design.units == "speakers"
    classifies = bool(outcome.costs.size)
    chance = PAIR_CHANCE if classifies else measure.scored.chance
    is_share = classifies or measure.scored.is_share
    result = Result(
        features=cell.features,
        normaliser=(cell.normaliser if measure.kind == "classifier" else cell.system.normaliser).label,
        condition=cell.condition.label,
        kind=measure.kind,
        measure=measure.label,
        system=cell.number,
        higher_is_better=measure.scored.higher_is_better,
        chance=math.nan if chance is None else float(chance),
        estimate=with_interval(outcome.full, outcome.tested, speaker_units=speaker_units, is_share=is_share),
        pairs=outcome.pairs,
        left_out=int(outcome.left_out),
        components=_components(cell),
        implied=cell.normaliser is not cell.system.normaliser,
        discrete=discrete,
        scores=InstanceScores.of(outcome.costs, design.codes.label) if classifies else None,
        confusion=outcome.confusion if classifies else None,
        costs=outcome.costs if classifies else None,
    )
    if measure.kind == "metric":
        return result
    values = outcome.multiclass_full, outcome.multiclass_tested
    multiclass = with_interval(*values, speaker_units=speaker_units, is_share=True)
    return replace(result, multiclass=multiclass, multiclass_chance=1 - 1 / len(design.classes))


def _components(cell: Cell) -> dict[str, list[Part]]:
    features, normaliser, condition = cell.system.features, cell.normaliser, cell.condition
    joined = (options_of(each.system) | values_of(each.processing) for each in features.component.parts)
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
        units=design.units,
        digest=computation.digest,
    )


def _caveats(cells: Sequence[Cell], results: Sequence[Result], design: Design) -> Iterator[str]:
    if undefined := list(dict.fromkeys(each.measure for each in results if math.isnan(each.estimate.value))):
        yield (
            f"No value for {listed(undefined)} in some rows: the sample or its folds give nothing to compare."
        )
    if any(math.isnan(each.estimate.low) and not math.isnan(each.estimate.value) for each in results):
        yield (
            "Some results have no interval: a trained normaliser needs five speakers, "
            "and any result enough instances."
        )
    trains = any(
        cell.measure.scored.scored_as == "fit" or getattr(cell.normaliser.component, "trained", False)
        for cell in cells
    )
    if trains and design.item_splits is not design.fold_splits:
        yield (
            f"Items recur across folds, so training was repeated on {ITEM_GROUPS} groups, "
            "each without the items that it tests."
        )
