"""The front ends that `tune` may try: the ranges and lists of `--features`."""

import re
from dataclasses import dataclass
from typing import Any

from featqual.components.errors import InputError
from featqual.components.frontend import Processing
from featqual.components.options import Option, describe_options
from featqual.registry import Registry
from featqual.registry.resolution import prefix_errors
from featqual.registry.syntax import Spec, split

_SHARED = "order=6..20:c0=true|false:window=0.015..0.04:deltas=0..2:cmvn=none|recording|speaker"
CEPSTRAL = f"mfcc:{_SHARED}:bands=22..40", f"plp:{_SHARED}", f"lfcc:{_SHARED}:bands=22..40"
"""What is searched unless `--features` says otherwise."""
CHOICE = "front end"
RANGE = re.compile(r"([-\d./e]*\d)\.\.([-\d./e]*\d)")


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    whole: bool

    def suggest(self, trial: Any, name: str) -> str:
        if self.whole:
            return str(trial.suggest_int(name, self.low, self.high))
        wide = self.low > 0 and self.high >= 10 * self.low
        # Three digits are enough to tell, and short enough to paste.
        rounded = float(f"{trial.suggest_float(name, self.low, self.high, log=wide):.3g}")
        return f"{min(max(rounded, self.low), self.high):g}"


@dataclass(frozen=True)
class Listed:
    values: list[str]

    def suggest(self, trial: Any, name: str) -> str:
        return str(trial.suggest_categorical(name, self.values))


@dataclass(frozen=True)
class Family:
    """One entry of `--features`."""

    name: str
    specs: list[Spec]
    searched: list[dict[str, Range | Listed]]
    """For each part of a join, by option."""
    defaults: str
    """Its notation with the searched options at their defaults."""

    def suggest(self, trial: Any) -> str:
        parts = []
        for number, (spec, searched) in enumerate(zip(self.specs, self.searched, strict=True), 1):
            prefix = self.name if len(self.specs) == 1 else f"{self.name}:{number}"
            values = {key: each.suggest(trial, f"{prefix}:{key}") for key, each in searched.items()}
            parts.append(Spec(spec.name, spec.options | values))
        return "+".join(map(str, parts))


def families(features: tuple[Any, ...] | None, registry: Registry) -> list[Family]:
    if not all(isinstance(each, str) for each in features or ()):
        raise InputError("tune searches notation, such as mfcc:order=8..20, and cannot vary an object.")
    found: dict[str, Family] = {}
    for text in dict.fromkeys(
        filter(None, (text for each in features or CEPSTRAL for text in split(each, ",")))
    ):
        specs = [Spec.parse(part) for part in split(text, "+")]
        name = "+".join(spec.name for spec in specs)
        name = f"{name} #{len(found) + 1}" if name in found else name
        searched, defaults = zip(*(_searched(spec, registry) for spec in specs), strict=True)
        found[name] = Family(name, specs, list(searched), "+".join(map(str, defaults)))
    if len(found) < 2 and not any(any(each.searched) for each in found.values()):
        raise InputError(
            "--features leaves nothing to search. Give ranges or lists, as in mfcc:order=8..20:deltas=0|2."
        )
    return list(found.values())


def _searched(spec: Spec, registry: Registry) -> tuple[dict[str, Range | Listed], Spec]:
    options = describe_options(registry.lookup("features", spec.name)) | describe_options(Processing)
    searched: dict[str, Range | Listed] = {}
    fixed = {}
    for key, text in spec.options.items():
        # A system may take further options, whose types only their values show.
        option = options.get(key.lower(), Option(key, (int, float, str), ""))
        with prefix_errors(spec):
            bounds = RANGE.fullmatch(text)
            values = [bounds[1], bounds[2]] if bounds and float in option.kinds else spec.values(key)
            checked = [option.convert(each.replace('"', "")) for each in values]
            if bounds and checked[0] > checked[-1]:
                raise InputError(f"the range of {key} is empty. Write {bounds[2]}..{bounds[1]}.")
        if len(values) > 1:
            ends = checked[0], checked[-1]
            whole = all(isinstance(each, int) for each in ends)
            searched[key] = Range(*ends, whole) if bounds else Listed(values)
        if len(values) == 1 or option.default is None:
            fixed[key] = values[0]
    return searched, Spec(spec.name, fixed)
