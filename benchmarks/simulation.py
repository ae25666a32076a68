"""Front ends whose true order is known, scored and compared by featqual's own code."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

import featqual
from featqual.components.measures import DETECTION_ERRORS
from featqual.components.table import Column, Table
from featqual.execution.workers import Workers
from featqual.scoring.design import Design
from featqual.scoring.detection import Detection
from featqual.scoring.evaluation import Evaluation
from featqual.statistics.comparison import too_close
from featqual.statistics.intervals import estimates_of, with_interval
from featqual.statistics.parts import error_source, over_speakers
from featqual.statistics.values import Estimate

CLASSES, FRAMES, WIDTH = 6, 3, 4
FALSE_ALARMS = 0.01
CLASS_MEANS = np.random.default_rng(0).standard_normal((CLASSES, FRAMES, WIDTH))

DrawFrontEnd = Callable[[float], featqual.Sequences]
"""Draws a new front end's frames of one corpus. Its argument is the harm: equal harms are equally good."""


def design_of(labels, speakers, seed=0, *, split="speaker", tested=None, rotate=False, **columns) -> Design:
    """A design of up to ten folds. Every column holds whole numbers, and -1 where it is unknown."""
    columns |= {"id": range(len(labels)), "label": labels, "speaker": speakers}
    texts = {}
    for name, numbers in columns.items():
        texts[name] = Column.of("" if number < 0 else f"{number:05}" for number in numbers)
    return Design.of(Table(texts), split, 10, seed, tested, rotate=rotate)


def estimates(
    measure, frames, design: Design, workers: Workers, normaliser=None
) -> tuple[Estimate, Estimate | None]:
    """The measure's value, and a classifier's multi-class error."""
    (outcome,) = Evaluation(normaliser, design, workers).outcomes([measure], frames, frames)
    estimate, other_errors = estimates_of(outcome, is_share=False)
    return estimate, other_errors.get("multiclass")


class Judged(NamedTuple):
    """What a verdict knows of one system."""

    estimate: Estimate
    over_speakers: Estimate | None = None


def judged(
    measure, frames, design: Design, workers: Workers, normaliser=None, by=None, keywords=()
) -> Judged:
    """For the error `by`, or else the one that a verdict on this classifier rests on."""
    by = by or measure.verdict_error
    detection = Detection(keywords, FALSE_ALARMS, decides=by in DETECTION_ERRORS)
    design = replace(design.with_most_folds(measure.most_folds), detection=detection)
    (outcome,) = Evaluation(normaliser, design, workers).outcomes([measure], frames, frames)
    pair, other_errors = estimates_of(outcome, is_share=False)
    estimate = {"pair": pair, **other_errors}[by]
    if not design.has_few_speakers:
        return Judged(estimate)
    source = error_source(outcome.scores, outcome.costs, design.codes.label, detection, by)
    return Judged(estimate, over_speakers(source, design.codes.speaker, measure.instability))


def mean_over_speakers(values: np.ndarray) -> Judged:
    """A system that has this value for each speaker."""
    means = np.append((values.sum() - values) / (len(values) - 1), values.mean())
    return Judged(with_interval(means, means, is_share=False))


def called_worse(systems: list[Judged]) -> set[int]:
    """The systems that the verdict rules out."""
    order = sorted(range(len(systems)), key=lambda index: systems[index].estimate.value)
    ranked = [systems[index].estimate for index in order]
    ranked_over_speakers = None
    if systems[0].over_speakers is not None:
        ranked_over_speakers = [systems[index].over_speakers for index in order]
    return set(order) - {order[place] for place in too_close(ranked, ranked_over_speakers)}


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

    def corpus(self, seed: int) -> tuple[Design, DrawFrontEnd]:
        """A new corpus's design, and the function that draws its front ends."""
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

    def corpus(self, seed: int) -> tuple[Design, DrawFrontEnd]:
        """The design of a new draw of speakers, and the function that draws its front ends."""
        random = np.random.default_rng(seed)
        count = self.voices.max() + 1
        drawn = random.permutation(count)[: self.speakers + self.only_trained]
        chosen = np.flatnonzero(np.isin(self.voices, drawn))
        tested = np.isin(self.voices[chosen], drawn[: self.speakers]) if self.only_trained else None
        design = design_of(self.labels[chosen], self.voices[chosen], seed, tested=tested)
        clean = self.frames.take(chosen)
        deviation = clean.values.std(axis=0)
        voices = np.repeat(self.voices[chosen], clean.lengths)

        def hear(harm: float) -> featqual.Sequences:
            effects = self.channel * random.standard_normal((count, clean.width + 1))
            noise = 0.5 * np.exp(effects[voices, :1]) * random.standard_normal(clean.values.shape)
            heard = clean.values + harm * deviation * (effects[voices, 1:] + noise)
            return featqual.Sequences(heard.astype(np.float32), clean.offsets)

        return design, hear
