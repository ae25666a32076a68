"""Where a Hugging Face model is and what it is, found without importing torch."""

import json
import math
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from featqual import InputError, NotInstalledError
from featqual_external.files import Stamp, digest, stamp

CONVOLUTIONAL = ("wav2vec2", "hubert", "wavlm", "data2vec-audio", "unispeech", "unispeech-sat")
CODECS = ("encodec", "mimi", "dac")
FAMILIES = (*CONVOLUTIONAL, "wav2vec2-bert", "whisper", *CODECS)
MODEL_FILES = (".json", ".safetensors", ".bin")


class Framing(NamedTuple):
    """Frame i is centred `centre` samples after i · `stride`, and needs `field` samples from there on."""

    stride: int
    centre: float
    field: int = 1


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """One state of one model. There is one object for each in a process."""

    model: str
    commit: str | None
    """None for a local folder, which has `files` instead."""
    files: tuple[Path, ...]
    config: dict[str, Any]

    @property
    def family(self) -> str:
        """Its `model_type`: one of `FAMILIES`."""
        return str(self.config["model_type"])

    @property
    def depth(self) -> int:
        """How many transformer layers it has; if it is a codec, how many codebooks."""
        config = self.config
        if self.family == "encodec":
            frames = math.ceil(config["sampling_rate"] / self.framing.stride)
            bits = math.ceil(math.log2(config["codebook_size"]))
            return int(1000 * config["target_bandwidths"][-1] // (frames * bits))
        if self.family == "mimi":
            return int(config.get("num_quantizers", 32))  # the published model leaves it to the default
        keys = {"whisper": "encoder_layers", "dac": "n_codebooks"}
        return int(config[keys.get(self.family, "num_hidden_layers")])

    @property
    def width(self) -> int:
        """The dimensions of a continuous frame."""
        return int(self.config["d_model" if self.family == "whisper" else "hidden_size"])

    @property
    def framing(self) -> Framing:
        """Where its frames lie, in samples at its own rate."""
        if self.family == "whisper":
            return Framing(320, 0)
        if self.family == "wav2vec2-bert":  # two frames of a filter bank, of 400 samples every 160
            return Framing(320, 280, 560)
        if self.family in CODECS:  # a frame stands for the samples that it decodes to
            ratios = self.config["downsampling_ratios" if self.family == "dac" else "upsampling_ratios"]
            stride = math.prod(ratios) * (2 if self.family == "mimi" else 1)
            return Framing(stride, stride / 2)
        kernels, strides = self.config["conv_kernel"], self.config["conv_stride"]
        field = 1 + sum((kernel - 1) * math.prod(strides[:depth]) for depth, kernel in enumerate(kernels))
        return Framing(math.prod(strides), field / 2, field)

    @cached_property
    def identity(self) -> str:
        """What changes whenever the model does: its commit, or a hash of its files."""
        return self.commit or digest(self.files)


def locate(model: str, revision: str) -> Checkpoint:
    """The model in this folder, or else of this name on the Hub. No weights are fetched yet."""
    if not all(map(find_spec, ["torch", "transformers", "huggingface_hub"])):
        raise NotInstalledError(
            "hf needs PyTorch and transformers. Install them with: pip install 'featqual[ssl]'"
        )
    folder = Path(model).expanduser()
    if not folder.is_dir():
        return _on_hub(model, revision)
    stamps = tuple(stamp(file) for file in sorted(folder.iterdir()) if file.suffix in MODEL_FILES)
    return _in_folder(folder.absolute(), stamps)


@cache
def _on_hub(model: str, revision: str) -> Checkpoint:
    from huggingface_hub import hf_hub_download

    try:
        file = Path(hf_hub_download(model, "config.json", revision=revision))
    except (OSError, ValueError) as error:
        raise InputError(
            f"model={model} is not a folder, and the Hugging Face Hub did not give it at revision={revision} "
            f"({first_line(error)}). Check the name and the connection, or name a folder."
        ) from error
    return Checkpoint(model, file.parent.name, (), _config(file, model))  # snapshots are named by commit


@cache
def _in_folder(folder: Path, stamps: tuple[Stamp, ...]) -> Checkpoint:
    files = tuple(file.path for file in stamps)
    return Checkpoint(str(folder), None, files, _config(folder / "config.json", folder))


def _config(file: Path, model: object) -> dict[str, Any]:
    try:
        config = dict(json.loads(file.read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot read {file} ({error}). Name a folder that save_pretrained wrote."
        ) from error
    family = config.get("model_type")
    if family not in FAMILIES:
        raise InputError(f"model={model} is of type {family}. Choose one of type {', '.join(FAMILIES)}.")
    if family in CODECS and (config.get("chunk_length_s") or config.get("audio_channels", 1) != 1):
        raise InputError(f"model={model} codes stereo, or chunks of its own. Choose a plain mono codec.")
    return config


def first_line(error: Exception) -> str:
    """The start of a library's long message, to quote in one of ours."""
    return str(error).strip().partition("\n")[0].rstrip(".")
