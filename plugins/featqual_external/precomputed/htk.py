"""HTK's parameter files."""

import struct

import numpy as np

from featqual import Array

BASE, COMPRESSED, CHECKSUM = 0o77, 0o2000, 0o10000
"""Bits of the parameter kind."""
WAVEFORM, IREFC, DISCRETE = 0, 5, 10
"""The base kinds that are stored as 16-bit integers."""


def read_parameters(data: bytes) -> tuple[Array, float]:
    """The frames, and the seconds between them. The byte order is the one in which the header is true."""
    for order in "><":
        count, period, size, kind = struct.unpack(order + "iihH", data[:12].ljust(12, b"\0"))
        if min(count, period, size) > 0 and len(data) - 12 - count * size in (0, 2 * bool(kind & CHECKSUM)):
            break
    else:
        raise ValueError("it is cut short, or is no HTK parameter file")
    if kind & BASE == WAVEFORM:
        raise ValueError("it holds audio")
    short = kind & COMPRESSED or kind & BASE in (IREFC, DISCRETE)
    values = np.frombuffer(data[12 : 12 + count * size], order + ("i2" if short else "f4")).reshape(count, -1)
    if kind & COMPRESSED:  # the first four frames' bytes hold each column's scale and bias
        scale, bias = values[:4].ravel().view(order + "f4").reshape(2, -1)
        values = (values[4:] + bias) / scale
    elif kind & BASE == IREFC:
        values = values / 32767
    return values, period * 1e-7
