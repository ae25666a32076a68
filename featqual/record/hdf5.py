"""The experiment file. docs/file-format.md describes the layout."""

import io
import itertools
import json
import math
import os
from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from featqual.cache.atomic import write_atomically
from featqual.components.errors import InputError
from featqual.corpus.sample import Dropped
from featqual.record.results import (
    FORMAT_VERSION,
    Agreement,
    CorpusInfo,
    Estimate,
    Experiment,
    Instances,
    MetricStudy,
    Provenance,
    Result,
    TraceStudy,
    Verdict,
    View,
)

RESULT_SCALARS = (
    *("features", "normaliser", "condition", "kind", "measure"),
    *("system", "higher_is_better", "chance", "left_out"),
)
STUDIES = {"lileikyte": MetricStudy, "cabral": TraceStudy}


def save(experiment: Experiment, *, force: bool) -> Experiment:
    """Write it whole or not at all. Without `force`, a name that is taken gets a number."""
    # Built in memory, because HDF5 crashes on a full disk where a plain write raises.
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", libver=("v110", "v110")) as file:
        file.attrs.update(format="featqual", format_version=FORMAT_VERSION)
        for name, values in _datasets(experiment).items():
            _write(file, name, values)
    path, numbers = experiment.path, itertools.count(2)
    while True:
        try:
            write_atomically(path, buffer.getbuffer(), force=force)
            return replace(experiment, path=path)
        except OSError as error:
            if force or not (isinstance(error, FileExistsError) and os.path.lexists(path)):
                raise OSError(f"Cannot write {path}: {error.strerror}. Choose another --out.") from error
            path = experiment.path.with_stem(f"{experiment.path.stem}-{next(numbers)}")


def load(path: str | os.PathLike[str]) -> Experiment:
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
            _check_format(path, file.attrs)
            return _experiment(path, file)
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, IndexError, RuntimeError) as error:
        state = "truncated" if "truncated" in str(error) else "damaged"
        raise InputError(f"{path} is {state}. Copy it again, or repeat the run.") from error


def _check_format(path: Path, attributes: Any) -> None:
    if str(attributes.get("format")) != "featqual":
        raise InputError(f"{path} is another program's HDF5 file, not a featqual experiment.")
    if (version := int(attributes["format_version"])) > FORMAT_VERSION:
        raise InputError(
            f"{path} has the newer format {version}; this featqual reads up to {FORMAT_VERSION}. "
            "Upgrade featqual."
        )


def _datasets(experiment: Experiment) -> dict[str, Any]:
    corpus, results = experiment.corpus, experiment.results
    lists = ("classes", "speakers", "dropped")
    about = {
        "corpus": {name: value for name, value in vars(corpus).items() if name not in lists},
        "verdict": asdict(experiment.verdict),
        "agreement": [
            asdict(each) | {"spearman": None if math.isnan(each.spearman) else each.spearman}
            for each in experiment.agreement
        ],
        "study": experiment.study and asdict(experiment.study),
        "provenance": asdict(experiment.provenance),
        "notes": experiment.notes,
    }
    datasets = {
        "about": [json.dumps(about, allow_nan=False)],
        "corpus/classes": corpus.classes,
        "corpus/speakers": corpus.speakers,
        "corpus/dropped/id": [each.id for each in corpus.dropped],
        "corpus/dropped/reason": [each.reason for each in corpus.dropped],
        **{f"instances/{name}": values for name, values in vars(experiment.instances).items()},
        **{f"view/{name}": values for name, values in vars(experiment.view).items()},
        **{f"results/{name}": [getattr(each, name) for each in results] for name in RESULT_SCALARS},
        "results/pairs": [each.pairs for each in results],
        **_estimate_columns("results", [each.estimate for each in results]),
    }
    if rows := [row for row, each in enumerate(results) if each.costs is not None]:
        datasets["classified/result"] = rows
        datasets["classified/costs"] = [results[row].costs for row in rows]
        datasets["classified/confusion"] = [results[row].confusion for row in rows]
    if estimates := {row: each.multiclass for row, each in enumerate(results) if each.multiclass}:
        datasets["multiclass/result"] = list(estimates)
        datasets |= _estimate_columns("multiclass", list(estimates.values()))
    return datasets


def _estimate_columns(group: str, estimates: Sequence[Estimate]) -> dict[str, Any]:
    return {f"{group}/{f.name}": [getattr(each, f.name) for each in estimates] for f in fields(Estimate)}


def _write(file: Any, name: str, values: Any) -> None:
    if isinstance(values, list) and all(isinstance(each, str) for each in values):
        # Fixed-length text, unlike HDF5's other kind, is covered by the checksum.
        encoded = [each.encode(errors="surrogateescape") for each in values]
        values = np.array(encoded, h5py.string_dtype("utf-8", max([1, *map(len, encoded)])))
    values = np.asarray(values)
    compression = "gzip" if values.dtype.kind == "S" else None
    filters = {"fletcher32": True, "compression": compression} if values.size else {}
    file.create_dataset(name, data=values, **filters)


def _read(group: Any, name: str) -> Any:
    values = group[name][()]
    if values.dtype.kind == "S":
        return [each.decode(errors="surrogateescape") for each in values.tolist()]
    return values


def _columns(group: Any, holder: Any) -> dict[str, Any]:
    return {field.name: _read(group, field.name) for field in fields(holder)}


def _estimates(group: Any) -> list[Estimate]:
    rows = zip(*_columns(group, Estimate).values(), strict=True)
    return [Estimate(float(value), float(low), float(high), *rest) for value, low, high, *rest in rows]


def _results(file: Any) -> list[Result]:
    table = file["results"]
    columns = {name: np.asarray(_read(table, name), object).tolist() for name in RESULT_SCALARS}
    columns |= {"pairs": _read(table, "pairs"), "estimate": _estimates(table)}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if "classified" in file:
        classified = [_read(file["classified"], name) for name in ("result", "costs", "confusion")]
        for row, costs, confusion in zip(*classified, strict=True):
            rows[row] |= {"costs": costs, "confusion": confusion}
    if "multiclass" in file:
        for row, estimate in zip(
            _read(file, "multiclass/result"), _estimates(file["multiclass"]), strict=True
        ):
            rows[row]["multiclass"] = estimate
    return [Result(**row) for row in rows]


def _experiment(path: Path, file: Any) -> Experiment:
    about = json.loads(_read(file, "about")[0])
    study = about["study"]
    return Experiment(
        path=path,
        corpus=CorpusInfo(
            classes=_read(file, "corpus/classes"),
            speakers=_read(file, "corpus/speakers"),
            dropped=list(map(Dropped, *_columns(file["corpus/dropped"], Dropped).values())),
            **about["corpus"],
        ),
        instances=Instances(**_columns(file["instances"], Instances)),
        results=_results(file),
        verdict=Verdict(**about["verdict"]),
        agreement=[
            Agreement(**each | ({"spearman": math.nan} if each["spearman"] is None else {}))
            for each in about["agreement"]
        ],
        view=View(**_columns(file["view"], View)),
        provenance=Provenance(**about["provenance"]),
        notes=about["notes"],
        study=study and STUDIES[study["paper"]](**study),
        format_version=int(file.attrs["format_version"]),
    )
