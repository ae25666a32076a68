"""Whether annotations end where their audio does, and at which ratio or distance they miss it."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Column, Table
from featqual.reading.pauses import is_silence

PER_SECOND = {"s": 1.0, "ms": 1e3, "100ns": 1e7, "samples": np.nan}
USUAL_RATES = (8000, 10_000, 11_025, 16_000, 20_000, 22_050, 24_000, 32_000, 44_100, 48_000, 96_000)
SAMPLE_UNITS = tuple(f"1/{rate}" for rate in USUAL_RATES)
NAMED_UNITS = ("s", "ms", "100ns")
WHOLE_FACTORS = ("2", "3", "4", "1/2", "1/3", "1/4")
FRAME_SHIFTS = ("0.005", "0.01", "0.02", "0.03", "0.04", "0.08")
EDGE = 0.05
"""Seconds that a window and rounding may leave without labels."""
FAR = 0.25
"""Seconds. An annotation that misses its audio's end by more was not made for that audio."""
MOST_FILLED = 0.75
"""Labels that end later in their audio than this share may just leave out its last pause."""
FEWEST_FILES = 5
"""Fewer recordings may all be labelled only at their starts by chance."""


def per_second(unit: str, rate: float = np.nan) -> float:
    """How many of a unit make a second. It is a name, or the seconds in one. Raises `ValueError`."""
    if unit == "samples":
        return rate
    return PER_SECOND[unit] if unit in PER_SECOND else float(1 / Fraction(unit))


def spans_of(name: Column, label: Column, start: Array, end: Array) -> Table:
    """A row for each of `name.names`, in the labels' own unit of time.

    Its labels run from `first` to `last`, number `count`, and last `labelled` in all. `closed` is true if
    the last is a pause, which shows that the annotation is meant to reach the end of its audio.
    """
    timed = np.isfinite(start) & np.isfinite(end)
    codes, start, end, size = name.codes[timed], start[timed], end[timed], len(name.names)
    first, last = np.full(size, np.inf), np.full(size, -np.inf)
    np.minimum.at(first, codes, start)
    np.maximum.at(last, codes, end)
    is_last = end == last[codes]
    last_labels = Column(*label[timed][is_last].known())
    is_pause = np.array([*map(is_silence, last_labels.names), True])[last_labels.codes]
    return Table(
        {
            "name": Column(name.names, np.arange(size)),
            "first": first,
            "last": last,
            "count": np.bincount(codes, minlength=size),
            "labelled": np.bincount(codes, end - start, size),
            "closed": np.bincount(codes[is_last][is_pause], minlength=size) > 0,
        }
    )


@dataclass(frozen=True)
class Ends:
    """Where n annotations end, beside their audio. All are (n,)."""

    name: Column
    last: Array
    """In seconds, as the times were read."""
    seconds: Array
    """The audio's length."""
    closed: Array
    dense: Array
    """True if several labels fill most of the time up to `last`."""
    rate: Array
    """How many of the units that were read make a second."""

    @classmethod
    def of(cls, spans: Table, seconds: Array, rate: Array, shift: Array | float = 0.0) -> Self:
        """Those of `spans_of` that have several labels. A lone one says nothing of where the audio ends."""
        count, written = spans.numbers("count"), spans.numbers("last")
        dense = (count > 2) & (spans.numbers("labelled") > written / 2)
        ends = cls(spans.text("name"), written / rate + shift, seconds, spans.numbers("closed"), dense, rate)
        return ends[(count > 1) & (ends.last > 0) & (seconds > 0) & np.isfinite(seconds)]

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(*(values[rows] for values in vars(self).values()))

    def __len__(self) -> int:
        return len(self.last)

    @property
    def gaps(self) -> Array:
        """Seconds from each annotation's end to its audio's."""
        return np.asarray(self.seconds - self.last)

    def example(self) -> str:
        """The longest recording's figures."""
        row = self.seconds.argmax()
        return (
            f"the labels of {self.name.names[self.name.codes[row]]} end at {self.last[row]:.2f} s, and its "
            f"audio at {self.seconds[row]:.2f} s"
        )


@dataclass(frozen=True)
class Misfit:
    """Annotations that miss their audio's end in one way."""

    ends: Ends
    problem: str
    advice: str


def find_misfit(ends: Ends, *, in_samples: bool) -> Misfit | None:
    """A ratio or a distance that many annotations share, with the flags that would correct it."""
    off = ends[np.abs(ends.gaps) > 2 * EDGE]
    if not len(off):
        return None
    scaled, unit = _at_one_ratio(off, ends, in_samples) or _near_one_ratio(ends, in_samples) or (None, "")
    shifted = _at_one_distance(off, ends)
    found = scaled or shifted
    if not found:
        return None
    how: list[str] = []
    advice: list[str] = []
    if scaled:
        ratio = np.median(scaled.last / scaled.seconds)
        how.append(f"at {100 * ratio:,.0f} % of the audio's length, a ratio of {ratio:.4g}")
        advice += _ratio_advice(unit, in_samples)
    if shifted:
        gap = np.median(shifted.gaps)
        how.append(f"{abs(gap):.3f} s {'before' if gap > 0 else 'after'} the audio")
        change = "gained" if gap > 0 else "lost"
        advice.append(f"If the audio has {change} that much at its start, give --time-shift={gap:.4f}.")
    problem = f"{len(found):,} of {len(ends):,} annotations end {', or '.join(how)}: {found.example()}."
    return Misfit(found, problem, " ".join([*advice, "If the times are right, give --time-shift 0."]))


def _ratio_advice(unit: str, in_samples: bool) -> Iterator[str]:
    if not unit:
        yield "Label the audio as it now is, or leave those recordings out."
    elif unit in PER_SECOND:
        yield f"Their times fit another time unit: give --time-unit {unit}."
    elif in_samples and unit.startswith("1/"):
        yield f"If they count samples at {int(unit[2:]):,} Hz, as before resampling, give --time-unit {unit}."
    else:
        yield f"If they were made with another frame shift or sample rate, give --time-unit {unit}."


def _at_one_ratio(off: Ends, ends: Ends, in_samples: bool) -> tuple[Ends, str] | None:
    """Those that end with their audio at another speed, and the unit that suits all, if one does."""
    longest = off[off.seconds >= np.quantile(off.seconds, 0.75)]  # on which the edges weigh least
    factor = np.median(longest.seconds / longest.last)
    found = off[np.abs(off.last * factor - off.seconds) <= np.minimum(EDGE, np.abs(off.gaps) / 4)]
    if not len(found):
        return None
    usual = _best_unit(found, _usual_units(found, in_samples))
    if 2 * len(found) <= len(ends):
        is_certain = usual and found.closed.all() and np.median(np.abs(found.gaps)) > FAR and len(found) > 1
    elif found.closed.mean() > 0.5:
        is_certain = usual or len(found) > 1
    else:  # the pause after a last word may be steady, or grow a little with the audio
        is_certain = (
            usual and len(found) > 2 and np.ptp(found.gaps) > FAR and not 1 < factor < 1 / MOST_FILLED
        )
    if not is_certain:
        return None
    unit = usual or f"{factor / np.median(found.rate):.6g}"
    right = ends[np.abs(ends.gaps) <= EDGE]
    spoils_others = len(right) > len(ends) / 10 and np.median(_misses(right, unit)) > EDGE
    return found, "" if spoils_others else unit


def _near_one_ratio(ends: Ends, in_samples: bool) -> tuple[Ends, str] | None:
    """Without a last pause, the ends vary. They still grow with the audio, and all stop far from its end."""
    if len(ends) < 2 or ends.dense.mean() < 0.5:
        return None
    lowest, highest = np.quantile(ends.last / ends.seconds, [0.1, 0.9])
    shortest, longest = np.quantile(ends.seconds, [0.1, 0.9])
    # Labels may stop early for other reasons, so there must be recordings of many lengths to show a ratio.
    stop_early = 0.1 < highest < MOST_FILLED and len(ends) >= FEWEST_FILES and longest > 1.5 * shortest
    if not (stop_early or 1.15 < lowest < 10) or highest > 1.35 * lowest:
        return None
    units = SAMPLE_UNITS if in_samples else WHOLE_FACTORS
    # Speech ends before its audio does, so the unit is the longest with which it all lies inside.
    fills = {unit: np.quantile(_in_unit(ends, unit) / (ends.seconds + EDGE), 0.9) for unit in units}
    fitting = [unit for unit in units if 0.8 < fills[unit] <= 1]
    return ends, max(fitting, key=fills.__getitem__, default="")


def _at_one_distance(off: Ends, ends: Ends) -> Ends | None:
    """Those that reach a last pause, and all miss the end by the same time."""
    found = off[off.closed & (np.abs(off.gaps - np.median(off.gaps)) <= EDGE / 2)]
    return found if len(found) > max(1, len(ends) / 2) else None


def _usual_units(ends: Ends, in_samples: bool) -> list[str]:
    if in_samples:
        return [*NAMED_UNITS, *SAMPLE_UNITS]
    ratios = [Fraction(one, other) for one in USUAL_RATES for other in USUAL_RATES if one != other]
    factors = [*map(Fraction, WHOLE_FACTORS), *ratios]
    read_as = 1 / Fraction(float(np.median(ends.rate))).limit_denominator(1000)
    return [*NAMED_UNITS, *FRAME_SHIFTS, *SAMPLE_UNITS, *(str(factor * read_as) for factor in factors)]


def _best_unit(ends: Ends, units: list[str]) -> str:
    """The first of those with which the annotations end nearest to their audio's end, if that is near."""
    misses = {unit: round(float(np.median(_misses(ends, unit))), 6) for unit in units}
    best = min(misses, key=misses.__getitem__)
    return best if misses[best] <= 0.7 * EDGE else ""


def _in_unit(ends: Ends, unit: str) -> Array:
    return np.asarray(ends.last * ends.rate / per_second(unit))


def _misses(ends: Ends, unit: str) -> Array:
    return np.asarray(np.abs(_in_unit(ends, unit) - ends.seconds))
