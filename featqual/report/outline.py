"""What a report says, in order."""

from collections.abc import Sequence

from featqual.record import Record
from featqual.report import drilldown, scores
from featqual.report.blocks import Block, Facts, Heading, Paragraph, Verbatim
from featqual.report.comparison import comparison, tagged
from featqual.report.detail import Detail
from featqual.report.entries import entries_of, in_condition
from featqual.report.groups import group_tables
from featqual.report.names import abbreviations
from featqual.report.setting import corpus_facts, options_in_force, warnings
from featqual.report.studies import study_blocks
from featqual.report.suspects import suspect_table
from featqual.report.tuning import paste_line, search_blocks
from featqual.report.versus import versus_table


def outline(records: Sequence[Record], detail: Detail) -> list[Block]:
    if len(records) == 1:
        (only,) = records
        return [*verdict(only), *ranking(only), *other_measures(only), *_particulars(only, detail)]
    blocks = comparison(records)
    for tag, record in tagged(records):
        blocks += [Heading(f"Run {tag}"), *study_blocks(record), *_particulars(record, detail)]
    return blocks


def _particulars(record: Record, detail: Detail) -> list[Block]:
    asked = [*decisions(record, detail), *suspect_table(record, detail), *drill_down(record, detail)]
    return [*asked, *background(record), *closing(record)]


def verdict(record: Record) -> list[Block]:
    return [Paragraph(record.verdict.sentence, strong=True), *map(Paragraph, warnings(record))]


def ranking(record: Record) -> list[Block]:
    entries = entries_of(record)
    return [
        scores.ranking_table(record, entries),
        *map(Paragraph, abbreviations(entries)),
        *scores.condition_blocks(record, entries),
        *study_blocks(record),
        *search_blocks(record),
    ]


def other_measures(record: Record) -> list[Block]:
    entries, error = entries_of(record), record.verdict.error
    first = [entry for entry in in_condition(entries, record.verdict.condition) if not entry.rank]
    later = [entry for entry in entries if entry.result.condition != record.verdict.condition]
    return [
        *scores.measure_tables(first, error, places=True),
        *scores.measure_tables(later, error, " in other conditions"),
        *scores.agreement_table(record),
        *drilldown.hardest_table(record.corpus.classes, entries),
    ]


def decisions(record: Record, detail: Detail) -> list[Block]:
    return [*versus_table(record, detail), *group_tables(record, detail)]


def drill_down(record: Record, detail: Detail) -> list[Block]:
    labels, entries = record.corpus.classes, entries_of(record)
    blocks = drilldown.pair_tables(labels, entries) if detail.pairs else []
    if detail.classes:
        blocks += drilldown.accuracy_tables(labels, entries) + drilldown.confusion_tables(labels, entries)
    return blocks


def background(record: Record) -> list[Block]:
    notes = [Paragraph(f"Note: {note}") for note in record.notes if note not in record.cautions]
    return [Facts("Data", corpus_facts(record)), *notes]


def closing(record: Record) -> list[Block]:
    file = [Verbatim("File", str(record.path))] if record.path else []
    return [*options_in_force(record), *file, *paste_line(record)]
