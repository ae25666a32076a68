"""Finding what is stored under a name, in a folder or in one file that holds every recording."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path

from featqual import InputError
from featqual.reading import SUFFIXES, PathIndex, walk
from featqual_external.files import Stamp, stamp
from featqual_external.precomputed import folders, kaldi, lines
from featqual_external.precomputed.containers import CONTAINERS, container_entries, is_layer
from featqual_external.precomputed.lhotse import Cut, cuts_files, stored_cuts
from featqual_external.precomputed.location import Location, reading
from featqual_external.precomputed.stored import Store, Stored
from featqual_external.precomputed.tables import TABLES, UNIT_FILES, read_tables

KALDI = (".ark", ".scp")
KALDI_SCRIPTS = ("feats.scp", "xvector.scp", "ivector.scp")
HUB_SHARD = re.compile(r".+-\d+-of-\d+.*\.(parquet|safetensors)")
RECORDS = (".jsonl", ".json")


class Members:
    """What the files that hold many recordings hold."""

    def __init__(self, entries: Iterable[tuple[str, Location]]) -> None:
        self.by_name: dict[str, list[Location]] = defaultdict(list)
        for name, location in entries:
            name = unicodedata.normalize("NFC", name)
            self.by_name[name].append(location)

    @cached_property
    def folders(self) -> set[str]:
        """The last folder of each name that has one."""
        return {name.split("/")[-2] for name in self.by_name if "/" in name}

    @cached_property
    def by_path(self) -> PathIndex[Location]:
        """Under their names, without an audio file's extension."""
        return PathIndex((_bare(name), each) for name, found in self.by_name.items() for each in found)


def _bare(name: str) -> str:
    stem, suffix = os.path.splitext(name)
    return stem if suffix.lower() in SUFFIXES else name


def find_by_name(store: Store, name: str) -> list[Location]:
    """What is stored under this name, which lacks the extension of the features' own file."""
    root = store.root
    if root.is_dir():
        folder, _, stem = name.rpartition("/")
        is_inside = ".." not in folder.split("/") and not os.path.isabs(name)
        if is_inside and (root / folder).is_dir() and (files := folders.files_called(root / folder, stem)):
            return [location for file in files for location in _locations_in(file, name)]
    return _narrowed(_members(store).by_name.get(name, []), store)


def find_by_ending(store: Store, path: str) -> list[Location]:
    """What is stored under a longer path that ends like this one, or under the end of this one."""
    files = folders.files_ending_with(store.root, path) if store.root.is_dir() else []
    return [location for file in files for location in _locations_in(file, path)] or _find_member(store, path)


def find_elsewhere(audio: Path, store: Store, name: str) -> list[Location]:
    """What a list has under this bare name in other folders, unless those are the corpus's own.

    Then `bdl/a` is another recording than `slt/a`.
    """
    above = audio.parent.parent
    own = _names_in(stamp(above)) if above.is_dir() else {audio.parent.name}
    return _find_member(store, name) if _members(store).folders.isdisjoint(own) else []


@lru_cache(maxsize=64)
def _names_in(folder: Stamp) -> set[str]:
    return set(os.listdir(folder.path))


def _find_member(store: Store, path: str) -> list[Location]:
    index = _members(store).by_path
    return _narrowed(index.ending_with(path) or index.at_end_of(path, 2), store)


def _narrowed(locations: list[Location], store: Store) -> list[Location]:
    """Where a file has a group for each layer or kind, as `layer_3/a`, those that `key` or `layer` means."""

    def group(location: Location) -> str:
        return location.member.partition("/")[0] if "/" in location.member else ""

    if by_key := [each for each in locations if group(each) == store.key]:
        return [replace(each, load=partial(_without_key, each)) for each in by_key]
    if len(locations) > 1 and (
        by_layer := [each for each in locations if is_layer(group(each), store.layer)]
    ):
        return [replace(each, load=partial(_as_one_layer, each)) for each in by_layer]
    return locations


def _without_key(location: Location, store: Store) -> Stored:
    return location.load(store._replace(key=None))


def _as_one_layer(location: Location, store: Store) -> Stored:
    return location.load(store._replace(layer=None))._replace(is_one_layer=True)


def _locations_in(file: Path, name: str) -> list[Location]:
    """The file itself; or of an archive, the entry of this name, or else all its entries."""
    if file.suffix.lower() != ".ark":
        return [folders.file_location(file)]
    with reading(file):
        entries = list(kaldi.entries(file))
    return [location for key, location in entries if key == name] or [location for _, location in entries]


def find_cuts(store: Store, names: Iterable[str], path: Path) -> list[Cut]:
    """lhotse's cuts of the recording that has one of these names, or else this audio file."""
    by_name, by_path = _cuts(stamp(store.root), store.names)
    return next(filter(None, map(by_name.get, names)), None) or by_path.at_end_of(_bare(path.as_posix()))


def has_cuts(store: Store) -> bool:
    """Whether some cuts, of the root or of `names`, point to features in the root."""
    return bool(_cuts(stamp(store.root), store.names)[0])


@lru_cache(maxsize=16)
def _cuts(root: Stamp, names: Path | None) -> tuple[dict[str, list[Cut]], PathIndex[Cut]]:
    own = cuts_files(root.path)
    cuts: dict[Location, Cut] = {}
    for manifest in own or (cuts_files(names) if names else []):
        with reading(manifest):
            found = stored_cuts(manifest, None if manifest == root.path else root.path)
            # Cuts that were cut from one share its features.
            cuts |= {replace(cut.location, member=""): cut for cut in found}
    by_name = defaultdict(list)
    for cut in cuts.values():
        by_name[cut.recording].append(cut)
    return dict(by_name), PathIndex((_bare(cut.audio), cut) for cut in cuts.values() if cut.audio)


def forget() -> None:
    """Forget what was found. A stamp does not cover the files below it or beside it."""
    folders.forget_folders()
    _all_members.cache_clear()
    _cuts.cache_clear()


def all_files(store: Store) -> list[Path]:
    """Every file that features could be read from, sorted."""
    below = map(Path, walk(store.root)) if store.root.is_dir() else []
    files = {file for file in below if file.suffix.lower() in (*folders.BINARY, *TABLES, *KALDI, *RECORDS)}
    if cuts := list(chain.from_iterable(_cuts(stamp(store.root), store.names)[0].values())):
        files.update(cuts_files(store.root) or cuts_files(store.names or store.root))
        locations = [cut.location for cut in cuts]
    else:
        for file in _collections(store.root, store.names):
            files.update(_read_with(file, store.names))
        locations = list(chain.from_iterable(_members(store).by_name.values()))
    files.update(location.file for location in locations)  # these may lie anywhere
    return sorted(filter(Path.is_file, files))


def _members(store: Store) -> Members:
    return _all_members(stamp(store.root), store._replace(key=None, layer=None))


@lru_cache(maxsize=16)
def _all_members(root: Stamp, store: Store) -> Members:
    files = _collections(root.path, store.names)
    stamps = (stamp(path) for file in files for path in _read_with(file, store.names))
    return _members_of(tuple(files), store, tuple(stamps))


@lru_cache(maxsize=16)
def _members_of(files: tuple[Path, ...], store: Store, stamps: tuple[Stamp, ...]) -> Members:
    """Remembered for as long as the files are unchanged, which is all that `stamps` is for."""
    entries: list[tuple[str, Location]] = []
    for file in files:
        with reading(file):
            entries += _entries(file, store)
    return Members(entries)


def _read_with(file: Path, names: Path | None) -> list[Path]:
    """A file about many recordings, and those beside it that say what it holds."""
    if file.suffix.lower() in KALDI:
        return list(filter(Path.is_file, [file, file.with_name(kaldi.FRAME_SHIFT)]))
    return [file] if file.suffix.lower() in CONTAINERS else [file, *lines.companions(file, names)]


def _collections(root: Path, names: Path | None) -> list[Path]:
    """The files that hold many recordings: the root; or a folder's Kaldi files, shards or units."""
    if not root.is_dir():
        return [root]
    if scripts := [root / name for name in KALDI_SCRIPTS if (root / name).is_file()]:
        return scripts[:1]
    files = sorted(root.glob("[!.]*.*"))
    if archives := [file for file in files if file.suffix == ".ark"]:
        return archives
    if shards := [file for file in (*files, *sorted(root.glob("data/*"))) if HUB_SHARD.fullmatch(file.name)]:
        return shards
    dumps = [file for file in files if file.suffix in lines.LENGTHS and file.with_suffix(".npy").is_file()]
    units = [file for file in files if file.suffix in UNIT_FILES]
    if units and not (lines.list_for(units[0], names) or lines.has_several_lines(units[0])):
        units = []  # there is one for each recording
    wholes = lines.wholes(dumps + units)
    return [file for file in wholes if names and lines.part_of(file) == names.stem] or wholes


def _entries(file: Path, store: Store) -> Iterator[tuple[str, Location]]:
    suffix = file.suffix.lower()
    counts = [file.with_suffix(ending) for ending in lines.LENGTHS if file.with_suffix(ending).is_file()]
    if suffix in KALDI:
        yield from kaldi.entries(file)
    elif suffix in CONTAINERS:
        yield from container_entries(file)
    elif suffix in (".npy", *lines.LENGTHS) and counts:
        yield from lines.dump_entries(counts[0], store.names)
    elif suffix in UNIT_FILES or (
        suffix not in (*RECORDS, ".parquet", ".xlsx") and lines.holds_unit_lines(file)
    ):
        yield from lines.unit_entries(file, store.names)
    elif suffix in (*TABLES, *RECORDS):
        for name, stored in read_tables(file, store).items():
            yield name, Location(file, name, partial(_already_read, stored))
    else:
        kinds = ", ".join([*KALDI, *CONTAINERS, *TABLES, *RECORDS])
        raise InputError(
            f"path={store.root} is not a folder, nor lines of units, nor one file of {kinds}. Name one."
        )


def _already_read(stored: Stored, store: Store) -> Stored:
    return stored
