import numpy as np
import pytest

from retrieval.dsp.syllables import band_pass, find_syllables
from tests.retrieval.signals import RATE, noise, tone


def song(notes, seconds=3):
    signal = 0.002 * noise(seconds)
    for start, length, level in notes:
        signal[round(start * RATE) :][: round(length * RATE)] += level * tone(3000, length)
    return signal


@pytest.mark.parametrize(("hertz", "gain"), [(200, 0), (1000, 1), (4000, 1), (6000, 0)])
def test_the_band_passes_without_delay(hertz, gain):
    np.testing.assert_allclose(band_pass(tone(hertz))[500:-500], gain * tone(hertz)[500:-500], atol=0.01)


def test_a_low_threshold_finds_the_faint_note_too_and_neither_finds_a_click():
    signal = song([(0.5, 0.2, 1), (1.2, 0.1, 0.02), (1.8, 0.002, 1), (2.2, 0.3, 0.7)])
    found = find_syllables(signal, threshold=0.3, most=9) / RATE
    np.testing.assert_allclose(found, [[0.5, 0.7], [1.2, 1.3], [2.2, 2.5]], atol=0.02)
    for fewer in ({"threshold": 0.7, "most": 9}, {"threshold": 0.3, "most": 2}):
        np.testing.assert_allclose(find_syllables(signal, **fewer) / RATE, [[0.5, 0.7], [2.2, 2.5]], atol=0.02)


def test_a_long_note_is_divided():
    found = find_syllables(song([(1, 3, 1)], seconds=6), threshold=0.5, most=9) / RATE
    np.testing.assert_allclose(found, [[1, 2.5], [2.5, 4]], atol=0.02)


def test_a_sound_without_syllables_is_one():
    np.testing.assert_allclose(find_syllables(np.zeros(RATE), threshold=0.5, most=9) / RATE, [[0, 1]], atol=0.02)
