"""Options, of components and of commands alike: dataclass fields with a type, a range and help."""

import dataclasses
import math
import numbers
import os
import re
import types
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from featqual.components.errors import InputError

Value = TypeVar("Value")
Given = Mapping[str, Any]
"""Options by name, as a user gave them: text or Python values, not yet checked."""

FIRST_SECTION = "Start with these"
"""The heading in `--help` of the flags that most people need."""
FURTHER = "further"
"""A component's field of this name takes the options that are no field, as (key, text) pairs."""

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_TYPES_IN_WORDS: dict[object, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    Path: "a path",
    tuple: "a list of names",
    Mapping: "a mapping",
    types.NoneType: "none",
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
    section: str = ""
    """Its heading in `--help`, if that is not the `help_section` of the class that declares it."""


def option(
    default: Value,
    help: str = "",
    flag: Flag | None = None,
    *,
    minimum: float | None = None,
    maximum: float | None = None,
    kw_only: bool = False,
) -> Value:
    """A dataclass field with help text and an inclusive range.

    `kw_only` is as in `dataclasses.field`. `flag` is only for the options of featqual's own commands.
    """
    metadata = {"help": help, "flag": flag, "minimum": minimum, "maximum": maximum}
    return dataclasses.field(default=default, metadata=metadata, kw_only=kw_only or flag is not None)


@dataclasses.dataclass(frozen=True)
class Option:
    """What is declared about one option. `describe_options` reads it off a dataclass's field."""

    name: str
    kinds: tuple[Any, ...]
    """The alternatives of its type: `(int, NoneType)` for `int | None`."""
    default: str | None
    """As the notation spells it. None if the option is required."""
    help: str = ""
    flag: Flag | None = None
    """None for a component's option."""
    minimum: float | None = None
    maximum: float | None = None

    @property
    def spellings(self) -> tuple[str, ...]:
        """What a user types: a component's key, or a command's flags. A refusal uses the first."""
        if self.flag is None:
            return (self.name,)
        return self.flag.names or ("--" + self.name.replace("_", "-"),)

    @property
    def accepts(self) -> str:
        """The values that it takes, in words: "a whole number from 1 to 4 or none"."""
        alternatives: list[str] = []
        for kind in self.kinds:
            if get_origin(kind) is Literal:
                alternatives += map(str, get_args(kind))
            elif kind in (int, float):
                alternatives.append(_TYPES_IN_WORDS[kind] + self._range_in_words())
            elif kind is types.NoneType and self.flag:
                continue  # a flag is set to None by leaving it out
            else:
                alternatives.append(_TYPES_IN_WORDS.get(get_origin(kind) or kind, "a value given in Python"))
        return " or ".join(alternatives)

    def convert(self, value: object, called: str | None = None) -> Any:
        """The value as the field holds it, from text or from Python.

        One of the wrong type, or out of range, is refused. The message names the option as `called`.
        """
        says_none = isinstance(value, str) and value.lower() == "none"
        is_choice = any("none" in get_args(kind) for kind in self.kinds)
        if says_none and types.NoneType in self.kinds and not self.flag and not is_choice:
            return None
        # `str` and `Path` are tried last, since they would accept any text.
        for kind in sorted(self.kinds, key=lambda kind: kind in (str, Path)):
            try:
                converted = _convert_to(kind, value)
                if kind not in (int, float) or self._in_range(converted):
                    return converted
            except (ValueError, TypeError, KeyError, ArithmeticError):
                continue
        raise self._refusal(value, called)

    def check(self, value: object) -> None:
        """Refuse a value that an object made in Python holds, if the notation could not have given it."""
        if to_text(value) == self.default:
            return
        converted = self.convert(value)
        # The object keeps its value unconverted, so "8" will not do for 8, nor "Itakura" for "itakura".
        if isinstance(value, str) and not isinstance(converted, Path) and converted != value:
            raise self._refusal(value)

    def _in_range(self, number: float) -> bool:
        too_low = self.minimum is not None and number < self.minimum
        too_high = self.maximum is not None and number > self.maximum
        return math.isfinite(number) and not too_low and not too_high

    def _range_in_words(self) -> str:
        if self.minimum is not None and self.maximum is not None:
            return f" from {self.minimum:,} to {self.maximum:,}"
        if self.minimum is not None:
            return f" of at least {self.minimum:,}"
        if self.maximum is not None:
            return f" of at most {self.maximum:,}"
        return ""

    def _refusal(self, value: object, called: str | None = None) -> InputError:
        return InputError(f"{called or self.spellings[0]} must be {self.accepts}, not '{value}'.")


def _convert_to(kind: Any, value: Any) -> Any:
    """The value as the type `kind`. Raises a built-in error unless it is one, or is text that spells one."""
    origin = get_origin(kind) or kind
    if origin is Literal:
        choices = {str(choice).lower(): choice for choice in get_args(kind)}
        return choices[str(value).lower()]
    if origin is bool:
        return _BOOLEANS[str(value).lower()]
    if origin in (int, float):
        return _convert_number(origin, value)
    if origin in (str, Path):
        return origin(os.fspath(value))
    if origin is tuple:
        return _convert_tuple(kind, value)
    if origin in (Mapping, types.NoneType) and not isinstance(value, origin):
        raise TypeError(value)
    # No text spells any other type, so a value for it comes from Python and is taken as it is.
    return value


def _convert_number(kind: type[int] | type[float], value: Any) -> int | float:
    """Text may be a fraction, such as 1/75. For `int`, the number must be whole."""
    number: Any
    if isinstance(value, str):
        number = Fraction(value) if "/" in value else kind(value)
    elif isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = value
    else:
        raise TypeError(value)
    if kind is int and number != int(number):
        raise ValueError(value)
    return kind(number)


def _convert_tuple(kind: Any, value: Any) -> tuple[Any, ...]:
    """A single value counts as a tuple of one. For `tuple[str, ...]`, numbers and paths become text."""
    if value is None:
        raise TypeError(value)
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if get_args(kind) != (str, ...):
        return (value,) if isinstance(value, Mapping) else tuple(items)
    return tuple(str(item if isinstance(item, numbers.Real) else os.fspath(item)) for item in items)


def describe_options(cls: Any) -> dict[str, Option]:
    """The options of a dataclass, by lower-case name, with the keyword-only ones last. Do not change it."""
    return _describe_options(cls)  # mypy takes a dataclass's class for unhashable, so the cache is inside


@cache
def _describe_options(cls: type) -> dict[str, Option]:
    hints = get_type_hints(cls)
    options = {}
    for field in sorted(dataclasses.fields(cls), key=lambda field: field.kw_only is True):
        if not field.init or field.name in ("name", FURTHER):
            continue
        hint = hints[field.name]
        is_union = get_origin(hint) in (Union, types.UnionType)
        options[field.name.lower()] = Option(
            name=field.name,
            kinds=get_args(hint) if is_union else (hint,),
            default=None if field.default is dataclasses.MISSING else to_text(field.default),
            help=field.metadata.get("help", ""),
            flag=field.metadata.get("flag"),
            minimum=field.metadata.get("minimum"),
            maximum=field.metadata.get("maximum"),
        )
    return options


def validate_options(cls: type, given: Given, called: str | None = None) -> dict[str, Any]:
    """Keyword arguments for the dataclass `cls`: its own options among those given, converted and checked.

    A None counts as not given. `called` is how a refusal names an option, with `{}` in place of its name.
    """
    arguments = {}
    for name, option in describe_options(cls).items():
        if given.get(name) is not None:
            spelling = called.replace("{}", name) if called else None
            arguments[option.name] = option.convert(given[name], spelling)
    return arguments


def check_option_values(instance: Any) -> None:
    """Refuse a dataclass that was made in Python, if it holds a value that its notation would refuse."""
    for option in describe_options(type(instance)).values():
        option.check(getattr(instance, option.name))


def option_values(instance: Any) -> dict[str, Any]:
    """The options in force in a component, or in a command's options, by name and as JSON values.

    A function, such as the one that `wrap` holds, has no such value and is left out.
    """
    values = {}
    for option in describe_options(type(instance)).values():
        value = getattr(instance, option.name)
        if not _is_function(value):
            values[option.name] = _as_json(value)
    return values | dict(getattr(instance, FURTHER, ()))


def _is_function(value: object) -> bool:
    """Text is none even if it can be called, as where an option has the name of a method."""
    return callable(value) and not isinstance(value, str)


def _as_json(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [_as_json(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool | int | str | None):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    return to_text(value) if _is_function(value) else str(value)


def to_text(value: object) -> str:
    """A value as the notation spells it, in double quotes if it holds a separator."""
    if value is None or isinstance(value, bool | np.bool_):
        return str(value).lower()
    if _is_function(value):  # its repr would hold an address, or a whole model
        return str(getattr(value, "__name__", type(value).__name__))
    return f'"{value}"' if re.search(r"[,:+|]", str(value)) else str(value)


def format_options(instance: Any, *, defaults: bool = False) -> dict[str, str]:
    """A dataclass's options as the notation spells them. Those at their default only with `defaults`."""
    texts = {}
    for option in describe_options(type(instance)).values():
        text = to_text(getattr(instance, option.name))
        if defaults or text != option.default:
            texts[option.name] = text
    for key, value in getattr(instance, FURTHER, ()):
        texts[key] = to_text(value)
    return texts


def format_notation(component: Any, *, defaults: bool = True) -> str:
    """A component as `name:key=value…`. Options that are at their default are shown only with `defaults`."""
    settings = [f"{key}={text}" for key, text in format_options(component, defaults=defaults).items()]
    return ":".join([component.name.lower(), *settings])
