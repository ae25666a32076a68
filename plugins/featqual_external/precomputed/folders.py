"""A folder with a file for each recording."""

import re
import unicodedata
from collections import defaultdict
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from featqual.reading import PathIndex, TextFile, walk
from featqual_external.files import Stamp, stamp
from featqual_external.precomputed.containers import CONTAINERS, read_container
from featqual_external.precomputed.htk import read_parameters
from featqual_external.precomputed.location import Location, reading
from featqual_external.precomputed.stored import Store, Stored
from featqual_external.precomputed.tables import TABLES, read_table
from featqual_external.precomputed.times import clock_of, role_and_unit

HTK = (".htk", ".mfc", ".mfcc", ".plp", ".fbk", ".fbank", ".fea", ".feat")
BINARY = (".npy", ".ark", *CONTAINERS, *HTK)
HEAR_ENDING = ".embedding"
TIMES_FILE = re.compile(r"(.+)[._]((?:time|timestamp)s(?:_\w+)?)\.(?:json|npy|txt)")
"""The times of the file of that name, as `a.wav.timestamps.json` beside HEAR's `a.wav.embedding.npy`."""


def files_called(folder: Path, name: str) -> list[Path]:
    """The files of features in a folder that have this name, and then an extension."""
    return _features_among(_listing(stamp(folder))[0].get(name, []))


def files_ending_with(root: Path, name: str) -> list[Path]:
    """The same anywhere below the root, for the end of a path."""
    return _features_among(_index(stamp(root)).ending_with(name))


def file_location(file: Path) -> Location:
    """All of a file."""
    return Location(file, "", partial(_read_file, file))


def forget_folders() -> None:
    """A folder's stamp does not cover its files, so each run starts afresh."""
    _listing.cache_clear()
    _index.cache_clear()


def _features_among(files: list[Path]) -> list[Path]:
    # Tables go second, since a transcript may lie beside the features.
    binary = [file for file in files if file.suffix.lower() in BINARY]
    return binary or [file for file in files if file.suffix.lower() in TABLES]


def _name(file: Path) -> str:
    return unicodedata.normalize("NFC", file.stem).removesuffix(HEAR_ENDING)


@lru_cache(maxsize=1024)
def _listing(folder: Stamp) -> tuple[dict[str, list[Path]], dict[str, Path]]:
    """By name: the files, and the file of times."""
    files, times = defaultdict(list), {}
    with reading(folder.path):
        for file in sorted(folder.path.iterdir()):
            files[_name(file)].append(file)
            if match := TIMES_FILE.fullmatch(file.name):
                times[unicodedata.normalize("NFC", match[1])] = file
    return dict(files), times


@lru_cache(maxsize=16)
def _index(root: Stamp) -> PathIndex[Path]:
    return PathIndex((f"{file.parent.as_posix()}/{_name(file)}", file) for file in map(Path, walk(root.path)))


def _read_file(file: Path, store: Store) -> Stored:
    suffix = file.suffix.lower()
    if suffix in TABLES:
        stored = read_table(file, store)
    elif suffix in HTK:
        values, hop = read_parameters(file.read_bytes())
        stored = Stored(values, hop=hop)
    elif suffix == ".npy":
        stored = Stored(np.load(file, allow_pickle=False))
    else:
        stored = read_container(file, "", store)
    beside = _listing(stamp(file.parent))[1].get(_name(file))
    return _with_times(stored, beside, is_hear=file.stem.endswith(HEAR_ENDING)) if beside else stored


def _with_times(stored: Stored, file: Path, *, is_hear: bool) -> Stored:
    with reading(file):
        if file.suffix == ".npy":
            times = np.load(file, allow_pickle=False)
        elif file.suffix == ".json":
            times = np.array(next(TextFile(file).records())[1], np.float64)
        else:
            times = np.loadtxt(file, ndmin=1)
    _, unit = role_and_unit(TIMES_FILE.sub(r"\2", file.name))
    return stored._replace(clock=clock_of(times, len(stored.values)), time_unit="ms" if is_hear else unit)
