"""An experiment's results in the order of its ranking, and ways to group them."""

import math
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from featqual.record.results import Record, TraceStudy
from featqual.statistics.values import ComponentInfo, Result

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

LONGEST_SHARED_SETTINGS = 18
"""Characters. Settings that all front ends of one name share are left out of labels if they take more."""
ELLIPSIS = "…"


class ReportRow(NamedTuple):
    """A result, with its place and its name in a report."""

    result: Result
    rank: int
    """Its system's place in the verdict's ranking, from 1; 0 unless the verdict rests on its measure."""
    best: bool
    """True if it has a rank, and its system leads or is too close to call."""
    hidden_settings: frozenset[str]
    """The settings, each as `key=value`, that its front end's label shows as `…`."""
    paper_name: str = ""
    """What the second paper calls its system, in a study of that paper."""
    run: str = ""
    """Its experiment's letter, in a table of several experiments."""
    has_conditions: bool = False
    """True if its experiment has any condition but clean audio, so that its own must be named."""

    @property
    def front_end(self) -> str:
        """The front end's label, abbreviated if it has hidden settings: `hf:…:layer=3`."""
        if not self.hidden_settings:
            return self.result.features
        (part,) = self.result.components["features"]
        shown = [setting for setting in part.settings if setting not in self.hidden_settings]
        return ":".join([part.name, ELLIPSIS, *shown])

    @property
    def chosen_normaliser(self) -> str:
        """The label of the normaliser that the user chose; `none` where one was only implied."""
        return "none" if self.result.implied else self.result.normaliser

    @property
    def condition(self) -> str:
        """The condition's label. Those of `--snr` are bare numbers, and get their unit."""
        snr = self.result.snr
        if not math.isnan(snr) and self.result.condition == f"{snr:g}":
            return f"{snr:g} dB"
        return self.result.condition

    @property
    def is_classifier(self) -> bool:
        """True for a classifier's result, and False for a metric's."""
        return self.result.kind == "classifier"

    @property
    def classifies(self) -> bool:
        """True if each instance was given a class, as by every classifier and some metrics."""
        return self.result.confusion is not None


def rows_of(record: Record) -> list[ReportRow]:
    """A row for each result: the best system's first, and within a system in the order of the run."""
    results, verdict = record.results, record.verdict
    ranks = {_in_any_condition(results[index]): rank for rank, index in enumerate(verdict.ranking, 1)}
    best = {_in_any_condition(results[index]) for index in verdict.best}
    has_conditions = any(result.components["condition"] for result in results)
    paper_names = {}
    if isinstance(record.study, TraceStudy):
        paper_names = {results[index].system: name for name, index in record.study.systems.items()}
    rows = [
        ReportRow(
            result,
            rank=ranks.get(_in_any_condition(result), 0),
            best=_in_any_condition(result) in best,
            hidden_settings=frozenset(),
            paper_name=paper_names.get(result.system, ""),
            has_conditions=has_conditions,
        )
        for result in results
    ]
    system_ranks = {system: rank for (system, _, _), rank in ranks.items()}
    rows.sort(key=lambda row: system_ranks.get(row.result.system, math.inf))
    return hide_shared_settings(rows)


def _in_any_condition(result: Result) -> tuple[int, str, str]:
    return result.system, result.kind, result.measure


def across_conditions(rows: Iterable[ReportRow]) -> list[list[ReportRow]]:
    """The rows in lists whose members differ only in their condition."""
    return list(grouped(rows, lambda row: _in_any_condition(row.result)).values())


def hide_shared_settings(rows: Sequence[ReportRow]) -> list[ReportRow]:
    """The rows, abbreviated where all front ends of one name share long settings, as a model's layers do."""
    parts = {}
    for row in rows:
        if _can_abbreviate(row.result):
            parts[row.result.features] = row.result.components["features"][0]

    hidden: dict[str, frozenset[str]] = {}
    for labels in grouped(parts, lambda label: parts[label].name).values():
        settings = [frozenset(parts[label].settings) for label in labels]
        shared = frozenset.intersection(*settings)
        stay_distinct = len(set(settings)) == len(settings)
        if len(labels) > 1 and stay_distinct and sum(map(len, shared)) > LONGEST_SHARED_SETTINGS:
            hidden |= dict.fromkeys(labels, shared)

    abbreviated = []
    for row in rows:
        is_hidden = row.result.features in hidden and _can_abbreviate(row.result)
        abbreviated.append(
            row._replace(hidden_settings=hidden[row.result.features] if is_hidden else frozenset())
        )
    return abbreviated


def _can_abbreviate(result: Result) -> bool:
    return len(result.components["features"]) == 1 and not has_own_name(result)


def has_own_name(result: Result) -> bool:
    """True if the front end's label is a name that the user gave, and not its components' notation."""
    # A label keeps the case in which options were typed, and components do not.
    return result.features.lower() != notation(result.components["features"]).lower()


def notation(parts: Iterable[ComponentInfo], hidden_settings: Container[str] = ()) -> str:
    """Components as they are typed, such as `mfcc:order=8+pitch`, less the hidden settings."""
    texts = []
    for part in parts:
        shown = [setting for setting in part.settings if setting not in hidden_settings]
        texts.append(":".join([part.name, *shown]))
    return "+".join(texts)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items by their key, in order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def by_measure(rows: Iterable[ReportRow]) -> dict[str, list[ReportRow]]:
    """The rows by their measure's label."""
    return grouped(rows, lambda row: row.result.measure)


def by_system(rows: Iterable[ReportRow]) -> dict[int, list[ReportRow]]:
    """The rows by their system's number."""
    return grouped(rows, lambda row: row.result.system)


def by_condition(rows: Iterable[ReportRow]) -> dict[str, list[ReportRow]]:
    """The rows by their condition, as a report names it."""
    return grouped(rows, lambda row: row.condition)


def classifier_rows(rows: Iterable[ReportRow]) -> list[ReportRow]:
    """Those of the rows that are a classifier's."""
    return [row for row in rows if row.is_classifier]


def metric_rows(rows: Iterable[ReportRow]) -> list[ReportRow]:
    """Those of the rows that are a metric's."""
    return [row for row in rows if not row.is_classifier]
