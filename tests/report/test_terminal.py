import math
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from featqual.components.wording import visible
from featqual.report import render
from featqual.report.labels import short_labels
from featqual.report.text import figures, wrap
from tests.report import made

TEXT_FORMATS = ["table", "csv", "markdown", "latex"]


def words(experiment, **detail):
    """The report with each run of white space as one space."""
    return " ".join(render([experiment], "table", **detail).split())


def percent(estimate):
    return f"{100 * estimate.value:.1f} [{100 * estimate.low:.1f}, {100 * estimate.high:.1f}]"


def test_the_verdict_comes_first_then_the_ranking_with_both_errors():
    experiment = made.experiment()
    text = words(experiment)
    assert text.startswith(f"{experiment.verdict.sentence} Ranking by dtw two-class error (lower is better)")
    assert "(chance 50 %)" in text
    rows = [
        f"{place} {result.features} {percent(result.estimate)} {percent(result.multiclass)}"
        for place, result in zip(
            ["1*", "2*", "3"], (experiment.results[i] for i in experiment.verdict.ranking), strict=True
        )
    ]
    assert " ".join(rows) in text


def test_the_report_says_what_it_rests_on():
    text = words(replace(made.experiment(metrics=["q1", "q3"]), notes=["Rates were mixed."]))
    for expected in [
        "200 of 1,200 instances, 10 classes, tier phones, 16 kHz",
        "speakers 6 (folder names)",
        "6 folds, by speaker",
        "silence: 31; all-zero audio: 1",
        "q1 q3 front end (higher is better) (lower is better)",
        "dtw 0.50 0.50",
        "Rates were mixed.",
        "dtw k=1",
        "featqual-runs",
    ]:
        assert expected in text


def test_each_value_is_in_its_own_row_and_column():
    experiment = made.experiment(classifiers=["dtw", "knn"], conditions=["clean", "10"])
    text = words(experiment)
    by_name = {(each.features, each.condition, each.measure): each for each in experiment.results}
    for name in ("plp", "mfcc", "lfcc"):
        q3, n3, knn = (by_name[name, "10", measure].estimate for measure in ("q3", "n3", "knn"))
        assert f"{name} 10 dB {q3.value:.3f} [{q3.low:.3f}, {q3.high:.3f}] {percent(n3)}" in text
        assert f"{name} pool (implied) 10 dB {percent(knn)}" in text


def test_a_chosen_pool_is_not_called_implied():
    assert "implied" not in words(made.experiment(classifiers=["knn"], normalisers=["pool"]))
    assert "pool (implied)" in words(made.experiment(metrics=[], classifiers=["knn"]))


def test_a_label_that_could_not_be_typed_is_shown_as_it_is():
    label = 'precomputed:path=5"disk'
    assert f"1* {label}" in words(made.experiment([label]))


def test_options_in_force_give_each_name_in_full_once():
    spelt = {
        "plp": "plp:order=12:hop=0.01:cmvn=none",
        "lfcc": "lfcc:order=12",
        **{f"plp:order={order}": f"plp:order={order}:hop=0.01:cmvn=none" for order in (8, 9, 10)},
        "plp:cmvn=speaker": "plp:order=12:hop=0.01:cmvn=speaker",
    }
    experiment = made.experiment(list(spelt))
    experiment.provenance.components["features"] = spelt
    assert "plp order=12 hop=0.01 cmvn=none or with order=8..10 or with cmvn=speaker lfcc order=12" in words(
        experiment
    )


def test_fifty_long_names_fit_eighty_columns_and_stay_apart():
    text = render([made.experiment(made.FIFTY, made.PHONES, made.SIX_METRICS)], "table")
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "\x1b" not in text
    ranking = text[: text.index("too close to call")]
    assert len(re.findall(r"^ ?\d+[* ] .*\].*\]$", ranking, re.MULTILINE)) == 50
    assert set(re.findall(r"hf:…:layer=(\d+)", ranking)) == set(map(str, range(25)))
    assert "hf:… stands for hf:model=facebook/wav2vec2-large-960h-lv60-self." in text
    assert "pitch:cmvn=speaker" in ranking
    assert "layer=0..24" in text


@given(
    st.sets(st.tuples(st.sampled_from(["a" * 30, "b" * 30]), st.integers(0, 3), st.booleans()), min_size=1)
)
def test_short_labels_stay_distinct(options):
    labels = [f"hf:model={model}:layer={layer}" + ":c0=true" * c0 for model, layer, c0 in options]
    assert len(set(short_labels(labels).values())) == len(labels)


@given(st.text(st.sampled_from("ab:+/="), max_size=80), st.integers(1, 30))
def test_wrapping_loses_nothing(label, width):
    lines = wrap(label, width)
    assert "".join(lines) == label
    assert max(map(len, lines)) <= width


@pytest.mark.parametrize(
    ("values", "is_percent", "shown"),
    [
        ([0.045, 0.26, math.nan], True, ["4.5", "26.0", "n/a"]),
        ([0.0004, -1e-9], True, ["0.04", "0.00"]),
        ([0.3314, 0.02], False, ["0.331", "0.020"]),
        ([0.00123, math.inf], False, ["0.00123", "n/a"]),
        ([-1234.5, 3], False, ["-1234", "3"]),
        ([2.5e-9], False, ["2.50e-09"]),
    ],
)
def test_numbers_keep_their_significant_digits(values, is_percent, shown):
    assert figures(values, percent=is_percent) == shown


@pytest.mark.parametrize("format", TEXT_FORMATS)
def test_nothing_undefined_is_printed_as_nan(format):
    text = render([made.undefined()], format, pairs=True, classes=True)
    assert not re.search(r"\b(nan|inf|None)\b", text.replace("none", ""), re.IGNORECASE)


@pytest.mark.parametrize("format", ["table", "markdown", "latex"])
def test_a_synthetic_corpus_is_called_so(format):
    assert "synthetic" not in render([made.experiment()], format)
    assert "synthetic" in render([made.experiment(synthetic=True)], format)
    assert "synthetic" in render([made.experiment(), made.experiment(synthetic=True)], format)


def test_pairs_and_classes_drill_down():
    experiment = made.experiment(["plp"], "abc", ["q3"])
    q3, dtw = experiment.results
    text = words(experiment, pairs=True, classes=True)
    hardest = max([(0, 1), (0, 2), (1, 2)], key=dtw.pairs.__getitem__)
    first, second = ("abc"[index] for index in hardest)
    assert f"─ plp {first} vs {second} ({100 * dtw.pairs[hardest]:.1f})" in text
    assert f"─ {first} {second} {100 * dtw.pairs[hardest]:.1f} {q3.pairs[hardest]:.3f}" in text
    assert "plp " + " ".join(f"{100 * row[i] / row.sum():.1f}" for i, row in enumerate(dtw.confusion)) in text
    assert "b " + " ".join(f"{count:g}" for count in dtw.confusion[1]) in text
    assert "Confusion" not in words(experiment)


def test_a_large_drill_down_says_what_it_leaves_out():
    text = words(made.experiment(["plp", "mfcc"], [f"w{i}" for i in range(90)], []), pairs=True, classes=True)
    assert "500 hardest of 4,005 pairs" in text
    assert "most often taken for" in text
    assert "the first 1 of 2 rows" in text


def test_the_first_papers_tables():
    text = words(made.metric_study())
    assert "q3 picks lfcc, which DTW does not confirm." in text
    assert re.search(
        r"Table 1.*plp 0.0 4.4 95.6.*Table 2.*lfcc 70.0 plp 30.0 mfcc 0.0.*Table 3.*plp 3.5 ", text
    )


def test_the_second_papers_tables():
    experiment = made.trace_study()
    error = experiment.results[1].multiclass
    text = words(experiment)
    assert (
        f"DTW {100 - 100 * error.value:.1f} [{100 - 100 * error.high:.1f}, {100 - 100 * error.low:.1f}]"
        in text
    )
    assert "Table 2. Accuracy per class, % system b p m" in text
    assert "Ranking by two-class error" in text
    assert f" DTW {percent(experiment.results[1].estimate)}" in text


def test_a_front_end_that_all_rows_share_gives_way_to_the_numbers():
    label = "mfcc:order=8:hop=0.001:window=0.032"
    text = words(made.experiment([label], metrics=[], normalisers=["ts", "nnts:expand=1:targets=kmeans"]))
    assert f"In every row, the front end is {label}." in text
    assert "continued" not in text


def test_a_comparison_says_what_differs():
    first, second = made.experiment(), made.experiment(["plp"], "ab", seed=1)
    components = second.provenance.components | {"classifier": {"dtw": "dtw:k=3"}}
    second = replace(second, provenance=replace(second.provenance, components=components))
    text = " ".join(render([first, second], "table").split())
    assert "scored different instances" in text
    assert "seed A: 0 B: 1" in text
    assert "k of dtw A: 1 B: 3" in text
    assert "B: a, b" in text
    plp_a, plp_b = first.results[2], second.results[2]
    assert (
        f"plp A {percent(plp_a.estimate)} {percent(plp_a.multiclass)} plp B {percent(plp_b.estimate)}" in text
    )
    same = render([first, first], "table")
    assert "the same instances" in same
    assert "No setting differs" in same


def test_awkward_labels_are_shown_as_typed():
    text = render([made.experiment(["plp"], made.AWKWARD)], "table", classes=True)
    assert all(character.isprintable() for character in text.replace("\n", ""))
    assert max(map(cell_len, text.splitlines())) <= 80
    for label in made.AWKWARD:
        assert re.search(rf"^{re.escape(visible(label))} +\d", text, re.MULTILINE)
    assert visible("\x1b[31m") == r"\x1b[31m"
