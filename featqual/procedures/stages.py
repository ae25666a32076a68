"""The stages of a run: instances → frames → scores → results → verdict → file."""

from collections.abc import Callable

from featqual.components.options import Given
from featqual.corpus.sample import Sample
from featqual.procedures.conclusions import draw_conclusions
from featqual.procedures.frames import ExtractedFrames, FrameSource
from featqual.procedures.grid import make_plan
from featqual.procedures.neighbours import neighbour_margins
from featqual.procedures.plan import Plan
from featqual.procedures.profile import profile_frames
from featqual.procedures.recordkeeping import make_record, save_record
from featqual.procedures.request import Request
from featqual.procedures.results import estimate_results
from featqual.procedures.scores import score_frames
from featqual.procedures.setup import draw_samples, set_up
from featqual.procedures.workspace import Workspace, open_workspace
from featqual.record import Record


def run(given: Given) -> Record:
    """`featqual run`, from the options as the user gave them to the stored experiment."""
    request = Request(given, ["run"])
    plan = make_plan(request.options, request.registry)
    with open_workspace(request.work, plan.components, cache=request.output.cache) as workspace:
        return run_stages(request, plan, workspace)


def run_stages(
    request: Request,
    plan: Plan,
    workspace: Workspace,
    *,
    sample: Sample | None = None,
    frames: FrameSource | None = None,
    rotate: bool = False,
    before_saving: Callable[[Record], Record] | None = None,
) -> Record:
    """Take a plan through every stage, and return the record. `run`, `score`, `study` and `tune` end here.

    Args:
        request: The checked options.
        plan: What to compare.
        workspace: The workers and the cache.
        sample: Instances that the caller has drawn already, and has prepared `plan` for.
        frames: The frames of `sample`, if the user gave them. This is where `score` joins.
        rotate: Deal the sample's tested instances into folds, in place of testing them as one fold.
        before_saving: Adds what a study or a search found to the record.
    """
    # 1. Instances: read the corpus, draw a sample, and deal it into folds.
    if sample is None:
        (sample,) = draw_samples(request, plan, workspace)
        plan = plan.prepared_for([sample])
    setup = set_up(request, plan, sample, workspace, rotate=rotate)

    # 2. Frames: every front end, in every condition, fitted in the one that training hears.
    extracted = ExtractedFrames(setup, workspace)
    frames = frames or extracted
    profiles = profile_frames(frames, setup, workspace)

    # 3. Scores: every measure on those frames, and again without each jackknife group.
    #    Nothing is trained again for that: its standard errors are widened instead.
    scores = score_frames(frames, profiles, setup, workspace)

    # 4. Results: each score with its interval.
    results = estimate_results(scores, setup)

    # 5. Verdict: which systems lead, and how far the measures agree.
    conclusions = draw_conclusions(results, scores, setup)

    # 6. File, with what `--suspects` will need of the frames.
    margins = neighbour_margins(results, frames, setup, workspace)
    record = make_record(conclusions, results, scores, margins, extracted.fits(), setup, request)
    if before_saving:
        record = before_saving(record)
    return save_record(record, request)
