"""Sound texture: statistics of band envelopes (after McDermott and Simoncelli, 2011) and of spectral fine structure."""

from functools import cache

import numpy as np
import scipy

from retrieval.clip import Clip
from retrieval.features.base import Description, Feature, frame_weights, moments
from retrieval.spectra import mel_bank
from retrieval.types import Array

BANDS = 32
ENVELOPE_RATE = 200
MODULATION_LENGTH = 1280
"""Holds the longest window, 6 s of envelope."""

FINE_EDGES = np.array([0, 12, 24, 48, 96, 160, 256, 384])
FINE_WIDTHS = np.diff(FINE_EDGES, append=512).astype(np.float32)
QUEFRENCY_EDGES = np.array([8, 12, 18, 27, 40, 60, 90, 135, 200, 300])
RHYTHM_EDGES = np.array([2, 6, 12, 25, 50, 100, 200])
SMOOTH = 24
"""The cepstral coefficients that make up a spectrum's outline. The rest of it is ripple."""


class Texture(Feature):
    """One block of about 390 statistics, all but the spectral shape blind to level and colouration."""

    weight = 1.5

    def describe(self, clip: Clip) -> Description:
        bands = mel_bank(length=256, bands=BANDS, low=20)(clip.power(length=256, hop=80)).T.copy()
        parts = [*envelope_statistics(bands), *energy_profile(bands.sum(axis=0)), *fine_structure(clip.power())]
        return Description({"statistics": np.concatenate([np.ravel(part) for part in parts])})


def envelope_statistics(bands: Array) -> list[Array]:
    """Describe ``bands``, the power of 32 mel bands at 200 Hz, ``(bands, time)``, compressed by the power 0.15."""
    envelopes = np.exp(0.15 * np.log(bands + 1e-9))
    weights = frame_weights(bands.sum(axis=0), power=0.1)
    mean = envelopes @ weights
    scores = envelopes - mean[:, None]
    deviation = np.sqrt((scores * scores) @ weights) + 1e-4
    scores /= deviation[:, None]
    squares = scores * scores
    weighted = scores * np.sqrt(weights)
    modulation = np.abs(scipy.fft.rfft(weighted, MODULATION_LENGTH)) ** 2
    return [
        np.log(mean) - np.log(mean).mean(),
        np.log(deviation / mean),
        _pool(np.arcsinh((squares * scores) @ weights)),
        _pool(np.log((squares * squares) @ weights + 0.1)),
        _neighbour_correlations(weighted @ weighted.T, (1, 2, 4, 8, 16)),
        modulation_spectrum(modulation),
        rhythm(modulation),
        *(part for lag in (1, 4, 16) for part in onsets(scores, lag=lag)),
    ]


def modulation_spectrum(modulation: Array) -> Array:
    """Return log modulation power, ``(8 band groups, 10 rates from 0.5 Hz to 84 Hz)``."""
    spectrum: Array = np.log(_pool(modulation @ _modulation_filters()) + 1e-2)
    return spectrum


def rhythm(modulation: Array) -> Array:
    """Return how far the envelopes' autocorrelation rises again, ``(4 band groups, 7 ranges of lag up to 2 s)``."""
    correlation = scipy.fft.irfft(_pool(modulation, size=8))[:, :400]
    correlation /= correlation[:, :1] + 1e-9
    rise = correlation - np.minimum.accumulate(correlation, axis=1)
    return np.sqrt(np.maximum.reduceat(rise, RHYTHM_EDGES, axis=1))


def onsets(scores: Array, *, lag: int) -> list[Array]:
    """Describe the envelopes' changes over ``lag`` frames: skew (attack against decay), kurtosis and synchrony."""
    change = scores[:, lag:] - scores[:, :-lag]
    count = change.shape[1]
    covariance = change @ change.T / count
    variance = np.diagonal(covariance) + 1e-6
    squares = change * change
    return [
        _pool(np.arcsinh(np.vecdot(squares, change) / count / variance**1.5)),
        _pool(np.log(np.vecdot(squares, squares) / count / variance**2 + 0.1)),
        _neighbour_correlations(covariance / np.sqrt(np.outer(variance, variance)), (1, 3, 8)),
    ]


def energy_profile(energy: Array) -> list[Array]:
    """Describe how energy is spread over time: the length of each quarter of it, its perplexity and its quantiles."""
    share = energy / (energy.sum() + 1e-20)
    quarters = np.diff(np.searchsorted(share.cumsum(), [0.02, 0.25, 0.5, 0.75, 0.98]))
    ordered = np.sort(share)
    return [
        np.log(quarters + 1),
        np.array([-share @ np.log(share + 1e-12), np.log(len(share))]),
        np.log(ordered[np.arange(1, 10, 2) * len(share) // 10] / (ordered[-1] + 1e-20) + 1e-6),
    ]


def fine_structure(power: Array) -> list[Array]:
    """Describe a 64 ms spectrogram ``(time, 513)``: flatness, cepstral peaks, and how long its ripple persists."""
    power = power[:, :512] + (power.max() * 1e-8 + 1e-20)
    means = _fine_bands(power)
    weights = frame_weights(means @ FINE_WIDTHS, power=0.3)
    logarithm = np.log(power, out=power)
    flatness, flatness_deviation = moments(_fine_bands(logarithm) - np.log(means), weights)
    cepstrum = scipy.fft.dct(logarithm, norm="ortho")
    ripple = np.subtract(logarithm, cepstrum[:, :SMOOTH] @ _smooth_shapes(), out=logarithm)
    ripple *= np.sqrt(weights)[:, None]
    peaks = np.log(np.maximum.reduceat(np.abs(cepstrum, out=cepstrum), QUEFRENCY_EDGES, axis=1) + 1e-2)
    depth = _fine_bands(np.einsum("tf,tf->f", ripple, ripple)) + 1e-6
    return [
        np.log(np.abs(flatness) + 0.05),
        np.log(flatness_deviation**2 + 1e-3) / 2,
        *moments(peaks, weights),
        np.log(depth),
        *(_fine_bands(np.einsum("tf,tf->f", ripple[lag:], ripple[:-lag])) / depth for lag in (1, 2, 4, 8, 24)),
    ]


def _pool(values: Array, *, size: int = 4) -> Array:
    """Average each ``size`` neighbouring bands, which lie along the first axis."""
    pooled: Array = values.reshape(-1, size, *values.shape[1:]).sum(axis=1) / size
    return pooled


def _fine_bands(values: Array) -> Array:
    means: Array = np.add.reduceat(values, FINE_EDGES, axis=-1) / FINE_WIDTHS
    return means


def _neighbour_correlations(correlation: Array, distances: tuple[int, ...]) -> Array:
    """Return the mean correlation of bands that lie each distance apart, in four parts of the spectrum."""
    means: Array = _diagonal_means(distances) @ correlation.ravel()
    return means


@cache
def _diagonal_means(distances: tuple[int, ...]) -> Array:
    means = np.zeros((len(distances), 4, BANDS, BANDS), np.float32)
    for row, distance in enumerate(distances):
        for part, lower in enumerate(np.array_split(np.arange(BANDS - distance), 4)):
            means[row, part, lower, lower + distance] = 1 / len(lower)
    return means.reshape(-1, BANDS * BANDS)


@cache
def _smooth_shapes() -> Array:
    shapes: Array = scipy.fft.idct(np.eye(SMOOTH, 512, dtype=np.float32), norm="ortho")
    return shapes


@cache
def _modulation_filters() -> Array:
    octaves = np.log2(np.fft.rfftfreq(MODULATION_LENGTH, 1 / ENVELOPE_RATE)[:, None] + 1e-3)
    filters: Array = np.exp(-0.5 * ((octaves - np.linspace(-1, 6.4, 10)) / 0.45) ** 2)
    return np.where(filters > 1e-6, filters, 0).astype(np.float32)
