import csv
import html
import io
import re
import shutil
import subprocess
import unicodedata
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from featqual.components.wording import visible
from featqual.report import render
from featqual.report.formats import markdown
from featqual.report.formats.csv import as_text
from featqual.report.formats.tex_fonts import TIPA
from tests.report import runs

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SPREADSHEET_LABELS = [
    *runs.AWKWARD,
    *["+1", "-1", "-a", "1.50", "1,5", "50%", "$5", "(5)", "12:30", "3 pm", "mar-1", "1 May", "2020-01-02"],
    *["false", "NaN", "inf", "1234567890123456789", "#N/A", " =1", "1E+3", "a1", "ma3"],
]


def run(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    done = subprocess.run(
        [program, *arguments], capture_output=True, text=True, errors="replace", timeout=120
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def test_csv_has_one_unrounded_row_for_each_result():
    experiment = runs.run(metrics="q3,n3", classifiers="dtw,knn", snr="clean,-5")
    rows = [row for row in rows_of(render([experiment], "csv")) if row["table"] == "results"]
    assert [(row["features"], row["condition"], row["measure"], float(row["value"])) for row in rows] == [
        (each.features, each.condition, each.measure, each.estimate.value) for each in experiment.results
    ]
    best = {index for verdict in experiment.verdicts[:2] for index in verdict.best}
    assert {index for index, row in enumerate(rows) if row["best"] == "True"} == best
    assert {row["synthetic"] for row in rows} == {"False"}


def test_csv_drills_down_in_the_same_columns():
    experiment = runs.scored()
    (dtw,) = experiment.results
    rows = rows_of(render([experiment], "csv", pairs=True, classes=True))
    values = {(row["table"], row["class"], row["other_class"]): float(row["value"]) for row in rows}
    assert len(values) == 1 + 3 + 3 + 9
    assert values["pairs", "a", "c"] == dtw.pairs[0, 2]
    assert values["confusion", "c", "a"] == dtw.confusion[2, 0]
    assert values["accuracy", "b", ""] == dtw.confusion[1, 1] / dtw.confusion[1].sum()


def test_csv_holds_the_study():
    rows, study = rows_of(render(runs.metric_study(), "csv")), runs.metric_study().study
    values = {(row["table"], row["features"], row["measure"]): float(row["value"]) for row in rows}
    assert values["metric_wins", "plp with pool", "q3"] == study.metric_wins["plp with pool"]["q3"]
    assert values["feature_wins", "lfcc with pool", study.best_metric] == study.feature_wins["lfcc with pool"]


def test_csv_marks_only_what_a_spreadsheet_would_change():
    for label in ["0", "7", "-1", "aa", "ma3", "may", "nan", "$x$", "[a]", ".", "tʃ", "mfcc:order=8"]:
        assert as_text(label) == label
    for label in ["=1+1", "007", "+a", "-a", "@", "1/2", "1e3", "TRUE", "mar-1", "'a"]:
        assert as_text(label) == "'" + label


def test_labels_stay_text_in_a_spreadsheet():
    experiment = runs.scored(tuple(SPREADSHEET_LABELS), takes=1)
    text = render(experiment, "csv", classes=True)
    assert text.startswith("\ufeff")
    kept = [line for line in text.splitlines() if not line.startswith("confusion")]
    Path("report.csv").write_text("\n".join(kept), encoding="utf-8")
    profile = f"-env:UserInstallation={Path('profile').absolute().as_uri()}"
    # Commas, UTF-8, and the detection of dates, percentages and the like switched on.
    run(
        "soffice",
        profile,
        "--headless",
        "--infilter=CSV:44,34,76,1,,1033,false,true",
        "--convert-to",
        "fods",
        "report.csv",
    )
    rows = ElementTree.parse("report.fods").findall(".//{*}table-row")[2 : 2 + len(SPREADSHEET_LABELS)]
    for label, row in zip(experiment.corpus.classes, rows, strict=True):
        cell = row[kept[0].split(",").index("class")]
        attributes = {name.rpartition("}")[2]: value for name, value in cell.attrib.items()}
        assert "formula" not in attributes
        assert attributes["value-type"] == "string" or label in ("7", "-1")
        assert "".join(cell[0].itertext()).removeprefix("'") == visible(label)


def markdown_text(rendered):
    assert set(re.findall(r"</?(\w+)", rendered)) <= {"code"}
    return html.unescape(re.sub("</?code>", "", rendered))


def test_labels_stay_text_in_markdown():
    text = render(runs.scored(runs.AWKWARD, takes=1), "markdown", classes=True)
    confusion = MARKDOWN.render(text[text.index("**Confusion") :])
    shown = re.findall(r"<tr>\n<td>(.*)</td>", confusion)
    assert list(map(markdown_text, shown)) == list(map(visible, sorted(runs.AWKWARD)))
    assert "`$x$`" in text
    assert "`:a:`" in text


@given(st.lists(st.sampled_from([*"\\`*_[]()<>|&~#$:!-+.,1a \n", "[1, 2]", "&amp;", ":a:"])).map("".join))
def test_any_text_survives_a_markdown_cell(label):
    rendered = MARKDOWN.render(f"| x |\n|---|\n| {markdown.escape(label)} |")
    assert markdown_text(re.search("<td>(.*)</td>", rendered)[1]) == visible(label).strip()


def typeset(engine, text):
    Path("report.tex").write_text(text, encoding="utf-8")
    log = run(engine, "-interaction=nonstopmode", "-halt-on-error", "report.tex")
    return log, unicodedata.normalize("NFC", run("pdftotext", "-layout", "report.pdf", "-"))


@pytest.mark.parametrize("engine", ["pdflatex", "lualatex"])
def test_labels_stay_text_in_latex(engine):
    log, text = typeset(engine, render(runs.scored(runs.AWKWARD, takes=1), "latex", classes=True))
    assert "Missing character" not in log
    # What pdfTeX sets from tipa has no Unicode to read back.
    for label in filter(lambda label: engine == "lualatex" or label.isascii(), runs.AWKWARD):
        assert re.search(rf"^\s*{re.escape(visible(label))} +\d", text, re.MULTILINE), label


def test_long_names_fit_the_latex_page():
    log, text = typeset("pdflatex", render(runs.many(), "latex", versus="plp", per="speaker", suspects=3))
    assert "Overfull" not in log
    assert all(f":layer={layer} " in text for layer in range(13))


def test_latex_compiles_for_a_comparison_of_studies():
    _, text = typeset("pdflatex", render([runs.metric_study(), runs.trace_study()], "latex", pairs=True))
    assert "Table 3. knn error" in text
    assert "Table 2. Accuracy per class" in text


def test_pdflatex_sets_ipa_with_tipa():
    if (
        not shutil.which("kpsewhich")
        or subprocess.run(["kpsewhich", "tipa.sty"], capture_output=True).returncode
    ):
        pytest.skip("needs tipa")
    experiment = replace(runs.scored(), notes=[" ".join(TIPA), "ж"])
    _, text = typeset("pdflatex", render([experiment], "latex"))
    assert re.findall(r"U\+\w+", text) == ["U+0436"]
