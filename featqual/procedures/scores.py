"""Stage 3, scores: every measure on the frames, from the cache where it has them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from featqual.cache.keys import Key, combine
from featqual.components.arrays import SequenceSource
from featqual.execution.workers import Workers
from featqual.procedures.frames import FrameSet, FrameSource, frame_sets_of
from featqual.procedures.plan import Cell
from featqual.procedures.profile import Profile
from featqual.procedures.setup import Setup
from featqual.procedures.workspace import CacheLookup, Workspace
from featqual.scoring.design import Design
from featqual.scoring.evaluation import Evaluation
from featqual.scoring.outcome import Outcome
from featqual.scoring.scorer import Reordered


@dataclass(frozen=True)
class Scores:
    """All that the later stages need of the frames."""

    cells: list[Cell]
    outcomes: list[Outcome]
    """One for each cell."""
    outcomes_by_speaker: dict[int, Outcome]
    """With two to four speakers: by cell, the verdict's metric with each speaker dropped in turn."""
    profiles: dict[str, Profile]
    """By the features' label."""
    objections: list[str]
    """Notes on the measures that were left out, since they cannot take some system's frames."""


def score_frames(
    frames: FrameSource, profiles: dict[str, Profile], setup: Setup, workspace: Workspace
) -> Scores:
    """Score each system with every one of its measures that can take its frames."""
    discrete = {features: profile.discrete for features, profile in profiles.items()}
    plan, objections = setup.plan.without_objections(discrete)
    cells = plan.cells()
    outcomes = score_cells(cells, frames, setup.design, workspace)
    by_speaker = {}
    if setup.compares_few_speakers:
        by_speaker = _score_by_speaker(cells, outcomes, frames, setup.design, workspace)
    return Scores(cells, outcomes, by_speaker, profiles, objections)


def score_cells(
    cells: Sequence[Cell], frames: FrameSource, design: Design, workspace: Workspace
) -> list[Outcome]:
    """Each cell's outcome. Only those that the cache lacks are computed, and only their frames loaded."""
    stored = CacheLookup(workspace.cache, _cache_keys(cells, frames, design, workspace))
    missing = sorted(stored.missing, key=lambda cell: cell.system_number)
    frames.load(frame_set for cell in missing for frame_set in frame_sets_of(cell))
    with workspace.workers.display.bar("Scoring", len({cell.system_number for cell in missing})) as advance:
        for _, cells_of_system in groupby(missing, key=lambda cell: cell.system_number):
            for batch in _batches(list(cells_of_system), frames, design):
                for cell, outcome in _score_batch(batch, frames, design, workspace.workers):
                    stored.put(cell, outcome.to_arrays())
            advance(1)
    return [Outcome.from_arrays(stored[cell]) for cell in cells]


def design_key(design: Design) -> Key:
    """The cache key of what a design adds to its instances: the folds, the jackknife groups and the task."""
    task = str([design.seed, design.speaker_is_label, design.detection])
    return combine(task, design.codes.fold, design.codes.group)


def _cache_keys(
    cells: Sequence[Cell], frames: FrameSource, design: Design, workspace: Workspace
) -> dict[Cell, Key]:
    folds_key = design_key(design)
    keys = {}
    for cell in cells:
        tests, references = frame_sets_of(cell)
        measure = cell.measure.scored
        keys[cell] = combine(
            "outcome",
            frames.key(tests),
            frames.key(references),
            folds_key,
            str(design.folds_for(measure.most_folds)),
            workspace.keys.of(cell.normaliser.component),
            workspace.keys.of(measure),
        )
    return keys


def _batches(cells: Sequence[Cell], frames: FrameSource, design: Design) -> list[list[Cell]]:
    """One system's cells, grouped by the references, normaliser and folds that they can share."""
    batches = defaultdict[object, list[Cell]](list)
    for cell in cells:
        measure = cell.measure.scored
        references = (id(cell.training_condition), measure.covers, _needs_frames_by_fold(cell, frames))
        tests_unknown = measure.classifies and design.is_unknown.any()
        batches[references, cell.normaliser.label, measure.most_folds, tests_unknown].append(cell)
    return list(batches.values())


def _needs_frames_by_fold(cell: Cell, frames: FrameSource) -> bool:
    """A classifier must not be tested on features that were learnt from its test side."""
    return cell.measure.scored.classifies and frames.is_fitted(cell.features)


def _score_batch(
    batch: Sequence[Cell], frames: FrameSource, design: Design, workers: Workers
) -> Iterator[tuple[Cell, Outcome]]:
    """Scores the measures of each condition together. A normaliser is trained once for all conditions."""
    first = batch[0]
    _, reference_set = frame_sets_of(first)
    table, references = frames.get(reference_set)
    if reference_set.cover != "sample":
        design = design.for_instances(table)
    design = design.with_most_folds(first.measure.scored.most_folds)
    known = None
    if design.is_unknown.any() and not first.measure.scored.classifies:  # a metric compares the classes alone
        known, design = np.flatnonzero(~design.is_unknown), design.without_unknown
    by_fold = _needs_frames_by_fold(first, frames)

    def sources(frame_set: FrameSet, whole: SequenceSource | None = None) -> list[SequenceSource]:
        if by_fold:
            return frames.get_by_fold(frame_set, design.codes.fold)
        source = frames.get(frame_set)[1] if whole is None else whole
        return [source if known is None else Reordered(source, known)]

    references_by_fold = sources(reference_set, references)
    evaluation = Evaluation(first.normaliser.component, design, workers)

    for _, cells_of_condition in groupby(batch, key=lambda cell: cell.condition.label):
        cells = list(cells_of_condition)
        test_set, _ = frame_sets_of(cells[0])
        is_same = test_set.condition is reference_set.condition
        tests_by_fold = references_by_fold if is_same else sources(test_set)
        measures = [cell.measure.scored for cell in cells]
        outcomes = evaluation.outcomes_by_fold(measures, tests_by_fold, references_by_fold)
        yield from zip(cells, outcomes, strict=True)


def _score_by_speaker(
    cells: Sequence[Cell],
    outcomes: Sequence[Outcome],
    frames: FrameSource,
    design: Design,
    workspace: Workspace,
) -> dict[int, Outcome]:
    """A metric has no value for each instance, so it is scored again with the speakers as the groups."""
    indices = [
        index for index, cell in enumerate(cells) if cell.is_deciding and not cell.measure.scored.classifies
    ]
    if not indices:
        return {}
    if design.tested_speakers == 2:
        # With one speaker dropped only one is left, so the spread between speakers is unknown.
        unknown = np.full(2, np.nan)
        return {index: replace(outcomes[index], full=unknown, tested=unknown) for index in indices}
    rescored = score_cells([cells[index] for index in indices], frames, design.by_speaker(), workspace)
    return dict(zip(indices, rescored, strict=True))
