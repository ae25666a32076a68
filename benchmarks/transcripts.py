"""How far a run on transcripts ranks front ends as a CTC recogniser does, and how far the aligner sways it.

    python -m benchmarks.transcripts                        # rank and regret, for several samples
    python -m benchmarks.transcripts --favour               # the gaps, when each of three front ends aligns
    python -m benchmarks.transcripts ERRORS.json --encoders # with that file's `hf` front ends too

ERRORS.json has each corpus's letter error rates by front end, as `benchmarks.ctc` prints them. By default
it is ctc_errors.json. The corpora are folders in FEATQUAL_DATA.
"""

import argparse
import json
from pathlib import Path
from unittest import mock

import numpy as np
from scipy.stats import spearmanr

import featqual
from benchmarks.timing import DATA

SAMPLES = (100, 300, 1000)
RIVALS = ("mfcc", "plp", "lfcc")


def errors(corpus, front_ends, **options):
    experiment = featqual.run(DATA / corpus, front_ends, "none", "hmm", out=False, cache=True, **options)
    return np.array([result.multiclass.value for result in experiment.results])


def validity(corpus, true_errors, samples):
    true = np.array(list(true_errors.values()))
    for per_class in samples:
        found = errors(corpus, list(true_errors), per_class=per_class)
        rank, regret = spearmanr(found, true).statistic, true[found.argmin()] / true.min() - 1
        print(
            f"| {corpus} | {len(true)} | {per_class or 'the default'} | {rank:.3f} | {100 * regret:.1f} % |",
            flush=True,
        )


def favour(corpus):
    for rival in RIVALS:
        with mock.patch("featqual.procedures.defaults.ALIGNER_FEATURES", f"{rival}:c0=true"):
            mfcc, plp, lfcc = 100 * errors(corpus, RIVALS)
        print(f"| {corpus} | {rival} | {plp - mfcc:+.1f} | {lfcc - mfcc:+.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("errors", type=Path, nargs="?", default=Path(__file__).with_name("ctc_errors.json"))
    parser.add_argument("--encoders", action="store_true")
    parser.add_argument("--favour", action="store_true")
    options = parser.parse_args()
    print(
        "| corpus | aligned by | plp - mfcc | lfcc - mfcc |"
        if options.favour
        else "| corpus | front ends | per class | rank | regret |"
    )
    for corpus, true_errors in json.loads(options.errors.read_text()).items():
        spectral = {name: error for name, error in true_errors.items() if not name.startswith("hf")}
        if options.favour:
            favour(corpus)
        elif not options.encoders:
            validity(corpus, spectral, SAMPLES)
        elif encoders := {name: error for name, error in true_errors.items() if name not in spectral}:
            validity(corpus, true_errors, [None])
            validity(corpus, encoders, [None])


if __name__ == "__main__":
    main()
