"""HTK's parameter files."""

import struct

import numpy as np

from featqual import Array

HEADER_SIZE = 12

# Bits of the parameter kind.
BASE = 0o77
COMPRESSED = 0o2000
CHECKSUM = 0o10000

# The base kinds that are stored as 16-bit integers.
WAVEFORM = 0
IREFC = 5
DISCRETE = 10


def read_parameters(data: bytes) -> tuple[Array, float]:
    """A file's (frames, dimensions), and the seconds between frames."""
    header, body = data[:HEADER_SIZE].ljust(HEADER_SIZE, b"\0"), data[HEADER_SIZE:]
    for order in "><":  # the byte order is the one in which the header fits the body
        count, period, size, kind = struct.unpack(order + "iihH", header)
        checksum_size = 2 if kind & CHECKSUM else 0
        if min(count, period, size) > 0 and len(body) - count * size in (0, checksum_size):
            break
    else:
        raise ValueError("it is cut short, or is no HTK parameter file")
    if kind & BASE == WAVEFORM:
        raise ValueError("it holds audio")
    dtype = "i2" if kind & COMPRESSED or (kind & BASE) in (IREFC, DISCRETE) else "f4"
    values = np.frombuffer(body[: count * size], order + dtype).reshape(count, -1)
    if kind & COMPRESSED:  # the first four frames' bytes hold each column's scale and bias
        scale, bias = values[:4].ravel().view(order + "f4").reshape(2, -1)
        values = (values[4:] + bias) / scale
    elif kind & BASE == IREFC:
        values = values / 32767
    return values, period * 1e-7
