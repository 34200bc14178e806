"""The hand-built graph against ``transformers``, which is not a dependency: these run where it is installed."""

import numpy as np
import onnxruntime
import pytest

from retrieval.encoders.whisper_graph import OUTPUTS, build
from retrieval.features.whisper import log_mel
from retrieval.spectra import mel_filters, power_spectrogram
from tests.retrieval.signals import RATE, example

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def mel():
    signal = np.concatenate([example(kind, 0, 10) for kind in ("siren", "knocks", "chirps")])
    ours = log_mel(power_spectrogram(signal, length=400, hop=160) @ mel_filters(length=400, bands=80))
    return ours, transformers.WhisperFeatureExtractor()(signal, sampling_rate=RATE, return_tensors="pt").input_features


def activations(encoder, features):
    seen = {}
    first, second = encoder.layers[:2]
    width = encoder.config.d_model
    hooks = [
        encoder.conv2.register_forward_hook(lambda _, given, made: seen.update(convolution=gelu(made).mT)),
        first.fc1.register_forward_hook(lambda _, given, made: seen.update(early=gelu(made)[..., :width])),
        second.self_attn_layer_norm.register_forward_hook(lambda _, given, made: seen.update(residual=given[0])),
        second.self_attn.out_proj.register_forward_hook(lambda _, given, made: seen.update(attention=given[0])),
        second.fc1.register_forward_hook(lambda _, given, made: seen.update(late=gelu(made)[..., : 2 * width])),
    ]
    with torch.no_grad():
        encoder(features)
    for hook in hooks:
        hook.remove()
    return [seen[name].numpy() for name in OUTPUTS]


def gelu(values):
    return torch.nn.functional.gelu(values)


def test_the_input_is_whispers(mel):
    ours, theirs = mel
    np.testing.assert_allclose(ours.T, theirs[0].numpy(), atol=2e-3)


@pytest.mark.parametrize(("quantise", "tolerance"), [(False, 0.001), (True, 0.15)])
def test_the_graph_computes_what_whisper_tiny_does(mel, shared, quantise, tolerance):
    encoder = transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder.eval()
    weights = encoder.state_dict()
    graph = build(lambda name: weights[name].numpy(), blocks=2, quantise=quantise)
    ours = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"mel": mel[0][None]})
    for name, found, expected in zip(OUTPUTS, ours, activations(encoder, mel[1]), strict=True):
        assert np.linalg.norm(found - expected) / np.linalg.norm(expected) < tolerance, name
