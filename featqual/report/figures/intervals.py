"""The figures that rank and compare: one system, condition or group to a row."""

from collections.abc import Iterator, Sequence

from featqual.components.measures import ErrorKind
from featqual.components.wording import counted
from featqual.record import Record
from featqual.report import versus as comparing
from featqual.report.comparison import file_name, merged_entries, tagged
from featqual.report.detail import Detail
from featqual.report.entries import (
    Entry,
    by_condition,
    by_measure,
    by_system,
    deciding,
    entries_of,
    in_condition,
    of_kind,
    ranked,
)
from featqual.report.figures import canvas
from featqual.report.figures.canvas import COLOURS, WIDTH, Chart
from featqual.report.figures.curves import noise_levels
from featqual.report.figures.rows import ACROSS, BARS, Panel, dot_plot, grouped_rows
from featqual.report.groups import compared
from featqual.report.names import abbreviations, names, shared_measure, system_names
from featqual.report.numbers import Quantity
from featqual.report.scores import deciding_quantity, quantities
from featqual.report.setting import corpus_name

LEADING = {"color": COLOURS[0], "marker": "o"}
BEHIND = {"color": "#666666", "marker": "o", "markerfacecolor": "white"}
PLAIN = {"color": "#444444", "marker": "o"}
FINDINGS = {"better": LEADING, "undecided": BEHIND, "worse": {"color": COLOURS[1], "marker": "s"}}


def ranking(record: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    rows, corpus = ranked(entries), record.corpus
    sizes = [counted(len(record.instances.table), "instance"), counted(len(corpus.classes), "class")]
    sizes += [counted(len(corpus.speakers), "speaker")] if corpus.speakers else []
    looks = [LEADING if entry.best else BEHIND for entry in rows]
    figure = dot_plot(names(rows), _panels(rows, record.verdict.error), looks)
    if len(rows) > 1 and (best := looks.count(LEADING)):
        keys = {"leads" if best == 1 else "leads, or is too close to call": LEADING}
        canvas.legend(figure, keys | ({"worse than the leader": BEHIND} if best < len(rows) else {}))
    paired = "The verdict rests on paired differences, so bars may overlap where it finds a gap."
    caption = " ".join([BARS, *[paired] * (len(rows) > 1), *abbreviations(rows)])
    yield Chart("ranking", f"Front ends on {canvas.subject(record)}: {', '.join(sizes)}", caption, figure)


def other_measures(record: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    """The metrics, and the classifiers where there are several."""
    for kind in ("classifier", "metric"):
        shown = of_kind(in_condition(entries, record.verdict.condition), kind)
        systems = by_system(shown)
        if len(systems) < 2 or all(entry.rank for entry in shown):
            continue
        panels = []
        for group in by_measure(shown).values():
            panel = _panels(group, record.verdict.error)[0]
            estimates = dict(zip(by_system(group), panel.estimates, strict=True))
            panels.append(panel._replace(estimates=list(map(estimates.get, systems))))
        labels = [system_names(entries)[system] for system in systems]
        for start in range(0, len(panels), ACROSS):
            figure = dot_plot(labels, panels[start : start + ACROSS], [PLAIN] * len(labels))
            yield Chart(f"{kind}s", f"Each {kind}", f"Rows are in the order of the ranking. {BARS}", figure)


def conditions(record: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    if len(record.verdicts) < 2 or noise_levels(record):
        return
    rows, quantity, called = deciding(entries), deciding_quantity(record), system_names(entries)
    series = {
        called[system]: [quantity.of_result(entry.result) for entry in group]
        for system, group in by_system(rows).items()
    }
    groups = list(by_condition(rows))
    yield grouped_rows("conditions", "Each condition", groups, series, quantity, shared_measure(rows))


def per(record: Record, detail: Detail) -> Iterator[Chart]:
    called, error = system_names(entries_of(record)), record.verdict.error
    for systems in compared(record, detail):
        first, result = systems[0], systems[0].entry.result
        if result.condition == record.verdict.condition:
            quantity = Quantity.of(result, error)
            series = {called[each.entry.result.system]: each.errors[error] for each in systems}
            name, title = f"per-{first.column}-{result.measure}", f"{result.measure} per {first.column}"
            yield grouped_rows(name, title, list(first.sizes), series, quantity, result.measure)


def versus(record: Record, detail: Detail) -> Iterator[Chart]:
    if found := comparing.differences(record, detail):
        quantity, meaning = deciding_quantity(record)._replace(chances=[0]), comparing.meaning(record, found)
        label = f"{canvas.lines(meaning, 60)}\n({quantity.direction})"
        panel = Panel(label, quantity, [each.estimate for each in found])
        findings = [each.finding for each in found]
        figure = dot_plot(
            names([each.entry for each in found]), [panel], [FINDINGS[each] for each in findings]
        )
        canvas.legend(figure, {name: look for name, look in FINDINGS.items() if name in findings})
        yield Chart("versus", "Paired differences", "Bars are paired 95 % intervals.", figure)


def importance(record: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    if record.tune and record.tune.importance:
        options, shares = zip(*sorted(record.tune.importance.items(), key=lambda pair: pair[1]), strict=True)
        figure = canvas.blank(0.75 * WIDTH, 0.27 * len(options) + 0.7)
        axes = figure.add_subplot()
        bars = axes.barh(range(len(options)), [100 * share for share in shares], color=COLOURS[0], height=0.6)
        axes.bar_label(bars, fmt="%.0f", padding=3)
        axes.set_yticks(range(len(options)), canvas.shortened(options, 36))
        axes.set_xlabel("share of the variation among the trials, %")
        yield Chart("importance", "Which options mattered", "From the search's own scores.", figure)


def side_by_side(records: Sequence[Record]) -> Iterator[Chart]:
    """A chart for each measure that more than one experiment has."""
    keys = {tag: f"{tag}: {corpus_name(record)}, {file_name(record)}" for tag, record in tagged(records)}
    looks = canvas.looks(list(keys.values()), len(keys))
    for measure, rows in by_measure(merged_entries(records)).items():
        if len({entry.run for entry in rows}) > 1:
            panels = _panels(rows, records[0].verdict.error)
            figure = dot_plot(names(rows), panels, [looks[keys[entry.run]] for entry in rows])
            canvas.series_legend(figure, looks)
            caption = " ".join([BARS, *abbreviations(rows)])
            yield Chart(f"comparison-{measure}", f"{measure} in each run", caption, figure)


def _panels(rows: Sequence[Entry], error: ErrorKind) -> list[Panel]:
    results, measure = [entry.result for entry in rows], shared_measure(rows)
    return [
        Panel(canvas.axis_label(each, measure), each, list(map(each.of_result, results)))
        for each in quantities(rows, error)
    ]
