"""Refusals that can be made before any work."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from featqual.components.errors import InputError, blame
from featqual.corpus.sample import Sample
from featqual.procedures.plan import Plan, System
from featqual.scoring.coverage import require_references
from featqual.scoring.design import Design
from featqual.scoring.evaluation import peak_bytes, stored_bytes


def check(plan: Plan, sample: Sample, design: Design, workers: int) -> None:
    codes, tested = design.codes, design.all_folds.tests
    for measure in plan.measures:
        scored = slice(None) if measure.scored.classifies else tested
        with blame(measure.label, "its check of the sample"):
            measure.scored.check(codes.label[scored], codes.speaker[scored])
    if any(each.scored.classifies for each in plan.measures):
        require_references(design)
    needed, available = _memory_needed(plan, sample, design, workers), memory_available()
    if needed > available:
        raise InputError(
            f"{design.size:,} instances of {len(design.classes):,} classes need about "
            f"{needed / 1e9:,.1f} GB here, and {available / 1e9:,.1f} GB is free. "
            "Shrink the job with --top or --per-class, or compare fewer front ends at a time."
        )


def _memory_needed(plan: Plan, sample: Sample, design: Design, workers: int) -> float:
    """What grows with the sample: each measure's state, any training data, and the results."""
    durations = sample.instances.numbers("end") - sample.instances.numbers("start")
    seconds = float(durations[np.isfinite(durations)].sum())

    def working(system: System) -> float:
        measures = [each.scored for each in system.measures]
        trained = any(each and each.trained for each in (system.normaliser.component, *measures))
        frames = (workers + 1) * seconds * system.features.component.bytes_per_second() if trained else 0
        return peak_bytes(measures, design) + frames

    stored = sum(stored_bytes(each.scored, design) for system in plan.systems for each in system.measures)
    return max(map(working, plan.systems)) + len(plan.conditions) * stored


def memory_available() -> float:
    """The least of the machine's free memory and the limits of a container, a batch job or `ulimit`."""
    limits = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        if (address_space := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
            limits.append(address_space - process.memory_info().vms)
        with suppress(OSError):
            limits += cgroup_limits(Path("/proc/self/cgroup").read_text(), Path("/sys/fs/cgroup"))
    return float(min(limits))


def cgroup_limits(membership: str, mount: Path) -> Iterator[int]:
    """The memory limits on a process's control groups and on those above them, in either version.

    Each line of `membership` is number:controllers:path. Version 2 names no controllers.
    """
    for _, controllers, path in (line.split(":", 2) for line in membership.splitlines()):
        if controllers and "memory" not in controllers.split(","):
            continue
        name, group = "memory.limit_in_bytes" if controllers else "memory.max", Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # not mounted here, or "max"
                yield int((mount / controllers / folder / name).read_text())
