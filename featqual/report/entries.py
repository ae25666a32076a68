"""An experiment's results in the order of its ranking, each with the names that a report gives it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from featqual.record.results import Record, Result, TraceStudy
from featqual.report.blocks import Column
from featqual.report.labels import elided, short_labels
from featqual.report.text import condition_name

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


class Entry(NamedTuple):
    result: Result
    run: str
    """Which of several experiments it is from; empty where there is one."""
    front_end: str
    """Its label, with `…` for a long run of options that it shares with its like."""
    implied: bool
    """Whether its normaliser was given to it and not chosen."""
    rank: int
    """Its place in the verdict's ranking, from 1; 0 where it has none."""
    best: bool
    alias: str
    """What the second paper calls it, in a study of that paper; else empty."""

    @property
    def normaliser(self) -> str:
        return self.result.normaliser + (" (implied)" if self.implied else "")

    @property
    def chosen_normaliser(self) -> str:
        return "none" if self.implied else self.result.normaliser


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Groups, in order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def entries_of(experiment: Record, run: str = "", short: dict[str, str] | None = None) -> list[Entry]:
    """The best system first; within a system, the order of the run."""
    results, verdict = experiment.results, experiment.verdict
    short = short or short_labels(result.features for result in results)
    ranks = {index: rank for rank, index in enumerate(verdict.ranking, 1)}
    places = {results[index].system: rank for index, rank in reversed(ranks.items())}
    chosen = ["none", *experiment.provenance.options["normalisers"]]
    plain = {result.system for result in results if result.normaliser == "none"}
    study = experiment.study
    aliases = {index: name for name, index in study.systems.items()} if isinstance(study, TraceStudy) else {}
    entries = [
        Entry(
            result,
            run,
            short[result.features],
            result.normaliser not in chosen or (result.normaliser != "none" and result.system in plain),
            ranks.get(index, 0),
            index in verdict.best,
            aliases.get(index, ""),
        )
        for index, result in enumerate(results)
    ]
    return sorted(entries, key=lambda entry: places.get(entry.result.system, len(results) + 1))


def ranked(entries: Sequence[Entry]) -> list[Entry]:
    """What the verdict rests on, best first."""
    return sorted((entry for entry in entries if entry.rank), key=lambda entry: entry.rank)


def abbreviations(entries: Sequence[Entry]) -> list[str]:
    """A sentence for each `…`."""
    shortened = {entry.result.features: entry.front_end for entry in entries}
    return list(dict.fromkeys(elided(full, short) for full, short in shortened.items() if short != full))


def shared_measure(entries: Sequence[Entry]) -> str:
    """The measure's name and a space, or nothing where the entries have several."""
    first, *others = {entry.result.measure for entry in entries}
    return "" if others else f"{first} "


def key_columns(entries: Sequence[Entry], *, implied: bool = True) -> list[Column]:
    """The columns that tell these entries apart. `implied` shows normalisers that were not chosen too."""
    if all(entry.alias for entry in entries) and len({entry.alias for entry in entries}) == len(entries):
        return [Column(["system"], [entry.alias for entry in entries])]
    columns = [Column(["front end"], [entry.front_end for entry in entries])]
    normalisers = [entry.normaliser if implied else entry.chosen_normaliser for entry in entries]
    if set(normalisers) != {"none"}:
        columns.append(Column(["normaliser"], normalisers))
    if len({entry.result.measure for entry in entries if entry.result.kind == "classifier"}) > 1:
        columns.append(Column(["classifier"], [entry.result.measure for entry in entries]))
    if any(entry.result.condition != "clean" for entry in entries):
        columns.append(Column(["noise"], [condition_name(entry.result.condition) for entry in entries]))
    if any(entry.run for entry in entries):
        columns.append(Column(["run"], [entry.run for entry in entries]))
    return columns


def names(entries: Sequence[Entry]) -> list[str]:
    """Each entry's name in one line, without what all have in common."""
    first, *others = key_columns(entries, implied=False)
    varying = [column.cells for column in others if len(set(column.cells)) > 1]
    rows = zip(first.cells, *varying, strict=True)
    return [", ".join([name, *(cell for cell in rest if cell != "none")]) for name, *rest in rows]


def hardest_pairs(result: Result, most: int | None = None) -> list[tuple[int, int]]:
    """Pairs of class indices, worst value first and undefined ones last."""
    first, second = np.triu_indices(len(result.pairs), 1)
    values = result.pairs[first, second]
    order = np.argsort(values * (1 if result.higher_is_better else -1), kind="stable")[:most]
    return list(zip(first[order].tolist(), second[order].tolist(), strict=True))
