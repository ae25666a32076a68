"""Notes on what the frames themselves mean for the verdict: their scale, rate, kind and likeness."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations

import numpy as np

from featqual.components.arrays import Array
from featqual.components.wording import listed
from featqual.procedures.computation import Cell, Profile
from featqual.statistics.values import Verdict

DOMINANT_SHARE = 0.9
SAME_RATE = 1.15
"""Windows of different lengths can change the number of frames by up to this factor."""
MIXING_EXPLAINS = 0.999
MOST_COMPARED = 10
"""Of the rows that tie, so many are searched for linear mixings."""


def frame_notes(
    cells: Sequence[Cell], profiles: Mapping[str, Profile], verdicts: Sequence[Verdict]
) -> Iterator[str]:
    """`cells` are in the order of the results, and `profiles` go by the front ends' labels."""
    by, deciding = verdicts[0].by, [cells[index] for index in verdicts[0].ranking]
    units = [label for label, profile in profiles.items() if profile["discrete"]]
    # Scale matters only to real values, and only to measures that say so.
    scaled = [cell for cell in cells if cell.measure.scored.depends_on_scale and cell.features not in units]
    if len(profiles) > 1 and any(cell.measure is cell.system.deciding for cell in scaled):
        yield (
            f"The verdict rests on {by}, which depends on the scale of each dimension, as a trained "
            "recogniser does not: a lifter alone can change the order."
        )
    if not all((cell.normaliser.component or cell.measure.scored).fair_to_frame_rates for cell in deciding):
        yield from _different_rates(by, profiles)
    if note := _tied_mixings(cells, profiles, verdicts):
        yield note
    if units:
        yield f"The frames of {listed(units, 4)} are discrete units, scored as categories."
    for label in dict.fromkeys(cell.features for cell in scaled):
        yield from _dominance(label, profiles[label]["variances"])


def _different_rates(by: str, profiles: Mapping[str, Profile]) -> Iterator[str]:
    longest = {label: int(profile["longest"]) for label, profile in profiles.items()}
    slow, fast = min(longest, key=longest.__getitem__), max(longest, key=longest.__getitem__)
    if longest[fast] > SAME_RATE * longest[slow] + 1:
        yield (
            f"Frame rates differ: {fast} has about {longest[fast] / longest[slow]:.1f} times as many frames "
            f"as {slow}. The verdict rests on {by}, which makes no allowance for the frame rate, so part of "
            "a gap may come from that alone."
        )


def _tied_mixings(
    cells: Sequence[Cell], profiles: Mapping[str, Profile], verdicts: Sequence[Verdict]
) -> str | None:
    """A note on the first pair that is found among any verdict's best rows."""
    basis_of = cache(lambda label: _basis(profiles[label]["spans"]))
    for verdict in verdicts:
        tied = [cells[index] for index in verdict.best]
        if not tied or not (next_step := tied[0].measure.scored.for_mixings):
            continue
        judge, labels = tied[0].measure.label, list(dict.fromkeys(cell.features for cell in tied))
        for first, second in combinations(labels[:MOST_COMPARED], 2):
            if _comparable(profiles[first], profiles[second]) and _mixings(basis_of(first), basis_of(second)):
                return (
                    f"Of {first} and {second}, one is a linear mixing of the other, and {judge} "
                    f"cannot tell such front ends apart. Settle it with --classifier {next_step}."
                )
    return None


def _comparable(first: Profile, second: Profile) -> bool:
    # With few spans for their width, anything is a mixing of anything.
    enough = all(len(spans) > 4 * spans.shape[1] for spans in (first["spans"], second["spans"]))
    return enough and bool(first["longest"] == second["longest"])


def _mixings(first: Array, second: Array) -> bool:
    """True if the narrower of two bases is a linear function of the other."""
    overlap = first.T @ second
    return bool(np.sum(overlap**2) > MIXING_EXPLAINS * min(overlap.shape))


def _basis(spans: Array) -> Array:
    """Orthonormal columns that span what varies in these."""
    varying = spans[:, np.ptp(spans, axis=0) > 0].astype(np.float64)
    standard = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    axes, spreads, _ = np.linalg.svd(standard, full_matrices=False)
    return np.asarray(axes[:, spreads > 1e-5 * spreads.max(initial=0)])


def _dominance(label: str, variances: Array) -> Iterator[str]:
    if len(variances) > 1 and variances.max() > DOMINANT_SHARE * variances.sum():
        yield (
            f"{label}: dimension {variances.argmax() + 1} of {len(variances)} holds "
            f"{100 * variances.max() / variances.sum():.0f} % of the variance, "
            "so distances rest on it almost alone; cmvn=corpus evens the scales."
        )
