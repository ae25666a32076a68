"""`featqual plugins`, with plugin files that are sound and broken."""

import json
from pathlib import Path

import pytest

from tests.support import cli, shared

TEMPLATE = '''
from dataclasses import dataclass
import featqual

@dataclass(frozen=True)
class Gap(featqual.PairMetric):
    """Gap of [/a/] and :a: means.

    A second paragraph.
    """

    name = "gap"
    higher_is_better = True
    power: int = featqual.option(2, "the exponent", minimum=1, maximum=4)

    def score(self, a, b):
        return float(abs(a.mean() - b.mean()) ** self.power)

@featqual.hookimpl
def featqual_metrics():
    return [Gap]
'''


def plugin(old="", new=""):
    Path("mine.py").write_text(TEMPLATE.replace(old, new))
    return "--plugin", "mine.py"


def words(text):
    return " ".join(text.split())


def test_the_bare_command_lists_every_kind():
    listed = cli("plugins", *plugin())
    assert listed == cli("plugins", "list", *plugin()) == cli("plugins", *plugin(), "list")
    assert listed.status == 0
    assert "gap Gap of [/a/] and :a: means. [mine.py]" in words(listed.out)
    for word in ("Front ends", "Metrics", "Classifiers", "Normalisers", "Corpus readers", "mfcc"):
        assert word in listed.out
    assert "Problems" not in listed.out


def test_the_list_as_json():
    listed = json.loads(cli("plugins", "list", "--format", "json", *plugin()).out)
    [gap] = [each for each in listed["components"] if each["name"] == "gap"]
    assert (gap["kind"], gap["plugin"], listed["problems"]) == ("metric", "mine.py", [])
    assert gap["options"] == [
        {
            "name": "power",
            "default": "2",
            "accepts": "a whole number from 1 to 4",
            "minimum": 1,
            "maximum": 4,
            "help": "the exponent",
        }
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("GAP", ["A second paragraph.", "power=2 the exponent (a whole number from 1 to 4)"]),
        ("linear", ["a classifier from featqual", "a normaliser from featqual"]),
        ("precomputed", ["path (required)", "deltas=0", "cmvn="]),
        ("knn", ["k=1", "templates=all"]),
    ],
)
def test_show(name, expected):
    shown = words(cli("plugins", "show", name, *plugin()).out)
    assert [each for each in expected if each not in shown] == []


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("import featqual", "import absent_module", "No module named 'absent_module'"),
        ("import featqual", "import sys; sys.exit(3)", "SystemExit"),
        ("return [Gap]", "return [Gap", "SyntaxError"),
        ("featqual_metrics", "featqual_metric", "Did you mean featqual_metrics?"),
        ("@featqual.hookimpl", "", "@featqual.hookimpl"),
        ('"gap"', '"Q3"', "taken by featqual_pairs"),
        ("def score", "def scores", "does not define score"),
        ("power: int", "power: 'Absent'", "Absent"),
        ("import featqual", "raise ValueError('\\x1b[2J')", "\\x1b[2J"),
    ],
)
def test_a_broken_plugin_is_named_with_the_reason(old, new, reason):
    listed, checked = (cli("plugins", command, *plugin(old, new)) for command in ("list", "check"))
    components, problems = listed.out.split("Problems\n")
    assert (listed.status, checked.status) == (0, 1)
    assert "mfcc" in components
    assert "mine.py: " in problems
    assert reason in words(problems)
    assert reason in words(checked.out)


def test_check_with_a_file_checks_only_that_file():
    checked = cli("plugins", "check", *plugin())
    assert (checked.status, words(checked.out)) == (0, "metric gap: 10 passed Checks: 10 passed.")


def test_check_expands_ranges_and_reports_each_failure():
    checked = cli(
        "plugins", "check", "gap:power=1..2", *plugin("** self.power", "+ [0, 1e999][self.power - 1]")
    )
    assert checked.status == 1
    assert "gap:power=1: 10 passed" in checked.out
    assert "failed finite: it gave an infinite value" in words(checked.out)


def test_options_choose_between_kinds_that_share_a_name():
    assert cli("plugins", "check", "linear:points=3").out.startswith("normaliser linear:points=3: 9 passed\n")


def test_a_default_model_is_not_fetched_unless_options_are_given():
    fetching = "model: str = 'big'\n    def fingerprint(self): return self.model\n    def score"
    assert "gap: 1 skipped" in cli("plugins", "check", *plugin("def score", fetching)).out
    assert "10 passed" in cli("plugins", "check", "gap:model=big", *plugin("def score", fetching)).out


def test_precomputed_features_are_checked_on_their_corpus():
    assert cli("extract", "--features", "mfcc", "--out", "stored").status == 0
    assert "10 passed" in cli("plugins", "check", "precomputed:path=stored").out
    absent = cli("plugins", "check", "precomputed:path=absent")
    assert absent.status == 1
    assert "not a folder" in words(absent.out)


def test_a_reader_is_checked_on_the_corpus_given():
    checked = cli("plugins", "check", "textgrid", "--corpus", shared("corpora", "an4"))
    assert (checked.status, checked.out.splitlines()[0]) == (0, "reader textgrid: 7 passed")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", "mfc"], "Did you mean mfcc?"),
        (["check", "mfc"], "Did you mean mfcc?"),
        (["check", "pool:points=0"], "points must be"),
        (["list", "--plugin", "absent.py"], "no such file"),
    ],
)
def test_bad_usage(arguments, message):
    refused = cli("plugins", *arguments)
    assert (refused.status, refused.out) == (2, "")
    assert message in refused.err
