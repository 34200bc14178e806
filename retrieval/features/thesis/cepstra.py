"""Cepstral features: the real cepstrum, MFCC with their changes, and spectral dynamic features."""

from pathlib import Path

import numpy as np
import scipy.fft

from retrieval.clip import Clip
from retrieval.features.base import Description, Feature
from retrieval.features.mfcc import mfcc
from retrieval.features.thesis.averaging import HOP, LENGTH, averaged, short_subframes
from retrieval.spectra import RATE, hann
from retrieval.types import Array

QUEFRENCIES = 20
COEFFICIENTS = 13
MODULATION_BANDS, MODULATION_COEFFICIENTS = 12, 6
SLOWEST = 0.5
"""Modulation bands are evenly spaced in ``log(1 + f / SLOWEST)``, with ``f`` in hertz."""


class Cepstrum(Feature):
    """The first 20 values of the inverse transform of the log magnitude spectrum, which has 80 dB of range."""

    def describe(self, clip: Clip) -> Description:
        power, heard = _spectra(clip)
        logarithms = 0.5 * np.log(np.maximum(power, power.max() * 1e-8 + 1e-20))
        return averaged(scipy.fft.irfft(logarithms)[:, :QUEFRENCIES].copy(), heard)


class ThesisMfcc(Feature):
    """13 coefficients and, unless ``changes`` is false, their first and second derivatives: 39 values."""

    def __init__(self, cache: Path, *, changes: bool = True) -> None:
        super().__init__(cache)
        self._changes = changes

    def describe(self, clip: Clip) -> Description:
        power, heard = _spectra(clip)
        cepstra = mfcc(power)[:, :COEFFICIENTS]
        if self._changes:
            first = slopes(cepstra)
            cepstra = np.hstack([cepstra, first, slopes(first)])
        return averaged(cepstra, heard)


class SpectralDynamics(Feature):
    """Karbasi and others' SDF: the cepstrum of each of 13 MFCC, taken as a series in time. 13 times 6 values."""

    def describe(self, clip: Clip) -> Description:
        bands = modulation_spectrum(mfcc(_spectra(clip)[0])[:, :COEFFICIENTS], frame_rate=RATE / HOP)
        cepstra = scipy.fft.dct(np.log(bands + 1e-6), norm="ortho")
        return Description({"dynamics": cepstra[:, :MODULATION_COEFFICIENTS].ravel()})


def slopes(frames: Array) -> Array:
    """Return the least-squares slope, per frame, over five frames. The first and last are repeated at the ends."""
    padded = np.pad(frames, [(2, 2), (0, 0)], mode="edge")
    change: Array = (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10
    return change


def modulation_spectrum(series: Array, *, frame_rate: float) -> Array:
    """Return the power of each column of ``series`` in logarithmically spaced triangular bands, ``(columns, 12)``."""
    size = max(512, len(series))
    power = np.abs(scipy.fft.rfft(series, size, axis=0)) ** 2 / (size * len(series))
    warped = np.log1p(np.fft.rfftfreq(size, 1 / frame_rate) / SLOWEST)
    place = warped / warped[-1] * (MODULATION_BANDS - 1)
    bands: Array = power.T @ (1 - np.abs(place[:, None] - np.arange(MODULATION_BANDS))).clip(0)
    return bands.astype(np.float32)


def _spectra(clip: Clip) -> tuple[Array, Array]:
    pieces, heard = short_subframes(clip)
    return np.abs(scipy.fft.rfft(pieces * hann(LENGTH))) ** 2, heard
