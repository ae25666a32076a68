"""The conformance checks, in the order in which they run. Each raises `Failure` with what is wrong."""

import dataclasses
import inspect
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from featqual.components.arrays import Array, Sequences
from featqual.components.base import Context
from featqual.components.classifiers import Classifier, Split
from featqual.components.errors import InputError, PluginError
from featqual.components.features import Frames
from featqual.components.frontend import Processing
from featqual.components.gate.extents import Extent
from featqual.components.options import check_option_values, describe_options
from featqual.extraction.frames import extent_in
from featqual.reading.audio import SLACK
from featqual.reading.source import Source
from featqual.registry.discovery import help_of
from featqual.testing import samples
from featqual.testing.outcomes import Failure, require, require_close, require_equal
from featqual.testing.samples import LABELS, SPEAKERS
from featqual.testing.subjects import (
    ClassifierSubject,
    ConditionSubject,
    CorpusMetricSubject,
    FeatureSystemSubject,
    NormaliserSubject,
    PairSubject,
    ReaderSubject,
    Subject,
    TrainedSubject,
)

THREADS = 4


def declaration(subject: Subject) -> None:
    """It has a docstring, its options are fields with valid values, and its fingerprint is steady text."""
    component = subject.component
    cls = type(component)
    require(help_of(cls), "it needs a docstring, which is its help")
    require(
        "__dataclass_fields__" in vars(cls) or not inspect.get_annotations(cls),
        "its options are not fields. Decorate it with @dataclass(frozen=True)",
    )
    for name, value in vars(cls).items():
        require(not isinstance(value, dataclasses.Field), f"the option {name} needs a type annotation")
    check_option_values(component)
    if isinstance(subject, FeatureSystemSubject):
        for key, option in describe_options(cls).items():
            if key in describe_options(Processing):
                raise Failure(f"every front end already has the option {option.name}. Rename its own")
    fingerprint = component.fingerprint()
    require(isinstance(fingerprint, str | None), f"fingerprint must give text or None, not {fingerprint!r}")
    require(component.fingerprint() == fingerprint, "its fingerprint changes from call to call")


def passes_over_other_folders(subject: ReaderSubject) -> None:
    """A reader does not recognise an empty folder."""
    with TemporaryDirectory() as empty:
        require(not subject.component.recognises(Source(empty)), "it recognises an empty folder")


def shapes(subject: Subject) -> None:
    """What it returns has the right type and shape. A front end's width is fixed for each sample rate."""
    first_at_rate: dict[int, Array] = {}
    for description, given in subject.inputs().items():
        with _naming_input(description):
            arrays = subject.call(given)
            if isinstance(subject, FeatureSystemSubject):
                now, first = arrays[0], first_at_rate.setdefault(given.rate, arrays[0])
                width, earlier = now.shape[1], first.shape[1]
                require(
                    width == earlier, f"it returned {width} dimensions, after {earlier} for other recordings"
                )
                require(
                    now.dtype.kind == first.dtype.kind,
                    "it returned units for some recordings and values for others",
                )


def finite(subject: Subject) -> None:
    """It gives no NaN or infinity on ordinary input."""
    _require_finite(subject, awkward=False)


def awkward_input(subject: Subject) -> None:
    """It gives no NaN or infinity on silence, clipping, or very short or constant input."""
    _require_finite(subject, awkward=True)


def inputs_unchanged(subject: Subject) -> None:
    """It leaves the arrays that it is given as they were."""
    for given in subject.inputs().values():
        array = given.values if isinstance(given, Sequences) else given.audio
        before = array.copy()
        subject.call(given)
        # `extract_all` may hand `extract` a copy, which would hide the change.
        if isinstance(subject, FeatureSystemSubject) and subject.component.reads_audio:
            subject.component.extract(array, given.rate)
        require(np.array_equal(before, array), "it changed its input, which other components use too")


def deterministic(subject: Subject) -> None:
    """The same input gives the same answer, and a later call leaves an earlier answer alone."""
    first = _answers(subject)
    require_equal(first, _answers(subject), "the same input gave another answer. Seed any randomness")
    not_copied = [array for given in subject.inputs().values() for array in subject.call(given)]
    require_equal(first, not_copied, "a later call changed an earlier answer. Return a new array each time")


def threads(subject: Subject) -> None:
    """It gives the same answers when several threads call it at once."""
    inputs = [given for _ in range(THREADS) for given in subject.inputs().values()]
    with ThreadPoolExecutor(THREADS) as pool:
        together = list(chain.from_iterable(pool.map(subject.call, inputs)))
    alone = _answers(subject) * THREADS
    require_equal(alone, together, "calls from several threads disturb each other. Share no scratch space")


def picklable(subject: Subject) -> None:
    """A pickled copy gives the same answers, and a fitted normaliser can be pickled too."""
    copy = dataclasses.replace(subject, component=_pickled_copy(subject.component))
    require_equal(_answers(subject), _answers(copy), "a pickled copy gives another answer")
    if isinstance(subject, NormaliserSubject):
        sequences = next(iter(subject.inputs().values()))
        _pickled_copy(subject.train(sequences))


def frame_times(subject: FeatureSystemSubject) -> None:
    """The frames' times increase, span the recording in seconds, and pass the gate of a run."""
    system = subject.component
    extents_by_rate: dict[int, dict[str, Extent]] = {}
    for description, recording in subject.inputs().items():
        values, times = subject.call(recording)
        with _naming_input(description):
            require((np.diff(times) > 0).all(), "times must increase")
            require(
                times[0] >= -SLACK and times[-1] >= recording.duration / 2,
                f"times must span the recording in seconds, but run from {times[0]:g} to {times[-1]:g}",
            )
        extent = extent_in(Frames(values, times), system, recording)
        extents_by_rate.setdefault(recording.rate, {})[description] = extent
    for extents in extents_by_rate.values():
        try:
            system.frame_gate().check(list(extents.values()), list(extents))
        except (InputError, PluginError) as error:
            raise Failure(str(error).removesuffix(".")) from error


def extract_all_matches_extract(subject: FeatureSystemSubject) -> None:
    """`extract_all` and `extract_batch` give the frames that `extract` does."""
    system = subject.component
    for recording in subject.inputs().values():
        if system.reads_audio:
            alone = system.extract(recording.audio, recording.rate)
            values, times = alone.values, alone.times
        else:
            values, times = subject.call(recording)
        together = type(system).extract_all([system, system], recording)
        require(len(together) == 2, f"extract_all gave {len(together)} results for 2 systems")
        batch = list(type(system).extract_batch([system], [recording, recording]))
        require(len(batch) == 2, f"extract_batch gave {len(batch)} results for 2 recordings")
        for frames in chain(together, *batch):
            require_close(values, frames.values, "the values of extract and its batch forms differ")
            require_close(times, frames.times, "the times of extract and its batch forms differ")


def in_time(subject: ConditionSubject) -> None:
    """A condition moves the audio by at most 1 ms."""
    recording = samples.noise_burst()
    before = recording.audio
    [after] = subject.call(recording)
    # The size of the cross-correlation at each lag, with no lag in the middle.
    correlation = np.fft.irfft(np.fft.rfft(after) * np.fft.rfft(before).conj(), len(before))
    correlation = np.fft.fftshift(np.abs(correlation))
    # Where the result hardly resembles the input, a delay cannot be measured.
    if correlation.max() > 0.1 * np.linalg.norm(before) * np.linalg.norm(after):
        # A room's later echoes may add up to more than its direct sound, so the first strong peak counts.
        lag = np.flatnonzero(correlation >= correlation.max() / 2)[0] - len(before) // 2
        delay = 1000 * lag / recording.rate
        require(abs(delay) <= 1, f"it moves the audio by {delay:.1f} ms, so labels no longer hold")


def units_are_categories(subject: Subject) -> None:
    """Renumbering discrete units changes no result, except that a normaliser's units are renumbered alike."""

    def renumber(units: Array) -> Array:
        return np.asarray((units * 7 + 3) % 101)

    for sequences in subject.inputs().values():
        if sequences.discrete:
            renumbered = Sequences(renumber(sequences.values), sequences.offsets)
            for before, after in zip(subject.call(sequences), subject.call(renumbered), strict=True):
                expected = renumber(before) if isinstance(subject, NormaliserSubject) else before
                require_close(expected, after, "renumbering the units changes the result")


def pairwise_matches_pairs(subject: PairSubject) -> None:
    """`pairwise` gives what `score` or `distance` does."""
    for sequences in subject.inputs().values():
        one_by_one, pairwise = subject.call(sequences)
        require_close(one_by_one[:-1], pairwise, "one pair alone and pairwise differ")


def symmetry(subject: PairSubject) -> None:
    """If it says `symmetric = True`, swapping a pair changes nothing."""
    if subject.component.symmetric:
        for sequences in subject.inputs().values():
            values, _ = subject.call(sequences)
            require_close(values, values.T, "it says symmetric = True, but swapping a pair changes the value")


def estimate_matches_score(subject: CorpusMetricSubject) -> None:
    """`estimate` gives what `score` does, for the value and for every replicate."""
    for sequences in subject.inputs().values():
        trial = samples.trial(sequences)
        scores = [subject.component.score(trial)]
        scores += [subject.component.score(trial.without(group)) for group in range(trial.unit_count)]
        require_close(np.array(scores), np.hstack(subject.call(sequences)), "score and estimate differ")


def members_only(subject: CorpusMetricSubject) -> None:
    """Changing the frames of a speaker who is left out of the trial does not change the score."""
    left_out = 0
    for sequences in subject.inputs().values():
        before = subject.component.score(samples.trial(sequences).without(left_out))
        for index in np.flatnonzero(left_out == SPEAKERS).tolist():
            sequences[index][:] = np.abs(7 - 3 * sequences[index])  # other values, and still valid as units
        after = subject.component.score(samples.trial(sequences).without(left_out))
        require_close(
            before, after, "instances outside trial.members change the score, so intervals are wrong"
        )


def independent_of_the_batch(subject: TrainedSubject) -> None:
    """The result for a sequence does not depend on the others that are passed with it."""
    for sequences in subject.inputs().values():
        apply = subject.train(sequences)
        alone = [apply([frames])[0] for frames in sequences]
        require(len(set(map(np.shape, alone))) == 1, "the shape of a result depends on the sequence")
        together = apply(sequences)
        require_close(together, np.array(alone), "a result depends on the other sequences, which leaks")


def cross_validate_matches_fit(subject: ClassifierSubject) -> None:
    """A classifier's own `cross_validate` gives the costs that one `fit` for each fold does."""
    splits = [
        Split(tests=np.flatnonzero(speaker == SPEAKERS), training=np.flatnonzero(speaker != SPEAKERS))
        for speaker in (0, 1)
    ]
    for sequences in subject.inputs().values():
        arguments = sequences, LABELS.copy(), splits, Context(SPEAKERS.copy())
        by_fit = Classifier.cross_validate(subject.component, *arguments)
        for costs, expected in zip(subject.component.cross_validate(*arguments), by_fit, strict=True):
            require_close(expected, costs, "cross_validate and fit differ, so a fold may have seen its tests")


def audio_is_there(subject: ReaderSubject) -> None:
    """A reader's first segment names audio that decodes."""
    reader = subject.component
    for path in subject.inputs().values():
        audio = subject.segments(path)[0].audio
        require(Path(audio).is_absolute(), f"a segment's audio must be an absolute path, not {audio!r}")
        shape = np.shape(reader.decode(audio))
        channels = reader.header(audio).channels
        require(shape[1:] == (channels,), f"decode must return (samples, {channels}), not {shape}")


@dataclasses.dataclass(frozen=True)
class Check:
    """One of the functions above, with the kinds of subject that it is for."""

    function: Callable[[Any], None]
    kinds: tuple[type[Subject], ...] = (Subject,)
    needs_units: bool = False
    """True if it is only for components that take discrete units."""

    @property
    def name(self) -> str:
        """As findings and the manual call it."""
        return self.function.__name__.replace("_", " ")

    def applies_to(self, subject: Subject) -> bool:
        """Whether this subject is to be checked by it."""
        if not isinstance(subject, self.kinds):
            return False
        return subject.takes(discrete=True) if self.needs_units else True


_GIVEN_FRAMES = (PairSubject, CorpusMetricSubject, TrainedSubject)
_GIVEN_ARRAYS = (FeatureSystemSubject, ConditionSubject, *_GIVEN_FRAMES)

CHECKS = [
    Check(declaration),
    Check(passes_over_other_folders, (ReaderSubject,)),
    Check(shapes),
    Check(finite, _GIVEN_ARRAYS),
    Check(awkward_input, _GIVEN_ARRAYS),
    Check(inputs_unchanged, _GIVEN_ARRAYS),
    Check(deterministic),
    Check(threads),
    Check(picklable),
    Check(frame_times, (FeatureSystemSubject,)),
    Check(extract_all_matches_extract, (FeatureSystemSubject,)),
    Check(in_time, (ConditionSubject,)),
    Check(units_are_categories, _GIVEN_FRAMES, needs_units=True),
    Check(pairwise_matches_pairs, (PairSubject,)),
    Check(symmetry, (PairSubject,)),
    Check(estimate_matches_score, (CorpusMetricSubject,)),
    Check(members_only, (CorpusMetricSubject,)),
    Check(independent_of_the_batch, (TrainedSubject,)),
    Check(cross_validate_matches_fit, (ClassifierSubject,)),
    Check(audio_is_there, (ReaderSubject,)),
]


@contextmanager
def _naming_input(description: str) -> Iterator[None]:
    """Add to a failure inside which input it came from."""
    try:
        yield
    except Failure as failure:
        raise Failure(f"{failure} (on {description})") from None


def _answers(subject: Subject) -> list[Array]:
    """All that it returns for its ordinary inputs, copied at once in case it uses an array again."""
    return [array.copy() for given in subject.inputs().values() for array in subject.call(given)]


def _require_finite(subject: Subject, *, awkward: bool) -> None:
    """With `may_be_undefined`, some values may be NaN, but not all."""
    may_be_undefined = getattr(subject.component, "may_be_undefined", False)
    for description, given in subject.inputs(awkward=awkward).items():
        with _naming_input(description):
            for array in subject.call(given):
                require(not np.isinf(array).any(), "it gave an infinite value")
                is_nan = np.isnan(array)
                too_many = is_nan.all() if may_be_undefined else is_nan.any()
                require(not too_many, "it gave NaN")


def _pickled_copy(value: object) -> Any:
    try:
        return pickle.loads(pickle.dumps(value))
    except Exception as error:
        raise Failure(f"a cluster needs to pickle it, which fails: {error}") from error
