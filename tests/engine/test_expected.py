"""Whole runs against a separate float64 implementation."""

import json

import pytest

from tests.support import cli, shared


@pytest.mark.parametrize(
    "arguments", ["--corpus fsdd --per-class all", "--corpus arctic --classes ch,jh,th,y --per-class all"]
)
def test_figures_equal_the_reference(arguments):
    shared("corpora", arguments.split()[1])
    expected = json.loads(shared("expected", "centred.json").read_text())["runs"][arguments]
    metrics = [name for name in expected["plp"] if not name.startswith("dtw")]
    done = cli(
        "run",
        *arguments.split(),
        "--features",
        ",".join(expected),
        "--metric",
        ",".join(metrics),
        *("--classifier", "dtw", "--format", "json"),
    )
    results = {(each["features"], each["measure"]): each for each in json.loads(done.out)["results"]}
    for features, figures in expected.items():
        for name, figure in figures.items():
            measure, _, key = name.partition(" ")
            tolerance = 0.0005 if measure.startswith("q") else 0.002
            assert results[features, measure][key or "value"] == pytest.approx(figure, abs=tolerance), (
                features,
                name,
            )
