"""Finds the plugins and their components. Each loads by itself, so a broken one leaves the rest working."""

import dataclasses
import inspect
import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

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
class KindInfo:
    """A kind of component: what messages call it, the hook that offers it, and the classes it may extend."""

    noun: str
    hook: str
    bases: tuple[type[Component], ...]


KINDS: dict[Kind, KindInfo] = {
    "features": KindInfo("front end", "featqual_feature_systems", (FeatureSystem,)),
    "metric": KindInfo("metric", "featqual_metrics", (PairMetric, CorpusMetric, ErrorMetric)),
    "classifier": KindInfo("classifier", "featqual_classifiers", (DistanceClassifier, Classifier)),
    "normaliser": KindInfo("normaliser", "featqual_normalisers", (Normaliser,)),
    "condition": KindInfo("condition", "featqual_conditions", (Condition,)),
    "reader": KindInfo("corpus reader", "featqual_corpus_readers", (CorpusReader,)),
}


@dataclasses.dataclass(frozen=True)
class Plugin:
    """An entry point of an installed package; or a plugin file, whose path is both `name` and `package`."""

    name: str
    package: str
    version: str
    module: str = ""


@dataclasses.dataclass(frozen=True)
class Problem:
    """Why a plugin, or one of its components, is not available."""

    plugin: str
    reason: str


def why_unusable(kind: Kind, candidate: object) -> str | None:
    """The reason why `candidate` cannot serve as the class of a component of this kind, or None if it can."""
    bases = KINDS[kind].bases
    if not (isinstance(candidate, type) and issubclass(candidate, bases)):
        return f"{candidate!r} is not a subclass of {' or '.join(base.__name__ for base in bases)}"
    class_name = candidate.__name__
    name = getattr(candidate, "name", None)
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name) or name.lower() == "none":
        return f"{class_name} needs a `name` of letters, digits, dots and dashes, other than none"
    if inspect.isabstract(candidate):
        return f"{class_name} does not define {', '.join(sorted(vars(candidate)['__abstractmethods__']))}"
    if issubclass(candidate, PairMetric | CorpusMetric) and not hasattr(candidate, "higher_is_better"):
        return f"{class_name} does not set `higher_is_better`"
    return None


def help_of(cls: type[Component]) -> str:
    """A component's help, which is its docstring. Empty if it has none."""
    docstring = inspect.cleandoc(cls.__doc__ or "")
    # A dataclass without a docstring is given its signature as one.
    return "" if docstring.startswith(f"{cls.__name__}(") else docstring


@cache
def installed_plugins() -> list[tuple[Plugin, Callable[[], object]]]:
    """Every installed plugin, with the function that imports it.

    featqual's own come first, so that no other package can take a built-in's name.
    """
    from importlib.metadata import entry_points  # slow to import, and `report` needs no plugin

    # A package's metadata is parsed anew at each access, so it is read once for all of its entry points.
    name_and_version: dict[object, tuple[str, str]] = {}
    plugins = []
    for point in entry_points(group="featqual"):
        if point.dist and point.dist not in name_and_version:
            metadata = point.dist.metadata
            name_and_version[point.dist] = metadata["Name"], metadata["Version"]
        package, version = name_and_version.get(point.dist, ("", ""))
        plugins.append((Plugin(point.name, package, version, point.module), point.load))
    return sorted(plugins, key=lambda pair: (pair[0].package != "featqual", pair[0].package, pair[0].name))


def installed_modules() -> set[str]:
    """The top-level modules of the installed plugins."""
    return {plugin.module.partition(".")[0] for plugin, _ in installed_plugins()}


class Registry:
    """The components of every installed plugin, and of the plugin `files` given."""

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.components: dict[Kind, dict[str, type[Component]]] = {kind: {} for kind in KINDS}
        """Each kind's classes, by lower-case name."""
        self.plugins: dict[type[Component], Plugin] = {}
        """The plugin that each class came from."""
        self.problems: list[Problem] = []
        self.file_problems: list[Problem] = []
        """Those of `problems` that are in the plugin files."""
        manager = pluggy.PluginManager("featqual")
        manager.add_hookspecs(hookspecs)
        for plugin, load in installed_plugins():
            self.problems += self._add_plugin(manager, plugin, load)
        for file in files:
            plugin = Plugin(name=str(file), package=str(file), version="")
            self.file_problems += self._add_plugin(manager, plugin, partial(import_file, Path(file)))
        self.problems += self.file_problems

    def require_files(self) -> "Registry":
        """Refuse if a plugin file did not load whole, since the user asked for it by name. Returns itself."""
        if self.file_problems:
            problem = self.file_problems[0]
            raise InputError(f"--plugin {problem.plugin}: {problem.reason}")
        return self

    def lookup(self, kind: Kind, name: str) -> type[Component]:
        """The class of this kind and name, in any letter case. An unknown name is refused."""
        classes = self.components[kind]
        if name.lower() in classes:
            return classes[name.lower()]
        message = f"There is no {KINDS[kind].noun} called '{name}'. {suggest(name.lower(), classes)}"
        if self.problems:
            broken = ", ".join(dict.fromkeys(problem.plugin for problem in self.problems))
            message += f" Plugins with problems: {broken}; `featqual plugins` says why."
        raise InputError(message)

    def all_components(self) -> list[tuple[Kind, type[Component]]]:
        """Every component's kind and class."""
        return [(kind, cls) for kind, classes in self.components.items() for cls in classes.values()]

    def find_components(self, name: str) -> list[tuple[Kind, type[Component]]]:
        """The kind and class of each component of this name, since kinds may share one.

        Failing that, those of the plugin or package of this name. A broken plugin may have none.
        """
        components = self.all_components()
        matches = [(kind, cls) for kind, cls in components if cls.name.lower() == name.lower()]
        if matches:
            return matches
        for kind, cls in components:
            if name in (self.plugins[cls].name, self.plugins[cls].package):
                matches.append((kind, cls))
        if not matches and not any(problem.plugin == name for problem in self.problems):
            suggestion = suggest(name.lower(), {cls.name.lower() for _, cls in components})
            raise InputError(f"There is no component or plugin called '{name}'. {suggestion}")
        return matches

    def _add_plugin(
        self, manager: pluggy.PluginManager, plugin: Plugin, load: Callable[[], object]
    ) -> list[Problem]:
        """Import a plugin and add the components that its hooks offer. Returns what went wrong."""
        for earlier in manager.get_plugins():  # so that the hooks answer for this plugin alone
            manager.unregister(earlier)
        offered: list[tuple[Kind, Any]] = []
        try:
            module = load()
            manager.register(module)
            for kind, info in KINDS.items():
                for classes in getattr(manager.hook, info.hook)():
                    offered += [(kind, cls) for cls in classes]
        except (Exception, SystemExit) as error:
            return [Problem(plugin.name, f"failed to load: {type(error).__name__}: {error}")]

        hooks = [info.hook for info in KINDS.values()]
        misspelt = [hook.name for hook in manager.get_hookcallers(module) or () if hook.name not in hooks]
        reasons = [f"{name} is not a hook. {suggest(name, hooks)}" for name in misspelt]
        if not offered and not misspelt:
            reasons.append("offers no component. Mark a hook with @featqual.hookimpl, and return a list.")
        for kind, cls in offered:
            reason = why_unusable(kind, cls) or self._name_clash(kind, cls)
            if reason:
                reasons.append(reason)
            else:
                self.components[kind][cls.name.lower()] = cls
                self.plugins.setdefault(cls, plugin)
        return [Problem(plugin.name, reason) for reason in reasons]

    def _name_clash(self, kind: Kind, cls: type[Component]) -> str | None:
        """The reason to give if another class already has this one's name."""
        first = self.components[kind].get(cls.name.lower())
        if first is None or first is cls:
            return None
        owner = self.plugins[first].name
        return f"the {KINDS[kind].noun} name '{cls.name}' is taken by {owner}. Choose another."
