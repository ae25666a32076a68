"""`featqual tune`: search for the best front end on some speakers, and confirm it on the others."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np
import optuna
from optuna.trial import TrialState

from featqual.cache.spool import Spool
from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.options import Given, validate_options
from featqual.components.wording import counted
from featqual.corpus.sample import Sample
from featqual.procedures import defaults
from featqual.procedures.frames import ExtractedFrames
from featqual.procedures.grid import make_plan
from featqual.procedures.options import TuneOptions
from featqual.procedures.plan import Plan
from featqual.procedures.request import Request
from featqual.procedures.scores import score_cells
from featqual.procedures.setup import draw_samples, set_up
from featqual.procedures.space import FAMILY_PARAMETER, Family, parse_families, suggest_front_end
from featqual.procedures.stages import run_stages
from featqual.procedures.workspace import Workspace, open_workspace
from featqual.record.results import Record, Tune, TunedTrial
from featqual.statistics.intervals import estimates_of

FEWEST_SPEAKERS = 10
"""Five for the search, and the five that an interval over speakers needs."""
BATCH_SIZE = 6
"""Trials that run together. It is fixed, so that --jobs changes no result, and a repeated search retraces
its steps through the cache."""
RANDOM_TRIALS = 3 * BATCH_SIZE
"""The search starts with so many random trials, and then follows their scores."""


def tune(given: Given) -> Record:
    """Search, then compare the winner with each family's defaults on the other speakers, and store that."""
    trial_count = TuneOptions(**validate_options(TuneOptions, given)).trials
    command = ["tune", "--trials", str(trial_count)]
    request = Request(given, command, defaults={"metrics": (), "classifiers": defaults.JUDGE})
    families = parse_families(request.options.features, request.registry)
    baselines = [family.defaults for family in families]
    plan = _plan_of(request, baselines)
    _require_searchable(plan)

    with open_workspace(request.work, plan.components, cache=request.output.cache) as workspace:
        (sample,) = draw_samples(request, plan, workspace)
        confirming = _confirming_instances(sample)
        higher_is_better = plan.systems[0].deciding.scored.higher_is_better
        search = Search(request, families, _subsample(sample, ~confirming), workspace, higher_is_better)
        trials = search.run(trial_count)
        best = min(trials, key=lambda trial: search.loss(trial.score))
        speakers = sample.instances.text("speaker")
        summary = Tune(
            best=best.features,
            search_speakers=list(speakers[~confirming].counts()),
            confirm_speakers=list(speakers[confirming].counts()),
            trials=trials,
            importance=search.importance(),
        )
        return run_stages(
            request,
            _plan_of(request, [best.features, *baselines]).prepared_for([sample]),
            workspace,
            sample=replace(sample, tested=confirming),
            rotate=True,
            before_saving=lambda record: replace(record, tune=summary),
        )


def _plan_of(request: Request, notations: Sequence[str]) -> Plan:
    """The request's plan, with these front ends in place of its ranges."""
    return make_plan(replace(request.options, features=tuple(notations)), request.registry)


def _require_searchable(plan: Plan) -> None:
    if len(plan.systems) > len(plan.front_ends):
        raise InputError("tune compares front ends under one normaliser. Give --normaliser just one.")
    deciding = plan.systems[0].deciding
    if deciding.scored.covers != "sample":
        raise InputError(
            f"{deciding.label} counts every speaker's frames, so tune could not confirm its winner on "
            f"others. Search by a classifier, such as {defaults.JUDGE}."
        )


def _confirming_instances(sample: Sample) -> Array:
    """A mask of the instances of a seeded half of the speakers."""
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


def _subsample(sample: Sample, mask: Array) -> Sample:
    instances = sample.instances[mask]
    recordings = {name: sample.recordings[name] for name in instances.text("recording").counts()}
    return replace(sample, instances=instances, recordings=recordings)


class Search:
    """An Optuna study of front ends from these families, scored on this sample by the deciding measure."""

    def __init__(
        self,
        request: Request,
        families: list[Family],
        sample: Sample,
        workspace: Workspace,
        higher_is_better: bool,
    ) -> None:
        self._request = request
        self._families = families
        self._sample = sample
        self._workspace = workspace
        self._higher_is_better = higher_is_better
        self._scores: dict[str, float] = {}
        """By notation. NaN where its options cannot go together."""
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
        """Run so many trials, and return those that gave a value."""
        finished = []
        with self._workspace.workers.display.bar("Trials", count) as advance, _quiet_optuna():
            for done in range(0, count, BATCH_SIZE):
                trials = [self._study.ask() for _ in range(min(BATCH_SIZE, count - done))]
                notations = [suggest_front_end(self._families, trial) for trial in trials]
                self._score(
                    [notation for notation in dict.fromkeys(notations) if notation not in self._scores]
                )
                for trial, notation in zip(trials, notations, strict=True):
                    score = self._scores[notation]
                    if math.isnan(score):
                        self._study.tell(trial, state=TrialState.PRUNED)
                    else:
                        self._study.tell(trial, self.loss(score))
                        finished.append(TunedTrial(notation, trial.params, score))
                advance(len(trials))
        if finished:
            return finished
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

    def _score(self, notations: Sequence[str]) -> None:
        """Note each front end's value of the deciding measure, averaged over the conditions."""
        self._scores |= dict.fromkeys(notations, math.nan)
        plan = self._plan_of_valid(notations)
        if plan is None:
            return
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
        for system, mean in zip(plan.systems, means.tolist(), strict=True):
            self._scores[system.features] = mean

    def _plan_of_valid(self, notations: Sequence[str]) -> Plan | None:
        """One plan of the front ends whose options can go together, with the deciding measure alone."""
        plans = []
        for notation in notations:
            try:
                plans.append(_plan_of(self._request, [notation]).prepared_for([self._sample]))
            except InputError as refusal:  # such as more coefficients than bands
                self._refusals.append(refusal)
        if not plans:
            return None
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
