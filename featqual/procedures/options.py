"""The options of the procedures that are not about the corpus. Each is a keyword and a flag."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from featqual.components.options import Flag, option
from featqual.execution.workers import MOST_JOBS
from featqual.registry import Kind, Registry

DEFAULT_FEATURES = "plp,mfcc,lfcc"
DEFAULT_METRICS = "q3,n3"
UNIT_METRICS = "pnmi,purity,bitrate"
"""What a front end of discrete units gets besides, by default."""
DEFAULT_CLASSIFIERS = "hmm,dtw"
DEFAULT_NORMALISER = "pool"
"""What a classifier that needs a fixed length gets, if no normaliser is chosen."""

Components = tuple[Any, ...] | None
"""Notation, objects or classes. `None` is the default; `"none"` or nothing switches that kind off."""


def components_flag(kind: Kind, default: str, *names: str) -> Flag:
    none = {"features": [], "condition": ["clean"]}.get(kind, ["none"])
    return Flag("NAME[:KEY=VALUE]", default, names, lambda: [*Registry().components[kind], *none])


@dataclass(frozen=True)
class ExperimentOptions:
    """What to compare, and how."""

    features: Components = option(
        None,
        "Front ends, as in mfcc:order=8..13,plp:deltas=2,mfcc+pitch. `featqual plugins` lists them.",
        components_flag("features", DEFAULT_FEATURES),
    )
    metrics: Components = option(
        None, "Metrics, or none.", components_flag("metric", DEFAULT_METRICS, "--metric")
    )
    classifiers: Components = option(
        None,
        "Classifiers, or none. The verdict rests on the first.",
        components_flag("classifier", DEFAULT_CLASSIFIERS, "--classifier"),
    )
    normalisers: Components = option(
        None, "Time normalisers.", components_flag("normaliser", "none", "--normaliser", "--normalizer")
    )
    conditions: Components = option(
        None,
        "What the test side goes through, as in clean,telephone,reverb+noise:snr=10.",
        components_flag("condition", "clean", "--condition"),
    )
    matched: bool = option(False, "Put each condition on the training side too.", Flag())
    snr: tuple[str, ...] | None = option(None, "Short for the conditions noise:snr=DB.", Flag("clean,20,10"))
    noise: str = option("white", "The noise of --snr: a recording, or a folder of them.", Flag("white|PATH"))
    by: Literal["pair", "multiclass"] | None = option(
        None, "Which error the verdict rests on.", Flag("pair|multiclass", "the classifier's own")
    )
    folds: int = option(10, "The most folds to use.", Flag("N"), minimum=2)


@dataclass(frozen=True)
class TuneOptions:
    trials: int = option(60, "How many front ends to try.", Flag("N"), minimum=1, maximum=10_000)


@dataclass(frozen=True)
class WorkOptions:
    """Where the work is done. None of these changes a figure."""

    plugins: tuple[str, ...] = option(
        (), "Load a plugin that is not installed.", Flag("FILE.py", names=("--plugin",))
    )
    jobs: int | None = option(
        None, "Threads.", Flag("N", "the cores this process may use"), minimum=1, maximum=MOST_JOBS
    )
    scheduler: str | None = option(
        None, "Use a Dask cluster: its address, or local to start one.", Flag("ADDRESS|local")
    )
    progress: bool = option(True, "Show no progress.", Flag(names=("--no-progress",)))


@dataclass(frozen=True)
class OutputOptions:
    out: Literal[False] | Path | None = option(
        None, "The experiment file to write.", Flag("FILE.h5", "a new one under ./featqual-runs")
    )
    force: bool = option(False, "Replace --out if it exists.", Flag())
    cache: bool = option(True, "Neither read nor write the cache.", Flag(names=("--no-cache",)))
