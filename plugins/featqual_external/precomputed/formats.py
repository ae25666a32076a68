"""Reading each kind of file that features are stored in. None of them can run code."""

import io
import math
import pickle
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from featqual import InputError, listed
from featqual_external.files import Stamp, stamp
from featqual_external.precomputed.htk import read_parameters
from featqual_external.precomputed.tables import TABLES, Stored, infer_type, read_table

HDF5 = (".h5", ".hdf5")
TORCH = (".pt", ".pth")
HTK = (".htk", ".mfc", ".mfcc", ".plp", ".fbk", ".fbank", ".fea", ".feat")
CONTAINERS = (".npz", *HDF5, *TORCH, ".mat")
"""Kinds of file that hold arrays by name."""
BINARY = (".npz", ".npy", *HDF5, ".ark", *TORCH, ".mat", *HTK)


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Turns a failure in the block into an `InputError` that names the file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each format's library raises its own
        # The libraries' own messages advise unpickling.
        reason = str(error).rstrip(".")
        if isinstance(error, pickle.UnpicklingError) or "pickle" in reason or "objects" in reason:
            reason = "it is damaged, or needs unpickling, which can run code"
        raise InputError(f"Cannot read {file}: {reason}. Save plain arrays of numbers instead.") from error


def read(file: Path, member: str | None, key: str | None) -> Stored:
    """The features in a file, or in this member of a container. `key` chooses among several arrays."""
    suffix = file.suffix.lower()
    if suffix in TABLES:
        return read_table(file)
    if suffix in HTK:
        values, hop = read_parameters(file.read_bytes())
        return Stored(values, hop=hop)
    if suffix == ".npy":
        return Stored(np.load(file, allow_pickle=False))
    with _opened(file) as root:
        stored = root if member is None else root[member]
        times = None
        if isinstance(stored, Mapping):
            names = [name for name in stored if name != "times"]
            key = key or _only_array(stored, names) or "values"
            if key not in names:
                held = listed(map(str, names), 20) or "nothing else"
                raise InputError(
                    f"{file} has no array called {key}; it holds {held}. Name one with :key=NAME."
                )
            stored, times = stored[key], stored.get("times")
        values = _array(stored)
        if times is not None:
            times = _array(times).ravel()
        return Stored(infer_type(values) if suffix == ".mat" else values, times)


def member_names(file: Path) -> list[str]:
    """The name of each array in a container; of HDF5, the path of each group too."""
    with _opened(file) as root:
        names: list[str] = []
        if file.suffix.lower() in HDF5:
            root.visit(names.append)
        elif isinstance(root, Mapping):
            names += root
        else:
            raise InputError(f"{file} holds one array. Name the folder that holds every recording's.")
        return names


def _only_array(stored: Mapping[str, Any], names: list[str]) -> str | None:
    """The name of the only array, if there is one. Single values, such as a rate, may lie beside it."""
    if len(names) > 1 and "values" not in names:
        names = [name for name in names if math.prod(getattr(stored[name], "shape", ())) > 1]
    return names[0] if len(names) == 1 else None


def _array(stored: Any) -> Any:
    if hasattr(stored, "detach"):  # a tensor, of a type that NumPy may lack
        return (stored.float() if stored.is_floating_point() else stored).detach().numpy()
    array = np.asarray(stored)
    # MATLAB writes HDF5 with the axes reversed.
    return array.T if "MATLAB_class" in getattr(stored, "attrs", ()) else array


@contextmanager
def _opened(file: Path) -> Iterator[Any]:
    """A container's arrays by name, or its one tensor."""
    import h5py

    if file.suffix.lower() in HDF5 or (file.suffix.lower() == ".mat" and h5py.is_hdf5(file)):  # -v7.3
        with h5py.File(file, "r", locking=False) as root:
            yield root
    else:
        yield _load(stamp(file))


@lru_cache(maxsize=2)
def _load(stamped: Stamp) -> Any:
    """Remembered, since one file may hold every recording."""
    file = stamped.path
    if file.suffix.lower() == ".mat":
        from scipy.io import loadmat

        return {name: array for name, array in loadmat(file).items() if not name.startswith("__")}
    if file.suffix.lower() in TORCH:
        if not find_spec("torch"):
            raise InputError(f"Reading {file} needs PyTorch. Install it with: pip install 'featqual[ssl]'")
        import torch

        return torch.load(file, "cpu", weights_only=True)
    return np.load(io.BytesIO(file.read_bytes()), allow_pickle=False)
