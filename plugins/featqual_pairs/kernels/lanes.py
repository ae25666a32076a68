"""The vectors that this folder's loops use. See `featqual.vectors`."""

from typing import cast

import numpy as np

from featqual import vectors

LANES = 16
INFINITY = np.float32(np.inf)
ZERO = np.float32(0)
INDEX_ZERO = cast(int, np.int64(0))
"""With a literal 0 for an argument, numba would compile a helper a second time."""

Vector = vectors.Vector
Pointer = vectors.Vector

helper = vectors.helper
pointer = vectors.pointer
load, store, spread, rows_of, _ = vectors.access(LANES)
