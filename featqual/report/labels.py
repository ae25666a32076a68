"""Components' labels, taken apart and shortened."""

from collections.abc import Iterable

from featqual.components.errors import InputError
from featqual.registry.syntax import Spec, split

LONG_RUN = 18
ELISION = "…"


def parts(label: str) -> list[Spec]:
    """The parts of a join, or the one component."""
    try:
        return [Spec.parse(part) for part in split(label, "+")]
    except InputError:  # an object given in Python may hold a value that cannot be typed
        return [Spec(label, {})]


def settings(spec: Spec) -> list[str]:
    return [f"{key}={value}" for key, value in spec.options.items()]


def short_labels(labels: Iterable[str]) -> dict[str, str]:
    """Thirteen layers of one model differ by the layer alone: `hf:…:layer=3`."""
    short = {label: label for label in labels}
    families: dict[str, dict[str, list[str]]] = {}
    for label in short:
        first, *joined = parts(label)
        if not joined:
            families.setdefault(first.name, {})[label] = settings(first)
    for name, family in families.items():
        common = set.intersection(*map(set, family.values()))
        if len(family) > 1 and sum(map(len, common)) > LONG_RUN:
            for label, own in family.items():
                short[label] = ":".join([name, ELISION, *(each for each in own if each not in common)])
    return short


def elided(label: str, short: str) -> str:
    """A sentence that spells out what a short label leaves out."""
    (spec,) = parts(label)
    hidden = [each for each in settings(spec) if each not in split(short, ":")]
    return f"{spec.name}:{ELISION} stands for {':'.join([spec.name, *sorted(hidden)])}."
