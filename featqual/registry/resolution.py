"""From what a user typed or passed to components, each under the label that reports show."""

import itertools
import math
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, TypeVar, cast, overload

from featqual.components.base import Component
from featqual.components.chain import CLEAN, Chain
from featqual.components.conditions import Condition
from featqual.components.errors import InputError, suggest
from featqual.components.features import FeatureSystem
from featqual.components.frontend import FrontEnd, FrontEndPart, Processing
from featqual.components.normalisers import Normaliser
from featqual.components.options import (
    FURTHER,
    check_option_values,
    describe_options,
    format_options,
    to_text,
    validate_options,
)
from featqual.registry.discovery import KINDS, Kind, Registry, why_unusable
from featqual.registry.syntax import Spec, require_few_rows, split, split_name, unquote, with_name

ComponentType = TypeVar("ComponentType", covariant=True)
Dataclass = TypeVar("Dataclass")
Choice = str | Component | type[Component] | Mapping[str, str | Component | type[Component]]
"""How a user chooses components: by notation such as `"plp,mfcc:order=8..13"`, or by an object or class.

A mapping gives each front end the name of its row.
"""
Choices = Choice | Iterable[Choice]


@dataclass(frozen=True)
class Named(Generic[ComponentType]):
    """A component that the user chose, with its label and how it was spelt."""

    label: str
    component: ComponentType
    specs: tuple[Spec, ...] = ()
    """One for each part of a join or step of a chain, else one in all: its name and the typed options.

    Of an object, the options that differ from their defaults count as typed.
    """
    has_own_name: bool = False
    """True if the user gave the label."""


NOTHING: Named[Any] = Named("none", None)
"""What `none` resolves to."""


@contextmanager
def prefix_errors(label: object) -> Iterator[None]:
    """Turn a `ValueError` inside into an `InputError` that starts with `label`."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{label}: {error}") from error


def resolve(kind: Kind, choices: Choices | None, registry: Registry) -> list[Named[Any]]:
    """The components that the choices stand for, in order, with ranges and lists expanded.

    Features always come as a `FrontEnd`, and conditions as a `Chain`. For other kinds, `none` is `NOTHING`.
    """
    if choices is None:
        choices = "none"
    if isinstance(choices, str | Component | type | Mapping):
        choices = [choices]
    resolved: list[Named[Any]] = []
    for choice in spelt_out(choices):
        if isinstance(choice, Mapping):
            ((name, component),) = choice.items()
            resolved.append(replace(_from_object(kind, component), label=name, has_own_name=True))
            continue
        if not isinstance(choice, str):
            resolved.append(_from_object(kind, choice))
            continue
        for text in filter(None, split(choice, ",")):
            if kind == "features":
                resolved += _front_ends_from_text(text, registry)
            elif split_name(text)[0]:
                raise InputError(f"'{text}' has an = before any colon. Write options as name:key=value.")
            elif kind == "condition":
                resolved += _chains_from_text(text, registry)
            elif text.lower() == "none":
                resolved.append(NOTHING)
            else:
                for spec in Spec.parse(text).expand():
                    resolved.append(Named(str(spec), _build_component(kind, spec, registry), (spec,)))
    return resolved


def spelt_out(choices: Iterable[Choice]) -> Iterator[Choice]:
    """The choices, with each item of a mapping as `name=notation`, or for an object as a mapping of one."""
    for choice in choices:
        if not isinstance(choice, Mapping):
            yield choice
            continue
        for name, value in choice.items():
            yield with_name(str(name), value) if isinstance(value, str) else {str(name): value}


def own_label(name: str, specs: Iterable[Spec], varied: Iterable[Container[str]]) -> str:
    """A row's name, then each part's settings of the options that vary under that name: `w2v:layer=3`."""
    settings = []
    for spec, keys in zip(specs, varied, strict=True):
        settings += [f"{key}={value}" for key, value in spec.options.items() if key in keys]
    return ":".join([name, *settings])


@overload
def create(kind: Literal["features"], text: str, registry: Registry | None = None) -> FeatureSystem: ...
@overload
def create(kind: Literal["normaliser"], text: str, registry: Registry | None = None) -> Normaliser: ...
@overload
def create(kind: str, text: str, registry: Registry | None = None) -> Any: ...
def create(kind: str, text: str, registry: Registry | None = None) -> Any:
    """One component from its notation, as in `create("features", "plp:order=8")`.

    `kind` is `features`, `metric`, `classifier`, `normaliser`, `condition` or `reader`.
    """
    kind = kind.replace("normalizer", "normaliser")
    if kind not in KINDS:
        raise InputError(f"There is no kind of component called '{kind}'. {suggest(kind, KINDS)}")
    resolved = resolve(kind, text, registry or Registry())
    if len(resolved) != 1 or resolved[0].component is None:
        raise InputError(f"'{text}' does not name exactly one component. Give one, with no range.")
    component = resolved[0].component
    # Give the plugin's own object where the `FrontEnd` or `Chain` around it adds nothing.
    if isinstance(component, FrontEnd):
        first = component.parts[0]
        if len(component.parts) == 1 and first.processing == Processing():
            return first.system
    if isinstance(component, Chain) and len(component.steps) == 1:
        return component.steps[0]
    return component


def rebuild_part(name: str, options: Mapping[str, Any], registry: Registry) -> FrontEndPart:
    """A part of a front end from its name and its `option_values`."""
    return _build_part(Spec(name, {key: to_text(value) for key, value in options.items()}), registry)


def members_of(component: Component) -> list[Component]:
    """The plugins' own objects in a component: a front end's systems, a chain's steps, or else itself."""
    if isinstance(component, FrontEnd):
        return [part.system for part in component.parts]
    if isinstance(component, Chain):
        return list(component.steps)
    return [component]


def _expand_join(text: str) -> Iterator[tuple[Spec, ...]]:
    """The specs of `a+b`, once for each combination of the values in their ranges and lists."""
    choices = [Spec.parse(part).expand() for part in split(text, "+")]
    require_few_rows(text, math.prod(map(len, choices)))
    return itertools.product(*choices)


def _chains_from_text(text: str, registry: Registry) -> Iterator[Named[Chain]]:
    if text.lower() in ("clean", "none"):
        yield Named("clean", CLEAN)
        return
    for specs in _expand_join(text):
        steps = tuple(cast(Condition, _build_component("condition", spec, registry)) for spec in specs)
        yield Named("+".join(map(str, specs)), Chain(steps), specs)


def _front_ends_from_text(entry: str, registry: Registry) -> Iterator[Named[FrontEnd]]:
    name, text = split_name(entry)
    typed = map(Spec.parse, split(text, "+"))
    swept = [[key for key in spec.options if len(spec.values(key)) > 1] for spec in typed]
    for specs in _expand_join(text):
        label = own_label(name, specs, swept) if name else "+".join(map(str, specs))
        parts = tuple(_build_part(spec, registry) for spec in specs)
        with prefix_errors(label):
            front_end = FrontEnd(parts)
        yield Named(label, front_end, specs, has_own_name=bool(name))


def _build_component(kind: Kind, spec: Spec, registry: Registry) -> Component:
    cls = registry.lookup(kind, spec.name)
    with prefix_errors(spec):
        return _instantiate(cls, spec.options)


def _build_part(spec: Spec, registry: Registry) -> FrontEndPart:
    """A feature system, with the options that every one takes (`deltas`, `cmvn`, `kmeans`) set apart."""
    cls = cast(type[FeatureSystem], registry.lookup("features", spec.name))
    shared = describe_options(Processing)
    for_processing = {key: text for key, text in spec.options.items() if key.lower() in shared}
    for_system = {key: text for key, text in spec.options.items() if key.lower() not in shared}
    with prefix_errors(spec):
        processing = _instantiate(Processing, for_processing)
        return FrontEndPart(_instantiate(cls, for_system, also_suggest=shared), processing)


def _instantiate(
    cls: type[Dataclass], typed: Mapping[str, str], also_suggest: Iterable[str] = ()
) -> Dataclass:
    """An object of `cls` with these options, as typed. A mistyped key may have meant `also_suggest`."""
    options = describe_options(cls)
    given = {key.lower(): unquote(text) for key, text in typed.items()}
    further = tuple((key, unquote(text)) for key, text in typed.items() if key.lower() not in options)
    if further and not hasattr(cls, FURTHER):
        key, _ = further[0]
        raise InputError(f"there is no option '{key}'. {suggest(key.lower(), [*options, *also_suggest])}")
    arguments = validate_options(cls, given)
    if further:
        arguments[FURTHER] = further
    try:
        return cls(**arguments)
    except TypeError:
        # A field with a default factory also has no `default`, so only a failed call shows what is missing.
        for key, option in options.items():
            if option.default is None and key not in given:
                raise InputError(f"{option.name} is required. Add :{option.name}=…") from None
        raise


def _from_object(kind: Kind, choice: object) -> Named[Component]:
    """A component that was given as an object, or as a class, checked as its notation would have been."""
    if reason := why_unusable(kind, choice if isinstance(choice, type) else type(choice)):
        raise InputError(f"Cannot use this as a {KINDS[kind].noun}: {reason}.")
    component = cast(Component, choice() if isinstance(choice, type) else choice)
    if isinstance(component, FeatureSystem) and not isinstance(component, FrontEnd):
        component = FrontEnd((FrontEndPart(component),))
    if isinstance(component, Condition) and not isinstance(component, Chain):
        component = Chain((component,))

    label = component.notation(defaults=False)
    with prefix_errors(label):
        if isinstance(component, FrontEnd):
            specs = [_checked_spec(part.system, part.processing) for part in component.parts]
        else:
            specs = [_checked_spec(member) for member in members_of(component)]
    return Named(label, component, tuple(specs))


def _checked_spec(component: Component, processing: Processing | None = None) -> Spec:
    """Check an object's options, and give its name with those that differ from their defaults."""
    check_option_values(component)
    options = format_options(component)
    if processing is not None:
        check_option_values(processing)
        options |= format_options(processing)
    return Spec(component.name, options)
