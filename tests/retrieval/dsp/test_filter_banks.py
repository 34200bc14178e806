import librosa
import numpy as np
import pytest
import scipy.signal

from retrieval.dsp.filtering import apply_bank, mel_responses
from retrieval.dsp.framing import sounding, subframes
from retrieval.dsp.gammatone import centre_frequencies, gammatone_filters, gammatone_responses
from retrieval.dsp.log_gabor import log_gabor_magnitudes


def test_subframes_lie_inside_the_signal_and_a_short_one_is_padded():
    assert subframes(np.arange(8), length=4, hop=3).tolist() == [[0, 1, 2, 3], [3, 4, 5, 6]]
    assert subframes(np.array([[1, 2], [3, 4]]), length=3, hop=1).tolist() == [[[1, 2, 0]], [[3, 4, 0]]]
    assert sounding(np.array([[1.0], [1e-3], [1e-5]])).tolist() == [True, True, False]


@pytest.mark.parametrize(("length", "taps", "delay"), [(5000, 256, 128), (10, 100, 0), (777, 31, 30)])
def test_a_bank_is_a_convolution(length, taps, delay):
    random = np.random.default_rng(0)
    samples, responses = random.standard_normal(length), random.standard_normal((3, taps))
    expected = [np.convolve(samples, response)[delay : delay + length] for response in responses]
    np.testing.assert_allclose(apply_bank(samples, responses, delay=delay), expected, atol=1e-9)


def test_each_mel_band_passes_its_own_centre_without_delay():
    for band, centre in enumerate(librosa.mel_frequencies(7, fmax=8000)[1:-1]):
        tone = np.sin(2 * np.pi * centre * np.arange(4000) / 16000)
        bands = apply_bank(tone, mel_responses(5), delay=128)[:, 500:-500]
        np.testing.assert_allclose(bands, np.outer(np.arange(5) == band, tone[500:-500]), atol=0.08)


def test_gammatones_agree_with_scipy_and_sum_to_nothing():
    centres = centre_frequencies(bands=16, low=50, high=7000)
    responses = gammatone_responses(bands=16, taps=1024)
    np.testing.assert_allclose(responses.sum(axis=1), 0, atol=1e-5)
    np.testing.assert_allclose(np.diff(np.log10(1 + 0.00437 * centres), 2), 0, atol=1e-9)
    for band in (4, 8, 12):
        expected = scipy.signal.gammatone(centres[band], "fir", numtaps=1024, fs=16000)[0]
        np.testing.assert_allclose(responses[band], expected, atol=0.02 * expected.max())
        gains = gammatone_filters(length=1024, bands=16)[:, band]
        np.testing.assert_allclose(gains, np.abs(np.fft.rfft(expected)) ** 2, atol=0.02)


@pytest.mark.parametrize(("scale", "orientation"), [(0, 0), (1, 3), (0, 2), (1, 5)])
def test_a_grating_excites_the_log_gabor_filter_of_its_wavelength_and_angle(scale, orientation):
    rows, columns = np.mgrid[:64, :96]
    angle = orientation * np.pi / 6
    grating = 7 + np.cos(2 * np.pi * (columns * np.cos(angle) + rows * np.sin(angle)) / (4 * 2**scale))
    magnitudes = log_gabor_magnitudes(grating)[..., 32, 48]
    assert np.unravel_index(magnitudes.argmax(), (2, 6)) == (scale, orientation)
    assert magnitudes.max() == pytest.approx(0.5, abs=0.02)
