"""All that decides what a component does, besides its source code and what its `fingerprint` declares."""

import dataclasses
import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from featqual.components.base import Component
from featqual.components.chain import Chain
from featqual.components.frontend import FrontEnd
from featqual.registry.sources import is_users_code

PLAIN = (
    bool,
    int,
    float,
    complex,
    str,
    bytes,
    PurePath,
    np.generic,
    np.dtype,
    range,
    slice,
    re.Pattern,
    type(None),
)
READING = re.compile(
    r"read(lines?|_\w+)?|(safe_)?load(txt|mat|_file|_model)?|genfromtxt|fromfile|from_pretrained|memmap"
)
"""Names by which code reads a file or a model."""


class UnseenError(Exception):
    """It holds something whose behaviour no text can stand for, such as a torch module."""


class Identities:
    """Gives equal values for two components only if they do the same.

    Each is judged once, since one may change itself as it works, as by loading a model.
    """

    def __init__(self) -> None:
        self._known: dict[int, tuple[Component, object]] = {}

    def __call__(self, component: Component) -> object:
        if isinstance(component, FrontEnd):
            return tuple((self(part.system), part.processing) for part in component.parts)
        if isinstance(component, Chain):
            return tuple(map(self, component.steps))
        if id(component) not in self._known:
            self._known[id(component)] = component, id(component)
            with suppress(UnseenError):
                self._known[id(component)] = component, (type(component), State().of(_attributes(component)))
        return self._known[id(component)][1]


class State:
    """Describes values, and follows the user's own code to the globals and variables that it uses."""

    def __init__(self) -> None:
        self.reads = False
        """True if that code seems to read a file."""
        self._followed: set[int] = set()

    def of_component(self, component: Component) -> str:
        # A class attribute can be set at run time, in a built-in too.
        bases = [base for base in type(component).__mro__ if issubclass(base, Component)]
        settings = [[item for item in _members(base) if isinstance(item[1], PLAIN)] for base in bases]
        return self.of([_attributes(component), settings, type(component).__mro__])

    def of(self, value: Any) -> str:
        if isinstance(value, PLAIN):
            return ascii(value)
        if isinstance(value, np.ndarray) and value.dtype != object:
            return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
        if isinstance(value, set | frozenset):
            return ascii(sorted(map(self.of, value)))
        if id(value) in self._followed:
            return "…"
        if isinstance(value, tuple):
            return ascii(list(map(self.of, value)))
        if isinstance(value, type) or type(value).__module__ in ("typing", "types"):
            return self._of_class(value) if isinstance(value, type) else ascii(value)
        if isinstance(value, list | Mapping):
            return self._inside(value, tuple(value.items() if isinstance(value, Mapping) else value))
        if isinstance(value, FunctionType | ModuleType | np.ufunc | type(len)):
            return self._of_code(value)
        if isinstance(value, partial):
            return self.of((value.func, value.args, value.keywords))
        if isinstance(value, Component) and is_users_code(type(value).__module__) is False:
            return self.of((type(value), _attributes(value)))
        # Methods, and functions under a decorator such as numba's or functools.cache.
        for name in ("__func__", "fget", "func", "__wrapped__"):
            if callable(inner := getattr(value, name, None)) and not hasattr(value, "__self__"):
                return self.of(inner)
        raise UnseenError

    def _inside(self, holder: object, contents: tuple[Any, ...]) -> str:
        self._followed.add(id(holder))
        try:
            return self.of(contents)
        finally:
            self._followed.discard(id(holder))

    def _of_class(self, holder: type) -> str:
        name = f"{holder.__module__}.{holder.__qualname__}"
        return (
            name + self._inside(holder, tuple(_members(holder))) if is_users_code(holder.__module__) else name
        )

    def _of_code(self, code: Any) -> str:
        if not (isinstance(code, FunctionType) and is_users_code(code.__module__)):
            return f"{getattr(code, '__module__', '')}.{code.__name__}"
        names = sorted({name for each in _code_objects(code.__code__) for name in each.co_names})
        texts = sorted(
            {
                text
                for each in _code_objects(code.__code__)
                for text in each.co_consts
                if isinstance(text, str)
            }
        )
        self.reads |= any(map(READING.fullmatch, names))
        used = [code.__globals__[name] for name in names if name in code.__globals__]
        modules = [each for each in used if isinstance(each, ModuleType) and is_users_code(each.__name__)]
        attributes = [vars(module)[name] for module in modules for name in names if name in vars(module)]
        variables = [os.environ.get(text) for text in texts if text.isidentifier()]
        enclosed = [cell.cell_contents for cell in code.__closure__ or ()]
        body = [(each.co_code, each.co_names) for each in _code_objects(code.__code__)]
        constants = [
            c for each in _code_objects(code.__code__) for c in each.co_consts if isinstance(c, PLAIN)
        ]
        found = body, constants, used, attributes, variables, enclosed, code.__defaults__, code.__kwdefaults__
        return self._inside(code, found)


def _attributes(component: Component) -> dict[str, Any]:
    """Its options, and whatever else was set on it. A cached property follows from those."""
    holder = type(component)
    held = {
        name: value
        for name, value in vars(component).items()
        if not isinstance(getattr(holder, name, None), cached_property)
    }
    return {
        field.name: getattr(component, field.name, None) for field in dataclasses.fields(component)
    } | held


def _members(holder: type) -> Iterator[tuple[str, Any]]:
    # The `__init__` that a dataclass generates does nothing but set its fields.
    special = ["__post_init__", "__call__", *([] if "__dataclass_fields__" in vars(holder) else ["__init__"])]
    return (
        item for item in vars(holder).items() if item[0] in special or not item[0].startswith(("__", "_abc_"))
    )


def _code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_objects(constant)
