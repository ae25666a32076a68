"""A record as named datasets, and back. docs/file-format.md describes the layout."""

import json
import math
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from featqual.components.arrays import Array, offsets_of
from featqual.components.fit import Fit
from featqual.components.measures import DETECTION_ERRORS, ERROR_NAMES, ErrorKind
from featqual.components.table import Column, Table
from featqual.corpus.sample import Alignment, Dropped
from featqual.record.results import (
    AudioFile,
    CorpusInfo,
    Instances,
    KeptFrontEnd,
    MetricStudy,
    Provenance,
    Record,
    TraceStudy,
    Tune,
    TunedTrial,
    View,
    as_json,
)
from featqual.scoring.outcome import InstanceScores
from featqual.statistics.values import Agreement, ComponentInfo, Estimate, Result, Verdict

Datasets = dict[str, Any]
"""By path in the file. Text is a list of strings; a list of arrays is one array, row by row."""

RESULT_SCALARS = (
    "features",
    "normaliser",
    "condition",
    "kind",
    "measure",
    "system",
    "higher_is_better",
    "left_out",
    "implied",
    "discrete",
    "dimensions",
    "frame_rate",
    "shuffled",
    "is_error",
    "is_bit_rate",
    "snr",
    "false_alarms",
)
"""The fields of `Result` that are stored as they are, each as one dataset."""
OTHER_ERRORS = [kind for kind in ERROR_NAMES if kind != "pair"]
"""Each has a group of its own."""
GROUPS = (
    "about",
    "corpus",
    "instances",
    "columns",
    "recordings",
    "front_ends",
    "results",
    "classified",
    "view",
    "neighbour_margins",
    *OTHER_ERRORS,
)
"""Whatever else a user has put in the file is not read."""
STUDIES = {"lileikyte": MetricStudy, "cabral": TraceStudy}
STANDARD_COLUMNS = ("id", "recording", "item", "start", "end", "label", "speaker")
"""These go by their names. Any other is named by the user, whose text is never a name in the file."""
FIT_ARRAYS = ("shift_and_scale", "origin", "centres")
"""Each is one dataset for all front ends, since a sweep may have a thousand."""
SMALL_MATRIX = 500_000
"""Of a matrix with more cells, the file keeps only what reports need."""


def datasets_of(record: Record) -> Datasets:
    """All that the file holds of a record."""
    corpus = record.corpus
    return {
        "about": [json.dumps(_about(record))],
        "corpus/classes": corpus.classes,
        "corpus/speakers": corpus.speakers,
        **_as_columns("corpus/dropped", Dropped, corpus.dropped),
        **_instance_datasets(record.instances),
        "recordings/id": list(record.recordings),
        **_as_columns("recordings", AudioFile, list(record.recordings.values())),
        **{f"view/{name}": values for name, values in vars(record.view).items()},
        "neighbour_margins": record.neighbour_margins,
        **_front_end_datasets(record.front_ends),
        **_result_datasets(record.results, all_costs_needed=record.verdict.error in DETECTION_ERRORS),
    }


def record_of(path: Path, stored: Datasets, version: int) -> Record:
    """The inverse of `datasets_of`, but that `about` is parsed already. `version` is the file's format."""
    about = stored["about"]
    study, aligned = about["study"], about["corpus"]["aligned"]
    return Record(
        path=path,
        corpus=CorpusInfo(
            classes=stored["corpus/classes"],
            speakers=stored["corpus/speakers"],
            dropped=_as_rows("corpus/dropped", Dropped, stored),
            **about["corpus"] | {"aligned": aligned and Alignment(**aligned)},
        ),
        instances=_read_instances(stored),
        results=_read_results(stored),
        verdicts=[Verdict(**verdict) for verdict in about["verdicts"]],
        agreement=[Agreement(**_nan_for_null(agreement)) for agreement in about["agreement"]],
        view=View(stored["view/features"], stored["view/instances"], stored["view/points"]),
        provenance=Provenance(**about["provenance"]),
        neighbour_margins=stored["neighbour_margins"],
        notes=about["notes"],
        cautions=about["cautions"],
        recordings=dict(zip(stored["recordings/id"], _as_rows("recordings", AudioFile, stored), strict=True)),
        front_ends=_read_front_ends(stored),
        study=STUDIES[study["paper"]](**study) if study else None,
        tune=_read_tune(about["tune"]) if about["tune"] else None,
        format_version=version,
    )


def _about(record: Record) -> Any:
    """What is small and not a table, as JSON values."""
    own_datasets = ("classes", "speakers", "dropped")
    about = {
        "corpus": {name: value for name, value in vars(record.corpus).items() if name not in own_datasets},
        "verdict": record.verdict,
        "verdicts": record.verdicts,
        "agreement": record.agreement,
        "study": record.study,
        "tune": record.tune,
        "provenance": record.provenance,
        "notes": record.notes,
        "cautions": record.cautions,
    }
    return as_json(about)


def _read_tune(tune: dict[str, Any]) -> Tune:
    trials = [TunedTrial(**_nan_for_null(trial)) for trial in tune["trials"]]
    return replace(Tune(**tune), trials=trials)


def _instance_datasets(instances: Instances) -> Datasets:
    standard_names = [name for name in STANDARD_COLUMNS if name in instances.table.columns]
    datasets = {f"instances/{name}": getattr(instances, name) for name in (*standard_names, "fold", "unit")}
    other_names = [name for name in instances.table if name not in STANDARD_COLUMNS]
    datasets["columns/names"] = other_names
    for place, name in enumerate(other_names):
        column = instances.table.columns[name]
        datasets[f"columns/{place}"] = column.texts() if isinstance(column, Column) else column
    return datasets


def _read_instances(stored: Datasets) -> Instances:
    columns = {
        name: stored[f"instances/{name}"] for name in STANDARD_COLUMNS if f"instances/{name}" in stored
    }
    columns |= {name: stored[f"columns/{place}"] for place, name in enumerate(stored["columns/names"])}
    for name, values in columns.items():
        if isinstance(values, list):
            columns[name] = Column.of(values)
    # These two are stored as indices. The -1 of an unknown word or speaker picks the empty name.
    columns["label"] = Column.of([*stored["corpus/classes"], ""], columns["label"])
    columns["speaker"] = Column.of([*stored["corpus/speakers"], ""], columns["speaker"])
    return Instances(Table(columns), stored["instances/fold"], stored["instances/unit"])


def _front_end_datasets(front_ends: dict[str, KeptFrontEnd]) -> Datasets:
    datasets: Datasets = {
        "front_ends/features": list(front_ends),
        "front_ends/rebuildable": np.array([kept.rebuildable for kept in front_ends.values()], bool),
    }
    fits = [kept.fit.to_arrays() for kept in front_ends.values()]
    for name in FIT_ARRAYS:
        arrays = [fit[name].ravel() for fit in fits]
        datasets[f"front_ends/{name}/values"] = np.concatenate([np.empty(0, np.float32), *arrays])
        datasets[f"front_ends/{name}/sizes"] = np.array([array.size for array in arrays], np.int64)
    return datasets


def _read_front_ends(stored: Datasets) -> dict[str, KeptFrontEnd]:
    arrays = {}
    for name in FIT_ARRAYS:
        ends = offsets_of(stored[f"front_ends/{name}/sizes"])[1:]
        arrays[name] = np.split(stored[f"front_ends/{name}/values"], ends)
    front_ends = {}
    for row, features in enumerate(stored["front_ends/features"]):
        fit = Fit.from_arrays({name: by_row[row] for name, by_row in arrays.items()})
        front_ends[features] = KeptFrontEnd(fit, bool(stored["front_ends/rebuildable"][row]))
    return front_ends


def _result_datasets(results: Sequence[Result], *, all_costs_needed: bool) -> Datasets:
    datasets = {f"results/{name}": [getattr(result, name) for result in results] for name in RESULT_SCALARS}
    datasets |= _as_columns("results", Estimate, [result.estimate for result in results])
    datasets["results/components"] = [json.dumps(as_json(result.components)) for result in results]
    datasets["results/pairs"] = [result.pairs for result in results]

    # What only some results have goes in a group whose dataset `result` lists their rows.
    if rows := [row for row, result in enumerate(results) if result.scores]:
        datasets["classified/result"] = rows
        datasets["classified/confusion"] = [results[row].confusion for row in rows]
        datasets |= _as_columns("classified", InstanceScores, [results[row].scores for row in rows])
        all_costs = [results[row].costs for row in rows]
        if all_costs_needed or all(costs is not None and costs.size <= SMALL_MATRIX for costs in all_costs):
            datasets["classified/costs"] = all_costs
    for kind in OTHER_ERRORS:
        if rows := [row for row, result in enumerate(results) if kind in result.other_errors]:
            datasets[f"{kind}/result"] = rows
            datasets |= _as_columns(kind, Estimate, [results[row].other_errors[kind] for row in rows])
    if "eer/result" in datasets:
        datasets["eer/curve"] = [results[row].curve for row in datasets["eer/result"]]
    return datasets


def _read_results(stored: Datasets) -> list[Result]:
    scalars = {name: _as_list(stored[f"results/{name}"]) for name in RESULT_SCALARS}
    classified = stored.get("classified/result", [])
    scores = _by_row("classified", InstanceScores, stored)
    confusions = dict(zip(classified, stored.get("classified/confusion", []), strict=True))
    costs = dict(zip(classified, stored.get("classified/costs", []), strict=False))
    curves = dict(zip(stored.get("eer/result", []), stored.get("eer/curve", []), strict=True))
    errors: dict[ErrorKind, dict[int, Estimate]] = {
        kind: _by_row(kind, Estimate, stored) for kind in OTHER_ERRORS
    }
    return [
        Result(
            **{name: values[row] for name, values in scalars.items()},
            estimate=estimate,
            pairs=_whole_matrix(stored["results/pairs"][row]),
            components=_read_components(stored["results/components"][row]),
            other_errors={kind: by_row[row] for kind, by_row in errors.items() if row in by_row},
            confusion=confusions.get(row),
            costs=costs.get(row),
            scores=scores.get(row),
            curve=curves.get(row),
        )
        for row, estimate in enumerate(_as_rows("results", Estimate, stored))
    ]


def _read_components(text: str) -> dict[str, list[ComponentInfo]]:
    return {role: [ComponentInfo(**part) for part in parts] for role, parts in json.loads(text).items()}


def _whole_matrix(pairs: Array) -> Array:
    """Fills, in place, the half below the diagonal that the file leaves out of a large matrix."""
    if pairs.size > SMALL_MATRIX:
        np.copyto(pairs, pairs.T, where=np.tri(len(pairs), k=-1, dtype=bool))
    return pairs


def _as_columns(group: str, row_type: Any, rows: Sequence[Any]) -> Datasets:
    """One dataset for each field of these dataclass objects."""
    return {f"{group}/{field.name}": [getattr(row, field.name) for row in rows] for field in fields(row_type)}


def _as_rows(group: str, row_type: Any, stored: Datasets) -> list[Any]:
    """The inverse of `_as_columns`."""
    columns = [_as_list(stored[f"{group}/{field.name}"]) for field in fields(row_type)]
    return [row_type(*values) for values in zip(*columns, strict=True)]


def _by_row(group: str, row_type: Any, stored: Datasets) -> dict[int, Any]:
    """A group that only some results have, by the result's row. Empty if it is absent."""
    if f"{group}/result" not in stored:
        return {}
    return dict(zip(stored[f"{group}/result"], _as_rows(group, row_type, stored), strict=True))


def _as_list(dataset: Any) -> list[Any]:
    """Its rows, with single values as Python's own."""
    return dataset.tolist() if isinstance(dataset, np.ndarray) and dataset.ndim == 1 else list(dataset)


def _nan_for_null(values: dict[str, Any]) -> dict[str, Any]:
    return {name: math.nan if value is None else value for name, value in values.items()}
