"""The verdicts, each with its one sentence."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from featqual.components.measures import ErrorKind
from featqual.components.wording import listed
from featqual.scoring.design import GIVEN_SPLIT, Design
from featqual.statistics.comparison import beats_chance, too_close
from featqual.statistics.intervals import mean_of
from featqual.statistics.values import Estimate, Result, Verdict

ALL_CONDITIONS = "all"
"""The condition of the verdict over the mean of all conditions."""


def system_name(features: str, normaliser: str) -> str:
    """What sentences call a system, from the labels of its features and its normaliser."""
    return features if normaliser == "none" else f"{features} with {normaliser}"


def decide_verdicts(
    results: Sequence[Result],
    deciding: Sequence[int],
    names: Sequence[str],
    error: ErrorKind,
    scope: str,
    over_speakers: Mapping[int, Estimate] | None = None,
) -> list[Verdict]:
    """One verdict for each condition and, where there are several, a last one over their mean.

    Args:
        results: All of the run's.
        deciding: The indices of the results to compare: one for each system in each condition.
        names: The systems' names.
        error: The error to compare, where the results are a classifier's.
        scope: What the results hold for, from `describe_scope`.
        over_speakers: With two to four speakers, each deciding result's estimate for speakers like these.
    """
    first = results[deciding[0]]
    higher_is_better = first.higher_is_better
    measures = list(dict.fromkeys(results[index].measure for index in deciding))
    by = " or ".join(measures)
    if first.kind == "metric":
        quantity = by
    elif len(measures) > 1:
        quantity = first.error_name(error)
    else:
        quantity = f"{by} {first.error_name(error)}"
    estimates = {index: results[index].estimate_of(error) for index in deciding}
    name_of = {index: names[results[index].system] for index in deciding}

    def decide(condition: str, rows: list[list[int]], quantity: str) -> Verdict:
        """Each row lists the results that are averaged for one system."""
        means = _row_means(estimates, rows)
        ranking, best = rank(means, higher_is_better=higher_is_better)
        scored = {index: mean for index, mean in means.items() if not math.isnan(mean.value)}
        if not best:
            sentence = _no_leader_sentence(scored, name_of, quantity, scope, higher_is_better)
        elif over_speakers and len(scored) > 1:
            best_here = [name_of[index] for index in best]
            _, best = rank(means, _row_means(over_speakers, rows), higher_is_better=higher_is_better)
            best_beyond = [name_of[index] for index in best]
            sentence = _few_speakers_sentence(best_here, best_beyond, len(scored), quantity, scope)
        else:
            has_chance = not math.isnan(scored[best[0]].chance)
            best_names = [name_of[index] for index in best]
            sentence = _leader_sentence(best_names, len(scored), quantity, scope, has_chance)
        return Verdict(by, error, ranking, best, sentence, condition)

    by_condition = defaultdict[str, list[int]](list)
    by_system = defaultdict[int, list[int]](list)
    for index in deciding:
        by_condition[results[index].condition].append(index)
        by_system[results[index].system].append(index)
    verdicts = [
        decide(condition, [[index] for index in indices], quantity)
        for condition, indices in by_condition.items()
    ]
    if len(verdicts) > 1:
        rows = list(by_system.values())
        verdicts.append(decide(ALL_CONDITIONS, rows, f"{quantity} averaged over the conditions"))
    return verdicts


def rank(
    estimates: Mapping[int, Estimate],
    over_speakers: Mapping[int, Estimate] | None = None,
    *,
    higher_is_better: bool,
) -> tuple[list[int], list[int]]:
    """The keys from best to worst, with undefined values last; and the leader with those too close to call.

    The second list is empty if a value has no interval, or the first does not clearly beat chance.
    """
    scored = [key for key, estimate in estimates.items() if not math.isnan(estimate.value)]
    unscored = [key for key, estimate in estimates.items() if math.isnan(estimate.value)]
    scored.sort(key=lambda key: estimates[key].value, reverse=higher_is_better)
    ranking = scored + unscored
    ranked = [estimates[key] for key in scored]
    if not ranked or any(math.isnan(estimate.low) for estimate in ranked):
        return ranking, []
    if not beats_chance(ranked, higher_is_better=higher_is_better)[0]:
        return ranking, []
    close = too_close(ranked, [over_speakers[key] for key in scored] if over_speakers else None)
    return ranking, [scored[place] for place in close]


def describe_scope(design: Design, *, synthetic: bool) -> str:
    """What a result holds for, as in "for speakers like these 6, split by speaker"."""
    speakers, split, jackknife = design.tested_speakers, design.split, design.jackknife
    voice = "synthetic voice" if synthetic else "speaker"
    if design.speaker_is_label:
        who = f"for telling these {len(design.classes)} {voice}s apart"
    elif jackknife == "speakers":
        who = f"for {voice}s like these {speakers}"
    elif speakers > 1:
        who = f"for these {speakers} {voice}s only"
    elif speakers == 1:
        who = f"for this one {voice} only"
    elif jackknife == "groups":
        who = "for these recordings only, whose speakers are unknown"
    else:
        who = "for recordings like these, whose speakers are unknown"
    if split == GIVEN_SPLIT:
        return f"{who}, with this training side"
    if split == "instance" and speakers > 1:
        return f"{who}, split by instance (so with their own voice as a reference)"
    return f"{who}, split by {split}"


def _row_means(estimates: Mapping[int, Estimate], rows: Sequence[list[int]]) -> dict[int, Estimate]:
    """Each row's mean, under the index of its first result."""
    return {
        row[0]: mean_of([estimates[index] for index in row]) if len(row) > 1 else estimates[row[0]]
        for row in rows
    }


def _no_leader_sentence(
    scored: Mapping[int, Estimate],
    names: Mapping[int, str],
    quantity: str,
    scope: str,
    higher_is_better: bool,
) -> str:
    if not scored:
        return f"No verdict: {quantity} has no value on this sample."
    for index, estimate in scored.items():
        if math.isnan(estimate.low):
            return f"No verdict: {names[index]} has no interval, since it has too few instances."
    if any(beats_chance(list(scored.values()), higher_is_better=higher_is_better)):
        finding = "The first front end does not clearly beat chance"
    else:
        finding = "No front end beats chance"
    return f"{finding} on {quantity}, so there is no leader; this holds {scope}."


def _leader_sentence(best: list[str], count: int, quantity: str, scope: str, has_chance: bool) -> str:
    """`best` are the leader of `count` systems and those too close to call."""
    leader, *close = best
    if count == 1 and has_chance:
        finding = f"{leader}, the only front end scored, beats chance on {quantity}"
    elif count == 1:
        finding = f"{leader}, the only front end scored, has no rival"
    elif close:
        finding = f"{leader} leads on {quantity}, but {_too_close_to_call(close)}"
    else:
        finding = f"{leader} is best on {quantity}, clearly ahead of {_the_others(count)}"
    return f"{finding}; this holds {scope}."


def _few_speakers_sentence(here: list[str], beyond: list[str], count: int, quantity: str, scope: str) -> str:
    """`here` are the best of `count` systems on these speakers, and `beyond` for speakers like them."""
    leader, *close = here
    if close:
        finding = f"{leader} leads on {quantity}, but {_too_close_to_call(close)}"
    else:
        finding = f"{leader} is ahead of {_the_others(count)} on {quantity}"
    if beyond != here:
        further = _too_close_to_call(beyond[1:])
    elif close:
        further = "the same holds"
    else:
        further = "it is clearly ahead as well"
    return f"{scope[0].upper()}{scope[1:]}, {finding}; for speakers like them, {further}."


def _too_close_to_call(names: list[str]) -> str:
    return f"{listed(names, 4)} {'is' if len(names) == 1 else 'are'} too close to call"


def _the_others(count: int) -> str:
    return "the others" if count > 2 else "the other"
