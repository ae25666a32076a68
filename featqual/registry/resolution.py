"""From what a user typed or passed to components, each under the name that reports show."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar, cast, overload

from featqual.components.base import Component
from featqual.components.chain import CLEAN, Chain
from featqual.components.conditions import Condition
from featqual.components.errors import InputError, suggest
from featqual.components.features import FeatureSystem
from featqual.components.frontend import FrontEnd, Part, Processing
from featqual.components.normalisers import Normaliser
from featqual.components.options import FURTHER, describe_options, format_options, validate_options
from featqual.registry.discovery import KINDS, Kind, Registry, flaw
from featqual.registry.syntax import MOST_IN_RANGE, Spec, split

Held = TypeVar("Held", covariant=True)
Built = TypeVar("Built")
Choice = str | Component | type[Component]
Choices = Choice | Iterable[Choice]


@dataclass(frozen=True)
class Named(Generic[Held]):
    label: str
    component: Held
    specs: tuple[Spec, ...] = ()
    """Each part's name, with the options that were typed; of an object, those that are not its defaults."""


NOTHING: Named[Any] = Named("none", None)


@contextmanager
def prefix_errors(label: object) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"{label}: {error}") from error


def resolve(kind: Kind, choices: Choices | None, registry: Registry) -> list[Named[Any]]:
    """Each choice's components, ranges expanded. `none` gives None; a feature system, a `FrontEnd`."""
    if choices is None:
        choices = "none"
    if isinstance(choices, str | Component | type):
        choices = [choices]
    named: list[Named[Any]] = []
    for choice in choices:
        if not isinstance(choice, str):
            named.append(_from_object(kind, choice))
            continue
        for text in filter(None, split(choice, ",")):
            if kind == "features":
                named += _front_ends(text, registry)
            elif kind == "condition":
                named += _chains(text, registry)
            elif text.lower() == "none":
                named.append(NOTHING)
            else:
                named += [_from_spec(kind, spec, registry) for spec in Spec.parse(text).expand()]
    return named


def _from_spec(kind: Kind, spec: Spec, registry: Registry) -> Named[Component]:
    holder = registry.lookup(kind, spec.name)
    with prefix_errors(spec):
        return Named(str(spec), build(holder, spec.options), (spec,))


def _combinations(text: str) -> Iterator[tuple[Spec, ...]]:
    choices = [Spec.parse(part).expand() for part in split(text, "+")]
    if (count := math.prod(map(len, choices))) > MOST_IN_RANGE:
        raise InputError(f"'{text}' expands to {count} rows; the limit is {MOST_IN_RANGE}. Narrow it.")
    return itertools.product(*choices)


def _chains(text: str, registry: Registry) -> Iterator[Named[Chain]]:
    if text.lower() in ("clean", "none"):
        yield Named("clean", CLEAN)
        return
    for specs in _combinations(text):
        steps = tuple(cast(Condition, _from_spec("condition", spec, registry).component) for spec in specs)
        yield Named("+".join(map(str, specs)), Chain(steps), specs)


def _front_ends(text: str, registry: Registry) -> Iterator[Named[FrontEnd]]:
    for specs in _combinations(text):
        label, parts = "+".join(map(str, specs)), tuple(_part(spec, registry) for spec in specs)
        with prefix_errors(label):
            front_end = FrontEnd(parts)
        yield Named(label, front_end, specs)


def _part(spec: Spec, registry: Registry) -> Part:
    holder = cast(type[FeatureSystem], registry.lookup("features", spec.name))
    shared = tuple(describe_options(Processing))
    own = {key: text for key, text in spec.options.items() if key.lower() not in shared}
    with prefix_errors(spec):
        processing = build(Processing, {key: text for key, text in spec.options.items() if key not in own})
        return Part(build(holder, own, also_known=shared), processing)


def build(holder: type[Built], typed: Mapping[str, str], also_known: tuple[str, ...] = ()) -> Built:
    """A dataclass from its options as typed."""
    options = describe_options(holder)
    texts = {key: text.replace('"', "") for key, text in typed.items()}
    given = {key.lower(): text for key, text in texts.items()}
    further = tuple((key, text) for key, text in texts.items() if key.lower() not in options)
    if further and not hasattr(holder, FURTHER):
        way_out = suggest(further[0][0].lower(), [*options, *also_known])
        raise InputError(f"there is no option '{further[0][0]}'. {way_out}")
    try:
        return holder(**validate_options(holder, given), **({FURTHER: further} if further else {}))
    except TypeError:
        for key, option in options.items():
            if option.default is None and key not in given:
                raise InputError(f"{option.name} is required. Add :{option.name}=…") from None
        raise


def _from_object(kind: Kind, choice: object) -> Named[Component]:
    if reason := flaw(kind, choice if isinstance(choice, type) else type(choice)):
        raise InputError(f"Cannot use this as a {KINDS[kind].noun}: {reason}.")
    component = cast(Component, choice() if isinstance(choice, type) else choice)
    if isinstance(component, FeatureSystem) and not isinstance(component, FrontEnd):
        component = FrontEnd((Part(component),))
    if isinstance(component, Condition) and not isinstance(component, Chain):
        component = Chain((component,))
    label, parts = component.notation(defaults=False), parts_of(component)
    with prefix_errors(label):
        for holder in itertools.chain(*parts):
            for option in describe_options(type(holder)).values():
                option.check(getattr(holder, option.name))
    specs = (
        Spec(part[0].name, {key: text for each in part for key, text in format_options(each).items()})
        for part in parts
    )
    return Named(label, component, tuple(specs))


def parts_of(component: Component) -> list[tuple[Any, ...]]:
    """For each part of a join or a chain: its component, then whatever else holds its options."""
    if isinstance(component, FrontEnd):
        return [(part.system, part.processing) for part in component.parts]
    return [(step,) for step in component.steps] if isinstance(component, Chain) else [(component,)]


@overload
def create(kind: Literal["features"], text: str, registry: Registry | None = None) -> FeatureSystem: ...
@overload
def create(kind: Literal["normaliser"], text: str, registry: Registry | None = None) -> Normaliser: ...
@overload
def create(kind: str, text: str, registry: Registry | None = None) -> Any: ...
def create(kind: str, text: str, registry: Registry | None = None) -> Any:
    """One component from its notation, as in `create("features", "plp:order=8")`."""
    kind = kind.replace("normalizer", "normaliser")
    if kind not in KINDS:
        raise InputError(f"There is no kind of component called '{kind}'. {suggest(kind, KINDS)}")
    named = resolve(kind, text, registry or Registry())
    if len(named) != 1 or named[0].component is None:
        raise InputError(f"'{text}' does not name exactly one component. Give one, with no range.")
    component = named[0].component
    if isinstance(component, FrontEnd) and component.parts == (Part(component.parts[0].system),):
        return component.parts[0].system
    if isinstance(component, Chain) and len(component.steps) == 1:
        return component.steps[0]
    return component
