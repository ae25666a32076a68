"""Cabral's study: trace segmentation and DTW beside ITS and both forms of NNTS, on his recogniser."""

from dataclasses import replace

from featqual.components.errors import InputError
from featqual.components.options import Given
from featqual.procedures import defaults
from featqual.procedures.grid import make_plan
from featqual.procedures.plan import Plan
from featqual.procedures.request import Request
from featqual.procedures.stages import run_stages
from featqual.procedures.workspace import open_workspace
from featqual.record.results import Record, TraceStudy

PAPER_OPTIONS = {"folds": 2, "by": "multiclass", "per_class": "all"}


def study(given: Given) -> Record:
    """Run the paper's five systems on one front end, and store that with their order."""
    for kind in ("metric", "classifier", "normaliser"):
        if f"{kind}s" in given:
            raise InputError(f"--paper cabral fixes its five systems. Drop --{kind}, or use `featqual run`.")
    request = Request({**PAPER_OPTIONS, **given}, ["study", "--paper", "cabral"])
    plan = _plan_of_paper(request)
    with open_workspace(request.work, plan.components, cache=request.output.cache) as workspace:
        return run_stages(request, plan, workspace, before_saving=_with_study)


def _plan_of_paper(request: Request) -> Plan:
    """One row for each of the paper's systems. Each has its own classifier, so they are no grid."""
    features = request.options.features or (defaults.CABRAL_FEATURES,)
    systems = []
    for title, (normaliser, classifier) in defaults.CABRAL_SYSTEMS.items():
        options = replace(
            request.options,
            features=features,
            metrics=(),
            normalisers=(normaliser,),
            classifiers=(classifier,),
        )
        plan = make_plan(options, request.registry)
        if len(plan.systems) > 1:
            raise InputError(
                "--paper cabral compares normalisers on one front end. Give --features just one."
            )
        systems.append(replace(plan.systems[0], title=title))
    return replace(plan, systems=systems)


def _with_study(record: Record) -> Record:
    # Each system has one result in each condition, and those of the first condition come first.
    rows = {title: row for row, title in enumerate(defaults.CABRAL_SYSTEMS)}
    order = sorted(rows, key=lambda title: record.results[rows[title]].estimate_of("multiclass").value)
    sentence = f"From most to least accurate: {', '.join(order)}. The paper found NNTS2, NNTS1, ITS, DTW, TS."
    return replace(record, study=TraceStudy(rows, sentence))
