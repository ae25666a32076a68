import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import featqual
from featqual.record.results import FORMAT_VERSION
from featqual.report import render
from featqual.report.drilldown import hardest_pairs
from tests.report import runs


def strict(text):
    return json.loads(text, parse_constant=lambda constant: pytest.fail(f"{constant} is not JSON"))


def test_the_document_has_the_promised_keys():
    experiment = replace(runs.run(), cautions=["Mind this."])
    document, verdict = strict(render(experiment, "json")), experiment.verdict
    assert document == experiment.to_dict()
    assert (document["format_version"], document["path"], document["corpus"]["instances"]) == (
        FORMAT_VERSION,
        None,
        45,
    )
    assert document["verdicts"] == [document["verdict"]]
    assert (document["verdict"]["by"], document["verdict"]["condition"]) == (verdict.by, "clean")
    assert document["verdict"]["best"] == [
        {"features": experiment.results[index].features, "normaliser": "none"} for index in verdict.best
    ]
    assert document["notes"][0] == document["cautions"][0] == "Mind this."
    assert not {"study", "tune", "versus", "per", "suspects"} & set(document)
    for shown, result in zip(document["results"], experiment.results, strict=True):
        estimate, multiclass = result.estimate, result.multiclass
        assert (shown["value"], shown["low"], shown["high"]) == (estimate.value, estimate.low, estimate.high)
        assert shown.get("multiclass_error") == (multiclass and multiclass.value)
        assert shown.get("multiclass_high") == (multiclass and multiclass.high)
        assert shown.get("multiclass_chance") == (multiclass and pytest.approx(2 / 3))


def test_details_are_the_same_as_text_and_in_python():
    asked = {"pairs": True, "classes": True, "per": "speaker", "versus": "plp", "suspects": 2}
    assert strict(render(runs.run(), "json", **asked)) == runs.run().to_dict(**asked)


def test_undefined_is_null():
    document = strict(render(runs.undefined(), "json", pairs=True, classes=True))
    assert {result["value"] for result in document["results"]} == {None}
    assert document["verdict"]["best"] == []


@given(
    st.lists(st.sampled_from([0, 0.2, 0.9, math.nan]), min_size=10, max_size=10),
    st.booleans(),
    st.integers(1, 12),
)
def test_the_hardest_pairs_follow_the_direction_and_undefined_ones_come_last(values, higher_is_better, most):
    cells = [(a, b) for a in range(5) for b in range(a + 1, 5)]
    pairs = np.zeros((5, 5))
    for (a, b), value in zip(cells, values, strict=True):
        pairs[a, b] = pairs[b, a] = value
    result = replace(runs.scored().results[0], pairs=pairs, higher_is_better=higher_is_better)
    ease = np.nan_to_num(pairs if higher_is_better else -pairs, nan=np.inf)
    assert list(map(tuple, hardest_pairs(result, most))) == sorted(cells, key=ease.__getitem__)[:most]


def test_studies():
    study = runs.metric_study()
    assert study.to_dict()["study"] == vars(study.study)
    document = runs.trace_study().to_dict()
    its = document["results"][document["study"]["systems"]["ITS"]]
    assert document["study"]["accuracy"]["ITS"] == 1 - its["multiclass_error"]


def test_a_comparison_holds_each_document_and_the_differences():
    first, second = runs.scored(), runs.scored(seed=1)
    assert strict(render([first, second], "json")) == {
        "experiments": [first.to_dict(), second.to_dict()],
        "same_instances": True,
        "same_classes": True,
        "differences": {"seed": ["0", "1"]},
    }


@pytest.mark.parametrize(
    ("asked", "cause"),
    [({"format": "markdwn"}, "Did you mean markdown"), ({"pair": True}, "Did you mean pairs")],
)
def test_an_unknown_format_or_keyword_is_refused(asked, cause):
    with pytest.raises(featqual.InputError, match=cause):
        render(runs.scored(), **asked)
