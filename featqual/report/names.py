"""What a report calls its rows."""

from collections.abc import Sequence

from featqual.report.blocks import Column
from featqual.report.entries import ELISION, Entry, by_measure, by_system, condition_name, of_kind, ranked
from featqual.statistics.values import Result


def abbreviations(entries: Sequence[Entry]) -> list[str]:
    """A sentence for each `…`."""
    shortened = {each.result.components["features"][0].name: each.hidden for each in entries if each.hidden}
    return [
        f"{name}:{ELISION} stands for {':'.join([name, *sorted(hidden)])}."
        for name, hidden in shortened.items()
    ]


def shared_measure(entries: Sequence[Entry]) -> str:
    """The measure's name, or nothing where the entries have several."""
    first, *others = by_measure(entries)
    return "" if others else first


def key_columns(entries: Sequence[Entry], *, implied: bool = True) -> list[Column]:
    """The columns that tell these entries apart. `implied` shows normalisers that were not chosen too."""
    results = [entry.result for entry in entries]
    if all(entry.alias for entry in entries):
        columns = [Column(["system"], [entry.alias for entry in entries])]
    else:
        columns = [Column(["front end"], [entry.front_end for entry in entries])]
        normalisers = [_normaliser(entry) if implied else entry.chosen_normaliser for entry in entries]
        if set(normalisers) != {"none"}:
            columns.append(Column(["normaliser"], normalisers))
        if len(by_measure(of_kind(entries, "classifier"))) > 1:
            columns.append(Column(["classifier"], [result.measure for result in results]))
    if any(result.components["condition"] for result in results):
        columns.append(Column(["condition"], list(map(condition_name, results))))
    if any(entry.run for entry in entries):
        columns.append(Column(["run"], [entry.run for entry in entries]))
    return columns


def _normaliser(entry: Entry) -> str:
    marked = entry.result.implied and entry.result.kind == "classifier"
    return entry.result.normaliser + (" (implied)" if marked else "")


def names(entries: Sequence[Entry]) -> list[str]:
    """Each entry's name in one line, without what all have in common."""
    first, *others = key_columns(entries, implied=False)
    varying = [column.cells for column in others if len(set(column.cells)) > 1]
    rows = zip(first.cells, *varying, strict=True)
    return [", ".join([name, *(cell for cell in rest if cell != "none")]) for name, *rest in rows]


def system_names(entries: Sequence[Entry]) -> dict[int, str]:
    """By system, best first."""
    rows = ranked(entries)
    return dict(zip(by_system(rows), names(rows), strict=True))


def identity(result: Result) -> dict[str, str]:
    """What names a result in JSON and CSV."""
    return {
        name: getattr(result, name) for name in ("features", "normaliser", "condition", "kind", "measure")
    }
