"""Files with a line for each recording: its units, or in fairseq's dumps its number of frames."""

import glob
import itertools
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from featqual import InputError, counted
from featqual.reading import SUFFIXES, TextFile, peek
from featqual_external.precomputed.location import Location
from featqual_external.precomputed.stored import Store, Stored

LENGTHS = (".len", ".lengths")
SHARD = re.compile(r"(.+)_(\d+)_(\d+)")
"""As in `train_0_4`: the part of a corpus, the shard's rank, and the number of shards."""
UNITS = re.compile(r"\d[\d\s,;]*")
FIRST_LINES = 50


def part_of(file: Path) -> str:
    """`train`, for `train.km`, `train.L6.km` and `train_0_4.km`."""
    stem = file.name.partition(".")[0]
    return match[1] if (match := SHARD.fullmatch(stem)) and int(match[2]) < int(match[3]) else stem


def shards_of(file: Path) -> list[Path]:
    """All the shards of which the file is one, in order. Without them all, its numbers may mean anything."""
    stem, _, ending = file.name.partition(".")
    if stem == part_of(file):
        return [file]
    count = int(stem.rpartition("_")[2])
    names = (f"{part_of(file)}_{rank}_{count}.{ending}" for rank in range(count))
    shards = list(itertools.takewhile(Path.is_file, map(file.with_name, names)))
    return shards if len(shards) == count else [file]


def list_for(file: Path, names: Path | None) -> Path | None:
    """The list of recordings that `names` gives for this file, or else the one that lies beside it."""
    if names and not names.is_dir():
        return names
    lists = [(names or file.parent) / f"{stem}.tsv" for stem in (file.stem, part_of(file))]
    return next((path for path in lists if path.is_file() and path != file), None)


def wholes(files: list[Path]) -> list[Path]:
    """One file for each set of shards: the one that they were joined into, or else the first."""
    firsts = set()
    for file in files:
        first, *others = shards_of(file)
        joined = file.with_name(f"{part_of(file)}.{file.name.partition('.')[2]}")
        firsts.add(joined if joined in files and (others or file.stem.endswith("_0_1")) else first)
    return sorted(firsts)


def companions(file: Path, names: Path | None) -> list[Path]:
    """The files that may be read with this one: its other shards, their arrays or counts, and their list."""
    stem = glob.escape(part_of(file))
    found = [*file.parent.glob(f"{stem}.*"), *file.parent.glob(f"{stem}_*_*.*"), list_for(file, names)]
    endings = (".npy", *LENGTHS) if file.suffix in (".npy", *LENGTHS) else (file.suffix,)
    return sorted(path for path in found if path and (path.suffix in endings or path == found[-1]))


def holds_unit_lines(file: Path) -> bool:
    """Whether a file starts with lines of units. Rows of one width between commas or tabs are a table's."""
    lines = list(filter(str.strip, peek(str(file)).split("\n")))[:FIRST_LINES]
    header = lines.pop(0) if len(lines) > 1 and not UNITS.fullmatch(_split(lines[0])[1]) else ""
    names, units = zip(*map(_split, lines), strict=True) if lines else ((), ())
    if not lines or not all(map(UNITS.fullmatch, units[:-1] or units)):
        return False
    if len(set(names)) < len(names) and not all(map(str.isdigit, names)):  # a row for each frame
        return False
    widths = {len(re.findall(r"\d+", text)) for text in units}
    has_table_header = {len(re.split(r"[\s,;|]+", header.strip())) - 1} == widths
    return len(widths) > 1 or (" " in units[0] and not has_table_header)


def has_several_lines(file: Path) -> bool:
    """Whether a file of units has lines of several units, and so is about several recordings."""
    lines = (text for _, text in TextFile(file).lines())
    return len([text for text in itertools.islice(lines, 2) if _split(text)[1]]) == 2


def unit_entries(file: Path, names: Path | None) -> Iterator[tuple[str, Location]]:
    """Each line's units, under the name that starts it or else under the same line of the list."""
    lines = [(shard, line, text) for shard in shards_of(file) for line, text in TextFile(shard).lines()]
    if len(lines) > 1 and not UNITS.fullmatch(_split(lines[0][2])[1] or lines[0][2]):  # a header
        del lines[0]
    halves = [_split(text) for *_, text in lines]
    starts = [start for start, _ in halves]
    listing = list_for(file, names)
    paths = _listed_paths(listing) if listing else []
    has_names = not all(map(str.isdigit, starts)) or starts == [Path(path).stem for path in paths]
    if has_names or (not listing and len(set(starts)) == len(starts)):
        for (name, units), (shard, line, _) in zip(halves, lines, strict=True):
            yield name, Location(shard, name, partial(_units, units, line), line)
        return
    _require_list(listing, file, len(paths), len(lines))
    for path, (shard, line, text) in zip(paths, lines, strict=True):
        yield path, Location(shard, Path(path).name, partial(_units, text, line), line)


def dump_entries(lengths: Path, names: Path | None) -> Iterator[tuple[str, Location]]:
    """Each recording's rows of the `.npy` file that has this file's name."""
    parts = []
    for shard in shards_of(lengths):
        file, array = TextFile(shard), shard.with_suffix(".npy")
        ends = list(itertools.accumulate(round(file.time(text, line)) for line, text in file.lines()))
        rows = len(np.load(array, mmap_mode="r", allow_pickle=False))
        if ends[-1:] != [rows]:
            raise InputError(
                f"{shard} does not add up to the {rows:,} frames of {array.name}. Dump both again."
            )
        parts += [(array, first, end) for first, end in itertools.pairwise([0, *ends])]
    listing = list_for(lengths, names)
    paths = _listed_paths(listing) if listing else []
    _require_list(listing, lengths, len(paths), len(parts))
    for path, (array, first, end) in zip(paths, parts, strict=True):
        yield path, Location(array, Path(path).name, partial(_rows, array, first, end), first)


def _split(line: str) -> tuple[str, str]:
    """A line's name and its units."""
    separator = next((mark for mark in "|\t" if mark in line.strip()), None)
    name, *units = (
        line.strip().split(separator, 1) if separator else re.split(r"[ ,;]+", line.strip(), maxsplit=1)
    )
    return name.strip("\"' ").replace("\\", "/"), "".join(units).strip("[]\"' \t,;")


def _units(text: str, line: int, store: Store) -> Stored:
    if not UNITS.fullmatch(text):
        raise ValueError(f"line {line} holds something other than whole numbers")
    return Stored(np.array(re.findall(r"\d+", text), np.int64))


def _rows(array: Path, first: int, end: int, store: Store) -> Stored:
    return Stored(np.array(np.load(array, mmap_mode="r", allow_pickle=False)[first:end]))


def _listed_paths(listing: Path) -> list[str]:
    """fairseq's first line is the audio's folder, and each later one a path and its number of samples."""
    lines = [text.replace("\\", "/") for _, text in TextFile(listing).lines()]
    paths = [re.sub(r"\t.*|[ ,;]\d+$|[,;]+$", "", text).strip('"') for text in lines]
    has_counts = (
        len(lines) > 1 and re.search(r"[\s,;]\d+$", lines[1]) and not re.search(r"[\t,;]\d+$", lines[0])
    )
    has_suffixes = len(paths) > 1 and paths[1].lower().endswith(SUFFIXES)
    if (has_counts or has_suffixes) and not paths[0].lower().endswith(SUFFIXES):
        return [f"{paths[0].rstrip('/')}/{path.lstrip('/')}" for path in paths[1:]]
    return paths


def _require_list(listing: Path | None, file: Path, listed: int, lines: int) -> None:
    if listing is None:
        raise InputError(
            f"The lines of {file} have no names. Give the list of recordings that they follow, as in "
            f":names=manifests/{part_of(file)}.tsv, or put it beside them."
        )
    if listed != lines:
        raise InputError(
            f"{file} has {counted(lines, 'line')} in all, but {listing} lists "
            f"{counted(listed, 'recording')}. Add any shard that is missing, or give the right list with "
            ":names=FILE."
        )
