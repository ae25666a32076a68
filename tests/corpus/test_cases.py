"""Tiny corpora as other tools save them, each with the right result."""

import contextlib
import json
from functools import cache

import pytest

from tests.support import SHARED, cli, shared

LIST = SHARED / "cases" / "cases.json"
CASES = json.loads(LIST.read_text(encoding="utf-8")) if LIST.exists() else {"absent": {}}
JOINED = ("fave-tiers", "kaldi-recording-ctm")
"""They join three recordings of different means into one, which has a single mean taken off."""
ONE_VECTOR = ("clean-vectors", "features-one-vector", "features-kaldi-xvectors")
"""q3 is undefined for them, so the judge's error is compared."""


@cache
def result(name, out):
    arguments = CASES[name]["args"]
    features = [] if "--features" in arguments else ["--features", "mfcc"]
    metric, classifier = ("none", "hmm") if name in ONE_VECTOR else ("q3", "none")
    measures = ["--metric", metric, "--classifier", classifier, "--jobs", 1]
    with contextlib.chdir(shared("cases", name)):
        outcome = cli(
            "run", *arguments, *features, *measures, "--format", "json", "--out", out / f"{name}.h5"
        )
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    shared("cases")
    return tmp_path_factory.mktemp("cases")


@pytest.mark.parametrize("name", CASES)
def test_a_case(name, out):
    expected, found = CASES[name]["expected"], result(name, out)
    for key in ("classes", "instances", "speakers"):
        assert found["corpus"][key] == expected[key]
    if "same_as" in expected:
        clean = result(expected["same_as"], out)["results"][0]["value"]
        tolerance = 1e-3 if name in JOINED else expected["tolerance"]
        assert found["results"][0]["value"] == pytest.approx(clean, rel=tolerance)
