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
from featqual.statistics.parts import InstanceErrors, errors_by_part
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
SEEDS = 8
SEED_CASES = ["fsdd:6", "an4:82", "arabic-digits:30", "an4:41+41", "arabic-digits:20+10"]


def percent(events) -> str:
    """The share of the events that are true, as text."""
    return f"{100 * np.mean([bool(event) for event in events]):.1f} %"


def decisive(name: str, frames, design, workers: Workers, by=None, keywords=()) -> Judged:
    """What a verdict knows of these frames under one of `MEASURES`."""
    classifier_name, normaliser_name = MEASURES[name]
    normaliser = featqual.create("normaliser", normaliser_name) if normaliser_name else None
    return judged(
        featqual.create("classifier", classifier_name), frames, design, workers, normaliser, by, keywords
    )


def source(case: str, channel: float = Real.channel) -> Simulated | Real:
    """The source of corpora for a case, written as in `CASES`."""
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
    """How often any of several equal front ends is ruled out."""
    yield ["speakers", "measure", "false calls among 2", f"among {options.systems}"]
    for name, case in product(options.measures, options.cases):
        trials = [
            [
                decisive(name, hear(1), design, workers, options.by, tuple(options.keywords))
                for _ in range(options.systems)
            ]
            for design, hear in map(source(case, options.channel).corpus, range(1000, 1000 + options.trials))
        ]
        pairs = (pair for systems in trials for pair in combinations(systems[:10], 2))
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
        gap = 1.5 * student(speakers - 1) * (2 / speakers) ** 0.5
        hopeless = np.arange(systems) > 1
        means = np.where(hopeless, 6 * gap, gap * np.arange(systems))
        drawn = list(trials(speakers, means, np.where(hopeless, 5, 1)))
        alone, joined = (percent(1 in called_worse(rows[:count]) for rows in drawn) for count in (2, systems))
        yield [str(speakers), str(systems), equal, unequal, alone, joined]


def seeds(options: argparse.Namespace, workers: Workers) -> Iterator[list[str]]:
    """`cnn` on one front end with other seeds. A case with a plus has one fold, and so one network."""
    yield ["speakers", "errors", "false calls among 2 seeds", f"among {SEEDS}"]
    network = featqual.create("classifier", "cnn")
    for case in SEED_CASES:
        pair_calls, calls_among_all, errors = [], [], []
        for design, hear in map(source(case).corpus, range(1000, 1000 + max(1, options.trials // 25))):
            training_seeds = range(SEEDS * design.seed, SEEDS * (design.seed + 1))
            runs = [judged(network, hear(0), replace(design, seed=seed), workers) for seed in training_seeds]
            pair_calls += map(called_worse, combinations(runs, 2))
            calls_among_all.append(called_worse(runs))
            errors.append([100 * run.estimate.value for run in runs])
        spread = f"{np.mean(errors):.1f} ± {np.std(errors, axis=1, ddof=1).mean():.1f} %"
        yield [case, spread, percent(pair_calls), percent(calls_among_all)]


def per(options: argparse.Namespace, workers: Workers) -> Iterator[list[str]]:
    """`--per` on groups of a few speakers. The truth is the error of all the corpus's speakers."""
    yield ["corpus", "measure", *(f"covered, {count} speakers" for count in (2, 3, 4, 6))]
    random = np.random.default_rng(0)
    for corpus, name in product(("an4", "arabic-digits"), ("hmm", "dtw")):
        sequences, labels, speakers = speech(corpus, per_class="all")
        frames = featqual.Sequences.pack(sequences)
        evaluation = Evaluation(None, design_of(labels, speakers), workers)
        (outcome,) = evaluation.outcomes([featqual.create("classifier", name)], frames, frames)
        truth = outcome.error("multiclass").value
        speaker_count = speakers.max() + 1
        covered = []
        for count in (2, 3, 4, 6):
            full_parts = []
            for _ in range(options.trials):
                values = random.permutation(speaker_count)[speakers] // count
                parts = errors_by_part(
                    InstanceErrors(outcome.scores.multiclass_error, labels), speakers, values
                )
                full_parts += parts[: speaker_count // count]
            covered.append(percent(part.low <= truth <= part.high for part in full_parts))
        yield [corpus, name, *covered]


def power(options: argparse.Namespace, workers: Workers) -> Iterator[list[str]]:
    """MFCC against the same frames after each harm, on real speakers."""
    yield ["corpus", "harm", "found by hmm", "its gap", "found by dtw", "its gap"]
    for corpus, speaker_count in (("an4", 24), ("arabic-digits", 8)):
        real = source(f"{corpus}:{speaker_count}")
        trials = defaultdict(list)
        for seed in range(options.trials):
            random = np.random.default_rng(seed)
            design, hear = real.corpus(seed)
            clean = hear(0)
            values = clean.values
            deviation = values.std(axis=0)
            frame_speakers = design.codes.speaker.repeat(clean.lengths)
            channels = random.standard_normal((len(design.speakers), clean.width))[frame_speakers]
            harms = {
                "c1 and c2 lost": values[:, 2:],
                "all but c1 to c3 lost": values[:, :3],
                "a channel for each speaker": values + 0.5 * deviation * channels,
                "white noise on each frame": values + deviation * random.standard_normal(values.shape),
            }
            for name in ("hmm", "dtw"):
                base = decisive(name, clean, design, workers)
                for harm, harmed in harms.items():
                    frames = featqual.Sequences(np.ascontiguousarray(harmed, np.float32), clean.offsets)
                    worse = decisive(name, frames, design, workers)
                    is_found = called_worse([base, worse]) == {1}
                    trials[harm, name].append((is_found, worse.estimate.value / base.estimate.value - 1))
        for harm in harms:
            means = np.mean([trials[harm, name] for name in ("hmm", "dtw")], axis=1)
            yield [corpus, harm, *(f"{100 * mean:.0f} %" for mean in means.ravel())]


def chance(options: argparse.Namespace, workers: Workers) -> Iterator[list[str]]:
    """How often a leader is named among front ends that know nothing of the classes."""
    yield ["speakers", "measure", "a leader among 1 that hears only noise", "among 20"]
    for count in (2, 6, 30):
        for name in ("hmm", "dtw"):
            trials = []
            for design, hear in map(Simulated(count, 30, separation=0).corpus, range(options.trials)):
                trials.append([decisive(name, hear(1), design, workers).estimate for _ in range(20)])
            ranked = [sorted(trial, key=lambda estimate: estimate.value) for trial in trials]
            yield [
                str(count),
                name,
                percent(beats_chance([one], higher_is_better=False)[0] for trial in trials for one in trial),
                percent(beats_chance(trial, higher_is_better=False)[0] for trial in ranked),
            ]


def versus(options: argparse.Namespace, workers: Workers) -> Iterator[list[str]]:
    """The true gap is the mean over many corpora. The last column tries the median advice on new ones."""
    yield ["speakers", "measure", "true gap", "covered", "speakers advised", "found with them"]

    def pairs(name: str, simulated: Simulated, first_seed: int) -> list[tuple[Estimate, Estimate]]:
        """For each of many corpora, the estimates of a worse front end and of a better one."""
        estimates = []
        for design, hear in map(simulated.corpus, range(first_seed, first_seed + 5 * options.trials)):
            worse = decisive(name, hear(1.2), design, workers)
            better = decisive(name, hear(1), design, workers)
            estimates.append((worse.estimate, better.estimate))
        return estimates

    for count, name in product((6, 12), ("hmm", "dtw")):
        trials = pairs(name, Simulated(count, 4 * count), 0)
        gaps = [difference(*pair) for pair in trials]
        true_gap = np.mean([gap.value for gap in gaps])
        advised = int(np.median([speakers_needed(*pair, true_gap) for pair in trials]))
        larger_trials = pairs(name, Simulated(advised, 4 * advised), 10**6)
        yield [
            str(count),
            name,
            f"{100 * true_gap:.1f}",
            percent(gap.low <= true_gap <= gap.high for gap in gaps),
            str(advised),
            percent(difference(*pair).low > 0 for pair in larger_trials),
        ]


def changed_labels(options: argparse.Namespace, workers: Workers) -> Iterator[list[str]]:
    """How many labels that were changed on purpose `--suspects` finds, for each of five seeds."""
    yield ["corpus", "of 24 changed labels, among the first 48 suspects"]
    for corpus in ("an4", "arabic-digits"):
        extracted = {name: speech(corpus, name, per_class="all") for name in ("plp", "mfcc", "lfcc")}
        frames = {name: sample.sequences for name, sample in extracted.items()}
        _, labels, speakers = extracted["mfcc"]
        class_count = labels.max() + 1
        counts = []
        for seed in range(100, 105):
            random = np.random.default_rng(seed)
            changed = random.choice(len(labels), 24, replace=False)
            new_labels = labels.copy()
            new_labels[changed] = (labels[changed] + random.integers(1, class_count, 24)) % class_count
            experiment = featqual.score(frames, new_labels, speakers)
            suspected = [int(suspect["id"]) for suspect in experiment.to_dict(suspects=48)["suspects"]]
            counts.append(np.isin(suspected, changed).sum())
        yield [corpus, ", ".join(map(str, counts))]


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
    parser.add_argument(
        "--by", choices=["eer", "misses"], help="for calls, in place of the measure's own error"
    )
    parser.add_argument("--keywords", nargs="+", type=int, default=[], help="for calls, the classes' numbers")
    given = parser.parse_args()
    with threads(1) as one:
        one.display.close()
        for table in given.tables:
            for number, row in enumerate(TABLES[table](given, one)):
                print(f"| {' | '.join(row)} |", flush=True)
                if number == 0:
                    print("|---" * len(row) + "|")
            print()
