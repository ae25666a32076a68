"""A record as named datasets, and back. docs/file-format.md describes the layout."""

import json
import math
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from featqual.components.measures import ERROR_NAMES
from featqual.components.table import Column, Table
from featqual.corpus.sample import Dropped
from featqual.record.results import (
    AudioFile,
    CorpusInfo,
    Instances,
    MetricStudy,
    Provenance,
    Record,
    TraceStudy,
    Tune,
    TunedTrial,
    View,
    as_json,
)
from featqual.statistics.instances import InstanceScores
from featqual.statistics.values import Agreement, ComponentInfo, Estimate, Result, Verdict

Datasets = dict[str, Any]
"""By path in the file. Text is a list of strings; a list of arrays is one array, row by row."""

RESULT_SCALARS = (
    *("features", "normaliser", "condition", "kind", "measure", "system", "higher_is_better"),
    *("left_out", "implied", "discrete", "shuffled", "is_error", "snr"),
)
OTHER_ERRORS = [kind for kind in ERROR_NAMES if kind != "pair"]
GROUPS = (
    *("about", "corpus", "instances", "columns", "recordings"),
    *("results", *OTHER_ERRORS, "classified", "view"),
)
"""Whatever else a user has put in the file is not read."""
STUDIES = {"lileikyte": MetricStudy, "cabral": TraceStudy}
STANDARD_COLUMNS = ("id", "recording", "item", "start", "end", "label", "speaker")
"""These go by their names. Any other is named by the user, whose text is never a name in the file."""
SMALL_MATRIX = 500_000
"""Of a matrix with more cells, the file keeps only what reports need."""


def datasets_of(record: Record) -> Datasets:
    corpus, results, instances = record.corpus, record.results, record.instances
    lists = ("classes", "speakers", "dropped")
    about = {
        "corpus": {name: value for name, value in vars(corpus).items() if name not in lists},
        **{name: getattr(record, name) for name in ("verdict", "verdicts", "agreement", "study", "tune")},
        **{name: getattr(record, name) for name in ("provenance", "notes", "cautions")},
    }
    further = [name for name in instances.table if name not in STANDARD_COLUMNS]
    columns = [instances.table.columns[name] for name in further]
    datasets: Datasets = {
        "about": [json.dumps(as_json(about))],
        "corpus/classes": corpus.classes,
        "corpus/speakers": corpus.speakers,
        **_as_columns("corpus/dropped", Dropped, corpus.dropped),
        **{f"instances/{name}": getattr(instances, name) for name in (*STANDARD_COLUMNS, "fold", "unit")},
        "columns/names": further,
        **{
            f"columns/{place}": each.texts() if isinstance(each, Column) else each
            for place, each in enumerate(columns)
        },
        "recordings/id": list(record.recordings),
        **_as_columns("recordings", AudioFile, list(record.recordings.values())),
        **{f"view/{name}": values for name, values in vars(record.view).items()},
        **{f"results/{name}": [getattr(each, name) for each in results] for name in RESULT_SCALARS},
        **_as_columns("results", Estimate, [each.estimate for each in results]),
        "results/components": [json.dumps(as_json(each.components)) for each in results],
        "results/pairs": [each.pairs for each in results],
    }
    if classified := {row: each for row, each in enumerate(results) if each.scores}:
        datasets["classified/result"] = list(classified)
        datasets["classified/confusion"] = [each.confusion for each in classified.values()]
        datasets |= _as_columns("classified", InstanceScores, [each.scores for each in classified.values()])
        costs = [each.costs for each in classified.values()]
        if all(each is not None and each.size <= SMALL_MATRIX for each in costs):
            datasets["classified/costs"] = costs
    for kind in OTHER_ERRORS:
        if estimates := {
            row: each.other_errors[kind] for row, each in enumerate(results) if kind in each.other_errors
        }:
            datasets[f"{kind}/result"] = list(estimates)
            datasets |= _as_columns(kind, Estimate, list(estimates.values()))
    return datasets


def record_of(path: Path, stored: Datasets, version: int) -> Record:
    about, classes, speakers = stored["about"], stored["corpus/classes"], stored["corpus/speakers"]
    columns = {name: stored[f"instances/{name}"] for name in STANDARD_COLUMNS}
    columns |= {name: stored[f"columns/{place}"] for place, name in enumerate(stored["columns/names"])}
    columns = {name: Column.of(each) if isinstance(each, list) else each for name, each in columns.items()}
    columns["label"] = Column.of(classes, columns["label"])
    columns["speaker"] = Column.of([*speakers, ""], columns["speaker"])
    study, tune = about["study"], about["tune"]
    return Record(
        path=path,
        corpus=CorpusInfo(
            classes=classes,
            speakers=speakers,
            dropped=_as_rows("corpus/dropped", Dropped, stored),
            **about["corpus"],
        ),
        instances=Instances(Table(columns), stored["instances/fold"], stored["instances/unit"]),
        results=_results(stored),
        verdicts=[Verdict(**each) for each in about["verdicts"]],
        agreement=[Agreement(**_nan_for_null(each)) for each in about["agreement"]],
        view=View(*(stored[f"view/{field.name}"] for field in fields(View))),
        provenance=Provenance(**about["provenance"]),
        notes=about["notes"],
        cautions=about["cautions"],
        recordings=dict(zip(stored["recordings/id"], _as_rows("recordings", AudioFile, stored), strict=True)),
        study=study and STUDIES[study["paper"]](**study),
        tune=tune and Tune(**tune | {"trials": [TunedTrial(**_nan_for_null(t)) for t in tune["trials"]]}),
        format_version=version,
    )


def _results(stored: Datasets) -> list[Result]:
    columns = {name: _plain(stored[f"results/{name}"]) for name in (*RESULT_SCALARS, "pairs")}
    columns["estimate"] = _as_rows("results", Estimate, stored)
    columns["components"] = [
        {role: [ComponentInfo(**part) for part in parts] for role, parts in json.loads(text).items()}
        for text in stored["results/components"]
    ]
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    for pairs in columns["pairs"]:
        if pairs.size > SMALL_MATRIX:
            np.copyto(pairs, pairs.T, where=np.tri(len(pairs), k=-1, dtype=bool))
    if "classified/result" in stored:
        for row, scores in zip(
            stored["classified/result"], _as_rows("classified", InstanceScores, stored), strict=True
        ):
            rows[row]["scores"] = scores
    for kind in OTHER_ERRORS:
        if f"{kind}/result" in stored:
            for row, estimate in zip(stored[f"{kind}/result"], _as_rows(kind, Estimate, stored), strict=True):
                rows[row].setdefault("other_errors", {})[kind] = estimate
    for name in ("confusion", "costs"):
        for place, matrix in enumerate(stored.get(f"classified/{name}", ())):
            rows[stored["classified/result"][place]][name] = matrix
    return [Result(**row) for row in rows]


def _as_columns(group: str, holder: Any, rows: Sequence[Any]) -> Datasets:
    return {f"{group}/{field.name}": [getattr(each, field.name) for each in rows] for field in fields(holder)}


def _as_rows(group: str, holder: Any, stored: Datasets) -> list[Any]:
    return list(map(holder, *(_plain(stored[f"{group}/{field.name}"]) for field in fields(holder))))


def _plain(column: Any) -> list[Any]:
    """Its rows, with single values as Python's own."""
    return column.tolist() if isinstance(column, np.ndarray) and column.ndim == 1 else list(column)


def _nan_for_null(values: dict[str, Any]) -> dict[str, Any]:
    return {name: math.nan if value is None else value for name, value in values.items()}
