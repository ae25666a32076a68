"""What `featqual corpus list` and `featqual corpus show` print."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import Any

from featqual.components.wording import counted, listed
from featqual.corpus.find.catalogue import Catalogue, data_folder
from featqual.report.blocks import Block, Facts, Paragraph, Table

MOST_ROWS = {"class": 70, "speaker": 20}
EXAMPLES = 3
Summary = dict[str, Any]


def catalogue_blocks(catalogue: Catalogue) -> Iterator[Block]:
    rows = ((entry.name, entry.status, entry.about) for entry in catalogue.entries.values())
    yield Table.of("Named corpora", ("name", "status", "about"), rows)
    yield Paragraph(
        f"The default is {catalogue.default}. Named corpora live in {data_folder()} (FEATQUAL_DATA). "
        "`featqual corpus fetch NAME` downloads one that is fetchable."
    )


def summary_blocks(summary: Summary) -> Iterator[Block]:
    yield _overview(summary)
    yield from _groups("class", ["speakers"] if summary["speakers"] else [], summary["by_class"])
    yield from _groups("speaker", ["classes"], summary["by_speaker"])
    columns = [(name, text) for name, column in summary["columns"].items() if (text := _values(column))]
    yield Facts("Columns, for --where, --split, --train and --test", columns)
    if summary["left_out"]:
        yield Facts("Left out", [(reason, _left_out(summary, reason)) for reason in summary["left_out"]])
    yield from map(Paragraph, summary["notes"])


def _overview(summary: Summary) -> Facts:
    audio = counted(summary["recordings"], "recording")
    if rates := summary["rates"]:
        each = (f"{rate} Hz" + f" ({count:,})" * (len(rates) > 1) for rate, count in rates.items())
        audio += f", {timedelta(seconds=round(summary['seconds']))} in all, at {listed(each)}"
    speakers = f"{len(summary['speakers']):,}, from {summary['speaker_source']}"
    return Facts(
        f"{summary['name']}{' (synthetic)' * summary['synthetic']}: "
        f"{counted(summary['instances'], 'instance')} of {counted(len(summary['classes']), 'class')}",
        [
            ("read as", summary["reader"] + (f", tier {summary['tier']}" if summary["tier"] else "")),
            ("audio", audio),
            ("speakers", speakers if summary["speakers"] else "none are known"),
        ],
    )


def _groups(noun: str, others: list[str], groups: dict[str, Summary]) -> Iterator[Table]:
    frequent = sorted(groups.items(), key=lambda pair: -pair[1]["instances"])[: MOST_ROWS[noun]]
    counts = ["instances", *others]
    times = ("shortest", "median", "longest") if all(each["longest"] for each in groups.values()) else ()
    rows = (
        (name, *(f"{group[each]:,}" for each in counts), *(f"{group[time]:.3f} s" for time in times))
        for name, group in frequent
    )
    more = len(groups) - len(frequent)
    if groups:
        note = f"… and {more:,} more, which --format json lists." if more else ""
        yield Table.of(f"By {noun}", (noun, *counts, *times), rows, range(1, 6), note)


def _values(column: Summary) -> str:
    if "least" in column:
        return f"{column['least']:g} to {column['most']:g} s" if column["most"] else ""
    shown = [f"{value[:40]} ({count:,})" for value, count in islice(column["commonest"].items(), 5)]
    more = [f"{column['values'] - len(shown):,} more"] * (column["values"] > len(shown))
    unknown = f"; unknown for {column['unknown']:,}" if shown and column["unknown"] else ""
    return listed([*shown, *more]) + unknown


def _left_out(summary: Summary, reason: str) -> str:
    ids = (each["id"] for each in summary["dropped"] if each["reason"].startswith(reason))
    examples = listed(islice(ids, EXAMPLES))
    return f"{summary['left_out'][reason]:,}" + (f", such as {examples}" if examples else "")
