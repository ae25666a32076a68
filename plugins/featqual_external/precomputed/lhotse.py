"""The features that lhotse's cuts point to."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from featqual import Array
from featqual.reading import TextFile, peek
from featqual_external.precomputed.location import Location
from featqual_external.precomputed.stored import Store, Stored

MANIFESTS = (".jsonl", ".json", ".jsonl.gz", ".json.gz")
MOST_PEEKS = 50


class Cut(NamedTuple):
    """Stored features of a stretch of a recording, in seconds."""

    location: Location
    recording: str
    """lhotse's name for it."""
    audio: str
    channel: int
    """In that file, counted from 1; 0 if it has only one."""
    start: float
    end: float


def cuts_files(path: Path) -> list[Path]:
    """The file, or those at the top of the folder, that hold cuts."""
    files = sorted(path.glob("[!.]*.json*"))[:MOST_PEEKS] if path.is_dir() else [path]
    return [file for file in files if file.name.endswith(MANIFESTS) and '"supervisions"' in peek(str(file))]


def stored_cuts(manifest: Path, below: Path | None) -> Iterator[Cut]:
    """Each cut with features; with `below`, only if they are in that folder or file."""
    storages: dict[str, Path | None] = {}
    for _, value in TextFile(manifest).records():
        for cut in value if isinstance(value, list) else [value]:
            if not (features := cut.get("features")):
                continue
            kind, written, key = (features[f"storage_{name}"] for name in ("type", "path", "key"))
            is_folder = kind.endswith("_files")
            if written not in storages:
                storages[written] = _storage(Path(written), key if is_folder else "", manifest, below)
            if storage := storages[written]:
                file = storage / key if is_folder else storage
                load = partial(_load, kind, file, key, float(features["frame_shift"]))
                location = Location(file, "" if is_folder else cut["id"], load, key)
                start = float(features["start"])
                yield Cut(location, *_recording(cut), start, start + float(features["duration"]))


def _storage(written: Path, key: str, manifest: Path, below: Path | None) -> Path | None:
    """lhotse counts a path from its recipe's folder. The features may have moved since."""
    places = [written, *(folder / written for folder in manifest.absolute().parents)]
    if below:
        places = [place for place in places if place.resolve().is_relative_to(below.resolve())]
        places += (
            [below / written.name, below] if key or below.name == written.name else [below / written.name]
        )
    else:
        places.append(manifest.parent / written.name)
    return next((place.absolute() for place in places if (place / key).is_file()), None if below else written)


def _recording(cut: dict[str, Any]) -> tuple[str, str, int]:
    recording = cut.get("recording") or {"id": cut["features"]["recording_id"], "sources": []}
    channel = cut.get("channel", 0)
    for source in recording["sources"]:
        if channel in source["channels"]:
            number = source["channels"].index(channel) + 1 if len(source["channels"]) > 1 else 0
            return recording["id"], source["source"], number
    return recording["id"], "", 0


def _load(kind: str, file: Path, key: str, hop: float, store: Store) -> Stored:
    return Stored(_matrix(kind, file, key), hop=hop)


def _matrix(kind: str, file: Path, key: str) -> Array:
    import h5py
    import lilcom

    if kind == "numpy_files":
        return np.asarray(np.load(file, allow_pickle=False))
    if kind == "lilcom_files":
        chunks = [file.read_bytes()]
    elif kind == "lilcom_chunky":  # the key is the first chunk's place, and then each one's size
        first, *sizes = map(int, key.split(","))
        with file.open("rb") as stream:
            stream.seek(first)
            chunks = list(map(stream.read, sizes))
    elif kind in ("numpy_hdf5", "lilcom_hdf5", "chunked_lilcom_hdf5"):
        with h5py.File(file, "r", locking=False) as root:
            held = root[key][()]
        if kind == "numpy_hdf5":
            return np.asarray(held)
        chunks = [chunk.tobytes() for chunk in (held if kind.startswith("chunked") else [held])]
    else:
        raise ValueError(f"lhotse's storage type {kind} is not read")
    return np.concatenate(list(map(lilcom.decompress, chunks)))
