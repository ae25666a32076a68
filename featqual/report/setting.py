"""What an experiment was run on, and with which options."""

from typing import Any

from featqual.components.options import to_text
from featqual.components.wording import counted
from featqual.record.results import Record
from featqual.report.blocks import Facts
from featqual.report.entries import grouped
from featqual.statistics.values import ComponentInfo

SYNTHETIC = "This corpus is synthetic: its results say nothing about real speech."


def warnings(record: Record) -> list[str]:
    """What a reader must know before any figure."""
    return [SYNTHETIC] * record.corpus.synthetic + [f"Caution: {each}" for each in record.cautions]


def corpus_name(record: Record) -> str:
    return record.corpus.name + (" (synthetic)" if record.corpus.synthetic else "")


def corpus_facts(record: Record) -> list[tuple[str, str]]:
    corpus = record.corpus
    content = [
        f"{len(record.instances.table):,} of {counted(corpus.available, 'instance')}",
        counted(len(corpus.classes), "class"),
        *([f"tier {corpus.tier}"] if corpus.tier else []),
        *([f"{corpus.rate / 1000:g} kHz"] if corpus.rate else []),
    ]
    speakers = str(len(corpus.speakers) or "unknown")
    division = f"by {corpus.split}" + ", so one voice may be on both sides" * (corpus.split == "instance")
    options = record.provenance.options
    if sides := [f"{side} {option_text(options[side])}" for side in ("train", "test") if options.get(side)]:
        division = "; ".join(sides)
    facts = [
        ("corpus", f"{corpus_name(record)}: {', '.join(content)}"),
        ("speakers", f"{speakers} ({corpus.speaker_source})" if corpus.speaker_source else speakers),
        ("split", f"{counted(corpus.folds, 'fold')}, {division}"),
    ]
    if options.get("where"):
        facts.append(("where", option_text(options["where"])))
    if options.get("matched"):
        facts.append(("conditions", "matched: on the training side too"))
    if left_out := [f"{reason}: {count:,}" for reason, count in corpus.left_out.items() if count]:
        facts.append(("left out", "; ".join(left_out)))
    return facts


def components(record: Record) -> dict[str, list[ComponentInfo]]:
    """Every distinct component, and every part of a join, by name."""
    found: dict[str, dict[str, ComponentInfo]] = {}
    for role in ("features", "normaliser", "condition", "measure"):
        labelled = {(getattr(each, role), each.implied): each.components[role] for each in record.results}
        for parts in labelled.values():
            for part in parts:
                name = part.name + " (joined)" * (role == "features" and len(parts) > 1)
                found.setdefault(name, {}).setdefault(repr(part), part)
    return {name: list(parts.values()) for name, parts in found.items()}


def options_in_force(record: Record) -> list[Facts]:
    """One line for components that differ only in the values typed, such as a range.

    After the first line of a name, each gives only what differs from it.
    """

    def shape(part: ComponentInfo) -> tuple[str, ...]:
        typed = set(map(str.lower, part.typed))
        return tuple(key if key.lower() in typed else f"{key}={value}" for key, value in part.options.items())

    lines = []
    for name, alike in components(record).items():
        first, *others = (
            [f"{key}={_span([to_text(part.options[key]) for part in family])}" for key in family[0].options]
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
