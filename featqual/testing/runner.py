"""Runs the list of checks on what the user names."""

import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from featqual.components.base import Component, defining_class
from featqual.components.errors import InputError, NotInstalledError
from featqual.components.options import Given, describe_options
from featqual.execution.workers import one_blas_thread
from featqual.registry import KINDS, Kind, Problem, Registry, resolve
from featqual.registry.resolution import Choice, members_of
from featqual.registry.syntax import Spec
from featqual.testing.checks import CHECKS
from featqual.testing.outcomes import Failure, Finding, Skip
from featqual.testing.subjects import subject_for

Files = Iterable[str | Path]


def check(*components: Choice, plugins: Files = (), **corpus: Any) -> list[Finding]:
    """Run every check that applies to each component, and return how each ended.

    A component is an object, a class, text such as `"mfcc:order=8"`, or a plugin's name for all of its own.
    With none, it is those of the `plugins` files, or else every installed one. Corpus readers, and feature
    systems that read no audio, are tried on `corpus=`, with any `pattern=`.
    """
    return run_cases(collect_cases(components, plugins, corpus))


def parametrize_with_checks(*components: Choice, plugins: Files = (), **corpus: Any) -> Any:
    """A pytest decorator that makes one test of each check that `check` would run.

    @parametrize_with_checks("loudness", "loudness:hop=0.02")
    def test_conformance(check):
        check()
    """
    import pytest

    cases = collect_cases(components, plugins, corpus)
    names = [f"{case.kind}-{case.component}-{case.check}".replace(" ", "_") for case in cases]
    return pytest.mark.parametrize("check", cases, ids=names)


@dataclass(frozen=True)
class Case:
    """One check of one component, ready to run."""

    kind: str
    component: str
    check: str
    body: Callable[[], None]

    def run(self) -> Finding:
        """Run the check, and return how it ended. It raises nothing."""
        finding = partial(Finding, self.kind, self.component, self.check)
        try:
            self._run_body()
        except Skip as skip:
            return finding("skipped", str(skip))
        except (Failure, InputError) as failure:
            return finding("failed", str(failure))
        except Exception as error:
            return finding("failed", f"it raised {type(error).__name__}: {error}{_where_raised(error)}")
        return finding("passed")

    def __call__(self) -> None:
        """Run the check as the body of a pytest test."""
        import pytest

        try:
            self._run_body()
        except Skip as skip:
            pytest.skip(f"{self.component}: {skip}")

    def _run_body(self) -> None:
        try:
            with one_blas_thread():  # as in a run
                self.body()
        except NotInstalledError as missing:
            raise Skip(str(missing)) from missing


def run_cases(cases: Iterable[Case]) -> list[Finding]:
    """Run the cases in order.

    Unless a component passes `shapes`, its later checks are left out, since they would only repeat that.
    """
    findings = []
    given_up = None
    for case in cases:
        if (case.kind, case.component) == given_up:
            continue
        finding = case.run()
        findings.append(finding)
        if case.check == "shapes" and finding.status != "passed":
            given_up = case.kind, case.component
    return findings


def collect_cases(components: Iterable[Choice], plugins: Files, corpus: Given) -> list[Case]:
    """The cases for these arguments of `check`. Each problem in loading a plugin is a case that fails."""
    choices = list(components)
    files = [str(file) for file in plugins]
    registry = Registry(files)
    cases = [
        _raising_case("plugin", problem.plugin, "loads", Failure(problem.reason))
        for problem in _relevant_problems(registry, choices, files)
    ]
    if not choices:
        for kind, cls in registry.all_components():
            if not files or registry.plugins[cls].name in files:
                cases += _cases_with_defaults(kind, cls, registry, corpus)
    for choice in choices:
        if not isinstance(choice, str):
            cases += _cases_for(_kind_of(choice), choice, registry, corpus)
        elif ":" in choice and choice not in files:
            cases += _cases_with_options(choice, registry, corpus)
        else:
            for kind, cls in registry.find_components(choice):
                cases += _cases_with_defaults(kind, cls, registry, corpus)
    return cases


def _relevant_problems(registry: Registry, choices: list[Choice], files: list[str]) -> list[Problem]:
    """Those of the plugin files and of the plugins named, or all if the user named nothing."""
    if choices or files:
        of_named_plugins = [problem for problem in registry.problems if problem.plugin in choices]
        problems = registry.file_problems + of_named_plugins
    else:
        problems = registry.problems
    return list(dict.fromkeys(problems))


def _cases_with_defaults(kind: Kind, cls: type[Component], registry: Registry, corpus: Given) -> list[Case]:
    """The cases for a class with its default options; or one that says why it cannot be made so."""
    name = cls.name.lower()
    try:
        if needed := _options_to_ask_for(cls):
            example = ":".join([name, *(f"{option}=…" for option in needed)])
            raise Skip(f"it is checked only when given options, as in {example}")
        return _cases_for(kind, name, registry, corpus)
    except Exception as error:
        return [_raising_case(kind, name, "defaults", error)]


def _options_to_ask_for(cls: type[Component]) -> list[str]:
    """The options that the user must give before this class is checked."""
    options = describe_options(cls).values()
    required = [option.name for option in options if option.default is None]
    if required or defining_class(cls, "fingerprint") is Component:
        return required
    # With a fingerprint it may read something, and an option of free text may name a model to download.
    for option in options:
        if str in option.kinds or Path in option.kinds:
            return [option.name]
    return []


def _cases_with_options(text: str, registry: Registry, corpus: Given) -> list[Case]:
    """The cases for notation such as `linear:points=3`. Where kinds share a name, the options say which."""
    cases = []
    refusals = []
    for kind, _ in registry.find_components(Spec.parse(text).name):
        try:
            cases += _cases_for(kind, text, registry, corpus)
        except InputError as refusal:
            refusals.append(str(refusal))
    if not cases:
        raise InputError(" Or ".join(refusals) or f"'{text}' names a plugin. Give options to a component.")
    return cases


def _cases_for(kind: Kind, choice: Choice, registry: Registry, corpus: Given) -> list[Case]:
    """A case for each check that applies, to each component that the choice stands for."""
    cases = []
    for named in resolve(kind, choice, registry):
        for component in members_of(named.component):
            subject = subject_for(component, registry, corpus)
            cases += [
                Case(kind, named.label, check.name, partial(check.function, subject))
                for check in CHECKS
                if check.applies_to(subject)
            ]
    return cases


def _kind_of(choice: object) -> Kind:
    cls = choice if isinstance(choice, type) else type(choice)
    for kind, info in KINDS.items():
        if issubclass(cls, info.bases):
            return kind
    raise InputError(f"{cls.__name__} is not a component. Extend a base class, such as FeatureSystem.")


def _raising_case(kind: str, component: str, check: str, error: Exception) -> Case:
    """A case that reports an error which arose before any check could run."""

    def body() -> None:
        raise error

    return Case(kind, component, check, body)


def _where_raised(error: Exception) -> str:
    """The innermost line outside featqual's core and NumPy, which is usually the plugin's own."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package not in ("featqual", "numpy"):
            return f" ({frame.f_code.co_filename}, line {line})"
    return ""
