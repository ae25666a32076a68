"""Finds a recording's digital silence, a block at a time, and the mean of what is left."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from featqual.components.arrays import Array

LEAST_SILENCE = 0.02
"""Seconds. Anything shorter fills no frame of the usual 25 ms."""
LONG_PADDING = 0.05
"""Seconds. Less at the start is often a codec's delay, and is cut in whole hops so that no frame moves."""
USUAL_HOP = 0.01
FAINT_STEPS = 4
"""In sound with an RMS of fewer steps than this, what lies within a step may be speech."""
STEP_16 = 1 / 32768
STEP_24 = 2.0**-23
ROUNDING = 2e-6
"""Arithmetic in float32, such as a resampler's, moves silence by up to this share of the peak."""
CODED_STEP = 1.5 * STEP_16
"""After a lossy codec, silence may still change by a step of 16 bits."""
NEAR_PEAK = 0.999
"""A sample counts as clipped from this share of the peak. A clipped stretch is constant, but no silence."""
PROBES = 8
"""So many samples of each `LEAST_SILENCE` are looked at first, which clears nearly all sound."""
CLOSE_PROBES = re.compile(b"\1" * (PROBES - 1) + b"\1*")

Gaps = tuple[tuple[int, int], ...]
"""The first sample of each stretch of digital silence inside a recording, and the one after its last."""


class Stretch(NamedTuple):
    """Some samples of a recording, from `start` up to `end`."""

    start: int
    end: int
    sums: Array
    """(3, channels): see `sums_of`."""

    @property
    def magnitude(self) -> float:
        """How far the mean of any channel lies from zero."""
        counts, totals, _ = self.sums
        return float(np.abs(totals / counts).max())


class Sounding(NamedTuple):
    """The part of a recording that is not digital silence: from `first` up to `last`, but for `gaps`."""

    first: int
    last: int
    gaps: Gaps
    means: Array
    """Of each channel."""
    variance: float
    """Averaged over the channels."""


class SilenceFinder:
    """Takes in a recording's blocks, and tells what is sound.

    Digital silence is a constant. At an edge it may also stay within `step` of one, as dither does.
    A lossy codec's filters ring on smoothly into silence, so if `coded`, it is the changes that must stop.
    """

    def __init__(self, rate: int, step: float, *, coded: bool = False) -> None:
        self.rate = rate
        self.least = max(round(LEAST_SILENCE * rate), PROBES)
        self.step = CODED_STEP if coded else step
        self.coded = coded
        self._peak = 0.0
        self.length = 0
        self._sums: Array = np.zeros((3, 1))
        self._constant: list[Stretch] = []
        self._nearly_constant: list[Stretch] = []
        """Only those near the edges of a block, since only padding may be dithered."""
        self._tail: Array | None = None
        """The last samples, in which silence may have begun."""

    @property
    def rounding(self) -> float:
        """How far apart the samples of a constant may lie. Float32 holds up to 24 bits exactly."""
        if self.step >= STEP_24 and not self.coded:
            return 0.0
        return ROUNDING * max(self._peak, self.step)

    def add(self, block: Array, peak: float) -> None:
        """Take in the next (samples, channels) block. `peak` is the largest magnitude so far."""
        self._peak = peak
        self._sums = self._sums + sums_of(block)
        self.length += len(block)
        samples = block if self._tail is None else np.concatenate([self._tail, block])
        self._tail = samples[-self.least :]
        watched = np.diff(samples, axis=0, prepend=samples[:1]) if self.coded else samples
        least, rounding = self.least, self.rounding
        spread = 2 * max(self.step, rounding)
        for first, last in suspect_ranges(watched, least, spread):
            self._extend(self._constant, samples, still_ranges(samples, first, last, least, rounding))
            if self.step and (first < least or last > len(samples) - least):
                ranges = still_ranges(watched, first, last, least, spread)
                self._extend(self._nearly_constant, samples, ranges)

    def _extend(self, stretches: list[Stretch], samples: Array, ranges: Iterator[tuple[int, int]]) -> None:
        """Add ranges of the latest `samples` to the stretches. One that meets the last is joined to it."""
        origin = self.length - len(samples)
        for start, end in ranges:
            if stretches and origin + start <= stretches[-1].end:
                last = stretches.pop()
                sums = last.sums + sums_of(samples[last.end - origin : end])
                stretches.append(Stretch(last.start, max(last.end, origin + end), sums))
            else:
                stretches.append(Stretch(origin + start, origin + end, sums_of(samples[start:end])))

    def everything(self) -> Sounding:
        """The whole recording, as if it had no silence."""
        return self._without(0, self.length, [], [])

    def sounding(self) -> Sounding:
        """The recording without its silence. If it is all silence, `first` and `last` are both 0."""
        if not self._constant and not self._nearly_constant:
            return self.everything()
        sounding = self._without_silence([self._constant, self._nearly_constant])
        is_only_dither = not sounding.last and self.step <= STEP_16
        if sounding.variance < (FAINT_STEPS * self.step) ** 2 and not is_only_dither:
            sounding = self._without_silence([self._constant])
        if sounding.first < round(LONG_PADDING * self.rate):
            hop = max(round(USUAL_HOP * self.rate), 1)
            first = sounding.first // hop * hop
            left = ((first, sounding.first),) if first < sounding.first else ()
            sounding = sounding._replace(first=first, gaps=left + sounding.gaps)
        return sounding

    def _without_silence(self, kinds: list[list[Stretch]]) -> Sounding:
        leading, trailing = self._padding(kinds, 0), self._padding(kinds, -1)
        first = leading.end if leading else 0
        last = trailing.start if trailing else self.length
        if first >= last:
            return Sounding(0, 0, (), self.everything().means, 0.0)
        inside = [stretch for stretch in self._constant if first <= stretch.start and stretch.end <= last]
        gaps = [stretch for stretch in inside if stretch.magnitude < NEAR_PEAK * self._peak]
        return self._without(first, last, [edge for edge in (leading, trailing) if edge], gaps)

    def _padding(self, kinds: list[list[Stretch]], edge: int) -> Stretch | None:
        """Of these kinds of silence, that at the start if `edge` is 0, or at the end if it is -1."""
        padding, length = None, 0
        for stretches in kinds:
            if not stretches:
                continue
            stretch = stretches[edge]
            outside = self.length - stretch.end if edge else stretch.start
            # A resampler takes a file to lie between zeros, so any other constant rings at the very edge.
            rings = outside < self.least and stretch.magnitude > 2 * self.step + self.rounding
            # The first samples of a sound may be within a step of a constant too. They are not padding.
            if (rings or not outside) and stretch.end - stretch.start >= length + self.least:
                padding, length = stretch, stretch.end - stretch.start
        return padding

    def _without(self, first: int, last: int, padding: list[Stretch], gaps: list[Stretch]) -> Sounding:
        sums = self._sums - sum(stretch.sums for stretch in padding + gaps)
        _, means, powers = sums / max(sums[0, 0], 1)
        variance = float((powers - means**2).sum()) / len(means)
        return Sounding(first, last, tuple((gap.start, gap.end) for gap in gaps), means, variance)


def sums_of(samples: Array) -> Array:
    """(samples, channels) -> (3, channels): their number, their sum and the sum of their squares."""
    # A channel at a time is much quicker than NumPy's sum across so short an axis.
    return np.array([(len(each), each.sum(dtype=np.float64), each @ each) for each in samples.T]).T


def suspect_ranges(samples: Array, least: int, spread: float) -> Iterator[tuple[int, int]]:
    """Ranges of (samples, channels) that hold all `still_ranges`, found from a few of the samples."""
    stride = least // PROBES
    probes = samples[::stride, 0]
    is_close = np.abs(probes[1:] - probes[:-1]) <= spread
    for run in CLOSE_PROBES.finditer(is_close.tobytes()):
        yield max(run.start() - 1, 0) * stride, (run.end() + 1) * stride


def still_ranges(
    samples: Array, first: int, last: int, least: int, spread: float
) -> Iterator[tuple[int, int]]:
    """From `first` up to `last`: the ranges in which any `least` samples in a row lie within `spread`."""
    is_still = np.zeros(max(len(samples[first:last]) - least + 1, 0) + 2, bool)  # False at both ends
    is_still[1:-1] = True
    for channel in samples[first:last].T:
        is_still[1:-1] &= _still_windows(channel, least, spread)
    for start, end in np.flatnonzero(is_still[1:] != is_still[:-1]).reshape(-1, 2).tolist():
        yield first + start, first + end + least - 1


def _still_windows(samples: Array, width: int, spread: float) -> Array:
    """For each window of `width` mono samples, whether they lie within `spread` of one another."""
    highest = lowest = samples
    covered = 1
    while covered < width:  # each pass doubles the window
        shift = min(covered, width - covered)
        highest = np.maximum(highest[:-shift], highest[shift:])
        lowest = np.minimum(lowest[:-shift], lowest[shift:])
        covered += shift
    return np.asarray(highest - lowest <= spread)


def step_of(samples: Array) -> float:
    """For samples that come with no file: the step of 16 bits if they were read from such, and else 0."""
    steps = samples[:: len(samples) // 1000 + 1] / STEP_16
    return STEP_16 if (steps == steps.round()).all() else 0.0


def centred(samples: Array, first: int, offset: float, gaps: Gaps) -> Array:
    """Mono samples from a recording's sample `first` on, less its `offset`, and with zeros in its gaps."""
    if not offset and not gaps:
        return samples
    samples = samples - np.float32(offset)
    # A constant would be heard as a pure low tone, whose spectrum is far from that of silence.
    for start, end in gaps:
        samples[max(start - first, 0) : max(end - first, 0)] = 0
    return samples
