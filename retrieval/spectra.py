"""Framing, spectra and mel filters, shared by every feature."""

from functools import cache

import numpy as np
import scipy  # It loads scipy.fft on first use, which spares whatever analyses no audio a slow import.

from retrieval.linalg import batches
from retrieval.types import Array, Hertz

RATE: Hertz = 16_000
"""The sample rate of every built-in feature."""

_CACHED_SAMPLES = 1 << 16
"""About so many are transformed at once, which keeps each step's input in the processor's cache."""


def frames(samples: Array, *, length: int, hop: int) -> Array:
    """Return a view ``(len(samples) // hop, length)`` of frames centred on multiples of ``hop``, edges reflected."""
    half = length // 2
    if len(samples) > half:  # The same as ``np.pad``, which takes a tenth of a spectrogram's time to get going.
        padded = np.concatenate([samples[half:0:-1], samples, samples[-2 : -half - 2 : -1]])
    else:
        padded = np.pad(samples, half, mode="reflect")
    strides = (hop * padded.itemsize, padded.itemsize)
    return np.lib.stride_tricks.as_strided(padded, (len(samples) // hop, length), strides, writeable=False)


@cache
def hann(length: int) -> Array:
    """Return the periodic Hann window."""
    return np.hanning(length + 1)[:-1].astype(np.float32)


def power_spectrogram(samples: Array, *, length: int, hop: int) -> Array:
    """Return the squared magnitude of the Hann-windowed STFT, ``(frames, length // 2 + 1)``."""
    framed = frames(samples, length=length, hop=hop)
    power = np.empty((len(framed), length // 2 + 1), np.result_type(samples, np.float32))
    for rows in batches(len(framed), 16 * max(1, _CACHED_SAMPLES // 16 // length)):
        np.abs(scipy.fft.rfft(framed[rows] * hann(length), overwrite_x=True), out=power[rows])
        np.square(power[rows], out=power[rows])
    return power


@cache
def mel_filters(*, length: int, bands: int, rate: Hertz = RATE, low: float = 0, high: float | None = None) -> Array:
    """Return triangular filters of unit area, ``(length // 2 + 1, bands)``, evenly spaced on Slaney's mel scale.

    The scale is linear up to 1 kHz, which is 15 mel, and gains 27 mel for each factor of 6.4 above it.
    """
    step = np.log(6.4) / 27
    first, last = (hz * 0.015 if hz < 1000 else 15 + np.log(hz / 1000) / step for hz in (low, high or rate / 2))
    mels = np.linspace(first, last, bands + 2)
    edges = np.where(mels < 15, mels / 0.015, 1000 * np.exp(step * (mels - 15)))
    bins = np.fft.rfftfreq(length, 1 / rate)[:, None]
    rising = (bins - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - bins) / (edges[2:] - edges[1:-1])
    filters: Array = np.minimum(rising, falling).clip(0) * 2 / (edges[2:] - edges[:-2])
    return filters.astype(np.float32)


class FilterBank:
    """Multiplies spectra by ``filters``, ``(bins, bands)``, skipping the bins that a group of bands does not reach."""

    def __init__(self, filters: Array, *, group: int) -> None:
        self._bands = filters.shape[1]
        self._groups = []
        for first in range(0, self._bands, group):
            bands = slice(first, first + group)
            reached = np.flatnonzero(filters[:, bands].any(axis=1))
            bins = slice(reached[0], reached[-1] + 1)
            self._groups.append((bins, bands, filters[bins, bands].copy()))

    def __call__(self, spectra: Array) -> Array:
        """From ``(frames, bins)`` to ``(frames, bands)``."""
        filtered = np.empty((len(spectra), self._bands), np.float32)
        for bins, bands, filters in self._groups:
            np.matmul(spectra[:, bins], filters, out=filtered[:, bands])
        return filtered


@cache
def mel_bank(*, length: int, bands: int, low: float = 0) -> FilterBank:
    return FilterBank(mel_filters(length=length, bands=bands, low=low), group=16)
