"""The front ends that `tune` may try: the ranges and lists of `--features`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from optuna import Trial

from featqual.components.errors import InputError
from featqual.components.frontend import Processing
from featqual.components.options import Option, describe_options
from featqual.procedures import defaults
from featqual.registry import Registry
from featqual.registry.resolution import own_label, prefix_errors, spelt_out
from featqual.registry.syntax import Spec, range_ends, split, split_name, unquote, with_name

FAMILY_PARAMETER = "front end"
"""Optuna's name for the choice among several families."""


@dataclass(frozen=True)
class Range:
    """An option that is searched between two ends, which are included."""

    low: float
    high: float
    whole: bool
    """True if it takes whole numbers only."""

    def suggest(self, trial: Trial, parameter: str) -> str:
        """The trial's value, as it would be typed."""
        if self.whole:
            return str(trial.suggest_int(parameter, int(self.low), int(self.high)))
        spans_a_decade = self.low > 0 and self.high >= 10 * self.low
        value = trial.suggest_float(parameter, self.low, self.high, log=spans_a_decade)
        # Three digits tell trials apart, and are short enough to paste.
        rounded = float(f"{value:.3g}")
        return f"{min(max(rounded, self.low), self.high):g}"


@dataclass(frozen=True)
class Alternatives:
    """An option that is searched among listed values."""

    values: list[str]

    def suggest(self, trial: Trial, parameter: str) -> str:
        """The trial's value, as it would be typed."""
        return str(trial.suggest_categorical(parameter, self.values))


Searched = dict[str, Range | Alternatives]
"""What is searched of one feature system, by option."""


@dataclass(frozen=True)
class Family:
    """One entry of `--features`, such as `mfcc:order=8..20+pitch`."""

    name: str
    specs: list[Spec]
    """One for each part of a join."""
    searched: list[Searched]
    """One for each part of a join."""
    defaults: str
    """Its entry with the searched options at their defaults."""
    has_own_name: bool
    """True if the user gave its name, which its rows then go by."""

    def suggest(self, trial: Trial) -> str:
        """The trial's front end, as an entry of `--features`."""
        parts = []
        for number, (spec, searched) in enumerate(zip(self.specs, self.searched, strict=True), 1):
            prefix = self.name if len(self.specs) == 1 else f"{self.name}:{number}"
            values = {key: choices.suggest(trial, f"{prefix}:{key}") for key, choices in searched.items()}
            parts.append(Spec(spec.name, spec.options | values))
        notation = "+".join(map(str, parts))
        if self.has_own_name:
            return with_name(unquote(own_label(self.name, parts, self.searched)), notation)
        return notation


def suggest_front_end(families: Sequence[Family], trial: Trial) -> str:
    """Let the trial choose a family and then its options. Returns the entry."""
    if len(families) == 1:
        return families[0].suggest(trial)
    by_name = {family.name: family for family in families}
    return by_name[trial.suggest_categorical(FAMILY_PARAMETER, list(by_name))].suggest(trial)


def parse_families(features: tuple[Any, ...] | None, registry: Registry) -> list[Family]:
    """One family for each entry of `--features`, or of the default search if that is empty."""
    texts: list[Any] = list(spelt_out(features or defaults.SEARCHED_FEATURES))
    if not all(isinstance(text, str) for text in texts):
        raise InputError("tune searches notation, such as mfcc:order=8..20, and cannot vary an object.")
    entries = [entry for text in texts for entry in split(text, ",") if entry]
    families: dict[str, Family] = {}
    for entry in dict.fromkeys(entries):
        own_name, notation = split_name(entry)
        specs = [Spec.parse(part) for part in split(notation, "+")]
        name = own_name or "+".join(spec.name for spec in specs)
        if name in families:
            if own_name or families[name].has_own_name:
                raise InputError(f"Two front ends are called '{name}'. Give each a name of its own.")
            name = f"{name} #{len(families) + 1}"
        searched, fixed = zip(*(_divide_options(spec, registry) for spec in specs), strict=True)
        baseline = "+".join(map(str, fixed))
        if own_name:
            baseline = with_name(own_name, baseline)
        families[name] = Family(name, specs, list(searched), baseline, bool(own_name))
    searches_options = any(searched for family in families.values() for searched in family.searched)
    if len(families) < 2 and not searches_options:
        raise InputError(
            "--features leaves nothing to search. Give ranges or lists, as in mfcc:order=8..20:deltas=0|2."
        )
    return list(families.values())


def _divide_options(spec: Spec, registry: Registry) -> tuple[Searched, Spec]:
    """The options to search, and the spec without them. One with no default stays, at its first value."""
    options = describe_options(registry.lookup("features", spec.name)) | describe_options(Processing)
    searched: Searched = {}
    fixed = {}
    for key, text in spec.options.items():
        # A system may take further options, whose types only their values show.
        option = options.get(key.lower(), Option(key, (int, float, str), ""))
        ends = range_ends(text)
        with prefix_errors(spec):
            # A range of real numbers cannot be listed, so only its ends are checked.
            texts = list(ends) if ends and float in option.kinds else spec.values(key)
            values = [option.convert(unquote(text)) for text in texts]
            if ends and values[0] > values[-1]:
                raise InputError(f"the range of {key} is empty. Write {ends[1]}..{ends[0]}.")
        if len(texts) > 1 and ends:
            low, high = values[0], values[-1]
            searched[key] = Range(low, high, whole=isinstance(low, int) and isinstance(high, int))
        elif len(texts) > 1:
            searched[key] = Alternatives(texts)
        if key not in searched or option.default is None:
            fixed[key] = texts[0]
    return searched, Spec(spec.name, fixed)
