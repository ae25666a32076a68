"""How often the verdict calls a difference that is not there, and how often it finds one that is.

python -m benchmarks.calibration [calls] [stars] [seeds] [power] [chance] [versus] [per] [suspects]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product

import numpy as np

import featqual
from benchmarks.pairs import speech
from benchmarks.simulation import Judged, Real, Simulated, called_worse, design_of, judged, mean_over_speakers
from featqual.execution.workers import Workers, threads
from featqual.scoring.evaluation import Evaluation
from featqual.statistics.comparison import beats_chance, difference, speakers_needed
from featqual.statistics.instances import by_group, suspects
from featqual.statistics.quantiles import student
from featqual.statistics.values import Estimate

MEASURES = {
    "hmm": ("hmm", None),
    "dtw": ("dtw", None),
    "linear": ("linear", "pool"),
    "dtw:templates=2": ("dtw:templates=2", None),
    "knn after nnts": ("knn", "nnts:points=4:hidden=32:steps=150"),
}
CASES = [
    *(f"simulated:{count}" for count in (1, 2, 4, 6, 30, 80)),
    "arctic:2",
    "fsdd:3",
    "fsdd:4",
    "fsdd:2+4",
    "arabic-digits:4",
    "arabic-digits:6",
    "an4:12",
    "an4:80",
]
"""A corpus, and how many of its speakers each trial tests. Any after a plus are only trained on."""
SEEDS, SEED_CASES = (
    8,
    ["fsdd:6", "an4:82", "arabic-digits:30", "an4:41+41", "arabic-digits:20+10"],
)


def percent(events) -> str:
    return f"{100 * np.mean([bool(each) for each in events]):.1f} %"


def decisive(name: str, frames, design, workers: Workers) -> Judged:
    classifier, normaliser = MEASURES[name]
    measure = featqual.create("classifier", classifier)
    return judged(measure, frames, design, workers, normaliser and featqual.create("normaliser", normaliser))


def source(case: str, channel: float = Real.channel) -> Simulated | Real:
    corpus, count = case.split(":")
    if corpus == "simulated":
        return Simulated(int(count), max(60, int(count)))
    sequences, labels, voices = speech(
        corpus, top=10, per_class=48 if corpus in ("arctic", "fsdd") else "all"
    )
    tested, _, only_trained = count.partition("+")
    return Real(
        int(tested), featqual.Sequences.pack(sequences), labels, voices, channel, int(only_trained or 0)
    )


def calls(options: argparse.Namespace, workers: Workers) -> Iterator[list[str]]:
    yield ["speakers", "measure", "false calls among 2", f"among {options.systems}"]
    for name, case in product(options.measures, options.cases):
        trials = [
            [decisive(name, hear(1), design, workers) for _ in range(options.systems)]
            for design, hear in map(source(case, options.channel).corpus, range(1000, 1000 + options.trials))
        ]
        pairs = (pair for each in trials for pair in combinations(each[:10], 2))
        yield [case, name, percent(map(called_worse, pairs)), percent(map(called_worse, trials))]


def stars(options: argparse.Namespace, workers: Workers) -> Iterator[list[str]]:
    """Each system has a normal value for each speaker, so that equal means really are equal.

    The unequal deviations range over a factor of seven. The last columns say how often a gap between two
    systems is found: alone, and once the others have joined, far behind and five times as erratic.
    """
    yield [
        "speakers",
        "systems",
        "false calls",
        "with unequal variances",
        "a gap found",
        "with hopeless rows",
    ]
    random = np.random.default_rng(0)

    def trials(speakers: int, means: np.ndarray, deviations: np.ndarray) -> Iterator[list[Judged]]:
        for _ in range(20 * options.trials):
            values = means[:, None] + deviations[:, None] * random.standard_normal((len(means), speakers))
            yield list(map(mean_over_speakers, values))

    for speakers, systems in product((6, 12, 30), (2, 3, 8, 50)):
        equal, unequal = (
            percent(map(called_worse, trials(speakers, np.zeros(systems), deviations)))
            for deviations in (np.ones(systems), np.exp(np.linspace(-1, 1, systems)))
        )
        gap, hopeless = 1.5 * student(speakers - 1) * (2 / speakers) ** 0.5, np.arange(systems) > 1
        means = np.where(hopeless, 6 * gap, gap * np.arange(systems))
        drawn = list(trials(speakers, means, np.where(hopeless, 5, 1)))
        alone, joined = (percent(1 in called_worse(rows[:count]) for rows in drawn) for count in (2, systems))
        yield [str(speakers), str(systems), equal, unequal, alone, joined]


def seeds(options: argparse.Namespace, workers: Workers) -> Iterator[list[str]]:
    """`cnn` on one front end with other seeds. A case with a plus has one fold, and so one network."""
    yield ["speakers", "errors", "false calls among 2 seeds", f"among {SEEDS}"]
    network = featqual.create("classifier", "cnn")
    for case in SEED_CASES:
        pairs, whole, errors = [], [], []
        for design, hear in map(source(case).corpus, range(1000, 1000 + max(1, options.trials // 25))):
            own = range(SEEDS * design.seed, SEEDS * (design.seed + 1))
            runs = [judged(network, hear(0), replace(design, seed=seed), workers) for seed in own]
            pairs += map(called_worse, combinations(runs, 2))
            whole.append(called_worse(runs))
            errors.append([100 * run.estimate.value for run in runs])
        spread = f"{np.mean(errors):.1f} ± {np.std(errors, axis=1, ddof=1).mean():.1f} %"
        yield [case, spread, percent(pairs), percent(whole)]


def per(options: argparse.Namespace, workers: Workers) -> Iterator[list[str]]:
    """`--per` on groups of a few speakers. The truth is the error of all the corpus's speakers."""
    yield ["corpus", "measure", *(f"covered, {count} speakers" for count in (2, 3, 4, 6))]
    random = np.random.default_rng(0)
    for corpus, name in product(("an4", "arabic-digits"), ("hmm", "dtw")):
        sequences, labels, speakers = speech(corpus, per_class="all")
        frames, measure = featqual.Sequences.pack(sequences), featqual.create("classifier", name)
        (outcome,) = Evaluation(None, design_of(labels, speakers), workers).outcomes(
            [measure], frames, frames
        )
        truth, covered = outcome.multiclass_full[-1], []
        for count in (2, 3, 4, 6):
            total = speakers.max() + 1
            groups = (random.permutation(total)[speakers] // count for _ in range(options.trials))
            parts = (by_group(outcome.multiclass_error, labels, speakers, values) for values in groups)
            covered.append(
                percent(part.low <= truth <= part.high for its in parts for part in its[: total // count])
            )
        yield [corpus, name, *covered]


def power(options: argparse.Namespace, workers: Workers) -> Iterator[list[str]]:
    """MFCC against the same frames after each harm, on real speakers."""
    yield ["corpus", "harm", "found by hmm", "its gap", "found by dtw", "its gap"]
    for corpus in ("an4", "arabic-digits"):
        real, found = source(f"{corpus}:{24 if corpus == 'an4' else 8}"), defaultdict(list)
        for seed in range(options.trials):
            random = np.random.default_rng(seed)
            design, hear = real.corpus(seed)
            clean, speakers = hear(0), design.codes.speaker
            values, deviation = clean.values, clean.values.std(axis=0)
            channels = random.standard_normal((len(design.speakers), clean.width))[
                speakers.repeat(clean.lengths)
            ]
            harms = {
                "c1 and c2 lost": values[:, 2:],
                "all but c1 to c3 lost": values[:, :3],
                "a channel for each speaker": values + 0.5 * deviation * channels,
                "white noise on each frame": values + deviation * random.standard_normal(values.shape),
            }
            for name in ("hmm", "dtw"):
                base = decisive(name, clean, design, workers)
                for harm, each in harms.items():
                    frames = featqual.Sequences(np.ascontiguousarray(each, np.float32), clean.offsets)
                    worse = decisive(name, frames, design, workers)
                    found[harm, name].append(
                        (called_worse([base, worse]) == {1}, worse.estimate.value / base.estimate.value - 1)
                    )
        for harm in harms:
            means = np.mean([found[harm, name] for name in ("hmm", "dtw")], axis=1)
            yield [corpus, harm, *(f"{100 * each:.0f} %" for each in means.ravel())]


def chance(options: argparse.Namespace, workers: Workers) -> Iterator[list[str]]:
    yield ["speakers", "measure", "a leader among 1 that hears only noise", "among 20"]
    for count in (2, 6, 30):
        for name in ("hmm", "dtw"):
            trials = []
            for design, hear in map(Simulated(count, 30, separation=0).corpus, range(options.trials)):
                trials.append([decisive(name, hear(1), design, workers).estimate for _ in range(20)])
            ranked = [sorted(each, key=lambda estimate: estimate.value) for each in trials]
            yield [
                str(count),
                name,
                percent(beats_chance([one], higher_is_better=False)[0] for each in trials for one in each),
                percent(beats_chance(each, higher_is_better=False)[0] for each in ranked),
            ]


def versus(options: argparse.Namespace, workers: Workers) -> Iterator[list[str]]:
    """The true gap is the mean over many corpora. The last column tries the median advice on new ones."""
    yield ["speakers", "measure", "true gap", "covered", "speakers advised", "found with them"]
    for count in (6, 12):
        for name in ("hmm", "dtw"):

            def pairs(source: Simulated, first: int, name: str = name) -> list[tuple[Estimate, ...]]:
                corpora = map(source.corpus, range(first, first + 5 * options.trials))
                return [
                    tuple(decisive(name, hear(harm), design, workers).estimate for harm in (1.2, 1))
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


def changed_labels(options: argparse.Namespace, workers: Workers) -> Iterator[list[str]]:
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


TABLES = {
    "calls": calls,
    "stars": stars,
    "seeds": seeds,
    "power": power,
    "chance": chance,
    "versus": versus,
    "per": per,
    "suspects": changed_labels,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--systems", type=int, default=50)
    parser.add_argument("--channel", type=float, default=Real.channel)
    parser.add_argument("--cases", nargs="+", default=CASES)
    parser.add_argument("--measures", nargs="+", default=list(MEASURES), choices=MEASURES)
    given = parser.parse_args()
    with threads(1) as one:
        one.display.close()
        for table in given.tables:
            for number, row in enumerate(TABLES[table](given, one)):
                print(f"| {' | '.join(row)} |" + f"\n{'|---' * len(row)}|" * (number == 0), flush=True)
            print()
