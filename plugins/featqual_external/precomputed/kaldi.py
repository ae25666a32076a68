"""Kaldi's archives of matrices and vectors, and the `.scp` files that point into them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from featqual import Array
from featqual.reading import TextFile

PLAIN = {b"FM": "<f4", b"DM": "<f8", b"FV": "<f4", b"DV": "<f8"}
COMPRESSED = {b"CM": "u1", b"CM2": "<u2", b"CM3": "u1"}
INTEGER = np.dtype([("size", "u1"), ("value", "<i4")])
"""Kaldi writes each integer after its size in bytes."""
SCRIPT_LINE = re.compile(r"(\S+)\s+([^|]+?)(?::(\d+))?(?:\[((?:\d+:\d+|:)(?:,(?:\d+:\d+|:))?)\])?")


def read_entry(archive: Path, offset: int, ranges: str = "") -> Array:
    """The matrix at this byte, or part of it: `ranges` is rows, then columns, as in `0:99,0:12`."""
    with archive.open("rb") as stream:
        stream.seek(offset)
        values = _read(stream)
    bounds = (each.split(":") for each in ranges.split(",") if each)
    return values[tuple(slice(int(first), int(last) + 1) if first else slice(None) for first, last in bounds)]


def archive_entries(archive: Path) -> Iterator[tuple[str, Path, int, str]]:
    """Each key, with the arguments of `read_entry`."""
    with archive.open("rb") as stream:
        while key := _token(stream):
            yield key.decode(), archive, stream.tell(), ""
            _read(stream)


def script_entries(script: Path) -> Iterator[tuple[str, Path, int, str]]:
    """The same for a `.scp` file."""
    file, archives = TextFile(script), dict[str, Path]()
    for number, line in file.lines():
        if not (entry := SCRIPT_LINE.fullmatch(line)):
            raise file.unexpected(number, "KEY FILE:OFFSET (commands are never run)")
        key, name, offset, ranges = entry.groups("")
        if name not in archives:
            archives[name] = _archive(Path(name), script)
        yield key, archives[name], int(offset or 0), ranges


def _archive(name: Path, script: Path) -> Path:
    """Kaldi counts a path from its recipe's folder, which is the working folder or lies above the script."""
    places = [name, *(folder / name for folder in script.parents), script.parent / name.name]
    return next(filter(Path.is_file, places), name).absolute()


def _token(stream: BinaryIO) -> bytes:
    token = b""
    while (byte := stream.read(1)) and not (token and byte.isspace()) and len(token) < 1000:
        token += byte.strip()
    return token


def _take(stream: BinaryIO, dtype: np.dtype | str, *shape: int) -> Array:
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
    if head.endswith(b"\4"):
        return _take(stream, INTEGER, _take(stream, INTEGER, 1)["value"][0], 1)["value"]
    kind = _token(stream)
    if kind in PLAIN:
        shape = _take(stream, INTEGER, 2 if kind.endswith(b"M") else 1)["value"]
        return np.atleast_2d(_take(stream, PLAIN[kind], *shape))
    if kind in COMPRESSED:
        return _read_compressed(stream, kind)
    raise ValueError(f"the entry at byte {start} is not a Kaldi matrix or vector")


def _read_compressed(stream: BinaryIO, kind: bytes) -> Array:
    (least, extent), (rows, columns) = _take(stream, "<f4", 2), _take(stream, "<i4", 2)

    def expanded(codes: Array) -> Array:
        return np.asarray(least + codes * (extent / np.iinfo(codes.dtype).max), np.float32)

    if kind != b"CM":
        return expanded(_take(stream, COMPRESSED[kind], rows, columns))
    # Each column has its own minimum, quartiles and maximum, which stand at these four codes.
    weights = np.array([np.interp(np.arange(256), [0, 64, 192, 255], each) for each in np.eye(4)])
    levels = expanded(_take(stream, "<u2", columns, 4)) @ weights
    return np.take_along_axis(levels.astype(np.float32), _take(stream, "u1", columns, rows), axis=1).T


def _read_text(stream: BinaryIO) -> Array:
    start, lines = stream.tell(), [stream.readline()]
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
