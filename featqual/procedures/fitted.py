"""`Experiment.front_end`: a run's front end with its fit, for audio that the run never heard."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, overload

import numpy as np

from featqual.cache.identity import attributes
from featqual.components.arrays import Array, as_array
from featqual.components.errors import InputError, suggest
from featqual.components.features import FeatureSystem, Frames
from featqual.components.fit import Fit
from featqual.components.frontend import FrontEnd, FrontEndPart
from featqual.components.options import option_values
from featqual.components.recording import Recording
from featqual.corpus.check.heard import recording_of_samples
from featqual.extraction.frames import extract
from featqual.extraction.wrapped import Wrapped
from featqual.record.results import KeptFrontEnd, Record
from featqual.registry import Registry
from featqual.registry.resolution import rebuild_part
from featqual.statistics.values import ComponentInfo

MOST_CHANNELS = 64


@dataclass(frozen=True)
class FittedFrontEnd:
    """A front end as a run prepared and fitted it."""

    front_end: FrontEnd
    fit: Fit
    rate: int
    """The run's sample rate."""
    as_published: bool = False
    """True if the run heard its audio as it was, with any padding and offset."""
    channel: int | None = None
    """The run's `--channel`, which is taken from audio that has several."""

    @overload
    def extract(self, audio: Array, rate: int) -> Frames: ...
    @overload
    def extract(self, audio: list[Array] | tuple[Array, ...], rate: int) -> list[Frames]: ...
    def extract(self, audio: Any, rate: int) -> Frames | list[Frames]:
        """The frames of a recording, heard as the run heard its files. A list of recordings gives a list.

        Args:
            audio: (samples,) or (samples, channels) floats. For `cmvn=speaker`, give a list of all of one
                speaker's recordings: the mean and variance are those of the audio in one call.
            rate: The sample rate of `audio`.
        """
        is_list = isinstance(audio, list | tuple) and not (audio and np.isscalar(audio[0]))
        if not is_list:
            return self.extract([np.asarray(as_array(audio))], rate)[0]
        if not audio:
            return []
        recordings = [self._recording(samples, rate) for samples in audio]
        names = [f"recording {number}" for number in range(1, len(audio) + 1)]
        # The run has judged the hop, over more recordings than these.
        assemblies = [
            self.front_end.assemble([part.frames for part in parts])
            for (parts,) in extract([self.front_end], recordings, names)
        ]
        return [
            Frames(self.fit.apply(frames.values), frames.times)
            for frames in self.front_end.standardise(assemblies)
        ]

    def _recording(self, audio: Any, rate: int) -> Recording:
        samples = as_array(audio)
        if samples.ndim == 1:
            samples = samples[:, None]
        if samples.ndim != 2 or not samples.size or samples.shape[1] > MOST_CHANNELS:
            raise InputError(
                f"The audio has the shape {np.shape(audio)}. Give (samples,) or (samples, channels)."
            )
        if samples.dtype.kind != "f":
            raise InputError(
                f"The audio is of {samples.dtype}. Give floats from -1 to 1, as soundfile.read does."
            )
        if not np.isfinite(samples).all():
            raise InputError("The audio has NaN or infinite samples. Remove them.")
        if not (rate >= 1 and float(rate).is_integer()):
            raise InputError(f"rate must be a whole number of samples a second, not {rate}.")
        if self.channel and samples.shape[1] > 1:
            if self.channel > samples.shape[1]:
                raise InputError(
                    f"The run heard channel {self.channel}, which this audio lacks. Give one alone."
                )
            samples = samples[:, [self.channel - 1]]
        samples = samples.astype(np.float32)
        recording = recording_of_samples(samples, int(rate), self.rate, as_published=self.as_published)
        if not len(recording.audio):
            raise InputError("The audio is all digital silence, which a run leaves out.")
        return recording


def keep_front_end(front_end: FrontEnd, fit: Fit, registry: Registry) -> KeptFrontEnd:
    """What a record keeps of a prepared front end. `registry` is the run's."""
    systems = [part.system for part in front_end.parts]
    if any(isinstance(system, Wrapped) or not system.reads_audio for system in systems):
        return KeptFrontEnd(fit, rebuildable=False)
    rebuildable = all(_is_rebuildable(system, registry) for system in systems)
    # A plugin file has no version.
    if rebuildable and all(registry.plugins[type(system)].version for system in systems):
        return KeptFrontEnd(fit, rebuildable=True)
    return KeptFrontEnd(fit, rebuildable, front_end)


def _is_rebuildable(system: FeatureSystem, registry: Registry) -> bool:
    """False for a class that no plugin offers, even under a plugin's name, and for one with other data."""
    if type(system) not in registry.plugins:
        return False
    try:
        part = rebuild_part(system.name, option_values(system), registry)
    except InputError:
        return False
    own: dict[str, Any] = attributes(system)
    rebuilt: dict[str, Any] = attributes(part.system)
    return own.keys() == rebuilt.keys() and all(np.array_equal(own[name], rebuilt[name]) for name in own)


def front_end_of(record: Record, name: str, plugin_files: Iterable[str | Path]) -> FittedFrontEnd:
    """The record's front end with this label. No plugin file is loaded but those given."""
    if not record.front_ends:
        raise InputError("This experiment scored frames that were given, so it has no front end.")
    if name not in record.front_ends:
        raise InputError(f"This experiment has no front end '{name}'. {suggest(name, record.front_ends)}")
    kept = record.front_ends[name]
    front_end = kept.component or _rebuilt(record, name, Registry(plugin_files).require_files())
    if front_end.needs_fit and kept.fit.shift_and_scale is None and kept.fit.codebook is None:
        raise InputError(
            f"{name} must be fitted, and format {record.format_version} holds no fit. Repeat the run."
        )
    corpus, channel = record.corpus, record.provenance.options.get("channel")
    number = channel if isinstance(channel, int) else None
    return FittedFrontEnd(front_end, kept.fit, corpus.rate, corpus.as_published, number)


def _rebuilt(record: Record, name: str, registry: Registry) -> FrontEnd:
    """The front end from the options that its results hold."""
    infos = next(result.components["features"] for result in record.results if result.features == name)
    classes = [registry.components["features"].get(info.name.lower()) for info in infos]
    if any(cls and issubclass(cls, FeatureSystem) and not cls.reads_audio for cls in classes):
        raise InputError(f"{name} reads stored frames, so it has none for other audio.")
    if not record.front_ends[name].rebuildable:
        raise InputError(
            f"{name} is a wrapped function, or an object that its options do not describe, which an "
            "experiment does not keep. Make it a plugin, and repeat the run."
        )
    for info, cls in zip(infos, classes, strict=True):
        plugin = registry.plugins[cls] if cls else None
        # An installed package that the run did not use may have a front end of the same name.
        if not plugin or (plugin.version and plugin.package not in record.provenance.versions):
            raise InputError(
                f"{name} needs the plugin that gave the run {info.name}. "
                "Install it, or name its file, as in front_end(name, plugins='mine.py')."
            )
    try:
        return FrontEnd(tuple(_rebuilt_part(info, record.corpus.rate, registry) for info in infos))
    except InputError as error:
        raise InputError(f"{name} cannot be rebuilt, so repeat the run. {error}") from error


def _rebuilt_part(info: ComponentInfo, rate: int, registry: Registry) -> FrontEndPart:
    """An option that is newer than the run is filled in as for plain audio at the run's rate."""
    part = rebuild_part(info.name, info.options, registry)
    if option_values(part.system).keys() <= info.options.keys():
        return part
    silence = Recording(info.name, Path(), rate, duration=1.0, load=lambda: np.zeros(rate, np.float32))
    return replace(part, system=part.system.prepare([silence]))
