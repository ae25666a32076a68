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

# oneDNN keeps compiled convolutions for each length of audio: most of a gigabyte, and lengths seldom recur.
# With fewer than this, training a small network afterwards would plan its convolutions again and again.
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
    """Outputs are taken from the modules by hooks, since what transformers lists varies with its version."""

    pads = False
    """Whether stretches of different lengths give the same frames in a batch as alone."""

    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        self.checkpoint, self.device = checkpoint, device
        self._gpu, self._pass = threading.Lock(), threading.local()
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

    rate: int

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
        kept = self._pass.kept
        if depth in kept:
            kept[depth] = output
            if all(each is not None for each in kept.values()):
                raise Finished

    def encode(self, batch: Sequence[tuple[Array, Array]], depths: Sequence[Depth]) -> list[list[Array]]:
        """For each stretch of audio and the indices of its wanted frames, those frames at each depth."""
        with one_torch_thread(), torch.inference_mode():
            inputs = [torch.tensor(self.model_input(audio), device=self.device) for audio, _ in batch]
            counts = [len(wanted) for _, wanted in batch]
            frames = np.repeat(np.arange(len(batch)), counts), np.concatenate([each for _, each in batch])
            rows, columns = (torch.tensor(each, device=self.device) for each in frames)
            kept: dict[Depth, Any] = dict.fromkeys(depths)
            self._pass.kept = kept
            with self._turn(), suppress(Finished):
                self.run(inputs, depths)
            del self._pass.kept
            outputs = [kept[depth][rows, columns].cpu().numpy() for depth in depths]
        parts = (np.split(output, np.cumsum(counts)[:-1]) for output in outputs)
        return [list(each) for each in zip(*parts, strict=True)]

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """A GPU takes one pass at a time. cuDNN would round to TF32, and plan afresh for every length."""
        if self.device == "cpu":
            yield
        else:
            with self._gpu, torch.backends.cudnn.flags(enabled=False):
                yield


class Transformer(Encoder):
    """wav2vec 2.0 and its kin."""

    preprocessor_class = "Wav2Vec2FeatureExtractor"

    def set_up(self, model: Any, **defaults: int) -> Any:
        checkpoint, kind = self.checkpoint, getattr(transformers, self.preprocessor_class)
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
        self.run_layers([self.model.feature_extractor(each[None])[0].T for each in inputs])

    def run_layers(self, features: list[Any]) -> None:
        pad = partial(torch.nn.utils.rnn.pad_sequence, batch_first=True)
        uneven = len(set(map(len, features))) > 1
        mask = pad([each.new_ones(len(each), dtype=torch.bool) for each in features]) if uneven else None
        projected = _first(self.model.feature_projection(pad(features)))
        self.keep(None, self.model.encoder(projected, attention_mask=mask)[0])


class W2vBert(Transformer):
    preprocessor_class = "SeamlessM4TFeatureExtractor"

    def model_input(self, audio: Array) -> Array:
        inputs = self.preprocessor(audio, sampling_rate=self.rate, return_tensors="np")
        return np.asarray(inputs.input_features[inputs.attention_mask == 1], np.float32)

    def run(self, inputs: list[Any], depths: Sequence[Depth]) -> None:
        self.run_layers(inputs)


class Whisper(Transformer):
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
    def set_up(self, model: Any) -> Any:
        self.rate = int(model.config.sampling_rate)
        # Mimi's latents come from its last module, wherever this version of transformers holds that.
        last = next((each for name, each in model.named_modules() if name.endswith("downsample")), None)
        (last or model.encoder).register_forward_hook(lambda _, inputs, output: self.keep(None, output.mT))
        return model

    def model_input(self, audio: Array) -> Array:
        lacking = -len(audio) % self.checkpoint.framing.stride if self.checkpoint.family == "dac" else 0
        return np.pad(audio, (0, lacking))[None]  # as DAC's preprocessor does; the others pad themselves

    def run(self, inputs: list[Any], depths: Sequence[Depth]) -> None:
        config, most = self.model.config, max(depth or 1 for depth in depths)
        match self.checkpoint.family:
            case "encodec":
                codes = self.model.encode(torch.stack(inputs), bandwidth=config.target_bandwidths[-1])[0][0]
            case "mimi":
                most = max(most, config.num_semantic_quantizers)
                codes = self.model.encode(torch.stack(inputs), num_quantizers=most).audio_codes
            case _:
                codes = self.model.encode(torch.stack(inputs), n_quantizers=most).audio_codes
        for depth in filter(None, depths):
            self.keep(depth, codes[:, :depth].mT.int())


def _first(output: Any) -> Any:
    return output[0] if isinstance(output, tuple) else output


KINDS: dict[str, type[Encoder]] = {
    "wav2vec2-bert": W2vBert,
    "whisper": Whisper,
    **dict.fromkeys(CODECS, Codec),
}


@cache
def _load(checkpoint: Checkpoint, device: str) -> Encoder:
    return KINDS.get(checkpoint.family, Transformer)(checkpoint, device)


def load(checkpoint: Checkpoint, device: str) -> Encoder:
    """Each model is loaded once in a process, however many threads ask."""
    with LOADING:
        return _load(checkpoint, torch_device(device))
