"""Mel and power-normalised cepstra of the segments that hold a peak or a pitch, with those peaks and that pitch."""

import numpy as np

from retrieval.clip import Clip
from retrieval.dsp.gammatone import gammatone_filters
from retrieval.dsp.peaks_and_pitch import VOICED, Peaks, eventful, likeliest_pitch, mean_filter, pick_peaks
from retrieval.dsp.pncc import pncc
from retrieval.features.base import Description, Feature
from retrieval.features.mfcc import mfcc
from retrieval.spectra import RATE, power_spectrogram
from retrieval.types import Array

LENGTH, HOP = 400, 160
COEFFICIENTS = 13
FRAMES_PER_PITCH = 2


class EmfccEpncc(Feature):
    """Blocks: the mean and deviation of each kind of cepstrum, nine values on the peaks and five on the pitch."""

    def describe(self, clip: Clip) -> Description:
        samples = mean_filter(clip.samples())
        power = power_spectrogram(samples, length=LENGTH, hop=HOP)
        mel = mfcc(power)[:, :COEFFICIENTS]
        normalised = pncc(power @ gammatone_filters(length=LENGTH, bands=40, low=200), count=COEFFICIENTS)
        peaks = pick_peaks(samples)
        hertz, clarity = likeliest_pitch(samples, hop=HOP * FRAMES_PER_PITCH)
        nearest = np.minimum(np.arange(len(mel)) // FRAMES_PER_PITCH, len(hertz) - 1)
        kept = eventful(mel, peaks=peaks.positions // HOP, voiced=clarity[nearest] > VOICED)
        blocks = {
            name: np.concatenate([cepstra[kept].mean(axis=0), cepstra[kept].std(axis=0)])
            for name, cepstra in (("emfcc", mel), ("epncc", normalised))
        }
        blocks["peaks"] = _peak_statistics(peaks, seconds=len(samples) / RATE)
        blocks["pitch"] = _pitch_statistics(hertz[nearest[kept]], clarity[nearest[kept]])
        return Description(blocks)


def _peak_statistics(peaks: Peaks, *, seconds: float) -> Array:
    """For Q, R and S: the largest, and the logarithms of the number and the sum a second of those that stand out."""
    heights = np.maximum([-peaks.q, peaks.r, -peaks.s], 0)
    high = heights * (heights >= heights.mean(axis=1, keepdims=True))
    rates = np.concatenate([(high > 0).sum(axis=1), high.sum(axis=1)]) / seconds
    return np.concatenate([heights.max(axis=1), np.log1p(rates)])


def _pitch_statistics(hertz: Array, clarity: Array) -> Array:
    """The low, middle and high pitch in octaves above 1 Hz, the share of voiced frames and their mean clarity."""
    voiced = clarity > VOICED
    octaves = np.log2(hertz[voiced] if voiced.any() else hertz)
    return np.append(np.percentile(octaves, [10, 50, 90]), [voiced.mean(), clarity.mean()])
