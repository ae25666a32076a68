"""The layers of a Hugging Face speech encoder, and the latents and codes of a codec."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from featqual import Array, FeatureSystem, Frames, InputError, Recording, option
from featqual.reading import resample
from featqual_external.hf.checkpoints import CODECS, Checkpoint, locate
from featqual_external.hf.chunks import Chunk, batches, cut_into_chunks

if TYPE_CHECKING:
    from featqual_external.hf.encoder import Encoder

WHISPER_SECONDS = 30
USUAL_RATE = 16000
GPU_BATCH_SECONDS = 240


@dataclass(frozen=True)
class HuggingFace(FeatureSystem):
    """A Hugging Face model: a layer of wav2vec 2.0, HuBERT, WavLM, w2v-BERT or Whisper, or a codec."""

    name = "hf"
    model: str = field(
        metadata={"help": "a name on the Hub, such as facebook/wav2vec2-base-960h, or a folder"}
    )
    layer: int | None = option(
        None, "0 is the input of the first transformer layer; none is the encoder's output", minimum=0
    )
    chunk: float = option(20.0, "the most seconds that the model hears at once", minimum=1, maximum=120)
    revision: str = option("main", "a branch, tag or commit on the Hub")
    device: Literal["auto", "cpu"] = option("auto", "auto takes a GPU where torch sees one")
    codebooks: int | None = option(None, "a codec's first N streams of units; none is its latents", minimum=1)

    @property
    def discrete(self) -> bool:
        return self.codebooks is not None

    def check(self, recordings: Sequence[Recording]) -> None:
        self._checkpoint()

    def __getstate__(self) -> dict[str, object]:
        """A worker has another working folder."""
        folder = Path(self.model).expanduser()
        return vars(self) | {"model": str(folder.absolute()) if folder.is_dir() else self.model}

    def fingerprint(self) -> str:
        return f"{self._checkpoint().identity} transformers {version('transformers')}"

    def bytes_per_second(self) -> float:
        checkpoint = self._checkpoint()
        rate = checkpoint.config.get("sampling_rate", USUAL_RATE)
        return float(4 * (self.codebooks or checkpoint.width) * rate / checkpoint.framing.stride)

    def extract(self, audio: Array, rate: int) -> Frames:
        return self._encode([(audio, rate, None)], [self._depth()])[0][0]

    @classmethod
    def extract_all(cls, systems: Sequence[Self], recording: Recording) -> list[Frames]:
        return cls.extract_batch(systems, [recording])[0]

    @classmethod
    def extract_batch(cls, systems: Sequence[Self], recordings: Sequence[Recording]) -> list[list[Frames]]:
        # Systems that differ only in depth share one pass of the model.
        sweeps = defaultdict(list)
        for system in systems:
            sweeps[replace(system, layer=None, codebooks=None)].append(system)
        inputs = []
        for recording in recordings:
            spans = None if recording.spans is None else recording.spans - recording.start
            inputs.append((recording.audio, recording.rate, spans))
        by_recording: list[dict[Self, Frames]] = [{} for _ in recordings]
        for model, sweep in sweeps.items():
            encoded = model._encode(inputs, [system._depth() for system in sweep])
            for by_system, frames in zip(by_recording, encoded, strict=True):
                by_system.update(zip(sweep, frames, strict=True))
        return [[by_system[system] for system in systems] for by_system in by_recording]

    def _depth(self) -> int | None:
        return self.codebooks or self.layer

    def _checkpoint(self) -> Checkpoint:
        """The model, if it can meet these options."""
        checkpoint = locate(self.model, self.revision)
        if checkpoint.family in CODECS:
            noun, choices = "codebook", f"codebooks=1..{checkpoint.depth}"
            wrong_option = "layer"
        else:
            noun, choices = "layer", f"layer=0..{checkpoint.depth}"
            wrong_option = "codebooks"
        if getattr(self, wrong_option) is not None:
            raise InputError(f"{self.model} takes no {wrong_option}. Choose from {choices}, or give neither.")
        if not 0 <= (self._depth() or 0) <= checkpoint.depth:
            raise InputError(f"{self.model} has no {noun} {self._depth()}. Choose from {choices}.")
        if checkpoint.family == "whisper" and self.chunk > WHISPER_SECONDS:
            raise InputError(
                f"Whisper cannot hear chunk={self.chunk:g} seconds. Use {WHISPER_SECONDS} or less."
            )
        return checkpoint

    def _encode(
        self, inputs: Sequence[tuple[Array, int, Array | None]], depths: list[int | None]
    ) -> list[list[Frames]]:
        """For each audio, rate and spans, the frames at each depth."""
        checkpoint = self._checkpoint()
        from featqual_external.hf.encoder import load

        encoder = load(checkpoint, self.device)
        cuts = []
        for audio, rate, spans in inputs:
            audio = np.asarray(audio, np.float32)
            if audio.ndim != 1:
                raise InputError(f"hf takes mono audio, not shape {audio.shape}. Average the channels.")
            audio = resample(audio, rate, encoder.rate)
            cuts.append(cut_into_chunks(audio, encoder.rate, spans, checkpoint.framing, self.chunk))
        outputs = self._encode_chunks(encoder, [chunk for _, chunks in cuts for chunk in chunks], depths)
        frames = []
        first = 0
        for times, chunks in cuts:
            # Popping frees each chunk's output once it has been joined to the others.
            by_chunk = [outputs.pop(index) for index in range(first, first + len(chunks))]
            frames.append([Frames(np.concatenate(parts), times) for parts in zip(*by_chunk, strict=True)])
            first += len(chunks)
        return frames

    def _encode_chunks(
        self, encoder: "Encoder", chunks: list[Chunk], depths: list[int | None]
    ) -> dict[int, list[Array]]:
        """By each chunk's index, its frames at each depth. Chunks of like lengths share a batch."""
        if encoder.checkpoint.family == "whisper":
            lengths = [WHISPER_SECONDS * encoder.rate] * len(chunks)
        else:
            lengths = [len(chunk.audio) for chunk in chunks]
        # Padding costs a CPU as much as speech does, and a GPU next to nothing.
        seconds, least_share = (self.chunk, 0.9) if encoder.device == "cpu" else (GPU_BATCH_SECONDS, 0.5)
        outputs: dict[int, list[Array]] = {}
        for batch in batches(lengths, seconds * encoder.rate, least_share if encoder.pads else 1):
            outputs.update(
                zip(batch, encoder.encode([chunks[index] for index in batch], depths), strict=True)
            )
        return outputs
