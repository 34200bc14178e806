"""Valero and Alías's narrow-band autocorrelation features (thesis, section 2.2.1).

A band's autocorrelation is the transform of its part of the power spectrum, so no band is ever filtered in time, and
the function can be read between samples.
"""

from pathlib import Path

import numpy as np
import scipy.fft

from retrieval.clip import Clip
from retrieval.dsp.framing import sounding, subframes
from retrieval.features.base import Description, Feature
from retrieval.features.thesis.averaging import averaged
from retrieval.spectra import RATE, mel_filters
from retrieval.types import Array

BANDS = 48
LENGTH, HOP = 8000, 1600
SIZE = 10240
"""Enough padding that lags of up to a quarter of the sub-frame, the longest that mean anything, do not wrap round."""

LONGEST_LAG = LENGTH / 4 / RATE
TAPER = 400
"""Samples faded at each end of a sub-frame. A hard edge would splash a loud band into the quiet ones."""

LAGS = 96
DECAYED = 0.1
"""10 dB below the value at no lag."""


class NbAcf(Feature):
    """For each of 48 mel bands, four values of the autocorrelation of 500 ms, every 100 ms.

    They are the energy in dB, the logarithm of the first peak's delay, that peak's height as a share of the energy,
    and the logarithm of the time that the envelope takes to fall by 10 dB. Times are in seconds.
    """

    def __init__(self, cache: Path) -> None:
        super().__init__(cache)
        self._bands = [_Band(gains) for gains in mel_filters(length=SIZE, bands=BANDS, low=20).T]
        from_end = np.minimum(np.arange(LENGTH), np.arange(LENGTH)[::-1])
        self._window = (np.sin(np.pi / 2 * ((from_end + 1) / TAPER).clip(max=1)) ** 2).astype(np.float32)

    def describe(self, clip: Clip) -> Description:
        pieces = subframes(clip.samples(), length=LENGTH, hop=HOP)
        power = np.abs(scipy.fft.rfft(pieces * self._window, SIZE)) ** 2
        power += power.max() * 1e-10 + 1e-12
        frames = np.hstack([band.measure(power) for band in self._bands], dtype=np.float32)
        return averaged(frames, sounding(pieces), hop=HOP)


class _Band:
    def __init__(self, gains: Array) -> None:
        self._bins = np.flatnonzero(gains)
        self._gains = (gains[self._bins] / gains.max()) ** 2
        hertz = self._bins * RATE / SIZE
        self._lags = np.geomspace(0.9 / hertz[-1], 1.1 / hertz[0], LAGS)
        self._cosines = np.cos(2 * np.pi * hertz[:, None] * self._lags).astype(np.float32)

    def measure(self, power: Array) -> Array:
        spectrum = power[:, self._bins] * self._gains
        energy = spectrum.sum(axis=1)
        spectrum /= energy[:, None]
        correlation = spectrum @ self._cosines
        falls = (np.diff(correlation, append=-1) < 0) & (correlation > 0)
        peak = falls.argmax(axis=1)
        height = correlation[np.arange(len(peak)), peak]
        return np.column_stack([10 * np.log10(energy), np.log(self._lags[peak]), height, np.log(_duration(spectrum))])


def _duration(spectrum: Array) -> Array:
    """Return when the envelope, which does not depend on where the band lies, first falls to ``DECAYED``."""
    size = scipy.fft.next_fast_len(4 * spectrum.shape[1], real=True)
    step = SIZE / RATE / size
    envelope = np.abs(scipy.fft.rfft(spectrum, size)[:, : int(LONGEST_LAG / step) + 2])
    rows, first = np.arange(len(envelope)), (envelope < DECAYED).argmax(axis=1)
    before, after = envelope[rows, first - 1], envelope[rows, first]
    crossing = (first - (DECAYED - after) / np.maximum(before - after, 1e-9)) * step
    return np.where(first > 0, np.minimum(crossing, LONGEST_LAG), LONGEST_LAG)
