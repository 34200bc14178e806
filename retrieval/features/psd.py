"""Power spectral density by Welch's method, as in the paper on situational awareness."""

import numpy as np
import scipy.fft

from retrieval.clip import Clip
from retrieval.dsp.framing import subframes
from retrieval.dsp.pictures import decibels
from retrieval.features.base import Description, Feature
from retrieval.spectra import RATE, hann

LENGTH = 256
FRAME_RATE = 10


class Psd(Feature):
    """The one-sided density at 129 frequencies, in dB per hertz: of the clip, and of each tenth of a second.

    Sections of 256 samples overlap by half, and lose their mean before the Hann window.
    """

    def describe(self, clip: Clip) -> Description:
        tenths = subframes(clip.samples(), length=RATE // FRAME_RATE, hop=RATE // FRAME_RATE)
        sections = subframes(tenths, length=LENGTH, hop=LENGTH // 2)
        window = hann(LENGTH)
        spectra = scipy.fft.rfft((sections - sections.mean(axis=-1, keepdims=True)) * window)
        density = (np.abs(spectra) ** 2).mean(axis=1) / (RATE * (window @ window))
        density[:, 1:-1] *= 2
        return Description({"density": decibels(density.mean(axis=0))}, decibels(density), FRAME_RATE)
