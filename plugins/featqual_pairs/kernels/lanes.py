"""The vectors of this folder's loops, and how those are compiled."""

from typing import cast

import numpy as np

import featqual
from featqual import vectors

LANES = 16
INFINITY, ZERO = np.float32(np.inf), np.float32(0)
FIRST = cast(int, np.int64(0))
"""With a literal 0 for an argument, numba would compile the helper a second time."""
Vector = Pointer = vectors.Vector

compiled = featqual.jit()
helper, pointer = vectors.helper, vectors.pointer
load, store, spread, rows_of, _ = vectors.access(LANES)
