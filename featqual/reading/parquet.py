"""Parquet files, among them the Hugging Face data sets that hold each clip's audio in a cell."""

import json
import mmap
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from featqual.components.errors import InputError
from featqual.components.wording import shortened
from featqual.reading.audio import SIGNATURES

FILE = "featqual_file"
"""The key in a DataFrame's `attrs` for the file or folder that it was read from."""
ROWS_PER_BATCH = 64


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError, ValueError, LookupError) as error:
        problem = shortened(str(error).partition("\n")[0].rstrip("."), 200)
        raise InputError(f"Cannot read {path} ({problem}). Download or export it again.") from error


def column_names(path: str) -> list[str]:
    """From the file's footer alone."""
    with _opened(path) as file:
        return list(file.schema_arrow.names)


def audio_column(path: str) -> str | None:
    """The first column that holds audio: a file's bytes, bare or beside its path, or an array of samples."""
    import pyarrow as pa

    with _opened(path) as file:
        for field in file.schema_arrow:
            parts = _parts(field)
            if {"array", "sampling_rate"} <= parts:
                return str(field.name)
            if "bytes" in parts or field.type in (pa.binary(), pa.large_binary()):
                for batch in file.iter_batches(1, columns=[field.name]):
                    cell = batch[0][0].as_py()
                    data = cell["bytes"] if isinstance(cell, dict) else cell
                    if (parts and data is None) or SIGNATURES.match(data or b""):
                        return str(field.name)
                    break
    return None


def _parts(field: Any) -> set[str]:
    return {field.type.field(place).name for place in range(field.type.num_fields)}


def read_parquet(path: str) -> Any:
    """A DataFrame with the names of Hugging Face's numbered classes, and of any audio only its paths."""
    audio = audio_column(path)
    with _opened(path) as file:
        schema = file.schema_arrow
        frame = file.read([name for name in schema.names if name != audio]).to_pandas()
        if audio and "path" in _parts(schema.field(audio)):
            frame[audio] = file.read([f"{audio}.path"]).flatten()[0].to_pylist()
        described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
        for name, feature in described.get("info", {}).get("features", {}).items():
            if name in frame and isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
                frame[name] = frame[name].map(dict(enumerate(feature["names"])))  # -1 is no label
    return frame


def audio_cells(paths: Sequence[str], column: str) -> Any:
    """That column of all the files, as an Arrow array.

    Parquet can only be read a group of rows at a time. So the cells are copied to a temporary file, from
    which any one can be read, and which takes no memory.
    """
    import pyarrow as pa

    with tempfile.TemporaryFile(prefix="featqual-") as spool:
        with _opened(paths[0]) as file:
            schema = pa.schema([file.schema_arrow.field(column)])
        with pa.ipc.new_stream(spool, schema) as writer:
            for batch in _batches(paths, schema):
                writer.write(batch)
        spool.flush()
        mapped = mmap.mmap(spool.fileno(), 0, access=mmap.ACCESS_READ)
    return pa.ipc.open_stream(pa.py_buffer(mapped)).read_all()[column]


def _batches(paths: Sequence[str], schema: Any) -> Iterator[Any]:
    for path in paths:
        with _opened(path) as file:
            for batch in file.iter_batches(ROWS_PER_BATCH, columns=schema.names):
                yield batch.cast(schema)
