"""The search of `featqual tune`: Optuna proposes front ends, and the deciding measure scores them."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice

import numpy as np
import optuna
from optuna.trial import TrialState

from featqual.cache.spool import Spool
from featqual.components.errors import InputError
from featqual.corpus.sample import Sample
from featqual.procedures.frames import ExtractedFrames
from featqual.procedures.grid import make_plan
from featqual.procedures.plan import Plan
from featqual.procedures.request import Request
from featqual.procedures.scores import score_cells
from featqual.procedures.setup import set_up
from featqual.procedures.sizes import Budget
from featqual.procedures.space import FAMILY_PARAMETER, Family, suggest_front_end
from featqual.procedures.workspace import Workspace
from featqual.record.results import TunedTrial
from featqual.registry.syntax import split_name
from featqual.statistics.intervals import estimates_of

BATCH_SIZE = 6
"""Trials that run together. It is fixed, so that --jobs changes no result, and a repeated search retraces
its steps through the cache."""
RANDOM_TRIALS = 3 * BATCH_SIZE
"""The search starts with so many random trials, and then follows their scores."""
MOST_OVER_BUDGET = 1000
"""The search ends after so many proposals in a row that are too large."""


def plan_of(request: Request, entries: Sequence[str]) -> Plan:
    """The request's plan, with these entries of `--features` in place of its ranges."""
    return make_plan(replace(request.options, features=tuple(entries)), request.registry)


class Search:
    """An Optuna study of front ends from these families, scored on this sample by the deciding measure."""

    def __init__(
        self,
        request: Request,
        families: list[Family],
        sample: Sample,
        workspace: Workspace,
        budget: Budget,
        higher_is_better: bool,
    ) -> None:
        self._request = request
        self._families = families
        self._sample = sample
        self._workspace = workspace
        self._budget = budget
        self._higher_is_better = higher_is_better
        self.entries: dict[str, str] = {}
        """By label, the entry of `--features` of each trial that has a value."""
        self._scores: dict[str, float] = {}
        """By entry. NaN where its options cannot go together."""
        self._refusals: list[InputError] = []
        with _quiet_optuna():
            sampler = optuna.samplers.TPESampler(
                seed=request.corpus.seed % 2**32,
                n_startup_trials=RANDOM_TRIALS,
                multivariate=True,
                group=True,
                constant_liar=True,
            )
            self._study = optuna.create_study(sampler=sampler, direction="minimize")

    def loss(self, score: float) -> float:
        """The score, turned so that lower is better."""
        return -score if self._higher_is_better else score

    def run(self, count: int) -> list[TunedTrial]:
        """Run so many trials within the budget, and return those that gave a value."""
        finished = []
        with self._workspace.workers.display.bar("Trials", count) as advance, _quiet_optuna():
            for done in range(0, count, BATCH_SIZE):
                wanted = min(BATCH_SIZE, count - done)
                batch = list(islice(self._proposals(is_random=done < RANDOM_TRIALS), wanted))
                self._score(list(dict.fromkeys(entry for _, entry in batch if entry not in self._scores)))
                for trial, entry in batch:
                    score = self._scores[entry]
                    if math.isnan(score):
                        self._study.tell(trial, state=TrialState.PRUNED)
                        continue
                    self._study.tell(trial, self.loss(score))
                    label = split_name(entry)[0] or entry
                    self.entries[label] = entry
                    finished.append(TunedTrial(label, trial.params, score))
                advance(wanted)
                if len(batch) < wanted:
                    break
        if finished:
            return finished
        if not self._scores:
            raise self._budget.refusal()
        if self._refusals:
            raise self._refusals[0]
        raise InputError("No trial has a value on the search speakers. Add instances.")

    def importance(self) -> dict[str, float]:
        """Each searched option's share in the variation of the scores, within the winner's family."""
        winner = self._study.best_trial.params.get(FAMILY_PARAMETER)
        complete = self._study.get_trials(states=[TrialState.COMPLETE])
        of_family = [trial for trial in complete if trial.params.get(FAMILY_PARAMETER) == winner]
        if len({trial.value for trial in of_family}) < 2:
            return {}
        with _quiet_optuna():
            study = optuna.create_study()
            study.add_trials(of_family)
            evaluator = optuna.importance.FanovaImportanceEvaluator(seed=0, n_trees=32)
            shares = optuna.importance.get_param_importances(study, evaluator=evaluator)
        return {name: float(share) for name, share in shares.items() if name != FAMILY_PARAMETER}

    def _proposals(self, *, is_random: bool) -> Iterator[tuple[optuna.Trial, str]]:
        """New trials with their entries, until the budget has ruled out too many in a row."""
        over_budget = 0
        while over_budget < MOST_OVER_BUDGET:
            trial = self._study.ask()
            entry = suggest_front_end(self._families, trial)
            if self._budget.allows(entry):
                over_budget = 0
                yield trial, entry
            else:
                over_budget += 1
                # Optuna learns to avoid pruned trials, but would count them among its random ones.
                self._study.tell(trial, state=TrialState.FAIL if is_random else TrialState.PRUNED)

    def _score(self, entries: Sequence[str]) -> None:
        """Note each front end's value of the deciding measure, averaged over the conditions."""
        self._scores |= dict.fromkeys(entries, math.nan)
        plans = self._valid_plans(entries)
        if not plans:
            return
        plan = _merged(list(plans.values()))
        # A spool of its own frees each batch's frames.
        with closing(Spool()) as spool:
            workspace = replace(self._workspace, spool=spool)
            setup = set_up(self._request, plan, self._sample, workspace)
            outcomes = score_cells(plan.cells(), ExtractedFrames(setup, workspace), setup.design, workspace)
        values = []
        for outcome in outcomes:
            estimate, other_errors = estimates_of(outcome, is_share=False)
            values.append(other_errors.get(plan.by, estimate).value)
        means = np.reshape(values, (len(plan.conditions), len(plan.systems))).mean(axis=0)
        self._scores |= dict(zip(plans, means.tolist(), strict=True))

    def _valid_plans(self, entries: Sequence[str]) -> dict[str, Plan]:
        """The plan of each entry whose options can go together."""
        plans = {}
        for entry in entries:
            try:
                plans[entry] = plan_of(self._request, [entry]).prepared_for([self._sample])
            except InputError as refusal:  # such as more coefficients than bands
                self._refusals.append(refusal)
        return plans


def _merged(plans: Sequence[Plan]) -> Plan:
    """One plan of these plans' front ends, with the deciding measure alone."""
    systems = [replace(plan.systems[0], measures=(plan.systems[0].deciding,)) for plan in plans]
    front_ends = {label: named for plan in plans for label, named in plan.front_ends.items()}
    return replace(plans[0], systems=systems, front_ends=front_ends)


@contextmanager
def _quiet_optuna() -> Iterator[None]:
    """Without Optuna's log lines, or its warnings that options are experimental."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)
