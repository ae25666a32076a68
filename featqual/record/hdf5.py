"""The experiment file. docs/file-format.md describes the layout."""

import io
import itertools
import json
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any, TypeVar

import h5py
import numpy as np

from featqual.cache.atomic import write_atomically
from featqual.components.errors import InputError
from featqual.components.table import Column, Table
from featqual.corpus.sample import Dropped
from featqual.record import migration
from featqual.record.results import (
    FORMAT_VERSION,
    AudioFile,
    CorpusInfo,
    Instances,
    MetricStudy,
    Part,
    Provenance,
    Record,
    Result,
    TraceStudy,
    Tune,
    TunedTrial,
    View,
)
from featqual.statistics.instances import InstanceScores
from featqual.statistics.values import Agreement, Estimate, Verdict

Saved = TypeVar("Saved", bound=Record)
Datasets = dict[str, Any]
"""By path in the file. Text is a list of strings; a list of arrays is one array, row by row."""

RESULT_SCALARS = (
    *("features", "normaliser", "condition", "kind", "measure", "system", "higher_is_better"),
    *("left_out", "implied", "discrete", "shuffled"),
)
GROUPS = (
    "about",
    "corpus",
    "instances",
    "columns",
    "recordings",
    "results",
    "multiclass",
    "classified",
    "view",
)
"""Whatever else a user has put in the file is not read."""
STUDIES = {"lileikyte": MetricStudy, "cabral": TraceStudy}
STANDARD_COLUMNS = ("id", "recording", "item", "start", "end", "label", "speaker")
"""These go by their names. Any other is named by the user, whose text is never a name in the file."""
SMALL_MATRIX = 500_000
"""Of a matrix with more cells, the file keeps only what reports need."""


def save(record: Saved, *, force: bool) -> Saved:
    """Write it whole or not at all. Without `force`, a name that is taken gets a number."""
    if record.path is None:
        raise InputError("This experiment has no path to be saved at.")
    # Built in memory, because HDF5 crashes on a full disk where a plain write raises.
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", libver=("v110", "v110")) as file:
        file.attrs.update(format="featqual", format_version=FORMAT_VERSION)
        for name, values in _datasets(record).items():
            _write(file, name, values)
    path, numbers = record.path, itertools.count(2)
    while True:
        try:
            write_atomically(path, buffer.getbuffer(), force=force)
            return replace(record, path=path)
        except OSError as error:
            if force or not (isinstance(error, FileExistsError) and os.path.lexists(path)):
                raise OSError(f"Cannot write {path}: {error.strerror}. Choose another --out.") from error
            path = record.path.with_stem(f"{record.path.stem}-{next(numbers)}")


def load(path: str | os.PathLike[str]) -> Record:
    """Open a stored experiment. Nothing but the file is needed."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path} is not a file. Name an experiment's .h5 file.")
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if not h5py.is_hdf5(path):
        raise InputError(
            f"{path} is not an HDF5 file, or is truncated. Name a file that `featqual run` wrote."
        )
    try:
        with h5py.File(path, "r", locking=False) as file:
            version, stored = _format_version(path, file.attrs), dict(_read(file, GROUPS))
        stored["about"] = json.loads(stored["about"][0])
        return _record(path, migration.from_format_1(stored) if version == 1 else stored, version)
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, IndexError, AttributeError, RuntimeError) as error:
        state = "truncated" if "truncated" in str(error) else "damaged"
        raise InputError(f"{path} is {state}. Copy it again, or repeat the run.") from error


def _format_version(path: Path, attributes: Any) -> int:
    if str(attributes.get("format")) != "featqual":
        raise InputError(f"{path} is another program's HDF5 file, not a featqual experiment.")
    if (version := int(attributes["format_version"])) > FORMAT_VERSION:
        raise InputError(
            f"{path} has the newer format {version}; this featqual reads up to {FORMAT_VERSION}. "
            "Upgrade featqual."
        )
    return version


def _datasets(record: Record) -> Datasets:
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
        "about": [_strict_json(about)],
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
        "results/components": [_strict_json(each.components) for each in results],
        "results/pairs": [each.pairs for each in results],
    }
    if classified := {row: each for row, each in enumerate(results) if each.scores}:
        datasets["classified/result"] = list(classified)
        datasets["classified/confusion"] = [each.confusion for each in classified.values()]
        datasets |= _as_columns("classified", InstanceScores, [each.scores for each in classified.values()])
        costs = [each.costs for each in classified.values()]
        if all(each is not None and each.size <= SMALL_MATRIX for each in costs):
            datasets["classified/costs"] = costs
    if estimates := {row: each.multiclass for row, each in enumerate(results) if each.multiclass}:
        datasets["multiclass/result"] = list(estimates)
        datasets |= _as_columns("multiclass", Estimate, list(estimates.values()))
    return datasets


def _record(path: Path, stored: Datasets, version: int) -> Record:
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
        {role: [Part(**part) for part in parts] for role, parts in json.loads(text).items()}
        for text in stored["results/components"]
    ]
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    for pairs in columns["pairs"]:
        if pairs.size > SMALL_MATRIX:
            np.copyto(pairs, pairs.T, where=_below_diagonal(pairs))
    for group, name, holder in (
        ("classified", "scores", InstanceScores),
        ("multiclass", "multiclass", Estimate),
    ):
        if f"{group}/result" in stored:
            for row, values in zip(stored[f"{group}/result"], _as_rows(group, holder, stored), strict=True):
                rows[row][name] = values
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


def _strict_json(content: Any) -> str:
    return json.dumps(json.loads(json.dumps(content, default=asdict), parse_constant=lambda _: None))


def _nan_for_null(values: dict[str, Any]) -> dict[str, Any]:
    return {name: math.nan if value is None else value for name, value in values.items()}


def _write(file: Any, name: str, values: Any) -> None:
    filters = {"fletcher32": True, "compression": "gzip", "compression_opts": 1} if len(values) else {}
    if isinstance(values, list) and values and np.size(values[0]) > SMALL_MATRIX:
        # One at a time, since a stack of them would double the run's memory.
        shape = values[0].shape
        chunks = 1, SMALL_MATRIX // math.prod(shape[1:]), *shape[1:]
        dataset = file.create_dataset(
            name, (len(values), *shape), np.result_type(*values), chunks=chunks, **filters
        )
        for row, matrix in enumerate(values):
            dataset[row] = (
                np.where(_below_diagonal(matrix), np.nan, matrix) if name == "results/pairs" else matrix
            )
        return
    if isinstance(values, list) and all(isinstance(each, str) for each in values):
        values = _fixed_length(values)
    file.create_dataset(name, data=values, **filters if np.size(values) else {})


def _below_diagonal(matrix: Any) -> Any:
    return np.tri(len(matrix), k=-1, dtype=bool)


def _fixed_length(texts: Iterable[str]) -> Any:
    """Unlike HDF5's other kind of text, this is covered by the checksum."""
    encoded = [each.encode(errors="surrogateescape") for each in texts]
    return np.array(encoded, h5py.string_dtype("utf-8", max([1, *map(len, encoded)])))


def _read(group: Any, names: Iterable[str]) -> Iterator[tuple[str, Any]]:
    for member in (group[name] for name in names if name in group):
        if isinstance(member, h5py.Group):
            yield from _read(member, member)
        elif member.dtype.kind == "S":
            yield member.name[1:], [each.decode(errors="surrogateescape") for each in member[()].tolist()]
        else:
            yield member.name[1:], member[()]
