"""How well each measure ranks front ends as two trained recognisers do.

    python -m benchmarks.validity             # from the recognisers' stored errors: half an hour
    python -m benchmarks.validity --retrain   # train them again first: some hours

A front end's true error is the geometric mean of the two recognisers' multi-class errors.
"""

import argparse
import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy.stats import spearmanr

import featqual
from benchmarks.recognisers import cnn, error, gmm_hmm
from benchmarks.timing import DATA

# By set of front ends, task and front end: the error of each recogniser. The stored networks were trained
# many at a time on a GPU, so retraining gives other seeds' errors.
STORED = Path(__file__).with_name("true_errors.json")
TASKS = {
    "fsdd": {"corpus": "fsdd", "per_class": "all"},
    "an4": {"corpus": "an4", "per_class": "all"},
    "arabic-digits": {"corpus": "arabic-digits", "per_class": "all"},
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


def figures(task, front_ends):
    """By measure, each front end's figure in one ordinary run. Lower is better in all."""
    found = {}
    for row in featqual.run(features=front_ends, out=False, **TASKS[task]).to_dict()["results"]:
        if row["kind"] == "classifier":
            found.setdefault(f"{row['measure']}, multi-class", []).append(row["multiclass_error"])
        name = row["measure"] + ", two-class" * (row["kind"] == "classifier")
        found.setdefault(name, []).append(row["value"])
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


def show(name, tasks, figures_of=figures):
    by_measure = {}
    for task, by_front_end in tasks.items():
        errors = np.array([[each["cnn"], each["gmm_hmm"]] for each in by_front_end.values()])
        for measure, figure in figures_of(task, list(by_front_end)).items():
            by_measure.setdefault(measure, []).append(validity(figure, errors))
    print(f"\n| {name} | rank on {', '.join(tasks)} | mean | regret | reversed |\n|---|---|--:|--:|--:|")
    for measure, rows in by_measure.items():
        ranks, (rank, regret, wrong) = ", ".join(f"{row[0]:.2f}" for row in rows), np.mean(rows, axis=0)
        print(
            f"| {measure} | {ranks} | {rank:.2f} | {100 * regret:.0f} % | {100 * wrong:.1f} % |", flush=True
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--retrain", action="store_true", help=f"rewrite {STORED.name}")
    retrain, stored = parser.parse_args().retrain, json.loads(STORED.read_text())
    for name, tasks in stored.items():
        for task, by_front_end in tasks.items() if retrain else ():
            for front_end in by_front_end:
                sequences, labels, speakers = frames(front_end, **TASKS[task])
                by_front_end[front_end] = recogniser_errors(sequences, labels, speaker_splits(speakers))
            STORED.write_text(json.dumps(stored, indent=1) + "\n")
        show(name, tasks)


if __name__ == "__main__":
    main()
