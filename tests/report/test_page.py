import base64
import re
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest

from featqual.components.wording import visible
from featqual.report import notebook_html, render
from featqual.report.figures import files
from tests.report import made

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


def opened(browser, text):
    """The page, once it has loaded with no message, no request and every figure drawn."""
    path = Path("report.html").absolute()
    path.write_text(text, encoding="utf-8")
    page, events = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happened: events.append(str(happened)))
    page.on("request", lambda request: events.append(request.url))
    page.goto(path.as_uri())
    assert [event for event in events if not event.startswith("data:")] == [path.as_uri()]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    return page


def texts(svg):
    return ["".join(element.itertext()) for element in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def figures_in(page):
    found = re.findall(r'alt="(.*?)" src="data:image/svg\+xml;base64,(.*?)"', page)
    return {name: texts(base64.b64decode(data)) for name, data in found}


def test_a_large_page_opens_offline_with_every_figure(browser):
    experiment = made.experiment(made.FIFTY, made.PHONES, conditions=["clean", "10"], synthetic=True)
    text = render([experiment], "html")
    assert len(text) < 2_000_000
    figures = figures_in(text)
    sweeps = ["sweep-hf-layer", "sweep-mfcc-order", "sweep-mfcc-deltas", "sweep-plp-lifter"]
    assert set(figures) == {
        "ranking",
        *sweeps,
        "noise",
        "metrics",
        "agreement-dtw",
        "pairs",
        "confusion",
        "instances",
    }
    assert all(any("(synthetic)" in line for line in lines) for lines in figures.values())
    shown = opened(browser, text).inner_text("main")
    for expected in (experiment.verdict.sentence, experiment.provenance.command, "numpy", "per_class"):
        assert expected in shown


def test_labels_stay_text_in_the_page_and_its_figures(browser):
    experiment = made.experiment(["plp"], made.AWKWARD)
    name = "</title><b>$x^$"
    experiment = replace(experiment, corpus=replace(experiment.corpus, name=name), notes=["<i>a</i>"])
    text = render([experiment], "html", classes=True)
    page = opened(browser, text)
    assert page.locator("b, i, script").count() == 0
    assert page.title() == f"Front ends on {name}"
    labels = list(map(visible, made.AWKWARD))
    assert page.locator("table").last.locator("td:first-child").all_inner_texts() == labels
    for figure in ("pairs", "confusion", "instances"):
        assert set(labels) <= set(figures_in(text)[figure])


def test_a_comparison_of_studies_opens(browser):
    text = render([made.metric_study(), made.trace_study()], "html")
    assert "comparison-dtw" in figures_in(text)
    shown = opened(browser, text).inner_text("main")
    for expected in ("What differs", "Run B: Verdict", "Table 3. DTW error", "Table 2. Accuracy per class"):
        assert expected in shown


def test_undefined_values_are_drawn_without_nan():
    figures = figures_in(render([made.undefined()], "html"))
    assert "n/a" in figures["ranking"]
    assert not any("nan" in line.lower() for lines in figures.values() for line in lines)


def test_the_ranking_figure_is_in_the_order_of_the_verdict():
    experiment = made.experiment(classes="ab", metrics=[])
    ranked = [experiment.results[index] for index in experiment.verdict.ranking]
    lines = texts(files([experiment], "svg")["ranking.svg"].data)
    assert [line for line in lines if line in ("plp", "mfcc", "lfcc")] == [each.features for each in ranked]
    values = [f"{100 * each.estimate.value:.1f}" for each in ranked]
    assert [line for line in lines if line in values] == values


def test_options_of_normalisers_and_classifiers_are_swept_too():
    experiment = made.experiment(["plp"], "ab", [], ["dtw:k=1", "dtw:k=2"], ["ts:points=5", "ts:points=9"])
    assert {"sweep-dtw-k.svg", "sweep-ts-points.svg"} <= set(files([experiment], "svg"))


@pytest.mark.parametrize(("format", "start"), [("pdf", b"%PDF"), ("png", b"\x89PNG"), ("svg", b"<?xml")])
def test_figure_files_are_repeatable_whatever_the_users_style(format, start):
    experiment = made.experiment(["plp"], ["$x^$", "ʃ"], [])
    plain = files([experiment], format)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        assert files([experiment], format) == plain
    assert set(plain) == {f"{name}.{format}" for name in ("ranking", "pairs", "confusion", "instances")}
    assert all(picture.data.startswith(start) and not picture.lacks_glyphs for picture in plain.values())


def test_a_character_that_no_font_has_is_noticed():
    assert files([made.experiment(["plp"], ["a", "\U00012000"], [])], "pdf")["pairs.pdf"].lacks_glyphs


def test_a_notebook_shows_the_tables():
    experiment = made.experiment(classes=["<b>", "$x$", "c"])
    fragment = experiment._repr_html_()
    assert fragment == notebook_html(experiment)
    assert "<table>" in fragment
    assert "&lt;b&gt;" in fragment
    assert "<b>" not in fragment
    assert "<html" not in fragment
