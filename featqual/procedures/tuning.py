"""`featqual tune`: search for the best front end on some speakers, and confirm it on the others."""

from dataclasses import replace

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.options import Given, validate_options
from featqual.components.wording import counted, listed
from featqual.corpus.sample import Sample
from featqual.procedures import defaults
from featqual.procedures.options import TuneOptions
from featqual.procedures.plan import Plan
from featqual.procedures.request import Request
from featqual.procedures.search import Search, plan_of
from featqual.procedures.setup import draw_samples
from featqual.procedures.sizes import Budget
from featqual.procedures.space import parse_families
from featqual.procedures.stages import run_stages
from featqual.procedures.workspace import open_workspace
from featqual.record.results import Record, Tune

FEWEST_SPEAKERS = 10
"""Five for the search, and the five that an interval over speakers needs."""


def tune(given: Given) -> Record:
    """Search, then compare the winner with each family's defaults on the other speakers, and store that."""
    options = TuneOptions(**validate_options(TuneOptions, given))
    command = ["tune", "--trials", str(options.trials)]
    if options.max_size:
        command += ["--max-size", f"{options.max_size:.12g}"]
    request = Request(given, command, defaults={"metrics": (), "classifiers": defaults.JUDGE})
    families = parse_families(request.options.features, request.registry)
    baselines = {family.name: family.defaults for family in families}
    plan = plan_of(request, list(baselines.values()))
    _require_searchable(plan)

    with open_workspace(request.work, plan.components, cache=request.output.cache) as workspace:
        (sample,) = draw_samples(request, plan, workspace)
        confirming = _confirming_instances(sample)
        searched = sample.subsample(~confirming)
        budget = Budget(options.max_size, searched, request.registry, workspace)
        higher_is_better = plan.systems[0].deciding.scored.higher_is_better
        search = Search(request, families, searched, workspace, budget, higher_is_better)
        trials = search.run(options.trials)
        best = min(trials, key=lambda trial: search.loss(trial.score))
        speakers = sample.instances.text("speaker")
        summary = Tune(
            best=best.features,
            search_speakers=list(speakers[~confirming].counts()),
            confirm_speakers=list(speakers[confirming].counts()),
            trials=trials,
            importance=search.importance(),
            max_size=options.max_size,
        )

        rivals = [entry for entry in baselines.values() if budget.allows(entry)]
        if too_large := [name for name, entry in baselines.items() if entry not in rivals]:
            note = f"The defaults of {listed(too_large)} exceed --max-size, and are not compared."
            sample = replace(sample, notes=[*sample.notes, note])
        # Where the speakers are the classes, the search's own could only be rivals that are never tested.
        confirmed = (
            sample.subsample(confirming) if sample.speaker_is_label else replace(sample, tested=confirming)
        )
        return run_stages(
            request,
            plan_of(request, [search.entries[best.features], *rivals]).prepared_for([sample]),
            workspace,
            sample=confirmed,
            rotate=True,
            before_saving=lambda record: replace(record, tune=summary),
        )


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
    if (sample.split != "speaker" and not sample.speaker_is_label) or sample.tested is not None:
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
