"""Whisper folders as ``transformers`` saves them. These run where it is installed."""

import numpy as np
import pytest

from retrieval.errors import EncoderError
from retrieval.features.whisper import log_mel
from retrieval.spectra import mel_filters, power_spectrogram
from retrieval.table import Table
from tests.retrieval.encoders.exports import analyser, pinned, yamnet
from tests.retrieval.signals import RATE, example

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


def whisper(bands=80):
    """Random weights that every precision holds exactly."""
    torch.manual_seed(0)
    sizes = {"d_model": 64, "encoder_layers": 4, "encoder_attention_heads": 1, "encoder_ffn_dim": 256}
    decoder = {"decoder_layers": 1, "decoder_attention_heads": 1, "decoder_ffn_dim": 8}
    model = transformers.WhisperForConditionalGeneration(
        transformers.WhisperConfig(num_mel_bins=bands, **sizes, **decoder)
    )
    for weight in model.parameters():
        weight.data = (weight.data * 128).round() / 128
    return model


def table(cache, *encoders):
    return Table.of([analyser(pinned(cache, *encoders), cache)(example("siren", 0))])


@pytest.mark.parametrize("bands", [80, 128])
def test_every_way_of_saving_gives_the_same_features(tmp_path, bands):
    whisper(bands).save_pretrained(tmp_path / "plain")
    whisper(bands).save_pretrained(tmp_path / "sharded", max_shard_size="300KB")
    whisper(bands).to(torch.bfloat16).save_pretrained(tmp_path / "bf16")
    whisper(bands).half().model.save_pretrained(tmp_path / "headless")
    assert len(list(tmp_path.glob("sharded/*.safetensors"))) > 2
    expected = table(tmp_path, tmp_path / "plain").features[:]
    assert np.isfinite(expected).all()
    for name in ("sharded", "bf16", "headless", "plain/model.safetensors"):
        np.testing.assert_array_equal(table(tmp_path, tmp_path / name).features[:], expected, name)


def test_the_input_of_128_bands_is_whispers():
    signal = example("chirps", 0, 30)
    ours = log_mel(power_spectrogram(signal, length=400, hop=160) @ mel_filters(length=400, bands=128))
    theirs = transformers.WhisperFeatureExtractor(feature_size=128)(signal, sampling_rate=RATE).input_features[0]
    np.testing.assert_allclose(ours.T, theirs, atol=2e-3)


def test_another_encoder_counts_as_much_as_whisper(tmp_path):
    whisper().save_pretrained(tmp_path / "whisper")
    alone = table(tmp_path, tmp_path / "whisper").blocks
    fused = table(tmp_path, yamnet(tmp_path / "yamnet.onnx"), tmp_path / "whisper").blocks
    rest = table(tmp_path, tmp_path / "yamnet.onnx").blocks[1:]
    np.testing.assert_array_equal(fused[1:], alone)
    assert fused[0, 1] ** 2 == pytest.approx((alone[:, 1] ** 2).sum() - (rest[:, 1] ** 2).sum())


def test_faulty_folders_are_named(tmp_path):
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    transformers.BertModel(transformers.BertConfig(**sizes)).save_pretrained(tmp_path / "bert")
    with pytest.raises(EncoderError, match="does not hold a Whisper encoder"):
        pinned(tmp_path, tmp_path / "bert")

    whisper().save_pretrained(tmp_path / "cut", max_shard_size="300KB")
    for shard in tmp_path.glob("cut/*.safetensors"):
        shard.write_bytes(shard.read_bytes()[:-100])
    with pytest.raises(EncoderError, match="downloaded in full"):
        pinned(tmp_path, tmp_path / "cut")
    for shard in tmp_path.glob("cut/*.safetensors"):
        shard.unlink()
    with pytest.raises(EncoderError, match="holds no model-0000"):
        pinned(tmp_path, tmp_path / "cut")
