"""The tables of `featqual corpus list` and `featqual corpus show`."""

from collections.abc import Iterable
from datetime import timedelta
from itertools import islice
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from featqual.components.wording import counted, listed, visible
from featqual.corpus.find.catalogue import Catalogue, data_folder

MOST_ROWS = {"class": 70, "speaker": 20}
EXAMPLES = 3


def _table(headings: Iterable[str], rows: Iterable[Iterable[object]], numeric: range = range(0)) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="right" if place in numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(visible(str(cell))) for cell in row))
    return table


def _say(console: Console, *lines: str) -> None:
    for line in lines:
        console.print(Text(visible(line)), soft_wrap=True)


def print_catalogue(catalogue: Catalogue) -> None:
    console = Console()
    rows = ((entry.name, entry.status, entry.about) for entry in catalogue.entries.values())
    table = _table(("name", "status", "about"), rows)
    table.columns[0].no_wrap = table.columns[1].no_wrap = True
    console.print(table)
    _say(
        console,
        f"The default is {catalogue.default}. Named corpora live in {data_folder()} (FEATQUAL_DATA).",
        "`featqual corpus fetch NAME` downloads one that is fetchable.",
    )


def print_summary(summary: dict[str, Any]) -> None:
    console = Console()
    rates = ", ".join(
        f"{rate} Hz" + (f" ({count:,})" if len(summary["rates"]) > 1 else "")
        for rate, count in summary["rates"].items()
    )
    speakers = f"{counted(len(summary['speakers']), 'speaker')}, from {summary['speaker_source']}"
    _say(
        console,
        f"{summary['name']}{' (synthetic)' * summary['synthetic']}: "
        f"{counted(summary['instances'], 'instance')} of {counted(len(summary['classes']), 'class')}",
        f"Read as {summary['reader']}" + (f", tier {summary['tier']}" if summary["tier"] else ""),
        f"{counted(summary['recordings'], 'recording')}, {timedelta(seconds=round(summary['seconds']))}"
        + (f" in all, at {rates}" if rates else ""),
        (speakers if summary["speakers"] else "No speakers are known")
        + (f"; {counted(summary['items'], 'item')}" if summary["items"] else ""),
    )
    _print_groups(console, "class", ["speakers"] if summary["speakers"] else [], summary["by_class"])
    _print_groups(console, "speaker", ["classes"], summary["by_speaker"])
    if summary["left_out"]:
        rows = ((reason, f"{n:,}", _examples(summary, reason)) for reason, n in summary["left_out"].items())
        console.print(_table(("left out", "count", "such as"), rows, range(1, 2)))
    _say(console, *summary["notes"])


def _print_groups(
    console: Console, noun: str, others: list[str], groups: dict[str, dict[str, float]]
) -> None:
    if not groups:
        return
    frequent = sorted(groups.items(), key=lambda pair: -pair[1]["instances"])[: MOST_ROWS[noun]]
    counts, times = ["instances", *others], ("shortest", "median", "longest")
    rows = (
        (name, *(f"{group[each]:,}" for each in counts), *(f"{group[time]:.3f} s" for time in times))
        for name, group in frequent
    )
    console.print(_table((noun, *counts, *times), rows, range(1, 6)))
    if len(groups) > len(frequent):
        _say(console, f"… and {len(groups) - len(frequent):,} more, which --format json lists.")


def _examples(summary: dict[str, Any], reason: str) -> str:
    ids = (each["id"] for each in summary["dropped"] if each["reason"].startswith(reason))
    return listed(islice(ids, EXAMPLES))
