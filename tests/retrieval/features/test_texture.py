import numpy as np
import pytest
from scipy.stats import kurtosis, skew

from retrieval.clip import Clip
from retrieval.features import texture
from tests.retrieval.signals import RATE, clock, example, noise

TIME = np.arange(1000) / texture.ENVELOPE_RATE


def modulation(envelope):
    scores = np.tile((envelope - envelope.mean()) / envelope.std() / np.sqrt(len(envelope)), (texture.BANDS, 1))
    return np.abs(np.fft.rfft(scores, texture.MODULATION_LENGTH)) ** 2


@pytest.mark.parametrize("band", [2, 5, 8])
def test_the_modulation_spectrum_peaks_at_the_rate_of_a_tremolo(band):
    rate = 2 ** np.linspace(-1, 6.4, 10)[band]
    assert set(texture.modulation_spectrum(modulation(np.sin(2 * np.pi * rate * TIME))).argmax(axis=1)) == {band}


def test_rhythm_appears_at_the_period_of_a_pulse_train():
    by_lag = texture.rhythm(modulation((np.arange(1000) % 70 == 0) * 1.0))[0]
    assert by_lag[:4].max() < 0.2
    assert by_lag[4] > 0.9  # Lags of 50 to 100 frames.


def test_onset_statistics_are_the_skew_and_kurtosis_of_the_changes():
    sawtooth = np.exp(-10 * (TIME % 0.5))[:901]
    change = np.diff(sawtooth)
    skews, kurtoses, synchrony = texture.onsets(np.tile(sawtooth, (texture.BANDS, 1)), lag=1)
    assert skews == pytest.approx(np.arcsinh(skew(change)), rel=0.01)
    assert kurtoses == pytest.approx(np.log(kurtosis(change, fisher=False)), rel=0.01)
    assert synchrony == pytest.approx(1, abs=0.01)


def test_white_noise_has_the_flatness_of_an_exponential_distribution():
    flatness = texture.fine_structure(Clip(noise(5), rate=RATE).power())[0]
    assert np.exp(flatness[3:]) - 0.05 == pytest.approx(np.euler_gamma, abs=0.04)


def test_ripple_persists_in_a_hum_and_not_in_noise():
    hum, hiss = (texture.fine_structure(Clip(signal, rate=RATE).power())[-2] for signal in (example("hum", 0), noise()))
    assert hum[1:3].min() > 0.6
    assert np.abs(hiss[1:]).max() < 0.15


def test_the_energy_profile_of_a_steady_sound_is_even():
    quarters, (entropy, length), _ = texture.energy_profile(np.ones_like(clock(1))[:1000])
    assert np.exp(quarters) == pytest.approx([230, 250, 250, 230], abs=2.1)
    assert entropy == pytest.approx(length)
