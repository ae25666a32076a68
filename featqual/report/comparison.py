"""Several experiments side by side, and where they differ."""

from collections.abc import Sequence

from featqual.record.results import Record
from featqual.report.blocks import Block, Facts, Paragraph
from featqual.report.entries import Entry, abbreviations, entries_of, grouped
from featqual.report.labels import short_labels
from featqual.report.scores import INTERVALS, measure_tables
from featqual.report.setting import SYNTHETIC, components, corpus_name, option_text


def tags(experiments: Sequence[Record]) -> list[str]:
    """A, B, C and so on; numbers where letters would run out."""
    count = len(experiments)
    return [chr(ord("A") + index) if count <= 26 else str(index + 1) for index in range(count)]


def merged_entries(experiments: Sequence[Record]) -> list[Entry]:
    """The entries of all, with those of one system together."""
    short = short_labels(result.features for each in experiments for result in each.results)
    entries = [
        entry._replace(alias="")
        for tag, experiment in zip(tags(experiments), experiments, strict=True)
        for entry in entries_of(experiment, tag, short)
    ]
    systems = grouped(
        entries, lambda entry: (entry.result.features, entry.chosen_normaliser, entry.result.condition)
    )
    return [entry for system in systems.values() for entry in system]


def same_instances(experiments: Sequence[Record]) -> bool:
    return len({experiment.corpus.digest for experiment in experiments}) == 1


def differences(experiments: Sequence[Record]) -> dict[str, list[str | None]]:
    """Each setting that differs, with its value in each experiment; `None` where it has no such setting."""
    settings = list(map(_settings, experiments))
    names = dict.fromkeys(name for each in settings for name in each)
    values = {name: [each.get(name) for each in settings] for name in names}
    return {name: row for name, row in values.items() if len(set(row) - {None}) > 1}


def _settings(experiment: Record) -> dict[str, str]:
    corpus, provenance = experiment.corpus, experiment.provenance
    settings = {
        "corpus": corpus_name(experiment),
        "instances": len(experiment.instances.id),
        "classes": corpus.classes,
        "speakers": corpus.speakers,
        "speakers' source": corpus.speaker_source or None,
        "tier": corpus.tier or None,
        "rate": corpus.rate,
        "split": corpus.split,
        "folds": corpus.folds,
        "study": experiment.study and experiment.study.paper,
    }
    settings |= {name: value for name, value in provenance.options.items() if name not in settings}
    # One label may mean two things, when a default has changed between the runs.
    for name, typed, full in components(experiment):
        label = f"{typed}{name.removeprefix(full.name)}"
        settings |= {f"{key} of {label}": value for key, value in full.options.items()}
    settings |= {f"{package} version": version for package, version in provenance.versions.items()}
    return {name: option_text(value) for name, value in settings.items()}


def comparison(experiments: Sequence[Record]) -> list[Block]:
    letters = tags(experiments)
    if same_instances(experiments):
        basis = "These experiments scored the same instances."
    else:
        basis = "These experiments scored different instances, so a gap between them may come from the data."
    blocks: list[Block] = [Paragraph(basis, strong=True)]
    for letter, experiment in zip(letters, experiments, strict=True):
        sentences = [experiment.verdict.sentence, *([SYNTHETIC] if experiment.corpus.synthetic else [])]
        blocks.append(Paragraph(f"{letter} ({experiment.path.name}): {' '.join(sentences)}"))
    differing = [
        (name if letter == letters[0] else "", f"{letter}: {option_text(value)}")
        for name, values in differences(experiments).items()
        for letter, value in zip(letters, values, strict=True)
    ]
    blocks.append(Facts("What differs", differing) if differing else Paragraph("No setting differs."))
    entries = merged_entries(experiments)
    caveat = "No difference between runs is tested: for a verdict, put the front ends in one run."
    return [
        *blocks,
        *measure_tables(entries),
        Paragraph(" ".join([INTERVALS, caveat, *abbreviations(entries)])),
    ]
