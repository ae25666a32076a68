"""From a name, whatever its kind, to the components that it means."""

from featqual.components.base import Component
from featqual.components.errors import InputError, suggest
from featqual.registry.discovery import Kind, Registry

Entry = tuple[Kind, type[Component]]


def everything(registry: Registry) -> list[Entry]:
    return [(kind, holder) for kind, held in registry.components.items() for holder in held.values()]


def find(name: str, registry: Registry) -> list[Entry]:
    """The components of this name, as kinds may share one; failing that, those of this plugin or package."""
    entries = everything(registry)
    found = [(kind, holder) for kind, holder in entries if holder.name.lower() == name.lower()] or [
        (kind, holder)
        for kind, holder in entries
        if name in (registry.plugins[holder].name, registry.plugins[holder].package)
    ]
    if not found and not any(problem.plugin == name for problem in registry.problems):
        way_out = suggest(name.lower(), {holder.name.lower() for _, holder in entries})
        raise InputError(f"There is no component or plugin called '{name}'. {way_out}")
    return found
