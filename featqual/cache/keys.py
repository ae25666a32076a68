"""Cache keys: hashes of all that an entry depends on."""

import dataclasses
import hashlib
import os
from pathlib import Path

import numpy as np

from featqual.cache.identity import attributes, data_as_text
from featqual.components.arrays import Array
from featqual.components.base import Component, defining_class
from featqual.components.chain import Chain
from featqual.components.errors import blame
from featqual.components.frontend import FrontEnd
from featqual.registry.sources import CodeFingerprints, file_digest, is_installed

Key = str | None
"""`None` stands for what must not be cached."""


def combine(*parts: Key | Array) -> Key:
    """One key for all the parts; None if any is None."""
    if any(part is None for part in parts):
        return None
    return digest(*parts)


def digest(*parts: object) -> str:
    """A hash of arrays, and of values whose `repr` says all about them."""
    total = hashlib.sha256()
    for part in parts:
        data = part.tobytes() if isinstance(part, np.ndarray) else ascii(part).encode()
        total.update(len(data).to_bytes(8) + data)
    return total.hexdigest()


class Keys:
    """The keys of one run's components. Switched off, it gives `None` for all."""

    def __init__(self, *, enabled: bool) -> None:
        self._code = CodeFingerprints()
        self.core = self._code.of_core() if enabled else None
        # By `id`. The component is kept too, so that its `id` is not used again.
        self._known: dict[int, tuple[Component, Key]] = {}

    def of(self, component: Component | None) -> Key:
        """A key that covers featqual's code, and the component's code, its options and what it reads."""
        if self.core is None or component is None:
            return self.core
        if id(component) not in self._known:
            self._known[id(component)] = component, self._make_key(component)
        return self._known[id(component)][1]

    def _make_key(self, component: Component) -> Key:
        if isinstance(component, FrontEnd):
            parts = [combine(self.of(part.system), repr(part.processing)) for part in component.parts]
            return combine(*parts)
        if isinstance(component, Chain):
            return combine(self.core, *map(self.of, component.steps))
        data = data_as_text(attributes(component))
        if data is None:  # it holds a function, a model or the like
            return None
        with blame(component.name, "its fingerprint"):
            inputs = _outside_inputs(component)
        if inputs is None:
            return None
        cls = type(component)
        return combine(self.core, self._code.of_class(cls), _class_attributes(cls), data, inputs)


def _outside_inputs(component: Component) -> Key:
    """Covers what the component reads besides its options; None if that is not known."""
    cls = type(component)
    declaring = defining_class(cls, "fingerprint") or Component
    if all(is_installed(base.__module__) for base in cls.__mro__):
        if declaring is not Component:
            return component.fingerprint()
        # It is taken to read the files that its options name. A folder may hold anything.
        paths = _paths_in_options(component)
        return digest(*map(file_digest, paths)) if all(path.is_file() for path in paths) else None
    # Code that is not installed may read any file, global or environment variable, so it must say what it
    # reads. A fingerprint that it inherits from installed code knows nothing of that.
    if is_installed(declaring.__module__):
        return None
    files = [file_digest(path) for path in _paths_in_options(component) if path.is_file()]
    return combine(component.fingerprint(), *files)


def _paths_in_options(component: Component) -> list[Path]:
    """The files and folders that its options name."""
    values = [getattr(component, field.name) for field in dataclasses.fields(component) if field.init]
    names = [os.path.expanduser(value) for value in values if isinstance(value, str | Path)]
    return [Path(name) for name in names if os.access(name, os.F_OK)]


def _class_attributes(cls: type) -> str:
    """The data that the class and its bases hold, which can be set at run time, in a built-in too."""
    texts = []
    for base in cls.__mro__:
        for name, value in vars(base).items():
            if not name.startswith("__"):
                texts.append((name, data_as_text(value)))
    return ascii(texts)
