"""The conformance checks. Each raises `Failure` with what is wrong."""

import dataclasses
import inspect
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from featqual.components.arrays import Array, Sequences
from featqual.components.base import Context
from featqual.components.classifiers import Classifier, Split
from featqual.components.frontend import Processing
from featqual.components.options import describe_options
from featqual.reading.audio import SLACK
from featqual.reading.source import Source
from featqual.testing import samples
from featqual.testing.findings import Failure, require, require_close
from featqual.testing.subjects import (
    Conditioning,
    Features,
    Pairs,
    Reading,
    Resampling,
    Subject,
    Trained,
    WholeSample,
)

THREADS = 4


class Check(NamedTuple):
    name: str
    run: Callable[[Any], None]
    applies: Callable[[Subject], bool]


CHECKS: list[Check] = []


def _check(
    *kinds: type[Subject], where: Callable[[Any], object] = bool
) -> Callable[[Callable[[Any], None]], None]:
    """Add a function to the list, under its own name, for these kinds of component or for all."""

    def applies(subject: Subject) -> bool:
        return isinstance(subject, kinds or Subject) and bool(where(subject))

    return lambda run: CHECKS.append(Check(run.__name__.replace("_", " "), run, applies))


@contextmanager
def _on(name: str) -> Iterator[None]:
    """Say which input a failure came from."""
    try:
        yield
    except Failure as failure:
        raise Failure(f"{failure} (on {name})") from None


def _copied(subject: Subject) -> list[Array]:
    return [array.copy() for given in subject.inputs().values() for array in subject.answer(given)]


def _require_same(first: list[Array], second: list[Array], otherwise: str) -> None:
    for one, other in zip(first, second, strict=True):
        require(np.array_equal(one, other, equal_nan=one.dtype.kind == "f"), otherwise)


def _require_finite(subject: Subject, *, awkward: bool) -> None:
    undefined_allowed = getattr(subject.component, "may_be_undefined", False)
    for name, given in subject.inputs(awkward=awkward).items():
        with _on(name):
            for array in subject.answer(given):
                require(not np.isinf(array).any(), "it gave an infinite value")
                missing = np.isnan(array)
                require(not (missing.all() if undefined_allowed else missing.any()), "it gave NaN")


@_check()
def declaration(subject: Subject) -> None:
    holder: type = type(subject.component)
    # A dataclass without a docstring gets its signature for one.
    doc = holder.__doc__ or ""
    require(doc and not doc.startswith(f"{holder.__name__}("), "it needs a docstring, which is its help")
    require(
        "__dataclass_fields__" in vars(holder) or not inspect.get_annotations(holder),
        "its options are not fields. Decorate it with @dataclass(frozen=True)",
    )
    for name, value in vars(holder).items():
        require(not isinstance(value, dataclasses.Field), f"the option {name} needs a type annotation")
    for option in describe_options(holder).values():
        option.check(getattr(subject.component, option.name))
        reserved = isinstance(subject, Features) and option.name.lower() in describe_options(Processing)
        require(not reserved, f"every front end already has the option {option.name}. Rename its own")
    fingerprint = subject.component.fingerprint()
    require(isinstance(fingerprint, str | None), f"fingerprint must give text or None, not {fingerprint!r}")
    require(subject.component.fingerprint() == fingerprint, "its fingerprint changes from call to call")


@_check(Reading)
def passes_over_other_folders(subject: Reading) -> None:
    with TemporaryDirectory() as empty:
        require(not subject.component.recognises(Source(empty)), "it recognises an empty folder")


@_check()
def shapes(subject: Subject) -> None:
    widths = set()
    for name, given in subject.inputs().items():
        with _on(name):
            first = subject.answer(given)[0]
        if isinstance(subject, Features):
            widths.add((given.rate, first.shape[1]))
    require(len(dict(widths)) == len(widths), "the number of dimensions differs between recordings")


@_check(Features, Conditioning, Pairs, WholeSample, Trained)
def finite(subject: Subject) -> None:
    _require_finite(subject, awkward=False)


@_check(Features, Conditioning, Pairs, WholeSample, Trained)
def awkward_input(subject: Subject) -> None:
    _require_finite(subject, awkward=True)


@_check(Features, Conditioning, Pairs, WholeSample, Trained)
def inputs_unchanged(subject: Subject) -> None:
    for given in subject.inputs().values():
        data = given.values if isinstance(given, Sequences) else given.audio
        before = data.copy()
        subject.answer(given)
        if isinstance(subject, Features) and subject.component.reads_audio:
            subject.component.extract(data, given.rate)
        require(np.array_equal(before, data), "it changed its input, which other components use too")


@_check()
def deterministic(subject: Subject) -> None:
    first = _copied(subject)
    _require_same(first, _copied(subject), "the same input gave another answer. Seed any randomness")
    kept = [array for given in subject.inputs().values() for array in subject.answer(given)]
    _require_same(first, kept, "a later call changed an earlier answer. Return a new array each time")


@_check()
def threads(subject: Subject) -> None:
    inputs = [given for _ in range(THREADS) for given in subject.inputs().values()]
    with ThreadPoolExecutor(THREADS) as pool:
        together = list(chain.from_iterable(pool.map(subject.answer, inputs)))
    alone = _copied(subject) * THREADS
    _require_same(alone, together, "calls from several threads disturb each other. Share no scratch space")


@_check()
def picklable(subject: Subject) -> None:
    def round_trip(held: object) -> Any:
        try:
            return pickle.loads(pickle.dumps(held))
        except Exception as error:
            raise Failure(f"a cluster needs to pickle it, which fails: {error}") from error

    copy = dataclasses.replace(subject, component=round_trip(subject.component))
    _require_same(_copied(subject), _copied(copy), "a pickled copy gives another answer")
    if isinstance(subject, Resampling):
        round_trip(subject.fitted(next(iter(subject.inputs().values()))))


@_check(Features)
def frame_times(subject: Features) -> None:
    for name, recording in subject.inputs().items():
        times = subject.answer(recording)[1]
        with _on(name):
            require((np.diff(times) > 0).all(), "times must increase")
            require(
                times[0] >= -SLACK and recording.duration / 2 <= times[-1] <= recording.duration + SLACK,
                f"times must span the recording in seconds, but run from {times[0]:g} to {times[-1]:g}",
            )


@_check(Features)
def extract_all_matches_extract(subject: Features) -> None:
    system = subject.component
    for recording in subject.inputs().values():
        if system.reads_audio:
            alone = system.extract(recording.audio, recording.rate)
            values, times = alone.values, alone.times
        else:
            values, times = subject.answer(recording)
        together = type(system).extract_all([system, system], recording)
        require(len(together) == 2, f"extract_all gave {len(together)} results for 2 systems")
        batch = list(type(system).extract_batch([system], [recording, recording]))
        require(len(batch) == 2, f"extract_batch gave {len(batch)} results for 2 recordings")
        for frames in chain(together, *batch):
            require_close(values, frames.values, "the values of extract and its batch forms differ")
            require_close(times, frames.times, "the times of extract and its batch forms differ")


@_check(Conditioning)
def in_time(subject: Conditioning) -> None:
    recording = samples.burst()
    before, after = recording.audio, subject.answer(recording)[0]
    match = np.abs(np.fft.irfft(np.fft.rfft(after) * np.fft.rfft(before).conj(), len(before)))
    # A room's later echoes may add up to more than its direct sound, so the first strong match counts.
    lags = np.flatnonzero(np.fft.fftshift(match) >= match.max() / 2) - len(before) // 2
    if match.max() > 0.1 * np.linalg.norm(before) * np.linalg.norm(after):
        delay = 1000 * lags[0] / recording.rate
        require(abs(delay) <= 1, f"it moves the audio by {delay:.1f} ms, so labels no longer hold")


@_check(Pairs, WholeSample, Trained, where=lambda subject: not subject.component.objection(True))
def units_are_categories(subject: Subject) -> None:
    def renumber(units: Array) -> Array:
        return np.asarray((units * 7 + 3) % 101)

    for given in subject.inputs().values():
        if given.discrete:
            renumbered = Sequences(renumber(given.values), given.offsets)
            for first, second in zip(subject.answer(given), subject.answer(renumbered), strict=True):
                expected = renumber(first) if isinstance(subject, Resampling) else first
                require_close(expected, second, "renumbering the units changes the result")


@_check(Pairs)
def pairwise_matches_pairs(subject: Pairs) -> None:
    for given in subject.inputs().values():
        one_by_one, matrix = subject.answer(given)
        require_close(one_by_one[:-1], matrix, "one pair alone and pairwise differ")


@_check(Pairs)
def symmetry(subject: Pairs) -> None:
    for given in subject.inputs().values() if subject.component.symmetric else ():
        values = subject.answer(given)[0]
        require_close(values, values.T, "it says symmetric = True, but swapping a pair changes the value")


@_check(WholeSample)
def estimate_matches_score(subject: WholeSample) -> None:
    for given in subject.inputs().values():
        trial = samples.trial(given)
        trials = [trial, *map(trial.without, range(trial.unit_count))]
        scores = np.array([subject.component.score(each) for each in trials])
        require_close(scores, np.hstack(subject.answer(given)), "score and estimate differ")


@_check(WholeSample)
def members_only(subject: WholeSample) -> None:
    for given in subject.inputs().values():
        before = subject.component.score(samples.trial(given).without(0))
        for index in np.flatnonzero(samples.VOICES == 0).tolist():
            given[index][:] = np.abs(7 - 3 * given[index])
        after = subject.component.score(samples.trial(given).without(0))
        require_close(
            before, after, "instances outside trial.members change the score, so intervals are wrong"
        )


@_check(Trained)
def independent_of_the_batch(subject: Trained) -> None:
    for given in subject.inputs().values():
        apply = subject.fitted(given)
        alone = [apply([frames])[0] for frames in given]
        require(len(set(map(np.shape, alone))) == 1, "the shape of a result depends on the sequence")
        require_close(apply(given), np.array(alone), "a result depends on the other sequences, which leaks")


@_check(Trained, where=lambda subject: not isinstance(subject, Resampling))
def cross_validate_matches_fit(subject: Trained) -> None:
    labels, voices = samples.LABELS, samples.VOICES
    splits = [Split(np.flatnonzero(voices == each), np.flatnonzero(voices != each)) for each in (0, 1)]
    for given in subject.inputs().values():
        arguments = given, labels.copy(), splits, Context(voices.copy())
        by_fit = Classifier.cross_validate(subject.component, *arguments)
        for shared, alone in zip(subject.component.cross_validate(*arguments), by_fit, strict=True):
            require_close(alone, shared, "cross_validate and fit differ, so a fold may have seen its tests")


@_check(Reading)
def audio_is_there(subject: Reading) -> None:
    reader = subject.component
    for path in subject.inputs().values():
        audio = subject.segments(path)[0].audio
        require(Path(audio).is_absolute(), f"a segment's audio must be an absolute path, not {audio!r}")
        shape, channels = np.shape(reader.decode(audio)), reader.header(audio).channels
        require(shape[1:] == (channels,), f"decode must return (samples, {channels}), not {shape}")
