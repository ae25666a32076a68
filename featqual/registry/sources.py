"""Fingerprints of the code behind a component, since people edit a plugin and run again."""

import hashlib
import os
import re
import sys
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path

from featqual.registry.discovery import installed_modules
from featqual.registry.files import MODULE_PREFIX
from featqual.version import IMPORTED_AT, __version__

MOST_PACKAGE_BYTES = 256 << 20
# Unlike a walk over a module's globals, this also sees the imports inside functions.
IMPORT = re.compile(rb"(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import|import[ \t]+([\w., \t]+))", re.M)


class UnknownSourceError(Exception):
    """The code that is running cannot be read off the disk."""


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def package_digest(name: str) -> str:
    """A hash of a top-level module's Python files as they are on disk, to compare two machines by."""
    try:
        return hashlib.sha256(
            ascii([file_digest(path) for path in _files(name) if path.suffix == ".py"]).encode()
        ).hexdigest()
    except (UnknownSourceError, OSError):
        return ""


class Sources:
    """Hashes a plugin's whole package and the local modules that it imports.

    An installed library that it imports counts by when it was installed.
    """

    def __init__(self) -> None:
        self._packages: dict[str, tuple[str, set[str]]] = {}

    def of_core(self) -> str | None:
        try:
            return " ".join([__version__, self._package("featqual")[0], _stamp("numpy"), _stamp("numba")])
        except (UnknownSourceError, OSError):
            return None

    def of_class(self, component: type) -> str | None:
        if "<locals>" in component.__qualname__:  # it may close over anything
            return None
        own = {base.__module__.partition(".")[0] for base in component.__mro__}
        marks: dict[str, str] = {}
        waiting = set(own)
        try:
            while waiting := waiting - marks.keys() - sys.stdlib_module_names - {"featqual"}:
                name = waiting.pop()
                if name in own or _is_local(_spec(name)):
                    marks[name], imported = self._package(name)
                    waiting |= imported
                else:
                    marks[name] = _stamp(name)
        except (UnknownSourceError, OSError):
            return None
        return ascii([component.__module__, component.__qualname__, sorted(marks.items())])

    def _package(self, name: str) -> tuple[str, set[str]]:
        """A hash of a top-level module or package, and the top-level names that it imports."""
        if name not in self._packages:
            total, imported = hashlib.sha256(), set()
            for path in _files(name):
                # A plugin file's name holds the hash of what ran. Others may have changed since their import.
                if path.stat().st_mtime > IMPORTED_AT and not name.startswith(MODULE_PREFIX):
                    raise UnknownSourceError
                data = path.read_bytes()
                total.update(os.fsencode(path.name) + hashlib.sha256(data).digest())
                for source, listed in IMPORT.findall(data) if path.suffix == ".py" else ():
                    imported |= {top.decode() for top in re.findall(rb"(?:^|,)\s*(\w+)", source or listed)}
            self._packages[name] = total.hexdigest(), imported
        return self._packages[name]


@cache
def is_users_code(module: str | None) -> bool:
    """True for a script, a plugin file and the modules beside them; False for what is installed."""
    top = (module or "builtins").partition(".")[0]
    if top == "featqual" or top in sys.stdlib_module_names or top in installed_modules():
        return False
    return top == "__main__" or top.startswith(MODULE_PREFIX) or _is_local(_spec(top))


def _spec(name: str) -> ModuleSpec | None:
    try:
        return find_spec(name)
    except (ImportError, ValueError):
        return None


def _is_local(spec: ModuleSpec | None) -> bool:
    places = [spec.origin] if spec and spec.origin else (spec and spec.submodule_search_locations) or []
    return any(not {"site-packages", "dist-packages"} & set(Path(place).parts) for place in places)


def _stamp(name: str) -> str:
    spec = _spec(name)
    if not (spec and spec.has_location and spec.origin):
        return ""
    status = Path(spec.origin).stat()
    return f"{status.st_size}@{status.st_mtime_ns}"


def _files(name: str) -> list[Path]:
    if name.startswith(MODULE_PREFIX):
        return [Path(str(sys.modules[name].__file__))]
    spec = None if name == "__main__" else _spec(name)
    if spec is None:
        raise UnknownSourceError
    if not spec.submodule_search_locations:
        return [Path(str(spec.origin))]
    files, size = [], 0
    for place in spec.submodule_search_locations:
        for folder, folders, names in os.walk(place):
            folders[:] = sorted(each for each in folders if each != "__pycache__" and each[0] != ".")
            found = [Path(folder, each) for each in sorted(names) if each[0] != "."]
            files += found
            if (size := size + sum(path.stat().st_size for path in found)) > MOST_PACKAGE_BYTES:
                raise UnknownSourceError
    return files
