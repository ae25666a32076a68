"""One component for each of featqual's six hooks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

import featqual
from featqual.reading import Segment, Source


@dataclass(frozen=True)
class Bands(featqual.FeatureSystem):
    """Log energy in equally wide bands, less its mean over them, in back-to-back frames."""

    name = "bands"
    count: int = featqual.option(16, "frequency bands", minimum=2, maximum=32)
    hop: float = featqual.option(0.01, "seconds in a frame", minimum=0.01, maximum=0.05)

    def extract(self, audio: np.ndarray, rate: int) -> featqual.Frames:
        size = round(self.hop * rate)
        # Padding gives even the shortest recording its two frames.
        audio = np.pad(audio, (0, max(0, 2 * size - len(audio))))
        frames = audio[: len(audio) // size * size].reshape(-1, size)
        power = np.abs(np.fft.rfft(frames * np.hamming(size))) ** 2
        bands = np.array_split(power, self.count, axis=1)
        logs = np.log(np.column_stack([band.sum(axis=1) for band in bands]) + 1e-10)
        values = logs - logs.mean(axis=1, keepdims=True)
        return featqual.Frames(values=values, times=(np.arange(len(values)) + 0.5) * size / rate)


@dataclass(frozen=True)
class Fisher(featqual.PairMetric):
    """Squared distance between two instances' means, over the sum of their variances."""

    name = "fisher"
    higher_is_better = True

    def score(self, a: np.ndarray, b: np.ndarray) -> float:
        between = np.sum((a.mean(axis=0) - b.mean(axis=0)) ** 2)
        return float(between / (a.var(axis=0).sum() + b.var(axis=0).sum() + 1e-6))


@dataclass(frozen=True)
class Hausdorff(featqual.DistanceClassifier):
    """How far the frame that fits worst is from the other instance's nearest, whatever their order."""

    name = "hausdorff"

    def distance(self, a: np.ndarray, b: np.ndarray) -> float:
        apart = np.linalg.norm(a[:, None] - b[None], axis=2)
        return float(max(apart.min(axis=0).max(), apart.min(axis=1).max()))


@dataclass(frozen=True)
class Nearest(featqual.Normaliser):
    """The frames nearest to evenly spaced times."""

    name = "nearest"
    points: int = featqual.option(10, "frames to keep", minimum=1, maximum=1000)

    def transform(self, sequences: Sequence[np.ndarray]) -> np.ndarray:
        shares = (np.arange(self.points) + 0.5) / self.points
        return np.stack([frames[(shares * len(frames)).astype(int)] for frames in sequences])


@dataclass(frozen=True)
class Dropouts(featqual.Condition):
    """Lost packets: stretches of 20 ms fall silent at random."""

    name = "dropouts"
    share: float = featqual.option(0.1, "the share of packets that are lost", minimum=0, maximum=0.9)

    def apply(self, audio: np.ndarray, rate: int, context: featqual.ConditionContext) -> np.ndarray:
        size = round(0.02 * rate)
        kept = context.rng.random(len(audio) // size + 1) >= self.share
        return audio * kept.repeat(size)[: len(audio)]


@dataclass(frozen=True)
class Takes(featqual.CorpusReader):
    """A .takes file, each of whose lines is `audio | label | speaker`."""

    name = "takes"

    def read(self, source: Source) -> Iterator[Segment]:
        for path in source.files(".takes"):
            file = source.text(path)
            for number, line in file.lines():
                match [field.strip() for field in line.split("|")]:
                    case [audio, label, speaker]:
                        yield Segment(source.audio_at(audio, path), label, speaker=speaker)
                    case _:
                        raise file.unexpected(number, "audio | label | speaker")


@featqual.hookimpl
def featqual_feature_systems() -> list[type[featqual.FeatureSystem]]:
    return [Bands]


@featqual.hookimpl
def featqual_metrics() -> list[type[featqual.PairMetric]]:
    return [Fisher]


@featqual.hookimpl
def featqual_classifiers() -> list[type[featqual.DistanceClassifier]]:
    return [Hausdorff]


@featqual.hookimpl
def featqual_normalisers() -> list[type[featqual.Normaliser]]:
    return [Nearest]


@featqual.hookimpl
def featqual_conditions() -> list[type[featqual.Condition]]:
    return [Dropouts]


@featqual.hookimpl
def featqual_corpus_readers() -> list[type[featqual.CorpusReader]]:
    return [Takes]
