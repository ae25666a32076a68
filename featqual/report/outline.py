"""What a report says, in order."""

from collections.abc import Sequence

from featqual.record.results import Record
from featqual.report.blocks import Block, Detail, Facts, Heading, Paragraph, Verbatim
from featqual.report.comparison import comparison, tags
from featqual.report.drilldown import accuracy_tables, confusion_tables, hardest_table, pair_tables
from featqual.report.entries import abbreviations, entries_of
from featqual.report.scores import agreement_table, measure_tables, ranking_table
from featqual.report.setting import SYNTHETIC, corpus_facts, options_in_force
from featqual.report.studies import study_blocks


def outline(experiments: Sequence[Record], detail: Detail) -> list[Block]:
    if len(experiments) == 1:
        (only,) = experiments
        return [*verdict(only), *ranking(only), *other_measures(only), *_particulars(only, detail)]
    blocks = comparison(experiments)
    for tag, experiment in zip(tags(experiments), experiments, strict=True):
        blocks += [Heading(f"Run {tag}"), *study_blocks(experiment), *_particulars(experiment, detail)]
    return blocks


def _particulars(experiment: Record, detail: Detail) -> list[Block]:
    return [*drill_down(experiment, detail), *background(experiment), *closing(experiment)]


def verdict(experiment: Record) -> list[Block]:
    warning = [Paragraph(SYNTHETIC)] if experiment.corpus.synthetic else []
    return [Paragraph(experiment.verdict.sentence, strong=True), *warning]


def ranking(experiment: Record) -> list[Block]:
    entries = entries_of(experiment)
    return [
        *ranking_table(experiment, entries),
        *map(Paragraph, abbreviations(entries)),
        *study_blocks(experiment),
    ]


def other_measures(experiment: Record) -> list[Block]:
    entries = entries_of(experiment)
    first = experiment.results[0].condition
    others = [entry for entry in entries if not entry.rank]
    later = [entry for entry in others if entry.result.condition != first]
    return [
        *measure_tables([entry for entry in others if entry.result.condition == first]),
        *measure_tables(later, " in other conditions"),
        *agreement_table(experiment),
        *hardest_table(experiment.corpus.classes, entries),
    ]


def drill_down(experiment: Record, detail: Detail) -> list[Block]:
    asked = [pair_tables] * detail.pairs + [accuracy_tables, confusion_tables] * detail.classes
    return [block for tables in asked for block in tables(experiment.corpus.classes, entries_of(experiment))]


def background(experiment: Record) -> list[Block]:
    notes = [Paragraph(f"Note: {note}") for note in experiment.notes]
    return [Facts("Data", corpus_facts(experiment)), *notes]


def closing(experiment: Record) -> list[Block]:
    return [*options_in_force(experiment), Verbatim("File", str(experiment.path))]
