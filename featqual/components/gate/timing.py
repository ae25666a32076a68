"""Judges a front end's frames against its audio, over all recordings at once.

Frames at the right hop last as long as their audio, but for one loss at the edges. A wrong hop misses by
a share of each duration. Padding gives many durations one length. A transpose puts the durations in the
widths. One recording alone cannot tell these apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError, PluginError
from featqual.components.gate.extents import Extent, most_overrun, most_shortfall
from featqual.components.gate.hops import fitted_hop, has_usual_edges, usual_hop, written_hop

WHISPER_SECONDS = 30
"""Whisper, and the models that are built on it, pad all audio to this length."""
LONG_WINDOW = 0.2
"""Seconds more that may be lost at the edges, where the durations differ enough to vouch for the hop."""


@dataclass(frozen=True)
class _Extents:
    """The fields of `Extent` for n recordings, each (n,), and the recordings' names."""

    names: Array
    seconds: Array
    length: Array
    unfilled: Array
    width: Array
    discrete: Array
    first: Array
    last: Array
    step: Array
    even: Array
    from_hop: Array
    labelled: Array

    def __getitem__(self, mask: Array) -> "_Extents":
        return _Extents(*(getattr(self, each.name)[mask] for each in fields(self)))

    def with_length(self, length: Array) -> "_Extents":
        """As if each recording had so many frames."""
        return replace(self, length=length, last=self.first + (length - 1) * self.step)

    @property
    def ends(self) -> Array:
        """Where each recording's frames end."""
        return np.asarray(self.last + self.step / 2)

    @property
    def steps_to_end(self) -> Array:
        """The lengths, with any frames that the front end's own times leave out at the start."""
        return np.where(self.from_hop, self.length, self.length + self.first // self.step)

    @property
    def shortfall(self) -> Array:
        """Seconds without frames at the end, less those at the start: a long window leaves both."""
        excused = np.minimum(self.first - self.step / 2, self.seconds - self.ends).clip(min=0)
        return np.asarray(self.seconds - self.ends - excused)

    @property
    def overruns(self) -> Array:
        """Which recordings have frames well past their end."""
        return np.asarray(self.ends - self.seconds > most_overrun(self.step))

    @property
    def durations_differ(self) -> bool:
        """True if the durations differ by more than rounding to frames can hide."""
        return bool(np.ptp(self.seconds) > 2 * self.step.max() + 0.01)

    @property
    def is_steady(self) -> bool:
        """True if all recordings lose as much at their end, but for rounding."""
        return bool(np.ptp(self.seconds - self.ends) <= 2 * self.step.max() + 0.01)

    @property
    def centring_offset(self) -> float:
        """The first frame's time at which as much of the audio is lost at the start as at the end."""
        return float(np.mean(self.seconds - (self.length - 1) * self.step) / 2)

    def fitted_hop(self) -> float | None:
        """The one hop that explains all the lengths, if there is one."""
        return fitted_hop(self.steps_to_end, self.seconds)

    def fit(self) -> bool:
        """True if the frames cover each recording and no more, and do not drift."""
        # A clip that is shorter than the window still gets a frame or two, so it shows no drift.
        long = self[self.length > 2]
        more = 0.0
        if len(long.names) and not long.is_steady and long.fitted_hop():
            return False
        if len(long.names) and long.is_steady and np.ptp(long.length) > 50:
            more = LONG_WINDOW
        falls_short = self.shortfall > most_shortfall(self.step) + more
        runs_over = self.ends - self.seconds > most_overrun(self.step) + more
        return not (falls_short | runs_over).any()


@dataclass(frozen=True)
class FrameGate:
    """Refuses frames whose shape, type, hop or padding does not suit their recordings.

    A run passes every front end's frames through it. Its fields are what the user said of them.
    """

    name: str
    """What messages call the front end."""
    stored: bool = False
    """True if the frames come from the user's files, so that a fault in their times is no plugin's."""
    padded: bool = False
    """True if the user said that frames past a recording's end are padding."""
    time_first: bool = False
    """True if the user said which axis is time."""
    assumed_hop: bool = False
    """True if the hop is only a default."""
    transposing: str = "Put time first"
    """What to tell a user whose frames are columns."""
    takes_time_unit: bool = False
    """True if the front end has the option `time_unit`, which a refusal then gives."""

    def check(self, extents: Sequence[Extent] | Array, names: Sequence[str]) -> None:
        """Raise `InputError` or `PluginError` unless these recordings' frames can be used."""
        if not len(extents):
            return
        found = _Extents(np.array(names, object), *np.asarray(extents, np.float64).T)
        self._check_shapes(found)
        if (found.length == 1).all() and (found.width[0] > 1 or not self.stored):  # one vector for each
            return
        has_audio = np.isfinite(found.seconds)
        if (~has_audio & (found.even > 0)).any():
            self._check_labels(found[~has_audio & (found.even > 0)])
        # Frames at uneven times may leave out any part of the audio.
        uneven = found[has_audio & (found.even == 0)]
        if (too_late := uneven.overruns & (uneven.length > 1)).any():
            raise self._wrong_times(uneven[too_late], None)
        if (has_audio & (found.even > 0)).any():
            may_leave_out = len(uneven.names) > 0 or not self.stored
            self._check_durations(found[has_audio & (found.even > 0)], may_leave_out)

    def _check_shapes(self, found: _Extents) -> None:
        error = InputError if self.stored or found.from_hop.any() else PluginError
        if np.ptp(found.width):
            row = np.argmax(found.width != found.width[0])
            advice = self.transposing if np.ptp(found.length) == 0 else "Give every frame the same width"
            raise error(
                f"{self.name} gave {found.width[row]:.0f} dimensions for {found.names[row]}, after "
                f"{found.width[0]:.0f} for other recordings. {advice}."
            )
        if np.ptp(found.discrete):
            units, values = found.names[found.discrete.argmax()], found.names[found.discrete.argmin()]
            raise error(
                f"{self.name} gave discrete units for {units} and values for {values}. Say which they are "
                "with units=True or units=False, or in a plugin with `discrete`."
            )

    def _check_labels(self, found: _Extents) -> None:
        """With no audio, only the labels can vouch for the hop."""
        beyond = found.labelled - found.ends - np.abs(found.first) > most_shortfall(found.step)
        if beyond.any():
            row = beyond.argmax()
            raise InputError(
                f"The frames of {found.names[row]} end at {found.last[row]:.2f} s, but it has labels up to "
                f"{found.labelled[row]:.2f} s. Set the true hop, and store frames as rows."
            )
        in_first_half = (found.labelled > 0) & (found.labelled < 0.52 * found.last)
        if self.assumed_hop and found.from_hop.all() and in_first_half.all():
            raise InputError(
                f"At hop={found.step[0]:g}, every label lies in the first half of its recording's frames, "
                "and there is no audio to check that against. Give the true hop, as in :hop=0.01."
            )

    def _check_durations(self, found: _Extents, may_leave_out: bool) -> None:
        if found.fit():
            if self._suits_columns(found) and not has_usual_edges(found.shortfall, found.step):
                raise self._wrong_hop(found, None)
            return
        if found.overruns.any() and self._is_padded(found):
            found = found[~found.overruns]
            if not (found.shortfall > most_shortfall(found.step)).any():
                return
            hop = None
        else:
            # Padding hides the hop, unless it is a run of equal frames.
            unfilled = found.with_length(found.unfilled)
            if not found.fitted_hop() and found.durations_differ and unfilled.fitted_hop():
                found = unfilled
            hop = found.fitted_hop()
        if found.from_hop.all():
            raise self._wrong_hop(found, hop)
        drifts = hop is not None and np.ptp(found.first) < found.step.max()
        if drifts or found.overruns.any() or not may_leave_out:
            raise self._wrong_times(found, hop)

    def _is_padded(self, found: _Extents) -> bool:
        """True if the frames past the recordings' ends can only be padding."""
        if self.padded:
            return True
        unfilled = found.with_length(np.where(found.overruns, found.unfilled, found.length))
        if found.durations_differ and unfilled.fit():
            return True
        over = found[found.overruns]
        if found.durations_differ and (over.unfilled < over.length).all() and unfilled.fitted_hop():
            return False  # the padding starts where another hop would have the audio end
        block = over.length.min()
        if (over.length % block).any() or (over.ends - over.seconds > (block + 1) * over.step).any():
            return False
        shortest = over[over.length == block]
        if np.allclose(block * over.step, WHISPER_SECONDS, rtol=1e-3):
            return shortest.durations_differ or not usual_hop(over.length, over.seconds)
        # The same shape could be one vector, or padded frames in columns.
        is_vector = over.width[0] == 1 and not over.discrete[0]
        could_be_columns = not self.time_first and (found.width * found.step >= found.seconds).all()
        return shortest.durations_differ and not (self.assumed_hop or is_vector or could_be_columns)

    def _suits_columns(self, found: _Extents) -> bool:
        """True if all arrays have one shape, and the widths are the lengths that this hop would give."""
        if self.time_first or not found.from_hop.all() or np.ptp(found.length):
            return False
        covered = found.width * found.step
        is_whisper = np.allclose(covered, WHISPER_SECONDS, rtol=1e-3)
        return is_whisper or has_usual_edges(found.seconds - covered, found.step)

    def _wrong_hop(self, found: _Extents, hop: float | None) -> InputError:
        """The refusal of frames that have no times of their own, with each reading that would fit."""
        row = np.abs(found.shortfall).argmax()
        length, step, seconds = found.length[row], found.step[row], found.seconds[row]
        if self._suits_columns(found):
            advice = [f"The other axis suits that hop. {self.transposing}."]
            if found.fit():
                advice.append(f"If time is first already, set offset={found.centring_offset:.3g}.")
        else:
            advice = self._other_readings(found, hop)
        return InputError(
            f"{self.name} gave {length:.0f} frames of width {found.width[row]:.0f} for {found.names[row]}, "
            f"which cover {length * step:.2f} s at hop={step:g}, but the audio lasts {seconds:.2f} s. "
            + " ".join(advice)
        )

    def _other_readings(self, found: _Extents, hop: float | None) -> list[str]:
        """A sentence of advice for each reading of the arrays that would fit."""
        one_length = np.ptp(found.length) == 0
        advice = []
        if hop:
            text = written_hop(hop, found.length, found.seconds)
            advice.append(f"The frames fit a hop near {float(Fraction(text)):.4g}: set hop={text}.")
            if not self.stored:
                advice.append("If the hop was right, give the rate that the front end expects.")
        if one_length and not self.time_first and (hop_of_columns := usual_hop(found.width, found.seconds)):
            advice.append(f"If they are columns, the hop is {hop_of_columns}. {self.transposing}.")
        if found.is_steady and 0 < found.shortfall.max() < min(found.seconds.max() / 2, 2):
            advice.append(f"If a long window loses the rest, set offset={found.centring_offset:.3g}.")
        if one_length and found.width[0] == 1 and not self.stored:
            advice.append(f"If it is one vector, give it the shape (1, {found.length[0]:.0f}).")
        if found.overruns.any() and (one_length or not hop):
            advice.append("If the frames past the end are padding, set padded=True and the true hop.")
        if not advice:
            advice.append("No hop fits. Each recording needs its frames as rows, from its start to its end.")
            if one_length and not self.time_first:
                advice.append(f"{self.transposing}, if they are columns.")
        return advice

    def _wrong_times(self, found: _Extents, hop: float | None) -> Exception:
        """The refusal of frames whose own times miss the audio."""
        row = np.abs(found.shortfall).argmax()
        fitting = ""
        if hop:
            text = written_hop(hop, found.steps_to_end, found.seconds)
            fitting = f" They step by {found.step[row]:.4g}, where a hop of {text} fits."
            if self.takes_time_unit:
                unit = float(Fraction(text)) / found.step[row]
                fitting += f" If they have another unit, set time_unit={unit:.6g}."
        error = InputError if self.stored else PluginError
        return error(
            f"{self.name} gave times that run from {found.first[row]:g} to {found.last[row]:g} for "
            f"{found.names[row]}, which lasts {found.seconds[row]:.2f} s.{fitting} Give times in seconds, "
            "for the whole recording."
        )
