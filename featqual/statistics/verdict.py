"""The verdicts, each with its one sentence."""

import math
from collections.abc import Mapping, Sequence

from featqual.components.wording import listed
from featqual.scoring.design import GIVEN_SPLIT
from featqual.statistics.comparison import beats_chance, too_close
from featqual.statistics.intervals import mean_of
from featqual.statistics.values import Error, Estimate, Scored, Verdict, estimate_of

ALL_CONDITIONS = "all"
ERROR_NAMES = {"pair": "two-class", "multiclass": "multi-class"}


def system_name(features: str, normaliser: str) -> str:
    return features if normaliser == "none" else f"{features} with {normaliser}"


def verdicts(
    results: Sequence[Scored], deciding: Sequence[int], names: Sequence[str], error: Error, holds: str
) -> list[Verdict]:
    """One for each condition and, where there are several, a last one over their mean.

    `deciding` are the indices of the results to compare: one for each system in each condition.
    `names` are the systems', and `holds` is from `reach`.
    """
    by_condition: dict[str, dict[int, Estimate]] = {}
    by_system: dict[int, list[int]] = {}
    for index in deciding:
        by_condition.setdefault(results[index].condition, {})[index] = estimate_of(results[index], error)
        by_system.setdefault(results[index].system, []).append(index)
    contests = [(condition, "", estimates) for condition, estimates in by_condition.items()]
    if len(contests) > 1:
        means = {
            its[0]: mean_of([estimate_of(results[each], error) for each in its]) for its in by_system.values()
        }
        contests.append((ALL_CONDITIONS, " averaged over the conditions", means))

    first = results[deciding[0]]
    by = " or ".join(dict.fromkeys(results[index].measure for index in deciding))
    kind = f"{ERROR_NAMES[error]} error"
    measure = by if first.kind == "metric" else kind if " or " in by else f"{by} {kind}"
    found = []
    for condition, proviso, estimates in contests:
        named = {index: names[results[index].system] for index in estimates}
        ranking, best = rank(estimates, higher_is_better=first.higher_is_better)
        sentence = _sentence(estimates, named, best, measure + proviso, holds, first.higher_is_better)
        found.append(Verdict(by, error, ranking, best, sentence, condition))
    return found


def rank(estimates: Mapping[int, Estimate], *, higher_is_better: bool) -> tuple[list[int], list[int]]:
    """The keys from best to worst; and the leader with those too close to call, if there is a leader."""
    sign = -1 if higher_is_better else 1
    scored = [key for key, each in estimates.items() if not math.isnan(each.value)]
    scored.sort(key=lambda key: sign * estimates[key].value)
    ranking = scored + [key for key, each in estimates.items() if math.isnan(each.value)]
    ranked = [estimates[key] for key in scored]
    if not ranked or any(math.isnan(each.low) for each in ranked):
        return ranking, []
    if not beats_chance(ranked, higher_is_better=higher_is_better)[0]:
        return ranking, []
    return ranking, [scored[place] for place in too_close(ranked)]


def _sentence(
    estimates: Mapping[int, Estimate],
    names: Mapping[int, str],
    best: list[int],
    measure: str,
    holds: str,
    higher_is_better: bool,
) -> str:
    scored = {key: each for key, each in estimates.items() if not math.isnan(each.value)}
    if not scored:
        return f"No verdict: {measure} has no value on this sample."
    if lacking := [key for key, each in scored.items() if math.isnan(each.low)]:
        return f"No verdict: {names[lacking[0]]} has no interval, since it has too few instances."
    if not best:
        some = any(beats_chance(list(scored.values()), higher_is_better=higher_is_better))
        who = "The first front end does not clearly beat" if some else "No front end beats"
        return f"{who} chance on {measure}, so there is no leader; this holds {holds}."
    leader, *close = (names[key] for key in best)
    if len(scored) == 1:
        finding = "has no rival" if math.isnan(scored[best[0]].chance) else f"beats chance on {measure}"
        finding = f"{leader}, the only front end scored, {finding}"
    elif close:
        verb = "is" if len(close) == 1 else "are"
        finding = f"{leader} leads on {measure}, but {listed(close, 4)} {verb} too close to call"
    else:
        finding = f"{leader} is best on {measure}, clearly ahead of the other{'s' * (len(scored) > 2)}"
    return f"{finding}; this holds {holds}."


def reach(speakers: int, split: str, jackknife: str, *, synthetic: bool) -> str:
    """What a result holds for. `split` and `jackknife` are the design's."""
    voices = "synthetic voice" if synthetic else "speaker"
    if jackknife == "speakers":
        who = f"for {voices}s like these {speakers}"
    elif speakers:
        who = f"for these {speakers} {voices}s only" if speakers > 1 else f"for this one {voices} only"
    else:
        which = "these recordings only" if jackknife == "groups" else "recordings like these"
        who = f"for {which}, whose speakers are unknown"
    if split == GIVEN_SPLIT:
        return f"{who}, with this training side"
    own_voice = split == "instance" and speakers > 1
    return f"{who}, split by {split}" + " (so with their own voice as a reference)" * own_voice
