"""Refusals that can be made before any work."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from featqual.components.errors import InputError, blame
from featqual.corpus.sample import Sample
from featqual.procedures.plan import Plan
from featqual.scoring.coverage import require_references
from featqual.scoring.design import Design
from featqual.scoring.evaluation import peak_bytes, stored_bytes


def refuse_impossible_work(plan: Plan, sample: Sample, design: Design, threads: int) -> None:
    """Raise `InputError` if a measure cannot score this sample, or the work would not fit in memory.

    `threads` is how many tasks run at once in this process.
    """
    known = design.without_unknown
    codes = known.codes
    for measure in plan.measures:
        # A classifier also uses the instances that are only trained on.
        used = slice(None) if measure.scored.classifies else known.all_folds.tests
        with blame(measure.label, "its check of the sample"):
            measure.scored.check(codes.label[used], codes.speaker[used])
    if any(measure.scored.classifies for measure in plan.measures):
        require_references(design)
    needed = _memory_needed(plan, sample, design, threads)
    available = memory_available()
    if needed > available:
        raise InputError(
            f"{design.size:,} instances of {len(design.classes):,} classes need about "
            f"{needed / 1e9:,.1f} GB here, and {available / 1e9:,.1f} GB is free. "
            "Shrink the job with --top or --per-class, or compare fewer front ends at a time."
        )


def _memory_needed(plan: Plan, sample: Sample, design: Design, threads: int) -> float:
    """Bytes: the work on the largest system, since systems are scored in turn, and the results of all."""
    frame_bytes = _frame_bytes(plan, sample)
    working = 0.0
    stored = 0.0
    for system in plan.systems:
        measures = [measure.scored for measure in system.measures]
        needed: float = peak_bytes(measures, design)
        normaliser = system.normaliser.component
        if any(measure.trained for measure in measures) or (normaliser and normaliser.trained):
            # Training holds all the frames, and a copy for each thread.
            needed += (threads + 1) * frame_bytes.get(system.features, 0)
        working = max(working, needed)
        stored += sum(stored_bytes(measure, design) for measure in measures)
    return working + len(plan.conditions) * stored


def _frame_bytes(plan: Plan, sample: Sample) -> dict[str, float]:
    """Roughly how large each front end's frames will be. Given frames are in memory already."""
    if not plan.front_ends:
        return {}
    durations = sample.instances.numbers("end") - sample.instances.numbers("start")
    seconds = float(durations[np.isfinite(durations)].sum())
    return {label: seconds * named.component.bytes_per_second() for label, named in plan.front_ends.items()}


def memory_available() -> float:
    """Bytes: the least of the free memory and the limits of a container, a batch job or `ulimit`."""
    limits = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        address_space, _ = process.rlimit(psutil.RLIMIT_AS)
        if address_space > 0:
            limits.append(address_space - process.memory_info().vms)
        with suppress(OSError):
            limits += cgroup_limits(Path("/proc/self/cgroup").read_text(), Path("/sys/fs/cgroup"))
    return float(min(limits))


def cgroup_limits(membership: str, mount: Path) -> Iterator[int]:
    """The memory limits on a process's control groups and on those above them, in either version.

    Each line of `membership` is number:controllers:path. Version 2 names no controllers.
    """
    for line in membership.splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # not mounted here, or "max"
                yield int((mount / controllers / folder / name).read_text())
