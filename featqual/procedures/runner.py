"""The steps that every experiment goes through, from options to a stored file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from featqual.cache.atomic import check_destination
from featqual.cache.entries import Cache
from featqual.cache.keys import Keys
from featqual.components.options import Given, converted
from featqual.corpus.draw import draw
from featqual.corpus.find import find_corpus
from featqual.execution import open_pool
from featqual.procedures import limits, provenance
from featqual.procedures.computation import Computation
from featqual.procedures.findings import find
from featqual.procedures.options import ExperimentOptions, OutputOptions, WorkOptions
from featqual.procedures.plan import Plan, grid
from featqual.record.hdf5 import save
from featqual.record.results import Experiment
from featqual.record.runs import default_path
from featqual.registry import Registry
from featqual.scoring.design import Design


class Runner:
    def __init__(self, given: Given, *command: str) -> None:
        """`command` is how the shell command that repeats it starts."""
        self.given, self.command = given, list(command)
        self.work = WorkOptions(**converted(WorkOptions, given))
        self.output = OutputOptions(**converted(OutputOptions, given))
        self.registry = Registry(self.work.plugins).require_files()
        self.corpus = find_corpus(given, self.registry)
        defaults = converted(ExperimentOptions, self.corpus.defaults, self.corpus.defaults_called)
        self.options = ExperimentOptions(**defaults | converted(ExperimentOptions, given))
        check_destination(self._destination(""), force=self.output.force or self.output.out is None)

    @contextmanager
    def prepared(self, plan: Plan, *, sets: int = 1) -> Iterator[tuple[Plan, list[Computation]]]:
        """Draw and check the samples. Gives the plan as it applies to them, and the work on each."""
        cache = Cache()
        with open_pool(self.work.jobs, self.work.scheduler, provenance.components_of(plan)) as pool:
            samples = draw(self.corpus, pool, sets=sets)
            seed = self.corpus.seed
            plan = plan.settled(seed, has_speakers=samples[0].has_speakers)
            keys, computations = Keys(enabled=self.output.cache), []
            for sample in samples:
                design = Design.of(sample.instances, sample.split, self.options.folds, seed)
                limits.check(plan, sample, design, pool.workers if pool.local else 1)
                computations.append(Computation(sample, design, pool, cache, keys))
            try:
                yield plan, computations
            finally:
                cache.trim()

    def findings(self, plan: Plan, computation: Computation) -> Experiment:
        sample = computation.sample
        in_force = sample.options | {
            "split": computation.design.split,
            "folds": self.options.folds,
            "noise": self.options.noise,
        }
        record = provenance.describe(self.command, plan, self.given, in_force)
        experiment = find(plan, computation, self._destination(sample.name), record)
        return replace(
            experiment, provenance=replace(record, versions=provenance.versions(plan, self.registry))
        )

    def save(self, experiment: Experiment) -> Experiment:
        output = self.output
        return save(experiment, force=output.force and output.out is not None)

    def _destination(self, corpus: str) -> Path:
        out = self.output.out
        return default_path(corpus) if out is None else Path(out).expanduser()


def run(given: Given) -> Experiment:
    runner = Runner(given, "run")
    with runner.prepared(grid(runner.options, runner.registry)) as (plan, (computation,)):
        return runner.save(runner.findings(plan, computation))
