"""Options, of components and of commands alike: dataclass fields with a type, a range and help."""

import dataclasses
import math
import numbers
import os
import re
import types
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from featqual.components.errors import InputError

Value = TypeVar("Value")
Given = Mapping[str, Any]
"""Options by name, as a user gave them: text or Python values, not yet checked."""

FURTHER = "further"
"""A component's field of this name takes the options that are no field, as (key, text) pairs."""
TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
NOUNS: dict[object, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    Path: "a path",
    tuple: "a list of names",
    Mapping: "a mapping",
    type(None): "none",
}


@dataclasses.dataclass(frozen=True)
class Flag:
    """How a command's option looks on the command line. One whose type is a tuple may be repeated."""

    metavar: str | None = None
    default: str | None = None
    """The default as `--help` shows it, if the value itself would not do."""
    names: tuple[str, ...] = ()
    """By default, the field's name with dashes."""
    complete: Callable[[], Iterable[str]] | None = None
    """Gives the names that shell completion offers."""


def option(
    default: Value,
    help: str = "",
    flag: Flag | None = None,
    *,
    minimum: float | None = None,
    maximum: float | None = None,
    kw_only: bool = False,
) -> Value:
    """A dataclass field with help text and an inclusive range."""
    metadata = {"help": help, "flag": flag, "minimum": minimum, "maximum": maximum}
    return dataclasses.field(default=default, metadata=metadata, kw_only=kw_only or flag is not None)


@dataclasses.dataclass(frozen=True)
class Option:
    name: str
    kinds: tuple[Any, ...]
    """The alternatives of its type."""
    default: str | None
    """None if the option is required."""
    help: str = ""
    flag: Flag | None = None
    minimum: float | None = None
    maximum: float | None = None

    @property
    def spellings(self) -> tuple[str, ...]:
        """What a user types, and what a refusal calls it."""
        return (self.name,) if self.flag is None else self.flag.names or (f"--{self.name.replace('_', '-')}",)

    @property
    def accepts(self) -> str:
        """The values that it takes, in words."""
        if self.minimum is not None and self.maximum is not None:
            limits = f" from {self.minimum:,} to {self.maximum:,}"
        elif self.minimum is not None:
            limits = f" of at least {self.minimum:,}"
        else:
            limits = "" if self.maximum is None else f" of at most {self.maximum:,}"
        return " or ".join(
            " or ".join(map(str, get_args(kind)))
            if get_origin(kind) is Literal
            else NOUNS.get(get_origin(kind) or kind, "a value given in Python")
            + (limits if kind in (int, float) else "")
            for kind in self.kinds
            if not (self.flag and kind is type(None))
        )

    def convert(self, value: object, called: str | None = None) -> Any:
        """The value as the field holds it, from text or from Python."""
        if isinstance(value, str) and value.lower() == "none" and type(None) in self.kinds and not self.flag:
            return None
        # Words go first, since `str` would accept them all.
        for kind in sorted(self.kinds, key=lambda kind: kind in (str, Path)):
            with suppress(ValueError, TypeError, KeyError, ArithmeticError):
                converted = _as_kind(value, kind)
                if kind not in (int, float) or self._in_range(converted):
                    return converted
        raise self._refusal(value, called)

    def check(self, value: object) -> None:
        """Refuse what an object made in Python holds, if the notation would have."""
        if to_text(value) == self.default:
            return
        converted = self.convert(value)
        if isinstance(value, str) and not isinstance(converted, Path) and converted != value:
            raise self._refusal(value)

    def _in_range(self, number: float) -> bool:
        low, high = self.minimum, self.maximum
        return math.isfinite(number) and (low is None or number >= low) and (high is None or number <= high)

    def _refusal(self, value: object, called: str | None = None) -> InputError:
        return InputError(f"{called or self.spellings[0]} must be {self.accepts}, not '{value}'.")


def _as_kind(value: Any, kind: Any) -> Any:
    """Raises a built-in error unless the value is of this kind, or is text that spells one."""
    origin, is_text = get_origin(kind) or kind, isinstance(value, str)
    if origin is Literal:
        return {str(choice).lower(): choice for choice in get_args(kind)}[str(value).lower()]
    if origin is bool:
        return TRUTH[str(value).lower()]
    if (
        origin in (int, float)
        and (is_text or isinstance(value, numbers.Real))
        and not isinstance(value, bool)
    ):
        number = (Fraction(value) if "/" in value else origin(value)) if is_text else value
        if origin is float or number == int(number):
            return origin(number)
    elif origin in (str, Path):
        return origin(os.fspath(value))
    elif origin is tuple and value is not None:
        items = value if isinstance(value, Iterable) and not is_text else [value]
        named = get_args(kind) == (str, ...)
        return tuple(_as_name(item) if named else item for item in items)
    elif origin in NOUNS:
        if isinstance(value, origin) and not isinstance(value, bool):
            return value
    else:  # a type that only Python can give
        return value
    raise ValueError(value)


def _as_name(value: Any) -> str:
    return str(value) if isinstance(value, numbers.Real) else str(os.fspath(value))


def to_text(value: object) -> str:
    """A value as the notation spells it."""
    if value is None or isinstance(value, bool | np.bool_):
        return str(value).lower()
    if callable(value) and not isinstance(value, str):  # its repr would hold an address, or a whole model
        return str(getattr(value, "__name__", type(value).__name__))
    return f'"{value}"' if re.search(r"[,:+|]", str(value)) else str(value)


def describe_options(holder: Any) -> dict[str, Option]:
    """The options of a dataclass, by lower-case name."""
    return _options(holder)


@cache
def _options(holder: type) -> dict[str, Option]:
    hints = get_type_hints(holder)
    return {
        field.name.lower(): Option(
            field.name,
            get_args(hint) if get_origin(hint := hints[field.name]) in (Union, types.UnionType) else (hint,),
            None if field.default is dataclasses.MISSING else to_text(field.default),
            **{
                key: field.metadata[key]
                for key in ("help", "flag", "minimum", "maximum")
                if key in field.metadata
            },
        )
        for field in sorted(dataclasses.fields(holder), key=lambda field: field.kw_only is True)
        if field.init and field.name not in ("name", FURTHER)
    }


def validate_options(holder: type, given: Given, called: str | None = None) -> dict[str, Any]:
    """The given options that are this dataclass's, checked. `called` names one in a refusal, at its `{}`."""
    return {
        option.name: option.convert(given[name], called and called.replace("{}", name))
        for name, option in describe_options(holder).items()
        if given.get(name) is not None
    }


def option_values(holder: Any) -> dict[str, Any]:
    """Every option of a component or of a command, as JSON values."""
    options = describe_options(type(holder)).values()
    return {each.name: _as_json(getattr(holder, each.name)) for each in options} | dict(
        getattr(holder, FURTHER, ())
    )


def _as_json(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return list(map(_as_json, value))
    if isinstance(value, Mapping):
        return {str(key): _as_json(each) for key, each in value.items()}
    value = value.item() if isinstance(value, np.generic) else value
    is_plain = isinstance(value, bool | int | str | None) or (
        isinstance(value, float) and math.isfinite(value)
    )
    return value if is_plain else to_text(value) if callable(value) else str(value)


def format_options(holder: Any, *, defaults: bool = False) -> dict[str, str]:
    """The options that differ from their default, or all, as the notation spells them."""
    settings = {
        option.name: text
        for option in describe_options(type(holder)).values()
        if (text := to_text(getattr(holder, option.name))) != option.default or defaults
    }
    return settings | {key: to_text(text) for key, text in getattr(holder, FURTHER, ())}


def format_notation(component: Any, *, defaults: bool = True) -> str:
    settings = (f"{key}={text}" for key, text in format_options(component, defaults=defaults).items())
    return ":".join([component.name.lower(), *settings])
