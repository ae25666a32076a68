"""Experiments with made-up numbers, in shapes that a real run would take minutes to reach."""

import itertools
import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from featqual.record.results import (
    Agreement,
    CorpusInfo,
    Dropped,
    Estimate,
    Experiment,
    Instances,
    MetricStudy,
    Provenance,
    Result,
    TraceStudy,
    Verdict,
    View,
)

ARPABET = (
    "aa ae ah ao aw ay b ch d dh eh er ey f g hh ih iy jh k l m n ng ow oy p r s sh t th uh uw v w y z zh"
)
PHONES = ARPABET.split()
AWKWARD = [
    *["s", "S", "nan", "NA", "007", "7", "a/b", ".", "[a]", "[/a/]", ":a:", "=1+1", "<b>", "a_b%", "$x$"],
    *["tʃ", "ɑː", "ɛ̃", "é", "a|b", "a&b", "#1", "{x}", "x^2", "a\\b", "*a*", "`a`", '"q"', "a,b", "--"],
    *["_u", "1/2", "1e3", "TRUE", "@", "'a", "\x1b[31m", "a\nb", "</td>"],
]
FIFTY = [
    *(f"hf:model=facebook/wav2vec2-large-960h-lv60-self:layer={layer}" for layer in range(25)),
    *(f"mfcc:order={order}:deltas={deltas}:cmvn=speaker" for deltas in range(3) for order in range(8, 14)),
    *(f"plp:lifter={lifter}" for lifter in (0, 0.3, 0.6, 1)),
    "lfcc",
    "mfcc:order=13:window=0.032:hop=0.005:bands=40:deltas=2+pitch:cmvn=speaker",
    "rasta-plp",
]
SIX_METRICS = ["q1", "q2", "q3", "q4", "q5", "n3"]


def estimate(value, spread=0.2):
    units = np.full(6, value)
    return Estimate(value, value * (1 - spread), value * (1 + spread), units, units)


def _instances(classes):
    return min(500, 20 * classes)


def _result(random, system, features, normaliser, condition, measure, is_classifier, difficulty):
    size = len(difficulty)
    classifies = is_classifier or measure == "n3"
    noise = 0 if condition == "clean" else 1.5 / (abs(float(condition)) + 8)
    level = 0.04 + 0.1 * np.random.default_rng(system).random() + noise + 0.01 * random.random()
    pairs = np.minimum(difficulty * level, 0.6) + (0 if classifies else 0.3)
    np.fill_diagonal(pairs, np.nan)
    mistakes = random.poisson(np.nan_to_num(pairs) * 200 / size)
    return Result(
        features=features,
        normaliser="pool" if normaliser == "none" and measure == "knn" else normaliser,
        condition=condition,
        kind="classifier" if is_classifier else "metric",
        measure=measure,
        system=system,
        higher_is_better=measure == "q1",
        chance=0.5 if classifies else math.nan,
        estimate=estimate(float(np.nanmean(pairs))),
        pairs=pairs,
        left_out=0,
        multiclass=estimate(min(0.8, 3 * level)) if is_classifier else None,
        confusion=mistakes + 40 * np.eye(size) if classifies else None,
        costs=np.zeros((_instances(size), size)) if classifies else None,
    )


def experiment(
    features=("plp", "mfcc", "lfcc"),
    classes=tuple("0123456789"),
    metrics=("q3", "n3"),
    classifiers=("dtw",),
    normalisers=("none",),
    conditions=("clean",),
    synthetic=False,
    seed=0,
):
    random = np.random.default_rng(seed)
    difficulty = random.exponential(0.5, (len(classes), len(classes)))
    difficulty += difficulty.T
    measures = [*metrics, *classifiers]
    results = [
        _result(random, system, *names, condition, measure, measure in classifiers, difficulty)
        for system, names in enumerate(itertools.product(features, normalisers))
        for condition in conditions
        for measure in measures
    ]
    by = classifiers[0] if classifiers else metrics[-1]
    ranking = [i for i, each in enumerate(results) if (each.measure, each.condition) == (by, conditions[0])]
    ranking.sort(key=lambda index: results[index].estimate.value)
    sentence = f"{results[ranking[0]].features} leads on these 6 speakers, split by speaker."
    count = _instances(len(classes))
    labels, zeros = np.arange(count) % len(classes), np.zeros(count, int)
    ids = [f"take-{index}" for index in range(count)]
    centres = 2 * random.normal(size=(len(features), len(classes), 2))
    return Experiment(
        path=Path(f"featqual-runs/run-{seed}.h5"),
        corpus=CorpusInfo(
            name="vowels",
            synthetic=synthetic,
            rate=16000,
            classes=list(classes),
            speakers=[f"s{index}" for index in range(6)],
            available=1200,
            dropped=[Dropped("take-x", "all-zero audio")],
            left_out={"silence": 31, "all-zero audio": 1},
            speaker_source="folder names",
            tier="phones",
            split="speaker",
            folds=6,
            units="speakers",
            digest=f"digest-{seed}",
        ),
        instances=Instances(ids, ids, [""] * count, zeros * 0.0, zeros + 1.0, labels, zeros, zeros, zeros),
        results=results,
        verdict=Verdict(by, "pair", ranking, ranking[:2], sentence),
        agreement=[
            Agreement(*pair, 0.5) for pair in itertools.product(metrics, classifiers) if len(ranking) > 2
        ],
        view=View(
            list(features),
            np.arange(count),
            centres[:, labels] + random.normal(size=(len(features), count, 2)),
        ),
        provenance=Provenance(
            created="2026-01-02T03:04:05Z",
            command=f"featqual run --corpus vowels --seed {seed}",
            options={"seed": seed, "per_class": 100, "top": None, "normalisers": list(normalisers)},
            components={
                "features": {label: f"{label}:c0=false" for label in features},
                "normaliser": {label: f"{label}:points=20" for label in normalisers if label != "none"},
                "metric": {label: label for label in metrics},
                "classifier": {label: f"{label}:k=1" for label in classifiers},
            },
            versions={"featqual": "0.1.0", "numpy": "2.0.0"},
        ),
    )


def undefined():
    """Nothing could be computed."""
    whole = experiment(["mfcc:order=8", "mfcc:order=9", "plp"], "abc", conditions=["clean", "10"])
    results = [
        replace(
            result,
            estimate=estimate(math.nan),
            multiclass=result.multiclass and estimate(math.nan),
            pairs=result.pairs * math.nan,
            confusion=None if result.confusion is None else result.confusion * 0,
        )
        for result in whole.results
    ]
    return replace(
        whole,
        results=results,
        verdict=replace(whole.verdict, best=[], sentence="No front end beats chance."),
        agreement=[replace(each, spearman=math.nan) for each in whole.agreement],
    )


def metric_study():
    wins = {name: {"q1": 0.0, "q2": 0.044, "q3": 0.956} for name in ("plp", "mfcc", "lfcc")}
    shares, errors = {"plp": 0.3, "mfcc": 0.0, "lfcc": 0.7}, {"plp": 0.0353, "mfcc": 0.0901, "lfcc": 0.057}
    sentence = "q3 picks lfcc, which DTW does not confirm."
    return replace(experiment(), study=MetricStudy("q3", wins, shares, errors, False, sentence))


def trace_study():
    whole = experiment(["mfcc"], "bpm", [], ["knn"], ["ts", "none", "its"])
    results = [
        replace(each, normaliser="none", measure="dtw") if each.system == 1 else each
        for each in whole.results
    ]
    return replace(
        whole, results=results, study=TraceStudy({"TS": 0, "DTW": 1, "ITS": 2}, "TS is the most accurate.")
    )
