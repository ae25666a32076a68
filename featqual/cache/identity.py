"""Tells whether two components are the same, so that a run does their work once."""

import dataclasses
import hashlib
from collections.abc import Hashable
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np

from featqual.components.base import Component
from featqual.components.chain import Chain
from featqual.components.frontend import FrontEnd

SCALARS = (bool, int, float, complex, str, bytes, PurePath, np.generic, np.dtype, range, slice, type(None))

IdentityMemo = dict[int, tuple[Component, Hashable]]
"""Identities by `id`. Each component is kept beside its identity, so that its `id` is not used again."""


def identity(component: Component, memo: IdentityMemo | None = None) -> Hashable:
    """A value that is equal for two components only if they have the same class and hold the same data.

    A component that holds anything else, such as a function or a model, equals only itself.
    A component may change as it works, as by loading a model: with a `memo`, it keeps its first identity.
    """
    if memo is None:
        memo = {}
    if isinstance(component, FrontEnd):
        return tuple((identity(part.system, memo), part.processing) for part in component.parts)
    if isinstance(component, Chain):
        return tuple(identity(step, memo) for step in component.steps)
    if id(component) not in memo:
        data = data_as_text(attributes(component))
        if data is None:
            memo[id(component)] = component, id(component)
        else:
            component_class: type = type(component)
            memo[id(component)] = component, (component_class, data)
    return memo[id(component)][1]


def attributes(component: Component) -> dict[str, object]:
    """The component's options and whatever else was set on it, by name."""
    values = {field.name: getattr(component, field.name, None) for field in dataclasses.fields(component)}
    for name, value in vars(component).items():
        # A cached property follows from the other attributes.
        if not isinstance(getattr(type(component), name, None), cached_property):
            values[name] = value
    return values


def data_as_text(value: object, depth: int = 0) -> str | None:
    """Text that differs whenever the value does; None unless it is scalars, arrays and containers of them."""
    if isinstance(value, SCALARS):
        return ascii(value)
    if type(value) is np.ndarray and not value.dtype.hasobject:
        return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    # A subclass of a container may bring code of its own, and a container may hold itself.
    if type(value) not in (tuple, list, set, frozenset, dict) or depth > 8:
        return None
    items: Any = value.items() if isinstance(value, dict) else value
    texts = []
    for item in items:
        text = data_as_text(item, depth + 1)
        if text is None:
            return None
        texts.append(text)
    if isinstance(value, set | frozenset):
        texts.sort()
    return f"{type(value).__name__}({', '.join(texts)})"
