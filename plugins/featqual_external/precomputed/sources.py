"""Finding what is stored under a name, in a folder or in one file that holds every recording."""

import os
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import Path

from featqual.reading import PathIndex, walk
from featqual_external.files import Stamp, stamp
from featqual_external.precomputed import formats, kaldi
from featqual_external.precomputed.formats import BINARY, CONTAINERS, reading
from featqual_external.precomputed.tables import TABLES, Stored, read_tables

COLLECTIONS = (".ark", ".scp", *CONTAINERS, *TABLES)
"""Kinds of file that may hold every recording."""
KALDI_SCRIPTS = ("feats.scp", "xvector.scp", "ivector.scp")


@dataclass(frozen=True)
class Location:
    """Where the features of one recording or utterance are stored."""

    file: Path
    member: str | None = None
    """Its name in a file that holds several."""
    kaldi_entry: tuple[int, str] | None = None
    """The byte at which a Kaldi matrix starts, and which part of it is meant."""
    stored: Stored | None = field(default=None, compare=False)
    """Its features, if the whole file had to be read to find it."""

    def __str__(self) -> str:
        return f"{self.file}:{self.member}" if self.member else str(self.file)

    def read(self, key: str | None) -> Stored:
        """The features. `key` chooses the array, where there are several."""
        with reading(self.file):
            if self.kaldi_entry:
                return Stored(kaldi.read_entry(self.file, *self.kaldi_entry))
            return self.stored or formats.read(self.file, self.member, key)


def find_by_name(root: Path, name: str) -> list[Location]:
    """What is stored under this name, which lacks the extension of the features' own file."""
    if root.is_dir():
        folder, _, stem = name.rpartition("/")
        is_inside = ".." not in folder.split("/") and not os.path.isabs(name)
        if is_inside and (root / folder).is_dir():
            files = _files_by_stem(stamp(root / folder)).get(stem, [])
            if locations := _features_among(files, name):
                return locations
    elif root.suffix.lower() in TABLES:  # its paths may start anywhere above the corpus
        return _table_index(stamp(root)).ending_with(name)
    return _all_members(stamp(root)).get(name, [])


def find_in_subfolders(root: Path, name: str) -> list[Location]:
    """The files anywhere below the root whose paths end in this name, and then an extension."""
    if not root.is_dir():
        return []
    return _features_among(_folder_index(stamp(root)).ending_with(name), name)


def _features_among(files: list[Path], name: str) -> list[Location]:
    # Tables go second, since a transcript may lie beside the features.
    for suffixes in BINARY, TABLES:
        fitting = [file for file in files if file.suffix.lower() in suffixes]
        if fitting:
            return [location for file in fitting for location in _locations_in(file, name)]
    return []


def _locations_in(file: Path, name: str) -> list[Location]:
    """The file itself; or of an archive, the entry of this name, or else all its entries."""
    if file.suffix.lower() != ".ark":
        return [Location(file)]
    members = _members(stamp(file))
    return members.get(name) or list(chain.from_iterable(members.values()))


def forget() -> None:
    """Forget the folders' contents. A folder's stamp does not cover its files, so each run starts afresh."""
    for cached in _files_by_stem, _folder_index, _all_members:
        cached.cache_clear()


def all_files(root: Path) -> list[Path]:
    """Every file that features could be read from, sorted."""
    below = map(Path, walk(root)) if root.is_dir() else [root]
    files = {file for file in below if file.suffix.lower() in (*BINARY, *COLLECTIONS)}
    for collection in _collections(root):
        if collection.suffix.lower() == ".scp":  # its archives may lie anywhere
            for locations in _members(stamp(collection)).values():
                files.update(location.file for location in locations)
    return sorted(filter(Path.is_file, files))


@lru_cache(maxsize=1024)
def _files_by_stem(folder: Stamp) -> dict[str, list[Path]]:
    files = defaultdict(list)
    with reading(folder.path):
        for file in sorted(folder.path.iterdir()):
            files[unicodedata.normalize("NFC", file.stem)].append(file)
    return dict(files)


@lru_cache(maxsize=16)
def _folder_index(folder: Stamp) -> PathIndex[Path]:
    return PathIndex((file.with_suffix("").as_posix(), file) for file in map(Path, walk(folder.path)))


@lru_cache(maxsize=16)
def _table_index(table: Stamp) -> PathIndex[Location]:
    with reading(table.path):
        recordings = read_tables(table.path)
    return PathIndex((path, Location(table.path, path, stored=stored)) for path, stored in recordings.items())


def _collections(root: Path) -> list[Path]:
    """The files that hold many recordings: the root, or a folder's Kaldi script or else its archives."""
    if not root.is_dir():
        return [root]
    scripts = [root / name for name in KALDI_SCRIPTS if (root / name).is_file()]
    return scripts[:1] or sorted(root.glob("[!.]*.ark"))


@lru_cache(maxsize=16)
def _all_members(root: Stamp) -> dict[str, list[Location]]:
    members: dict[str, list[Location]] = defaultdict(list)
    for file in _collections(root.path):
        for name, locations in _members(stamp(file)).items():
            members[name] += locations
    return dict(members)


@lru_cache(maxsize=256)
def _members(collection: Stamp) -> dict[str, list[Location]]:
    """What a container, a Kaldi archive or a Kaldi script holds, by name. Kaldi's names may repeat."""
    file = collection.path
    members = defaultdict(list)
    with reading(file):
        if file.suffix.lower() in CONTAINERS:
            return {name: [Location(file, name)] for name in formats.member_names(file)}
        entries = kaldi.script_entries if file.suffix.lower() == ".scp" else kaldi.archive_entries
        for name, archive, offset, ranges in entries(file):
            members[name].append(Location(archive, name, (offset, ranges)))
    return dict(members)
