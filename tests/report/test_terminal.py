import math
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from featqual.components.wording import visible
from featqual.report import render
from featqual.report.blocks import Facts, ReportTable
from featqual.report.formats.table import print_blocks
from featqual.report.layout import wrap
from featqual.report.numbers import format_numbers
from tests.report import runs
from tests.report.runs import find, percent, words

THREE = ("mine", "worse", "worst")


@pytest.mark.parametrize(("by", "name"), [("pair", "two-class"), ("multiclass", "multi-class")])
def test_the_verdict_comes_first_then_the_ranking_led_by_its_error(by, name):
    experiment = runs.scored("abcd", THREE, by=by)
    text, verdict = words(experiment), experiment.verdict
    assert text.startswith(f"{verdict.sentence} Ranking by dtw {name} error (lower is better)")
    assert ("(chance 50 %)" if by == "pair" else "(chance 75 %)") in text
    for place, index in enumerate(verdict.ranking, 1):
        result = experiment.results[index]
        assert (
            f"{place}{'*' * (index in verdict.best)} {result.features} {percent(result.estimate_of(by))}"
            in text
        )


@pytest.mark.parametrize("format", ["table", "markdown", "latex", "html"])
def test_cautions_stand_ahead_of_the_tables_and_notes_after(format):
    cautions = ["One class is louder."]
    text = render(replace(runs.scored(), cautions=cautions, notes=[*cautions, "Rates were mixed."]), format)
    assert text.count("louder") == 1
    assert text.index("louder") < text.index("Ranking by") < text.index("Rates were mixed")


def test_the_report_says_what_it_rests_on():
    text = words(runs.run(), details=True)
    for expected in [
        "45 of 45 instances, 3 classes, 8 kHz",
        "speakers 5 (",
        "5 folds, by speaker",
        "jump=12",
    ]:
        assert expected in text
    assert "synthetic" not in text
    assert "File:" not in text


def test_each_value_is_in_its_own_row_and_column():
    experiment = runs.run(metrics="q3,n3", classifiers="dtw,knn", snr="clean,-5")
    text = words(experiment)
    for name in ("plp", "mfcc", "lfcc"):
        q3, n3, knn = (find(experiment, name, measure, "-5").estimate for measure in ("q3", "n3", "knn"))
        assert f"{name} -5 dB {q3.value:.3f} [{q3.low:.3f}, {q3.high:.3f}] {percent(n3)}" in text
        assert f"{name} pool (implied) -5 dB {percent(knn)}" in text


def test_another_classifier_shows_its_own_order():
    experiment = runs.scored("abcd", THREE, classifiers="dtw,knn", by="pair")
    errors = {name: find(experiment, name, "knn").estimate for name in THREE}
    for place, name in enumerate(sorted(THREE, key=lambda name: errors[name].value), 1):
        assert f" {place} {name} pool (implied) {percent(errors[name])}" in words(experiment)


def test_every_condition_has_its_verdict_and_column():
    experiment = runs.run(
        "plp,mfcc", metrics="none", classifiers="dtw", conditions="clean,telephone+noise:snr=-9"
    )
    text, verdicts = words(experiment), experiment.verdicts
    assert [each.condition for each in verdicts] == ["clean", "telephone+noise:snr=-9", "all"]
    assert experiment.verdict is verdicts[2]
    assert text.startswith(verdicts[2].sentence)
    assert f"clean: {verdicts[0].sentence} telephone+noise:snr=-9: {verdicts[1].sentence}" in text
    means = {}
    for name in ("plp", "mfcc"):
        errors = [100 * find(experiment, name, "dtw", each.condition).estimate.value for each in verdicts[:2]]
        means[name] = sum(errors) / 2
        assert f"{name} {errors[0]:.1f} {errors[1]:.1f} {means[name]:.1f}" in text.replace("*", "")
    assert experiment.results[verdicts[2].ranking[0]].features == min(means, key=means.get)
    assert [each.condition for each in runs.run().verdicts] == ["clean"]


def test_units_are_called_so_and_shown_beside_their_shuffled_value():
    experiment = runs.run("mfcc:kmeans=4|16,plp", classifiers="dtw")
    text, pnmi = words(experiment), find(experiment, "mfcc:kmeans=16", "pnmi")
    assert "mfcc:kmeans=4 and mfcc:kmeans=16 are discrete units" in text
    assert 0 < pnmi.chance < pnmi.estimate.value
    assert "pnmi (labels shuffled)" in text
    after_heading = text.partition("pnmi (labels shuffled)")[2]
    shown = re.search(r"mfcc:kmeans=16 .*?([\d.]+) \[[^\]]*\] +\(([\d.]+)\)", after_heading).groups()
    assert list(map(float, shown)) == pytest.approx([pnmi.estimate.value, pnmi.chance], abs=1e-3)
    assert "bitrate disagree" not in text
    assert "are discrete units" not in words(runs.run())


def test_a_chosen_pool_is_not_called_implied():
    assert "implied" not in words(runs.scored(classifiers="knn", normalisers="pool"))
    assert "pool (implied)" in words(runs.scored(classifiers="knn"))


def test_a_label_that_could_not_be_typed_is_shown_as_it_is():
    assert '1* a:b=5"disk+' in words(runs.scored(names=('a:b=5"disk+',)))


def test_options_in_force_give_each_name_in_full_once():
    text = words(
        runs.run("plp,plp:order=8..10,plp:cmvn=speaker", metrics="none", classifiers="dtw"), details=True
    )
    assert re.search(r"force plp order=12 c0=false .* or with order=8\.\.10 or with cmvn=speaker dtw", text)


def test_long_names_fit_eighty_columns_and_stay_apart():
    text = render(runs.many(), "table", details=True)
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "\x1b" not in text
    ranking = text[text.index("Ranking by") : text.index("Brackets hold")]
    assert len(re.findall(r"^ ?\d+[* ] .*\].*\d$", ranking, re.MULTILINE)) == 21
    assert set(re.findall(r"encoder:…:layer=(\d+)", ranking)) == set(map(str, range(13)))
    assert f"encoder:… stands for encoder:model={runs.MODEL}." in text
    assert "lfcc:cmvn=speaker" in ranking
    assert "layer=0..12" in text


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
    assert format_numbers(values, percent=is_percent) == shown


@pytest.mark.parametrize("format", ["table", "csv", "markdown", "latex"])
def test_nothing_undefined_is_printed_as_nan(format):
    text = render(runs.undefined(), format, pairs=True, classes=True, versus="plp")
    assert not re.search(r"\b(nan|inf|None)\b", text)


@pytest.mark.parametrize("format", ["table", "markdown", "latex"])
def test_a_synthetic_corpus_is_called_so(format):
    real = runs.scored()
    synthetic = replace(real, corpus=replace(real.corpus, synthetic=True))
    assert "say nothing about real speech" in " ".join(render(synthetic, format).split())
    assert "say nothing about real speech" in " ".join(render([real, synthetic], format).split())


def test_pairs_and_classes_drill_down():
    experiment = runs.scored(metrics="q3")
    q3, dtw = experiment.results
    text = words(experiment, pairs=True, classes=True, details=True)
    hardest = max([(0, 1), (0, 2), (1, 2)], key=dtw.pairs.__getitem__)
    first, second = ("abc"[index] for index in hardest)
    assert f"─ mine {first} vs {second} ({100 * dtw.pairs[hardest]:.1f})" in text
    assert f"─ {first} {second} {100 * dtw.pairs[hardest]:.1f} {q3.pairs[hardest]:.3f}" in text
    assert (
        "mine " + " ".join(f"{100 * row[i] / row.sum():.1f}" for i, row in enumerate(dtw.confusion)) in text
    )
    assert "b " + " ".join(f"{count:g}" for count in dtw.confusion[1]) in text
    assert "Confusion" not in words(experiment)


def test_a_large_drill_down_says_what_it_leaves_out(monkeypatch):
    monkeypatch.setattr("featqual.report.drilldown.MOST_PAIR_ROWS", 40)
    experiment = runs.scored(tuple(f"w{i}" for i in range(66)), THREE[:2], takes=1)
    text = words(experiment, pairs=True, classes=True)
    assert "20 hardest of 2,145 pairs" in text
    assert "most often taken for" in text
    assert "the first 1 of 2 rows" in text


def test_the_first_papers_tables_name_what_ran():
    experiment = runs.metric_study()
    text, study = words(experiment), experiment.study
    assert study.sentence in text
    assert "DTW" not in text
    tables = re.split(r"Table \d\. ", text)
    for name in ("plp", "mfcc", "lfcc"):
        wins = study.metric_wins[f"{name} with pool"]
        assert f"{name} pool {100 * wins['q2']:.1f} {100 * wins['q3']:.1f}" in tables[1]
        assert f"{name} pool {100 * study.feature_wins[f'{name} with pool']:.1f}" in tables[2]
        assert f"{name} pool {percent(find(experiment, name, 'knn').estimate)}" in tables[3]
    assert "follows the knn distance" in tables[1]
    assert tables[3].startswith("knn error")


def test_the_second_papers_tables():
    experiment = runs.trace_study()
    result, text = experiment.results[experiment.study.systems["DTW"]], words(experiment)
    error = result.multiclass
    assert (
        f"DTW {100 - 100 * error.value:.1f} [{100 - 100 * error.high:.1f}, {100 - 100 * error.low:.1f}]"
        in text
    )
    assert "Table 2. Accuracy per class, % system c0 c1 c2" in text
    assert "Ranking by multi-class error" in text
    assert f" DTW {percent(error)}" in text


def test_a_front_end_that_all_rows_share_gives_way_to_the_numbers():
    label = "mfcc:order=8:hop=0.001:window=0.032"
    text = words(runs.scored(names=(label,), classifiers="knn", normalisers="ts:points=100,pool:points=200"))
    assert f"In every row, the front end is {label}." in text
    assert "continued" not in text


def test_a_comparison_says_what_differs():
    first, second = runs.scored(by="pair"), runs.scored(seed=1, takes=3)
    (result,) = second.results
    (dtw,) = result.components["measure"]
    changed = result.components | {"measure": [replace(dtw, options=dtw.options | {"k": 3})]}
    text = words([first, replace(second, results=[replace(result, components=changed)])])
    for expected in [
        "scored different instances",
        "seed A: 0 B: 1",
        "k of dtw A: 1 B: 3",
        "instances A: 30 B: 45",
    ]:
        assert expected in text
    (a,) = first.results
    assert f"mine A {percent(a.estimate)} mine B {percent(result.estimate)}" in text
    assert "chance 66" not in text
    assert "the same instances" in words([first, first])
    assert "No setting differs" in words([first, first])


def test_awkward_labels_are_shown_as_typed():
    text = render(runs.scored(runs.AWKWARD, takes=1), "table", classes=True)
    assert all(character.isprintable() for character in text.replace("\n", ""))
    assert max(map(cell_len, text.splitlines())) <= 80
    for label in runs.AWKWARD:
        assert re.search(rf"^{re.escape(visible(label))} +\d", text, re.MULTILINE)
    assert visible("\x1b[31m") == r"\x1b[31m"


def test_other_commands_print_through_the_same_blocks(capsys):
    rows = [("[b]\x1b", 7), ("b", 1000)]
    print_blocks([Facts("Options", [("k=1", "nearest")]), ReportTable.of("", ["class", "count"], rows, [1])])
    lines = capsys.readouterr().out.splitlines()
    assert lines[:4] == ["Options", "k=1  nearest", "", "class    count"]
    assert lines[5:] == [r"[b]\x1b      7", "b         1000"]
