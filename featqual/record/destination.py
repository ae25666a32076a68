"""Where an experiment may be written."""

from pathlib import Path

import h5py

from featqual.cache.atomic import check_destination
from featqual.components.errors import InputError


def check_experiment_destination(path: Path, *, force: bool) -> None:
    """Refuse a path that cannot be written. Even `force` replaces only an experiment or an empty file."""
    check_destination(path, force=True)
    if path.is_file() and path.stat().st_size and not _is_experiment(path):
        raise InputError(
            f"{path} exists and is not an experiment file, so a run never replaces it. Choose another --out."
        )
    check_destination(path, force=force)


def _is_experiment(path: Path) -> bool:
    try:
        with h5py.File(path, "r", locking=False) as file:
            return str(file.attrs.get("format")) == "featqual"
    except OSError:
        return False
