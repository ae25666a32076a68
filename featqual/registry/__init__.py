"""Discovery of plugins, and from `mfcc:order=8` to a component."""

from featqual.registry.discovery import KINDS, Kind, Problem, Registry
from featqual.registry.resolution import Named, create, resolve

__all__ = [
    "KINDS",
    "Kind",
    "Named",
    "Problem",
    "Registry",
    "create",
    "resolve",
]
