"""A recording as front ends and conditions receive it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from featqual.components.arrays import Array


@dataclass(eq=False)
class Recording:
    """One audio file of a corpus, decoded on demand. All times are in seconds from the file's start."""

    id: str
    """Its path below the corpus folder, with `/` and its extension."""
    path: Path
    rate: int
    """The rate of `audio`, which is the run's common rate."""
    duration: float
    """Of the whole file, even where `audio` is only a part of it. Infinite if there is no audio file."""
    load: Callable[[], Array]
    """Decodes `audio` afresh. Picklable."""
    held: Array | None = None
    """The samples, if they are already decoded."""
    spans: Array | None = None
    """(m, 2) start and end times that will be cut, or None if every frame is needed.

    A costly system may leave out the frames that are more than two frames away from all of them.
    """
    start: float = 0.0
    """The time of the first sample of `audio`: above 0 where padding was cut, and in an excerpt."""
    stop: float | None = None
    """The time at which `audio` ends, if that is before the file does. Read it as `end`."""
    speech: Array = field(default_factory=lambda: np.empty((0, 2)))
    """(m, 2) start and end times of every label but silence, whichever classes are chosen."""
    load_part: Callable[[int, int], Array] | None = None
    """Decodes `audio[first:last]` without the rest. Picklable."""
    channel: int | None = None
    """The file's channel that `audio` holds, counted from 1; None is the mix of all."""
    names: tuple[tuple[str, float, float], ...] = ()
    """Each name that the corpus gives it or a stretch of it, such as a Kaldi utterance, with its times."""
    offset: float = 0.0
    """The file's mean, which was taken off `audio`; 0 where the audio is scored as published."""
    speech_rate: int | None = None
    """A lower rate than `rate` that holds the sound of the run's classes; None if the whole band is wanted.

    It is the same for all of a run's recordings.
    """
    listed_in: Path | None = None
    """The corpus's manifest or folder, which may say more about it."""
    _resampled: dict[int, Array] = field(default_factory=dict, init=False, repr=False)

    @property
    def audio(self) -> Array:
        """Mono float32 samples in [-1, 1]. Treat them as read-only: other systems hear the same array."""
        if self.held is None:
            self.held = self.load()
        return self.held

    def audio_at(self, rate: int) -> Array:
        """`audio` at another rate, resampled once for all the systems that ask. Treat it as read-only."""
        if rate == self.rate:
            return self.audio
        if rate not in self._resampled:
            self._resampled[rate] = resample(self.audio, self.rate, rate)
        return self._resampled[rate]

    @property
    def end(self) -> float:
        """The time at which `audio` ends."""
        return self.duration if self.stop is None else self.stop

    @property
    def relative_path(self) -> PurePosixPath:
        """`id` as a path that stays inside any folder, even if a manifest named audio outside its own."""
        parts = PurePosixPath(self.id).parts
        # A part that ends in a colon is a Windows drive.
        return PurePosixPath(*(part for part in parts if part not in ("/", "..") and not part.endswith(":")))

    def excerpt(self, start: float, end: float) -> "Recording":
        """The samples of `audio` that lie nearest to these times, as a recording that decodes only them."""
        first = self._sample_at(start)
        last = self._sample_at(end)
        load_part = self.load_part or partial(_part_of, self.load)
        return replace(
            self,
            load=partial(load_part, first, last),
            load_part=None,
            held=None if self.held is None else self.held[first:last],
            start=self.start + first / self.rate,
            stop=self.start + last / self.rate,
        )

    def _sample_at(self, time: float) -> int:
        inside = min(max(time, self.start), self.end)
        return round((inside - self.start) * self.rate)

    def __getstate__(self) -> dict[str, Any]:
        """Pickled without its samples, which a worker decodes for itself."""
        return {**self.__dict__, "held": None, "_resampled": {}}


def resample(samples: Array, rate: int, wanted: int) -> Array:
    """Mono samples at `rate` Hz, brought to `wanted` Hz and still in time with the input."""
    if rate == wanted:
        return samples
    import soxr

    resampled: Array = soxr.resample(samples, rate, wanted)
    return resampled


def _part_of(load: Callable[[], Array], first: int, last: int) -> Array:
    return load()[first:last]
