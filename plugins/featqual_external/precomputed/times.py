"""The times that files hold beside their frames: what they are called, and which moments they mean."""

import re
from collections.abc import Mapping

import numpy as np

from featqual import Array
from featqual.reading import plain_name

ROLES = {
    "start": r"frametime|(frame)?(start|begin|onset)(time)?s?|tmin",
    "end": r"(frame)?(end|offset)(time)?s?|tmax",
    "time": r"t|ts|(frame)?(time(stamp|point)?s?|cent(er|re)(time)?s?)|t(ime)?axis|temporalpositions"
    r"|(milli)?seconds|secs?",
}
UNITS = {"s": "s|secs?|seconds?", "ms": "ms|msecs?|millis(econds?)?", "samples": "samples?"}
UNIT_ENDING = re.compile(rf"(.+?)(?:in)?[(\[]?({'|'.join(UNITS.values())})[)\]]?")
LONGEST_FRAME = 0.05
"""Seconds. Longer rows that do not overlap are summaries, each of a labelled stretch."""


def role_and_unit(name: str) -> tuple[str, str]:
    """What an array or a column of this name holds, as `start_ms` does; both empty if it holds no times."""
    name, unit = plain_name(name), ""
    if not _role(name) and (match := UNIT_ENDING.fullmatch(name)):
        name, unit = match[1], next(unit for unit, form in UNITS.items() if re.fullmatch(form, match[2]))
    role = _role(name)
    return role, unit if role else ""


def _role(name: str) -> str:
    return next((role for role, form in ROLES.items() if re.fullmatch(form, name)), "")


def clock_of(times: Array, count: int, role: str = "time") -> dict[str, Array]:
    """From an array for `count` frames: a time for each, a start and an end for each, or their edges."""
    if times.shape == (count, 2):
        return {"start": times[:, 0], "end": times[:, 1]}
    times = times.ravel()
    if role == "time" and len(times) == count + 1:
        return {"start": times[:-1], "end": times[1:]}
    return {role: times}


def with_centres(values: Array, clock: Mapping[str, Array], per_second: float) -> tuple[Array, Array | None]:
    """The frames, and their centres in seconds if the clock tells them. Raises `ValueError` if it is bad."""
    for times in clock.values():
        if times.shape != (len(values),) or times.dtype.kind not in "fiu" or not np.isfinite(times).all():
            raise ValueError
    seconds = {role: times.astype(np.float64) / per_second for role, times in clock.items()}
    centre, start, end = map(seconds.get, ("time", "start", "end"))
    if centre is None:
        if start is None or len(start) < 2:
            return values, None
        if start[-1] == start[-2]:  # openSMILE's last row repeats a start, and runs to the audio's end
            values, start, end = values[:-1], start[:-1], None if end is None else end[:-1]
        centre = start + np.median(np.diff(start)) / 2 if end is None else (start + end) / 2
        if (
            end is not None
            and np.median(end - start) > LONGEST_FRAME
            and (end[:-1] <= start[1:] + 1e-6).all()
        ):
            values, centre = values.repeat(2, axis=0), times_around(centre)
    if not (np.diff(centre) > 0).all():
        raise ValueError
    return values, centre


def times_around(middles: Array) -> Array:
    """Two times for each, so close that an instance about that middle gets these frames and no neighbour."""
    return np.add.outer(middles, [-1e-4, 1e-4]).ravel()
