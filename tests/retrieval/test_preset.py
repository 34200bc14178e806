from dataclasses import replace

import pytest

from retrieval.errors import PresetError
from retrieval.preset import PRESET_NAMES, Preset, load_preset
from retrieval.registry import lookup


@pytest.mark.parametrize("name", PRESET_NAMES)
def test_a_preset_survives_json(name):
    assert Preset.from_json(load_preset(name).to_json()) == load_preset(name)


def test_only_features_decide_the_analysis():
    preset = load_preset("default")
    retrained, reanalysed = replace(preset, self_training_rounds=9), load_preset("default", ["whisper-base"])
    assert retrained.analysis_key == preset.analysis_key != reanalysed.analysis_key
    assert len({preset.model_key, retrained.model_key, reanalysed.model_key}) == 3


def test_unknown_names_list_the_choices():
    with pytest.raises(PresetError, match="default, offline"):
        load_preset("best")
    with pytest.raises(PresetError, match="forest"):
        lookup("experts", "oracle")
