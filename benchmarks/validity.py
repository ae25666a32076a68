"""How well each measure ranks front ends as two trained recognisers do.

    python -m benchmarks.validity                  # from the recognisers' stored errors
    python -m benchmarks.validity "22 held out"    # only these sets of front ends
    python -m benchmarks.validity --retrain        # train the recognisers again first: some hours

A front end's true error is the geometric mean of the two recognisers' multi-class errors.
"""

import argparse
import json
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy.stats import spearmanr

import featqual
from benchmarks.recognisers import cnn, error, gmm_hmm
from benchmarks.timing import DATA

# By set of front ends, task and front end: the error of each recogniser. A null is trained and filled in.
# Most of the stored networks were trained many at a time on a GPU, so retraining gives other seeds' errors.
STORED = Path(__file__).with_name("true_errors.json")
NUMBERS = (
    "zero,oh,one,two,three,four,five,six,seven,eight,nine,"
    "twenty,thirty,forty,fifty,sixty,seventy,eighty,ninety,hundred"
)
TASKS = {
    "fsdd": {"corpus": "fsdd", "per_class": "all"},
    "an4": {"corpus": "an4", "per_class": "all"},
    "arabic-digits": {"corpus": "arabic-digits", "per_class": "all"},
    "an4 numbers": {"corpus": DATA / "an4", "tier": "words", "classes": NUMBERS, "per_class": "all"},
    "an4 phones": {"corpus": DATA / "an4", "tier": "phones", "top": 20, "per_class": 80},
    "arctic phones": {"corpus": "arctic", "top": 14},
    # Its official folds stand in for speakers.
    "esc10": {
        "corpus": DATA / "esc10",
        "pattern": "{label}/{speaker}-*.ogg",
        "rate": 16000,
        "per_class": "all",
    },
}
FOLDS, SEEDS = 3, 3
CLEARLY_WORSE = 1.1
RECOGNISERS_HOP = 0.01
SETS_WITH_CNN = ("30 front ends", "30, on new words")
"""`cnn` takes seconds for each front end, so it is left out of the other sets."""


@dataclass(frozen=True)
class Keeper(featqual.CorpusMetric):
    """Scores nothing: it keeps the frames that a measure is given."""

    name = "keeper"
    higher_is_better = False
    kept: ClassVar[list] = []

    def score(self, trial):
        if not self.kept:
            sequences = trial.tests.take(np.arange(len(trial.labels)))
            self.kept.append((list(sequences), trial.labels, trial.instances.text("speaker").texts()))
        return 0.0


def frames(front_end, **corpus_options):
    """Each instance's frames, its label's code, and its speaker's name."""
    featqual.run(
        features=front_end, metrics=Keeper(), classifiers="none", out=False, cache=False, **corpus_options
    )
    return Keeper.kept.pop()


def at_one_rate(sequences, front_end):
    """Frames repeated or averaged to 10 ms, so that the recognisers' own sizes favour no frame rate."""
    noise = np.random.default_rng(0).standard_normal(16000).astype(np.float32)
    times = featqual.create("features", front_end).extract(noise, 16000).times
    copies, together = (
        Fraction((times[1] - times[0]) / RECOGNISERS_HOP).limit_denominator(10).as_integer_ratio()
    )
    resampled = []
    for sequence in sequences:
        repeated = sequence.repeat(copies, axis=0)
        starts = np.arange(0, len(repeated), together)
        sizes = np.diff(starts, append=len(repeated))[:, None]
        resampled.append((np.add.reduceat(repeated, starts) / sizes).astype(sequence.dtype))
    return resampled


def speaker_splits(speakers):
    """(training, tests) for three folds of speakers."""
    fold = np.unique(speakers, return_inverse=True)[1] % FOLDS
    return [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in np.unique(fold)]


def recogniser_errors(sequences, labels, splits, seeds=SEEDS):
    networks = [error(partial(cnn, seed=seed), sequences, labels, splits) for seed in range(seeds)]
    return {
        "cnn": round(np.mean(networks), 4),
        "gmm_hmm": round(error(gmm_hmm, sequences, labels, splits), 4),
    }


def figures(task, front_ends, classifiers):
    """By measure, each front end's figure in one ordinary run. Lower is better in all."""
    found = {}
    experiment = featqual.run(
        features=front_ends, metrics="q3,n3", classifiers=classifiers, out=False, **TASKS[task]
    )
    for row in experiment.to_dict()["results"]:
        if row["kind"] == "classifier":
            found.setdefault(f"{row['measure']}, multi-class", []).append(row["multiclass_error"])
            found.setdefault(f"{row['measure']}, two-class", []).append(row["value"])
        else:
            found.setdefault(row["measure"], []).append(row["value"])
    return found


def validity(figure, errors):
    """Rank, regret and the share reversed, given (front ends, recognisers) errors.

    Rank is Spearman's correlation with the true error. Regret is how much higher the true error of the
    measure's pick is than the lowest. Reversed counts among the pairs that both recognisers call clearly.
    """
    figure, true = np.array(figure), np.sqrt(errors.prod(axis=1))
    worse = (errors[:, None] >= CLEARLY_WORSE * errors).all(axis=2)
    picked = true[figure == figure.min()].mean()
    return (
        spearmanr(figure, true).statistic,
        picked / true.min() - 1,
        (figure[:, None] < figure)[worse].mean(),
    )


def show(name, tasks):
    classifiers = "hmm,linear,dtw,cnn" if name in SETS_WITH_CNN else "hmm,linear,dtw"
    by_measure = {}
    for task, by_front_end in tasks.items():
        errors = np.array([[each["cnn"], each["gmm_hmm"]] for each in by_front_end.values()])
        for measure, figure in figures(task, list(by_front_end), classifiers).items():
            with_cnn = spearmanr(figure, errors[:, 0]).statistic
            by_measure.setdefault(measure, []).append((*validity(figure, errors), with_cnn))
    print(f"\n| {name} | rank on {', '.join(tasks)} | mean | regret | reversed | rank with the CNN alone |")
    print("|---|---|--:|--:|--:|--:|")
    for measure, rows in by_measure.items():
        ranks = ", ".join(f"{row[0]:.2f}" for row in rows)
        rank, regret, wrong, with_cnn = np.mean(rows, axis=0)
        cells = ranks, f"{rank:.2f}", f"{100 * regret:.0f} %", f"{100 * wrong:.1f} %", f"{with_cnn:.2f}"
        print(f"| {measure} | {' | '.join(cells)} |", flush=True)


def train(stored, name, retrain):
    """Store the recognisers' errors where a set lacks them, or everywhere in it."""
    for task, by_front_end in stored[name].items():
        for front_end, errors in by_front_end.items():
            if retrain or errors is None:
                sequences, labels, speakers = frames(front_end, **TASKS[task])
                sequences = at_one_rate(sequences, front_end)
                by_front_end[front_end] = recogniser_errors(sequences, labels, speaker_splits(speakers))
                STORED.write_text(json.dumps(stored, indent=1) + "\n")


def main():
    stored = json.loads(STORED.read_text())
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", nargs="*", default=list(stored), help="; ".join(stored))
    parser.add_argument("--retrain", action="store_true", help=f"rewrite {STORED.name}")
    options = parser.parse_args()
    for name in options.sets:
        train(stored, name, options.retrain)
        show(name, stored[name])


if __name__ == "__main__":
    main()
