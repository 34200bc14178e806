import numpy as np
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

from retrieval.dsp.rasta import levinson, rasta_filter, rasta_plp
from retrieval.spectra import power_spectrogram
from tests.retrieval.signals import clock, noise, tone


def cepstra(signal):
    return rasta_plp(power_spectrogram(signal.astype(np.float32), length=400, hop=160))


def test_levinson_solves_the_normal_equations():
    hiss = noise(0.1, band=(500, 7000)).astype(float)
    correlation = np.correlate(hiss, hiss, "full")[len(hiss) - 1 :][:7]
    (predictor,), (error,) = levinson(correlation[None])
    np.testing.assert_allclose(predictor[1:], -solve_toeplitz(correlation[:-1], correlation[1:]), rtol=1e-6)
    np.testing.assert_allclose(error, predictor @ correlation)


def test_the_filter_keeps_the_pace_of_syllables_and_drops_slower_and_faster_change():
    waves = np.sin(2 * np.pi * np.arange(10_000)[:, None] / 100 * [0.02, 4, 45])
    slow, syllabic, fast = rasta_filter(waves).std(axis=0) / waves.std(axis=0)
    assert syllabic > 0.9 and slow < 0.1 and fast < 0.1


def test_a_fixed_colouring_and_gain_change_nothing():
    signal = noise() * (1.2 + np.sin(2 * np.pi * 4 * clock(2))) + tone(900) * (clock(2) % 0.5 < 0.2)
    plain, coloured = cepstra(signal), cepstra(0.1 * lfilter([1, -0.7], 1, signal))
    assert np.abs(coloured - plain).mean() < 0.1 * plain.std(axis=0).mean()


def test_the_model_peaks_in_the_band_where_a_note_begins():
    signal = 0.01 * noise() + tone(2000) * (clock(2) > 1)
    envelope = np.fft.rfft(cepstra(signal)[105], 400).real
    barks = envelope.argmax() / 200 * 6 * np.arcsinh(8000 / 600)
    assert abs(barks - 6 * np.arcsinh(2000 / 600)) < 1
