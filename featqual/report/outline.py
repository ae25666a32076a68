"""What a report says, in order. Each part also names the section that holds it on the HTML page."""

from collections.abc import Sequence
from typing import NamedTuple

from featqual.report import advice, drilldown, ranking, scores, setting, studies
from featqual.report.blocks import Block, Heading, Paragraph, Section, Verbatim
from featqual.report.comparison import comparison_blocks, same_classes
from featqual.report.groups import group_tables
from featqual.report.names import abbreviations
from featqual.report.report import Report
from featqual.report.suspects import suspect_blocks
from featqual.report.versus import versus_blocks


class OutlinePart(NamedTuple):
    """Blocks that follow one another."""

    section: Section
    blocks: Sequence[Block]


def outline(reports: Sequence[Report]) -> list[Block]:
    """The blocks of the report on one experiment, or of the comparison of several."""
    if len(reports) == 1:
        (report,) = reports
        return verdict_blocks(report) + _blocks_of(score_parts(report) + detail_parts(report))
    # The comparison's own tables stand in for each run's verdict and scores.
    blocks = comparison_blocks(reports)
    for report in reports:
        blocks.append(Heading(f"Run {report.letter}"))
        blocks += studies.study_blocks(report)
        if not same_classes(reports):  # they then hold the verdicts' measures alone
            blocks += [*ranking.condition_blocks(report), *scores.other_measure_tables(report)]
        blocks += _blocks_of(detail_parts(report))
    return blocks


def terminal_outline(reports: Sequence[Report]) -> list[Block]:
    """The same, and after one experiment the next command, which a document would have no use for."""
    return outline(reports) + (advice.next_command(reports[0]) if len(reports) == 1 else [])


def verdict_blocks(report: Report) -> list[Block]:
    """What comes first: the verdict, and any reasons to doubt it."""
    warnings = [Paragraph(warning) for warning in setting.warnings(report.record)]
    return [Paragraph(setting.headline(report.record), strong=True), *warnings]


def score_parts(report: Report) -> list[OutlinePart]:
    """What comes next: the ranking, and the other tables of every measure's value."""
    parts = [
        OutlinePart("Verdict", [ranking.ranking_table(report)]),
        OutlinePart("Verdict", [Paragraph(sentence) for sentence in abbreviations(report.rows)]),
        OutlinePart("Verdict", ranking.condition_blocks(report)),
        OutlinePart("Verdict", studies.study_blocks(report)),
        OutlinePart("Verdict", studies.search_blocks(report.record)),
        OutlinePart("Tables", scores.other_measure_tables(report)),
    ]
    if report.detail.details:
        parts.append(OutlinePart("Tables", scores.agreement_tables(report)))
        parts.append(OutlinePart("Tables", drilldown.hardest_pair_tables(report)))
    return parts


def detail_parts(report: Report, *, for_page: bool = False) -> list[OutlinePart]:
    """What comes last: the detail that was asked for, then the data and the options."""
    record = report.record
    notes = [Paragraph(f"Note: {note}") for note in record.notes if note not in record.cautions]
    file = [Verbatim("File", str(record.path))] if record.path else []
    data: list[Block] = [Paragraph(sentence) for sentence in setting.data_sentences(record)]
    options = []
    if report.detail.details:
        data, options = [setting.corpus_facts(record)], setting.options_in_force(record)
    return [
        OutlinePart("Comparisons", versus_blocks(report)),
        OutlinePart("Comparisons", group_tables(report)),
        OutlinePart("Suspects", suspect_blocks(report)),
        OutlinePart("Tables", _class_tables(report, for_page)),
        OutlinePart("Verdict", [*data, advice.meaning(report), *notes]),
        OutlinePart("To repeat this", options),
        OutlinePart("To repeat this", file),
        OutlinePart("To repeat this", studies.search_pick(record)),
    ]


def _class_tables(report: Report, for_page: bool) -> list[Block]:
    """`--pairs` and `--classes`. The page always has each class's accuracy, and ends with the pairs."""
    detail = report.detail
    pairs = drilldown.pair_tables(report) if detail.pairs else []
    accuracy = drilldown.accuracy_tables(report) if detail.classes or for_page else []
    confusion = drilldown.confusion_tables(report) if detail.classes else []
    if for_page:
        return accuracy + confusion + pairs
    return pairs + accuracy + confusion


def _blocks_of(parts: list[OutlinePart]) -> list[Block]:
    return [block for part in parts for block in part.blocks]
