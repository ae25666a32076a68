"""`hmm`, training and scoring on every fold, beside hmmlearn and beside the reference CNN."""

import logging
import time
from collections.abc import Iterator
from functools import partial

import numpy as np
from hmmlearn.hmm import GaussianHMM
from threadpoolctl import threadpool_limits

import featqual
from benchmarks import recognisers, validity
from benchmarks.timing import DATA, Row, race, show

JUDGE = featqual.create("classifier", "hmm")
# Classes, instances of each, fewest and most frames, dimensions, folds.
SHAPES = [
    (10, 10, 20, 60, 12, 10),
    (10, 100, 20, 60, 12, 10),
    (14, 100, 6, 15, 39, 10),
    (60, 10, 20, 60, 12, 2),
    (4, 20, 500, 1000, 26, 5),
    (4, 100, 15, 35, 256, 2),
]


def glides(classes, each, fewest, most, width):
    """Noisy paths between three points for each class."""
    rng = np.random.default_rng(0)
    labels = np.repeat(range(classes), each)
    points = rng.standard_normal((classes, 3, width)) / np.sqrt(width)
    sequences = []
    for label in labels:
        nearness = 1 - np.abs(np.linspace(0, 2, rng.integers(fewest, most + 1))[:, None] - range(3))
        track = nearness.clip(0) @ points[label]
        sequences.append((track + rng.standard_normal(track.shape)).astype(np.float32))
    return sequences, labels


def ours(sequences, labels, splits):
    given = [featqual.Split(tests, training) for training, tests in splits]
    context = featqual.Context(np.full(len(labels), -1))
    answers = JUDGE.cross_validate(featqual.Sequences.pack(sequences), labels, given, context)
    return np.mean(
        np.concatenate(
            [costs.argmin(axis=1) != labels[each.tests] for costs, each in zip(answers, given, strict=True)]
        )
    )


def peer_model(sequences):
    """Left to right, from equal spans, as `hmm` starts. Its covariance is tied within the class."""
    states, frames = JUDGE.states, np.concatenate(sequences)
    spans = np.concatenate([np.arange(len(each)) * states // len(each) for each in sequences])
    model = GaussianHMM(
        states, "tied", n_iter=JUDGE.rounds, params="mc", init_params="", implementation="log"
    )
    model.startprob_ = np.eye(states)[0]
    moves = np.eye(states) + np.eye(states, k=1)
    model.transmat_ = moves / moves.sum(axis=1, keepdims=True)
    model.means_ = np.array([frames[spans == state].mean(axis=0) for state in range(states)])
    model.covars_ = np.cov((frames - model.means_[spans]).T)
    return model.fit(frames, [len(each) for each in sequences])


def theirs(sequences, labels, splits):
    wrong = []
    for training, tests in splits:
        models = [
            peer_model([sequences[index] for index in training[labels[training] == label]])
            for label in range(labels.max() + 1)
        ]
        wrong += [
            np.argmax([model.score(sequences[index]) for model in models]) != labels[index] for index in tests
        ]
    return np.mean(wrong)


def timed(step, peer, other, target, *given):
    """On one thread. The peer is slow enough to run once."""
    with threadpool_limits(1):
        error, start = ours(*given), time.process_time()
        other_error = other(*given)
        other_seconds, start = time.process_time() - start, time.process_time()
        for _ in range(3):
            ours(*given)
        seconds = (time.process_time() - start) / 3
    return Row(step, peer, seconds, other_seconds, target, f"errors of {error:.0%} and {other_error:.0%}")


def rows() -> Iterator[Row]:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    for classes, each, fewest, most, width, folds in SHAPES:
        sequences, labels = glides(classes, each, fewest, most, width)
        fold = np.arange(len(labels)) % folds
        splits = [(np.flatnonzero(fold != one), np.flatnonzero(fold == one)) for one in range(folds)]
        step = f"`hmm`, {classes} × {each} × {fewest}–{most:,} frames × {width}, {folds} folds"
        yield timed(step, "hmmlearn", theirs, 100, sequences, labels, splits)
    if (DATA / "an4").exists():
        import torch

        torch.set_num_threads(1)
        sequences, labels, speakers = validity.frames("mfcc", **validity.TASKS["an4"])
        network, splits = partial(recognisers.error, recognisers.cnn), validity.speaker_splits(speakers)
        yield timed("`hmm`, an4, 3 folds", "the reference CNN", network, 50, sequences, labels, splits)
    sequences, labels = glides(10, 100, 15, 35, 768)
    score = partial(
        featqual.score, {"wide": sequences}, labels, np.arange(1000) % 20, metrics="none", classifiers="hmm"
    )
    score()
    yield Row("`featqual.score` with `hmm`, 1,000 × 15–35 frames × 768", "a limit", *race(score), 3.0, 1, "")


if __name__ == "__main__":
    show(rows())
