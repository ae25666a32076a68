"""Stage 1, instances: the sample, and the folds that it is dealt into."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from featqual.components.errors import InputError, suggest
from featqual.components.measures import DETECTION_ERRORS
from featqual.corpus.draw import draw
from featqual.corpus.read.labels import typed_labels
from featqual.corpus.sample import Sample
from featqual.procedures.limits import refuse_impossible_work
from featqual.procedures.plan import Plan
from featqual.procedures.request import Request
from featqual.procedures.workspace import Workspace
from featqual.scoring.design import Design
from featqual.scoring.detection import Detection


@dataclass(frozen=True)
class Setup:
    """What is compared, on which instances, and who is tested against whom."""

    plan: Plan
    sample: Sample
    design: Design

    @property
    def compares_few_speakers(self) -> bool:
        """True if several systems are compared on two to four speakers, which needs a second interval."""
        return self.design.has_few_speakers and len(self.plan.systems) > 1


def draw_samples(request: Request, plan: Plan, workspace: Workspace, sets: int = 1) -> list[Sample]:
    """Read and check the corpus, and draw this many disjoint samples from it."""
    needs_audio = any(front_end.component.hears_audio for front_end in plan.front_ends.values())
    aligner = workspace.aligner(request.registry)
    return draw(request.corpus, workspace.workers, sets=sets, needs_audio=needs_audio, aligner=aligner)


def set_up(
    request: Request, plan: Plan, sample: Sample, workspace: Workspace, *, rotate: bool = False
) -> Setup:
    """Deal the sample into folds, and refuse a plan that it cannot serve. `rotate` is that of `Design.of`."""
    scorable = plan.without_declared_objections()
    design = Design.of(
        sample.instances,
        sample.split,
        request.options.folds,
        sample.seed,
        sample.tested,
        rotate=rotate,
        speaker_is_label=sample.speaker_is_label,
    )
    detection = Detection(
        _keyword_labels(request.options.keywords, design.classes, sample),
        request.options.false_alarms or math.nan,
        decides=plan.by in DETECTION_ERRORS,
    )
    design = replace(design, folds_given=request.folds_given, detection=detection)
    workers = workspace.workers
    refuse_impossible_work(scorable, sample, design, threads=workers.count if workers.local else 1)
    return Setup(plan, sample, design)


def _keyword_labels(typed: Sequence[str], classes: list[str], sample: Sample) -> tuple[int, ...]:
    keywords = typed_labels(typed, classes)
    for name in keywords:
        if name in sample.unknown:
            raise InputError(f"'{name}' is in both --keywords and --unknown. A keyword must be trained.")
        if name not in classes:
            raise InputError(f"--keywords: the sample has no class '{name}'. {suggest(name, classes)}")
    return tuple(sorted({classes.index(name) for name in keywords}))
