"""From outcomes to what an experiment records: results with intervals, the verdict and notes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from featqual.components.classifiers import Classifier
from featqual.components.wording import listed
from featqual.procedures.computation import Cell, Computation, cells_of
from featqual.procedures.plan import Plan
from featqual.procedures.profile import dominance, shown_instances
from featqual.record.results import CorpusInfo, Experiment, Instances, Provenance, Result, View
from featqual.scoring.design import ITEM_GROUPS, Design
from featqual.scoring.outcome import Outcome
from featqual.statistics.agreement import agreements, disagreements
from featqual.statistics.intervals import with_interval
from featqual.statistics.verdict import decide

PAIR_CHANCE = 0.5


def find(plan: Plan, computation: Computation, path: Path, provenance: Provenance) -> Experiment:
    sample, design = computation.sample, computation.design
    cells = cells_of(plan)
    outcomes, profiles = computation.run(plan, cells)
    results = [_result(cell, outcome, design) for cell, outcome in zip(cells, outcomes, strict=True)]
    corpus = _corpus(computation)
    deciding = {
        index: cell.system.name
        for index, cell in enumerate(cells)
        if cell.condition == plan.conditions[0] and cell.measure is cell.system.deciding
    }
    verdict = decide(results, deciding, plan.by, corpus)
    dominated = filter(None, (dominance(label, each["variances"]) for label, each in profiles.items()))
    return Experiment(
        path=path,
        corpus=corpus,
        instances=Instances(
            id=sample.instances.text("id").texts(),
            recording=sample.instances.text("recording").texts(),
            item=sample.instances.text("item").texts(),
            start=sample.instances.numbers("start"),
            end=sample.instances.numbers("end"),
            label=design.codes.label,
            speaker=design.codes.speaker,
            fold=design.codes.fold,
            unit=design.codes.unit,
        ),
        results=results,
        verdict=verdict,
        agreement=agreements(results),
        view=View(
            list(profiles),
            shown_instances(design.size, design.seed),
            np.array([each["points"] for each in profiles.values()]),
        ),
        provenance=provenance,
        notes=[
            *disagreements(results, verdict),
            *sample.notes,
            *dominated,
            *_caveats(cells, results, design),
        ],
    )


def _result(cell: Cell, outcome: Outcome, design: Design) -> Result:
    measure, speaker_units = cell.measure, design.units == "speakers"
    classifies = bool(outcome.costs.size)
    chance = PAIR_CHANCE if classifies else getattr(measure.scored, "chance", None)
    is_share = classifies or getattr(measure.scored, "is_share", False)
    result = Result(
        features=cell.features,
        normaliser=(cell.normaliser if measure.kind == "classifier" else cell.system.normaliser).label,
        condition=cell.condition.label,
        kind=measure.kind,
        measure=measure.label,
        system=cell.number,
        higher_is_better=bool(getattr(measure.scored, "higher_is_better", False)),
        chance=math.nan if chance is None else float(chance),
        estimate=with_interval(outcome.full, outcome.tested, speaker_units=speaker_units, is_share=is_share),
        pairs=outcome.pairs,
        left_out=int(outcome.left_out),
        confusion=outcome.confusion if classifies else None,
        costs=outcome.costs if classifies else None,
    )
    if measure.kind == "metric":
        return result
    values = outcome.multiclass_full, outcome.multiclass_tested
    return replace(result, multiclass=with_interval(*values, speaker_units=speaker_units, is_share=True))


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
        isinstance(cell.measure.scored, Classifier) or getattr(cell.normaliser.component, "trained", False)
        for cell in cells
    )
    if trains and design.item_splits is not design.fold_splits:
        yield (
            f"Items recur across folds, so training was repeated on {ITEM_GROUPS} groups, "
            "each without the items that it tests."
        )
