"""Loaded speech encoders and codecs. Importing this imports torch."""

import os
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from featqual import Array, InputError, one_torch_thread, torch_device
from featqual_external.hf.checkpoints import CODECS, Checkpoint, first_line
from featqual_external.hf.chunks import Chunk

# oneDNN keeps compiled convolutions for each length of audio: most of a gigabyte, and lengths seldom recur.
# The limit holds for the whole process, so it leaves room for later work that repeats its shapes.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
# WavLM gives torch two masks of different types in a padded batch, which it handles rightly.
warnings.filterwarnings("ignore", "Support for mismatched key_padding_mask")


LOADING = threading.Lock()


@contextmanager
def quietly() -> Iterator[None]:
    """Hides the report of weights that an encoder does not use, and bars that would break into ours."""
    logging = transformers.utils.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


Depth = int | None
"""A layer, or a codec's number of codebooks. None is the model's continuous output."""


class Finished(Exception):
    """Ends a pass early, since all that was asked for is at hand."""


class Encoder(ABC):
    """A loaded model. Hooks take its outputs, since what transformers lists varies with its version."""

    rate: int
    """The sample rate that the model hears, in Hz."""
    pads = False
    """Whether stretches of different lengths give the same frames in a batch as alone."""

    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        self.checkpoint = checkpoint
        self.device = device
        self._gpu_lock = threading.Lock()
        self._pass = threading.local()
        """Holds `outputs`, by depth, for the pass that this thread is running."""
        try:
            with quietly():
                model, report = transformers.AutoModel.from_pretrained(
                    checkpoint.model,
                    revision=checkpoint.commit,
                    trust_remote_code=False,
                    dtype=torch.float32,
                    output_loading_info=True,
                )
                self.model = self.set_up(model).to(device).eval()
        except Exception as error:  # each weights format and the Hub raise their own
            raise InputError(
                f"Cannot load model={checkpoint.model} ({first_line(error)}). Download or save it again."
            ) from error
        unused = ("masked_spec_embed", "decoder.")
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
            raise InputError(
                f"model={checkpoint.model} has no weights for {missing[0]}, which would be left random. "
                "Name a complete model."
            )

    @abstractmethod
    def set_up(self, model: Any) -> Any:
        """Set `rate` and the hooks that call `keep`, and return the part of the model that runs."""

    @abstractmethod
    def model_input(self, audio: Array) -> Array:
        """The work on the CPU that comes before the model."""

    @abstractmethod
    def run(self, inputs: list[Any], depths: Sequence[Depth]) -> None:
        """One pass over a batch, during which `keep` is given each depth's (batch, frames, width)."""

    def keep(self, depth: Depth, output: Any) -> None:
        """Store a depth's output if it was asked for, and end the pass once all are stored."""
        outputs = self._pass.outputs
        if depth in outputs:
            outputs[depth] = output
            if all(stored is not None for stored in outputs.values()):
                raise Finished

    def encode(self, batch: Sequence[Chunk], depths: Sequence[Depth]) -> list[list[Array]]:
        """For each chunk, its kept frames at each depth, as (frames, width) arrays."""
        counts = [len(chunk.kept_frames) for chunk in batch]
        with one_torch_thread(), torch.inference_mode():
            inputs = [torch.tensor(self.model_input(chunk.audio), device=self.device) for chunk in batch]
            rows = torch.tensor(np.repeat(np.arange(len(batch)), counts), device=self.device)
            frames = torch.tensor(np.concatenate([chunk.kept_frames for chunk in batch]), device=self.device)
            outputs: dict[Depth, Any] = dict.fromkeys(depths)
            self._pass.outputs = outputs
            with self._device_settings(), suppress(Finished):
                self.run(inputs, depths)
            del self._pass.outputs
            kept = [outputs[depth][rows, frames].cpu().numpy() for depth in depths]
        by_depth = [np.split(values, np.cumsum(counts)[:-1]) for values in kept]
        return [list(of_chunk) for of_chunk in zip(*by_depth, strict=True)]

    @contextmanager
    def _device_settings(self) -> Iterator[None]:
        """A GPU takes one pass at a time. cuDNN would round to TF32, and plan afresh for every length."""
        if self.device == "cpu":
            yield
        else:
            with self._gpu_lock, torch.backends.cudnn.flags(enabled=False):
                yield


class Transformer(Encoder):
    """wav2vec 2.0 and its kin."""

    preprocessor_class = "Wav2Vec2FeatureExtractor"

    def set_up(self, model: Any, **defaults: int) -> Any:
        checkpoint = self.checkpoint
        kind = getattr(transformers, self.preprocessor_class)
        if checkpoint.commit or any(Path(checkpoint.model).glob("*processor_config.json")):
            self.preprocessor = kind.from_pretrained(checkpoint.model, revision=checkpoint.commit)
        else:
            self.preprocessor = kind(**defaults)
        self.rate = int(self.preprocessor.sampling_rate)
        # These two put something between their positional convolutions and the zeros of the padding.
        self.pads = checkpoint.family != "data2vec-audio" and not checkpoint.config.get("conv_pos_batch_norm")
        layers = model.encoder.layers
        layers[0].register_forward_pre_hook(lambda module, inputs: self.keep(0, inputs[0]))
        for depth, layer in enumerate(layers, 1):
            layer.register_forward_hook(partial(self._keep_layer, depth))
        return model

    def _keep_layer(self, depth: int, module: Any, inputs: Any, output: Any) -> None:
        self.keep(depth, _first(output))

    def model_input(self, audio: Array) -> Array:
        inputs = self.preprocessor(audio, sampling_rate=self.rate)
        return np.asarray(inputs[self.preprocessor.model_input_names[0]][0], np.float32)

    def run(self, inputs: list[Any], depths: Sequence[Depth]) -> None:
        # One at a time, since the convolutions may normalise over time, padding included.
        self.run_layers([self.model.feature_extractor(audio[None])[0].T for audio in inputs])

    def run_layers(self, features: list[Any]) -> None:
        """The transformer's pass over a batch of (frames, width) tensors, which may differ in length."""
        pad = partial(torch.nn.utils.rnn.pad_sequence, batch_first=True)
        mask = None
        if len(set(map(len, features))) > 1:
            mask = pad([frames.new_ones(len(frames), dtype=torch.bool) for frames in features])
        projected = _first(self.model.feature_projection(pad(features)))
        self.keep(None, self.model.encoder(projected, attention_mask=mask)[0])


class W2vBert(Transformer):
    """It hears a filter bank, which its preprocessor computes."""

    preprocessor_class = "SeamlessM4TFeatureExtractor"

    def model_input(self, audio: Array) -> Array:
        inputs = self.preprocessor(audio, sampling_rate=self.rate, return_tensors="np")
        return np.asarray(inputs.input_features[inputs.attention_mask == 1], np.float32)

    def run(self, inputs: list[Any], depths: Sequence[Depth]) -> None:
        self.run_layers(inputs)


class Whisper(Transformer):
    """Its encoder alone, which hears every chunk padded to 30 seconds."""

    preprocessor_class = "WhisperFeatureExtractor"

    def set_up(self, model: Any, **defaults: int) -> Any:
        return super().set_up(model, feature_size=self.checkpoint.config["num_mel_bins"]).encoder

    def _keep_layer(self, depth: int, module: Any, inputs: Any, output: Any) -> None:
        if depth < self.checkpoint.depth:  # by custom, its last layer is taken after the final layer norm
            self.keep(depth, _first(output))

    def run(self, inputs: list[Any], depths: Sequence[Depth]) -> None:
        output = self.model(torch.stack(inputs))[0]
        self.keep(None, output)
        self.keep(self.checkpoint.depth, output)


class Codec(Encoder):
    """EnCodec, Mimi or DAC: the latents before quantisation, or the codes."""

    def set_up(self, model: Any) -> Any:
        self.rate = int(model.config.sampling_rate)
        # Mimi's latents come from its last module, wherever this version of transformers holds that.
        last = next((module for name, module in model.named_modules() if name.endswith("downsample")), None)
        (last or model.encoder).register_forward_hook(lambda _, inputs, output: self.keep(None, output.mT))
        return model

    def model_input(self, audio: Array) -> Array:
        lacking = -len(audio) % self.checkpoint.framing.stride if self.checkpoint.family == "dac" else 0
        return np.pad(audio, (0, lacking))[None]  # as DAC's preprocessor does; the others pad themselves

    def run(self, inputs: list[Any], depths: Sequence[Depth]) -> None:
        config = self.model.config
        codebooks = max(depth or 1 for depth in depths)
        match self.checkpoint.family:
            case "encodec":
                codes = self.model.encode(torch.stack(inputs), bandwidth=config.target_bandwidths[-1])[0][0]
            case "mimi":
                codebooks = max(codebooks, config.num_semantic_quantizers)
                codes = self.model.encode(torch.stack(inputs), num_quantizers=codebooks).audio_codes
            case _:
                codes = self.model.encode(torch.stack(inputs), n_quantizers=codebooks).audio_codes
        for depth in filter(None, depths):
            self.keep(depth, codes[:, :depth].mT.int())


def _first(output: Any) -> Any:
    return output[0] if isinstance(output, tuple) else output


ENCODERS: dict[str, type[Encoder]] = {
    "wav2vec2-bert": W2vBert,
    "whisper": Whisper,
    **dict.fromkeys(CODECS, Codec),
}


@cache
def _load(checkpoint: Checkpoint, device: str) -> Encoder:
    return ENCODERS.get(checkpoint.family, Transformer)(checkpoint, device)


def load(checkpoint: Checkpoint, device: str) -> Encoder:
    """The model on this device. Each is loaded once in a process, however many threads ask."""
    with LOADING:
        return _load(checkpoint, torch_device(device))
