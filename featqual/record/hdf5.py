"""The experiment file: where it goes by default, and how it is written and opened."""

import io
import itertools
import json
import math
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import h5py
import numpy as np

from featqual.cache.atomic import write_atomically
from featqual.components.errors import InputError
from featqual.record import migration
from featqual.record.layout import GROUPS, SMALL_MATRIX, datasets_of, record_of
from featqual.record.results import FORMAT_VERSION, Record

Saved = TypeVar("Saved", bound=Record)

FILTERS = {"fletcher32": True, "compression": "gzip", "compression_opts": 1}
"""A checksum, and light compression."""
RUNS = Path("featqual-runs")
"""The folder that holds experiments by default."""


def default_path(corpus: str) -> Path:
    """A name for a new experiment. Saving numbers it if it is taken."""
    name = re.sub(r"[^\w-]+", "-", Path(corpus).name)[:40].strip("-") or "corpus"
    return RUNS / f"{datetime.now():%Y%m%d-%H%M%S}-{name}.h5"


def newest_run() -> Path:
    """The experiment that was written last in the default folder."""
    runs = [path for path in RUNS.glob("[!.]*.h5") if path.is_file()]
    if not runs:
        raise InputError(f"There is no experiment in ./{RUNS}. Name a file, or make one with `featqual run`.")
    return max(runs, key=lambda path: (path.stat().st_mtime_ns, path.name))


def save(record: Saved, *, force: bool) -> Saved:
    """Write the record to its path, whole or not at all, and return it with the path that was used.

    Without `force`, a name that is taken gets a number.
    """
    if record.path is None:
        raise InputError("This experiment has no path to be saved at.")
    # Built in memory, because HDF5 crashes on a full disk where a plain write raises.
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", libver=("v110", "v110")) as file:
        file.attrs.update(format="featqual", format_version=FORMAT_VERSION)
        for name, values in datasets_of(record).items():
            _write(file, name, values)
    path = record.path
    numbers = itertools.count(2)
    while True:
        try:
            write_atomically(path, buffer.getbuffer(), force=force)
            return replace(record, path=path)
        except OSError as error:
            is_taken = isinstance(error, FileExistsError) and os.path.lexists(path)
            if force or not is_taken:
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
            version = _format_version(path, file.attrs)
            stored = dict(_read(file, GROUPS))
        stored["about"] = json.loads(stored["about"][0])
        return record_of(path, migration.migrate(stored, version), version)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path} is damaged: it lacks {error}. Copy it again, or repeat the run.") from error
    except (OSError, ValueError, TypeError, IndexError, AttributeError, RuntimeError) as error:
        state = "truncated" if "truncated" in str(error) else "damaged"
        raise InputError(f"{path} is {state}. Copy it again, or repeat the run.") from error


def _format_version(path: Path, attributes: Any) -> int:
    if str(attributes.get("format")) != "featqual":
        raise InputError(f"{path} is another program's HDF5 file, not a featqual experiment.")
    version = int(attributes["format_version"])
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has the newer format {version}; this featqual reads up to {FORMAT_VERSION}. "
            "Upgrade featqual."
        )
    return version


def _write(file: Any, name: str, values: Any) -> None:
    if isinstance(values, list) and values and np.size(values[0]) > SMALL_MATRIX:
        _write_large_matrices(file, name, values)
        return
    if isinstance(values, list) and all(isinstance(value, str) for value in values):
        values = _fixed_length(values)
    # HDF5 takes no filter on an empty dataset.
    filters = FILTERS if np.size(values) else {}
    file.create_dataset(name, data=values, **filters)


def _write_large_matrices(file: Any, name: str, matrices: list[Any]) -> None:
    """One at a time, since a stack of them would double the run's memory."""
    shape = matrices[0].shape
    chunks = (1, SMALL_MATRIX // math.prod(shape[1:]), *shape[1:])
    dtype = np.result_type(*matrices)
    dataset = file.create_dataset(name, (len(matrices), *shape), dtype, chunks=chunks, **FILTERS)
    for row, matrix in enumerate(matrices):
        if name == "results/pairs":
            # It is symmetric, and a half of NaN compresses to nothing.
            dataset[row] = np.where(np.tri(len(matrix), k=-1, dtype=bool), np.nan, matrix)
        else:
            dataset[row] = matrix


def _fixed_length(texts: Iterable[str]) -> Any:
    """Unlike HDF5's other kind of text, this is covered by the checksum."""
    encoded = [text.encode(errors="surrogateescape") for text in texts]
    return np.array(encoded, h5py.string_dtype("utf-8", max([1, *map(len, encoded)])))


def _read(group: Any, names: Iterable[str]) -> Iterator[tuple[str, Any]]:
    """The path and values of every dataset that is at or below one of these names."""
    for name in names:
        if name not in group:
            continue
        member = group[name]
        path = member.name.removeprefix("/")
        if isinstance(member, h5py.Group):
            yield from _read(member, member.keys())
        elif member.dtype.kind == "S":
            yield path, [text.decode(errors="surrogateescape") for text in member[()].tolist()]
        else:
            yield path, member[()]
