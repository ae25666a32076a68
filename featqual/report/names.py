"""What a report calls its rows."""

from collections.abc import Sequence

from featqual.report.blocks import ReportColumn
from featqual.report.rows import ELLIPSIS, ReportRow, by_condition, by_measure, classifier_rows
from featqual.statistics.verdict import ALL_CONDITIONS


def abbreviations(rows: Sequence[ReportRow]) -> list[str]:
    """A sentence for each `…` in the rows' labels, which says what it stands for."""
    hidden = {}
    for row in rows:
        if row.hidden_settings:
            hidden[row.result.components["features"][0].name] = row.hidden_settings
    return [
        f"{name}:{ELLIPSIS} stands for {':'.join([name, *sorted(settings)])}."
        for name, settings in hidden.items()
    ]


def shared_measure(rows: Sequence[ReportRow]) -> str:
    """The label of the rows' measure; empty if they have several."""
    first, *others = by_measure(rows)
    return "" if others else first


def shared_condition(rows: Sequence[ReportRow]) -> str:
    """Words for the rows' one condition; empty if they have several, or their run only clean audio."""
    if not rows[0].has_conditions or len(by_condition(rows)) > 1:
        return ""
    if rows[0].result.condition == ALL_CONDITIONS:
        return "mean of all conditions"
    return f"condition {rows[0].condition}"


def with_condition(title: str, rows: Sequence[ReportRow]) -> str:
    """A title that names the rows' condition, where no column of `key_columns` does."""
    return ", ".join(filter(None, [title, shared_condition(rows)]))


def key_columns(rows: Sequence[ReportRow], *, implied: bool = True) -> list[ReportColumn]:
    """The columns that tell these rows apart. `implied` also shows normalisers that were not chosen."""
    if all(row.paper_name for row in rows):
        columns = [ReportColumn(["system"], [row.paper_name for row in rows])]
    else:
        columns = [ReportColumn(["front end"], [row.front_end for row in rows])]
        normalisers = [_normaliser_in_force(row) if implied else row.chosen_normaliser for row in rows]
        if set(normalisers) != {"none"}:
            columns.append(ReportColumn(["normaliser"], normalisers))
        if len(by_measure(classifier_rows(rows))) > 1:
            columns.append(ReportColumn(["classifier"], [row.result.measure for row in rows]))
    if any(row.has_conditions for row in rows) and (len(by_condition(rows)) > 1 or rows[0].run):
        columns.append(ReportColumn(["condition"], [row.condition for row in rows]))
    if any(row.run for row in rows):
        columns.append(ReportColumn(["run"], [row.run for row in rows]))
    return columns


def _normaliser_in_force(row: ReportRow) -> str:
    if row.result.implied and row.is_classifier:
        return f"{row.result.normaliser} (implied)"
    return row.result.normaliser


def row_names(rows: Sequence[ReportRow]) -> list[str]:
    """Each row's name in one line: its front end, and whatever else differs among the rows."""
    first, *others = key_columns(rows, implied=False)
    varying = [column for column in others if len(set(column.cells)) > 1]
    names = []
    for index, front_end in enumerate(first.cells):
        details = [column.cells[index] for column in varying if column.cells[index] != "none"]
        names.append(", ".join([front_end, *details]))
    return names
