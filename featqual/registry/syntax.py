"""The notation `name:key=value:key=1..3:key=a|b`, with `,` between components and `+` between joined ones."""

import itertools
import math
import re
from dataclasses import dataclass

from featqual.components.errors import InputError

MOST_IN_RANGE = 1000
_DRIVE = re.compile(r"=([A-Za-z]:[\\/][^:|]*)")
"""A Windows path needs no quotes."""


def split(text: str, separator: str) -> list[str]:
    """Split at each separator that is outside double quotes."""
    if text.count('"') % 2:
        raise InputError(f"'{text}' has a double quote that is never closed.")
    return [part.strip() for part in re.split(rf'{re.escape(separator)}(?=(?:[^"]*"[^"]*")*[^"]*$)', text)]


@dataclass(frozen=True)
class Spec:
    """A name with its options as typed, quotes included."""

    name: str
    options: dict[str, str]

    @classmethod
    def parse(cls, text: str) -> "Spec":
        name, *settings = split(_DRIVE.sub(r'="\1"', text) if '"' not in text else text, ":")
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
        if (count := math.prod(map(len, choices))) > MOST_IN_RANGE:
            raise self._too_many(count)
        return [
            Spec(self.name, dict(zip(self.options, values, strict=True)))
            for values in itertools.product(*choices)
        ]

    def values(self, key: str) -> list[str]:
        """What an option's ranges and lists hold."""
        return list(
            dict.fromkeys(each for text in split(self.options[key], "|") for each in self._range(text))
        )

    def _range(self, text: str) -> list[str]:
        bounds = re.fullmatch(r"(-?\d{1,9})\.\.(-?\d{1,9})", text)
        if not bounds:
            return [text]
        first, last = int(bounds[1]), int(bounds[2])
        if first > last:
            raise InputError(f"The range in '{self}' is empty. Write {last}..{first}.")
        if last - first >= MOST_IN_RANGE:
            raise self._too_many(last - first + 1)
        return list(map(str, range(first, last + 1)))

    def _too_many(self, count: int) -> InputError:
        return InputError(f"'{self}' expands to {count} rows; the limit is {MOST_IN_RANGE}. Narrow it.")

    def __str__(self) -> str:
        return ":".join([self.name, *(f"{key}={value}" for key, value in self.options.items())])
