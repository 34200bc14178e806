"""One window's audio, as every feature sees it."""

import numpy as np
import soxr

from retrieval.spectra import RATE, power_spectrogram
from retrieval.types import Array, Hertz, Seconds

SILENT_END = 1e-3
"""The ends of a window are trimmed while they stay 60 dB below its peak."""

SHORTEST: Seconds = 0.3
"""Shorter clips are padded with silence to this length."""

FINE_LENGTH, FINE_HOP = 1024, 256
"""The 64 ms spectrum that categories, fingerprints, levels and texture share."""


class Clip:
    """Mono audio with silent ends trimmed and its peak scaled to 1. Resampled copies and spectra are made once."""

    def __init__(self, samples: Array, *, rate: Hertz, offset: Seconds = 0) -> None:
        magnitude = np.abs(samples)
        self.peak = float(magnitude.max())
        audible = magnitude > self.peak * SILENT_END
        first, last = int(audible.argmax()), len(samples) - int(audible[::-1].argmax())
        self.start: Seconds = offset + first / rate
        self.end: Seconds = offset + last / rate
        self._rate = rate
        scaled = samples[first:last] / np.float32(self.peak)
        padding = round(SHORTEST * rate) - len(scaled)
        self._samples = {rate: np.pad(scaled, (0, padding)) if padding > 0 else scaled}
        self._spectra: dict[tuple[int, int], Array] = {}

    def samples(self, rate: Hertz = RATE) -> Array:
        if rate not in self._samples:
            self._samples[rate] = soxr.resample(self._samples[self._rate], self._rate, rate)
        return self._samples[rate]

    def power(self, *, length: int = FINE_LENGTH, hop: int = FINE_HOP) -> Array:
        """Return the power spectrogram at 16 kHz, ``(frames, length // 2 + 1)``. Callers must not change it."""
        if (length, hop) not in self._spectra:
            self._spectra[length, hop] = power_spectrogram(self.samples(), length=length, hop=hop)
        return self._spectra[length, hop]
