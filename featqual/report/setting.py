"""What an experiment was run on, and with which options."""

from typing import Any

from featqual.components.wording import counted
from featqual.record.results import Record
from featqual.registry.syntax import Spec
from featqual.report.blocks import Facts
from featqual.report.entries import grouped
from featqual.report.labels import parts

SYNTHETIC = "This corpus is synthetic: its results say nothing about real speech."


def corpus_name(experiment: Record) -> str:
    return experiment.corpus.name + (" (synthetic)" if experiment.corpus.synthetic else "")


def corpus_facts(experiment: Record) -> list[tuple[str, str]]:
    corpus = experiment.corpus
    content = [
        f"{len(experiment.instances.id):,} of {counted(corpus.available, 'instance')}",
        counted(len(corpus.classes), "class"),
        *([f"tier {corpus.tier}"] if corpus.tier else []),
        f"{corpus.rate / 1000:g} kHz",
    ]
    speakers = str(len(corpus.speakers) or "unknown")
    division = "by speaker" if corpus.split == "speaker" else "by instance, so one voice may be on both sides"
    facts = [
        ("corpus", f"{corpus_name(experiment)}: {', '.join(content)}"),
        ("speakers", f"{speakers} ({corpus.speaker_source})" if corpus.speaker_source else speakers),
        ("split", f"{counted(corpus.folds, 'fold')}, {division}"),
    ]
    if left_out := [f"{reason}: {count:,}" for reason, count in corpus.left_out.items() if count]:
        facts.append(("left out", "; ".join(left_out)))
    return facts


def components(experiment: Record) -> list[tuple[str, Spec, Spec]]:
    """Every component, and every part of a join: its name, and it as typed and with all its options."""
    found = []
    for labels in experiment.provenance.components.values():
        for typed, full in labels.items():
            pairs = list(zip(parts(typed), parts(full), strict=False))
            found += [(long.name + " (joined)" * (len(pairs) > 1), short, long) for short, long in pairs]
    return found


def options_in_force(experiment: Record) -> list[Facts]:
    """One line for components that differ only in the values typed, such as a range.

    After the first line of a name, each gives only what differs from it.
    """

    def shape(component: tuple[str, Spec, Spec]) -> tuple[str, ...]:
        name, typed, full = component
        given = set(map(str.lower, typed.options))
        return (
            name,
            *(key if key.lower() in given else f"{key}={value}" for key, value in full.options.items()),
        )

    lines = []
    for name, alike in grouped(components(experiment), lambda component: component[0]).items():
        first, *others = (
            [f"{key}={_span([full.options[key] for _, _, full in family])}" for key in family[0][2].options]
            for family in grouped(alike, shape).values()
        )
        changes = dict.fromkeys(" ".join(each for each in other if each not in first) for other in others)
        lines += [(name, " ".join(first))] * bool(first)
        lines += [("", f"or with {change}") for change in changes if change]
    return [Facts("Options in force", lines)] if lines else []


def _span(values: list[str]) -> str:
    distinct = list(dict.fromkeys(values))
    if len(distinct) > 2 and distinct[0].isdecimal():
        first = int(distinct[0])
        if distinct == [str(first + step) for step in range(len(distinct))]:
            return f"{first}..{distinct[-1]}"
    return "|".join(distinct)


def option_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(option_text, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "not set" if value is None else str(value)
