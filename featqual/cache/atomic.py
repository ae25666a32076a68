"""Writes files so that each is whole or absent, whenever the process dies."""

import os
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path

from featqual.components.errors import InputError

PARTIAL_SUFFIX = ".partial"


def check_destination(path: Path, *, force: bool) -> None:
    """Refuse, before any work, a path that `write_atomically` could not write. Creates nothing."""
    try:
        is_folder = path.is_dir()
        exists = path.exists()
        folder = next(parent for parent in path.absolute().parents if parent.exists())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another --out.") from error
    if is_folder:
        raise InputError(f"{path} is a folder. Give --out the name of a file.")
    if exists and not force:
        raise InputError(f"{path} exists. Choose another --out, or replace it with --force.")
    if exists and not path.is_file():
        raise InputError(f"{path} is not a regular file. Choose another --out.")
    probe = _partial_in(folder)
    try:
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Choose another --out.") from error


def check_folder(folder: Path) -> None:
    """Refuse a file where a folder is to be written in."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")


def refuse_shared_paths(paths: Mapping[str, Path]) -> None:
    """Refuse two names that would be written to one path."""
    names_by_path: dict[Path, str] = {}
    for name, path in paths.items():
        if names_by_path.setdefault(path, name) != name:
            raise InputError(f"{names_by_path[path]} and {name} would both be written to {path}. Rename one.")


def write_atomically(
    path: Path, data: bytes | memoryview | Iterable[bytes], *, force: bool, durable: bool = True
) -> None:
    """Write under a temporary name, then rename. Without `force`, an existing file is FileExistsError.

    `durable` waits for the disk, which a file that carries its own checksum can do without.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = _partial_in(path.parent)
    try:
        with partial.open("xb") as file:
            file.writelines([data] if isinstance(data, bytes | memoryview) else data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if force:
            partial.replace(path)
        else:
            _rename_unless_taken(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _partial_in(folder: Path) -> Path:
    return folder / f".featqual-{secrets.token_hex(8)}{PARTIAL_SUFFIX}"


def _rename_unless_taken(partial: Path, path: Path) -> None:
    try:
        os.link(partial, path)  # fails if the name was taken meanwhile, where a rename would overwrite
    except OSError:
        if path.exists():
            raise FileExistsError(path) from None
        partial.rename(path)  # this file system has no hard links
