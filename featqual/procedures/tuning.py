"""Searches for the best front end on some speakers, and confirms it on the others."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import optuna

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.options import Given, validate_options
from featqual.components.wording import counted
from featqual.corpus.sample import Sample
from featqual.execution.workers import Workers
from featqual.procedures.computation import cells_of
from featqual.procedures.options import DEFAULT_CLASSIFIERS, TuneOptions
from featqual.procedures.plan import Plan, grid
from featqual.procedures.runner import Runner
from featqual.procedures.space import CHOICE, Family, families
from featqual.record.results import Record, Tune, TunedTrial
from featqual.statistics.intervals import estimates_of

FEWEST_SPEAKERS = 10
"""Five for the search, and the five that an interval over speakers needs."""
BATCH = 6
"""Trials that run together. It is fixed, so that --jobs changes no result, and a repeated search retraces
its steps through the cache."""


def tune(given: Given) -> Record:
    judge = DEFAULT_CLASSIFIERS.partition(",")[0]
    runner = Runner(given, "tune", defaults={"metrics": (), "classifiers": (judge,)})
    trials, options = TuneOptions(**validate_options(TuneOptions, given)).trials, runner.options
    space = families(options.features, runner.registry)
    baselines = tuple(each.defaults for each in space)
    plan = grid(replace(options, features=baselines), runner.registry)
    if len(plan.systems) > len(plan.front_ends):
        raise InputError("tune compares front ends under one normaliser. Give --normaliser just one.")
    if (deciding := plan.systems[0].deciding).scored.covers != "sample":
        raise InputError(
            f"{deciding.label} counts every speaker's frames, so tune could not confirm its winner on "
            f"others. Search by a classifier, such as {judge}."
        )
    with runner.workers(plan) as workers:
        (sample,) = runner.samples(plan, workers)
        confirming, speaker = _confirming(sample), sample.instances.text("speaker")
        search = Search(runner, _part_of(sample, ~confirming), workers, space)
        found = search.run(trials)
        best = min(found, key=lambda each: search.losses[each.features]).features
        plan = grid(replace(options, features=(best, *baselines)), runner.registry).for_sample(sample)
        with runner.computation(
            plan, replace(sample, tested=confirming), workers, rotate=True
        ) as computation:
            record = runner.findings(plan, computation)
    searched, confirmed = (list(speaker[mask].counts()) for mask in (~confirming, confirming))
    return runner.save(replace(record, tune=Tune(best, searched, confirmed, found, search.importance())))


def _confirming(sample: Sample) -> Array:
    """Which instances are those of a seeded half of the speakers."""
    if sample.split != "speaker" or sample.tested is not None:
        raise InputError(
            "tune divides the speakers itself. Drop --split, --train and --test, or give --split speaker."
        )
    speakers, codes = sample.instances.text("speaker").known()
    if len(speakers) < FEWEST_SPEAKERS:
        raise InputError(
            f"tune needs at least {FEWEST_SPEAKERS} speakers, half to search on and half to confirm on, and "
            f"{sample.name} has {counted(len(speakers), 'speaker') if speakers else 'none that are named'}. "
            "Add speakers, or compare a few front ends with `featqual run`."
        )
    order = np.random.default_rng(sample.seed).permutation(len(speakers))
    return np.isin(codes, order[: len(speakers) // 2])


def _part_of(sample: Sample, rows: Array) -> Sample:
    instances = sample.instances[rows]
    recordings = {name: sample.recordings[name] for name in instances.text("recording").counts()}
    return replace(sample, instances=instances, recordings=recordings)


class Search:
    def __init__(self, runner: Runner, sample: Sample, workers: Workers, space: list[Family]) -> None:
        self.runner, self.sample, self.workers = runner, sample, workers
        self.space = {each.name: each for each in space}
        self.losses: dict[str, float] = {}
        """By notation. NaN where its options cannot go together."""
        self._sign = 1
        self._refusals: list[InputError] = []
        with _quietly():
            seed = runner.corpus.seed % 2**32
            sampler = optuna.samplers.TPESampler(
                seed=seed, n_startup_trials=3 * BATCH, multivariate=True, group=True, constant_liar=True
            )
            self.study = optuna.create_study(sampler=sampler)

    def run(self, count: int) -> list[TunedTrial]:
        """The trials that gave a value."""
        found = []
        with self.workers.display.bar("Trials", count) as advance, _quietly():
            for first in range(0, count, BATCH):
                trials = [self.study.ask() for _ in range(min(BATCH, count - first))]
                notations = [self._suggest(trial) for trial in trials]
                self._score([each for each in dict.fromkeys(notations) if each not in self.losses])
                for trial, notation in zip(trials, notations, strict=True):
                    if math.isnan(loss := self.losses[notation]):
                        self.study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                    else:
                        self.study.tell(trial, loss)
                        found.append(TunedTrial(notation, trial.params, self._sign * loss))
                advance(len(trials))
        if not found:
            raise next(
                iter(self._refusals),
                InputError("No trial has a value on the search speakers. Add instances."),
            )
        return found

    def importance(self) -> dict[str, float]:
        """Each searched option's share in the scores of the winner's family."""
        complete = self.study.get_trials(states=[optuna.trial.TrialState.COMPLETE])
        winner = self.study.best_trial.params.get(CHOICE)
        with _quietly():
            family = optuna.create_study()
            family.add_trials([each for each in complete if each.params.get(CHOICE) == winner])
            if len({each.value for each in family.trials}) < 2:
                return {}
            evaluator = optuna.importance.FanovaImportanceEvaluator(seed=0, n_trees=32)
            shares = optuna.importance.get_param_importances(family, evaluator=evaluator)
        return {name: float(share) for name, share in shares.items() if name != CHOICE}

    def _suggest(self, trial: Any) -> str:
        names = list(self.space)
        return self.space[trial.suggest_categorical(CHOICE, names) if names[1:] else names[0]].suggest(trial)

    def _score(self, notations: Sequence[str]) -> None:
        self.losses |= dict.fromkeys(notations, math.nan)
        plans = list(filter(None, map(self._plan, notations)))
        if not plans:
            return
        systems = [replace(each.systems[0], measures=(each.systems[0].deciding,)) for each in plans]
        plan = replace(plans[0], systems=systems)
        cells = cells_of(plan)
        with self.runner.computation(plan, self.sample, self.workers) as computation:
            estimates = [estimates_of(each, is_share=False) for each in computation.outcomes(cells)]
        values = [other_errors.get(plan.by, estimate).value for estimate, other_errors in estimates]
        self._sign = -1 if systems[0].deciding.scored.higher_is_better else 1
        means = np.reshape(values, (len(plan.conditions), len(systems))).mean(axis=0)
        self.losses |= {
            each.features.label: self._sign * mean for each, mean in zip(systems, means.tolist(), strict=True)
        }

    def _plan(self, notation: str) -> Plan | None:
        try:
            return grid(replace(self.runner.options, features=(notation,)), self.runner.registry).for_sample(
                self.sample
            )
        except InputError as refusal:  # such as more coefficients than bands
            self._refusals.append(refusal)
            return None


@contextmanager
def _quietly() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)
