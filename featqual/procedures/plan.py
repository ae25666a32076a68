"""From the components that were asked for to the rows of an experiment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Literal

from featqual.cache.keys import has_plain_options
from featqual.components.errors import InputError
from featqual.components.frontend import FrontEnd
from featqual.components.metrics import ErrorMetric
from featqual.components.normalisers import Normaliser
from featqual.extraction.noise import Condition, conditions
from featqual.procedures import options as defaults
from featqual.procedures.options import ExperimentOptions
from featqual.registry import Kind, Named, Registry, create, resolve
from featqual.registry.resolution import Choices
from featqual.scoring.evaluation import Scorable
from featqual.statistics.verdict import system_name

MOST_RESULTS = 100_000


@dataclass(frozen=True)
class Measure:
    label: str
    kind: Literal["metric", "classifier"]
    typed: Any
    """The component that was asked for."""
    scored: Scorable
    """The same, or an error metric's classifier."""


@dataclass(frozen=True)
class System:
    """A row of the report: a front end, the normaliser chosen for it, and what is measured of them."""

    features: Named[FrontEnd]
    normaliser: Named[Normaliser | None]
    measures: tuple[Measure, ...]
    title: str = ""
    """A paper's name for it."""

    @property
    def name(self) -> str:
        return self.title or system_name(self.features.label, self.normaliser.label)

    @property
    def deciding(self) -> Measure:
        """What the verdict rests on: the first classifier, else an error metric, else the first metric."""
        classifiers = (each for each in self.measures if each.kind == "classifier")
        errors = (each for each in self.measures if isinstance(each.typed, ErrorMetric))
        return next(chain(classifiers, errors, self.measures))


@dataclass(frozen=True)
class Plan:
    systems: list[System]
    conditions: list[Condition]
    implied: Named[Normaliser]
    by: Literal["pair", "multiclass"]

    def normaliser_for(self, system: System, measure: Measure) -> Named[Normaliser | None]:
        needs_one = system.normaliser.component is None and getattr(measure.scored, "fixed_length", False)
        return self.implied if needs_one else system.normaliser

    @property
    def front_ends(self) -> dict[str, FrontEnd]:
        return {system.features.label: system.features.component for system in self.systems}

    @property
    def measures(self) -> list[Measure]:
        return list(
            {(each.kind, each.label): each for system in self.systems for each in system.measures}.values()
        )

    def settled(self, seed: int, *, has_speakers: bool) -> "Plan":
        """The same, with what the corpus decides: the noise's seed, and every front end's `cmvn`."""
        settled = {label: settle(Named(label, each), has_speakers) for label, each in self.front_ends.items()}
        return replace(
            self,
            systems=[replace(each, features=settled[each.features.label]) for each in self.systems],
            conditions=[each if each.snr is None else replace(each, seed=seed) for each in self.conditions],
        )


def settle(front_end: Named[FrontEnd], has_speakers: bool) -> Named[FrontEnd]:
    if not has_speakers and any(part.processing.cmvn == "speaker" for part in front_end.component.parts):
        raise InputError(
            f"{front_end.label}: cmvn=speaker needs speakers, and this corpus names none. "
            "Name them with --pattern, or use cmvn=recording or cmvn=corpus."
        )
    return Named(front_end.label, front_end.component.settled(has_speakers))


def grid(options: ExperimentOptions, registry: Registry) -> Plan:
    """Every front end with every normaliser and measure."""
    front_ends = chosen("features", options.features, defaults.DEFAULT_FEATURES, registry)
    normalisers = distinct(resolve("normaliser", options.normalisers, registry)) or [Named("none", None)]
    metrics = chosen("metric", options.metrics, defaults.DEFAULT_METRICS, registry)
    classifiers = chosen("classifier", options.classifiers, defaults.DEFAULT_CLASSIFIER, registry)
    measures = (
        *(
            Measure(each.label, "metric", each.component, _scored(each.component, registry))
            for each in metrics
        ),
        *(Measure(each.label, "classifier", each.component, each.component) for each in classifiers),
    )
    if not front_ends:
        raise InputError("--features is empty. Name a front end, such as mfcc.")
    if not measures:
        raise InputError("--metric and --classifier are both none, so there is nothing to measure. Name one.")
    if options.by == "multiclass" and not classifiers:
        raise InputError("--by multiclass needs a classifier. Add one, such as --classifier dtw.")
    heard = conditions("clean" if options.snr is None else options.snr, options.noise or "white")
    if (count := len(front_ends) * len(normalisers) * len(measures) * len(heard)) > MOST_RESULTS:
        raise InputError(
            f"This grid has {count:,} results; the limit is {MOST_RESULTS:,}. Narrow the ranges."
        )
    for front_end in front_ends if any(each.snr is not None for each in heard) else ():
        if not all(part.system.reads_audio for part in front_end.component.parts):
            raise InputError(
                f"{front_end.label} reads no audio, so the noise of --snr cannot reach it. Drop one of them."
            )
    implied = resolve("normaliser", defaults.DEFAULT_NORMALISER, registry)[0]
    systems = [
        System(features, normaliser, measures) for features in front_ends for normaliser in normalisers
    ]
    return Plan(systems, heard, implied, options.by or "pair")


def chosen(kind: Kind, choices: Choices | None, default: str, registry: Registry) -> list[Named[Any]]:
    named = resolve(kind, default if choices is None else choices, registry)
    return distinct([each for each in named if each.component is not None])


def distinct(named: Sequence[Named[Any]]) -> list[Named[Any]]:
    """One of whatever was asked for twice. Different objects that are spelt alike get a number."""
    kept: dict[str, Named[Any]] = {}
    for each in named:
        label, number = each.label, 1
        while label in kept and not _same(kept[label].component, each.component):
            label = f"{each.label} #{(number := number + 1)}"
        kept.setdefault(label, Named(label, each.component))
    return list(kept.values())


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, FrontEnd):
        return all(_same(a.system, b.system) for a, b in zip(first.parts, second.parts, strict=True))
    return first is second or (
        type(first) is type(second) and has_plain_options(first) and has_plain_options(second)
    )


def _scored(metric: Any, registry: Registry) -> Any:
    return create("classifier", metric.classifier, registry) if isinstance(metric, ErrorMetric) else metric
