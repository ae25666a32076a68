"""Cabral's study: trace segmentation and DTW beside ITS and both forms of NNTS, on his recogniser."""

from dataclasses import replace

from featqual.components.errors import InputError
from featqual.components.options import Given
from featqual.procedures.plan import grid
from featqual.procedures.runner import Runner
from featqual.record.results import Record, TraceStudy

FEATURES = "mfcc:order=8:hop=0.001"
FOLDS = 2
SYSTEMS = {
    "TS": ("ts", "knn:templates=10"),
    "DTW": ("none", "dtw:templates=10"),
    "ITS": ("its", "knn:templates=10"),
    "NNTS1": ("nnts:expand=1:targets=kmeans", "knn:templates=10"),
    "NNTS2": ("nnts:targets=kmeans", "knn:templates=10"),
}


def study(given: Given) -> Record:
    for kind in ("metric", "classifier", "normaliser"):
        if f"{kind}s" in given:
            raise InputError(f"--paper cabral fixes its five systems. Drop --{kind}, or use `featqual run`.")
    runner = Runner(
        {"folds": FOLDS, "by": "multiclass", "per_class": "all", **given}, "study", "--paper", "cabral"
    )
    shared = replace(runner.options, features=runner.options.features or (FEATURES,), metrics=())
    plans = [
        grid(replace(shared, normalisers=(normaliser,), classifiers=(classifier,)), runner.registry)
        for normaliser, classifier in SYSTEMS.values()
    ]
    if len(plans[0].systems) > 1:
        raise InputError("--paper cabral compares normalisers on one front end. Give --features just one.")
    systems = [replace(each.systems[0], title=title) for title, each in zip(SYSTEMS, plans, strict=True)]
    with runner.prepared(replace(plans[0], systems=systems)) as (
        plan,
        (computation,),
    ):
        experiment = runner.findings(plan, computation)
        errors = {
            name: result.multiclass.value
            for name, result in zip(SYSTEMS, experiment.results, strict=False)
            if result.multiclass
        }
        order = ", ".join(sorted(errors, key=errors.__getitem__))
        sentence = f"From most to least accurate: {order}. The paper found NNTS2, NNTS1, ITS, DTW, TS."
        return runner.save(
            replace(experiment, study=TraceStudy({name: row for row, name in enumerate(SYSTEMS)}, sentence))
        )
