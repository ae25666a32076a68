"""How each kind of component is called, so that most checks need not know the kind."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from featqual.components.arrays import Array, Sequences
from featqual.components.base import Component, Context
from featqual.components.classifiers import Classifier
from featqual.components.conditions import Condition, ConditionContext
from featqual.components.errors import InputError
from featqual.components.features import FeatureSystem, Frames
from featqual.components.metrics import CorpusMetric, ErrorMetric, PairMetric, Score
from featqual.components.normalisers import Normaliser
from featqual.components.options import Given
from featqual.components.pairs import PairComponent
from featqual.components.recording import Recording
from featqual.corpus.draw import every_recording
from featqual.corpus.find import find_corpus
from featqual.corpus.find.catalogue import Catalogue
from featqual.execution.workers import threads
from featqual.reading import CorpusReader, Segment
from featqual.reading.source import Source
from featqual.registry import Registry, create
from featqual.testing import samples
from featqual.testing.findings import Skip, require, require_shape
from featqual.testing.samples import CLASSES, LABELS, SPEAKERS, VOICES, WIDTH

PAIRED = 6
"""How many instances a pair component compares, each with each."""


@dataclass(frozen=True)
class Subject(ABC):
    """A component under test."""

    base: ClassVar[type[Component]]
    component: Any
    registry: Registry
    corpus: Given

    def inputs(self, *, awkward: bool = False) -> dict[str, Any]:
        """Fresh input for `answer`, by what it is."""
        made = partial(samples.instances, fixed_length=getattr(self.component, "fixed_length", False))
        found = {}
        if not self.component.objection(False):
            plain = {f"random set {seed}": made(seed) for seed in (1, 2)}
            found = {"constant, equal or two-frame input": made(2, awkward=True)} if awkward else plain
        if not self.component.objection(True):
            found["discrete units"] = samples.units(made(2, awkward=awkward))
        return found

    @abstractmethod
    def answer(self, given: Any) -> list[Array]:
        """Call the component as a run does, and require the right types and shapes."""


class Features(Subject):
    base = FeatureSystem

    def inputs(self, *, awkward: bool = False) -> dict[str, Recording]:
        if not self.component.reads_audio:
            return self._stored
        accepted, refusal = {}, None
        for name, recording in samples.sounds(awkward=awkward).items():
            try:
                self.component.check([recording])
                accepted[name] = recording
            except InputError as error:  # it need not serve every rate
                refusal = error
        if refusal and not accepted:
            raise Skip(str(refusal))
        return accepted

    @cached_property
    def _stored(self) -> dict[str, Recording]:
        """Features that come from elsewhere exist only for the recordings of some real corpus."""
        with threads() as workers:
            sample = every_recording(find_corpus({**self.corpus, "per_class": 2}, self.registry), workers)
        try:
            self.component.check(list(sample.recordings.values()))
        except InputError as error:
            if self.corpus.get("corpus") is None:
                first = str(error).partition("\n")[0]
                raise Skip(f"name its recordings with --corpus, as {sample.name} fails: {first}") from error
            raise
        return sample.recordings

    def answer(self, given: Recording) -> list[Array]:
        each = type(self.component).extract_all([self.component], given)
        require(len(each) == 1, f"extract_all must give one Frames for each system, not {len(each)} for 1")
        frames = each[0]
        require(isinstance(frames, Frames), f"extract must return Frames, not {type(frames).__name__}")
        shape = np.shape(frames.values)
        require(len(shape) == 2 and shape[1], f"values must be (frames, dimensions), not {shape}")
        require_shape("values", frames.values, shape)
        require_shape("times", frames.times, shape[:1])
        require(shape[0], "there must be at least one frame")
        return [frames.values, frames.times]


class Conditioning(Subject):
    base = Condition

    def inputs(self, *, awkward: bool = False) -> dict[str, Recording]:
        return samples.sounds(awkward=awkward)

    def answer(self, given: Recording) -> list[Array]:
        context = ConditionContext(np.random.default_rng(0), np.array([[0, given.duration]]))
        audio = self.component.apply(given.audio, given.rate, context)
        require_shape("the result of apply", audio, given.audio.shape)
        return [audio]


class Pairs(Subject):
    base = PairComponent

    def answer(self, given: Sequences) -> list[Array]:
        some = given[:PAIRED]
        values = [self.component.pair(a, b) for a in some for b in some]
        method = "score" if isinstance(self.component, PairMetric) else "distance"
        for value in values:
            require(isinstance(value, Real), f"{method} must return a float, not {type(value).__name__}")
        matrix = self.component.pairwise(some[:-1], some)
        require_shape("the result of pairwise", matrix, (PAIRED - 1, PAIRED))
        return [np.reshape(values, (PAIRED, PAIRED)), matrix]


class WholeSample(Subject):
    base = CorpusMetric

    def answer(self, given: Sequences) -> list[Array]:
        self.component.check(LABELS.copy(), VOICES.copy())
        score = self.component.estimate(samples.trial(given))
        require(isinstance(score, Score), f"estimate must return a Score, not {type(score).__name__}")
        require(isinstance(score.value, Real), f"score must return a float, not {type(score.value).__name__}")
        require_shape("replicates", score.replicates, (SPEAKERS,))
        if score.pairs is not None:
            require_shape("pairs", score.pairs, (CLASSES, CLASSES))
        return [np.array(score.value), score.replicates]


class Trained(Subject):
    base = Classifier

    def answer(self, given: Sequences) -> list[Array]:
        costs = self.fitted(given)(given)
        require_shape("the costs", costs, (len(given), CLASSES))
        return [costs]

    def fitted(self, given: Sequences) -> Any:
        return self.component.fit(given, LABELS.copy(), Context(VOICES.copy()))


class Resampling(Trained):
    base = Normaliser  # type: ignore[assignment]

    def answer(self, given: Sequences) -> list[Array]:
        result = self.fitted(given)(given)
        shape = np.shape(result) if isinstance(result, np.ndarray) else (0, 1, WIDTH)
        require(len(shape) == 3 and all(shape[1:]), f"transform must return (n, points, p), not {shape}")
        require_shape("the result of transform", result, (len(given), *shape[1:]))
        return [result]

    def fitted(self, given: Sequences) -> Any:
        fitted = super().fitted(given)
        require(isinstance(fitted, Normaliser), f"fit must return a Normaliser, not {type(fitted).__name__}")
        return fitted.transform


class Reading(Subject):
    base = CorpusReader

    def inputs(self, *, awkward: bool = False) -> dict[str, Path]:
        name = self.component.name
        if self.component.synthetic:
            return {name: Path(name)}
        if self.corpus.get("corpus") is None:
            raise Skip("it needs files in its format. Name them with --corpus")
        entry = Catalogue.load().find(str(self.corpus["corpus"]))
        path = entry.location if entry else Path(self.corpus["corpus"]).expanduser()
        require(path.exists(), f"there is no corpus at {path}")
        return {str(path): path}

    def segments(self, path: Path) -> list[Segment]:
        source = Source(path, pattern=self.corpus.get("pattern"))
        source.chosen = True
        found = list(self.component.read(source))
        require(found, "read gave no segment")
        for each in found:
            require(isinstance(each, Segment), f"read must give Segments, not {type(each).__name__}")
            for field in ("audio", "label", "speaker", "item", "tier", "start", "end", "channel"):
                wanted, value = Real if field in ("start", "end", "channel") else str, getattr(each, field)
                noun = "text" if wanted is str else "a number"
                require(isinstance(value, wanted), f"a segment's {field} must be {noun}, not {value!r}")
        return found

    def answer(self, given: Path) -> list[Array]:
        return [np.array(sorted(map(repr, self.segments(given))))]


class Borrowing(Subject):
    base = ErrorMetric

    def answer(self, given: Sequences) -> list[Array]:
        return self._lender().answer(given)

    def inputs(self, *, awkward: bool = False) -> dict[str, Any]:
        return self._lender().inputs(awkward=awkward)

    def _lender(self) -> Subject:
        classifier = create("classifier", self.component.classifier, self.registry)
        return subject_for(classifier, self.registry, self.corpus)


def subject_for(component: Component, registry: Registry, corpus: Given) -> Subject:
    kinds = (Features, Conditioning, Pairs, WholeSample, Trained, Resampling, Reading, Borrowing)
    return next(kind for kind in kinds if isinstance(component, kind.base))(component, registry, corpus)
