"""Finding what is stored under a name, in a folder or in one file that holds every recording."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from featqual import InputError
from featqual.reading import walk
from featqual_external.files import Stamp, stamp
from featqual_external.precomputed import formats, kaldi
from featqual_external.precomputed.formats import BINARY, CONTAINERS, HDF5, reading
from featqual_external.precomputed.tables import TABLES, Stored, read_tables

COLLECTIONS = (".ark", ".scp", *CONTAINERS, *TABLES)
"""Kinds of file that may hold every recording."""
KALDI_SCRIPTS = ("feats.scp", "xvector.scp", "ivector.scp")


@dataclass(frozen=True)
class Source:
    file: Path
    member: str | None = None
    """Its name in a file that holds several."""
    place: tuple[int, str] | None = None
    """Where a Kaldi matrix starts, and which part of it is meant."""
    stored: Stored | None = field(default=None, compare=False)
    """Its features, if the whole file had to be read to find it."""

    def __str__(self) -> str:
        return f"{self.file}:{self.member}" if self.member else str(self.file)

    def read(self, key: str | None) -> Stored:
        with reading(self.file):
            if self.place:
                return Stored(kaldi.read_entry(self.file, *self.place))
            return self.stored or formats.read(self.file, self.member, key)


def named(root: Path, name: str) -> list[Source]:
    """What is stored under this name, which lacks the extension of the features' own file."""
    if root.is_dir():
        folder, _, stem = name.rpartition("/")
        inside = (root / folder).is_dir() and ".." not in folder.split("/") and not os.path.isabs(name)
        files = _listing(stamp(root / folder)).get(stem, []) if inside else []
        if found := _features_among(files, name):
            return found
    return _index(stamp(root)).get(name, [])


def deeper(root: Path, name: str) -> list[Source]:
    """The same in any folder below the root."""
    files = _tree(stamp(root)).get(name.rpartition("/")[2], []) if root.is_dir() else []
    return _features_among(
        [file for file in files if file.with_suffix("").as_posix().endswith(f"/{name}")], name
    )


def _features_among(files: list[Path], name: str) -> list[Source]:
    # Tables go second, since a transcript may lie beside the features.
    for suffixes in BINARY, TABLES:
        if found := [file for file in files if file.suffix.lower() in suffixes]:
            return [source for file in found for source in _only_entry(file, name)]
    return []


def forget() -> None:
    """A folder's stamp does not cover the files in it, so each run starts afresh."""
    for remembered in _listing, _tree, _index:
        remembered.cache_clear()


def all_files(root: Path) -> list[Path]:
    """Every file that `named` could lead to."""
    found = map(Path, walk(root)) if root.is_dir() else [root]
    files = {file for file in found if file.suffix.lower() in (*BINARY, *COLLECTIONS)}
    for script in _collections(root):
        if script.suffix.lower() == ".scp":
            files.update(source.file for each in _contents(stamp(script)).values() for source in each)
    return sorted(filter(Path.is_file, files))


@lru_cache(maxsize=1024)
def _listing(folder: Stamp) -> dict[str, list[Path]]:
    with reading(folder[0]):
        return _by_stem(sorted(folder[0].iterdir()))


@lru_cache(maxsize=16)
def _tree(root: Stamp) -> dict[str, list[Path]]:
    return _by_stem(map(Path, walk(root[0])))


def _by_stem(files: Iterable[Path]) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for file in files:
        found[unicodedata.normalize("NFC", file.stem)].append(file)
    return dict(found)


def _only_entry(file: Path, name: str) -> list[Source]:
    if file.suffix.lower() != ".ark":
        return [Source(file)]
    contents = _contents(stamp(file))
    return contents.get(name) or [source for each in contents.values() for source in each]


def _collections(root: Path) -> list[Path]:
    if not root.is_dir():
        return [root]
    scripts = [root / name for name in KALDI_SCRIPTS if (root / name).is_file()]
    return scripts[:1] or sorted(root.glob("[!.]*.ark"))


@lru_cache(maxsize=16)
def _index(root: Stamp) -> dict[str, list[Source]]:
    index = defaultdict[str, list[Source]](list)
    for file in _collections(root[0]):
        for name, sources in _contents(stamp(file)).items():
            index[name] += sources
    return dict(index)


@lru_cache(maxsize=256)
def _contents(stamped: Stamp) -> dict[str, list[Source]]:
    file, contents = stamped[0], defaultdict(list)
    suffix = file.suffix.lower()
    with reading(file):
        if suffix in TABLES:
            for path, stored in read_tables(file).items():
                # The table's paths may start anywhere above the corpus.
                for first in range(len(parts := path.split("/"))):
                    contents["/".join(parts[first:])].append(Source(file, path, stored=stored))
        elif suffix in CONTAINERS:
            with formats.opened(file) as root:
                if not isinstance(root, Mapping):
                    raise InputError(f"{file} holds one array. Name the folder that holds every recording's.")
                names: list[str] = [] if suffix in HDF5 else list(root)
                if suffix in HDF5:
                    root.visit(names.append)  # type: ignore[attr-defined]
                for name in names:
                    contents[name].append(Source(file, name))
        else:
            entries = kaldi.script_entries if suffix == ".scp" else kaldi.archive_entries
            for name, archive, offset, ranges in entries(file):
                contents[name].append(Source(archive, name, (offset, ranges)))
    return dict(contents)
