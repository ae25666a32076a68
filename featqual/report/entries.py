"""An experiment's results in the order of its ranking, and ways to group and choose them."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple, TypeVar

from featqual.record.results import Record, TraceStudy
from featqual.statistics.intervals import mean_of
from featqual.statistics.values import Result
from featqual.statistics.verdict import ALL_CONDITIONS

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

LONG_RUN = 18
ELISION = "…"


class Entry(NamedTuple):
    result: Result
    run: str
    """Which of several experiments it is from; empty where there is one."""
    hidden: frozenset[str]
    """A long run of options that its front end shares with its like, and that its name leaves out."""
    rank: int
    """Its place in the first verdict's ranking, from 1; 0 where it has none."""
    best: bool
    alias: str
    """What the second paper calls it, in a study of that paper; else empty."""

    @property
    def front_end(self) -> str:
        if not self.hidden:
            return self.result.features
        (part,) = self.result.components["features"]
        return ":".join([part.name, ELISION, *(each for each in part.settings if each not in self.hidden)])

    @property
    def chosen_normaliser(self) -> str:
        return "none" if self.result.implied else self.result.normaliser


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Groups, in order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def by_measure(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    return grouped(entries, lambda entry: entry.result.measure)


def by_system(entries: Iterable[Entry]) -> dict[int, list[Entry]]:
    return grouped(entries, lambda entry: entry.result.system)


def by_condition(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """By the name that a report gives it."""
    return grouped(entries, lambda entry: condition_name(entry.result))


def of_kind(entries: Iterable[Entry], kind: str) -> list[Entry]:
    return [entry for entry in entries if entry.result.kind == kind]


def in_condition(entries: Iterable[Entry], condition: str) -> list[Entry]:
    return [entry for entry in entries if entry.result.condition == condition]


def shared_options(results: Iterable[Result]) -> dict[str, frozenset[str]]:
    """By label. Thirteen layers of one model differ by the layer alone: `hf:…:layer=3`."""
    front_ends = {result.features: result.components["features"] for result in results}
    single = {label: parts[0] for label, parts in front_ends.items() if len(parts) == 1}
    hidden: dict[str, frozenset[str]] = {}
    for family in grouped(single, lambda label: single[label].name).values():
        own = [frozenset(single[label].settings) for label in family]
        common = frozenset.intersection(*own)
        if len(set(own)) == len(own) > 1 and sum(map(len, common)) > LONG_RUN:
            hidden |= dict.fromkeys(family, common)
    return hidden


def entries_of(record: Record, run: str = "", hidden: dict[str, frozenset[str]] | None = None) -> list[Entry]:
    """The best system first; within a system, the order of the run."""
    results, verdict, study = record.results, record.verdict, record.study
    hidden = shared_options(results) if hidden is None else hidden
    ranks = {index: rank for rank, index in enumerate(verdict.ranking, 1)}
    places = {results[index].system: rank for index, rank in ranks.items()}
    titles = study.systems if isinstance(study, TraceStudy) else {}
    aliases = {results[index].system: title for title, index in titles.items()}
    entries = [
        Entry(
            result,
            run,
            hidden.get(result.features, frozenset()),
            ranks.get(index, 0),
            index in verdict.best,
            aliases.get(result.system, ""),
        )
        for index, result in enumerate(results)
    ]
    return sorted(entries, key=lambda entry: places.get(entry.result.system, len(results) + 1))


def ranked(entries: Sequence[Entry]) -> list[Entry]:
    """What the first verdict rests on, best first."""
    return [entry for entry in entries if entry.rank]


def recognising(entries: Sequence[Entry]) -> list[Entry]:
    """The classifiers' entries, best first; without a classifier, those of a metric that classifies."""
    able = [entry for entry in entries if entry.result.confusion is not None]
    return sorted(of_kind(able, "classifier") or able, key=lambda entry: entry.rank or math.inf)


def deciding(entries: Sequence[Entry]) -> list[Entry]:
    """What the verdicts rest on, in each condition and then, where there are several, in their mean."""
    measure = attrgetter("result.system", "result.kind", "result.measure")
    measures = set(map(measure, ranked(entries)))
    rows, means = [entry for entry in entries if measure(entry) in measures], []
    for first, *later in by_system(rows).values():
        if later:
            results = [each.result for each in (first, *later)]
            mean = replace(
                first.result,
                condition=ALL_CONDITIONS,
                components=first.result.components | {"condition": []},
                estimate=mean_of([each.estimate for each in results]),
                snr=math.nan,
                other_errors={
                    kind: mean_of([e.estimate_of(kind) for e in results])
                    for kind in first.result.other_errors
                },
            )
            means.append(first._replace(result=mean))
    return rows + means


def snr_of(result: Result) -> float | None:
    """The signal-to-noise ratio, where the condition is noise alone."""
    return None if math.isnan(result.snr) else result.snr


def condition_name(result: Result) -> str:
    """The rows of `--snr` are labelled by a bare number."""
    snr = snr_of(result)
    return f"{snr:g} dB" if snr is not None and result.condition == f"{snr:g}" else result.condition
