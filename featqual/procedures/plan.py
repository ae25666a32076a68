"""The plan of an experiment: its rows, their measures and its conditions."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from featqual.components.base import Component
from featqual.components.chain import CLEAN, Chain
from featqual.components.errors import InputError, blame
from featqual.components.frontend import FrontEnd
from featqual.components.measures import ErrorKind, Measure
from featqual.components.normalisers import Normaliser
from featqual.components.wording import listed
from featqual.corpus.sample import Sample
from featqual.procedures.default_cmvn import settle_cmvn
from featqual.registry import Named
from featqual.registry.resolution import prefix_errors
from featqual.registry.syntax import Spec
from featqual.statistics.verdict import system_name


@dataclass(frozen=True)
class ChosenMeasure:
    """A measure as `--metric` or `--classifier` named it."""

    label: str
    specs: tuple[Spec, ...]
    kind: Literal["metric", "classifier"]
    typed: Measure
    """The component that was asked for."""
    scored: Measure
    """The component that is run: the same, or the classifier of an error metric."""

    @property
    def is_classifier(self) -> bool:
        """True if it was named as a classifier. An error metric classifies too, but is shown as a metric."""
        return self.kind == "classifier"


@dataclass(frozen=True)
class System:
    """A row of the report: some features, the normaliser chosen for them, and what is measured of them."""

    features: str
    """The label of a front end, or of frames that were given."""
    normaliser: Named[Normaliser | None]
    measures: tuple[ChosenMeasure, ...]
    title: str = ""
    """A name of its own, such as a paper's."""

    @property
    def name(self) -> str:
        """What sentences call it."""
        return self.title or system_name(self.features, self.normaliser.label)

    @property
    def deciding(self) -> ChosenMeasure:
        """What the verdict rests on: the first classifier, else an error metric, else the first metric."""
        classifiers = [measure for measure in self.measures if measure.is_classifier]
        error_metrics = [measure for measure in self.measures if measure.typed.error_of]
        return (classifiers or error_metrics or self.measures)[0]


@dataclass(eq=False)
class Cell:
    """One place in the grid, which gives one result: a measure of a system in a condition."""

    system_number: int
    """The system's place in the plan."""
    system: System
    condition: Named[Chain]
    measure: ChosenMeasure
    normaliser: Named[Normaliser | None]
    """The one in force, which may be implied."""
    training_condition: Chain

    @property
    def features(self) -> str:
        """The label of its features."""
        return self.system.features

    @property
    def is_deciding(self) -> bool:
        """True if the verdict rests on its measure."""
        return self.measure is self.system.deciding

    @property
    def is_trained(self) -> bool:
        """True if its measure or its normaliser is fitted to each fold."""
        normaliser = self.normaliser.component
        return self.measure.scored.trained or (normaliser is not None and normaliser.trained)


@dataclass(frozen=True)
class Plan:
    """What an experiment compares."""

    systems: list[System]
    front_ends: dict[str, Named[FrontEnd]]
    """What makes each system's frames, by label. Empty where the user gave the frames."""
    conditions: list[Named[Chain]]
    matched: bool
    """True if conditions go on the training side too."""
    implied_normaliser: Named[Normaliser]
    """For a measure that needs a fixed length, in a system that has no normaliser."""
    by: ErrorKind
    """The error that the verdict rests on, if it rests on a classifier."""
    unit_metrics: tuple[ChosenMeasure, ...] = ()
    """The default metrics that a front end of discrete units gets besides, once it is prepared."""

    @property
    def features(self) -> list[str]:
        """The labels of the systems' features, once each."""
        return list(dict.fromkeys(system.features for system in self.systems))

    @property
    def measures(self) -> list[ChosenMeasure]:
        """The measures of all systems, once each."""
        by_name = {
            (measure.kind, measure.label): measure for system in self.systems for measure in system.measures
        }
        return list(by_name.values())

    @property
    def components(self) -> list[Component]:
        """Every component that it may call."""
        components: list[Component] = []
        for front_end in self.front_ends.values():
            components += [part.system for part in front_end.component.parts]
        for condition in self.conditions:
            components += condition.component.steps
        for measure in (*self.measures, *self.unit_metrics):
            components += [measure.typed, measure.scored]
        components += [system.normaliser.component for system in self.systems if system.normaliser.component]
        return [*components, self.implied_normaliser.component]

    def cells(self) -> list[Cell]:
        """Every result to compute, in the order of the results: by condition, system and measure."""
        cells = []
        for condition in self.conditions:
            training_condition = self.training_condition(condition.component)
            for number, system in enumerate(self.systems):
                for measure in system.measures:
                    normaliser = self.normaliser_for(system, measure)
                    cells.append(Cell(number, system, condition, measure, normaliser, training_condition))
        return cells

    def training_condition(self, condition: Chain) -> Chain:
        """What training hears where the tests are in this condition."""
        return condition if self.matched else CLEAN

    def normaliser_for(self, system: System, measure: ChosenMeasure) -> Named[Normaliser | None]:
        """The system's own normaliser, or the implied one if it has none and the measure needs one."""
        if system.normaliser.component is None and measure.scored.fixed_length:
            return self.implied_normaliser
        return system.normaliser

    def prepared_for(self, samples: Sequence[Sample]) -> "Plan":
        """The plan with its front ends prepared for these samples. Those of units gain `unit_metrics`."""
        front_ends = {label: prepare_front_end(named, samples) for label, named in self.front_ends.items()}
        units = [label for label, named in front_ends.items() if named.component.discrete]
        return replace(self.with_unit_metrics(units), front_ends=front_ends)

    def with_unit_metrics(self, units: Collection[str]) -> "Plan":
        """The plan with `unit_metrics` in each system whose features have one of these labels."""
        systems = []
        for system in self.systems:
            if system.features in units:
                systems.append(replace(system, measures=system.measures + self.unit_metrics))
            else:
                systems.append(system)
        return replace(self, systems=systems, unit_metrics=())

    def without_declared_objections(self) -> "Plan":
        """`without_objections`, going by what the front ends say that they give."""
        declared = {label: named.component.discrete for label, named in self.front_ends.items()}
        plan, _ = self.without_objections(declared)
        return plan

    def without_objections(self, discrete: Mapping[str, bool | None]) -> tuple["Plan", list[str]]:
        """The plan without each measure that cannot take a system's frames, and notes that say why.

        `discrete` tells by label whether features are units; those of unknown kind keep every measure.
        A system that would lose the verdict's measure is refused.
        """
        systems = []
        names_by_reason = defaultdict[str, list[str]](list)
        for system in self.systems:
            kept = []
            for measure in system.measures:
                reason = self._objection(system, measure, discrete.get(system.features))
                if not reason:
                    kept.append(measure)
                elif measure is system.deciding:
                    raise InputError(f"{system.name} cannot be scored: {reason}. Choose another measure.")
                else:
                    names_by_reason[reason].append(system.name)
            systems.append(replace(system, measures=tuple(kept)))
        notes = [
            f"Not measured for {listed(dict.fromkeys(names), 3)}: {reason}."
            for reason, names in names_by_reason.items()
        ]
        return replace(self, systems=systems), notes

    def _objection(self, system: System, measure: ChosenMeasure, discrete: bool | None) -> str | None:
        if discrete is None:
            return None
        if reason := measure.scored.objection(discrete):
            return reason
        normaliser = self.normaliser_for(system, measure).component
        return normaliser.objection(discrete) if normaliser else None


def prepare_front_end(named: Named[FrontEnd], samples: Sequence[Sample]) -> Named[FrontEnd]:
    """The front end with what only the corpus can tell filled in, such as its default `cmvn`."""
    recordings = {name: recording for sample in samples for name, recording in sample.recordings.items()}
    with blame(named.label, "its check of the recordings"):
        front_end = named.component.prepare(list(recordings.values()))
    with prefix_errors(named.label):
        front_end = settle_cmvn(front_end, samples)
    return replace(named, component=front_end)
