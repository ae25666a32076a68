"""What `featqual corpus list` and `featqual corpus show` print."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import Any

from featqual.components.wording import counted, listed
from featqual.corpus.find.catalogue import Catalogue, data_folder
from featqual.report.blocks import Block, Facts, Paragraph, ReportTable

MOST_ROWS = {"class": 70, "speaker": 20}
MOST_VALUES = 5
MOST_EXAMPLES = 3
Summary = dict[str, Any]


def catalogue_blocks(catalogue: Catalogue) -> Iterator[Block]:
    """The table of named corpora, and a paragraph on where they live."""
    rows = ((entry.name, entry.status, entry.about) for entry in catalogue.entries.values())
    yield ReportTable.of("Named corpora", ("name", "status", "about"), rows)
    yield Paragraph(
        f"The default is {catalogue.default}. Named corpora live in {data_folder()} (FEATQUAL_DATA). "
        "`featqual corpus fetch NAME` downloads one that is fetchable."
    )


def summary_blocks(summary: Summary) -> Iterator[Block]:
    """What `summarise` returned: an overview, classes, speakers, columns, what is left out, and notes."""
    yield _overview(summary)
    if summary["by_class"]:
        counts = ["instances", "speakers"] if summary["speakers"] else ["instances"]
        yield _groups_table("class", counts, summary["by_class"])
    if summary["by_speaker"]:
        yield _groups_table("speaker", ["instances", "classes"], summary["by_speaker"])
    columns = [(name, _column_text(column)) for name, column in summary["columns"].items()]
    filled = [(name, text) for name, text in columns if text]
    yield Facts("Columns, for --where, --split, --train and --test", filled)
    if summary["left_out"]:
        yield Facts("Left out", [(reason, _left_out_text(summary, reason)) for reason in summary["left_out"]])
    yield from map(Paragraph, summary["notes"])


def _overview(summary: Summary) -> Facts:
    name = f"{summary['name']} (synthetic)" if summary["synthetic"] else summary["name"]
    size = f"{counted(summary['instances'], 'instance')} of {counted(len(summary['classes']), 'class')}"
    reader = summary["reader"]
    if summary["tier"]:
        reader += f", tier {summary['tier']}"
    audio = counted(summary["recordings"], "recording")
    if rates := summary["rates"]:
        shown = [
            f"{rate} Hz ({count:,})" if len(rates) > 1 else f"{rate} Hz" for rate, count in rates.items()
        ]
        audio += f", {timedelta(seconds=round(summary['seconds']))} in all, at {listed(shown)}"
    speakers = "none are known"
    if summary["speakers"]:
        speakers = f"{len(summary['speakers']):,}, from {summary['speaker_source']}"
    return Facts(f"{name}: {size}", [("read as", reader), ("audio", audio), ("speakers", speakers)])


def _groups_table(noun: str, counts: list[str], groups: dict[str, Summary]) -> ReportTable:
    """The largest classes or speakers, with these counts, and with durations if all have them."""
    largest = sorted(groups, key=lambda name: -groups[name]["instances"])[: MOST_ROWS[noun]]
    times = ["shortest", "median", "longest"] if all(group["longest"] for group in groups.values()) else []
    rows = []
    for name in largest:
        count_cells = [f"{groups[name][count]:,}" for count in counts]
        time_cells = [f"{groups[name][time]:.3f} s" for time in times]
        rows.append((name, *count_cells, *time_cells))
    more = len(groups) - len(largest)
    note = f"… and {more:,} more, which --format json lists." if more else ""
    return ReportTable.of(f"By {noun}", (noun, *counts, *times), rows, range(1, 6), note)


def _column_text(column: Summary) -> str:
    """Its commonest values, or the range of durations. Empty for a column that holds nothing."""
    if "least" in column:
        return f"{column['least']:g} to {column['most']:g} s" if column["most"] else ""
    shown = [f"{value[:40]} ({count:,})" for value, count in islice(column["commonest"].items(), MOST_VALUES)]
    if column["values"] > len(shown):
        shown.append(f"{column['values'] - len(shown):,} more")
    unknown = f"; unknown for {column['unknown']:,}" if shown and column["unknown"] else ""
    return listed(shown) + unknown


def _left_out_text(summary: Summary, reason: str) -> str:
    count = f"{summary['left_out'][reason]:,}"
    ids = (dropped["id"] for dropped in summary["dropped"] if dropped["reason"].startswith(reason))
    examples = listed(islice(ids, MOST_EXAMPLES))
    return f"{count}, such as {examples}" if examples else count
