"""`--versus`: each row's paired difference from one of them."""

from itertools import product
from typing import Any, NamedTuple

from featqual.components.errors import InputError, suggest
from featqual.record import Record
from featqual.report.blocks import Block, Column, Paragraph, Table
from featqual.report.detail import Detail
from featqual.report.entries import Entry, by_condition, deciding, entries_of, ranked
from featqual.report.names import identity, key_columns, shared_measure, system_names
from featqual.report.numbers import estimate_column, formatted, number, with_bounds
from featqual.report.scores import deciding_quantity
from featqual.statistics.comparison import difference, speakers_needed
from featqual.statistics.values import Estimate
from featqual.statistics.verdict import system_name


class Difference(NamedTuple):
    entry: Entry
    baseline: Entry
    estimate: Estimate
    """The entry's value less the baseline's."""
    finding: str
    gap: float
    speakers: int | None
    """How many would find that gap, where the pair is undecided and speakers were sampled."""


def differences(record: Record, detail: Detail) -> list[Difference]:
    """In every condition and in their mean, on what the verdict rests on."""
    if detail.versus is None:
        return []
    entries, quantity = entries_of(record), deciding_quantity(record)
    if quantity.percent and detail.gap and detail.gap >= 1:
        raise InputError(f"--gap is a fraction of 1. For {detail.gap:g} points, give {detail.gap / 100:g}.")
    system, by_speakers = _baseline(record, detail.versus), record.corpus.units == "speakers"
    found = []
    for rows in by_condition(deciding(entries)).values():
        baseline = next(entry for entry in rows if entry.result.system == system)
        base = quantity.of_result(baseline.result)
        gap = detail.gap or abs(base.value) / 10
        for entry in (each for each in rows if each is not baseline):
            own = quantity.of_result(entry.result)
            paired = difference(own, base)
            decided = paired.low > 0 or paired.high < 0
            better = (paired.value > 0) == quantity.higher_is_better
            finding = ("better" if better else "worse") if decided else "undecided"
            can_count = by_speakers and not decided and gap > 0
            speakers = speakers_needed(own, base, gap) if can_count else None
            found.append(Difference(entry, baseline, paired, finding, gap, speakers))
    return found


def _baseline(record: Record, name: str) -> int:
    """The system that goes by this name, in full or as the report shortens it."""
    rows = {entry.result.system: entry for entry in ranked(entries_of(record))}
    bare = {system: each.result.features for system, each in rows.items()}
    full = {
        system: each.alias or system_name(bare[system], each.chosen_normaliser)
        for system, each in rows.items()
    }
    for called, any_case in product([full, system_names(list(rows.values())), bare], [False, True]):
        same = str.lower if any_case else str.strip
        matching = [system for system, each in called.items() if same(each) == same(name.strip())]
        if len(matching) == 1:
            return matching[0]
    where = f" of {record.path.name}" if record.path else ""
    raise InputError(f"--versus: no one row{where} is called '{name}'. {suggest(name, full.values())}")


def versus_records(record: Record, detail: Detail) -> list[dict[str, Any]]:
    return [
        identity(each.entry.result)
        | {"baseline": each.baseline.result.features, "baseline_normaliser": each.baseline.result.normaliser}
        | {"error": record.verdict.error}
        | with_bounds(each.estimate, "difference")
        | {"finding": each.finding, "speakers_needed": each.speakers, "for_a_gap_of": number(each.gap)}
        for each in differences(record, detail)
    ]


def meaning(record: Record, found: list[Difference]) -> str:
    """What the differences are of, and from."""
    quantity, rows = deciding_quantity(record), ranked(entries_of(record))
    measure = f"{shared_measure(rows)} {quantity.name}".strip()
    baseline = system_names(rows)[found[0].baseline.result.system]
    return f"{measure} minus that of {baseline}" + ", points" * quantity.percent


def versus_table(record: Record, detail: Detail) -> list[Block]:
    if not (found := differences(record, detail)):
        return [Paragraph(f"There is no other row to compare with {detail.versus}.")] if detail.versus else []
    quantity = deciding_quantity(record)
    columns = [
        estimate_column(["difference"], [each.estimate for each in found], percent=quantity.percent),
        Column([""], [each.finding for each in found]),
    ]
    notes = ["Brackets hold paired 95 % intervals, each for one comparison alone."]
    if record.corpus.intervals_are_for_these_speakers:
        notes.append("They hold for these speakers only.")
    if any(each.speakers for each in found):
        gaps = formatted((each.gap for each in found), percent=quantity.percent)
        needed = [f"{each.speakers:,}" if each.speakers else "" for each in found]
        columns.append(Column(["speakers", "needed"], needed, numeric=True))
        sizes = [gap if count else "" for gap, count in zip(gaps, needed, strict=True)]
        columns.append(Column(["for a", "gap of"], sizes, numeric=True))
        notes.append(
            "That many tested speakers in all, with as much speech each as here, "
            "would find a true gap of that size 80 % of the time. --gap sets the size."
        )
    elif undecided := [each for each in found if each.finding == "undecided"]:
        if record.corpus.units != "speakers":
            notes.append("To say how many speakers would decide a pair, a run must test five or more.")
        elif not any(each.gap for each in undecided):
            notes.append("A tenth of no error is no gap: give --gap to count the speakers needed.")
    title = f"Differences: {meaning(record, found)} ({quantity.direction})"
    return [Table(title, key_columns([each.entry for each in found]), columns, " ".join(notes))]
