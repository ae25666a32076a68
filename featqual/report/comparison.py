"""Several experiments side by side, and where they differ."""

from collections.abc import Sequence
from string import ascii_uppercase

from featqual.components.options import to_text
from featqual.record import Record
from featqual.report.blocks import Block, Facts, Paragraph
from featqual.report.entries import Entry, entries_of, grouped, shared_options
from featqual.report.names import abbreviations
from featqual.report.numbers import INTERVALS
from featqual.report.scores import measure_tables
from featqual.report.setting import components, corpus_name, option_text, warnings


def tagged(records: Sequence[Record]) -> list[tuple[str, Record]]:
    """Each with its letter; numbers where letters would run out."""
    tags = ascii_uppercase if len(records) <= len(ascii_uppercase) else map(str, range(1, len(records) + 1))
    return list(zip(tags, records, strict=False))


def merged_entries(records: Sequence[Record]) -> list[Entry]:
    """The entries of all, with those of one system together."""
    hidden = shared_options(result for each in records for result in each.results)
    entries = [
        entry._replace(alias="")
        for tag, record in tagged(records)
        for entry in entries_of(record, tag, hidden)
    ]
    systems = grouped(
        entries, lambda entry: (entry.result.features, entry.chosen_normaliser, entry.result.condition)
    )
    return [entry for system in systems.values() for entry in system]


def same_instances(records: Sequence[Record]) -> bool:
    return len({record.corpus.digest for record in records}) == 1


def differences(records: Sequence[Record]) -> dict[str, list[str | None]]:
    """Each setting that differs, with its value in each experiment; `None` where it has no such setting."""
    in_force = list(map(_in_force, records))
    values = {name: [each.get(name) for each in in_force] for own in in_force for name in own}
    return {name: row for name, row in values.items() if len(set(row) - {None}) > 1}


def _in_force(record: Record) -> dict[str, str]:
    corpus, provenance = record.corpus, record.provenance
    values = {
        "corpus": corpus_name(record),
        "instances": len(record.instances.table),
        "classes": corpus.classes,
        "speakers": corpus.speakers,
        "speakers' source": corpus.speaker_source or None,
        "tier": corpus.tier or None,
        "rate": corpus.rate,
        "split": corpus.split,
        "folds": corpus.folds,
        "study": record.study and record.study.paper,
    }
    values |= {name: value for name, value in provenance.options.items() if name not in values}
    # One label may mean two things, when a default has changed between the runs.
    for name, parts in components(record).items():
        for part in parts:
            label = ":".join([part.name, *part.settings]) + name.removeprefix(part.name)
            values |= {f"{key} of {label}": to_text(value) for key, value in part.options.items()}
    values |= {f"{package} version": version for package, version in provenance.versions.items()}
    return {name: option_text(value) for name, value in values.items()}


def file_name(record: Record) -> str:
    return record.path.name if record.path else "not saved"


def comparison(records: Sequence[Record]) -> list[Block]:
    letters = [letter for letter, _ in tagged(records)]
    if same_instances(records):
        basis = "These experiments scored the same instances."
    else:
        basis = "These experiments scored different instances, so a gap between them may come from the data."
    blocks: list[Block] = [Paragraph(basis, strong=True)]
    for letter, record in tagged(records):
        sentences = " ".join([record.verdict.sentence, *warnings(record)])
        blocks.append(Paragraph(f"{letter} ({file_name(record)}): {sentences}"))
    differing = [
        (name if letter == letters[0] else "", f"{letter}: {option_text(value)}")
        for name, values in differences(records).items()
        for letter, value in zip(letters, values, strict=True)
    ]
    blocks.append(Facts("What differs", differing) if differing else Paragraph("No setting differs."))
    entries = merged_entries(records)
    caveat = "No difference between runs is tested: for a verdict, put the front ends in one run."
    return [
        *blocks,
        *measure_tables(entries, records[0].verdict.error),
        Paragraph(" ".join([INTERVALS, caveat, *abbreviations(entries)])),
    ]
