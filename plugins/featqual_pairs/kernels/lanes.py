"""The vectors of this folder's loops, and how those are compiled. None allocates or counts references."""

import numpy as np

import featqual
from featqual import vectors

LANES = 16
INFINITY, ZERO = np.float32(np.inf), np.float32(0)
Vector = Pointer = vectors.Vector

compiled = featqual.jit(_nrt=False, no_cfunc_wrapper=True)
helper, pointer = vectors.helper, vectors.pointer
load, store, spread, rows_of, _ = vectors.access(LANES)
