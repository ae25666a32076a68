"""Computes what a plan needs and the cache lacks."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby

from featqual.cache.entries import Cache
from featqual.cache.keys import Key, Keys, combine, digest
from featqual.cache.spool import Spool
from featqual.components.arrays import Array, SequenceSource
from featqual.components.frontend import FrontEnd
from featqual.components.normalisers import Normaliser
from featqual.corpus.sample import Sample
from featqual.execution.pool import Pool
from featqual.extraction.features import Extraction
from featqual.extraction.noise import CLEAN, Condition
from featqual.procedures.plan import Measure, Plan, System
from featqual.procedures.profile import profile, shown_instances
from featqual.registry import Named
from featqual.scoring.design import Design
from featqual.scoring.evaluation import evaluate
from featqual.scoring.outcome import Outcome
from featqual.scoring.scope import Normalising


@dataclass(eq=False)
class Cell:
    """One result to be: a measure of a system in a condition."""

    number: int
    """The system's."""
    system: System
    condition: Condition
    measure: Measure
    normaliser: Named[Normaliser | None]
    """The one in force, which may be implied."""

    @property
    def features(self) -> str:
        return self.system.features.label


def cells_of(plan: Plan) -> list[Cell]:
    return [
        Cell(number, system, condition, measure, plan.normaliser_for(system, measure))
        for condition in plan.conditions
        for number, system in enumerate(plan.systems)
        for measure in system.measures
    ]


class Computation:
    """The work on one sample."""

    def __init__(self, sample: Sample, design: Design, pool: Pool, cache: Cache, keys: Keys) -> None:
        self.sample, self.design, self.pool, self.cache, self.keys = sample, design, pool, cache, keys
        table = sample.instances
        recordings = table.text("recording").texts()
        spans = table.numbers("start").tolist(), table.numbers("end").tolist()
        audio = map(sample.digests.__getitem__, recordings)
        self.digest = digest(sample.rate, list(zip(audio, *spans, table.text("label").texts(), strict=True)))
        codes = design.codes
        self._key = digest(
            *(self.digest, recordings, design.seed, design.units),
            *(codes.speaker, codes.item, codes.fold, codes.unit),
        )

    def key(self, purpose: str, *parts: Key) -> Key:
        return combine(purpose, self._key, *parts)

    def frames(
        self, front_ends: dict[str, FrontEnd], needed: Iterable[tuple[str, Condition]], spool: Spool
    ) -> dict[tuple[str, Condition], SequenceSource]:
        """The instances as each needed front end, by label, hears them in a condition."""
        extraction = Extraction(self.sample, self.pool, self.cache, self.keys, spool)
        wanted = list(dict.fromkeys(needed))
        found: dict[tuple[str, Condition], SequenceSource] = {}
        for condition in dict.fromkeys(condition for _, condition in wanted):
            together = [each for each in wanted if each[1] == condition]
            sources = extraction.features([front_ends[label] for label, _ in together], condition)
            found.update(zip(together, sources, strict=True))
        return found

    def run(self, plan: Plan, cells: Sequence[Cell]) -> tuple[list[Outcome], dict[str, dict[str, Array]]]:
        """Each cell's outcome, and each front end's profile."""
        front_ends, pool = plan.front_ends, plan.implied.component
        profile_keys = {
            label: self.key("profile", self.keys.of(each), self.keys.of(pool))
            for label, each in front_ends.items()
        }
        profiles = {label: self.cache.get(key) or {} for label, key in profile_keys.items()}
        outcomes = {
            cell: Outcome(**arrays) for cell in cells if (arrays := self.cache.get(self._cell_key(cell)))
        }
        missing = [cell for cell in cells if cell not in outcomes]
        unprofiled = [label for label in front_ends if not profiles[label]]
        needed = [(label, CLEAN) for label in unprofiled]
        needed += [(cell.features, condition) for cell in missing for condition in (CLEAN, cell.condition)]
        with closing(Spool()) as spool:
            frames = self.frames(front_ends, needed, spool)
            for label in unprofiled:
                shown = shown_instances(self.design.size, self.design.seed)
                profiles[label] = profile(frames[label, CLEAN], shown, pool)
                self.cache.put(profile_keys[label], profiles[label])
            outcomes |= self._score(missing, frames)
        return [outcomes[cell] for cell in cells], profiles

    def _score(
        self, cells: Sequence[Cell], frames: dict[tuple[str, Condition], SequenceSource]
    ) -> dict[Cell, Outcome]:
        stages: dict[tuple[int, str], list[Cell]] = {}
        for cell in cells:
            stages.setdefault((cell.number, cell.normaliser.label), []).append(cell)
        outcomes = {}
        with self.pool.display.bar("Scoring", len({cell.number for cell in cells})) as advance:
            for _, of_one_system in groupby(sorted(stages), key=lambda stage: stage[0]):
                for stage in map(stages.__getitem__, of_one_system):
                    normalising = Normalising(stage[0].normaliser.component, self.design, self.pool)
                    for condition, alike in groupby(stage, key=lambda cell: cell.condition):
                        together, label = list(alike), stage[0].features
                        components = [cell.measure.scored for cell in together]
                        found = evaluate(
                            components, normalising, frames[label, condition], frames[label, CLEAN]
                        )
                        for cell, outcome in zip(together, found, strict=True):
                            outcomes[cell] = outcome
                            self.cache.put(self._cell_key(cell), vars(outcome))
                advance(1)
        return outcomes

    def _cell_key(self, cell: Cell) -> Key:
        components = cell.system.features.component, cell.normaliser.component, cell.measure.scored
        return self.key("outcome", cell.condition.key, *map(self.keys.of, components))
