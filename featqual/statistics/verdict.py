"""The verdicts, each with its one sentence."""

import math
from collections.abc import Mapping, Sequence

from featqual.components.measures import ErrorKind
from featqual.components.wording import listed
from featqual.scoring.design import GIVEN_SPLIT
from featqual.statistics.comparison import beats_chance, too_close
from featqual.statistics.intervals import mean_of
from featqual.statistics.values import Estimate, Result, Verdict

ALL_CONDITIONS = "all"
ERROR_NAMES = {"pair": "two-class", "multiclass": "multi-class"}


def system_name(features: str, normaliser: str) -> str:
    return features if normaliser == "none" else f"{features} with {normaliser}"


def verdicts(
    results: Sequence[Result],
    deciding: Sequence[int],
    names: Sequence[str],
    error: ErrorKind,
    holds: str,
    over_speakers: Mapping[int, Estimate] | None = None,
) -> list[Verdict]:
    """One for each condition and, where there are several, a last one over their mean.

    `deciding` are the indices of the results to compare: one for each system in each condition.
    `names` are the systems', and `holds` is from `reach`. With two to four speakers, `over_speakers` has
    each of those results' estimate for speakers like these.
    """
    by_condition: dict[str, list[int]] = {}
    by_system: dict[int, list[int]] = {}
    for index in deciding:
        by_condition.setdefault(results[index].condition, []).append(index)
        by_system.setdefault(results[index].system, []).append(index)
    # A contest's rows are lists of results, which are averaged.
    contests = [(condition, "", [[index] for index in its]) for condition, its in by_condition.items()]
    if len(contests) > 1:
        contests.append((ALL_CONDITIONS, " averaged over the conditions", list(by_system.values())))

    first, own = results[deciding[0]], {index: results[index].estimate_of(error) for index in deciding}
    by = " or ".join(dict.fromkeys(results[index].measure for index in deciding))
    kind = f"{ERROR_NAMES[error]} error"
    measure = by if first.kind == "metric" else kind if " or " in by else f"{by} {kind}"
    found, higher = [], first.higher_is_better
    for condition, proviso, rows in contests:
        estimates = _means(own, rows)
        named = {index: names[results[index].system] for index in estimates}
        ranking, best = rank(estimates, higher_is_better=higher)
        count = len([estimate for estimate in estimates.values() if not math.isnan(estimate.value)])
        if over_speakers and best and count > 1:
            best_here, best = best, rank(estimates, _means(over_speakers, rows), higher_is_better=higher)[1]
            here, beyond = ([named[index] for index in its] for its in (best_here, best))
            sentence = _few_speakers_sentence(here, beyond, count, measure + proviso, holds)
        else:
            sentence = _sentence(estimates, named, best, measure + proviso, holds, higher)
        found.append(Verdict(by, error, ranking, best, sentence, condition))
    return found


def rank(
    estimates: Mapping[int, Estimate],
    over_speakers: Mapping[int, Estimate] | None = None,
    *,
    higher_is_better: bool,
) -> tuple[list[int], list[int]]:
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
    close = too_close(ranked, [over_speakers[key] for key in scored] if over_speakers else None)
    return ranking, [scored[place] for place in close]


def _means(estimates: Mapping[int, Estimate], rows: Sequence[list[int]]) -> dict[int, Estimate]:
    """Each row's mean, under the index of its first result."""
    return {
        row[0]: mean_of([estimates[index] for index in row]) if len(row) > 1 else estimates[row[0]]
        for row in rows
    }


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
        finding = f"{leader} leads on {measure}, but {_undecided(close)}"
    else:
        finding = f"{leader} is best on {measure}, clearly ahead of {_others(len(scored))}"
    return f"{finding}; this holds {holds}."


def _few_speakers_sentence(here: list[str], beyond: list[str], count: int, measure: str, holds: str) -> str:
    """`here` are the best of `count` systems on these speakers, and `beyond` for speakers like them."""
    leader, *close = here
    if close:
        finding = f"{leader} leads on {measure}, but {_undecided(close)}"
    else:
        finding = f"{leader} is ahead of {_others(count)} on {measure}"
    if beyond != here:
        further = _undecided(beyond[1:])
    else:
        further = "the same holds" if close else "it is clearly ahead as well"
    return f"{holds[0].upper()}{holds[1:]}, {finding}; for speakers like them, {further}."


def _undecided(names: list[str]) -> str:
    return f"{listed(names, 4)} {'is' if len(names) == 1 else 'are'} too close to call"


def _others(count: int) -> str:
    return "the others" if count > 2 else "the other"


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
