"""Why `kmeans` is fitted for each fold: hmm's error on units fitted with the test speakers, and without."""

import numpy as np

import featqual
from benchmarks.timing import DATA  # noqa: F401 (it says where the corpora are)
from benchmarks.validity import frames, speaker_splits
from featqual.components.kmeans import Codebook, training_frames

CORPORA = {"fsdd": {}, "an4": {}, "arabic-digits": {}, "arctic": {"top": 14}}
SEEDS = 3


def error(sequences, labels, speakers, count, seed, *, hears_tests):
    errors = []
    for training, tests in speaker_splits(speakers):
        heard = np.vstack(sequences if hears_tests else [sequences[each] for each in training])
        codebook = Codebook.fit(heard[training_frames(len(heard), count)], count, seed)
        side = np.where(np.isin(np.arange(len(labels)), tests), "test", "train")
        options = {"metadata": {"side": side}, "test": "side=test", "metrics": [], "classifiers": "hmm"}
        (result,) = featqual.score(
            {"units": [*map(codebook.units, sequences)]}, labels, speakers, **options
        ).results
        errors.append(result.multiclass.value)
    return np.mean(errors)


if __name__ == "__main__":
    print("| corpus | units | fitted on all | on the training side |\n|---|--:|--:|--:|")
    for corpus, options in CORPORA.items():
        speech = frames("mfcc:deltas=1", corpus=corpus, **options)
        for count in (50, 500):
            cells = (
                np.array([100 * error(*speech, count, seed, hears_tests=hears) for seed in range(SEEDS)])
                for hears in (True, False)
            )
            print(
                f"| {corpus} | {count} |",
                *(f"{each.mean():.1f} ± {each.std(ddof=1):.1f} % |" for each in cells),
            )
