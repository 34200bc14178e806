"""RASTA-PLP (Hermansky, Morgan, Bayya and Kohn, 1991): an all-pole model of band-pass filtered critical bands."""

from functools import cache

import numpy as np
import scipy.fft
from scipy.signal import lfilter

from retrieval.spectra import RATE
from retrieval.types import Array

BANDS = 21
NUMERATOR, DENOMINATOR = (0.2, 0.1, 0, -0.1, -0.2), (1, -0.98)
"""The report's filter for 100 frames a second. It has a zero at 0 Hz, so a fixed colouring of the sound vanishes."""


def rasta_plp(power: Array, *, order: int = 12) -> Array:
    """Return ``(frames, order + 1)`` cepstra of a power spectrogram at 16 kHz and 100 frames a second."""
    filters, loudness = _critical_bands(power.shape[1])
    bands = (power @ filters).astype(float)
    auditory = (np.exp(rasta_filter(np.log(bands + bands.max() * 1e-10 + 1e-30))) * loudness) ** 0.33
    auditory[:, 0], auditory[:, -1] = auditory[:, 1], auditory[:, -2]  # These two reach outside the spectrum.
    predictor, error = levinson(scipy.fft.irfft(auditory)[:, : order + 1])
    cepstra = np.log(error)[:, None] * np.eye(1, order + 1)
    for n in range(1, order + 1):
        cepstra[:, n] = -predictor[:, n] - (cepstra[:, 1:n] * predictor[:, n - 1 : 0 : -1]) @ np.arange(1, n) / n
    return cepstra.astype(np.float32)


def rasta_filter(trajectories: Array) -> Array:
    """Band-pass ``(frames, bands)`` in time, as if the sound had been at its mean until it began."""
    filtered: Array = lfilter(NUMERATOR, DENOMINATOR, trajectories - trajectories.mean(axis=0), axis=0)
    return filtered


def levinson(correlation: Array) -> tuple[Array, Array]:
    """Return the prediction polynomial, led by 1, and the error of each row of autocorrelations, all rows at once."""
    predictor = np.zeros_like(correlation)
    predictor[:, 0] = 1
    error = correlation[:, 0].copy()
    for n in range(1, correlation.shape[1]):
        reflection = -np.vecdot(predictor[:, :n], correlation[:, n:0:-1]) / error
        predictor[:, : n + 1] += reflection[:, None] * predictor[:, n::-1]
        error *= 1 - reflection**2
    return predictor, error


@cache
def _critical_bands(bins: int) -> tuple[Array, Array]:
    """Return ``(bins, bands)`` trapezia about one Bark apart, and the equal-loudness weight of each."""
    barks = 6 * np.arcsinh(np.linspace(0, RATE / 2, bins) / 600)
    centres = np.linspace(0, barks[-1], BANDS)
    offset = barks[:, None] - centres
    filters = 10 ** np.minimum(0, np.minimum(offset + 0.5, -2.5 * (offset - 0.5)))
    squared = (600 * np.sinh(centres / 6)) ** 2
    loudness = (squared / (squared + 1.6e5)) ** 2 * (squared + 1.44e6) / (squared + 9.61e6)
    return filters.astype(np.float32), loudness
