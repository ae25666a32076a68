"""The options of the procedures that are not about the corpus. Each is a keyword and a flag."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from featqual.components.measures import ERROR_NAMES, ErrorKind
from featqual.components.options import FIRST_SECTION, Flag, option
from featqual.corpus.options import DETECTION_SECTION, SPLIT_SECTION
from featqual.execution.workers import MOST_JOBS
from featqual.procedures import defaults
from featqual.registry import Kind, Registry

Components = tuple[Any, ...] | None
"""Notation, objects or classes. `None` is the default; `"none"` or nothing switches that kind off."""


def components_flag(kind: Kind, default: str, *names: str, section: str = "") -> Flag:
    """The flag, with these `names`, that chooses components of a kind. The shell completes their names."""
    words_for_none = {"features": [], "condition": ["clean"]}.get(kind, ["none"])
    return Flag(
        "NAME[:KEY=VALUE]", default, names, lambda: [*Registry().components[kind], *words_for_none], section
    )


@dataclass(frozen=True)
class ExperimentOptions:
    """What to compare, and how."""

    help_section = "What to measure"

    features: Components = option(
        None,
        "Front ends, as in mfcc:order=8..13,plp:deltas=2,mine=mfcc+pitch. `featqual plugins` lists them.",
        components_flag("features", defaults.FEATURES, section=FIRST_SECTION),
    )
    metrics: Components = option(
        None, "Metrics to add, such as q3 or abx.", components_flag("metric", "none", "--metric")
    )
    classifiers: Components = option(
        None,
        "Classifiers, or none. The verdict rests on the first.",
        components_flag("classifier", defaults.JUDGE, "--classifier"),
    )
    normalisers: Components = option(
        None, "Time normalisers.", components_flag("normaliser", "none", "--normaliser", "--normalizer")
    )
    conditions: Components = option(
        None,
        "What the test side goes through, as in clean,telephone,reverb+noise:snr=10.",
        components_flag("condition", "clean", "--condition", section=FIRST_SECTION),
    )
    matched: bool = option(False, "Put each condition on the training side too.", Flag())
    snr: tuple[str, ...] | None = option(None, "Short for the conditions noise:snr=DB.", Flag("clean,20,10"))
    noise: str = option("white", "The noise of --snr: a recording, or a folder of them.", Flag("white|PATH"))
    by: ErrorKind | None = option(
        None, "Which error the verdict rests on.", Flag("|".join(ERROR_NAMES), "the classifier's own")
    )
    keywords: tuple[str, ...] = option(
        (),
        "Detect only these classes; the others are their rivals.",
        Flag("A,B", "all", section=DETECTION_SECTION),
    )
    false_alarms: float | None = option(
        None,
        "Count the misses at this share of false alarms.",
        Flag("SHARE", f"{defaults.FALSE_ALARMS} with --by misses", section=DETECTION_SECTION),
    )
    folds: int = option(10, "The most folds to use.", Flag("N", section=SPLIT_SECTION), minimum=2)


@dataclass(frozen=True)
class TuneOptions:
    """What `tune` takes besides the options of a run."""

    help_section = FIRST_SECTION

    trials: int = option(60, "How many front ends to try.", Flag("N"), minimum=1, maximum=10_000)
    max_size: float | None = option(
        None, "Only front ends of up to N values a second.", Flag("N", "no limit"), minimum=1e-9
    )


@dataclass(frozen=True)
class WorkOptions:
    """Where the work is done. None of these changes a figure."""

    help_section = "Where the work is done"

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
    """What a run writes: the experiment file and the cache."""

    help_section = "Output"

    out: Literal[False] | Path | None = option(
        None, "The experiment file to write.", Flag("FILE.h5", "a new one under ./featqual-runs")
    )
    force: bool = option(False, "Replace --out if it is an experiment file.", Flag())
    cache: bool = option(True, "Neither read nor write the cache.", Flag(names=("--no-cache",)))
