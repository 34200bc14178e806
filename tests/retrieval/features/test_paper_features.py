from pathlib import Path

import numpy as np
import pytest
from scipy.signal import chirp, welch

from retrieval.clip import Clip
from retrieval.dsp.gammatone import centre_frequencies
from retrieval.dsp.pictures import decibels, resize
from retrieval.errors import PresetError
from retrieval.features import syllables
from retrieval.registry import lookup
from tests.retrieval.signals import RATE, clock, noise, tone


def describe(name, signal, **options):
    return lookup("features", name)(Path(), **options).describe(Clip(signal.astype(np.float32), rate=RATE))


@pytest.mark.parametrize("name", ["psd", "filterbank", "rasta-plp", "emfcc-epncc", "reassigned", "syllables"])
def test_awkward_sounds_give_finite_values_of_one_length(name):
    gap = np.concatenate([tone(300, 0.1), np.zeros(RATE), noise(0.1)])
    lengths = set()
    for signal in (np.ones(1), np.ones(RATE), gap, noise(0.77), (-1.0) ** np.arange(RATE // 2)):
        description = describe(name, signal)
        values = np.concatenate(list(description.blocks.values()))
        assert np.isfinite(values.astype(np.float16)).all()
        assert description.frames is None or np.isfinite(description.frames).all()
        lengths.add(len(values))
    assert len(lengths) == 1


def test_pictures_are_resized_by_area_and_floored():
    np.testing.assert_allclose(resize(np.array([[0.0, 3, 6]]), 2, 2), [[1, 5], [1, 5]], atol=1e-6)
    np.testing.assert_allclose(decibels(np.array([100, 1, 0.0]), depth=30), [20, 0, -10])


def test_the_density_is_welchs():
    signal = noise(1, band=(1000, 3000)) + 0.05 * noise(1, seed=1)
    clip = Clip(signal, rate=RATE).samples()
    expected = welch(clip[: len(clip) // 1600 * 1600].reshape(-1, 1600), RATE, nperseg=256)[1]
    description = describe("psd", signal)
    np.testing.assert_allclose(description.frames, 10 * np.log10(expected), atol=0.01)
    np.testing.assert_allclose(description.blocks["density"], 10 * np.log10(expected.mean(axis=0)), atol=0.01)


def test_the_filter_bank_recovers_an_envelope_in_the_right_band():
    envelope = 0.6 + 0.4 * np.cos(2 * np.pi * 3 * clock(1))
    carrier = np.cos(2 * np.pi * centre_frequencies(bands=21, low=80, high=7000)[15] * clock(1))
    frames = describe("filterbank", envelope * carrier).frames
    assert frames.mean(axis=0).argmax() == 15
    np.testing.assert_allclose(10 ** (frames[2:-2, 15] / 20), envelope[::100][2 : len(frames) - 2], atol=0.02)


def test_the_pitch_and_the_pace_of_plucked_notes():
    notes = np.exp(-12 * (clock(2) % 0.5)) * (tone(220) + 0.5 * tone(440))
    blocks = describe("emfcc-epncc", notes).blocks
    assert 2 ** blocks["pitch"][1] == pytest.approx(220, rel=0.02)
    assert np.expm1(blocks["peaks"][4]) == pytest.approx(2, abs=0.51)


def test_a_pause_does_not_change_the_cepstra():
    note = tone(330, 1) + 0.5 * tone(990, 1)
    paused = np.concatenate([note, np.zeros(2 * RATE), note]) + 0.003 * noise(4)
    alone, apart, hiss = (
        describe("emfcc-epncc", signal).blocks["emfcc"][1:13] for signal in (note + 0.003 * noise(1), paused, noise(1))
    )
    assert np.linalg.norm(apart - alone) < 0.1 * np.linalg.norm(hiss - alone)


def test_a_tone_and_clicks_excite_filters_at_right_angles():
    clicks = (np.arange(RATE) % 512 == 0).astype(float)
    for signal, orientation in ((tone(2000, 1), 0), (clicks, 3)):
        blocks = describe("reassigned", signal, layout="single").blocks
        assert np.argmax([block.sum() for block in blocks.values()]) % 6 == orientation


@pytest.mark.parametrize(("hertz", "patch"), [(1000, "low"), (3000, "middle"), (6000, "high")])
def test_a_tone_shows_in_its_own_row_and_patch(hertz, patch):
    signal = tone(hertz, 0.5) * np.hanning(RATE // 2)
    assert describe("reassigned", signal).blocks["bank"].reshape(8, 64).sum(axis=0).argmax() == hertz // 125
    blocks = describe("reassigned", signal, layout="patches").blocks
    assert max(blocks, key=lambda name: blocks[name].max()) == patch


def test_an_unknown_layout_is_named():
    with pytest.raises(PresetError, match="single, bank, patches, not 'patch'"):
        describe("reassigned", tone(440), layout="patch")


def test_a_syllable_is_drawn_alike_at_any_length_and_unlike_its_reverse():
    sweeps = [chirp(clock(seconds), 500, seconds, 4500) for seconds in (0.15, 0.4)]
    signal = np.concatenate([np.pad(sweep, RATE // 4) for sweep in (*sweeps, sweeps[0][::-1])]).astype(np.float32)
    pictures = syllables.syllable_pictures(signal, threshold=syllables.FINE)
    np.testing.assert_allclose(pictures[1, 10:90].argmax(axis=1), np.arange(10, 90), atol=4)
    for short, long, reverse in (syllables.gradients(pictures), syllables.patterns(pictures)):
        assert np.linalg.norm(short - long) < 0.7 * np.linalg.norm(short - reverse)
