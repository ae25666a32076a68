"""Fingerprints of the code behind a component, since people edit a plugin and run again."""

import hashlib
import inspect
import os
import re
import sys
from contextlib import suppress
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
    """The SHA-256 of the file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def package_digest(name: str) -> str:
    """A hash of a top-level module's Python files, to compare two machines by; "" if they cannot be read."""
    try:
        digests = [file_digest(path) for path in _files(name) if path.suffix == ".py"]
    except (UnknownSourceError, OSError):
        return ""
    return hashlib.sha256(ascii(digests).encode()).hexdigest()


@cache
def is_installed(module: str) -> bool:
    """False for a script, a notebook, a plugin file and the modules beside them.

    A plugin with an entry point is installed wherever its files lie, as in an editable install.
    """
    name = module.partition(".")[0]
    if name == "featqual" or name in sys.stdlib_module_names or name in installed_modules():
        return True
    if name == "__main__" or name.startswith(MODULE_PREFIX):
        return False
    return _spec(name) is not None and not _is_local(name)


class CodeFingerprints:
    """Texts that change when code does. Each package is read once."""

    def __init__(self) -> None:
        self._packages: dict[str, tuple[str, set[str]]] = {}

    def of_core(self) -> str | None:
        """Covers featqual, numpy and numba. None if featqual's source cannot be known."""
        try:
            source, _ = self._read_package("featqual")
            return " ".join([__version__, source, _install_stamp("numpy"), _install_stamp("numba")])
        except (UnknownSourceError, OSError):
            return None

    def of_class(self, cls: type) -> str | None:
        """Covers the packages of the class and its bases, and what they import. None if that cannot be known.

        A local module counts by its files, and an installed library by when it was installed.
        """
        if not all(_is_found_by_name(base) for base in cls.__mro__):
            return None
        packages = {base.__module__.partition(".")[0] for base in cls.__mro__}
        fingerprints: dict[str, str] = {}
        waiting = list(packages)
        try:
            while waiting:
                name = waiting.pop()
                if name in fingerprints or name == "featqual" or name in sys.stdlib_module_names:
                    continue
                if name in packages or _is_local(name):
                    fingerprints[name], imported = self._read_package(name)
                    waiting.extend(imported)
                else:
                    fingerprints[name] = _install_stamp(name)
        except (UnknownSourceError, OSError):
            return None
        # A notebook has no file, but it keeps the text of its cells.
        methods = [_method_sources(base) for base in cls.__mro__ if base.__module__ == "__main__"]
        return ascii([cls.__module__, cls.__qualname__, sorted(fingerprints.items()), methods])

    def _read_package(self, name: str) -> tuple[str, set[str]]:
        """A hash of a top-level module or package, and the top-level names that it imports.

        featqual's own imports are never followed, and the search for them takes most of the time.
        """
        if name not in self._packages:
            total = hashlib.sha256()
            imported: set[str] = set()
            for path in _files(name):
                # A plugin file's name holds the hash of what ran. Others may have changed since their import.
                if path.stat().st_mtime > IMPORTED_AT and not name.startswith(MODULE_PREFIX):
                    raise UnknownSourceError
                data = path.read_bytes()
                total.update(os.fsencode(path.name) + hashlib.sha256(data).digest())
                if path.suffix == ".py" and name != "featqual":
                    imported |= _imported_names(data)
            self._packages[name] = total.hexdigest(), imported
        return self._packages[name]


def _is_found_by_name(cls: type) -> bool:
    """False for a class that a function made, which may close over anything, or that was defined again."""
    found: object = sys.modules.get(cls.__module__)
    for name in cls.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is cls


def _method_sources(cls: type) -> list[str]:
    """The text of those of the class's own methods and properties that Python can still find."""
    sources = []
    for member in vars(cls).values():
        with suppress(OSError, TypeError):
            sources.append(inspect.getsource(getattr(member, "fget", member)))
    return sources


def _imported_names(source: bytes) -> set[str]:
    names = set()
    for after_from, after_import in IMPORT.findall(source):
        for name in re.findall(rb"(?:^|,)\s*(\w+)", after_from or after_import):
            names.add(name.decode())
    return names


def _spec(name: str) -> ModuleSpec | None:
    try:
        return find_spec(name)
    except (ImportError, ValueError):
        return None


def _is_local(name: str) -> bool:
    """True if the top-level module lies outside the folders that pip installs into."""
    spec = _spec(name)
    if spec is None:
        return False
    places = [spec.origin] if spec.origin else spec.submodule_search_locations or []
    return any({"site-packages", "dist-packages"}.isdisjoint(Path(place).parts) for place in places)


def _install_stamp(name: str) -> str:
    """The size and time of a library's first file, which change when it is installed again."""
    spec = _spec(name)
    if not (spec and spec.has_location and spec.origin):
        return ""
    status = Path(spec.origin).stat()
    return f"{status.st_size}@{status.st_mtime_ns}"


def _files(name: str) -> list[Path]:
    """The files of a top-level module or package, without hidden ones and bytecode. A notebook has none."""
    if name.startswith(MODULE_PREFIX):
        return [Path(str(sys.modules[name].__file__))]
    if name == "__main__":
        script = Path(getattr(sys.modules[name], "__file__", ""))
        return [script] if script.is_file() else []
    spec = _spec(name)
    if spec is None:
        raise UnknownSourceError
    if not spec.submodule_search_locations:
        return [Path(str(spec.origin))]
    files = []
    size = 0
    for place in spec.submodule_search_locations:
        for folder, subfolders, file_names in os.walk(place):
            subfolders[:] = [sub for sub in _visible(subfolders) if sub != "__pycache__"]
            paths = [Path(folder, file_name) for file_name in _visible(file_names)]
            files += paths
            size += sum(path.stat().st_size for path in paths)
            if size > MOST_PACKAGE_BYTES:
                raise UnknownSourceError
    return files


def _visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))
