"""Framing, spectra and mel filters, shared by every feature."""

from functools import cache

import numpy as np
import scipy.fft

from retrieval.types import Array, Hertz

RATE: Hertz = 16_000
"""The sample rate of every built-in feature."""


def frames(samples: Array, *, length: int, hop: int) -> Array:
    """Return a view ``(len(samples) // hop, length)`` of frames centred on multiples of ``hop``, edges reflected."""
    padded = np.pad(samples, length // 2, mode="reflect")
    return np.lib.stride_tricks.sliding_window_view(padded, length)[::hop][: len(samples) // hop]


@cache
def hann(length: int) -> Array:
    """Return the periodic Hann window."""
    return np.hanning(length + 1)[:-1].astype(np.float32)


def power_spectrogram(samples: Array, *, length: int, hop: int) -> Array:
    """Return the squared magnitude of the Hann-windowed STFT, ``(frames, length // 2 + 1)``."""
    magnitude: Array = np.abs(scipy.fft.rfft(frames(samples, length=length, hop=hop) * hann(length), overwrite_x=True))
    magnitude *= magnitude
    return magnitude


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
