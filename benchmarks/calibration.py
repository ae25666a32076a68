"""How often the verdict calls a difference that is not there, and how often it finds one that is.

python -m benchmarks.calibration [calls] [chance] [versus] [suspects] [--trials N]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np

import featqual
from benchmarks.pairs import speech
from benchmarks.simulation import Real, Simulated, called_worse, estimates
from featqual.execution.pool import Pool, threads
from featqual.statistics.comparison import beats_chance, difference, speakers_needed
from featqual.statistics.instances import suspects
from featqual.statistics.values import Estimate

MEASURES = {
    "hmm": ("hmm", None),
    "dtw": ("dtw", None),
    "linear": ("linear", "pool"),
    "dtw:templates=2": ("dtw:templates=2", None),
    "knn after nnts": ("knn", "nnts:points=4:hidden=32:steps=150"),
}
SIMULATED = (1, 2, 4, 6, 30, 80)
REAL = (("arctic", 2), ("fsdd", 1), ("fsdd", 3), ("fsdd", 6), ("arabic-digits", 6), ("an4", 12), ("an4", 80))
SYSTEMS, HARM = 50, 1.3
"""Each trial has that many equal front ends, and one whose disturbance is that much larger."""


def percent(events) -> str:
    return f"{100 * np.mean([bool(each) for each in events]):.1f} %"


def decisive(name: str, frames, design, pool: Pool) -> Estimate:
    """The estimate that a verdict on this measure rests on."""
    classifier, normaliser = MEASURES[name]
    measure = featqual.create("classifier", classifier)
    found = estimates(measure, frames, design, pool, normaliser and featqual.create("normaliser", normaliser))
    return found[measure.verdict_error == "multiclass"]


@cache
def real(corpus: str, speakers: int) -> Real:
    sequences, labels, voices, *_ = speech(
        corpus, top=10, per_class=48 if corpus in ("arctic", "fsdd") else "all"
    )
    return Real(speakers, featqual.Sequences.pack(sequences), labels, voices)


def calls(options: argparse.Namespace, pool: Pool) -> Iterator[list[str]]:
    yield ["speakers", "measure", "false calls among 2", f"among {options.systems}", "harm found"]
    sources = [
        (f"{count} simulated", lambda count=count: Simulated(count, max(60, count))) for count in SIMULATED
    ]
    sources += [(f"{count} of {corpus}", lambda case=(corpus, count): real(*case)) for corpus, count in REAL]
    for title, source in sources:
        for name in options.measures:
            trials = []
            for design, hear in map(source().corpus, range(options.trials)):
                trials.append(
                    [decisive(name, hear(harm), design, pool) for harm in [1] * options.systems + [HARM]]
                )
            yield [
                title,
                name,
                percent(called_worse(pair) for *equal, _ in trials for pair in combinations(equal[:10], 2)),
                percent(called_worse(equal) for *equal, _ in trials),
                percent(
                    called_worse([each, worse]) == {1} for *equal, worse in trials for each in equal[:10]
                ),
            ]


def chance(options: argparse.Namespace, pool: Pool) -> Iterator[list[str]]:
    yield ["speakers", "measure", "a leader among 1 that hears only noise", "among 20"]
    for count in (2, 6, 30):
        for name in ("hmm", "dtw"):
            trials = []
            for design, hear in map(Simulated(count, 30, separation=0).corpus, range(options.trials)):
                trials.append([decisive(name, hear(1), design, pool) for _ in range(20)])
            ranked = [sorted(each, key=lambda estimate: estimate.value) for each in trials]
            yield [
                str(count),
                name,
                percent(beats_chance([one], higher_is_better=False)[0] for each in trials for one in each),
                percent(beats_chance(each, higher_is_better=False)[0] for each in ranked),
            ]


def versus(options: argparse.Namespace, pool: Pool) -> Iterator[list[str]]:
    """The true gap is the mean over many corpora. The last column tries the median advice on new ones."""
    yield ["speakers", "measure", "true gap", "covered", "speakers advised", "found with them"]
    for count in (6, 12):
        for name in ("hmm", "dtw"):

            def pairs(source: Simulated, first: int, name: str = name) -> list[tuple[Estimate, ...]]:
                corpora = map(source.corpus, range(first, first + 5 * options.trials))
                return [
                    tuple(decisive(name, hear(harm), design, pool) for harm in (1.2, 1))
                    for design, hear in corpora
                ]

            source = Simulated(count, 4 * count)
            found = pairs(source, 0)
            gaps = [difference(*each) for each in found]
            gap = np.mean([each.value for each in gaps])
            advised = int(np.median([speakers_needed(*each, gap) for each in found]))
            larger = pairs(replace(source, speakers=advised, per_class=4 * advised), 10**6)
            yield [
                str(count),
                name,
                f"{100 * gap:.1f}",
                percent(each.low <= gap <= each.high for each in gaps),
                str(advised),
                percent(difference(*each).low > 0 for each in larger),
            ]


def changed_labels(options: argparse.Namespace, pool: Pool) -> Iterator[list[str]]:
    yield ["corpus", "of 24 changed labels, among the first 48 suspects"]
    for corpus in ("an4", "arabic-digits"):
        heard = {name: speech(corpus, name, per_class="all") for name in ("plp", "mfcc", "lfcc")}
        _, labels, speakers, *_ = heard["mfcc"]
        frames, classes, found = {name: each[0] for name, each in heard.items()}, labels.max() + 1, []
        for seed in range(100, 105):
            random, changed = np.random.default_rng(seed), labels.copy()
            chosen = random.choice(len(labels), 24, replace=False)
            changed[chosen] = (labels[chosen] + random.integers(1, classes, 24)) % classes
            experiment = featqual.score(frames, changed, speakers, metrics="n3")
            first = suspects([each.scores for each in experiment.results], experiment.instances.label, 48)[0]
            found.append(np.isin(first, chosen).sum())
        yield [corpus, ", ".join(map(str, found))]


TABLES = {"calls": calls, "chance": chance, "versus": versus, "suspects": changed_labels}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--systems", type=int, default=SYSTEMS)
    parser.add_argument("--measures", nargs="+", default=list(MEASURES), choices=MEASURES)
    given = parser.parse_args()
    with threads(1) as one:
        one.display.close()
        for table in given.tables:
            for number, row in enumerate(TABLES[table](given, one)):
                print(f"| {' | '.join(row)} |" + f"\n{'|---' * len(row)}|" * (number == 0), flush=True)
            print()
