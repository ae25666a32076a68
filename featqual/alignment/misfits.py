"""Which texts are not those of their audio, from each utterance's `gain` and `excess`."""

import numpy as np

from featqual.components.arrays import Array

LEAST_GAIN = 0.35
"""The median gain is 0.5 to 1 where the texts are right, and up to 0.25 where all are wrong."""
LOW_GAIN = 0.5
"""Of the median."""
HIGH_EXCESS = 3.0
"""In standard deviations."""
LONG = 60
"""The excess is steadier in a longer text, up to this many symbols. Then speakers' differences take over."""
DEVIATION_PER_MEDIAN = 1.48
"""A normal distribution's standard deviation over its median deviation."""


def texts_fit(gain: Array) -> bool:
    """Whether most of these utterances have their own text."""
    return bool(np.median(gain) > LEAST_GAIN)


def misfits(gain: Array, excess: Array, symbols: Array, is_reference: Array) -> Array:
    """A mask of the utterances whose text is hardly better than a wrong one, and unusually costly too.

    Either alone would also take in short or noisy ones. What is usual comes from those in `is_reference`.
    """
    is_low = gain < LOW_GAIN * np.median(gain[is_reference])
    usual = is_reference & ~is_low
    deviations = (excess - np.median(excess[usual])) * np.sqrt(np.minimum(symbols, LONG))
    spread = DEVIATION_PER_MEDIAN * np.median(np.abs(deviations[usual]))
    mask: Array = is_low & (deviations > HIGH_EXCESS * spread)
    return mask
