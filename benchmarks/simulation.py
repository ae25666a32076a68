"""Simulated front ends with a known truth, scored and compared by featqual's own code."""

from dataclasses import dataclass, replace

import numpy as np

import featqual
from featqual.components.table import Column, Table
from featqual.execution.pool import Pool
from featqual.scoring.design import Design
from featqual.scoring.evaluation import Evaluation
from featqual.statistics.comparison import too_close
from featqual.statistics.intervals import estimates_of
from featqual.statistics.values import Estimate

CLASSES, WIDTH = 10, 12
KNN = featqual.create("classifier", "knn")
CLASS_MEANS = np.random.default_rng(0).standard_normal((CLASSES, WIDTH))


def design_of(labels, speakers, seed=0, *, split="speaker", tested=None, rotate=False, **columns) -> Design:
    """Every column holds whole numbers, and -1 where it is unknown."""
    columns |= {"id": range(len(labels)), "label": labels, "speaker": speakers}
    texts = {
        name: Column.of("" if each < 0 else f"{each:05}" for each in its) for name, its in columns.items()
    }
    return Design.of(Table(texts), split, 10, seed, tested, rotate=rotate)


def estimates(components, sequences, design: Design, pool: Pool) -> list[Estimate]:
    packed = featqual.Sequences.pack(sequences)
    return [
        estimates_of(each, is_share=False)[0]
        for each in Evaluation(None, design, pool).outcomes(components, packed, packed)
    ]


def called_worse(systems: list[Estimate], design: Design) -> set[int]:
    """The systems that the verdict rules out."""
    order = sorted(range(len(systems)), key=lambda index: systems[index].value)
    close = too_close([systems[index] for index in order])
    return set(order) - {order[place] for place in close}


@dataclass(frozen=True)
class Population:
    """An instance is its class's mean, plus its speaker's accent on that class, plus its own noise.

    A speaker's clarity scales both, which spreads the error between speakers.
    """

    speakers: int
    scale: float = 1.0
    unevenness: float = 0.2
    shared: float = 0.5
    """The share of the variance of speaker effects that all front ends see alike."""
    per_class: int = 100
    separation: float = 1.0
    """0 leaves nothing that depends on the class."""

    def corpus(self, scales: list[float], seed: int) -> tuple[Design, list[np.ndarray]]:
        """One corpus, as heard by one front end for each factor on `scale`."""
        random = np.random.default_rng(seed)
        labels = np.repeat(np.arange(CLASSES), self.per_class)
        speakers = np.arange(len(labels)) % self.speakers
        common, heard = random.standard_normal((self.speakers, CLASSES * WIDTH + 1)), []
        for factor in scales:
            effects = self.shared**0.5 * common + (1 - self.shared) ** 0.5 * random.standard_normal(
                common.shape
            )
            accents = effects[:, 1:].reshape(self.speakers, CLASSES, WIDTH)[speakers, labels]
            spread = self.scale * factor * np.exp(self.unevenness * effects[speakers, :1])
            vectors = spread * (0.6 * accents * self.separation + 0.8 * random.standard_normal(accents.shape))
            heard.append((self.separation * CLASS_MEANS[labels] + vectors)[:, None].astype(np.float32))
        return design_of(labels, speakers, seed), heard

    def trial(self, scales: list[float], seed: int, pool: Pool) -> tuple[list[Estimate], Design]:
        design, heard = self.corpus(scales, seed)
        return [estimates([KNN], each, design, pool)[0] for each in heard], design

    def measured(self, pool: Pool) -> tuple[float, float]:
        """The mean error and its deviation between speakers, on seeds that no reported trial uses."""
        found = []
        for seed in range(10**6, 10**6 + 150):
            design, (sequences,) = self.corpus([1], seed)
            packed = featqual.Sequences.pack(sequences)
            costs = Evaluation(None, design, pool).outcomes([KNN], packed, packed)[0].costs
            own = costs[np.arange(design.size), design.codes.label]
            wrong = (costs < own[:, None]).sum(axis=1) / (CLASSES - 1)
            found.append(np.bincount(design.codes.speaker, wrong) / np.bincount(design.codes.speaker))
        return float(np.mean(found)), float(np.var(found, axis=1, ddof=1).mean() ** 0.5)

    def tuned(self, error: float, spread: float | None, pool: Pool) -> "Population":
        """The population whose error, and spread between speakers if that is given, are as asked."""
        population = self
        for _ in range(7):
            now, spread_now = population.measured(pool)
            unevenness = population.unevenness * (spread / error / (spread_now / now) if spread else 1)
            population = replace(
                population, scale=population.scale * (error / now) ** 0.35, unevenness=unevenness
            )
        return population
