"""A component that breaks its contract stops a run with a message that names it and the instance."""

import re
from pathlib import Path

import pytest

from tests.support import cli

PLUGIN = """
import featqual
import numpy as np

class Faulty(featqual.{base}):
    name = "faulty"
    higher_is_better = True

    def {method}:
        return {answer}

@featqual.hookimpl
def featqual_{hook}():
    return [Faulty]
"""
KINDS = {
    "features": ("FeatureSystem", "extract(self, audio, rate)", "feature_systems", "--features"),
    "metric": ("PairMetric", "score(self, a, b)", "metrics", "--metric"),
    "distance": ("DistanceClassifier", "distance(self, a, b)", "classifiers", "--classifier"),
    "probe": ("Classifier", "fit(self, sequences, labels, context)", "classifiers", "--classifier"),
    "normaliser": ("Normaliser", "transform(self, sequences)", "normalisers", "--normaliser"),
}
RECORDING = r"\w+/\w+_\d+\.wav"


@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        ("features", "featqual.Frames(np.full((9, 2), np.nan), np.arange(9) / 99)"),
        ("features", "featqual.Frames(np.ones((2, 9)), np.arange(9) / 99)"),
        ("features", "featqual.Frames(np.ones((9, 2, 2)), np.arange(9) / 99)"),
        ("features", "featqual.Frames(np.ones((0, 2)), np.zeros(0))"),
        ("features", "featqual.Frames(np.ones((9, len(audio) % 7 + 1)), np.arange(9) / 99)"),
        ("features", "np.ones((9, 2))"),
        ("features", "1 / 0"),
        ("metric", "np.nan"),
        ("metric", "np.inf"),
        ("metric", "a.mean(axis=0)"),
        ("distance", "np.nan"),
        ("distance", "None"),
        ("distance", "1 / 0"),
        ("normaliser", "np.full((len(sequences), 4, 2), np.nan)"),
        ("normaliser", "np.ones((len(sequences), 4))"),
        ("normaliser", "np.ones((1, 4, 2))"),
        ("normaliser", "list(sequences)"),
        ("probe", "lambda tests: np.full((len(tests), labels.max() + 1), np.nan)"),
        ("probe", "lambda tests: np.ones(len(tests))"),
        ("probe", "None"),
    ],
)
def test_the_failure_names_the_plugin_and_leaves_no_result(kind, answer):
    base, method, hook, flag = KINDS[kind]
    Path("faulty.py").write_text(PLUGIN.format(base=base, method=method, hook=hook, answer=answer))
    flags = {"--features": "mfcc", "--metric": "none", "--classifier": "knn", flag: "faulty"}
    grid = [word for pair in flags.items() for word in pair]
    failed = cli("run", "--plugin", "faulty.py", "--per-class", 8, "--out", "out.h5", *grid)
    assert (failed.status, failed.out) == (1, "")
    assert "faulty" in failed.err
    assert "Traceback" not in failed.err
    assert re.search(RECORDING, failed.err)
    assert not Path("out.h5").exists()


def test_a_plugin_file_that_does_not_load_is_refused_before_any_work():
    Path("broken.py").write_text("import absent_module")
    refused = cli("run", "--plugin", "broken.py")
    assert refused.status == 2
    assert "broken.py" in refused.err
    assert "absent_module" in refused.err
