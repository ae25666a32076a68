"""All that decides what a component does, besides its source code and what its `fingerprint` declares."""

import dataclasses
import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, GenericAlias, ModuleType, UnionType
from typing import Any

import numpy as np

from featqual.components.base import Component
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
        if isinstance(value, type):
            return self._of_class(value)
        if isinstance(value, GenericAlias | UnionType) or type(value).__module__ == "typing":
            return ascii(value)
        if isinstance(value, list | Mapping):
            return self._inside(value, tuple(value.items() if isinstance(value, Mapping) else value))
        if isinstance(value, FunctionType) and is_users_code(value.__module__):
            return self._of_function(value)
        if _is_library_code(value):
            return f"{getattr(value, '__module__', '')}.{value.__name__}"
        return self.of(_contents(value))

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

    def _of_function(self, function: FunctionType) -> str:
        codes = list(_code_objects(function.__code__))
        names = sorted({name for each in codes for name in each.co_names})
        constants = [constant for each in codes for constant in each.co_consts if isinstance(constant, PLAIN)]
        self.reads |= any(map(READING.fullmatch, names))
        used = [function.__globals__[name] for name in names if name in function.__globals__]
        modules = [each for each in used if isinstance(each, ModuleType) and is_users_code(each.__name__)]
        found = (
            [(each.co_code, each.co_names) for each in codes],
            constants,
            used,
            [vars(module)[name] for module in modules for name in names if name in vars(module)],
            [os.environ.get(each) for each in constants if isinstance(each, str) and each.isidentifier()],
            [cell.cell_contents for cell in function.__closure__ or ()],
            (function.__defaults__, function.__kwdefaults__),
        )
        return self._inside(function, found)


def _is_library_code(value: Any) -> bool:
    """A module, or a function that holds no state of its own: its name says all."""
    if isinstance(value, BuiltinFunctionType):
        return isinstance(value.__self__, ModuleType | None)
    is_function = isinstance(value, FunctionType) and "<locals>" not in value.__qualname__
    return is_function or isinstance(value, ModuleType | np.ufunc)


def _contents(value: Any) -> object:
    """What a wrapper stands for."""
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if isinstance(value, property | cached_property):
        return value.fget if isinstance(value, property) else value.func
    if isinstance(value, Component):
        return type(value), _attributes(value)
    # Class methods, and functions under a decorator such as numba's or functools.cache.
    if hasattr(value, "__wrapped__") and not hasattr(value, "__self__"):
        return value.__wrapped__
    raise UnseenError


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
