import json
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import featqual
from featqual.registry import Registry, resolve
from tests.engine.tones import figures, flags
from tests.support import cli, process

REGISTRY = Registry()


def labels(kind, choices):
    return [each.label for each in resolve(kind, choices, REGISTRY)]


def test_ranges_lists_and_letter_case():
    assert labels("features", ["MFCC:order=8..9:deltas=0..1, plp", "lfcc+Plp:order=5..6"]) == [
        *("mfcc:order=8:deltas=0", "mfcc:order=8:deltas=1", "mfcc:order=9:deltas=0", "mfcc:order=9:deltas=1"),
        *("plp", "lfcc+plp:order=5", "lfcc+plp:order=6"),
    ]


def test_quotes_protect_separators():
    assert str(featqual.create("features", 'precomputed:path="C:/a,b+c"').path) == "C:/a,b+c"


def test_a_list_gives_a_row_each_and_a_number_may_be_a_fraction():
    named = resolve("features", "mfcc:hop=1/75|0.02:order=3..4|9", REGISTRY)
    found = [(each.component.parts[0].system.hop, each.component.parts[0].system.order) for each in named]
    assert found == [(hop, order) for hop in (1 / 75, 0.02) for order in (3, 4, 9)]
    assert named[0].label == "mfcc:hop=1/75:order=3"


@pytest.mark.parametrize("path", [r"C:\feats", "d:/my feats/run 1"])
def test_a_windows_path_needs_no_quotes(path):
    system = featqual.create("features", f"precomputed:path={path}:hop=0.02")
    assert (system.path, system.hop) == (Path(path), 0.02)


@pytest.mark.parametrize(
    ("kind", "name", "options"),
    [
        ("classifier", "dtw", {"band": "itakuraa"}),
        ("classifier", "dtw", {"band": "Itakura"}),
        ("normaliser", "pool", {"points": "8 "}),
        ("normaliser", "pool", {"points": 2.5}),
        ("features", "mfcc", {"c0": "maybe"}),
    ],
)
def test_an_object_is_checked_as_its_notation_is(kind, name, options):
    with pytest.raises(featqual.InputError, match=f"{next(iter(options))} must be"):
        resolve(kind, REGISTRY.lookup(kind, name)(**options), REGISTRY)


def test_the_shared_options_of_an_object_are_checked_too():
    with pytest.raises(featqual.InputError, match="cmvn must be"):
        resolve(
            "features", featqual.FrontEnd.of(featqual.create("features", "mfcc"), cmvn="speakers"), REGISTRY
        )


def test_every_built_in_reads_its_own_spelling():
    for kind in ("metric", "classifier", "normaliser"):
        for holder in REGISTRY.components[kind].values():
            assert featqual.create(kind, holder().notation(), REGISTRY) == holder()


@given(
    st.lists(
        st.sampled_from(
            ["mfcc", "order", "deltas", ":", "=", ",", "+", '"', "..", "|", "/", "2", "-1", "1e999", " ", "²"]
        )
    )
)
def test_any_text_gives_components_or_a_refusal(words):
    try:
        named = resolve("features", "".join(words), REGISTRY)
    except featqual.InputError as error:
        assert str(error)
    else:
        assert all(each.label.startswith("mfcc") for each in named)


def test_the_grid_and_its_implied_pool(tones):
    done = cli(
        "run",
        *flags(tones),
        "--features",
        "plp",
        "--features",
        "plp,mfcc",
        "--metric",
        "n3",
        "--classifier",
        "knn",
        "--normaliser",
        "none,its",
        "--format",
        "json",
    )
    rows = figures(json.loads(done.out))
    assert [(each["features"], each["normaliser"], each["measure"]) for each in rows] == [
        (features, *rest)
        for features in ("plp", "mfcc")
        for rest in (("none", "n3"), ("pool", "knn"), ("its", "n3"), ("its", "knn"))
    ]
    assert [each["value"] for each in rows[::2]] == [each["value"] for each in rows[1::2]]


def test_objects_that_are_spelt_alike_keep_their_own_rows(tones):
    def scaled(factor):
        @dataclass(frozen=True)
        class Scaled(featqual.PairMetric):
            name = "scaled"
            higher_is_better = True

            def score(self, a, b):
                return factor

        return Scaled()

    rows = figures(featqual.run(features="mfcc", metrics=map(scaled, (1, 2)), classifiers=[], **tones))
    assert [(each["measure"], each["value"]) for each in rows] == [("scaled", 1), ("scaled #2", 2)]


@pytest.mark.parametrize("start", [featqual.run, featqual.study])
def test_the_recorded_command_repeats_the_experiment(tones, start):
    first = start(
        features=["plp:order=7..8", featqual.create("features", "mfcc:c0=true")],
        metrics=["q1", "q3"],
        snr=["clean", -5],
        classes=["c0", "c2"],
        per_class=8,
        seed=3,
        folds=3,
        **tones,
    )
    again = cli(*shlex.split(first.provenance.command)[1:], "--no-cache", "--format", "json")
    assert figures(json.loads(again.out)) == figures(first)


@pytest.mark.parametrize(
    ("typed", "offer"),
    [("--features plp,mf", "plp,mfcc"), ("--classifier dt", "dtw"), ("--corpus arab", "arabic-digits")],
)
def test_shell_completion_offers_names(typed, offer):
    done = process(_FEATQUAL_COMPLETE="complete_bash", COMP_WORDS=f"featqual run {typed}", COMP_CWORD="3")
    assert done.out.split() == [offer]


def test_a_corpus_entry_sets_experiment_options_and_flags_override_it(tones):
    options = 'split = "instance"\nfolds = 3\nsnr = ["clean", 5]'
    entry = f'[mine]\npath = "tones"\npattern = "{tones["pattern"]}"\n{options}'
    Path("corpora.toml").write_text(entry)
    experiment = featqual.run("mine", "plp", folds=4)
    assert (experiment.corpus.split, experiment.corpus.folds) == ("instance", 4)
    assert {each.condition for each in experiment.results} == {"clean", "5"}
    Path("corpora.toml").write_text(entry.replace("3", "1"))
    with pytest.raises(featqual.InputError, match=r"folds of \[mine\] must be"):
        featqual.run("mine")
