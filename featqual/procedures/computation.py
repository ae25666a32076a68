"""Computes what a plan needs and the cache lacks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Protocol

from featqual.cache.entries import Cache
from featqual.cache.keys import Key, Keys, combine, digest
from featqual.components.arrays import Array, SequenceSource
from featqual.components.chain import CLEAN, Chain
from featqual.components.frontend import FrontEnd
from featqual.components.measures import Cover
from featqual.components.normalisers import Normaliser
from featqual.components.table import Table
from featqual.corpus.sample import Sample
from featqual.execution.workers import Workers
from featqual.extraction.features import Wanted
from featqual.procedures.plan import ChosenMeasure, Plan, System
from featqual.procedures.profile import profile, shown_instances
from featqual.registry import Named
from featqual.scoring.design import Design
from featqual.scoring.evaluation import Evaluation
from featqual.scoring.outcome import Outcome

Profile = dict[str, Array]


class FrameSource(Protocol):
    """An `Extraction`, or the arrays that were given to `score`."""

    def key(self, cover: Cover) -> Key: ...

    def load(self, wanted: Iterable[Wanted]) -> None: ...

    def frames_by_fold(self, front_end: FrontEnd, condition: Chain, folds: Array) -> list[SequenceSource]: ...

    def frames(self, front_end: FrontEnd, condition: Chain, cover: Cover) -> tuple[Table, SequenceSource]: ...


@dataclass(eq=False)
class Cell:
    """One result to be: a measure of a system in a condition."""

    number: int
    """The system's."""
    system: System
    condition: Named[Chain]
    measure: ChosenMeasure
    normaliser: Named[Normaliser | None]
    """The one in force, which may be implied."""
    references: Chain
    """The condition of the training side."""

    @property
    def features(self) -> str:
        return self.system.features.label

    @property
    def coded_by_fold(self) -> bool:
        """True if it tests on k-means units, which must then be fitted on each fold's training side."""
        return self.measure.scored.classifies and self.system.features.component.kmeans is not None

    @property
    def sides(self) -> list[Wanted]:
        """The frames that are tested, and those that they are tested against."""
        front_end, cover = self.system.features.component, self.measure.scored.covers
        return [(front_end, self.condition.component, cover), (front_end, self.references, cover)]


def cells_of(plan: Plan) -> list[Cell]:
    return [
        Cell(
            number,
            system,
            condition,
            measure,
            plan.normaliser_for(system, measure),
            condition.component if plan.matched else CLEAN,
        )
        for condition in plan.conditions
        for number, system in enumerate(plan.systems)
        for measure in system.measures
    ]


class Computation:
    """The work on one sample."""

    def __init__(
        self, sample: Sample, design: Design, source: FrameSource, workers: Workers, cache: Cache, keys: Keys
    ) -> None:
        self.sample, self.design, self.source = sample, design, source
        self.workers, self.cache, self.keys = workers, cache, keys
        table = sample.instances
        audio = [sample.digests.get(name, "") for name in table.text("recording").texts()]
        spans = table.numbers("start").tolist(), table.numbers("end").tolist()
        self.digest = digest(sample.rate, list(zip(audio, *spans, table.text("label").texts(), strict=True)))
        self._key = combine(source.key("sample"), str(design.seed), design.codes.fold, design.codes.group)

    def with_design(self, design: Design) -> "Computation":
        """Work on the same frames."""
        return Computation(self.sample, design, self.source, self.workers, self.cache, self.keys)

    def key(self, purpose: str, *parts: Key) -> Key:
        return combine(purpose, self._key, *parts)

    def outcomes(self, cells: Sequence[Cell]) -> list[Outcome]:
        outcomes = {cell: Outcome(**found) for cell in cells if (found := self.cache.get(self._key_of(cell)))}
        missing = sorted((cell for cell in cells if cell not in outcomes), key=lambda cell: cell.number)
        self.source.load(side for cell in missing for side in cell.sides)
        with self.workers.display.bar("Scoring", len({cell.number for cell in missing})) as advance:
            for _, of_one_system in groupby(missing, key=lambda cell: cell.number):
                outcomes |= self._score(of_one_system)
                advance(1)
        return [outcomes[cell] for cell in cells]

    def profiles(self, plan: Plan) -> dict[str, Profile]:
        """By label. They tell which front ends give units."""
        front_ends, normaliser = plan.front_ends, plan.implied.component
        keys = {
            label: self.key("profile", *map(self.keys.of, (each, normaliser)))
            for label, each in front_ends.items()
        }
        found = {label: self.cache.get(key) or {} for label, key in keys.items()}
        missing = [label for label, each in found.items() if not each]
        # Whatever their measures need too, so that no recording is extracted twice.
        wanted = [side for cell in cells_of(plan) if cell.features in missing for side in cell.sides]
        self.source.load([*wanted, *((front_ends[label], CLEAN, "sample") for label in missing)])
        for label in missing:
            frames = self.source.frames(front_ends[label], CLEAN, "sample")[1]
            found[label] = profile(frames, shown_instances(self.design.size, self.design.seed), normaliser)
            self.cache.put(keys[label], found[label])
        return found

    def _score(self, cells: Iterable[Cell]) -> dict[Cell, Outcome]:
        """Measures of the same frames go together, and a normaliser is trained once for all conditions."""
        stages: dict[object, dict[str, list[Cell]]] = {}
        for cell in cells:
            measure = cell.measure.scored
            frames = cell.normaliser.label, measure.covers, id(cell.references), cell.coded_by_fold
            stage = frames, measure.most_folds
            stages.setdefault(stage, {}).setdefault(cell.condition.label, []).append(cell)
        outcomes = {}
        for by_condition in stages.values():
            for cell, outcome in self._score_stage(list(by_condition.values())):
                outcomes[cell] = outcome
                self.cache.put(self._key_of(cell), vars(outcome))
        return outcomes

    def _score_stage(self, by_condition: list[list[Cell]]) -> Iterator[tuple[Cell, Outcome]]:
        first = by_condition[0][0]
        front_end, cover = first.system.features.component, first.measure.scored.covers
        table, references = self.source.frames(front_end, first.references, cover)
        design = self.design if cover == "sample" else self.design.for_instances(table)
        design = design.with_most_folds(first.measure.scored.most_folds)
        evaluation = Evaluation(first.normaliser.component, design, self.workers)
        by_fold = partial(self.source.frames_by_fold, front_end, folds=design.codes.fold)
        coded = by_fold(first.references) if first.coded_by_fold else []
        for cells in by_condition:
            measures, condition = [cell.measure.scored for cell in cells], cells[0].condition.component
            matched = condition is first.references
            if coded:
                found = evaluation.outcomes_by_fold(measures, coded if matched else by_fold(condition), coded)
            else:
                tests = references if matched else self.source.frames(front_end, condition, cover)[1]
                found = evaluation.outcomes(measures, tests, references)
            yield from zip(cells, found, strict=True)

    def _key_of(self, cell: Cell) -> Key:
        system, measure = cell.system.features.component, cell.measure.scored
        components = system, cell.condition.component, cell.references, cell.normaliser.component, measure
        folds = str(self.design.folds_for(measure.most_folds))
        return self.key("outcome", self.source.key(measure.covers), folds, *map(self.keys.of, components))
