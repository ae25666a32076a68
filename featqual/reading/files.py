"""Finding files, and naming them. Paths stay strings, which are several times faster to take apart."""

import errno
import os
import unicodedata
from pathlib import Path

from featqual.components.errors import InputError

DIRECTION_MARKS = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
INVISIBLE = str.maketrans("\xa0\u2007\u2009\u202f", "    ", "\xad\u200b\u2060\ufeff" + DIRECTION_MARKS)
"""Makes no-break and thin spaces plain, and removes characters that only guide the layout."""


def walk(folder: Path) -> list[str]:
    """The absolute path of every file below a folder, sorted, without hidden files and archive debris.

    Links are followed, but no folder is entered twice. These are strings, since a `Path` costs more to
    make than a file does to list.
    """
    top = folder.resolve()
    seen = {_identity(above) for above in top.parents}
    files: list[str] = []
    pending = [absolute(folder)]
    linked: list[str] = []
    while pending or linked:
        current = (pending or linked).pop()  # links come last, so that a folder keeps its real name
        try:
            identity = _identity(current)
            if identity in seen:
                continue
            seen.add(identity)
            with os.scandir(current) as listing:
                entries = [entry for entry in listing if entry.name[0] != "." and entry.name != "__MACOSX"]
        except OSError as error:
            if os.path.basename(current) == "lost+found":
                continue
            raise InputError(f"Cannot list {current}: {error.strerror}. Check its permissions.") from error
        for entry in sorted(entries, key=lambda entry: entry.name, reverse=True):
            try:
                if entry.is_dir() and entry.is_symlink():
                    linked.append(entry.path)
                elif entry.is_dir():
                    pending.append(entry.path)
                elif entry.is_file() or not os.path.exists(entry.path):  # a dead link is a missing file
                    files.append(entry.path)
            except OSError as error:
                if error.errno != errno.ELOOP:
                    files.append(entry.path)
    return sorted(files)


def _identity(folder: str | Path) -> tuple[int, int]:
    status = os.stat(folder)
    return status.st_dev, status.st_ino


def absolute(path: str | Path) -> str:
    """The absolute path, with links left as they are, since its names may carry labels and speakers."""
    return os.path.abspath(path)


def suffix(path: str) -> str:
    """A file's extension, in lower case and with its dot; empty if it has none."""
    name = path[path.rfind(os.sep) + 1 :]
    return name[name.rfind(".") :].lower() if "." in name else ""


def stem(path: str) -> str:
    """A file's name, without its folders and its extension."""
    name = path[path.rfind(os.sep) + 1 :]
    return canonical(name.rpartition(".")[0] or name)


def below(path: str, folder: str) -> str:
    """The part of a path that is below a folder, with `/`; all of it if it is not below."""
    return canonical(path.removeprefix(folder.rstrip(os.sep) + os.sep).replace(os.sep, "/"))


def folders_of(path: str, top: str) -> list[str]:
    """The folders between `top` and a file."""
    return below(path, top).split("/")[:-1]


def canonical(text: str) -> str:
    """The text in one Unicode form (NFC), with escapes for any character that UTF-8 cannot encode."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text).encode(errors="backslashreplace").decode()


def tidy(text: str) -> str:
    """A label or name as it is compared: canonical, stripped, and without invisible pasted characters."""
    return (text if text.isascii() else canonical(text.translate(INVISIBLE))).strip()
