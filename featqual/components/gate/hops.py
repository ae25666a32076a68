"""Finds the hop at which some numbers of frames last as long as their recordings."""

from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from featqual.components.arrays import Array
from featqual.components.gate.extents import most_overrun, most_shortfall

USUAL_WINDOW = 0.035
"""Seconds. The usual windows are no longer, so they leave no more than this without frames."""
ROUND_HOPS = ("0.005", "0.01", "0.0125", "1/75", "0.015", "0.02", "0.025", "0.04", "0.05", "0.08", "0.1")
HOPS_IN_SAMPLES = (
    *("0.008", "0.016", "0.032", "0.064"),
    *(f"{samples}/22050" for samples in (128, 160, 220, 256, 320, 512)),
    *(f"{samples}/24000" for samples in (256, 512)),
)


def fitted_hop(lengths: Array, seconds: Array) -> float | None:
    """The hop that explains every length, but for rounding and one loss at the edges; None if none does."""
    hops = [seconds.sum() / lengths.sum()]
    if np.ptp(lengths) > 2:
        hops.insert(0, np.polyfit(lengths, seconds, 1)[0])
    for hop in hops:
        losses = seconds - lengths * hop
        at_the_edges = -most_overrun(hop) <= losses.min() and losses.max() <= most_shortfall(hop)
        if hop > 0 and at_the_edges and np.ptp(losses) <= 1.5 * hop + 0.002:
            return float(hop)
    return None


def has_usual_edges(losses: Array, hop: Array | float) -> bool:
    """True if these seconds without frames are what a usual window or centring gives."""
    return bool(((losses >= -2.001 * hop) & (losses <= np.maximum(USUAL_WINDOW, 1.5 * hop))).all())


def usual_hop(lengths: Array, seconds: Array) -> str | None:
    """A hop in common use that gives just these lengths, as a user would type it."""
    return _best(ROUND_HOPS, lengths, seconds) or _best(HOPS_IN_SAMPLES, lengths, seconds)


def written_hop(hop: float, lengths: Array, seconds: Array) -> str:
    """The fitted `hop` as a user would type it: a usual one, or else with the fewest digits that serve."""
    if usual := usual_hop(lengths, seconds):
        return usual
    texts = [np.format_float_positional(hop, digits, fractional=False, trim="-") for digits in range(2, 8)]
    most_error = hop / (2 * lengths.max())  # half a frame over the longest recording
    return next((text for text in texts if abs(float(text) - hop) <= most_error), texts[-1])


def _best(texts: Iterable[str], lengths: Array, seconds: Array) -> str | None:
    """Of the hops that give these lengths to within one frame, the one that loses least at the edges."""
    mean_losses = {}
    for text in texts:
        hop = float(Fraction(text))
        losses = seconds - lengths * hop
        is_steady = np.ptp(losses) <= hop + 0.001
        # Over lengths that differ this much only the true hop is steady, whatever the window.
        is_pinned = np.ptp(lengths) > 50 and losses.max() <= most_shortfall(hop)
        if is_steady and (is_pinned or has_usual_edges(losses, hop)):
            mean_losses[text] = abs(losses.mean())
    return min(mean_losses, key=mean_losses.__getitem__, default=None)
