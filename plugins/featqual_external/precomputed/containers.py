"""Files that hold arrays by name: NumPy's, HDF5, PyTorch's, MATLAB's and safetensors. None can run code."""

import io
import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from featqual import InputError, listed
from featqual_external.files import Stamp, stamp
from featqual_external.precomputed.location import Location
from featqual_external.precomputed.stored import Store, Stored, infer_type
from featqual_external.precomputed.times import clock_of, role_and_unit

HDF5 = (".h5", ".hdf5", ".h5f", ".features")
TORCH = (".pt", ".pth")
CONTAINERS = (".npz", *HDF5, *TORCH, ".mat", ".safetensors")
H5FEATURES = (("items", "index", "labels"), ("files", "file_index", "times"))
"""In its versions 1.1 and 1.0: the arrays of names, of each one's last row, and of every row's time."""
TIME_NAMES = ("times", "timestamps")
LAYER = re.compile(r"\D*(\d+)\D*")
"""A name with one number in it, as `layer_3` or `hidden_states.3`."""


def is_layer(name: str, layer: int | None) -> bool:
    """Whether an array of this name is that layer."""
    return bool((match := LAYER.fullmatch(name)) and int(match[1]) == layer)


def read_container(file: Path, member: str, store: Store) -> Stored:
    """The features in a file, or in this member of it."""
    with _opened(file) as root:
        held = root[member] if member else root
        if member and not isinstance(held, Mapping):
            held, store = {"values": held} | _times_beside(root, member), store._replace(key="values")
        stored = _chosen(_by_name(held), file, store) if isinstance(held, Mapping) else Stored(_array(held))
    return stored._replace(values=infer_type(stored.values)) if file.suffix.lower() == ".mat" else stored


def container_entries(file: Path) -> Iterator[tuple[str, Location]]:
    """Each array and each group of arrays in a file about many recordings, by name."""
    with _opened(file) as root:
        names: list[str] = []
        if file.suffix.lower() in HDF5:
            root.visit(names.append)
            groups = [name.rpartition("/")[0] for name in names if name.endswith("index")]
            if entries := [entry for group in groups for entry in _h5features(file, root[group or "/"])]:
                yield from entries
                return
        elif isinstance(root, _Arrays):
            names += [*root, *root.groups]
        else:
            raise InputError(f"{file} holds one array. Name the folder that holds every recording's.")
    for name in dict.fromkeys(names):
        if name.partition("/")[0] not in TIME_NAMES:
            yield name, Location(file, name, partial(read_container, file, name))


def _h5features(file: Path, group: Any) -> Iterator[tuple[str, Location]]:
    def load(path: str, times: str, rows: slice, store: Store) -> Stored:
        with _opened(file) as root:
            values = root[path]["features"][rows]
            return Stored(values, clock_of(root[path][times][rows], len(values)))

    for items, index, times in H5FEATURES:
        if {items, index, times, "features"} <= group.keys():
            ends = (group[index][()] + 1).tolist()
            for name, first, end in zip(group[items].asstr("utf-8")[()], [0, *ends], ends, strict=False):
                member = f"{group.name}/{name}".lstrip("/")
                yield name, Location(file, member, partial(load, group.name, times, slice(first, end)))


def _times_beside(root: Mapping[str, Any], member: str) -> dict[str, Any]:
    """Those of `features/a` may be called `features/a_times`, or `times/a`."""
    inner = member.partition("/")[2] or member
    return {
        name: root[key]
        for name in TIME_NAMES
        for key in (f"{member}_{name}", f"{member}.{name}", f"{name}/{inner}")
        if key in root
    }


def _chosen(held: Mapping[str, Any], file: Path, store: Store) -> Stored:
    """The array that `key` or `layer` names, or else the only one; with any times beside it."""
    time_names = [name for name in held if role_and_unit(name)[0] and name != store.key]
    names = [name for name in held if name not in time_names]
    layers = [] if store.key else [name for name in names if is_layer(name, store.layer)]
    key = store.key or (layers[0] if len(layers) == 1 else _only_array(held, names))
    if key not in names:
        are_layers = len(list(filter(LAYER.fullmatch, names))) > 1
        way_out = "Choose by number, as in :layer=1, or with" if are_layers else "Name one with"
        wanted = f"array called {key}" if store.key or store.layer is None else f"layer {store.layer}"
        raise InputError(
            f"{file} has no {wanted}; it holds {listed(names, 20) or 'nothing else'}. {way_out} :key=NAME."
        )
    if isinstance(chosen := held[key], Mapping):
        stored = _chosen(
            _by_name(chosen), file, store._replace(key=None, layer=None if layers else store.layer)
        )
    else:
        stored = Stored(_array(chosen))
    for name in time_names:
        (role, unit), times = role_and_unit(name), _array(held[name])
        # A single value is no clock, and starts and ends of another number may be those of words.
        if times.size > 1 and (role == "time" or len(times) in stored.values.shape):
            clock = clock_of(times, len(times) if times.shape[1:] == (2,) else len(stored.values), role)
            stored = stored._replace(clock={**stored.clock, **clock}, time_unit=unit or stored.time_unit)
    return stored._replace(is_one_layer=stored.is_one_layer or key in layers)


def _only_array(held: Mapping[str, Any], names: list[str]) -> str:
    """Its name, or else `values`. Single values, such as a rate, may lie beside it."""
    if len(names) > 1 and "values" not in names:
        names = [name for name in names if _size(held[name]) > 1]
    return names[0] if len(names) == 1 else "values"


def _size(held: Any) -> float:
    return math.inf if isinstance(held, Mapping | list | tuple) else math.prod(getattr(held, "shape", ()))


def _array(held: Any) -> Any:
    if hasattr(held, "detach"):  # a tensor, of a type that NumPy may lack
        return (held.float() if held.is_floating_point() else held).detach().numpy()
    if isinstance(held, list | tuple) and held and hasattr(held[0], "shape"):  # a model's hidden states
        return np.stack(list(map(_array, held)))
    array = np.asarray(held)
    # MATLAB writes HDF5 with the axes reversed.
    return array.T if "MATLAB_class" in getattr(held, "attrs", ()) else array


class _Arrays(Mapping[str, Any]):
    """Arrays that are read as they are asked for. As in HDF5, `a/values` and `a/times` are a group `a`."""

    def __init__(self, keys: Mapping[str, Any], read: Callable[[Any], Any]) -> None:
        self._keys, self._read = keys, read
        self.groups: dict[str, dict[str, Any]] = {}
        for name, key in keys.items():
            if "/" in name:
                group, _, last = name.rpartition("/")
                self.groups.setdefault(group, {})[last] = key

    def __getitem__(self, name: str) -> Any:
        return self._read(self._keys[name]) if name in self._keys else _Arrays(self.groups[name], self._read)

    def __contains__(self, name: object) -> bool:
        return name in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def _by_name(held: Any) -> Any:
    """A mapping's arrays under names that are text, whatever its keys are. Anything else stays as it is."""
    return _Arrays({str(key): key for key in held}, held.__getitem__) if isinstance(held, Mapping) else held


def _tensors(file: Path) -> _Arrays:
    from safetensors import safe_open

    opener: Any = safe_open
    opened = opener(file, "numpy")
    keys = opened.keys()
    names = dict(zip(keys, keys, strict=True))
    if any(opened.get_slice(name).get_dtype() == "BF16" for name in names):  # NumPy has no such type
        _require_torch(file)
        opened = opener(file, "pt")
    return _Arrays(names, opened.get_tensor)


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
    if file.suffix.lower() == ".safetensors":
        return _tensors(file)
    if file.suffix.lower() == ".mat":
        from scipy.io import loadmat

        return _by_name({name: array for name, array in loadmat(file).items() if not name.startswith("__")})
    if file.suffix.lower() in TORCH:
        _require_torch(file)
        import torch

        return _by_name(torch.load(file, "cpu", weights_only=True))
    return _by_name(np.load(io.BytesIO(file.read_bytes()), allow_pickle=False))


def _require_torch(file: Path) -> None:
    if not find_spec("torch"):
        raise InputError(f"Reading {file} needs PyTorch. Install it with: pip install torch")
