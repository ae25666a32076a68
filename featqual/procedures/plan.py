"""From the components that were asked for to the rows of an experiment."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Literal

from featqual.cache.identity import identity
from featqual.components.base import Component
from featqual.components.chain import Chain
from featqual.components.errors import InputError, blame
from featqual.components.frontend import FrontEnd
from featqual.components.measures import Measure
from featqual.components.normalisers import Normaliser
from featqual.components.wording import listed
from featqual.corpus.sample import Sample
from featqual.procedures import options as defaults
from featqual.procedures.conditions import chosen_conditions
from featqual.procedures.options import ExperimentOptions
from featqual.registry import Kind, Named, Registry, create, resolve
from featqual.registry.resolution import NOTHING, Choices, prefix_errors
from featqual.registry.syntax import Spec
from featqual.statistics.verdict import system_name

MOST_RESULTS = 100_000


@dataclass(frozen=True)
class ChosenMeasure:
    label: str
    specs: tuple[Spec, ...]
    kind: Literal["metric", "classifier"]
    typed: Measure
    """The component that was asked for."""
    scored: Measure
    """The same, or an error metric's classifier."""


@dataclass(frozen=True)
class System:
    """A row of the report: a front end, the normaliser chosen for it, and what is measured of them."""

    features: Named[FrontEnd]
    normaliser: Named[Normaliser | None]
    measures: tuple[ChosenMeasure, ...]
    title: str = ""
    """A paper's name for it."""

    @property
    def name(self) -> str:
        return self.title or system_name(self.features.label, self.normaliser.label)

    @property
    def deciding(self) -> ChosenMeasure:
        """What the verdict rests on: the first classifier, else an error metric, else the first metric."""
        classifiers = (each for each in self.measures if each.kind == "classifier")
        errors = (each for each in self.measures if each.typed.error_of)
        return next(chain(classifiers, errors, self.measures))


@dataclass(frozen=True)
class Plan:
    systems: list[System]
    conditions: list[Named[Chain]]
    matched: bool
    """True if conditions go on the training side too."""
    implied: Named[Normaliser]
    by: Literal["pair", "multiclass"]
    unit_metrics: tuple[ChosenMeasure, ...] = ()
    """The default metrics that a front end of discrete units gets besides."""

    def normaliser_for(self, system: System, measure: ChosenMeasure) -> Named[Normaliser | None]:
        needs_one = system.normaliser.component is None and measure.scored.fixed_length
        return self.implied if needs_one else system.normaliser

    @property
    def front_ends(self) -> dict[str, FrontEnd]:
        return {system.features.label: system.features.component for system in self.systems}

    @property
    def measures(self) -> list[ChosenMeasure]:
        every = (each for system in self.systems for each in system.measures)
        return list({(each.kind, each.label): each for each in every}.values())

    @property
    def components(self) -> list[Component]:
        """Every component that it may call."""
        return [
            *(part.system for front_end in self.front_ends.values() for part in front_end.parts),
            *(step for condition in self.conditions for step in condition.component.steps),
            *(
                each
                for measure in (*self.measures, *self.unit_metrics)
                for each in (measure.typed, measure.scored)
            ),
            *(system.normaliser.component for system in self.systems if system.normaliser.component),
            self.implied.component,
        ]

    def for_sample(self, sample: Sample) -> "Plan":
        """The same, with what the corpus decides of each front end."""
        prepared = {label: prepare(label, each, sample) for label, each in self.front_ends.items()}
        systems = [
            replace(
                each,
                features=replace(each.features, component=(front_end := prepared[each.features.label])),
                measures=each.measures + (self.unit_metrics if front_end.discrete else ()),
            )
            for each in self.systems
        ]
        return replace(self, systems=systems, unit_metrics=())

    def without_objections(self, discrete: Callable[[str], bool | None]) -> tuple["Plan", list[str]]:
        """Leave out each measure that cannot take a front end's frames, where their kind is known.

        Also gives the reasons. A system that would lose the verdict's measure is refused.
        """
        systems, lacking = [], defaultdict[str, list[str]](list)
        for system in self.systems:
            kind, kept = discrete(system.features.label), []
            for measure in system.measures:
                readers = self.normaliser_for(system, measure).component, measure.scored
                reason = None if kind is None else _objection(readers, kind)
                if not reason:
                    kept.append(measure)
                elif measure is system.deciding:
                    raise InputError(f"{system.name} cannot be scored: {reason}. Choose another measure.")
                else:
                    lacking[reason].append(system.name)
            systems.append(replace(system, measures=tuple(kept)))
        notes = [
            f"Not measured for {listed(dict.fromkeys(names), 3)}: {reason}."
            for reason, names in lacking.items()
        ]
        return replace(self, systems=systems), notes


def _objection(readers: tuple[Normaliser | None, Measure], discrete: bool) -> str | None:
    normaliser, measure = readers
    return measure.objection(discrete) or (normaliser.objection(discrete) if normaliser else None)


def prepare(label: str, front_end: FrontEnd, sample: Sample) -> FrontEnd:
    with blame(label, "its check of the recordings"):
        front_end = front_end.prepare(list(sample.recordings.values()))
    with prefix_errors(label):
        return front_end.with_default_cmvn(has_speakers=sample.has_speakers)


def grid(options: ExperimentOptions, registry: Registry) -> Plan:
    """Every front end with every normaliser and measure, in every condition."""
    front_ends = chosen("features", options.features, defaults.DEFAULT_FEATURES, registry)
    normalisers = distinct(resolve("normaliser", options.normalisers, registry)) or [NOTHING]
    classifiers = _measures("classifier", options.classifiers, defaults.DEFAULT_CLASSIFIERS, registry)
    measures = _measures("metric", options.metrics, defaults.DEFAULT_METRICS, registry) + classifiers
    conditions = distinct(chosen_conditions(options, registry))
    if not front_ends:
        raise InputError("--features is empty. Name a front end, such as mfcc.")
    if not measures:
        raise InputError("--metric and --classifier are both none, so there is nothing to measure. Name one.")
    if options.by == "multiclass" and not classifiers:
        raise InputError("--by multiclass needs a classifier. Add one, such as --classifier hmm.")
    if (count := len(front_ends) * len(normalisers) * len(measures) * len(conditions)) > MOST_RESULTS:
        raise InputError(
            f"This grid has {count:,} results; the limit is {MOST_RESULTS:,}. Narrow the ranges."
        )
    for front_end in front_ends if any(each.component.steps for each in conditions) else ():
        if not all(part.system.reads_audio for part in front_end.component.parts):
            raise InputError(
                f"{front_end.label} reads no audio, so --condition and --snr cannot reach it. Drop one."
            )
    systems = [
        System(features, normaliser, measures) for features in front_ends for normaliser in normalisers
    ]
    deciding = systems[0].deciding
    return Plan(
        systems,
        conditions,
        options.matched,
        resolve("normaliser", defaults.DEFAULT_NORMALISER, registry)[0],
        options.by or (deciding.scored.verdict_error if deciding.kind == "classifier" else "pair"),
        _measures("metric", options.metrics and (), defaults.UNIT_METRICS, registry),
    )


def chosen(kind: Kind, choices: Choices | None, default: str, registry: Registry) -> list[Named[Any]]:
    named = resolve(kind, default if choices is None else choices, registry)
    return distinct(each for each in named if each.component is not None)


def distinct(named: Iterable[Named[Any]]) -> list[Named[Any]]:
    """One of whatever was asked for twice. Different objects that are spelt alike get a number."""
    kept: dict[str, Named[Any]] = {}
    for each in named:
        label, number = each.label, 1
        while (
            label in kept and each.component and identity(kept[label].component) != identity(each.component)
        ):
            label = f"{each.label} #{(number := number + 1)}"
        kept.setdefault(label, replace(each, label=label))
    return list(kept.values())


def _measures(
    kind: Literal["metric", "classifier"], choices: Sequence[Any] | None, default: str, registry: Registry
) -> tuple[ChosenMeasure, ...]:
    def scored(measure: Measure) -> Any:
        return create("classifier", measure.error_of, registry) if measure.error_of else measure

    named = chosen(kind, choices, default, registry)
    return tuple(
        ChosenMeasure(each.label, each.specs, kind, each.component, scored(each.component)) for each in named
    )
