"""What a report says, in order."""

from collections.abc import Sequence

from featqual.record import Record
from featqual.report import drilldown, scores
from featqual.report.blocks import Block, Facts, Heading, Paragraph, Verbatim
from featqual.report.comparison import comparison, tags
from featqual.report.detail import Detail
from featqual.report.entries import abbreviations, by_measure, entries_of, in_condition, of_kind
from featqual.report.groups import group_tables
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
    for tag, record in zip(tags(records), records, strict=True):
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
    tables = scores.measure_tables(first, error)
    for place, rows in enumerate(by_measure(of_kind(first, "classifier")).values()):
        tables[place] = scores.with_places(tables[place], rows, error) if len(rows) > 1 else tables[place]
    return [
        *tables,
        *scores.measure_tables(later, error, " in other conditions"),
        *scores.agreement_table(record),
        *drilldown.hardest_table(record.corpus.classes, entries),
    ]


def decisions(record: Record, detail: Detail) -> list[Block]:
    return [*versus_table(record, detail), *group_tables(record, detail)]


def drill_down(record: Record, detail: Detail) -> list[Block]:
    asked = [drilldown.pair_tables] * detail.pairs
    asked += [drilldown.accuracy_tables, drilldown.confusion_tables] * detail.classes
    return [block for tables in asked for block in tables(record.corpus.classes, entries_of(record))]


def background(record: Record) -> list[Block]:
    notes = [Paragraph(f"Note: {note}") for note in record.notes if note not in record.cautions]
    return [Facts("Data", corpus_facts(record)), *notes]


def closing(record: Record) -> list[Block]:
    file = [Verbatim("File", str(record.path))] if record.path else []
    return [*options_in_force(record), *file, *paste_line(record)]
