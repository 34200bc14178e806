"""Tiny encoders, built by hand in the forms in which real ones are exported."""

import json

import numpy as np
import onnx
import soxr
from onnx import numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from retrieval.analysis import Analyser, prepare
from retrieval.preset import load_preset

BANDS = np.geomspace(100, 7000, 24)
"""The frequency that each value of a filter bank's embedding answers to."""

WORDS = {"rumble": (0, 5), "siren": (12, 22), "hiss": (36, 54)}
"""The words that the toy CLAP knows, and the mel bands in which such sounds lie."""


def save(path, text, **constants):
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 17]> {text}')
    for name, value in constants.items():
        value = np.asarray(value)
        model.graph.initializer.append(
            numpy_helper.from_array(value.astype(np.float32 if value.dtype.kind == "f" else np.int64), name)
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)
    return path


def describe(path, **description):
    path.with_suffix(".json").write_text(json.dumps(description))
    return path


def filter_bank(path, signature, ending, *, rate, gain=1.0, **constants):
    """``ending`` goes on from ``levels``, ``(1, bands, time)`` at 100 a second, and ``pooled``, ``(1, bands)``."""
    time = np.arange(rate // 50) / rate
    kernel = gain * np.hanning(len(time)) * np.cos(2 * np.pi * BANDS[:, None, None] * time)
    text = f"""bank {signature} {{
        mono = Reshape(waveform, flat)
        filtered = Conv<strides = [{rate // 100}]>(mono, kernel)
        levels = Abs(filtered)
        pooled = ReduceMean<axes = [2], keepdims = 0>(levels)
        {ending}
    }}"""
    return describe(save(path, text, flat=[1, 1, -1], kernel=kernel, **constants), rate=rate)


def yamnet(path, gain=1.0):
    """Any number of samples in one dimension. Scores, embeddings and a spectrogram, by frame and unnamed."""
    signature = "(float[n] waveform) => (float[f, 5] output_0, float[f, 24] output_1, float[t, 24] output_2)"
    ending = """patches = AveragePool<kernel_shape = [96], strides = [48]>(levels)
        columns = Squeeze(patches, zero)
        output_1 = Transpose(columns)
        output_0 = MatMul(output_1, head)
        spectrum = Squeeze(levels, zero)
        output_2 = Transpose(spectrum)"""
    filter_bank(path, signature, ending, rate=16_000, gain=gain, zero=[0], head=np.ones((24, 5)))
    return describe(path, rate=16_000, output="output_1")


def perch(path):
    """Batches of 5 s at 32 kHz. Named outputs."""
    signature = (
        "(float[b, 160000] waveform) => (float[b, 5] label, float[b, 24] embedding, float[b, 24, t] spectrogram)"
    )
    ending = "embedding = Identity(pooled) label = MatMul(pooled, head) spectrogram = Identity(levels)"
    return filter_bank(path, signature, ending, rate=32_000, head=np.ones((24, 5)))


def birdnet(path):
    """Batches of 3 s at 48 kHz. Only the scores come out, and the embedding is a tensor inside."""
    signature = "(float[b, 144000] waveform) => (float[b, 5] output)"
    filter_bank(path, signature, "output = MatMul(pooled, head)", rate=48_000, head=np.ones((24, 5)))
    return describe(path, rate=48_000, window=3, input="waveform", output="pooled")


def toy_clap(folder, suffix=""):
    """Audio is embedded as its power in each word's bands, and text as its count of each word."""
    bands = np.zeros((64, len(WORDS) + 1))
    for column, (low, high) in enumerate(WORDS.values()):
        bands[low:high, column] = 1
    bands[:, -1] = 1 - bands.sum(axis=1)
    audio = """audio (float[b, 1, 1001, 64] input_features) => (float[b, 4] audio_embeds) {
        nepers = Mul(input_features, scale)
        power = Exp(nepers)
        mean = ReduceMean<axes = [1, 2], keepdims = 0>(power)
        audio_embeds = MatMul(mean, bands)
    }"""
    save(folder / f"onnx/audio_model{suffix}.onnx", audio, scale=np.log(10) / 10, bands=bands)
    text = """text (int64[b, n] input_ids) => (float[b, 4] text_embeds) {
        words = Gather(meanings, input_ids)
        text_embeds = ReduceMean<axes = [1], keepdims = 0>(words)
    }"""
    vocabulary = {word: number for number, word in enumerate([*WORDS, "<pad>", "<s>", "</s>", "<unk>"])}
    meanings = np.eye(len(vocabulary), 4)
    meanings[-1] = -0.01
    save(folder / f"onnx/text_model{suffix}.onnx", text, meanings=meanings)

    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", vocabulary["</s>"]), ("<s>", vocabulary["<s>"]))
    tokenizer.add_special_tokens(["<pad>"])
    tokenizer.enable_padding(pad_id=vocabulary["<pad>"], length=77)
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "preprocessor_config.json").write_text(json.dumps({"truncation": "rand_trunc", "frequency_min": 50}))
    return folder


def pinned(cache, *encoders):
    """The default preset, with these encoders in the place of its own."""
    return prepare(load_preset("default", [str(encoder) for encoder in encoders]), cache)


def analyser(preset, cache):
    """Return a function from a signal at 16 kHz to its windows."""
    loaded = Analyser(preset, cache)
    return lambda signal: list(loaded.analyse([soxr.resample(signal, 16_000, loaded.rate)]))
