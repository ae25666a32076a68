"""The figures that rank and compare: one system, condition or group to a row."""

from collections.abc import Iterator, Sequence

from featqual.components.measures import ErrorKind
from featqual.report.comparison import file_name, merged_rows
from featqual.report.figures import canvas
from featqual.report.figures.canvas import COLOURS, NARROW_WIDTH, Chart
from featqual.report.figures.curves import snr_levels
from featqual.report.figures.dot_plots import BARS_NOTE, MOST_PANELS_ACROSS, Panel, dot_plot, grouped_dot_plot
from featqual.report.groups import breakdowns
from featqual.report.names import abbreviations, row_names, shared_condition, shared_measure
from featqual.report.quantity import Quantity
from featqual.report.report import Report
from featqual.report.rows import ReportRow, by_condition, by_measure, by_system, classifier_rows, metric_rows
from featqual.report.setting import corpus_name, tested_counts
from featqual.report.versus import difference_label, paired_differences

LEADING = {"color": COLOURS[0], "marker": "o"}
BEHIND = {"color": "#666666", "marker": "o", "markerfacecolor": "white"}
PLAIN = {"color": "#444444", "marker": "o"}
FINDING_STYLES = {"better": LEADING, "undecided": BEHIND, "worse": {"color": COLOURS[1], "marker": "s"}}


def ranking(report: Report) -> Iterator[Chart]:
    """The ranking, by the verdict's measure."""
    rows = report.ranking
    styles = [LEADING if row.best else BEHIND for row in rows]
    figure = dot_plot(row_names(rows), [_panel(rows, report.error)], styles)
    leader_count = styles.count(LEADING)
    if len(rows) > 1 and leader_count:
        leader_key = "leads" if leader_count == 1 else "leads, or is too close to call"
        keys = {leader_key: LEADING}
        if leader_count < len(rows):
            keys["worse than the leader"] = BEHIND
        canvas.add_legend(figure, keys)

    caption = [BARS_NOTE]
    if len(rows) > 1:
        caption.append("The verdict rests on paired differences, so bars may overlap where it finds a gap.")
    caption += abbreviations(rows)
    title = f"Front ends on {corpus_name(report.record)}: {', '.join(tested_counts(report.record))}"
    yield Chart("ranking", title, " ".join(caption), figure, "Verdict", shared_condition(rows))


def other_measures(report: Report) -> Iterator[Chart]:
    """The metrics, and the classifiers where there are several, with a panel for each."""
    all_rows = report.headline_rows
    for kind, rows in (("classifier", classifier_rows(all_rows)), ("metric", metric_rows(all_rows))):
        systems = list(by_system(rows))
        if len(systems) < 2 or all(row.rank for row in rows):
            continue
        panels = []
        for group in by_measure(rows).values():
            panel = _panel(group, report.error)
            estimates = dict(zip(by_system(group), panel.estimates, strict=True))
            panels.append(panel._replace(estimates=[estimates.get(system) for system in systems]))
        names = [report.system_names[system] for system in systems]
        caption = f"Rows are in the order of the ranking. {BARS_NOTE}"
        for start in range(0, len(panels), MOST_PANELS_ACROSS):
            figure = dot_plot(names, panels[start : start + MOST_PANELS_ACROSS], [PLAIN] * len(names))
            yield Chart(f"{kind}s", f"Each {kind}", caption, figure, condition=shared_condition(rows))


def conditions(report: Report) -> Iterator[Chart]:
    """The verdict's measure in each of several conditions, unless they lie along a curve of SNR."""
    if len(report.record.verdicts) < 2 or snr_levels(report):
        return
    rows, quantity = report.verdict_rows, report.quantity
    systems = {}
    for system, system_rows in by_system(rows).items():
        systems[report.system_names[system]] = [quantity.estimate_of(row.result) for row in system_rows]
    figure, caption = grouped_dot_plot(list(by_condition(rows)), systems, quantity, shared_measure(rows))
    yield Chart("conditions", "Each condition", caption, figure)


def per_group(report: Report) -> Iterator[Chart]:
    """`--per`: a chart for each column and classifier, in the first condition."""
    for breakdown in breakdowns(report):
        rows, groups = breakdown.rows, breakdown.groups
        if rows[0].result.condition != report.record.verdicts[0].condition:
            continue
        names = [report.system_names[row.result.system] for row in rows]
        measure = rows[0].result.measure
        systems = dict(zip(names, breakdown.errors, strict=True))
        figure, caption = grouped_dot_plot(groups.names, systems, breakdown.quantity, measure)
        title = f"{breakdown.subject}: {measure}"
        yield Chart(
            f"per-{groups.column}-{measure}", title, caption, figure, "Comparisons", shared_condition(rows)
        )


def versus(report: Report) -> Iterator[Chart]:
    """`--versus`: each row's difference from the baseline."""
    differences = paired_differences(report)
    if not differences:
        return
    quantity = report.quantity._replace(chances=[0])  # puts the dotted line at no difference
    label = canvas.wrap_text(difference_label(report, differences[0].baseline), 32)
    estimates = [difference.estimate for difference in differences]
    panel = Panel(f"{label}\n({quantity.direction})", quantity, estimates)
    rows = [difference.row for difference in differences]
    findings: list[str] = [difference.finding for difference in differences]
    figure = dot_plot(row_names(rows), [panel], [FINDING_STYLES[finding] for finding in findings])
    keys = {finding: style for finding, style in FINDING_STYLES.items() if finding in findings}
    canvas.add_legend(figure, keys)
    caption = "Bars are paired 95 % intervals."
    yield Chart("versus", "Paired differences", caption, figure, "Comparisons", shared_condition(rows))


def importance(report: Report) -> Iterator[Chart]:
    """`tune`: a bar for each option's importance."""
    tune = report.record.tune
    if tune is None or not tune.importance:
        return
    options = sorted(tune.importance, key=lambda option: tune.importance[option])
    percentages = [100 * tune.importance[option] for option in options]
    figure = canvas.new_figure(NARROW_WIDTH, 0.27 * len(options) + 0.7)
    axes = figure.add_subplot()
    bars = axes.barh(range(len(options)), percentages, color=COLOURS[0], height=0.6)
    axes.bar_label(bars, fmt="%.0f", padding=3)
    axes.set_yticks(range(len(options)), canvas.shorten_all(options, 20))
    axes.set_xlabel("share of the variation\namong the trials, %")
    caption = "From the search's own scores."
    yield Chart(
        "importance", "Which options mattered", caption, figure, condition=shared_condition(report.ranking)
    )


def side_by_side(reports: Sequence[Report]) -> Iterator[Chart]:
    """A chart for each measure that more than one experiment has."""
    run_names = {
        report.letter: f"{report.letter}: {corpus_name(report.record)}, {file_name(report.record)}"
        for report in reports
    }
    styles = canvas.series_styles(list(run_names.values()), len(run_names))
    for measure, rows in by_measure(merged_rows(reports)).items():
        if len({row.run for row in rows}) > 1:
            row_styles = [styles[run_names[row.run]] for row in rows]
            figure = dot_plot(row_names(rows), [_panel(rows, reports[0].error)], row_styles)
            canvas.add_series_legend(figure, styles)
            caption = " ".join([BARS_NOTE, *abbreviations(rows)])
            yield Chart(
                f"comparison-{measure}",
                f"{measure} in each run",
                caption,
                figure,
                condition=shared_condition(rows),
            )


def _panel(rows: Sequence[ReportRow], error: ErrorKind) -> Panel:
    """Of a metric's rows, or of this error of a classifier's."""
    results = [row.result for row in rows]
    quantity = Quantity.of(results, error)
    label = canvas.axis_label(quantity, shared_measure(rows))
    return Panel(label, quantity, [quantity.estimate_of(result) for result in results])
