"""Small real runs, each made once."""

import atexit
import shutil
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

import featqual
from featqual.report import render

RATE = 8000
PATTERN = "{label}_{speaker}_{take}.wav"
FORMATS = ["table", "json", "csv", "markdown", "latex", "html"]
AWKWARD = (
    *("s", "S", "nan", "NA", "007", "7", "a/b", ".", "[a]", "[/a/]", ":a:", "=1+1", "<b>", "a_b%", "$x$"),
    *("tʃ", "ɑː", "ɛ̃", "é", "a|b", "a&b", "#1", "{x}", "x^2", "a\\b", "*a*", "`a`", '"q"', "a,b", "--"),
    *("_u", "1/2", "1e3", "TRUE", "@", "'a", "\x1b[31m", "a\nb", "</td>"),
)
MODEL = "facebook/wav2vec2-large-960h-lv60-self"


@dataclass(frozen=True)
class Encoder(featqual.FeatureSystem):
    """A coarse spectrum, with options as long as a real model's."""

    name = "encoder"
    model: str = ""
    layer: int = -1

    def extract(self, audio, rate):
        frames = audio[: len(audio) // 200 * 200].reshape(-1, 200)[:, : 8 + self.layer]
        return featqual.Frames(np.abs(np.fft.rfft(frames, 32)), (np.arange(len(frames)) + 0.5) * 200 / rate)


def tone(random, label):
    time = np.arange(int(RATE * random.uniform(0.12, 0.2))) / RATE
    frequency = 500 * 1.3**label * random.uniform(0.88, 1.12)
    return 0.2 * np.sin(2 * np.pi * frequency * time) + 0.05 * random.standard_normal(len(time))


def write_tones(folder, pitch_of=lambda label, speaker, take: label, speakers=5):
    random = np.random.default_rng(1)
    Path(folder).mkdir(exist_ok=True)
    for label, speaker, take in np.ndindex(3, speakers, 3):
        audio = tone(random, pitch_of(label, speaker, take))
        soundfile.write(Path(folder, f"c{label}_s{speaker}_{take}.wav"), audio, RATE)
    return {"corpus": str(folder), "pattern": PATTERN}


@cache
def tones():
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return write_tones(folder)


@cache
def run(features="plp,mfcc,lfcc", **options):
    return featqual.run(features=features, out=False, **tones(), **options)


@cache
def study(**options):
    return featqual.study(out=False, **tones(), **options)


def metric_study():
    return study(
        features="plp,mfcc,lfcc", metrics="q2,q3", classifiers="knn", normalisers="pool", per_class=7
    )


def trace_study():
    return study(paper="cabral", features="mfcc:order=4")


def many():
    """Long names, sweeps, a join and rows that are not swept."""
    layers = [Encoder(MODEL, layer) for layer in range(13)]
    join = "mfcc:order=13:window=0.032:hop=0.005:bands=20:deltas=2+lfcc:cmvn=speaker"
    return run((*layers, "mfcc:order=8..10:deltas=0..1", "plp", join), metrics="q1,q3", classifiers="knn")


def frames(classes, speakers=5, takes=2, noise=1.0, seed=0):
    """Sequences with their labels and speakers."""
    random = np.random.default_rng(seed)
    centres = np.random.default_rng(0).normal(size=(len(classes), 4))
    cells = list(np.ndindex(len(classes), speakers, takes))
    sequences = [centres[label] + noise * random.normal(size=(3, 4)) for label, _, _ in cells]
    return sequences, [classes[label] for label, _, _ in cells], [f"s{speaker}" for _, speaker, _ in cells]


@cache
def scored(classes="abc", names=("mine",), metrics="none", classifiers="dtw", takes=2, **options):
    """Each front end is noisier than the one before."""
    drawn = [frames(classes, takes=takes, noise=1.0 + place, seed=place) for place in range(len(names))]
    features = {name: each[0] for name, each in zip(names, drawn, strict=True)}
    return featqual.score(features, *drawn[0][1:], metrics=metrics, classifiers=classifiers, **options)


@dataclass(frozen=True)
class Silent(featqual.CorpusMetric):
    name = "silent"
    higher_is_better = False

    def score(self, trial):
        return np.nan


def undefined():
    """Nothing could be computed."""
    return run("mfcc:order=8..9,plp", metrics=(Silent,), classifiers="none", snr="clean,10")


def words(experiment, **detail):
    """The report with each run of white space as one space."""
    return " ".join(render(experiment, "table", **detail).split())


def find(experiment, features, measure, condition="clean"):
    key = features, measure, condition
    return next(each for each in experiment.results if (each.features, each.measure, each.condition) == key)


def percent(estimate):
    return f"{100 * estimate.value:.1f} [{100 * estimate.low:.1f}, {100 * estimate.high:.1f}]"
