"""TextGrids that Praat saved as binary files."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

OPENING = b"ooBinaryFile\x08TextGrid"
TIMES_PER_ENTRY = {"IntervalTier": 2, "TextTier": 1}
WIDE = 0xFFFF
"""In place of a text's length: the length follows, and the text is UTF-16."""


def is_binary(path: str) -> bool:
    """False too for a file that cannot be read."""
    with suppress(OSError), open(path, "rb") as file:
        return file.read(len(OPENING)) == OPENING
    return False


def text_values(path: str) -> Iterator[str]:
    """The numbers and the quoted texts that the same TextGrid has as a text file, from its count of tiers."""
    stream = io.BytesIO(Path(path).read_bytes().removeprefix(OPENING))
    *_, tiers = _unpack(stream, ">dd?i")
    yield str(tiers)
    for _ in range(tiers):
        kind = stream.read(*_unpack(stream, ">B")).decode()
        yield from (f'"{kind}"', _quoted_text(stream))
        *span, count = _unpack(stream, ">ddi")
        yield from map(str, (*span, count))
        for _ in range(count):
            yield from map(str, _unpack(stream, f">{TIMES_PER_ENTRY[kind]}d"))
            yield _quoted_text(stream)


def _unpack(stream: BinaryIO, form: str) -> tuple[Any, ...]:
    return struct.unpack(form, stream.read(struct.calcsize(form)))


def _quoted_text(stream: BinaryIO) -> str:
    (length,) = _unpack(stream, ">H")
    if length != WIDE:
        text: str = _unpack(stream, f"{length}s")[0].decode()
    else:
        data = b""
        for _ in range(*_unpack(stream, ">H")):  # characters, of which some take two units
            data += _unpack(stream, "2s")[0]
            if 0xD8 <= data[-2] <= 0xDB:
                data += stream.read(2)
        text = data.decode("utf-16-be")
    return '"' + text.replace('"', '""') + '"'
