import base64
import io
import itertools
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import matplotlib.colors
import numpy as np
import pytest
import soundfile
from scipy import stats

import featqual
from featqual.components.wording import visible
from featqual.report import figures, notebook_html, render
from featqual.report.figures import canvas, curves, intervals, scatters
from featqual.report.report import Report
from tests.report import runs

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PHONE = {"width": 360, "height": 700}


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def ranking_alone(monkeypatch):
    """Figures take most of a page's time."""
    monkeypatch.setattr(figures, "_DRAWINGS", [intervals.ranking])


def opened(browser, text):
    """The page on a phone, once it has loaded with no message, no request and every figure drawn."""
    path = Path("report.html").absolute()
    path.write_text(text, encoding="utf-8")
    page, events = browser.new_page(viewport=PHONE), []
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


def charts(draw, experiment):
    return {chart.name: chart.figure for chart in draw(Report(experiment))}


def files(experiment, format):
    return figures.pictures_by_file_name([Report(experiment)], format)


def test_a_large_page_opens_offline_with_every_figure(browser):
    experiment = runs.many()
    experiment = replace(experiment, corpus=replace(experiment.corpus, name="vowels", synthetic=True))
    text = render(experiment, "html", versus="plp", per="speaker", suspects=3)
    drawn = figures_in(text)
    assert set(drawn) == {
        *(
            "ranking",
            "size",
            "det",
            "versus",
            "per-speaker-knn",
            "metrics",
            "agreement-knn",
            "pairs",
            "confusion",
            "instances",
        ),
        *("sweep-encoder-layer", "sweep-mfcc-order", "sweep-mfcc-deltas"),
    }
    assert all("(synthetic)" in lines and "vowels" not in "".join(lines) for lines in drawn.values())
    assert "<audio" not in text
    shown = opened(browser, text).inner_text("main")
    for expected in (
        experiment.verdict.sentence,
        experiment.provenance.command,
        "numpy",
        "minus that of plp",
    ):
        assert expected in shown


def test_labels_stay_text_in_the_page_and_its_figures(browser):
    experiment, name = runs.scored(runs.AWKWARD, takes=1), "</title><b>$x^$"
    experiment = replace(experiment, corpus=replace(experiment.corpus, name=name), notes=["<i>a</i>"])
    text = render(experiment, "html", classes=True)
    page = opened(browser, text)
    assert page.locator("b, i, script").count() == 0
    assert page.title() == f"Front ends on {name}"
    labels = list(map(visible, experiment.corpus.classes))
    assert page.locator("table").last.locator("td:first-child").all_inner_texts() == labels
    for figure in ("pairs", "confusion", "instances"):
        assert set(labels) <= set(figures_in(text)[figure])


def test_a_comparison_of_studies_opens(browser, ranking_alone):
    text = render([runs.metric_study(), runs.metric_study(), runs.trace_study()], "html")
    assert "comparison-knn" in figures_in(text)
    shown = opened(browser, text).inner_text("main")
    for expected in ("What differs", "Run C: Verdict", "Table 3. knn error", "Table 2. Accuracy per class"):
        assert expected in shown


def test_undefined_values_are_drawn_without_nan():
    drawn = figures_in(render(runs.undefined(), "html"))
    assert "n/a" in drawn["ranking"]
    assert not any("nan" in line.lower() for lines in drawn.values() for line in lines)


def test_the_ranking_figure_follows_the_verdict():
    experiment = runs.scored("abcd", ("mine", "worse", "worst"), by="multiclass")
    ranked = [experiment.results[index] for index in experiment.verdict.ranking]
    axes = charts(intervals.ranking, experiment)["ranking"].axes[0]
    assert [each.get_text() for each in axes.get_yticklabels()] == [each.features for each in ranked]
    assert [each.get_text() for each in axes.texts] == [
        f"{100 * each.multiclass.value:.1f}" for each in ranked
    ]
    assert "chance 75 %" in axes.get_xlabel()


def test_the_agreement_figure_plots_the_error_that_was_correlated():
    experiment = runs.scored("abcd", ("mine", "worse", "worst"), metrics="q3", by="multiclass")
    (axes,) = charts(scatters.agreement, experiment)["agreement-dtw"].axes
    points = np.concatenate([line.get_xydata() for line in axes.lines])
    assert sorted(points[:, 1]) == sorted(100 * each.multiclass.value for each in experiment.results[1::2])
    assert axes.get_title() == f"agreement {stats.spearmanr(points).statistic:.2f}"


def test_a_sweep_has_the_other_rows_as_baselines():
    experiment = runs.run("mfcc:order=2..4,plp:order=2", metrics="none", classifiers="dtw")
    (figure,) = charts(curves.sweeps, experiment).values()
    errors = [100 * each.estimate.value for each in experiment.results]
    lines = {line.get_linestyle(): line for line in figure.axes[0].lines}
    np.testing.assert_allclose(lines["-"].get_xydata(), list(zip([2, 3, 4], errors, strict=False)))
    assert list(lines["--"].get_ydata()) == [errors[3]] * 2
    assert [each.get_text() for each in figure.legends[0].texts] == ["plp:order=2", "mfcc:order=N"]
    assert experiment.results[experiment.verdict.ranking[0]].features == "plp:order=2"


def test_options_of_normalisers_and_classifiers_are_swept_too():
    experiment = runs.scored(classifiers="dtw:k=1..2", normalisers="ts:points=5|9")
    assert set(charts(curves.sweeps, experiment)) == {"sweep-dtw-k", "sweep-ts-points"}


def test_levels_of_noise_are_a_curve_and_other_conditions_are_rows():
    noisy = runs.run(metrics="q3,n3", classifiers="dtw,knn", snr="clean,-5")
    mixed = runs.run("plp,mfcc", metrics="none", classifiers="dtw", conditions="clean,telephone+noise:snr=-9")
    assert (charts(intervals.conditions, noisy), charts(curves.snr_curves, mixed)) == ({}, {})
    axes = charts(curves.snr_curves, noisy)["noise"].axes[0]
    assert [each.get_text() for each in axes.get_xticklabels()] == ["clean", "-5"]
    axes = charts(intervals.conditions, mixed)["conditions"].axes[0]
    labels = [each.get_text().replace("\n", "") for each in axes.get_yticklabels()]
    assert labels == ["clean", "telephone+noise:snr=-9", "all"]
    drawn = sorted(x for line in axes.lines if line.get_marker() != "None" for x in line.get_xdata())
    errors = np.reshape([100 * each.estimate.value for each in mixed.results], (2, 2))
    assert drawn == pytest.approx(sorted([*errors.ravel(), *errors.mean(axis=0)]))


def test_units_get_a_figure_of_error_against_bit_rate():
    experiment = runs.run("mfcc:kmeans=4|16,plp", classifiers="dtw")
    axes = charts(curves.bit_rate, experiment)["bitrate"].axes[0]
    (curve,) = (line for line in axes.lines if line.get_linestyle() == "-")
    rates = [runs.find(experiment, f"mfcc:kmeans={count}", "bitrate").estimate.value for count in (4, 16)]
    assert list(curve.get_xdata()) == rates
    assert not charts(curves.bit_rate, runs.run())


def test_no_two_of_twelve_series_look_alike():
    looks = canvas.series_styles(list("abcdefghijkl"), 12).values()
    colours = [np.array(matplotlib.colors.to_rgb(look["color"])) for look in looks]
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(colours, 2)) > 0.23


def test_long_labels_give_figures_of_ordinary_size_and_stay_apart():
    labels = tuple(f"{'x' * 75}{middle}{'y' * 75}" for middle in "abc")
    experiment = runs.scored(labels, ("f" * 150,))
    for draw in figures._DRAWINGS:
        assert all(max(figure.get_size_inches()) < 9 for figure in charts(draw, experiment).values())
    assert len(set(canvas.shorten_all(labels, 24))) == 3


@pytest.mark.parametrize(("format", "start"), [("pdf", b"%PDF"), ("png", b"\x89PNG"), ("svg", b"<?xml")])
def test_figure_files_are_repeatable_whatever_the_users_style(format, start, ranking_alone):
    experiment = runs.scored(names=("$x^$", "ʃ"))
    plain = files(experiment, format)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        assert files(experiment, format) == plain
    assert plain[f"ranking.{format}"].data.startswith(start)
    assert not plain[f"ranking.{format}"].lacks_glyphs


def test_a_character_that_no_font_has_is_noticed(ranking_alone):
    assert files(runs.scored(names=("\U00012000",)), "pdf")["ranking.pdf"].lacks_glyphs


def test_a_notebook_shows_the_tables():
    experiment = runs.scored(names=("<b>",))
    fragment = experiment._repr_html_()
    assert fragment == notebook_html(experiment)
    assert "<table>" in fragment
    assert "&lt;b&gt;" in fragment
    assert "<b>" not in fragment
    assert "<html" not in fragment


@pytest.fixture
def mislabelled(ranking_alone):
    """A stored run in which c0_s1_1.wav is really of class c2."""
    corpus = runs.write_tones("tones", lambda *place: 4 if place == (0, 1, 1) else 2 * place[0])
    return featqual.load(featqual.run(features="mfcc", metrics="none", **corpus).path)


def sounds(page):
    found = re.findall(r'src="data:audio/wav;base64,(.*?)"', page)
    return [soundfile.read(io.BytesIO(base64.b64decode(each)))[0] for each in found]


def test_clips_are_the_suspect_and_typical_instances_and_play_from_the_keyboard(browser, mislabelled):
    text = mislabelled.report("html", suspects=1, clips=True)
    page = opened(browser, text)
    names = [each.partition(",")[0] for each in page.locator(".clips .note").all_inner_texts()]
    assert names[0] == "c0_s1_1.wav"
    assert [name[:5] for name in names[1:]] == ["c0_s1", "c2_s1"]
    assert len(set(names)) == 3
    for name, heard in zip(names, sounds(text), strict=True):
        np.testing.assert_allclose(heard, soundfile.read(f"tones/{name}")[0], atol=1e-4)
    page.locator(".scrolls[aria-label^=Suspects]").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    page.locator("audio").first.evaluate(
        "a => a.ended || new Promise((done, no) => {a.onended = done; a.onerror = no})"
    )
    assert page.evaluate("document.activeElement.duration") == pytest.approx(
        len(sounds(text)[0]) / 8000, abs=0.01
    )


def test_a_recording_that_moved_or_changed_is_said_so_and_not_played(mislabelled, capsys):
    os.utime("tones/c0_s1_1.wav", (0, 0))
    assert len(sounds(mislabelled.report("html", suspects=1, clips=True))) == 3
    soundfile.write("tones/c0_s1_1.wav", soundfile.read("tones/c0_s1_1.wav")[0][::-1], runs.RATE)
    text = mislabelled.report("html", suspects=1, clips=True)
    assert (len(sounds(text)), text.count("has changed")) == (2, 1)
    Path("tones").rename("elsewhere")
    text = mislabelled.report("html", suspects=1, clips=True)
    assert (len(sounds(text)), text.count("has moved")) == (0, 3)
    assert "cannot play 3 of 3 clips" in capsys.readouterr().err


def test_the_demo_can_be_heard_and_arrays_cannot(ranking_alone):
    demo = featqual.run(features="pitch", metrics="none", classifiers="dtw", top=3, per_class=8, out=False)
    assert len(sounds(demo.report("html", suspects=1, clips=True))) == 3
    assert "knows of no file" in runs.scored().report("html", suspects=1, clips=True)


def test_on_a_phone_figures_are_legible_and_no_column_is_hidden_unseen(browser):
    experiment = runs.run(metrics="q3,n3", classifiers="dtw,knn", snr="clean,-5")
    page = opened(browser, render(experiment, "html", suspects=3))
    for source, width in page.evaluate("[...document.images].map(image => [image.src, image.clientWidth])"):
        svg = base64.b64decode(source.partition(",")[2]).decode()
        points_across = float(re.search(r'width="([\d.]+)pt"', svg)[1])
        smallest = min(map(float, re.findall(r"font(?:-size)?: (?:\d+ )?([\d.]+)px", svg)))
        assert smallest * width / points_across > 9.5
    cut_off = (
        "[...document.querySelectorAll('td')].filter(cell => cell.getBoundingClientRect().right > innerWidth)"
    )
    assert page.evaluate(f"{cut_off}.length") == 0


def test_the_page_follows_a_dark_theme(browser, ranking_alone):
    page = opened(browser, render(runs.scored(), "html"))

    def text_brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate("getComputedStyle(document.querySelector('td')).color")
        return np.mean([float(part) for part in re.findall(r"[\d.]+", colour)[:3]])

    assert text_brightness("light") < 80 and text_brightness("dark") > 180


def test_right_to_left_labels_keep_their_places(browser, ranking_alone):
    page = opened(browser, render(runs.scored(("אב", "גד", "הו")), "html"))
    page.set_viewport_size({"width": 1200, "height": 700})
    lefts = page.evaluate("""() => {
        const cell = [...document.querySelectorAll('td')].find(cell => cell.textContent.includes(' vs '));
        const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), range = new Range(), lefts = [];
        while (walker.nextNode())
            for (const word of walker.currentNode.data.matchAll(/[א-ת]+|vs|[\\d.]+/g)) {
                range.setStart(walker.currentNode, word.index);
                range.setEnd(walker.currentNode, word.index + word[0].length);
                lefts.push(range.getBoundingClientRect().left);
            }
        return lefts;
    }""")
    assert len(lefts) == 4 and lefts == sorted(lefts)
