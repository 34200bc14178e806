"""CLAP against ``transformers``, which is not a dependency: these run where it is installed."""

import numpy as np
import pytest
import soxr
from tokenizers import ByteLevelBPETokenizer

from retrieval.analysis import Analyser, text_embedder
from retrieval.encoders.clap import Preprocessor
from retrieval.fit import fit
from retrieval.search import search_text
from retrieval.types import Sound
from tests.retrieval.encoders.exports import pinned
from tests.retrieval.signals import KINDS, example

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TEXTS = ["glass breaking on stone", "Rain", "a café's door, slammed twice!"]


def sound(kind, seconds):
    """At 48 kHz, and such that trimming and scaling leave it as it is."""
    signal = soxr.resample(example(kind, 0, seconds), 16_000, 48_000)
    signal += np.random.default_rng(0).normal(0, 1e-3, len(signal)).astype(np.float32)
    signal[[0, -1]] = 0.1
    return signal / np.abs(signal).max()


def extractor(**options):
    return transformers.ClapFeatureExtractor(truncation="rand_trunc", frequency_min=50, **options)


@pytest.mark.parametrize("padding", ["repeatpad", "repeat", "pad"])
@pytest.mark.parametrize("seconds", [0.3, 3.7, 5, 6])
def test_the_input_is_claps(padding, seconds):
    theirs, signal = extractor(padding=padding), sound("chirps", seconds)
    ours = Preprocessor.model_validate(theirs.to_dict()).log_mel(signal)
    np.testing.assert_allclose(ours, theirs(signal, sampling_rate=48_000).input_features[0][0], atol=0.01)


def export(model, path, name, example, output, axes):
    class Tower(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = model

        def forward(self, value):
            outputs = self.model(**{name: value})
            return outputs[output], outputs.last_hidden_state

    names = {"input_names": [name], "output_names": [output, "last_hidden_state"], "dynamic_axes": {name: axes}}
    torch.onnx.export(Tower().eval(), (example,), path, dynamo=False, **names)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A randomly initialised CLAP, and a folder that holds it as Xenova/larger_clap_general holds the real one."""
    folder = tmp_path_factory.mktemp("clap")
    (folder / "onnx").mkdir()
    extractor().save_pretrained(folder)
    trained = ByteLevelBPETokenizer()
    trained.train_from_iterator(TEXTS * 2, 300, special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"])
    trained.save_model(str(folder))
    tokenizer = transformers.RobertaTokenizer.from_pretrained(folder)
    tokenizer.save_pretrained(folder)

    torch.manual_seed(0)
    sizes = {"patch_embeds_hidden_size": 8, "hidden_size": 64, "depths": [2, 1, 1, 1], "num_attention_heads": [1] * 4}
    audio = transformers.ClapAudioModelWithProjection(transformers.ClapAudioConfig(projection_dim=16, **sizes)).eval()
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.ClapTextConfig(vocab_size=len(tokenizer), projection_dim=16, **sizes)
    text = transformers.ClapTextModelWithProjection(config).eval()
    with torch.no_grad():  # As initialised, the networks give nearly the same answer to everything.
        for weight in (*audio.parameters(), *text.parameters()):
            if weight.ndim > 1:
                weight.normal_(0, weight[0].numel() ** -0.5)
    mel, tokens = torch.zeros(1, 1, 1001, 64), torch.tensor([[0, 7, 8, 2]])
    export(audio, folder / "onnx/audio_model.onnx", "input_features", mel, "audio_embeds", {0: "batch_size"})
    export(text, folder / "onnx/text_model.onnx", "input_ids", tokens, "text_embeds", {0: "batch", 1: "length"})
    return folder, audio, text, tokenizer


@pytest.mark.filterwarnings("ignore")
def test_the_whole_path_agrees_with_transformers(tiny, tmp_path):
    folder, audio, text, tokenizer = tiny
    signals = [sound(kind, 1 + number) for number, kind in enumerate(KINDS)]
    with torch.no_grad():
        mel = extractor()(signals, sampling_rate=48_000, return_tensors="pt").input_features
        heard = torch.nn.functional.normalize(audio(mel).audio_embeds).numpy()
        read = text(**tokenizer(TEXTS, padding=True, return_tensors="pt")).text_embeds
        read = torch.nn.functional.normalize(read).numpy()
    assert min(np.abs(each[1:] - each[0]).max(axis=1).min() for each in (heard, read)) > 0.02

    preset = pinned(tmp_path, folder)
    analyser, embed = Analyser(preset, tmp_path), text_embedder(preset, tmp_path)
    model, _ = fit(preset, [Sound(number, list(analyser.analyse([signal]))) for number, signal in enumerate(signals)])
    np.testing.assert_allclose(model.shelves[0].channels[-1][2].embeddings[:], heard, atol=3e-3)
    for description, expected in zip(TEXTS, read, strict=True):
        np.testing.assert_allclose(embed(description), expected, atol=1e-4)
        hits = sorted(search_text(model, embed(description), limit=9).hits, key=lambda hit: hit.channels["description"])
        assert [hit.key for hit in hits] == list(np.argsort(heard @ expected))
