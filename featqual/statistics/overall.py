"""One system's and measure's results, averaged over the conditions."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from featqual.statistics.intervals import has_no_spread, mean_of
from featqual.statistics.values import Estimate, Result
from featqual.statistics.verdict import ALL_CONDITIONS


def mean_over_conditions(results: Sequence[Result]) -> Result:
    """The mean of results that differ only in their condition. It has no scores of single instances."""
    first = results[0]
    other_errors = {
        error: _mean([result.estimate_of(error) for result in results], is_share=True)
        for error in first.other_errors
    }
    confusions = [result.confusion for result in results if result.confusion is not None]
    curves = [result.curve for result in results if result.curve is not None]
    return replace(
        first,
        condition=ALL_CONDITIONS,
        components=first.components | {"condition": []},
        snr=math.nan,
        estimate=_mean([result.estimate for result in results], is_share=first.is_error),
        other_errors=other_errors,
        pairs=np.mean([result.pairs for result in results], axis=0),
        confusion=np.mean(confusions, axis=0) if confusions else None,
        left_out=max(result.left_out for result in results),
        curve=np.mean(curves, axis=0) if curves else None,
        costs=None,
        scores=None,
    )


def _mean(estimates: Sequence[Estimate], *, is_share: bool) -> Estimate:
    mean = mean_of(estimates)
    low, high = mean.low, mean.high
    if has_no_spread(mean):  # its parts have binomial intervals
        low, high = np.mean([[estimate.low, estimate.high] for estimate in estimates], axis=0)
    if is_share:
        low, high = np.clip([low, high], 0, 1)
    return replace(mean, low=float(low), high=float(high))
