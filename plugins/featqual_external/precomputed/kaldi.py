"""Kaldi's archives of matrices and vectors, and the `.scp` files that point into them."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from featqual import Array
from featqual.reading import TextFile
from featqual_external.precomputed.location import Location
from featqual_external.precomputed.stored import Store, Stored

USUAL_HOP = 0.01
FRAME_SHIFT = "frame_shift"
UNCOMPRESSED = {b"FM": "<f4", b"DM": "<f8", b"FV": "<f4", b"DV": "<f8"}
COMPRESSED = {b"CM": "u1", b"CM2": "<u2", b"CM3": "u1"}
INTEGER = np.dtype([("size", "u1"), ("value", "<i4")])
"""Kaldi writes each integer after its size in bytes."""
LONGEST_TOKEN = 1000
SCRIPT_LINE = re.compile(r"(\S+)\s+([^|]+?)(?::(\d+))?(?:\[((?:\d+:\d+|:)(?:,(?:\d+:\d+|:))?)\])?")


def entries(file: Path) -> Iterator[tuple[str, Location]]:
    """Each key in an archive or a `.scp` file. A data folder says its hop in the file `frame_shift`."""
    shift = file.with_name(FRAME_SHIFT)
    hop = _frame_shift(shift) if shift.is_file() else None
    listing = _script_entries if file.suffix.lower() == ".scp" else _archive_entries
    for key, archive, offset, ranges in listing(file):
        yield key, Location(archive, key, partial(_stored, archive, offset, ranges, hop), (offset, ranges))


def _frame_shift(path: Path) -> float:
    file = TextFile(path)
    if not (seconds := file.time(file.text.strip(), 1)) > 0:
        raise file.unexpected(1, "the seconds between frames")
    return seconds


def _stored(archive: Path, offset: int, ranges: str, hop: float | None, store: Store) -> Stored:
    """The matrix at this byte, or part of it: `ranges` is rows, then columns, as in `0:99,0:12`."""
    with archive.open("rb") as stream:
        stream.seek(offset)
        values = _read(stream)
    slices = []
    for axis_range in filter(None, ranges.split(",")):
        first, last = axis_range.split(":")
        slices.append(slice(int(first), int(last) + 1) if first else slice(None))
    return Stored(values[tuple(slices)], hop=hop, usual_hop=USUAL_HOP)


def _archive_entries(archive: Path) -> Iterator[tuple[str, Path, int, str]]:
    """Each key in an archive, with the file, offset and ranges of its matrix."""
    with archive.open("rb") as stream:
        while key := _token(stream):
            yield key.decode(), archive, stream.tell(), ""
            _read(stream)


def _script_entries(script: Path) -> Iterator[tuple[str, Path, int, str]]:
    """Each key in a `.scp` file, with the file, offset and ranges of its matrix."""
    file = TextFile(script)
    archives: dict[str, Path] = {}
    for number, line in file.lines():
        entry = SCRIPT_LINE.fullmatch(line)
        if not entry:
            raise file.unexpected(number, "KEY FILE:OFFSET (commands are never run)")
        key, name, offset, ranges = entry.groups("")
        if name not in archives:
            archives[name] = _find_archive(Path(name), script)
        yield key, archives[name], int(offset or 0), ranges


def _find_archive(name: Path, script: Path) -> Path:
    """Kaldi counts a path from its recipe's folder, which is the working folder or lies above the script."""
    places = [name, *(folder / name for folder in script.parents), script.parent / name.name]
    return next(filter(Path.is_file, places), name).absolute()


def _token(stream: BinaryIO) -> bytes:
    """The next word, and the space after it is read too. Empty at the end of the file."""
    token = b""
    while byte := stream.read(1):
        if (token and byte.isspace()) or len(token) >= LONGEST_TOKEN:
            break
        token += byte.strip()
    return token


def _read_array(stream: BinaryIO, dtype: np.dtype | str, *shape: int) -> Array:
    size = np.dtype(dtype).itemsize * int(np.prod(shape, dtype=np.int64))
    if min(shape) < 0 or not 0 <= size <= os.fstat(stream.fileno()).st_size - stream.tell():
        raise ValueError(f"it is cut short or damaged near byte {stream.tell()}")
    return np.frombuffer(stream.read(size), dtype).reshape(shape)


def _read(stream: BinaryIO) -> Array:
    """A vector of floats comes as one row, and one of integers (an alignment, units) as one column."""
    start = stream.tell()
    head = stream.read(3)
    if not head.startswith(b"\0B"):
        stream.seek(start)
        return _read_text(stream)
    stream.seek(start + 2)
    if head.endswith(b"\4"):  # a vector of integers has no kind, and starts with its length
        (length,) = _read_array(stream, INTEGER, 1)["value"]
        return _read_array(stream, INTEGER, length, 1)["value"]
    kind = _token(stream)
    if kind in UNCOMPRESSED:
        shape = _read_array(stream, INTEGER, 2 if kind.endswith(b"M") else 1)["value"]
        return np.atleast_2d(_read_array(stream, UNCOMPRESSED[kind], *shape))
    if kind in COMPRESSED:
        return _read_compressed(stream, kind)
    raise ValueError(f"the entry at byte {start} is not a Kaldi matrix or vector")


def _read_compressed(stream: BinaryIO, kind: bytes) -> Array:
    least, extent = _read_array(stream, "<f4", 2)
    rows, columns = _read_array(stream, "<i4", 2)

    def expanded(codes: Array) -> Array:
        return np.asarray(least + codes * (extent / np.iinfo(codes.dtype).max), np.float32)

    if kind != b"CM":
        return expanded(_read_array(stream, COMPRESSED[kind], rows, columns))
    # Each column has its own minimum, quartiles and maximum, which stand at these four codes.
    weights = np.array([np.interp(np.arange(256), [0, 64, 192, 255], point) for point in np.eye(4)])
    levels = expanded(_read_array(stream, "<u2", columns, 4)) @ weights
    codes = _read_array(stream, "u1", columns, rows)
    return np.take_along_axis(levels.astype(np.float32), codes, axis=1).T


def _read_text(stream: BinaryIO) -> Array:
    start = stream.tell()
    lines = [stream.readline()]
    if re.fullmatch(rb"[-\d\s]*\n", lines[0]):
        return np.array(lines[0].split(), np.int64)[:, None]
    if not lines[0].lstrip().startswith(b"["):
        raise ValueError(f"the entry at byte {start} is not a Kaldi matrix (pickles are never loaded)")
    while b"]" not in lines[-1]:
        lines.append(stream.readline())
        if not lines[-1]:
            raise ValueError("a matrix has no closing ]")
    rows = (line.translate(None, b"[]").split() for line in lines)
    return np.array([row for row in rows if row], np.float64)
