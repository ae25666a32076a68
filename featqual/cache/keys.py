"""Cache keys. `None` means that something cannot be fingerprinted, and spreads to every key built on it."""

import dataclasses
import hashlib
import os
from pathlib import Path

import numpy as np

from featqual.cache.state import State, UnseenError
from featqual.components.arrays import Array
from featqual.components.base import Component
from featqual.components.chain import Chain
from featqual.components.errors import blame
from featqual.components.frontend import FrontEnd
from featqual.registry.sources import Sources, file_digest

Key = str | None


def combine(*parts: Key | Array) -> Key:
    return None if any(part is None for part in parts) else digest(*parts)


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
        self._sources = Sources()
        self.core = self._sources.of_core() if enabled else None
        self._known: dict[int, tuple[Component, Key]] = {}

    def of(self, component: Component | None) -> Key:
        """Covers its options, its code and what it reads."""
        if self.core is None or component is None:
            return self.core
        if id(component) not in self._known:
            self._known[id(component)] = component, self._fingerprint(component)
        return self._known[id(component)][1]

    def _fingerprint(self, component: Component) -> Key:
        if isinstance(component, FrontEnd):
            return combine(
                *(combine(self.of(part.system), repr(part.processing)) for part in component.parts)
            )
        if isinstance(component, Chain):
            return combine(self.core, *map(self.of, component.steps))
        state = State()
        try:
            held = state.of_component(component)
        except UnseenError:
            return None
        with blame(component.name, "its fingerprint"):
            declared = type(component).fingerprint is not Component.fingerprint
            outside = component.fingerprint() if declared else _named_files(component, reads=state.reads)
        return combine(self.core, self._sources.of_class(type(component)), held, outside)


def _named_files(component: Component, *, reads: bool) -> Key:
    """A component that does not say what it reads is taken to read the files that its options name.

    If its code reads a file that no option names, or could name, nobody can tell which.
    """
    values = [getattr(component, field.name) for field in dataclasses.fields(component) if field.init]
    named = [os.path.expanduser(value) for value in values if isinstance(value, str | Path)]
    paths = [Path(name) for name in named if os.access(name, os.F_OK)]
    if (
        reads
        and not paths
        and not any(value is None or (isinstance(value, str) and not value) for value in values)
    ):
        return None
    return combine(*(file_digest(path) if path.is_file() else None for path in paths))
