"""How each kind of component is called, so that most checks need not know the kind.

The shapes of what it returns are checked by the same functions as in a run.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from featqual.components.arrays import Array, Sequences
from featqual.components.base import Component, Context
from featqual.components.classifiers import Classifier, checked_costs
from featqual.components.conditions import Condition, ConditionContext, checked_audio
from featqual.components.errors import InputError, PluginError
from featqual.components.features import FeatureSystem, Frames
from featqual.components.gate.arrays import frames_flaw
from featqual.components.metrics import CorpusMetric, ErrorMetric, PairMetric, checked_score
from featqual.components.normalisers import Normaliser, checked_frames, checked_normaliser
from featqual.components.options import Given
from featqual.components.pairs import PairComponent, checked_matrix
from featqual.components.recording import Recording
from featqual.corpus.draw import every_recording
from featqual.corpus.find import find_corpus
from featqual.corpus.find.catalogue import Catalogue
from featqual.execution.workers import threads
from featqual.extraction.frames import typed_frames
from featqual.reading import CorpusReader, Segment
from featqual.reading.source import Source
from featqual.registry import Registry, create
from featqual.testing import samples
from featqual.testing.outcomes import Failure, Skip, require
from featqual.testing.samples import CLASS_COUNT, IDS, LABELS, SPEAKERS

COMPARED_INSTANCES = 6
"""How many instances a pair component compares with one another."""


@dataclass(frozen=True)
class Subject(ABC):
    """A component under test."""

    component: Any
    registry: Registry
    corpus: Given
    """The options that name a corpus, for a component that needs real files."""

    def inputs(self, *, awkward: bool = False) -> dict[str, Any]:
        """Fresh inputs for `call`, each under a description. `awkward` ones are edge cases.

        By default they are `Sequences`: of values, of units or both, as the component takes them.
        """
        instances = partial(samples.instances, fixed_length=getattr(self.component, "fixed_length", False))
        inputs = {}
        if self.takes(discrete=False):
            if awkward:
                inputs["constant, equal or two-frame input"] = instances(2, awkward=True)
            else:
                inputs = {f"random set {seed}": instances(seed) for seed in (1, 2)}
        if self.takes(discrete=True):
            inputs["discrete units"] = samples.units(instances(2, awkward=awkward))
        return inputs

    def takes(self, *, discrete: bool) -> bool:
        """Whether a measure or normaliser takes discrete units; or real values, if not `discrete`."""
        return not self.component.objection(discrete)

    @abstractmethod
    def call(self, given: Any, /) -> list[Array]:
        """What the component returns for one of `inputs`. Fails for a wrong type or shape."""


class FeatureSystemSubject(Subject):
    """Its inputs are recordings, and `call` gives the frames' values and times."""

    def inputs(self, *, awkward: bool = False) -> dict[str, Recording]:
        if not self.component.reads_audio:
            return self._corpus_recordings
        accepted = {}
        refusal = None
        for description, recording in samples.recordings(awkward=awkward).items():
            try:
                self.component.check([recording])
                accepted[description] = recording
            except InputError as error:  # it need not serve every rate
                refusal = error
        if refusal and not accepted:
            raise Skip(str(refusal))
        return accepted

    @cached_property
    def _corpus_recordings(self) -> dict[str, Recording]:
        """Features that come from elsewhere exist only for the recordings of some real corpus."""
        with threads() as workers:
            sample = every_recording(find_corpus({**self.corpus, "per_class": 2}, self.registry), workers)
        try:
            self.component.check(list(sample.recordings.values()))
        except InputError as error:
            if self.corpus.get("corpus") is None:
                cause = str(error).partition("\n")[0]
                raise Skip(f"name its recordings with --corpus, as {sample.name} fails: {cause}") from error
            raise
        return sample.recordings

    def call(self, recording: Recording) -> list[Array]:
        answers = type(self.component).extract_all([self.component], recording)
        count = len(answers)
        require(count == 1, f"extract_all must give one Frames for each system, not {count} for 1")
        if isinstance(answers[0], Frames):
            _real_array("values", answers[0].values)
        with _as_failure():
            frames = typed_frames(answers[0], self.component)
        if flaw := frames_flaw(_shape_only(frames.values), _shape_only(frames.times)):
            raise Failure(f"it returned {flaw.removesuffix(',')}")
        return [frames.values, frames.times]


class ConditionSubject(Subject):
    """Its inputs are recordings, and `call` gives the changed audio."""

    def inputs(self, *, awkward: bool = False) -> dict[str, Recording]:
        return samples.recordings(awkward=awkward)

    def call(self, recording: Recording) -> list[Array]:
        context = ConditionContext(np.random.default_rng(0), speech=np.array([[0, recording.duration]]))
        answer = self.component.apply(recording.audio, recording.rate, context)
        audio = _real_array("the result of apply", answer)
        with _as_failure():
            checked_audio(_shape_only(audio), recording.audio, self.component)
        return [audio]


class PairSubject(Subject):
    """`call` gives two matrices: one from `score` or `distance` on each pair, and one from `pairwise`.

    The second lacks the last row, so that a transposed result has the wrong shape.
    """

    def call(self, sequences: Sequences) -> list[Array]:
        count = COMPARED_INSTANCES
        compared = sequences[:count]
        values = [self.component.pair(a, b) for a in compared for b in compared]
        method = "score" if isinstance(self.component, PairMetric) else "distance"
        for value in values:
            require(isinstance(value, Real), f"{method} must return a float, not {type(value).__name__}")
        matrix = _real_array("the result of pairwise", self.component.pairwise(compared[:-1], compared))
        every_cell = np.ones((count - 1, count), bool)
        with _as_failure():
            checked_matrix(self.component, _shape_only(matrix), every_cell, IDS[: count - 1], IDS[:count])
        return [np.reshape(values, (count, count)), matrix]


class CorpusMetricSubject(Subject):
    """`call` gives the value and the jackknife replicates from `estimate`."""

    def call(self, sequences: Sequences) -> list[Array]:
        self.component.check(LABELS.copy(), SPEAKERS.copy())
        trial = samples.trial(sequences)
        answer = self.component.estimate(trial)
        with _as_failure():
            score = checked_score(self.component, answer, trial)
        require(isinstance(score.value, Real), f"score must return a float, not {type(score.value).__name__}")
        return [np.array(score.value), _real_array("replicates", score.replicates)]


class TrainedSubject(Subject):
    """A component with `fit`. `call` trains it on the input, and applies it to the same input."""

    @abstractmethod
    def train(self, sequences: Sequences) -> Callable[[Sequence[Array]], Array]:
        """Fit it to these instances, and return the function that applies it to others."""


class ClassifierSubject(TrainedSubject):
    """`call` gives the (n, classes) costs."""

    def train(self, sequences: Sequences) -> Any:
        return self.component.fit(sequences, LABELS.copy(), Context(SPEAKERS.copy()))

    def call(self, sequences: Sequences) -> list[Array]:
        costs = _real_array("the costs", self.train(sequences)(sequences))
        with _as_failure():
            checked_costs(self.component, _shape_only(costs), IDS, is_trained=np.ones(CLASS_COUNT, bool))
        return [costs]


class NormaliserSubject(TrainedSubject):
    """`call` gives the (n, points, p) frames."""

    def train(self, sequences: Sequences) -> Any:
        fitted = self.component.fit(sequences, LABELS.copy(), Context(SPEAKERS.copy()))
        with _as_failure():
            return checked_normaliser(self.component, fitted).transform

    def call(self, sequences: Sequences) -> list[Array]:
        frames = _real_array("the result of transform", self.train(sequences)(sequences))
        with _as_failure():
            checked_frames(self.component, _shape_only(frames), IDS)
        return [frames]


class ReaderSubject(Subject):
    """Its one input is a corpus's path, and `call` gives the segments as sorted text."""

    def inputs(self, *, awkward: bool = False) -> dict[str, Path]:
        if self.component.synthetic:
            return {self.component.name: Path(self.component.name)}
        corpus = self.corpus.get("corpus")
        if corpus is None:
            raise Skip("it needs files in its format. Name them with --corpus")
        entry = Catalogue.load().find(str(corpus))
        path = entry.location if entry else Path(corpus).expanduser()
        require(path.exists(), f"there is no corpus at {path}")
        return {str(path): path}

    def segments(self, path: Path) -> list[Segment]:
        """What the reader finds at this path. Fails if that is nothing, or if a field has the wrong type."""
        source = Source(path, pattern=self.corpus.get("pattern")).with_reader_chosen()
        segments = list(self.component.read(source))
        require(segments, "read gave no segment")
        for segment in segments:
            require(isinstance(segment, Segment), f"read must give Segments, not {type(segment).__name__}")
            for field in ("audio", "label", "speaker", "item", "tier"):
                value = getattr(segment, field)
                require(isinstance(value, str), f"a segment's {field} must be text, not {value!r}")
            for field in ("start", "end", "channel"):
                value = getattr(segment, field)
                require(isinstance(value, Real), f"a segment's {field} must be a number, not {value!r}")
        return segments

    def call(self, path: Path) -> list[Array]:
        return [np.array(sorted(map(repr, self.segments(path))))]


class ErrorMetricSubject(Subject):
    """It computes nothing itself, so the classifier that it names is called in its place."""

    def inputs(self, *, awkward: bool = False) -> dict[str, Any]:
        return self._classifier().inputs(awkward=awkward)

    def call(self, sequences: Sequences) -> list[Array]:
        return self._classifier().call(sequences)

    def _classifier(self) -> Subject:
        classifier = create("classifier", self.component.classifier, self.registry)
        return subject_for(classifier, self.registry, self.corpus)


_SUBJECTS: dict[type[Component], type[Subject]] = {
    FeatureSystem: FeatureSystemSubject,
    Condition: ConditionSubject,
    PairComponent: PairSubject,
    CorpusMetric: CorpusMetricSubject,
    Classifier: ClassifierSubject,
    Normaliser: NormaliserSubject,
    CorpusReader: ReaderSubject,
    ErrorMetric: ErrorMetricSubject,
}


def subject_for(component: Component, registry: Registry, corpus: Given) -> Subject:
    """The component, in the subject that suits its base class."""
    base = next(base for base in _SUBJECTS if isinstance(component, base))
    return _SUBJECTS[base](component, registry, corpus)


@contextmanager
def _as_failure() -> Iterator[None]:
    """Fail with the message of one of the run's checks. The component's own code must stay outside."""
    try:
        yield
    except (PluginError, TypeError, ValueError) as error:
        raise Failure(str(error).removesuffix(".")) from None


def _real_array(what: str, answer: object) -> Array:
    """The answer, if it is a NumPy array of real numbers. This is stricter than a run, which converts it."""
    require(isinstance(answer, np.ndarray), f"{what} must be a NumPy array, not {type(answer).__name__}")
    array = np.asarray(answer)
    require(array.dtype.kind in "fiu", f"{what} must hold real numbers, not {array.dtype}")
    return array


def _shape_only(array: Array) -> Array:
    """0, 1, 2… in the array's shape, so that a check of the run can find fault with nothing but the shape.

    The values are left to the checks `finite` and `frame times`, which report under their own names.
    """
    return np.arange(array.size).reshape(array.shape)
