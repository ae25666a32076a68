"""Loads plugins one at a time, so that a broken one leaves the rest working."""

import dataclasses
import inspect
import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Literal, cast

import pluggy

from featqual.components.base import Component
from featqual.components.classifiers import Classifier, DistanceClassifier
from featqual.components.conditions import Condition
from featqual.components.errors import InputError, suggest
from featqual.components.features import FeatureSystem
from featqual.components.metrics import CorpusMetric, ErrorMetric, PairMetric
from featqual.components.normalisers import Normaliser
from featqual.reading.reader import CorpusReader
from featqual.registry import hookspecs
from featqual.registry.files import import_file

Kind = Literal["features", "metric", "classifier", "normaliser", "condition", "reader"]


@dataclasses.dataclass(frozen=True)
class Slot:
    noun: str
    hook: str
    bases: tuple[type[Component], ...]


KINDS: dict[Kind, Slot] = {
    "features": Slot("front end", "featqual_feature_systems", (FeatureSystem,)),
    "metric": Slot("metric", "featqual_metrics", (PairMetric, CorpusMetric, ErrorMetric)),
    "classifier": Slot("classifier", "featqual_classifiers", (DistanceClassifier, Classifier)),
    "normaliser": Slot("normaliser", "featqual_normalisers", (Normaliser,)),
    "condition": Slot("condition", "featqual_conditions", (Condition,)),
    "reader": Slot("corpus reader", "featqual_corpus_readers", (CorpusReader,)),
}


@dataclasses.dataclass(frozen=True)
class Plugin:
    name: str
    package: str
    version: str
    module: str = ""


@dataclasses.dataclass(frozen=True)
class Problem:
    """Why a plugin, or one of its components, is not available."""

    plugin: str
    reason: str


def flaw(kind: Kind, component: object) -> str | None:
    """What keeps this class from serving as a component of that kind."""
    bases = KINDS[kind].bases
    if not (isinstance(component, type) and issubclass(component, bases)):
        return f"{component!r} is not a subclass of {' or '.join(base.__name__ for base in bases)}"
    name, title = getattr(component, "name", None), component.__name__
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name) or name.lower() == "none":
        return f"{title} needs a `name` of letters, digits, dots and dashes, other than none"
    if inspect.isabstract(component):
        return f"{title} does not define {', '.join(sorted(vars(component)['__abstractmethods__']))}"
    if issubclass(component, PairMetric | CorpusMetric) and not hasattr(component, "higher_is_better"):
        return f"{title} does not set `higher_is_better`"
    return None


@cache
def installed() -> list[tuple[Plugin, Callable[[], object]]]:
    """featqual's own entry points come first, so that no other package can take a built-in's name."""
    from importlib.metadata import entry_points  # slow to import, and `report` needs no plugin

    packages: dict[int, tuple[str, str]] = {}
    found = []
    for point in entry_points(group="featqual"):
        if point.dist and id(point.dist) not in packages:
            metadata = point.dist.metadata  # parsed anew at each access
            packages[id(point.dist)] = metadata["Name"], metadata["Version"]
        found.append((Plugin(point.name, *packages.get(id(point.dist), ("", "")), point.module), point.load))
    return sorted(found, key=lambda pair: (pair[0].package != "featqual", pair[0].package, pair[0].name))


def installed_modules() -> set[str]:
    """The top-level modules of the installed plugins."""
    return {plugin.module.partition(".")[0] for plugin, _ in installed()}


class Registry:
    """The components of every installed plugin, and of the plugin files given."""

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.components: dict[Kind, dict[str, type[Component]]] = {kind: {} for kind in KINDS}
        self.plugins: dict[type[Component], Plugin] = {}
        self.problems: list[Problem] = []
        for plugin, load in installed():
            self._load(plugin, load)
        # The user asked for these by name, so running on without one would be a surprise.
        self.file_problems: list[Problem] = []
        for file in files:
            known = len(self.problems)
            self._load(Plugin(str(file), str(file), ""), partial(import_file, Path(file)))
            self.file_problems += self.problems[known:]

    def require_files(self) -> "Registry":
        """Refuse if a plugin file did not load whole."""
        if self.file_problems:
            problem = self.file_problems[0]
            raise InputError(f"--plugin {problem.plugin}: {problem.reason}")
        return self

    def lookup(self, kind: Kind, name: str) -> type[Component]:
        known = self.components[kind]
        if name.lower() in known:
            return known[name.lower()]
        broken = ", ".join(dict.fromkeys(problem.plugin for problem in self.problems))
        hint = f" Plugins with problems: {broken}; `featqual plugins` says why." if broken else ""
        raise InputError(
            f"There is no {KINDS[kind].noun} called '{name}'. {suggest(name.lower(), known)}{hint}"
        )

    def _load(self, plugin: Plugin, load: Callable[[], object]) -> None:
        manager = pluggy.PluginManager("featqual")
        manager.add_hookspecs(hookspecs)
        try:
            module = load()
            manager.register(module)
            offered = [
                (kind, component)
                for kind, slot in KINDS.items()
                for answer in getattr(manager.hook, slot.hook)()
                for component in answer
            ]
        except (Exception, SystemExit) as error:
            self.problems.append(Problem(plugin.name, f"failed to load: {type(error).__name__}: {error}"))
            return
        hooks = [slot.hook for slot in KINDS.values()]
        misspelt = [hook.name for hook in manager.get_hookcallers(module) or () if hook.name not in hooks]
        reasons = [f"{name} is not a hook. {suggest(name, hooks)}" for name in misspelt]
        if not offered and not misspelt:
            reasons.append("offers no component. Mark a hook with @featqual.hookimpl, and return a list.")
        for kind, component in offered:
            if reason := flaw(kind, component) or self._add(plugin, kind, cast(type[Component], component)):
                reasons.append(reason)
        self.problems += [Problem(plugin.name, reason) for reason in reasons]

    def _add(self, plugin: Plugin, kind: Kind, component: type[Component]) -> str | None:
        holder = self.components[kind].setdefault(component.name.lower(), component)
        if holder is not component:
            owner = self.plugins[holder].name
            return f"the {KINDS[kind].noun} name '{component.name}' is taken by {owner}. Choose another."
        self.plugins.setdefault(component, plugin)
        return None
