"""Mel-frequency cepstral coefficients and their changes, pooled over time."""

import numpy as np
import scipy

from retrieval.clip import Clip
from retrieval.features.base import Description, Feature, frame_weights, moments
from retrieval.spectra import mel_filters
from retrieval.types import Array

COEFFICIENTS = 24


class Mfcc(Feature):
    """Mean and deviation of 24 coefficients, and the deviation of their change over 20 ms and 80 ms."""

    weight = 0.8

    def describe(self, clip: Clip) -> Description:
        power = clip.power(length=400, hop=160)
        cepstra = mfcc(power)
        weights = frame_weights(power.sum(axis=1))
        mean, deviation = moments(cepstra, weights)
        changes = [moments(cepstra[lag:] - cepstra[:-lag], weights[lag:])[1] for lag in (2, 8)]
        statistics = np.concatenate([mean, np.log(np.concatenate([deviation, *changes]) + 0.1)])
        lifter = np.sqrt(np.arange(COEFFICIENTS, dtype=np.float32) + 0.1) / 100
        return Description({"statistics": statistics}, frames=cepstra * lifter, frame_rate=100)


def mfcc(power: Array) -> Array:
    """Return ``(time, 24)`` coefficients of a power spectrogram: 40 mel bands, in dB, with 80 dB of range."""
    filters = mel_filters(length=2 * (power.shape[1] - 1), bands=40)
    decibels = 10 * np.log10(np.maximum(power @ filters, 1e-10))
    cepstra: Array = scipy.fft.dct(np.maximum(decibels, decibels.max() - 80), norm="ortho")
    return cepstra[:, :COEFFICIENTS]
