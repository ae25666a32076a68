"""The figures that rank and compare: one system, condition or group to a row."""

from collections.abc import Iterator, Sequence

from featqual.components.measures import ErrorKind
from featqual.components.wording import counted
from featqual.report.comparison import file_name, merged_rows
from featqual.report.figures import canvas
from featqual.report.figures.canvas import COLOURS, PAGE_WIDTH, Chart
from featqual.report.figures.curves import snr_levels
from featqual.report.figures.dot_plots import BARS_NOTE, MOST_PANELS_ACROSS, Panel, dot_plot, grouped_dot_plot
from featqual.report.groups import comparable_breakdowns
from featqual.report.names import abbreviations, row_names, shared_measure
from featqual.report.quantity import quantities_of
from featqual.report.report import Report
from featqual.report.rows import ReportRow, by_condition, by_measure, by_system, classifier_rows, metric_rows
from featqual.report.setting import corpus_name
from featqual.report.versus import difference_label, paired_differences

LEADING = {"color": COLOURS[0], "marker": "o"}
BEHIND = {"color": "#666666", "marker": "o", "markerfacecolor": "white"}
PLAIN = {"color": "#444444", "marker": "o"}
FINDING_STYLES = {"better": LEADING, "undecided": BEHIND, "worse": {"color": COLOURS[1], "marker": "s"}}


def ranking(report: Report) -> Iterator[Chart]:
    """The ranking, with a panel for each of a classifier's errors."""
    rows = report.ranking
    styles = [LEADING if row.best else BEHIND for row in rows]
    figure = dot_plot(row_names(rows), _panels(rows, report.error), styles)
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
    yield Chart("ranking", _ranking_title(report), " ".join(caption), figure, "Verdict")


def _ranking_title(report: Report) -> str:
    record, leader = report.record, report.ranking[0]
    subject = corpus_name(record)
    if leader.result.components["condition"]:
        subject += f" ({leader.condition})"
    sizes = [counted(len(record.instances.table), "instance"), counted(len(report.classes), "class")]
    if record.corpus.speakers:
        sizes.append(counted(len(record.corpus.speakers), "speaker"))
    return f"Front ends on {subject}: {', '.join(sizes)}"


def other_measures(report: Report) -> Iterator[Chart]:
    """The metrics, and the classifiers where there are several, with a panel for each."""
    all_rows = report.first_condition_rows
    for kind, rows in (("classifier", classifier_rows(all_rows)), ("metric", metric_rows(all_rows))):
        systems = list(by_system(rows))
        if len(systems) < 2 or all(row.rank for row in rows):
            continue
        panels = []
        for group in by_measure(rows).values():
            panel = _panels(group, report.error)[0]
            estimates = dict(zip(by_system(group), panel.estimates, strict=True))
            panels.append(panel._replace(estimates=[estimates.get(system) for system in systems]))
        names = [report.system_names[system] for system in systems]
        caption = f"Rows are in the order of the ranking. {BARS_NOTE}"
        for start in range(0, len(panels), MOST_PANELS_ACROSS):
            figure = dot_plot(names, panels[start : start + MOST_PANELS_ACROSS], [PLAIN] * len(names))
            yield Chart(f"{kind}s", f"Each {kind}", caption, figure)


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
    for comparable in comparable_breakdowns(report):
        first = comparable[0]
        if first.row.result.condition != report.record.verdict.condition:
            continue
        quantity = first.quantity(report.error)
        systems = {
            report.system_names[breakdown.row.result.system]: breakdown.errors[quantity.error]
            for breakdown in comparable
        }
        column, measure = first.column, first.row.result.measure
        figure, caption = grouped_dot_plot(list(first.sizes), systems, quantity, measure)
        yield Chart(f"per-{column}-{measure}", f"{measure} per {column}", caption, figure, "Comparisons")


def versus(report: Report) -> Iterator[Chart]:
    """`--versus`: each row's difference from the baseline."""
    differences = paired_differences(report)
    if not differences:
        return
    quantity = report.quantity._replace(chances=[0])  # puts the dotted line at no difference
    label = canvas.wrap_text(difference_label(report, differences[0].baseline), 60)
    estimates = [difference.estimate for difference in differences]
    panel = Panel(f"{label}\n({quantity.direction})", quantity, estimates)
    names = row_names([difference.row for difference in differences])
    findings: list[str] = [difference.finding for difference in differences]
    figure = dot_plot(names, [panel], [FINDING_STYLES[finding] for finding in findings])
    keys = {finding: style for finding, style in FINDING_STYLES.items() if finding in findings}
    canvas.add_legend(figure, keys)
    yield Chart("versus", "Paired differences", "Bars are paired 95 % intervals.", figure, "Comparisons")


def importance(report: Report) -> Iterator[Chart]:
    """`tune`: a bar for each option's importance."""
    tune = report.record.tune
    if tune is None or not tune.importance:
        return
    options = sorted(tune.importance, key=lambda option: tune.importance[option])
    percentages = [100 * tune.importance[option] for option in options]
    figure = canvas.new_figure(0.75 * PAGE_WIDTH, 0.27 * len(options) + 0.7)
    axes = figure.add_subplot()
    bars = axes.barh(range(len(options)), percentages, color=COLOURS[0], height=0.6)
    axes.bar_label(bars, fmt="%.0f", padding=3)
    axes.set_yticks(range(len(options)), canvas.shorten_all(options, 36))
    axes.set_xlabel("share of the variation among the trials, %")
    yield Chart("importance", "Which options mattered", "From the search's own scores.", figure)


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
            figure = dot_plot(row_names(rows), _panels(rows, reports[0].error), row_styles)
            canvas.add_series_legend(figure, styles)
            caption = " ".join([BARS_NOTE, *abbreviations(rows)])
            yield Chart(f"comparison-{measure}", f"{measure} in each run", caption, figure)


def _panels(rows: Sequence[ReportRow], first_error: ErrorKind) -> list[Panel]:
    """One for a metric's rows, or one for each error of a classifier's."""
    results = [row.result for row in rows]
    panels = []
    for quantity in quantities_of(results, first_error):
        label = canvas.axis_label(quantity, shared_measure(rows))
        panels.append(Panel(label, quantity, [quantity.estimate_of(result) for result in results]))
    return panels
