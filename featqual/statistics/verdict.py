"""The verdict, and its one sentence."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from featqual.components.wording import listed
from featqual.record.results import CorpusInfo, Estimate, Result, Verdict
from featqual.statistics.comparison import any_beats_chance, too_close


def system_name(features: str, normaliser: str) -> str:
    return features if normaliser == "none" else f"{features} with {normaliser}"


def decide(
    results: Sequence[Result], names: dict[int, str], error: Literal["pair", "multiclass"], corpus: CorpusInfo
) -> Verdict:
    """Compare the results at the indices in `names`, which are one measure of each system."""
    first = results[next(iter(names))]
    by = " or ".join(dict.fromkeys(results[index].measure for index in names))
    estimates: dict[int, Estimate] = {
        index: (error == "multiclass" and results[index].multiclass) or results[index].estimate
        for index in names
    }
    sign = -1 if first.higher_is_better else 1
    ranking = sorted(
        names, key=lambda index: (math.isnan(estimates[index].value), sign * estimates[index].value)
    )
    scored = [index for index in ranking if not math.isnan(estimates[index].value)]
    ranked = [estimates[index] for index in scored]
    speaker_units = corpus.units == "speakers"
    chance = first.chance
    if error == "multiclass" and first.confusion is not None:
        chance = 1 - 1 / max(int(np.count_nonzero(first.confusion.sum(axis=1))), 2)
    kind = {"pair": "two-class", "multiclass": "multi-class"}[error]
    measure = by if first.kind == "metric" else f"{kind} error" if " or " in by else f"{by} {kind} error"

    best: list[int] = []
    if not scored:
        sentence = f"No verdict: {by} has no value on this sample."
    elif lacking := [names[index] for index in scored if math.isnan(estimates[index].low)]:
        cause = (
            "too few instances"
            if speaker_units
            else "too few instances, or is trained on under five speakers"
        )
        sentence = f"No verdict: {lacking[0]} has no interval, since it has {cause}."
    elif not math.isnan(chance) and not any_beats_chance(
        ranked, chance, higher_is_better=first.higher_is_better, speaker_units=speaker_units
    ):
        sentence = (
            f"No front end beats chance on {measure}, so there is no leader; this holds {reach(corpus)}."
        )
    else:
        best = [scored[place] for place in too_close(ranked, speaker_units=speaker_units)]
        finding = _finding([names[index] for index in best], len(scored), measure, not math.isnan(chance))
        sentence = f"{finding}; this holds {reach(corpus)}."
    return Verdict(by, error, ranking, best, sentence)


def _finding(best: list[str], compared: int, measure: str, has_chance: bool) -> str:
    leader, *close = best
    if compared == 1:
        return f"{leader}, the only front end scored, " + (
            f"beats chance on {measure}" if has_chance else "has no rival"
        )
    if not close:
        return f"{leader} is best on {measure}, clearly ahead of the {'other' if compared == 2 else 'others'}"
    verb = "is" if len(close) == 1 else "are"
    return f"{leader} leads on {measure}, but {listed(close, 4)} {verb} too close to call"


def reach(corpus: CorpusInfo) -> str:
    """What a result holds for."""
    count, voices = len(corpus.speakers), "synthetic voice" if corpus.synthetic else "speaker"
    if corpus.units == "speakers":
        who = f"for {voices}s like these {count}"
    elif count:
        who = f"for these {count} {voices}s only" if count > 1 else f"for this one {voices} only"
    else:
        who = "for these recordings only, whose speakers are unknown"
    if corpus.split == "speaker":
        return f"{who}, split by speaker"
    return f"{who}, split by instance" + (" (so with their own voice as a reference)" if count > 1 else "")
