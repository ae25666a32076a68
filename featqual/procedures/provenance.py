"""What it takes to repeat an experiment: its command, every option in force, and versions."""

import platform
import shlex
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from os import PathLike
from typing import Any

from featqual.components.options import Given, describe_options, validate_options
from featqual.corpus.options import CorpusOptions
from featqual.procedures.options import ExperimentOptions, WorkOptions
from featqual.procedures.plan import Plan
from featqual.procedures.request import Request
from featqual.procedures.setup import Setup
from featqual.record.results import Provenance
from featqual.registry import Registry
from featqual.registry.resolution import spelt_out
from featqual.version import __version__

LIBRARIES = (
    "numpy",
    "scipy",
    "numba",
    "llvmlite",
    "librosa",
    "kaldi-native-fbank",
    "soundfile",
    "soxr",
    "av",
    "h5py",
    "pandas",
    "torch",
    "transformers",
    "optuna",
)
"""Those that can affect a figure."""


def describe_provenance(request: Request, setup: Setup) -> Provenance:
    """The provenance of a run that is ending now."""
    plan, options = setup.plan, request.options
    in_force = setup.sample.options | {
        "split": setup.design.split,
        "folds": options.folds,
        "noise": options.noise,
        "matched": options.matched,
    }
    labels = _labels(plan)
    typed = _typed_options(request, in_force, labels)
    command = shlex.join(["featqual", *request.command, *_flags(typed)]) if request.command else ""
    return Provenance(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        command=command,
        options={
            **in_force,
            **labels,
            "snr": list(typed.get("snr", ["clean"])),
            "by": plan.by,
            "plugins": list(request.work.plugins),
        },
        components=_full_notations(plan),
        versions=_versions(plan, request.registry),
    )


def _labels(plan: Plan) -> dict[str, list[str]]:
    """The labels of the plan's components, under the option that chooses each kind."""
    return {
        "features": plan.features,
        "metrics": [measure.label for measure in plan.measures if not measure.is_classifier],
        "classifiers": [measure.label for measure in plan.measures if measure.is_classifier],
        "normalisers": list(dict.fromkeys(system.normaliser.label for system in plan.systems)),
        "conditions": [condition.label for condition in plan.conditions],
    }


def _full_notations(plan: Plan) -> dict[str, dict[str, str]]:
    """`Provenance.components`."""
    kinds = ("features", "normaliser", "condition", "metric", "classifier")
    notations: dict[str, dict[str, str]] = {kind: {} for kind in kinds}
    for label, front_end in plan.front_ends.items():
        notations["features"][label] = front_end.component.notation()
    for system in plan.systems:
        for measure in system.measures:
            normaliser = plan.normaliser_for(system, measure)
            if normaliser.component:
                notations["normaliser"][normaliser.label] = normaliser.component.notation()
    for condition in plan.conditions:
        if condition.component.steps:
            notations["condition"][condition.label] = condition.component.notation()
    for measure in plan.measures:
        notations[measure.kind][measure.label] = measure.typed.notation()
    return notations


def _typed_options(request: Request, in_force: Given, labels: dict[str, list[str]]) -> dict[str, Any]:
    """The options that the repeating command spells out: the corpus, and those that the user gave."""
    typed = {"corpus": in_force["corpus"]}
    for name in describe_options(CorpusOptions):
        if request.given.get(name) is not None:
            typed[name] = in_force[name]
    typed |= validate_options(ExperimentOptions, request.given)
    for name in labels.keys() & typed.keys():
        # Text keeps its ranges. Objects given in Python go by their labels.
        choices: list[Any] = list(spelt_out(typed[name]))
        is_text = bool(choices) and all(isinstance(choice, str) for choice in choices)
        typed[name] = ",".join(choices if is_text else labels[name]) or "none"
    typed["plugins"] = request.work.plugins
    return typed


def _flags(values: Given) -> Iterator[str]:
    """The words of a command line that give these options."""
    options = (
        describe_options(CorpusOptions) | describe_options(ExperimentOptions) | describe_options(WorkOptions)
    )
    for name, value in values.items():
        flag = options[name].spellings[0]
        if isinstance(value, bool):
            default = options[name].default == "true"
            if value != default:
                yield flag
            continue
        for item in value if isinstance(value, tuple | list) else [value]:
            yield flag
            # A mapping or a table given in Python has no spelling. It is among the options in force.
            yield str(item) if isinstance(item, str | int | float | PathLike) else "FILE"


def _versions(plan: Plan, registry: Registry) -> dict[str, str]:
    """Of featqual, Python, the installed `LIBRARIES` and the plugins in use."""
    versions = {"featqual": __version__, "python": platform.python_version(), **_library_versions()}
    for component in plan.components:
        plugin = registry.plugins.get(type(component))
        if plugin and plugin.version:
            versions[plugin.package] = plugin.version
    return versions


@cache
def _library_versions() -> dict[str, str]:
    """Loaded or not, since the cache or a cluster may have stood in for them."""
    versions = {}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
