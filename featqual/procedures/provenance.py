"""What it takes to repeat an experiment: its command, every option in force, and versions."""

import platform
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import distributions
from itertools import islice
from os import PathLike
from typing import Any

from featqual.components.base import Component
from featqual.components.options import Given, describe_options, option_values, validate_options
from featqual.corpus.options import CorpusOptions
from featqual.procedures.options import ExperimentOptions, WorkOptions
from featqual.procedures.plan import Plan
from featqual.record.results import Provenance, as_json
from featqual.registry import Registry
from featqual.registry.syntax import Spec
from featqual.statistics.values import ComponentInfo
from featqual.version import __version__

LIBRARIES = (
    *("numpy", "scipy", "numba", "llvmlite", "librosa", "kaldi-native-fbank", "soundfile", "soxr", "av"),
    *("h5py", "pandas", "torch", "transformers", "optuna"),
)


def parts_of(specs: Sequence[Spec], options: Iterable[Mapping[str, Any]]) -> list[ComponentInfo]:
    """Each part as it was typed, with every option in force."""
    return [
        ComponentInfo(spec.name, {key.lower(): text for key, text in spec.options.items()}, dict(values))
        for spec, values in zip(specs, options, strict=False)
    ]


def options_of(component: Component) -> dict[str, Any]:
    """Less what its notation leaves out, such as a wrapped function."""
    notation = component.notation()
    values = {key: value for key, value in option_values(component).items() if f":{key}=" in notation}
    return dict(as_json(values))  # as the file will give them back


def describe(command: list[str], plan: Plan, given: Given, in_force: Mapping[str, object]) -> Provenance:
    """`in_force` has the sample's and the design's options. `versions` is filled in once the work is done."""
    normalisers = [plan.normaliser_for(system, each) for system in plan.systems for each in system.measures]
    components = {
        "features": {label: each.notation() for label, each in plan.front_ends.items()},
        "normaliser": {each.label: each.component.notation() for each in normalisers if each.component},
        "condition": {
            each.label: each.component.notation() for each in plan.conditions if each.component.steps
        },
        **{
            kind: {each.label: each.typed.notation() for each in plan.measures if each.kind == kind}
            for kind in ("metric", "classifier")
        },
    }
    grid = {
        "features": list(components["features"]),
        "metrics": list(components["metric"]),
        "classifiers": list(components["classifier"]),
        "normalisers": list(dict.fromkeys(system.normaliser.label for system in plan.systems)),
        "conditions": [each.label for each in plan.conditions],
    }
    plugins = list(validate_options(WorkOptions, given).get("plugins", ()))
    # What was left to a default or to corpora.toml is left so again, but for the corpus itself.
    typed = {
        "corpus": in_force["corpus"],
        **{key: in_force[key] for key in describe_options(CorpusOptions) if given.get(key) is not None},
        **validate_options(ExperimentOptions, given),
    }
    typed |= {name: _as_typed(typed[name], labels) for name, labels in grid.items() if name in typed}
    words = _flags(typed | {"plugins": plugins})
    return Provenance(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        command="" if command == ["score"] else shlex.join(["featqual", *command, *words]),
        options={
            **in_force,
            **grid,
            "snr": list(typed.get("snr", ["clean"])),
            "by": plan.by,
            "plugins": plugins,
        },
        components=components,
        versions={},
    )


def versions(plan: Plan, registry: Registry) -> dict[str, str]:
    """Of Python, the plugins in use, and the libraries that can affect a figure."""
    plugins = filter(None, (registry.plugins.get(type(each)) for each in plan.components))
    return {
        "featqual": __version__,
        "python": platform.python_version(),
        **_installed(),
        **{plugin.package: plugin.version for plugin in plugins if plugin.version},
    }


@cache
def _installed() -> dict[str, str]:
    """Loaded or not, since the cache or a cluster may have stood in for them."""
    return {name: each.version for name in LIBRARIES for each in islice(distributions(name=name), 1)}


def _as_typed(value: object, labels: list[str]) -> list[str]:
    """Text keeps its ranges; objects go by their labels."""
    items = list(value) if isinstance(value, list | tuple) else [value]
    texts = [each for each in items if isinstance(each, str)]
    return [",".join(texts if items and len(texts) == len(items) else labels) or "none"]


def _flags(values: Given) -> Iterator[str]:
    holders = CorpusOptions, ExperimentOptions, WorkOptions
    options = {name: option for holder in holders for name, option in describe_options(holder).items()}
    for name, value in values.items():
        flag = options[name].spellings[0]
        if isinstance(value, bool):
            yield from [flag] * (value != (options[name].default == "true"))
        else:
            for each in value if isinstance(value, tuple | list) else [value]:
                # A mapping or a table given in Python is among the options in force.
                yield from (flag, str(each) if isinstance(each, str | int | float | PathLike) else "FILE")
