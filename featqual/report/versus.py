"""`--versus`: each row's paired difference from one of them."""

from typing import Any, Literal, NamedTuple

from featqual.components.errors import InputError, suggest
from featqual.report.blocks import Block, Paragraph, ReportColumn, ReportTable
from featqual.report.columns import result_labels
from featqual.report.names import key_columns, shared_measure, with_condition
from featqual.report.numbers import estimate_column, format_numbers
from featqual.report.report import Report
from featqual.report.rows import ReportRow, by_condition
from featqual.report.unrounded import estimate_values, finite_or_none
from featqual.statistics import comparison
from featqual.statistics.values import Estimate
from featqual.statistics.verdict import system_name

Finding = Literal["better", "worse", "undecided"]


class Difference(NamedTuple):
    """One row against the baseline, in one condition."""

    row: ReportRow
    baseline: ReportRow
    estimate: Estimate
    """The row's value less the baseline's."""
    finding: Finding
    gap: float
    """The true difference that `speakers_needed` is for."""
    speakers_needed: int | None
    """How many would find that gap, where the pair is undecided and speakers were sampled."""


def paired_differences(report: Report) -> list[Difference]:
    """Each other row's difference in what the verdict rests on, in every condition and over their mean."""
    name, gap = report.detail.versus, report.detail.gap
    if name is None:
        return []
    if report.quantity.percent and gap is not None and gap >= 1:
        raise InputError(f"--gap is a fraction of 1. For {gap:g} points, give {gap / 100:g}.")
    system = _find_system(report, name)
    differences = []
    for rows in by_condition(report.verdict_rows).values():
        baseline = next(row for row in rows if row.result.system == system)
        differences += [_compare(report, row, baseline) for row in rows if row is not baseline]
    return differences


def _compare(report: Report, row: ReportRow, baseline: ReportRow) -> Difference:
    quantity = report.quantity
    estimate = quantity.estimate_of(row.result)
    baseline_estimate = quantity.estimate_of(baseline.result)
    difference = comparison.difference(estimate, baseline_estimate)
    gap = report.detail.gap or abs(baseline_estimate.value) / 10

    if difference.low > 0 or difference.high < 0:
        is_better = (difference.value > 0) == quantity.higher_is_better
        return Difference(row, baseline, difference, "better" if is_better else "worse", gap, None)
    speakers_needed = None
    if report.record.corpus.units == "speakers" and gap > 0:
        speakers_needed = comparison.speakers_needed(estimate, baseline_estimate, gap)
    return Difference(row, baseline, difference, "undecided", gap, speakers_needed)


def full_name(row: ReportRow) -> str:
    """What `--versus` calls a row's system."""
    return row.paper_name or system_name(row.result.features, row.chosen_normaliser)


def _find_system(report: Report, name: str) -> int:
    """The number of the one system that has this name: in full, as the report shows it, or by front end."""
    full_names = {}
    front_ends = {}
    for row in report.ranking:
        system, front_end = row.result.system, row.result.features
        full_names[system] = full_name(row)
        front_ends[system] = front_end

    for names in (full_names, report.system_names, front_ends):
        matches = [system for system, text in names.items() if text.strip() == name.strip()]
        if len(matches) != 1:
            matches = [system for system, text in names.items() if text.lower() == name.strip().lower()]
        if len(matches) == 1:
            return matches[0]
    path = report.record.path
    where = f" of {path.name}" if path else ""
    raise InputError(f"--versus: no one row{where} is called '{name}'. {suggest(name, full_names.values())}")


def versus_items(report: Report) -> list[dict[str, Any]]:
    """For JSON and CSV: an item for each difference."""
    return [
        {
            **result_labels(difference.row.result),
            "baseline": difference.baseline.result.features,
            "baseline_normaliser": difference.baseline.result.normaliser,
            "error": report.error,
            **estimate_values(difference.estimate, ("difference", "low", "high")),
            "finding": difference.finding,
            "speakers_needed": difference.speakers_needed,
            "for_a_gap_of": finite_or_none(difference.gap),
        }
        for difference in paired_differences(report)
    ]


def difference_label(report: Report, baseline: ReportRow) -> str:
    """What the differences are, such as `dtw two-class error minus that of plp, points`."""
    measure = report.quantity.name_with(shared_measure(report.ranking))
    label = f"{measure} minus that of {report.system_names[baseline.result.system]}"
    return f"{label}, points" if report.quantity.percent else label


def versus_blocks(report: Report) -> list[Block]:
    """The table of differences, or why there is none; nothing without `--versus`."""
    if report.detail.versus is None:
        return []
    differences = paired_differences(report)
    if not differences:
        return [Paragraph(f"There is no other row to compare with {report.detail.versus}.")]
    quantity = report.quantity
    estimates = [difference.estimate for difference in differences]
    columns = [
        estimate_column(["difference"], estimates, percent=quantity.percent),
        ReportColumn([""], [difference.finding for difference in differences]),
    ]
    if any(difference.speakers_needed for difference in differences):
        columns += _speaker_columns(differences, quantity.percent)
    rows = [difference.row for difference in differences]
    label = difference_label(report, differences[0].baseline)
    title = f"{with_condition('Differences', rows)}: {label} ({quantity.direction})"
    return [ReportTable(title, key_columns(rows), columns, _note(report, differences))]


def _speaker_columns(differences: list[Difference], percent: bool) -> list[ReportColumn]:
    gaps = format_numbers([difference.gap for difference in differences], percent=percent)
    speaker_cells = []
    gap_cells = []
    for difference, gap in zip(differences, gaps, strict=True):
        speakers = difference.speakers_needed
        speaker_cells.append(f"{speakers:,}" if speakers else "")
        gap_cells.append(gap if speakers else "")
    return [
        ReportColumn(["speakers", "needed"], speaker_cells, numeric=True),
        ReportColumn(["for a", "gap of"], gap_cells, numeric=True),
    ]


def _note(report: Report, differences: list[Difference]) -> str:
    corpus = report.record.corpus
    undecided = [difference for difference in differences if difference.finding == "undecided"]
    sentences = ["Brackets hold paired 95 % intervals, each for one comparison alone."]
    if corpus.intervals_are_for_these_speakers:
        sentences.append("They hold for these speakers only.")
    if any(difference.speakers_needed for difference in undecided):
        sentences.append(
            "That many tested speakers in all, with as much speech each as here, "
            "would find a true gap of that size 80 % of the time. --gap sets the size."
        )
    elif undecided and corpus.units != "speakers" and not corpus.speaker_is_label:
        sentences.append("To say how many speakers would decide a pair, a run must test five or more.")
    elif undecided and corpus.units == "speakers" and not any(difference.gap for difference in undecided):
        sentences.append("A tenth of no error is no gap: give --gap to count the speakers needed.")
    return " ".join(sentences)
