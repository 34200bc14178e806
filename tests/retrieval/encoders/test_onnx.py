import json
import shutil

import numpy as np
import onnx
import pytest

from retrieval.analysis import prepare
from retrieval.errors import EncoderError
from retrieval.features.onnx import pieces
from retrieval.fit import fit
from retrieval.preset import Preset
from retrieval.search import search
from retrieval.table import Table
from retrieval.types import Sound
from tests.retrieval.encoders.exports import (
    BANDS,
    analyser,
    birdnet,
    describe,
    filter_bank,
    perch,
    pinned,
    save,
    yamnet,
)
from tests.retrieval.signals import KINDS, example, key, kind_of, tone


def embedding(path, signal):
    table = Table.of([analyser(pinned(path.parent / "cache", path), path.parent / "cache")(signal)])
    assert table.blocks[0, 0] == len(BANDS)
    return table.features[:][0, : len(BANDS)].astype(float)


@pytest.mark.parametrize("export", [yamnet, perch, birdnet])
@pytest.mark.parametrize("seconds", [0.05, 2, 6])
def test_each_form_hears_a_tone_at_its_true_frequency(tmp_path, export, seconds):
    assert embedding(export(tmp_path / "model.onnx"), tone(BANDS[15], seconds)).argmax() == 15


@pytest.mark.parametrize("export", [yamnet, perch, birdnet])
def test_the_end_of_a_window_is_heard(tmp_path, export):
    signal = np.concatenate([tone(BANDS[9], 5.1), tone(BANDS[18], 0.9)])
    assert set(embedding(export(tmp_path / "model.onnx"), signal).argsort()[-2:]) == {9, 18}


@pytest.mark.parametrize("shape", ["b, n", "b, 1, n", "b, n, 1", "1, 1, 8000", "15600"])
def test_the_layout_of_the_input_is_read_from_the_graph(tmp_path, shape):
    signature = f"(float[{shape}] waveform) => (float[1, 24] pooled)"
    assert embedding(filter_bank(tmp_path / "m.onnx", signature, "", rate=16_000), tone(BANDS[12])).argmax() == 12


def test_pieces_cover_every_sample():
    assert [list(piece) for piece in pieces(np.arange(7), length=3)] == [[0, 1, 2], [2, 3, 4], [4, 5, 6]]
    assert [list(piece) for piece in pieces(np.arange(1, 3), length=3)] == [[1, 2, 0]]


@pytest.mark.parametrize("gain", [1e-12, 1e9])
def test_an_encoders_units_make_no_difference(tmp_path, gain):
    plain, scaled = yamnet(tmp_path / "plain.onnx"), yamnet(tmp_path / "scaled.onnx", gain)
    np.testing.assert_allclose(embedding(scaled, example("hum", 0)), embedding(plain, example("hum", 0)), atol=0.01)


def test_a_branch_keeps_what_it_reads_from_outside(tmp_path):
    ending = """wanted = Cast<to = 9>(one)
        out = If(wanted) <then_branch = a () => (float[1, 24] x) { x = Identity(pooled) },
                          else_branch = b () => (float[1, 24] y) { y = Neg(pooled) }>"""
    path = filter_bank(tmp_path / "m.onnx", "(float[n] waveform) => (float[1, 24] out)", ending, rate=16_000, one=1)
    assert embedding(path, tone(BANDS[12])).argmax() == 12


def test_several_encoders_without_frames_fuse_and_search(tmp_path):
    preset = pinned(tmp_path, yamnet(tmp_path / "a.onnx"), birdnet(tmp_path / "b.onnx"))
    analyse = analyser(Preset.from_json(preset.to_json()), tmp_path)
    model, _ = fit(preset, [Sound(key(kind, n), analyse(example(kind, n))) for kind in KINDS for n in range(4)])
    for kind in KINDS:
        hits = search(model, analyse(example(kind, 9)), limit=3).hits
        assert [kind_of(hit.key) for hit in hits] == [kind] * 3
        assert hits[0].channels["segments"] > 0


def test_the_version_follows_the_content_of_the_file_and_its_description(tmp_path):
    def analysis_key(path):
        return pinned(tmp_path / "cache", path).analysis_key

    path = yamnet(tmp_path / "one" / "model.onnx")
    first = analysis_key(path)
    assert analysis_key(shutil.copytree(path.parent, tmp_path / "two") / path.name) == first
    retyped = {"output": "output_1", "input": "waveform", "rate": 16000.0}
    path.with_suffix(".json").write_text(json.dumps(retyped, indent=4), encoding="utf-8-sig")
    assert analysis_key(path) == first
    others = [
        analysis_key(describe(path, rate=32_000, output="output_1")),
        analysis_key(describe(path, rate=16_000, output="output_2")),
        analysis_key(describe(path, rate=16_000, output="output_1", window=2)),
        analysis_key(yamnet(path, gain=2.0)),
    ]
    assert len({first, *others}) == 5


def test_weights_in_a_second_file_are_read_and_versioned(tmp_path):
    def split(gain):
        path = yamnet(tmp_path / "model.onnx", gain)
        (tmp_path / "model.data").unlink(missing_ok=True)
        onnx.save(onnx.load(path), path, save_as_external_data=True, location="model.data")
        return path

    assert embedding(split(1.0), tone(BANDS[12])).argmax() == 12
    assert pinned(tmp_path, split(1.0)).analysis_key != pinned(tmp_path, split(2.0)).analysis_key
    (tmp_path / "model.data").unlink()
    with pytest.raises(EncoderError, match=r"model\.data"):
        pinned(tmp_path, tmp_path / "model.onnx")


def test_a_pinned_preset_never_runs_other_weights(tmp_path):
    cache, path = tmp_path / "cache", yamnet(tmp_path / "model.onnx")
    preset = pinned(cache, path)
    before = analyser(preset, cache)(example("hum", 0))
    perch(path)
    assert analyser(prepare(preset, cache), cache)(example("hum", 0)) == before
    shutil.rmtree(cache)
    with pytest.raises(EncoderError, match="has changed"):
        prepare(preset, cache)


@pytest.mark.parametrize(
    ("export", "text", "message"),
    [
        (yamnet, None, r"needs a description.*model\.json"),
        (yamnet, "{'rate': 16000}", "as JSON"),
        (yamnet, "[]", "the file"),
        (yamnet, '{"sample_rate": 16000}', "rate: Field required; sample_rate"),
        (yamnet, '{"rate": 16}', "rate: .*4000"),
        (yamnet, '{"rate": 16000}', r"which \"output\".*'output_1' \(any x 24\)"),
        (yamnet, '{"rate": 16000, "output": "embedding"}', "no tensor 'embedding'.*output_0"),
        (yamnet, '{"rate": 16000, "output": "levels"}', "values for a short sound"),
        (perch, '{"rate": 32000, "input": "audio"}', "no input 'audio'.*waveform"),
        (perch, '{"rate": 32000, "window": 160000}', "in seconds"),
        (perch, '{"rate": 48000, "window": 5}', "takes 160000 samples.*make 240000"),
    ],
)
def test_a_faulty_description_is_named(tmp_path, export, text, message):
    beside = export(tmp_path / "model.onnx").with_suffix(".json")
    beside.unlink()
    if text:
        beside.write_text(text)
    with pytest.raises(EncoderError, match=message):
        pinned(tmp_path / "cache", tmp_path / "model.onnx")
    assert not list(tmp_path.glob("cache/*.onnx"))


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("(float[b, 96, 64] x) => (float[b, 96, 64] y) { y = Abs(x) }", "no mono waveform"),
        ("(float[b, t, 64] x) => (float[b, t, 64] y) { y = Abs(x) }", "no mono waveform"),
        ("(int64[b, n] x) => (int64[b, n] y) { y = Abs(x) }", "no mono waveform"),
        ("(float[n] x, float[n] mask) => (float[n] y) { y = Mul(x, mask) }", "nothing else.*'mask'"),
        ("(float[8000] x) => (float[8000] y) { y = Log(x) }", "not finite"),
        ("(float[n] x) => (float[n] y) { y = Unheard(x) }", r"cannot load the encoder .*model\.onnx"),
    ],
)
def test_an_unfit_graph_is_named(tmp_path, graph, message):
    with pytest.raises(EncoderError, match=message):
        pinned(tmp_path, describe(save(tmp_path / "model.onnx", f"g {graph}"), rate=16_000))


@pytest.mark.parametrize("content", [b"", b"version 1\noid sha256:0\nsize 15000000\n", b"<!doctype html>"])
def test_a_failed_download_is_named(tmp_path, content):
    yamnet(tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(EncoderError, match="as an ONNX file"):
        pinned(tmp_path, tmp_path / "model.onnx")
