"""Tiny corpora and features as other tools save them, each with the right result."""

import contextlib
import json
import re
from functools import cache

import pytest

from tests.support import SHARED, cli, shared

CASES = {
    (folder, name): case
    for folder in ("cases", "cases-2")
    if (SHARED / folder).exists()
    for name, case in json.loads((SHARED / folder / "cases.json").read_text(encoding="utf-8")).items()
} or {("cases", "absent"): {}}
JOINED = {"fave-tiers": 1e-3, "kaldi-recording-ctm": 1e-3, "ctm-speaker-field": 1e-3, "clean-channels": 2e-3}
"""Tolerances. They join or lengthen their twin's recordings, which changes the mean taken off each."""
ONE_VECTOR = ("clean-vectors", "features-one-vector", "features-kaldi-xvectors")
"""q3 is undefined for them, so the judge's error is compared."""
ADVICE = {
    "features-transposed": r":frames=columns",
    "features-75-hz": r"hop=[\d/]+(?=\.)",
    "timit-resampled-up": r"--time-unit [\d/]+",
}
"""These are open to doubt. Each is refused, and then run as the refusal says."""


def run(folder, name, arguments, out):
    features = [] if "--features" in arguments else ["--features", "mfcc"]
    metric, classifier = ("none", "hmm") if name in ONE_VECTOR else ("q3", "none")
    measures = ["--classifier", classifier, *([] if "--metric" in arguments else ["--metric", metric])]
    with contextlib.chdir(shared(folder, name)):
        return cli("run", *arguments, *features, *measures, "--jobs", 1, "--format", "json", "--out", out)


@cache
def result(folder, name, out):
    case = CASES[folder, name]
    arguments, out = case["args"], out / f"{folder}-{name}.h5"
    outcome = run(folder, name, arguments, out)
    if name in ADVICE:
        assert outcome.status == 2 and re.search(case["expected"]["or_says"], outcome.err)
        advice = re.findall(ADVICE[name], outcome.err)[-1]
        if advice.startswith("--"):
            arguments = [*arguments, *advice.split()]
        else:
            arguments = [*arguments[:-1], f"{arguments[-1]}:{advice.lstrip(':')}"]
        outcome = run(folder, name, arguments, out)
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    shared("cases")
    return tmp_path_factory.mktemp("cases")


@pytest.mark.parametrize(("folder", "name"), CASES)
def test_a_case(folder, name, out):
    expected, found = CASES[folder, name]["expected"], result(folder, name, out)
    for key in ("classes", "instances", "speakers"):
        assert found["corpus"][key] == expected[key]
    if "same_as" in expected:
        clean = result(folder, expected["same_as"], out)["results"][0]["value"]
        tolerance = JOINED.get(name, expected["tolerance"])
        assert found["results"][0]["value"] == pytest.approx(clean, rel=tolerance)
