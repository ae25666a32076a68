"""Refusals that can be made before any work."""

import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from featqual.components.classifiers import Classifier, DistanceClassifier
from featqual.components.errors import InputError, blame
from featqual.components.frontend import FrontEnd
from featqual.components.metrics import CorpusMetric, PairMetric
from featqual.corpus.sample import Sample
from featqual.extraction.shards import bytes_per_second
from featqual.procedures.plan import Measure, Plan, System
from featqual.scoring.design import Design
from featqual.scoring.tiles import MOST_INSTANCES

MOST_FOR_TEMPLATES = 5000


def check_front_ends(front_ends: dict[str, FrontEnd], sample: Sample) -> None:
    recordings = list(sample.recordings.values())
    for label, front_end in front_ends.items():
        for part in front_end.parts:
            with blame(label, "its check of the recordings"):
                part.system.check(recordings)


def check(plan: Plan, sample: Sample, design: Design, workers: int) -> None:
    for measure in plan.measures:
        if isinstance(measure.scored, CorpusMetric):
            with blame(measure.label, "its check of the sample"):
                measure.scored.check(design.codes.label, design.codes.speaker)
        largest = int(np.bincount(design.codes.label).max())
        if getattr(measure.scored, "templates", "all") != "all" and largest > MOST_FOR_TEMPLATES:
            raise InputError(
                f"{measure.label} compares all instances of a class with each other, and one has "
                f"{largest:,}; the limit is {MOST_FOR_TEMPLATES:,}. Lower --per-class, or use templates=all."
            )
    if any(isinstance(each.scored, DistanceClassifier | Classifier) for each in plan.measures):
        design.require_references()
    needed, available = _memory_needed(plan, sample, design, workers), memory_available()
    if needed > available:
        raise InputError(
            f"{design.size:,} instances of {len(design.classes):,} classes need about "
            f"{needed / 1e9:,.1f} GB here, and {available / 1e9:,.1f} GB is free. "
            "Shrink the job with --top or --per-class, or compare fewer front ends at a time."
        )
    check_front_ends(plan.front_ends, sample)


def _memory_needed(plan: Plan, sample: Sample, design: Design, workers: int) -> float:
    """What grows with the sample: each measure's state, any training data, and the results."""
    classes = len(design.classes)
    in_tiles = 2 * (workers + 2) * min(design.size, MOST_INSTANCES)
    retraining = design.unit_count + 1 if design.units == "groups" else 1
    seconds = float(sum(sample.instances.numbers("end") - sample.instances.numbers("start")))

    def state(measure: Measure) -> float:
        if isinstance(measure.scored, PairMetric):
            return (2 * design.size + in_tiles) * classes * 32
        if isinstance(measure.scored, CorpusMetric):
            return 0
        rounds = 1 if getattr(measure.scored, "templates", None) == "all" else retraining
        offers: int = (rounds * design.size + in_tiles) * 24 * getattr(measure.scored, "k", 1)
        return (offers + 24 * design.size) * classes

    def training(system: System) -> float:
        normaliser = system.normaliser.component
        trained = (normaliser and normaliser.trained) or any(
            isinstance(each.scored, Classifier) for each in system.measures
        )
        return (workers + 1) * seconds * bytes_per_second(system.features.component) if trained else 0

    def stored(measure: Measure) -> float:
        costs = 0 if isinstance(measure.scored, PairMetric | CorpusMetric) else 4 * design.size + 8 * classes
        return 3 * classes * (costs + 8 * classes)  # in the results, stacked, and in the file's image

    working = max(sum(map(state, system.measures)) + training(system) for system in plan.systems)
    return working + len(plan.conditions) * sum(
        stored(each) for system in plan.systems for each in system.measures
    )


def memory_available() -> float:
    """The least of the machine's free memory and the limits of a container, a batch job or `ulimit`."""
    limits = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        if (address_space := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
            limits.append(address_space - process.memory_info().vms)
        with suppress(OSError):
            group = Path(Path("/proc/self/cgroup").read_text().rpartition(":/")[2].strip())
            for folder in (group, *group.parents):
                with suppress(OSError, ValueError):
                    limits.append(int(Path("/sys/fs/cgroup", folder, "memory.max").read_text()))
    return float(min(limits))
