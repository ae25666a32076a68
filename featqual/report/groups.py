"""`--per`: each classifier's error for each value of a column."""

from typing import Any, NamedTuple, cast

import numpy as np

from featqual.components.errors import InputError, suggest
from featqual.record import Record
from featqual.report.blocks import Block, Column, Table
from featqual.report.detail import Detail
from featqual.report.entries import Entry, condition_name, entries_of, grouped, recognising
from featqual.report.layout import wrap
from featqual.report.names import identity, system_names
from featqual.report.numbers import INTERVALS, Quantity, estimate_column, with_bounds
from featqual.statistics.instances import InstanceScores, by_group
from featqual.statistics.values import Estimate

MOST_GROUPS = 50


class Breakdown(NamedTuple):
    """One result, for each value of a column."""

    entry: Entry
    column: str
    sizes: dict[str, int]
    """How many tested instances hold each value."""
    errors: dict[str, list[Estimate]]
    """Under `pair` and `multiclass`."""


def breakdowns(record: Record, detail: Detail) -> list[Breakdown]:
    if not detail.per:
        return []
    instances = record.instances
    tested = instances.fold >= 0
    if not (entries := recognising(entries_of(record))):
        raise InputError("--per needs a classifier or n3, and this run has neither.")
    found = []
    for column in dict.fromkeys(_column(record, name) for name in detail.per):
        groups = np.full(len(tested), -1)
        values, groups[tested] = instances.table.text(column)[tested].known()
        if not 0 < len(values) <= MOST_GROUPS:
            raise InputError(
                f"--per {column}: it has {len(values):,} values, where a report takes 1 to {MOST_GROUPS}. "
                f"Choose among {', '.join(_usable(record))}."
            )
        sizes = dict(zip(values, np.bincount(groups[groups >= 0]).tolist(), strict=True))
        for entry in entries:
            scores = cast(InstanceScores, entry.result.scores)
            errors = {
                error: by_group(each, instances.label, instances.unit, groups)
                for error, each in (("pair", scores.pair_error), ("multiclass", scores.multiclass_error))
            }
            found.append(Breakdown(entry, column, sizes, errors))
    return found


def _usable(record: Record) -> list[str]:
    table = record.instances.table
    return [name for name in table if 0 < len(table.text(name).known()[0]) <= MOST_GROUPS]


def _column(record: Record, name: str) -> str:
    for column in sorted(record.instances.table, key=lambda column: column != name):
        if column.lower() == name.lower():
            return column
    raise InputError(f"--per: there is no column '{name}'. {suggest(name, _usable(record))}")


def group_records(record: Record, detail: Detail) -> list[dict[str, Any]]:
    return [
        {"column": each.column, "group": group, "instances": size}
        | identity(each.entry.result)
        | with_bounds(each.errors["pair"][place])
        | with_bounds(each.errors["multiclass"][place], "multiclass_error", "multiclass_")
        for each in breakdowns(record, detail)
        for place, (group, size) in enumerate(each.sizes.items())
    ]


def compared(record: Record, detail: Detail) -> list[list[Breakdown]]:
    """The breakdowns that differ only in their system."""
    alike = grouped(
        breakdowns(record, detail),
        lambda each: (each.column, each.entry.result.condition, each.entry.result.measure),
    )
    return list(alike.values())


def group_tables(record: Record, detail: Detail) -> list[Block]:
    called, error = system_names(entries_of(record)), record.verdict.error
    tables: list[Block] = []
    for systems in compared(record, detail):
        first, result = systems[0], systems[0].entry.result
        quantity = Quantity.of(result, error)
        keys = [
            Column([first.column], list(first.sizes)),
            Column(["instances"], [f"{size:,}" for size in first.sizes.values()], numeric=True),
        ]
        values = [
            estimate_column(wrap(called[each.entry.result.system], 20), each.errors[error], percent=True)
            for each in systems
        ]
        condition = f", condition {condition_name(result)}" * (len(record.verdicts) > 1)
        title = f"Per {first.column}: {quantity.called(result.measure)} ({quantity.by_chance}){condition}"
        tables.append(Table(title, keys, values, INTERVALS))
    return tables
