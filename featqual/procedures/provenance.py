"""What it takes to repeat an experiment: its command, every option in force, and versions."""

import platform
import shlex
import sys
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from featqual.components.base import Component
from featqual.components.options import Given, converted, describe_options
from featqual.corpus.options import CorpusOptions
from featqual.procedures.options import ExperimentOptions, WorkOptions
from featqual.procedures.plan import Plan
from featqual.record.results import Provenance
from featqual.registry import Registry, spelling
from featqual.version import __version__

LIBRARIES = ("numpy", "scipy", "numba", "librosa", "soundfile", "soxr", "h5py", "torch", "transformers")


def components_of(plan: Plan) -> list[Component]:
    """Every component that the plan will call."""
    return [
        *(part.system for front_end in plan.front_ends.values() for part in front_end.parts),
        *(each for measure in plan.measures for each in (measure.typed, measure.scored)),
        *(system.normaliser.component for system in plan.systems if system.normaliser.component),
        plan.implied.component,
    ]


def describe(command: list[str], plan: Plan, given: Given, in_force: Mapping[str, object]) -> Provenance:
    """`in_force` has the sample's and the design's options. `versions` is filled in once the work is done."""
    normalisers = [plan.normaliser_for(system, each) for system in plan.systems for each in system.measures]
    components = {
        "features": {label: each.spelling() for label, each in plan.front_ends.items()},
        "normaliser": {each.label: spelling(each.component) for each in normalisers if each.component},
        **{
            kind: {each.label: spelling(each.typed) for each in plan.measures if each.kind == kind}
            for kind in ("metric", "classifier")
        },
    }
    grid = {
        "features": list(components["features"]),
        "metrics": list(components["metric"]),
        "classifiers": list(components["classifier"]),
        "normalisers": list(dict.fromkeys(system.normaliser.label for system in plan.systems)),
        "snr": [each.label for each in plan.conditions],
    }
    plugins = list(converted(WorkOptions, given).get("plugins", ()))
    # What was left to a default or to corpora.toml is left so again, but for the corpus itself.
    typed = {
        "corpus": in_force["corpus"],
        **converted(CorpusOptions, given),
        **converted(ExperimentOptions, given),
    }
    typed |= {name: _as_typed(typed[name], labels) for name, labels in grid.items() if name in typed}
    words = _flags(typed | {"plugins": plugins})
    return Provenance(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        command=shlex.join(["featqual", *command, *words]),
        options={**in_force, **grid, "by": plan.by, "plugins": plugins},
        components=components,
        versions={},
    )


def versions(plan: Plan, registry: Registry) -> dict[str, str]:
    """Of Python, the plugins in use, and the numerical libraries that the run has loaded."""
    plugins = filter(None, (registry.plugins.get(type(each)) for each in components_of(plan)))
    return {
        "featqual": __version__,
        "python": platform.python_version(),
        **{
            name: str(getattr(sys.modules[name], "__version__", ""))
            for name in LIBRARIES
            if name in sys.modules
        },
        **{plugin.package: plugin.version for plugin in plugins if plugin.version},
    }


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
            yield from [flag] * value
        elif isinstance(value, Mapping):
            yield from (flag, "FILE")  # a mapping given in Python is among the options in force
        else:
            for each in value if isinstance(value, tuple | list) else [value]:
                yield from (flag, str(each))
