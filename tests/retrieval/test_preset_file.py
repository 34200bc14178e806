import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from retrieval.errors import PresetError
from retrieval.preset import Part, Preset, load_preset
from retrieval.preset_file import read_preset
from retrieval.rehearsal import rehearse

TOML = """
base = "offline"
features = ["pitch", { name = "thesis-mfcc", changes = false }]
experts = [{ name = "forest", weight = 2, trees = 9 }]
fusion = "ranks"
"""
JSON = {
    "base": "offline",
    "features": ["pitch", {"name": "thesis-mfcc", "changes": False}],
    "experts": [{"name": "forest", "weight": 2, "trees": 9}],
    "fusion": "ranks",
}


def read(folder, text, name="mine.toml"):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return read_preset(folder / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [("mine.toml", TOML), ("notepad.TOML", "\ufeff" + TOML.replace("\n", "\r\n")), ("mine.json", json.dumps(JSON))],
)
def test_a_file_replaces_fields_of_its_base(tmp_path, name, text):
    preset = read(tmp_path, text, name)
    assert preset == replace(
        load_preset("offline"),
        name=name,
        features=(Part("pitch"), Part("thesis-mfcc", {"changes": False})),
        experts=(Part("forest", {"trees": 9}, 2),),
        fusion=Part("ranks"),
    )
    assert Preset.from_json(preset.to_json()) == preset


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("features = [", "is not valid TOML"),
        (b"# caf\xe9", "is not UTF-8"),
        ("feature = []", "no field 'feature': choose from base, features"),
        ("base = 'best'", "base: there is no preset 'best'"),
        ("features = []", "features: name at least one"),
        ("features = 'mfcc'", "features: 'mfcc' should be a valid list"),
        ("features = ['mfc']", "'mfc' is not among the features"),
        ("features = [{bands = 3}]", "needs a name"),
        ("features = [{name = 'nbtf', band = 3}]", "nbtf: there is no option 'band': choose from bands"),
        ("features = [{name = 'mfcc', weight = 3}]", "no option 'weight': it has none"),
        ("features = ['onnx']", "onnx: give the path"),
        ("features = [{name = 'onnx', source = 'whisper-base'}]", "is run by the feature 'whisper'"),
        ("experts = [{name = 'forest', trees = 'many'}]", "experts: forest: trees: 'many' should be a valid integer"),
        ("experts = [{name = 'linear', weight = 0}]", "weight: 0 should be greater than 0"),
        ("channels = [{name = 'cosine', weight = inf}]", "finite"),
        ("channels = ['cosine', 'cosine']", "cosine is named 2 times"),
        ("channels = ['description']", "'clap' is not among the preset's features"),
        ("channels = [{name = 'mapped-energy', feature = 'pitch'}]", "one of the preset's segmentations"),
        ("base = 'thesis'\nfeatures = ['nbtf']", "labeller: 'cepstrum' is not among the preset's features"),
        ("categories = {time = 0.5}", "no option 'time': choose from time_share"),
        ("self_training_rounds = -1", "greater than or equal to 0"),
    ],
)
def test_the_fault_is_named(tmp_path, text, fault):
    with pytest.raises(PresetError, match=f"^preset file mine.toml: .*{re.escape(fault)}"):
        read(tmp_path, text)


def test_an_encoders_path_starts_from_the_file(tmp_path):
    (tmp_path / "net.onnx").touch()
    preset = read(tmp_path, "features = [{name = 'onnx', source = 'net.onnx'}, 'whisper']")
    sources = [part.options["source"] for part in preset.features]
    assert sources == [str(tmp_path.resolve() / "net.onnx"), "openai/whisper-tiny"]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("segmentations = ['pitch']", "analysing fails: the feature 'pitch' has no frames"),
        ("experts = [{name = 'forest', trees = 0}]", "fitting fails"),
    ],
)
def test_a_rehearsal_finds_what_reading_cannot(tmp_path, text, fault):
    with pytest.raises(PresetError, match=fault):
        rehearse(read(tmp_path, f"base = 'offline'\n{text}"), tmp_path)


def test_the_examples_in_the_docs_work(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "presets.md").read_text(encoding="utf-8")
    examples = re.findall(r"```toml\n(.*?)```", page, re.S)
    assert examples
    for text in examples:
        rehearse(read(tmp_path, text), tmp_path)
