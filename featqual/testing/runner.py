"""Runs the list of checks on what the user names."""

import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

from threadpoolctl import threadpool_limits

from featqual.components.base import Component
from featqual.components.errors import InputError, NotInstalledError
from featqual.components.options import Given, describe_options
from featqual.registry import KINDS, Kind, Problem, Registry, resolve
from featqual.registry.resolution import Choice, members_of
from featqual.registry.syntax import Spec
from featqual.testing.checks import CHECKS
from featqual.testing.findings import Failure, Finding, Skip
from featqual.testing.subjects import subject_for

Files = Iterable[str | Path]


@dataclass(frozen=True)
class Case:
    """One check of one component."""

    kind: str
    component: str
    check: str
    run: Callable[[], None]

    def finding(self) -> Finding:
        ending = partial(Finding, self.kind, self.component, self.check)
        try:
            self._as_in_a_run()
        except Skip as skip:
            return ending("skipped", str(skip))
        except (Failure, InputError) as failure:
            return ending("failed", str(failure))
        except Exception as error:
            return ending("failed", f"it raised {type(error).__name__}: {error}{_place(error)}")
        return ending("passed")

    def __call__(self) -> None:
        """As the body of a pytest test."""
        import pytest

        try:
            self._as_in_a_run()
        except Skip as skip:
            pytest.skip(f"{self.component}: {skip}")

    def _as_in_a_run(self) -> None:
        try:
            with threadpool_limits(1, user_api="blas"):
                self.run()
        except NotInstalledError as missing:
            raise Skip(str(missing)) from missing


def check(*components: Choice, plugins: Files = (), **corpus: Any) -> list[Finding]:
    """Run every check that applies to each component.

    A component is an object, a class, text such as `"mfcc:order=8"`, or a plugin's name for all of its own.
    With none, it is those of the `plugins` files, or else every installed one. Corpus readers, and feature
    systems that read no audio, are tried on `corpus=`, with any `pattern=`.
    """
    return list(findings(cases(components, plugins, corpus)))


def parametrize_with_checks(*components: Choice, plugins: Files = (), **corpus: Any) -> Any:
    """A pytest decorator that makes one test of each check that `check` would run.

    @parametrize_with_checks("loudness", "loudness:hop=0.02")
    def test_conformance(check):
        check()
    """
    import pytest

    found = list(cases(components, plugins, corpus))
    names = [f"{case.kind}-{case.component}-{case.check}".replace(" ", "_") for case in found]
    return pytest.mark.parametrize("check", found, ids=names)


def findings(found: Iterable[Case]) -> Iterator[Finding]:
    """Once a component gives the wrong shapes or none, its other checks would only repeat that."""
    stopped = None
    for case in found:
        if (case.kind, case.component) != stopped:
            yield (finding := case.finding())
            if case.check == "shapes" and finding.status != "passed":
                stopped = case.kind, case.component


def cases(choices: Iterable[Choice], plugins: Files, corpus: Given) -> Iterator[Case]:
    files = [str(file) for file in plugins]
    registry = Registry(files)
    named = list(choices)
    problems = registry.file_problems if named or files else registry.problems
    problems = [*problems, *(each for each in registry.problems if each.plugin in named)]
    yield from map(_broken, dict.fromkeys(problems))
    if not named:
        for kind, holder in registry.all_components():
            if not files or registry.plugins[holder].name in files:
                yield from _by_default(kind, holder, registry, corpus)
    for choice in named:
        if not isinstance(choice, str):
            yield from _checks(_kind_of(choice), choice, registry, corpus)
        elif ":" not in choice or choice in files:
            for kind, holder in registry.find_components(choice):
                yield from _by_default(kind, holder, registry, corpus)
        else:
            yield from _with_options(choice, registry, corpus)


def _by_default(kind: Kind, holder: type[Component], registry: Registry, corpus: Given) -> Iterable[Case]:
    """A fingerprint says that it reads something, perhaps a model to download, so the user must say what."""
    name = holder.name.lower()
    try:
        options = describe_options(cast(type, holder)).values()
        wanted = [option.name for option in options if option.default is None]
        if not wanted and holder.fingerprint is not Component.fingerprint:
            plain = (bool,), (int,), (float,)
            wanted = [option.name for option in options if option.kinds not in plain][:1]
        if wanted:
            example = ":".join([name, *(f"{option}=…" for option in wanted)])
            raise Skip(f"it is checked only when given options, as in {example}")
        return list(_checks(kind, name, registry, corpus))
    except Exception as error:
        return [Case(kind, name, "defaults", partial(_raise, error))]


def _with_options(text: str, registry: Registry, corpus: Given) -> list[Case]:
    """Where kinds share the name, the options say which is meant."""
    found: list[Case] = []
    refusals = []
    for kind, _ in registry.find_components(Spec.parse(text).name):
        try:
            found += _checks(kind, text, registry, corpus)
        except InputError as refusal:
            refusals.append(str(refusal))
    if not found:
        raise InputError(" Or ".join(refusals) or f"'{text}' names a plugin. Give options to a component.")
    return found


def _checks(kind: Kind, choice: Choice, registry: Registry, corpus: Given) -> Iterator[Case]:
    for named in resolve(kind, choice, registry):
        for component in members_of(named.component):
            subject = subject_for(component, registry, corpus)
            for each in CHECKS:
                if each.applies(subject):
                    yield Case(kind, named.label, each.name, partial(each.run, subject))


def _kind_of(choice: object) -> Kind:
    holder = choice if isinstance(choice, type) else type(choice)
    for kind, slot in KINDS.items():
        if issubclass(holder, slot.bases):
            return kind
    raise InputError(f"{holder.__name__} is not a component. Extend a base class, such as FeatureSystem.")


def _broken(problem: Problem) -> Case:
    return Case("plugin", problem.plugin, "loads", partial(_raise, Failure(problem.reason)))


def _raise(error: Exception) -> None:
    raise error


def _place(error: Exception) -> str:
    """The innermost line outside featqual's core and NumPy, which is usually the plugin's own."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__", "").partition(".")[0] not in ("featqual", "numpy"):
            return f" ({frame.f_code.co_filename}, line {line})"
    return ""
