"""Every built-in passes the conformance checks, and each check catches a component that is broken for it."""

import threading
import time
from dataclasses import dataclass, field

import numpy as np
import pytest

import featqual
from featqual import Frames
from featqual.reading import Segment
from featqual.testing import check, parametrize_with_checks
from featqual.testing.checks import CHECKS
from tests.support import ROOT


@dataclass(frozen=True)
class Energy(featqual.FeatureSystem):
    """Sound, but for the `fault` that it is given."""

    name = "energy"
    fault: str = ""

    def extract(self, audio, rate):
        size = rate // 100
        if self.fault == "in place":
            audio -= np.float32(1e-9) + audio[0]
        power = (audio[: len(audio) // size * size].reshape(-1, size) ** 2).mean(axis=1, keepdims=True)
        values, times = np.log(power + 1e-10), (np.arange(len(power)) + 0.5) * size / rate
        return {
            "tuple": (values, times),
            "flat": Frames(values[:, 0], times),
            "transposed": Frames(values.T, times),
            "no frame": Frames(values[:0], times[:0]),
            "complex": Frames(values * 1j, times),
            "varying width": Frames(np.tile(values, len(values)), times),
            "nan": Frames(values * np.nan, times),
            "no floor": Frames(np.where(power, values, -np.inf), times),
            "dither": Frames(values + np.random.default_rng().random(), times),
            "milliseconds": Frames(values, times * 1000),
            "too early": Frames(values, times / 10),
            "backwards": Frames(values, times[::-1]),
        }.get(self.fault, Frames(values, times))


class Shortcut(Energy):
    """Its batch form is another system."""

    @classmethod
    def extract_all(cls, systems, recording):
        return [Frames(2 * each.values, each.times) for each in super().extract_all(systems, recording)]


@dataclass(frozen=True)
class Undocumented(Energy):
    pass


class Undecorated(Energy):
    """Its option is no field."""

    hop: float = 0.01


@dataclass(frozen=True)
class FractionalUnits(Energy):
    """Says that its values are units, which a run refuses."""

    discrete = True


@dataclass(frozen=True)
class OwnDeltas(Energy):
    """The core would take this option."""

    deltas: int = 0


@dataclass(frozen=True)
class Locked(Energy):
    """Holds a lock."""

    lock: object = field(default_factory=threading.Lock, init=False, repr=False)


class Restless(Energy):
    """Its results could never be found in the cache."""

    def fingerprint(self):
        return str(time.perf_counter_ns())


class Gap(featqual.PairMetric):
    """A sound metric, which is not symmetric."""

    name = "gap"
    higher_is_better = True

    def score(self, a, b):
        return float(a.mean() - 2 * b.mean())


class Swapped(Gap):
    """Its batch form swaps each pair."""

    def pairwise(self, rows, columns):
        return np.array([[self.score(b, a) for b in columns] for a in rows])


class Sideways(Gap):
    """Its matrix is transposed."""

    def pairwise(self, rows, columns):
        return super().pairwise(rows, columns).T


class Boastful(Gap):
    """Claims symmetry."""

    symmetric = True


class Unreduced(Gap):
    """Returns a vector."""

    def score(self, a, b):
        return a.mean(axis=0)


class NeverDefined(Gap):
    """May be undefined, and always is."""

    may_be_undefined = True

    def score(self, a, b):
        return np.nan


SCRATCH = {}


class Scribbler(Gap):
    """Keeps its working in a global."""

    def score(self, a, b):
        SCRATCH["gap"] = super().score(a, b)
        time.sleep(1e-4)
        return SCRATCH["gap"]


class EqualLengths(featqual.DistanceClassifier):
    """Forgets to say `fixed_length`."""

    name = "equal"

    def distance(self, a, b):
        return float(np.linalg.norm(a - b))


class Spread(featqual.CorpusMetric):
    """A sound corpus metric."""

    name = "spread"
    higher_is_better = True

    def score(self, trial):
        return float(trial.tests.take(trial.members).values.std())


class Nosy(Spread):
    """Reads instances that are not members."""

    def score(self, trial):
        return float(trial.tests.take(np.arange(len(trial.labels))).values.std())


class Hasty(Spread):
    """Its replicates drop nothing."""

    def estimate(self, trial):
        return featqual.Score(self.score(trial), np.full(trial.unit_count, self.score(trial)))


class Dangling(featqual.ErrorMetric):
    """Names no classifier."""

    name = "dangling"
    classifier = "absent"


class OneCost(featqual.Classifier):
    """Gives a label where costs are due."""

    name = "one-cost"

    def fit(self, sequences, labels, context):
        return lambda tests: np.zeros(len(tests))


class Ends(featqual.Normaliser):
    """A sound normaliser."""

    name = "ends"

    def transform(self, sequences):
        return np.array([frames[[0, -1]] for frames in sequences])


class Leaky(Ends):
    """Centres on whatever batch it gets."""

    def transform(self, sequences):
        return (ends := super().transform(sequences)) - ends.mean(axis=0)


class Flat(Ends):
    """Loses an axis."""

    def transform(self, sequences):
        return super().transform(sequences)[:, 0]


class Forgetful(Ends):
    """Returns nothing from fit."""

    def fit(self, sequences, labels, context):
        pass


class Recycler(Ends):
    """Returns the same buffer each time."""

    def transform(self, sequences):
        ends = super().transform(sequences)
        buffer = SCRATCH.setdefault((threading.get_ident(), ends.shape), ends)
        buffer[:] = ends
        return buffer


class Greedy(featqual.CorpusReader):
    """Claims every folder."""

    name = "greedy"

    def recognises(self, source):
        return True

    def read(self, source):
        return []


@dataclass(frozen=True)
class Careless(featqual.CorpusReader):
    """Gives a relative path, and whatever label it is told."""

    name = "careless"
    synthetic = True
    numeric: bool = False

    def read(self, source):
        yield Segment("a.wav", 7 if self.numeric else "7")


@dataclass(frozen=True)
class Delay(featqual.Condition):
    """Sound with no delay."""

    name = "delay"
    seconds: float = 0.0
    keeps_length: bool = True

    def apply(self, audio, rate, context):
        delayed = np.pad(audio, (round(self.seconds * rate), 0))
        return delayed[: len(audio)] if self.keeps_length else delayed


class Numerate(Gap):
    """Takes units for magnitudes."""

    reads = "both"


class Peeking(featqual.Classifier):
    """Its batch form trains on the tests too."""

    name = "peeking"

    def fit(self, sequences, labels, context):
        means = np.array([each.mean() for each in sequences])
        centres = np.bincount(labels, means) / np.bincount(labels)
        return lambda tests: np.abs(np.array([each.mean() for each in tests])[:, None] - centres)

    def cross_validate(self, sequences, labels, splits, context):
        return (self.fit(sequences, labels, context)(sequences.take(each.tests)) for each in splits)


BROKEN = [
    (Delay(0.002), "in time", "2.0 ms"),
    (Delay(0.002, keeps_length=False), "shapes", "(16032,) in place of (16000,)"),
    (Numerate(), "units are categories", "renumbering"),
    (Peeking(), "cross validate matches fit", "differ"),
    (Undocumented(), "declaration", "docstring"),
    (Undecorated(), "declaration", "@dataclass"),
    (OwnDeltas(), "declaration", "already has the option deltas"),
    (Restless(), "declaration", "fingerprint changes"),
    (Energy("tuple"), "shapes", "must return featqual.Frames, not tuple"),
    (Energy("flat"), "shapes", "values (100,) and times (100,) in place of (T, p)"),
    (Energy("transposed"), "shapes", "values (1, 100) and times (100,) in place of (T, p) and (T,)"),
    (Energy("no frame"), "shapes", "returned no frame"),
    (Energy("complex"), "shapes", "real numbers"),
    (Energy("varying width"), "shapes", "63 dimensions, after 100 for other recordings"),
    (FractionalUnits(), "shapes", "units must be whole numbers"),
    (Energy("nan"), "finite", "NaN"),
    (Energy("no floor"), "awkward input", "infinite value (on sound amid digital silence)"),
    (Energy("in place"), "inputs unchanged", "changed its input"),
    (Energy("dither"), "deterministic", "another answer"),
    (Energy("milliseconds"), "frame times", "run from 5 to 995"),
    (Energy("too early"), "frame times", "span the recording"),
    (Energy("backwards"), "frame times", "increase"),
    (Shortcut(), "extract all matches extract", "values"),
    (Locked(), "picklable", "lock"),
    (Swapped(), "pairwise matches pairs", "differ"),
    (Sideways(), "shapes", "(6, 5) in place of (5, 6)"),
    (Boastful(), "symmetry", "swapping"),
    (Unreduced(), "shapes", "score must return a float"),
    (NeverDefined(), "finite", "NaN"),
    (Scribbler(), "threads", "disturb"),
    (EqualLengths(), "shapes", "test_checks.py, line"),
    (Nosy(), "members only", "outside trial.members"),
    (Hasty(), "estimate matches score", "differ"),
    (Dangling(), "shapes", "no classifier called 'absent'"),
    (OneCost(), "shapes", "(24,) in place of (24, 3)"),
    (Leaky(), "independent of the batch", "leaks"),
    (Flat(), "shapes", "(24, 5) in place of (24, points, p)"),
    (Forgetful(), "shapes", "fit must return a Normaliser"),
    (Recycler(), "deterministic", "changed an earlier answer"),
    (Greedy(), "passes over other folders", "empty folder"),
    (Careless(), "audio is there", "absolute path"),
    (Careless(numeric=True), "shapes", "label must be text, not 7"),
]


# Readers and `precomputed` need files, and have tests of their own.
SELF_SUFFICIENT = ["cepstra", "pitch", "pairs", "neighbours", "hmm", "units"]
# `linear` is both a normaliser and a classifier.
TRACES = ["pool", "linear", "ts", "its", "nnts:steps=50"]
SMALL_CNN = "cnn:networks=2:epochs=1:channels=4"
CONDITIONS = ["noise:snr=10", "telephone", "reverb:rt60=0.3", "codec:format=opus", "codec:format=mp3"]


@parametrize_with_checks(
    *(f"featqual_{family}" for family in SELF_SUFFICIENT), *TRACES, *CONDITIONS, SMALL_CNN
)
def test_built_ins_conform(check):
    check()


@pytest.mark.parametrize("component", [Energy(), Delay(), Gap, Spread(), Ends()])
def test_sound_components_pass(component):
    assert {finding.status for finding in check(component)} == {"passed"}


@pytest.mark.parametrize(("component", "name", "words"), BROKEN, ids=[repr(row[0]) for row in BROKEN])
def test_a_fault_is_caught_first_by_its_own_check(component, name, words):
    first = next(finding for finding in check(component) if finding.status == "failed")
    assert first.check == name
    assert words in first.reason


def test_every_check_is_proved_and_documented():
    assert {name for _, name, _ in BROKEN} == {each.name for each in CHECKS}
    manual = (ROOT / "docs/plugins.md").read_text()
    assert [each.name for each in CHECKS if f"\n| {each.name} |" not in manual] == []


def test_the_pytest_cases_fail_and_skip():
    cases = {case.check: case for case in parametrize_with_checks(Greedy()).args[1]}
    with pytest.raises(AssertionError, match="empty folder"):
        cases["passes over other folders"]()
    with pytest.raises(pytest.skip.Exception, match="--corpus"):
        cases["shapes"]()


@pytest.mark.parametrize(("name", "words"), [("hf", "hf:model=…"), ("precomputed", "precomputed:path=…")])
def test_what_needs_a_model_or_files_is_skipped_with_the_reason(name, words):
    [finding] = check(name)
    assert finding.status == "skipped"
    assert words in finding.reason


def test_an_object_that_is_no_component_is_refused():
    with pytest.raises(featqual.InputError, match="not a component"):
        check(object())


def test_a_fingerprint_alone_does_not_put_a_component_with_a_choice_of_words_out_of_the_checks():
    assert {finding.status for finding in featqual.testing.check("codec")} == {"passed"}
