import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from featqual_external.hf import checkpoints
from featqual_external.hf.chunks import batches, chunks
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from featqual import InputError
from tests.features.material import noise, recording, speech, system
from tests.support import ROOT

LAYERS = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2}
CODEBOOKS = {"num_filters": 2, "codebook_size": 16, "codebook_dim": 16, "hidden_size": 16}
SIZES = {
    "wav2vec2-bert": LAYERS,
    "whisper": {"d_model": 8, "encoder_layers": 2, "decoder_layers": 1, "vocab_size": 4, "pad_token_id": 0}
    | {f"{side}_{size}": 2 for side in ("encoder", "decoder") for size in ("attention_heads", "ffn_dim")},
    "encodec": CODEBOOKS | {"target_bandwidths": [0.6, 1.2]},
    "mimi": LAYERS
    | CODEBOOKS
    | {"num_quantizers": 4, "num_key_value_heads": 2, "upsample_groups": 16}
    | {"vector_quantization_hidden_dimension": 16},
    "dac": {"encoder_hidden_size": 2, "decoder_hidden_size": 16, "downsampling_ratios": [2, 4, 5, 8]}
    | {"n_codebooks": 4, "codebook_size": 16, "initializer_range": 0.2},
}


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def transformers(torch):
    return pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def save(torch, transformers):
    """Saves a tiny model with random weights, and returns it."""

    def save(folder, family="wav2vec2", seed=0, **options):
        torch.manual_seed(seed)
        sizes = SIZES.get(family, LAYERS | {"conv_dim": [8] * 7})
        model = transformers.AutoModel.from_config(
            transformers.AutoConfig.for_model(family, **sizes | options)
        )
        for name, tensor in model.eval().state_dict().items():
            if name.endswith(("codebook.embed", "embed_sum", "layer_norm.weight")):  # they start alike
                tensor.normal_(std=0.02 if "embed" in name else 1)
        model.save_pretrained(folder)
        return model

    return save


@pytest.fixture
def tiny(save, tmp_path):
    save(tmp_path / "tiny")
    return system("hf", model=tmp_path / "tiny", device="cpu", chunk=2)


@pytest.fixture
def passes(tiny):
    """The length of the audio in each forward pass."""
    from featqual_external.hf.encoder import load

    lengths = []
    model = load(checkpoints.locate(tiny.model, "main"), "cpu").model
    model.feature_extractor.register_forward_pre_hook(
        lambda module, inputs: lengths.append(inputs[0].shape[1])
    )
    return lengths


@given(count=st.integers(2, 3000), size=st.integers(2, 400))
def test_chunks_supply_each_frame_once_and_with_context(count, size):
    plan = list(chunks(count, size))
    assert [frame for _, first, last in plan for frame in range(first, last)] == list(range(count))
    for start, first, last in plan:
        assert 0 <= start <= max(0, count - size)
        assert start == 0 or first - start >= size // 10
        assert start + size >= count or start + size - last >= size // 10


def test_says_what_to_install(monkeypatch):
    monkeypatch.setattr(checkpoints, "find_spec", lambda name: None)
    for model in "some/model", ".":
        with pytest.raises(InputError, match=r"pip install 'featqual\[ssl\]'"):
            system("hf", model=model).check([])


@given(st.lists(st.integers(1, 100), max_size=30), st.sampled_from([0.5, 1]))
def test_batches_hold_each_chunk_once_and_fit(lengths, shortest):
    groups = batches(lengths, 150, shortest)
    assert sorted(index for group in groups for index in group) == list(range(len(lengths)))
    for own in ([lengths[index] for index in group] for group in groups):
        assert len(own) * max(own) <= 150
        assert min(own) >= shortest * max(own)


@pytest.mark.parametrize(
    ("family", "options"),
    [(family, {}) for family in checkpoints.FAMILIES if family not in checkpoints.CODECS]
    + [("wav2vec2", {"do_stable_layer_norm": True, "feat_extract_norm": "layer"})],
)
def test_layers_match_transformers(family, options, save, torch, transformers):
    # Quiet, so that the constant in the preprocessor's divisor counts.
    model, audio = save("model", family, **options), noise(16000 + 160) / 100
    kind, first, count = {"whisper": ("Whisper", 0, 51), "wav2vec2-bert": ("SeamlessM4T", 0.0175, 49)}.get(
        family, ("Wav2Vec2", 0.0125, 50)
    )
    inputs = getattr(transformers, f"{kind}FeatureExtractor")()(
        audio, sampling_rate=16000, return_tensors="pt"
    )
    with torch.inference_mode():
        expected = (model.encoder if family == "whisper" else model)(**inputs, output_hidden_states=True)
    for layer, states in [*enumerate(expected.hidden_states), ("none", expected.last_hidden_state)]:
        frames = system("hf", model="model", layer=layer, device="cpu").extract(audio, 16000)
        values = frames.values
        # Early releases of transformers 5 give this last layer only after the final normalisation.
        if options and layer == len(expected.hidden_states) - 1 and states.equal(expected.last_hidden_state):
            values = model.encoder.layer_norm(torch.tensor(values)).detach()
        assert_allclose(values, states[0, :count], atol=1e-4)
        assert_allclose(frames.times, first + 0.02 * np.arange(count))


@pytest.mark.parametrize("family", checkpoints.CODECS)
def test_codecs_match_transformers(family, save, torch, transformers):
    model = save("model", family)
    rate, audio = model.config.sampling_rate, noise(16100)
    kind = transformers.DacFeatureExtractor if family == "dac" else transformers.EncodecFeatureExtractor
    preprocessor = kind(sampling_rate=rate, hop_length=320)
    inputs = torch.tensor(np.array(preprocessor(audio, sampling_rate=rate)["input_values"])).reshape(1, 1, -1)
    with torch.inference_mode():
        codes = model.encode(
            inputs, **{"bandwidth": 1.2} if family == "encodec" else {}
        ).audio_codes.squeeze()
        latents = getattr(encoded := model.encoder(inputs), "latents", encoded)[0]
        if family == "mimi" and torch.is_tensor(encoded):  # early transformers 5 has three parts
            latents = model.downsample(model.encoder_transformer(encoded.mT)[0].mT)[0]
    sweep = [system("hf", model="model", codebooks=count, device="cpu") for count in ("none", 1, 4)]
    continuous, first, all_four = sweep[0].extract_all(sweep, recording(audio, rate))
    assert_allclose(continuous.values, latents.T, atol=1e-4 * latents.std())
    assert_array_equal(all_four.values, codes.T)
    assert_array_equal(first.values, codes.T[:, :1])
    assert len(codes.unique()) > 1
    assert [each.discrete for each in sweep] == [False, True, True]
    for options, message in ({"codebooks": 5}, r"codebooks=1\.\.4"), ({"layer": 1}, "takes no layer"):
        with pytest.raises(InputError, match=message):
            system("hf", model="model", **options).check([])


@pytest.mark.parametrize(
    ("family", "rate"),
    [("wav2vec2", 16000), ("wav2vec2", 44100), ("wav2vec2-bert", 16000), ("whisper", 8000)],
)
def test_a_click_is_heard_at_its_time_in_a_later_chunk(save, family, rate):
    save("model", family)
    features, seconds = system("hf", model="model", layer=0, chunk=2, device="cpu"), 2.505
    hum = np.sin(2 * np.pi * 100 * np.arange(3 * rate) / rate) + 0.1 * noise(3 * rate)
    clicked = hum + 9 * np.sinc(4000 * (np.arange(3 * rate) / rate - seconds))
    before, after = features.extract(hum, rate), features.extract(clicked, rate)
    change = np.linalg.norm(after.values - before.values, axis=1)
    assert abs(after.times[change.argmax()] - seconds) < 0.016


@pytest.mark.parametrize("family", checkpoints.CODECS)
def test_a_codec_hears_a_click_at_its_time(save, family):
    """A causal codec first hears it in the frame that holds it. DAC looks as far ahead as back."""
    rate = save("model", family).config.sampling_rate
    features, seconds = system("hf", model="model", chunk=1, device="cpu"), 1.2345
    quiet, clicked = (
        features.extract(size * np.eye(1, 2 * rate, int(seconds * rate))[0], rate) for size in (0, 1)
    )
    changed = quiet.times[(quiet.values != clicked.values).any(axis=1)]
    heard = changed[[0, -1]].mean() if family == "dac" else changed[0]
    assert abs(heard - seconds) <= np.diff(quiet.times)[0] / 2


@pytest.mark.parametrize("family", ["wav2vec2", "wavlm", "data2vec-audio", "wav2vec2-bert", "encodec"])
def test_a_batch_gives_what_each_recording_gives_alone(save, family):
    save("model", family)
    features = system("hf", model="model", device="cpu")
    signals = [noise(count, seed) for seed, count in enumerate([15000, 900, 16000, 15000])]
    together = features.extract_batch([features], list(map(recording, signals)))
    for audio, [frames] in zip(signals, together, strict=True):
        assert_allclose(frames.values, features.extract(audio, 16000).values, atol=2e-5)


def test_spans_are_in_the_files_time(tiny):
    cut = replace(recording(noise(16000)), start=5.0, spans=np.array([[5.5, 5.6]]))
    [frames] = tiny.extract_all([tiny], cut)
    assert_allclose(frames.times[[3, -4]], [0.5125, 0.5925])


def test_real_whisper_matches_transformers(torch, transformers):
    model, (audio, rate) = "openai/whisper-tiny", speech()
    frames = system("hf", model=model, layer=1, device="cpu").extract(audio, rate)
    inputs = transformers.AutoFeatureExtractor.from_pretrained(model)(
        audio, sampling_rate=rate, return_tensors="pt"
    )
    encoder = transformers.WhisperModel.from_pretrained(model).encoder
    del encoder.layers[2:]
    with torch.inference_mode():
        expected = encoder(inputs.input_features, output_hidden_states=True).hidden_states[1][0]
    assert_allclose(frames.values, expected[: len(frames.values)], atol=1e-4)
    assert len(system("hf", model=model).fingerprint().split()[0]) == 40
    with pytest.raises(InputError, match="30 or less"):
        system("hf", model=model, chunk=31).check([])


def test_a_sweep_runs_the_model_once_and_changes_no_number(tiny, passes):
    sweep, audio = [replace(tiny, layer=layer) for layer in (2, 0, 1)], noise(16000)
    together = tiny.extract_all(sweep, recording(audio))
    assert len(passes) == 1
    for features, frames in zip(sweep, together, strict=True):
        assert_array_equal(frames.values, features.extract(audio, 16000).values)


def test_spans_skip_chunks_and_change_no_number(tiny, passes):
    long = recording(noise(16000 * 20))
    [whole] = tiny.extract_all([tiny], long)
    assert len(passes) > 10
    assert max(passes) < 2.1 * 16000
    assert whole.values.nbytes == pytest.approx(20 * tiny.bytes_per_second(), rel=0.01)
    passes.clear()
    [some] = tiny.extract_all([tiny], replace(long, spans=np.array([[19.9, 20], [7.001, 7.002]])))
    assert len(passes) == 2
    assert ((some.times < 7).sum(), len(some.times)) == (3, 13)
    assert_array_equal(some.values, whole.values[np.searchsorted(whole.times, some.times)])


def test_threads_change_no_number_and_torch_is_left_as_found(tiny, torch):
    threads, signals = torch.get_num_threads(), [noise(40000, seed) for seed in range(6)]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda audio: tiny.extract(audio, 16000).values, signals))
    assert_array_equal(together, [tiny.extract(audio, 16000).values for audio in signals])
    assert torch.get_num_threads() == threads


def test_gain_silence_and_short_audio(tiny):
    audio = noise(8000)
    assert_allclose(tiny.extract(audio * 4, 16000).values, tiny.extract(audio, 16000).values, atol=1e-4)
    for awkward in np.zeros(4000), noise(10), noise(0):
        values = tiny.extract(awkward, 8000).values
        assert len(values) >= 2
        assert np.isfinite(values).all()


def test_new_weights_in_a_folder_are_noticed(tiny, save):
    before, values = tiny.fingerprint(), tiny.extract(noise(8000), 16000).values
    save(tiny.model, seed=1)
    assert tiny.fingerprint() != before
    assert not np.allclose(tiny.extract(noise(8000), 16000).values, values)


def test_a_relative_folder_is_found_from_another_working_folder(tiny, monkeypatch):
    sent = pickle.dumps(replace(tiny, model="tiny"))
    monkeypatch.chdir("tiny")
    assert pickle.loads(sent).fingerprint() == tiny.fingerprint()


def test_refusals_before_any_work(tiny, tmp_path):
    with pytest.raises(InputError, match=r"no layer 3.*layer=0\.\.2"):
        replace(tiny, layer=3).check([])
    with pytest.raises(InputError, match="is not a folder"):
        replace(tiny, model="./no/such/folder").check([])
    with pytest.raises(InputError, match=r"config\.json"):
        replace(tiny, model=str(tmp_path)).check([])
    (tmp_path / "config.json").write_text('{"model_type": "custom", "auto_map": {"AutoModel": "code.Model"}}')
    with pytest.raises(InputError, match="of type custom"):
        replace(tiny, model=str(tmp_path)).check([])


def test_refuses_weights_that_are_incomplete_or_damaged(tiny, tmp_path):
    config = tmp_path / "tiny/config.json"
    config.write_text(config.read_text().replace('"num_hidden_layers": 2', '"num_hidden_layers": 3'))
    with pytest.raises(InputError, match="left random"):
        tiny.extract(noise(8000), 16000)
    (tmp_path / "tiny/model.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="Cannot load"):
        tiny.extract(noise(8000), 16000)


def test_the_guide_to_layers_runs(save, capsys):
    """On a tiny model and a little of the demo, in place of wav2vec 2.0 and the reader's corpus."""
    save("tiny", num_hidden_layers=12)
    page = (ROOT / "docs/guides/layers.md").read_text(encoding="utf-8")
    code = "\n".join(re.findall(r"^```py\n(.*?)^```", page, re.S | re.M))
    code = code.replace("facebook/wav2vec2-base-960h", "tiny")
    names = {}
    exec(code.replace('"corpus": "./aligned", "top": 14', '"top": 3, "per_class": 24'), names)
    assert names["layers"].to_dataframe()["features"].nunique() == 14
    assert names["table"].loc["bitrate", "value"].is_monotonic_increasing
    assert "layer=12" in capsys.readouterr().out
