"""What an experiment was run on, and with which options."""

from typing import Any

import numpy as np

from featqual.components.options import to_text
from featqual.components.wording import counted, listed
from featqual.record.results import Record
from featqual.report.blocks import Facts
from featqual.report.rows import grouped, has_own_name, notation
from featqual.statistics.values import ComponentInfo


def headline(record: Record) -> str:
    """The verdict's sentence. That of a single condition other than clean audio names the condition."""
    verdict = record.verdict
    if len(record.verdicts) > 1 or not any(result.components["condition"] for result in record.results):
        return verdict.sentence
    return f"In the condition {verdict.condition}: {verdict.sentence}"


def warnings(record: Record) -> list[str]:
    """The sentences that a reader must see before any figure."""
    sentences = []
    if record.corpus.synthetic:
        sentences.append("This corpus is synthetic: its results say nothing about real speech.")
    return sentences + [f"Caution: {caution}" for caution in record.cautions]


def corpus_name(record: Record) -> str:
    """The corpus's name, marked if it is synthetic."""
    name = record.corpus.name
    return f"{name} (synthetic)" if record.corpus.synthetic else name


def tested_counts(record: Record) -> list[str]:
    """The tested instances, the classes and the tested speakers, each as in `82 speakers`."""
    instances = record.instances
    tested = instances.fold >= 0
    kind = "" if tested.all() else "tested "
    counts = [counted(int(tested.sum()), f"{kind}instance"), counted(len(record.corpus.classes), "class")]
    if record.corpus.unknown:
        counts.append(counted(len(record.corpus.unknown), "unknown label"))
    if record.corpus.speakers:
        counts.append(counted(len(np.unique(instances.speaker[tested])), f"{kind}speaker"))
    return counts


def data_sentences(record: Record) -> list[str]:
    """`corpus_facts` in brief: what was tested, and any faulty instances that were left out."""
    corpus = record.corpus
    counts = tested_counts(record)
    if corpus.aligned:
        counts[0] = counts[0].replace("instance", "model-labelled instance")
    elif corpus.speaker_source:
        counts[-1] += f" (from {corpus.speaker_source})"
    sentences = [f"{corpus.name}: {', '.join(counts)}."]
    if corpus.keywords:
        sentences.append(f"Keywords: {listed(corpus.keywords, 12)}.")
    if record.provenance.options.get("matched"):
        sentences.append("Conditions are matched: on the training side too.")
    reasons = {dropped.reason for dropped in corpus.dropped}
    faults = [
        f"{reason}: {count:,}"
        for reason, count in corpus.left_out.items()
        if any(full_reason.startswith(reason) for full_reason in reasons)
    ]
    if faults:
        sentences.append(f"Left out: {'; '.join(faults)}.")
    return sentences


def own_names(record: Record) -> dict[str, str]:
    """The notation of each front end whose row the user named, by that name."""
    return {
        result.features: notation(result.components["features"])
        for result in record.results
        if result.components["features"] and has_own_name(result)
    }


def corpus_facts(record: Record) -> Facts:
    """What was scored: the instances, the speakers, the split and what was left out."""
    corpus, options = record.corpus, record.provenance.options
    contents = [
        f"{len(record.instances.table):,} of {counted(corpus.available, 'instance')}",
        counted(len(corpus.classes), "class"),
    ]
    if corpus.tier:
        contents.append(f"tier {corpus.tier}")
    if corpus.rate:
        contents.append(f"{corpus.rate / 1000:g} kHz")
    speakers = str(len(corpus.speakers)) if corpus.speakers else "unknown"
    if corpus.speaker_source:
        speakers += f" ({corpus.speaker_source})"

    facts = [
        ("corpus", f"{corpus_name(record)}: {', '.join(contents)}"),
        ("speakers", speakers),
        ("split", f"{counted(corpus.folds, 'fold')}, {_split_text(record)}"),
    ]
    if (record.instances.fold < 0).any():
        facts.append(("tested", ", ".join(tested_counts(record)).replace("tested ", "")))
    if corpus.aligned:
        aligned = (
            f"the {corpus.aligned.units} of {counted(corpus.aligned.utterances, 'transcribed utterance')}"
        )
        facts.insert(1, ("aligned", f"{aligned}; the boundaries are model-labelled"))
    for name, labels in (("keywords", corpus.keywords), ("unknown", corpus.unknown)):
        if labels:
            facts.append((name, listed(labels, 12)))
    if options.get("where"):
        facts.append(("where", option_text(options["where"])))
    if options.get("matched"):
        facts.append(("conditions", "matched: on the training side too"))
    left_out = [f"{reason}: {count:,}" for reason, count in corpus.left_out.items() if count]
    if left_out:
        facts.append(("left out", "; ".join(left_out)))
    return Facts("Data", facts)


def _split_text(record: Record) -> str:
    options = record.provenance.options
    sides = [f"{side} {option_text(options[side])}" for side in ("train", "test") if options.get(side)]
    if sides:
        return "; ".join(sides)
    if record.corpus.split == "instance" and not record.corpus.speaker_is_label:
        return "by instance, so one voice may be on both sides"
    return f"by {record.corpus.split}"


def distinct_components(record: Record) -> dict[tuple[str, str], list[ComponentInfo]]:
    """Every distinct component, by its name and a suffix: ` (joined)` for a part of a join, or empty."""
    components: dict[tuple[str, str], list[ComponentInfo]] = {}
    for role in ("features", "normaliser", "condition", "measure"):
        for result in record.results:
            parts = result.components[role]
            suffix = " (joined)" if role == "features" and len(parts) > 1 else ""
            for part in parts:
                namesakes = components.setdefault((part.name, suffix), [])
                if part not in namesakes:
                    namesakes.append(part)
    return components


def options_in_force(record: Record) -> list[Facts]:
    """What each name stands for, and every option of every component.

    Components that differ only in the values typed, such as a range, share a line. After the first line of
    a name, each gives only what differs from it.
    """
    lines = []
    for (name, suffix), namesakes in distinct_components(record).items():
        first, *others = [_settings(sweep) for sweep in grouped(namesakes, _without_typed_values).values()]
        if first:
            lines.append((name + suffix, " ".join(first)))
        for settings in dict.fromkeys(_without(other, first) for other in others):
            if settings:
                lines.append(("", f"or with {settings}"))
    lists = [Facts("Names", list(own_names(record).items())), Facts("Options in force", lines)]
    return [facts for facts in lists if facts.items]


def _without_typed_values(component: ComponentInfo) -> tuple[str, ...]:
    typed = {key.lower() for key in component.typed}
    return tuple(
        key if key.lower() in typed else f"{key}={value}" for key, value in component.options.items()
    )


def _settings(sweep: list[ComponentInfo]) -> list[str]:
    """Each option of these components as `key=values`."""
    settings = []
    for key in sweep[0].options:
        values = [to_text(component.options[key]) for component in sweep]
        settings.append(f"{key}={_range_or_list(values)}")
    return settings


def _without(settings: list[str], already_shown: list[str]) -> str:
    return " ".join(setting for setting in settings if setting not in already_shown)


def _range_or_list(values: list[str]) -> str:
    """`8..13` for three or more consecutive integers; else as in `0|0.6`."""
    distinct = list(dict.fromkeys(values))
    if len(distinct) > 2 and distinct[0].isdecimal():
        first = int(distinct[0])
        if distinct == [str(first + step) for step in range(len(distinct))]:
            return f"{first}..{distinct[-1]}"
    return "|".join(distinct)


def option_text(value: Any) -> str:
    """The JSON value of a run's option, in words."""
    if isinstance(value, list | tuple):
        return ", ".join(map(option_text, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "not set" if value is None else str(value)
