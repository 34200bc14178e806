"""The spectrogram as a feature, as it is and through log-Gabor filters (thesis, section 2.2.2)."""

import numpy as np

from retrieval.clip import Clip
from retrieval.dsp.log_gabor import log_gabor_magnitudes
from retrieval.features.base import Description, Feature
from retrieval.spectra import RATE, power_spectrogram
from retrieval.types import Array

SAMPLES = 6 * RATE
FADE = 160
LENGTH, HOP = 256, 125
COLUMNS = 48


class Spectrogram(Feature):
    """Khunarsal and others' feature: 48 spectra of 129 bins, end to end."""

    def describe(self, clip: Clip) -> Description:
        return Description({"image": image(clip).ravel()})


class LogGabor(Feature):
    """Souli and Lachiri's feature: the same image through 2 scales by 6 orientations, whose magnitudes are averaged."""

    def describe(self, clip: Clip) -> Description:
        return Description({"image": log_gabor_magnitudes(image(clip)).mean(axis=(0, 1)).ravel()})


def image(clip: Clip) -> Array:
    """Return ``(48, 129)`` levels in dB, with 80 dB of range: 16 ms spectra of 6 s, averaged over each 125 ms."""
    power = power_spectrogram(repeated(clip.samples(), SAMPLES), length=LENGTH, hop=HOP)
    columns = power.reshape(COLUMNS, -1, power.shape[1]).mean(axis=1)
    decibels: Array = 10 * np.log10(np.maximum(columns, columns.max() * 1e-8 + 1e-20))
    return decibels


def repeated(samples: Array, count: int) -> Array:
    """Repeat a clip to fill ``count`` samples (section 3.3.2). Each copy fades into the next over 10 ms."""
    if len(samples) >= count:
        return samples[:count]
    rising = np.linspace(0, 1, FADE, dtype=np.float32)
    loop = np.concatenate([samples[:FADE] * rising + samples[-FADE:] * (1 - rising), samples[FADE:-FADE]])
    return np.concatenate([samples[:-FADE], np.resize(loop, count)])[:count]
