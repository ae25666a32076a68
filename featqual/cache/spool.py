"""Every instance's frames, in a temporary file once they outgrow a little memory."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise

import numpy as np

from featqual.components.arrays import Array, Sequences, SequenceSource, offsets_of

MEMORY_BYTES = 64 << 20
BATCH_BYTES = 16 << 20
_IN_MEMORY = ContextVar("in_memory", default=False)


@contextmanager
def in_memory() -> Iterator[None]:
    """Spools that are opened within this never go to disk."""
    token = _IN_MEMORY.set(True)
    try:
        yield
    finally:
        _IN_MEMORY.reset(token)


class Spool:
    """An append-only file with no name, so that nothing is left behind however the process ends."""

    def __init__(self) -> None:
        max_size = 0 if _IN_MEMORY.get() else MEMORY_BYTES  # 0 means no limit
        self._file = tempfile.SpooledTemporaryFile(max_size)  # noqa: SIM115 (closed by `close`)
        self._lock = threading.Lock()

    def append(self, values: Array) -> int:
        """Write the array's bytes at the end, and return the position at which they start."""
        with self._lock:
            start = self._file.seek(0, os.SEEK_END)
            try:
                self._file.write(np.ascontiguousarray(values).reshape(-1).data)
                self._file.flush()
            except OSError as error:
                where = tempfile.gettempdir()
                raise OSError(f"Cannot keep features in {where}: {error.strerror}. Set TMPDIR.") from error
        return start

    def read_into(self, start: int, values: Array) -> None:
        """Fill the contiguous array with the bytes from position `start` on."""
        with self._lock:
            self._file.seek(start)
            self._file.readinto(values.reshape(-1).view(np.uint8).data)

    def close(self) -> None:
        """Give back the memory or the disk space."""
        try:
            self._file.close()
        except OSError:  # a full disk fails the last flush too, and `append` has said so
            return


class SpooledSequences:
    """A `SequenceSource` of `count` sequences in a spool. The first to be put fix its width and type."""

    def __init__(self, spool: Spool, count: int) -> None:
        self._spool = spool
        self._starts = np.zeros(count, np.int64)
        self._dtype = np.dtype(np.float32)
        self.lengths = np.zeros(count, np.int64)
        self.width = 0

    @property
    def discrete(self) -> bool:
        """True if the frames are units."""
        return self._dtype.kind == "i"

    def put(self, indices: Array, sequences: Sequences) -> None:
        """Store the sequences at these indices."""
        self.put_runs(indices, sequences.values, sequences.offsets[:-1], sequences.lengths)

    def put_runs(self, indices: Array, values: Array, firsts: Array, lengths: Array) -> None:
        """Store the runs of `values` that `firsts` and `lengths` give. They may overlap, as triphones do."""
        if not self.width:
            self.width = values.shape[1]
            self._dtype = values.dtype
        start = self._spool.append(values.astype(self._dtype, copy=False))
        self._starts[indices] = start + firsts * self._frame_bytes
        self.lengths[indices] = lengths

    def take(self, indices: Array) -> Sequences:
        """The sequences at these indices, read into memory."""
        starts = self._starts[indices]
        lengths = self.lengths[indices]
        offsets = offsets_of(lengths)
        values = np.empty((offsets[-1], self.width), self._dtype)
        if len(indices):
            # Sequences that lie end to end in the spool are read in one call.
            ends = starts + lengths * self._frame_bytes
            jumps = np.flatnonzero(starts[1:] != ends[:-1]) + 1
            for first, last in pairwise([0, *jumps.tolist(), len(indices)]):
                self._spool.read_into(int(starts[first]), values[offsets[first] : offsets[last]])
        return Sequences(values, offsets)

    def rewrite(self, change: Callable[[Array, Sequences], Sequences]) -> None:
        """Replace every sequence by what `change` makes of a batch's indices and sequences."""
        for indices in batches(self, np.arange(len(self.lengths))):
            self.put(indices, change(indices, self.take(indices)))

    @property
    def _frame_bytes(self) -> int:
        return self.width * self._dtype.itemsize


def batches(source: SequenceSource, indices: Array, most: int = 2048) -> Iterator[Array]:
    """The indices in batches of about `BATCH_BYTES` of frames, and of about `most` sequences at most."""
    sizes = np.maximum(source.lengths[indices] * source.width * 4, BATCH_BYTES // most)  # 4 bytes a value
    batch_numbers = offsets_of(sizes)[:-1] // BATCH_BYTES
    yield from np.split(indices, np.flatnonzero(np.diff(batch_numbers)) + 1)
