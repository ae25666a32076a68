"""The notation `name:key=value:key=1..3:key=a|b`, with `,` between components and `+` between joined ones.

A front end may start with the name of its row, as in `mine=mfcc+pitch`.
"""

import itertools
import math
import re
from dataclasses import dataclass

from featqual.components.errors import InputError

MOST_ROWS = 1000
"""How many components the ranges and lists of one entry may expand to."""

_WINDOWS_PATH = re.compile(r"=([A-Za-z]:[\\/][^:|]*)")
_RANGE = re.compile(r"([-\d./e]*\d)\.\.([-\d./e]*\d)")
_WHOLE_NUMBER = re.compile(r"-?\d{1,9}")


def split(text: str, separator: str) -> list[str]:
    """Split at each separator that is outside double quotes. The parts are stripped and keep their quotes."""
    if text.count('"') % 2:
        raise InputError(f"'{text}' has a double quote that is never closed.")
    # A separator is outside quotes if an even number of them follows it.
    before_even_quotes = r'(?=(?:[^"]*"[^"]*")*[^"]*$)'
    return [part.strip() for part in re.split(re.escape(separator) + before_even_quotes, text)]


def split_name(entry: str) -> tuple[str, str]:
    """The name and the notation of `name=notation`. The name is empty if the entry has none."""
    name, *rest = split(entry, "=")
    if not rest or len(split(name, ":")) > 1:  # the first = is an option's
        return "", entry
    notation = entry[entry.index("=", len(name)) + 1 :].strip()
    if not (unquote(name).strip() and notation):
        raise InputError(f"'{entry}' needs a name before its = and a front end after it, as in mine=mfcc.")
    return unquote(name).strip(), notation


def with_name(name: str, notation: str) -> str:
    """The entry that `split_name` takes apart."""
    if not name.strip() or '"' in name:
        raise InputError(f"A row cannot be called '{name}'. Give it some text with no double quote.")
    if len(split(notation, ",")) > 1:
        raise InputError(f"'{notation}' is several front ends, under the one name '{name}'. Name each.")
    return f'"{name}"={notation}' if re.search("[,:=]", name) else f"{name}={notation}"


def unquote(text: str) -> str:
    """A value as typed, without the double quotes that protect its separators."""
    return text.replace('"', "")


def range_ends(text: str) -> tuple[str, str] | None:
    """The two ends, as typed, of a range such as `8..13` or `0.015..0.04`. None if the text is no range."""
    match = _RANGE.fullmatch(text)
    return (match[1], match[2]) if match else None


def require_few_rows(text: str, count: int) -> None:
    """Refuse `text` if the `count` components that it expands to are too many."""
    if count > MOST_ROWS:
        raise InputError(f"'{text}' expands to {count} rows; the limit is {MOST_ROWS}. Narrow it.")


@dataclass(frozen=True)
class Spec:
    """One component's notation, taken apart. `str` puts it together again."""

    name: str
    """In lower case."""
    options: dict[str, str]
    """Only the options that were typed, and as they were typed: letter case, quotes and ranges are kept."""

    @classmethod
    def parse(cls, text: str) -> "Spec":
        """Read `name:key=value:key=value`. It does not check that the name or the keys exist."""
        # A Windows path needs no quotes, although it holds a colon.
        quoted = text if '"' in text else _WINDOWS_PATH.sub(r'="\1"', text)
        name, *settings = split(quoted, ":")
        options: dict[str, str] = {}
        for setting in settings:
            key, equals, value = (part.strip() for part in setting.partition("="))
            if not equals or not key:
                raise InputError(
                    f"'{setting}' in '{text}' is not key=value. Write options as name:key=value, "
                    "and put double quotes around a value that holds , : | or +."
                )
            if key.lower() in map(str.lower, options):
                raise InputError(f"'{text}' sets {key} twice. Keep one.")
            options[key] = value
        return cls(name.lower(), options)

    def expand(self) -> list["Spec"]:
        """One spec for each combination of the values in its ranges and lists."""
        choices = [self.values(key) for key in self.options]
        require_few_rows(str(self), math.prod(map(len, choices)))
        return [
            Spec(self.name, dict(zip(self.options, values, strict=True)))
            for values in itertools.product(*choices)
        ]

    def values(self, key: str) -> list[str]:
        """The different values that an option lists, in order: `3..5|9` gives 3, 4, 5 and 9, as text."""
        values = []
        for alternative in split(self.options[key], "|"):
            values += self._expand_range(alternative)
        return list(dict.fromkeys(values))

    def _expand_range(self, text: str) -> list[str]:
        """Every number in a range of whole numbers. Any other text is one value."""
        ends = range_ends(text)
        if ends is None or not all(map(_WHOLE_NUMBER.fullmatch, ends)):
            return [text]
        first, last = map(int, ends)
        if first > last:
            raise InputError(f"The range in '{self}' is empty. Write {last}..{first}.")
        require_few_rows(str(self), last - first + 1)
        return [str(number) for number in range(first, last + 1)]

    def __str__(self) -> str:
        settings = [f"{key}={value}" for key, value in self.options.items()]
        return ":".join([self.name, *settings])
