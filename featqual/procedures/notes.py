"""The cautions and notes of a run that come from its folds, its front ends and its frames."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations

import numpy as np

from featqual.components.arrays import Array
from featqual.components.wording import listed
from featqual.procedures.plan import Cell, Plan
from featqual.procedures.profile import Profile
from featqual.scoring import coverage
from featqual.scoring.design import ITEM_GROUPS, Design
from featqual.statistics.values import Result, Verdict

DOMINANT_SHARE = 0.9
"""A dimension with more of the variance than this gets a note."""
SAME_RATE_FACTOR = 1.15
"""Windows of different lengths can change the number of frames by up to this factor."""
MIXING_SHARE = 0.999
"""Features are a linear mixing of others if those explain more than this share of them."""
MOST_COMPARED = 10
"""Of the rows that tie, so many are searched for linear mixings."""


def design_cautions(cells: Sequence[Cell], design: Design) -> list[str]:
    """Cautions on what the folds leave a classifier without."""
    if any(cell.measure.scored.classifies for cell in cells):
        return [*coverage.cautions(design), *coverage.detection_cautions(design)]
    return []


def front_end_cautions(plan: Plan, rate: int) -> list[str]:
    """What the feature systems themselves warn of at this sample rate, once each."""
    systems = [part.system for named in plan.front_ends.values() for part in named.component.parts]
    cautions = [system.caution(rate) for system in systems]
    return list(dict.fromkeys(caution for caution in cautions if caution))


def front_end_notes(plan: Plan, rate: int) -> list[str]:
    """What the feature systems themselves note at this sample rate, once each."""
    systems = [part.system for named in plan.front_ends.values() for part in named.component.parts]
    notes = [system.note(rate) for system in systems]
    return list(dict.fromkeys(note for note in notes if note))


def gap_notes(cells: Sequence[Cell], results: Sequence[Result], design: Design) -> Iterator[str]:
    """Notes on what could not be computed in the usual way."""
    without_value = [result.measure for result in results if math.isnan(result.estimate.value)]
    if without_value:
        measures = listed(dict.fromkeys(without_value))
        yield f"No value for {measures} in some rows: the sample or folds give nothing to compare."
    if any(math.isnan(result.estimate.low) and not math.isnan(result.estimate.value) for result in results):
        yield "Some results have no interval, since they have too few instances."
    detection = design.detection
    if (detection.keywords or design.is_unknown.any()) and not detection.decides:
        yield "--keywords and --unknown change only detection, on which this verdict does not rest."
    most_folds = {cell.measure.label: cell.measure.scored.most_folds for cell in cells}
    for label, most in most_folds.items():
        if design.folds_for(most) < design.fold_count:
            yield (
                f"To save time, {label} was trained for {most} folds. "
                f"--folds {design.fold_count} gives it all of the run's."
            )
    if any(cell.is_trained for cell in cells) and design.items_recur:
        yield (
            f"Items recur across folds, so training was repeated on {ITEM_GROUPS} groups, "
            "each without the items that it tests."
        )


def frame_notes(
    cells: Sequence[Cell], profiles: Mapping[str, Profile], verdicts: Sequence[Verdict]
) -> Iterator[str]:
    """Notes on what the frames' scale, rate, kind and likeness mean for the verdict.

    `cells` are in the order of the results, and `profiles` go by the features' labels.
    """
    judge = verdicts[0].by
    units = [features for features, profile in profiles.items() if profile.discrete]
    # Scale matters only to real values, and only to measures that say so.
    scaled = [cell for cell in cells if cell.measure.scored.depends_on_scale and cell.features not in units]
    if len(profiles) > 1 and any(cell.is_deciding for cell in scaled):
        yield (
            f"The verdict rests on {judge}, which depends on the scale of each dimension, as a trained "
            "recogniser does not: a lifter alone can change the order."
        )
    # A normaliser, where there is one, is what meets the frames at their own rate.
    first_to_read = [cell.normaliser.component or cell.measure.scored for cell in cells if cell.is_deciding]
    if not all(component.fair_to_frame_rates for component in first_to_read):
        yield from _frame_rate_note(judge, profiles)
    yield from _mixing_note(cells, profiles, verdicts)
    if units:
        yield f"The frames of {listed(units, 4)} are discrete units, scored as categories."
    for features in dict.fromkeys(cell.features for cell in scaled):
        yield from _dominant_dimension_note(features, profiles[features].variances)


def _frame_rate_note(judge: str, profiles: Mapping[str, Profile]) -> Iterator[str]:
    frame_counts = {features: profile.longest for features, profile in profiles.items()}
    slow = min(frame_counts, key=lambda features: frame_counts[features])
    fast = max(frame_counts, key=lambda features: frame_counts[features])
    if frame_counts[fast] > SAME_RATE_FACTOR * frame_counts[slow] + 1:
        factor = frame_counts[fast] / frame_counts[slow]
        yield (
            f"Frame rates differ: {fast} has about {factor:.1f} times as many frames as {slow}. "
            f"The verdict rests on {judge}, which makes no allowance for the frame rate, so part of "
            "a gap may come from that alone."
        )


def _mixing_note(
    cells: Sequence[Cell], profiles: Mapping[str, Profile], verdicts: Sequence[Verdict]
) -> Iterator[str]:
    """A note on the first pair of linear mixings that is found among any verdict's best rows."""

    @cache
    def basis_of(features: str) -> Array:
        return _orthonormal_basis(profiles[features].probes)

    for verdict in verdicts:
        tied = [cells[index] for index in verdict.best]
        if not tied or not tied[0].measure.scored.for_mixings:
            continue
        judge = tied[0].measure
        labels = list(dict.fromkeys(cell.features for cell in tied))
        for first, second in combinations(labels[:MOST_COMPARED], 2):
            if not _can_compare(profiles[first], profiles[second]):
                continue
            if _is_linear_mixing(basis_of(first), basis_of(second)):
                yield (
                    f"Of {first} and {second}, one is a linear mixing of the other, and {judge.label} "
                    "cannot tell such front ends apart. "
                    f"Settle it with --classifier {judge.scored.for_mixings}."
                )
                return


def _can_compare(first: Profile, second: Profile) -> bool:
    # With few frames for their width, anything is a mixing of anything.
    enough = all(len(probes) > 4 * probes.shape[1] for probes in (first.probes, second.probes))
    if not enough or first.longest != second.longest:
        return False
    # Deltas or a join only add dimensions to the same frames, which the judge does see.
    narrow, wide = sorted((first.probes, second.probes), key=lambda probes: probes.shape[1])
    return narrow.shape == wide.shape or not np.array_equal(narrow, wide[: len(narrow), : narrow.shape[1]])


def _is_linear_mixing(first: Array, second: Array) -> bool:
    """True if the narrower of two orthonormal bases is a linear function of the other."""
    overlap = first.T @ second
    return bool(np.sum(overlap**2) > MIXING_SHARE * min(overlap.shape))


def _orthonormal_basis(frames: Array) -> Array:
    """(n, p) -> (n, rank): columns that span what varies in these frames."""
    varying = frames[:, np.ptp(frames, axis=0) > 0].astype(np.float64)
    standardised = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    axes, singular_values, _ = np.linalg.svd(standardised, full_matrices=False)
    return np.asarray(axes[:, singular_values > 1e-5 * singular_values.max(initial=0)])


def _dominant_dimension_note(features: str, variances: Array) -> Iterator[str]:
    if len(variances) > 1 and variances.max() > DOMINANT_SHARE * variances.sum():
        yield (
            f"{features}: dimension {variances.argmax() + 1} of {len(variances)} holds "
            f"{100 * variances.max() / variances.sum():.0f} % of the variance, "
            "so distances rest on it almost alone; cmvn=corpus evens the scales."
        )
