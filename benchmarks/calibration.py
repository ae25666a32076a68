"""How often the verdict calls a difference that is not there, and how often it finds one that is."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

import featqual
from benchmarks.pairs import speech
from benchmarks.simulation import CLASSES, Population, called_worse, design_of, estimates
from featqual.execution.pool import Pool, threads
from featqual.record.results import Estimate
from featqual.statistics.comparison import any_beats_chance

TRIALS = 200
ERROR, SPREAD = 0.07, 0.045
GAPS = {2: 0.05, 6: 0.14, 30: 0.04}
REAL = {2: "arctic", 6: "arabic-digits", 30: "an4"}


def share(happened: Callable[[int], object]) -> str:
    return f"{100 * np.mean([bool(happened(seed)) for seed in range(TRIALS)]):.1f} %"


def correlation(first: Estimate, second: Estimate) -> float:
    """Of two systems' errors, over speakers."""
    return float(np.corrcoef(first.test_replicates, second.test_replicates)[0, 1])


def simulated(speakers: int, shared: float, pool: Pool) -> list[str]:
    # Two speakers are each other's only references, so their errors cannot spread: their effects are six's.
    population = Population(max(speakers, 6), shared=shared).tuned(ERROR, SPREAD, pool)
    population = replace(population, speakers=speakers).tuned(ERROR, None, pool)
    worse = population.tuned(ERROR + GAPS[speakers], None, pool)
    (error, spread), (worse_error, _) = population.measured(pool), worse.measured(pool)
    factor = worse.scale / population.scale
    equal = [population.trial([1, 1], seed, pool) for seed in range(TRIALS)]
    return [
        f"{speakers}",
        f"{100 * error:.1f} ± {100 * spread:.1f}",
        f"{np.median([correlation(*systems) for systems, _ in equal]):.2f}" if speakers > 2 else "",
        share(lambda seed: called_worse(*equal[seed])),
        share(lambda seed: called_worse(*population.trial([1] * 20, seed, pool))),
        f"{100 * (worse_error - error):.1f}",
        share(lambda seed: called_worse(*population.trial([1, factor], seed, pool)) == {1}),
    ]


def real_correlations(corpus: str) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        results = featqual.run(corpus, metrics=[], out=Path(scratch, "out.h5")).results
    return [corpus, *(f"{correlation(a.estimate, b.estimate):.2f}" for a, b in combinations(results, 2))]


def false_leaders(speakers: int, pool: Pool) -> str:
    """How often one of 20 front ends that hear only noise is said to beat chance."""
    deaf = replace(Population(speakers), separation=0.0, per_class=300 // CLASSES)

    def beats(seed: int) -> bool:
        systems, design = deaf.trial([1] * 20, seed, pool)
        return any_beats_chance(
            systems, 0.5, higher_is_better=False, speaker_units=design.units == "speakers"
        )

    return share(beats)


def on_real_speakers(count: int, pool: Pool) -> Iterator[str]:
    """Two front ends that are MFCC plus their own draw of the same disturbance, so neither is better.

    Each adds frame noise. From five speakers on, each also gives every speaker a channel and a noise level.
    """
    sequences, labels, speakers = speech(REAL[count], top=10, per_class=100 if count == 2 else "all")
    deviation = np.vstack(sequences).std(axis=0)
    measures = [featqual.create("classifier", "dtw"), featqual.create("metric", "q3")]
    calls = np.zeros(2)
    for seed in range(TRIALS):
        random = np.random.default_rng(seed)
        chosen = np.flatnonzero(np.isin(speakers, random.permutation(speakers.max() + 1)[:count]))
        design, systems = design_of(labels[chosen], speakers[chosen], seed), []
        for _ in range(2):
            effects = 0.3 * random.standard_normal((speakers.max() + 1, len(deviation) + 1)) * (count >= 5)
            heard = [
                sequences[index]
                + deviation
                * (own[1:] + 0.3 * np.exp(own[0]) * random.standard_normal(sequences[index].shape))
                for index, own in zip(chosen, effects[speakers[chosen]], strict=True)
            ]
            systems.append(estimates(measures, heard, design, pool))
        calls += [bool(called_worse(list(pair), design)) for pair in zip(*systems, strict=True)]
    yield from (f"{100 * each / TRIALS:.1f} %" for each in calls)


def table(*rows: list[str]) -> None:
    print(
        *(f"| {' | '.join(row)} |" for row in (rows[0], ["--:"] * len(rows[0]), *rows[1:])),
        "",
        sep="\n",
        flush=True,
    )


if __name__ == "__main__":
    table(
        ["corpus", "plp, mfcc", "plp, lfcc", "mfcc, lfcc"],
        *map(real_correlations, ["fsdd", "an4", "arabic-digits"]),
    )
    with threads(1) as one:
        one.display.close()
        cases = [(2, 1.0), *((count, shared) for shared in (0.9, 0.5, 0.0) for count in (6, 30))]
        table(
            [
                "speakers",
                "error ± spread",
                "correlation",
                "false calls, 2 systems",
                "20 systems",
                "true gap",
                "found",
            ],
            *(simulated(*case, one) for case in cases),
        )
        table(
            ["speakers", "of", "false calls, dtw", "q3", "a leader among 20 simulated at chance"],
            *(
                [str(count), REAL[count], *on_real_speakers(count, one), false_leaders(count, one)]
                for count in REAL
            ),
        )
