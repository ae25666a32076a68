"""Front ends whose true order is known, scored and compared by featqual's own code."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import featqual
from featqual.components.table import Column, Table
from featqual.execution.workers import Workers
from featqual.scoring.design import Design
from featqual.scoring.evaluation import Evaluation
from featqual.statistics.comparison import too_close
from featqual.statistics.instances import over_speakers
from featqual.statistics.intervals import estimates_of, with_interval
from featqual.statistics.values import Estimate

CLASSES, FRAMES, WIDTH = 6, 3, 4
CLASS_MEANS = np.random.default_rng(0).standard_normal((CLASSES, FRAMES, WIDTH))

Hear = Callable[[float], featqual.Sequences]
"""Draws a new front end's frames of one corpus. Those drawn with the same harm are equally good."""


def design_of(labels, speakers, seed=0, *, split="speaker", tested=None, rotate=False, **columns) -> Design:
    """Every column holds whole numbers, and -1 where it is unknown."""
    columns |= {"id": range(len(labels)), "label": labels, "speaker": speakers}
    texts = {
        name: Column.of("" if each < 0 else f"{each:05}" for each in its) for name, its in columns.items()
    }
    return Design.of(Table(texts), split, 10, seed, tested, rotate=rotate)


def estimates(
    measure, frames, design: Design, workers: Workers, normaliser=None
) -> tuple[Estimate, Estimate | None]:
    (outcome,) = Evaluation(normaliser, design, workers).outcomes([measure], frames, frames)
    estimate, other_errors = estimates_of(outcome, is_share=False)
    return estimate, other_errors.get("multiclass")


class Judged(NamedTuple):
    """What a verdict knows of one system."""

    estimate: Estimate
    over_speakers: Estimate | None = None


def judged(measure, frames, design: Design, workers: Workers, normaliser=None) -> Judged:
    """For the error that a verdict on this classifier rests on."""
    design = design.with_most_folds(measure.most_folds)
    (outcome,) = Evaluation(normaliser, design, workers).outcomes([measure], frames, frames)
    pair, other_errors = estimates_of(outcome, is_share=False)
    if measure.verdict_error == "multiclass":
        estimate, errors = other_errors["multiclass"], outcome.multiclass_error
    else:
        estimate, errors = pair, outcome.pair_error
    if not design.has_few_speakers:
        return Judged(estimate)
    return Judged(
        estimate, over_speakers(errors, design.codes.label, design.codes.speaker, measure.instability)
    )


def mean_over_speakers(values: np.ndarray) -> Judged:
    """A system that has this value for each speaker."""
    means = np.append((values.sum() - values) / (len(values) - 1), values.mean())
    return Judged(with_interval(means, means, is_share=False))


def called_worse(systems: list[Judged]) -> set[int]:
    """The systems that the verdict rules out."""
    order = sorted(range(len(systems)), key=lambda index: systems[index].estimate.value)
    ranked, beyond = zip(*(systems[index] for index in order), strict=True)
    return set(order) - {order[place] for place in too_close(ranked, beyond if beyond[0] else None)}


@dataclass(frozen=True)
class Simulated:
    """An instance is its class's mean, plus its speaker's accent on that class, plus its own noise.

    A speaker's clarity scales both, which spreads the error between speakers.
    """

    speakers: int
    per_class: int = 60
    shared: float = 0.5
    """The share of the variance of speaker effects that all front ends see alike."""
    separation: float = 0.85
    """0 leaves nothing that depends on the class."""

    def corpus(self, seed: int) -> tuple[Design, Hear]:
        random = np.random.default_rng(seed)
        labels = np.repeat(np.arange(CLASSES), self.per_class)
        speakers = np.arange(len(labels)) % self.speakers
        design = design_of(labels, speakers, seed)
        # With one speaker the claim is for that speaker only, so equal front ends share them.
        shared = self.shared if self.speakers > 1 else 1
        common = random.standard_normal((self.speakers, CLASS_MEANS.size + 1))

        def hear(harm: float) -> featqual.Sequences:
            effects = shared**0.5 * common + (1 - shared) ** 0.5 * random.standard_normal(common.shape)
            accents = effects[:, 1:].reshape(-1, *CLASS_MEANS.shape)[speakers, labels]
            spread = harm * np.exp(0.2 * effects[speakers, 0, None, None])
            vectors = spread * (0.6 * accents * self.separation + 0.8 * random.standard_normal(accents.shape))
            return featqual.Sequences.pack(
                (self.separation * CLASS_MEANS[labels] + vectors).astype(np.float32)
            )

        return design, hear


@dataclass(frozen=True, eq=False)
class Real:
    """Some speakers of a real corpus. A front end is their MFCC plus its own draw of one disturbance.

    That is noise on each frame, and a channel and a noise level for each speaker.
    """

    speakers: int
    frames: featqual.Sequences
    labels: np.ndarray
    voices: np.ndarray
    channel: float = 0.3
    """The spread of the channels, as a share of that of the features."""
    only_trained: int = 0
    """So many further speakers are the training side of one fold, as with `--test`."""

    def corpus(self, seed: int) -> tuple[Design, Hear]:
        random, count = np.random.default_rng(seed), self.voices.max() + 1
        drawn = random.permutation(count)[: self.speakers + self.only_trained]
        chosen = np.flatnonzero(np.isin(self.voices, drawn))
        tested = np.isin(self.voices[chosen], drawn[: self.speakers]) if self.only_trained else None
        design = design_of(self.labels[chosen], self.voices[chosen], seed, tested=tested)
        clean = self.frames.take(chosen)
        deviation, voices = clean.values.std(axis=0), np.repeat(self.voices[chosen], clean.lengths)

        def hear(harm: float) -> featqual.Sequences:
            effects = self.channel * random.standard_normal((count, clean.width + 1))
            noise = 0.5 * np.exp(effects[voices, :1]) * random.standard_normal(clean.values.shape)
            heard = clean.values + harm * deviation * (effects[voices, 1:] + noise)
            return featqual.Sequences(heard.astype(np.float32), clean.offsets)

        return design, hear
