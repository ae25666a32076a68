"""Writes reports and figures, and never over an experiment or its input."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import h5py

from featqual.cache.atomic import check_destination, write_atomically
from featqual.components.errors import InputError
from featqual.corpus.find.catalogue import PATH_OPTIONS
from featqual.report.report import Report

_ENDINGS = {"json": "json", "csv": "csv", "md": "markdown", "tex": "latex", "html": "html", "htm": "html"}
_INPUT_OPTIONS = ("corpus", "plugins", *PATH_OPTIONS)


def format_of(path: Path) -> str:
    """The format that a file's ending stands for."""
    return _ENDINGS.get(path.suffix[1:].lower(), "table")


def check_file(path: Path, *, force: bool) -> None:
    """Refuse a path that a report may not be written to. Even `force` replaces no experiment."""
    check_destination(path, force=True)
    if path.is_file() and h5py.is_hdf5(path):
        raise InputError(f"{path} is an HDF5 file, which a report never replaces. Choose another --out.")
    if path.suffix.lower() == ".h5":
        raise InputError(
            f"{path} would pass for an experiment file. Give --out another ending, such as .html."
        )
    if path.exists() and not force:
        raise InputError(f"{path} exists. Write somewhere else, or replace it with --force.")


def refuse_inputs(path: Path, reports: Sequence[Report]) -> None:
    """Refuse a file that one of the runs read, such as its manifest, even with `force`."""
    if not path.is_file():
        return
    for report in reports:
        options = report.record.provenance.options
        inputs: list[object] = [file.path for file in report.record.recordings.values()]
        for name in _INPUT_OPTIONS:
            value = options.get(name)
            inputs += value if isinstance(value, list) else [value]
        if any(isinstance(name, str) and os.path.isfile(name) and path.samefile(name) for name in inputs):
            raise InputError(f"The run read {path}, so its report never replaces it. Choose another --out.")


def figure_files(reports: Sequence[Report], folder: Path, format: str) -> dict[Path, Iterable[bytes]]:
    """Each figure's path in `folder`, with its bytes. Nothing is written yet."""
    from featqual.report.figures import pictures_by_file_name

    try:
        check_destination(folder / "figure", force=True)
    except InputError as error:
        raise InputError(
            f"Cannot save figures in {folder}. Give --figures a folder that you can write in."
        ) from error
    pictures = pictures_by_file_name(reports, format)
    if any(picture.lacks_glyphs for picture in pictures.values()):
        advice = "With --figure-format svg they stay text."
        print(f"Note: the figures' font lacks some of the labels' characters. {advice}", file=sys.stderr)
    return {folder / name: [picture.data] for name, picture in pictures.items()}


def write_all(contents: dict[Path, Iterable[bytes]], *, force: bool) -> None:
    """Write each file, or none if any would be refused."""
    for path in contents:
        check_file(path, force=force)
    for path, data in contents.items():
        write_atomically(path, data, force=force)
