"""The steps that every experiment goes through, from options to a stored file."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from featqual.cache.atomic import check_destination
from featqual.cache.entries import Cache
from featqual.cache.keys import Keys
from featqual.cache.spool import Spool
from featqual.components.options import Given, describe_options, validate_options
from featqual.corpus.draw import draw
from featqual.corpus.find import Settings, find_corpus
from featqual.corpus.sample import Sample
from featqual.execution import open_workers
from featqual.execution.workers import Workers
from featqual.extraction.collection import Collector
from featqual.extraction.features import Extraction
from featqual.procedures import limits, provenance
from featqual.procedures.computation import Computation, FrameSource
from featqual.procedures.findings import find
from featqual.procedures.options import ExperimentOptions, OutputOptions, WorkOptions
from featqual.procedures.plan import Plan, grid
from featqual.record import Record
from featqual.record.hdf5 import save
from featqual.record.runs import default_path
from featqual.registry import Registry
from featqual.scoring.design import Design


class Runner:
    def __init__(self, given: Given, *command: str, defaults: Given | None = None) -> None:
        """`command` is how the shell command that repeats it starts, and `defaults` are its own."""
        self.given, self.command = given, list(command)
        self.work = WorkOptions(**validate_options(WorkOptions, given))
        # Whoever wants no file is not expecting a cache of them.
        self.output = OutputOptions(
            **validate_options(OutputOptions, {"cache": given.get("out") is not False, **given})
        )
        self.registry = Registry(self.work.plugins).require_files()
        layers = (
            validate_options(ExperimentOptions, defaults or {}),
            self._defaults(),
            validate_options(ExperimentOptions, given),
        )
        self.options = ExperimentOptions(**{name: value for layer in layers for name, value in layer.items()})
        self.folds_given = any("folds" in layer for layer in layers)
        self.cache, self.keys = Cache(), Keys(enabled=self.output.cache)
        if destination := self._destination(""):
            check_destination(destination, force=self.output.force or self.output.out is None)

    @cached_property
    def corpus(self) -> Settings:
        return find_corpus(self.given, self.registry)

    @contextmanager
    def workers(self, plan: Plan) -> Iterator[Workers]:
        work = self.work
        try:
            with open_workers(work.jobs, work.scheduler, plan.components, progress=work.progress) as workers:
                yield workers
        finally:
            self.cache.trim()

    def samples(self, plan: Plan, workers: Workers, sets: int = 1) -> list[Sample]:
        needs_audio = any(each.hears_audio for each in plan.front_ends.values())
        return draw(self.corpus, workers, sets=sets, needs_audio=needs_audio)

    @contextmanager
    def computation(
        self, plan: Plan, sample: Sample, workers: Workers, *, rotate: bool = False
    ) -> Iterator[Computation]:
        """The work on one sample, unless it must be refused. `rotate` is that of `Design.of`."""
        seed, plan = sample.seed, _as_declared(plan)
        design = Design.of(
            sample.instances, sample.split, self.options.folds, seed, sample.tested, rotate=rotate
        )
        design = replace(design, folds_given=self.folds_given)
        limits.check(plan, sample, design, workers.count if workers.local else 1)
        with closing(Spool()) as spool:
            source = self._source(plan, sample, Collector(workers, self.cache, self.keys, spool, seed))
            yield Computation(sample, design, source, workers, self.cache, self.keys)

    @contextmanager
    def prepared(self, plan: Plan, *, sets: int = 1) -> Iterator[tuple[Plan, list[Computation]]]:
        """Draw and check the samples. Gives the plan as it applies to them, and the work on each."""
        with self.workers(plan) as workers, ExitStack() as stack:
            samples = self.samples(plan, workers, sets)
            recordings = {name: each for sample in samples for name, each in sample.recordings.items()}
            plan = plan.for_sample(replace(samples[0], recordings=recordings))
            yield plan, [stack.enter_context(self.computation(plan, each, workers)) for each in samples]

    def findings(self, plan: Plan, computation: Computation) -> Record:
        sample = computation.sample
        profiles = computation.profiles(_as_declared(plan))
        scorable, objections = plan.without_objections(lambda label: bool(profiles[label]["discrete"]))
        in_force = sample.options | {
            "split": computation.design.split,
            **{name: getattr(self.options, name) for name in ("folds", "noise", "matched")},
        }
        described = provenance.describe(self.command, plan, self.given, in_force)
        record = find(scorable, computation, profiles, self._destination(sample.name), described)
        cautions = (
            part.system.caution(sample.rate) for each in plan.front_ends.values() for part in each.parts
        )
        return replace(
            record,
            notes=[*record.notes, *objections],
            cautions=[*record.cautions, *dict.fromkeys(filter(None, cautions))],
            provenance=replace(described, versions=provenance.versions(plan, self.registry)),
        )

    def save(self, record: Record) -> Record:
        if record.path is None:
            return record
        return save(record, force=self.output.force and self.output.out is not None)

    def run(self) -> Record:
        with self.prepared(grid(self.options, self.registry)) as (plan, (computation,)):
            return self.save(self.findings(plan, computation))

    def _defaults(self) -> dict[str, Any]:
        """What the corpus asks for."""
        self.corpus.require_known(describe_options(ExperimentOptions))
        return validate_options(ExperimentOptions, self.corpus.defaults, self.corpus.defaults_called)

    def _source(self, plan: Plan, sample: Sample, collector: Collector) -> FrameSource:
        beyond = any(each.scored.covers != "sample" for each in plan.measures)
        return Extraction(sample, sample.labelled() if beyond else sample, collector)

    def _destination(self, corpus: str) -> Path | None:
        out = self.output.out
        return default_path(corpus) if out is None else out.expanduser() if out else None


def _as_declared(plan: Plan) -> Plan:
    """Without the measures that cannot take what a front end says that it gives."""
    front_ends = plan.front_ends
    return plan.without_objections(lambda label: front_ends[label].discrete)[0]
