"""The envelopes of 21 gammatone bands, as in the paper on situational awareness."""

import numpy as np
import scipy.fft
from scipy.signal import hilbert

from retrieval.clip import Clip
from retrieval.dsp.filtering import apply_bank
from retrieval.dsp.framing import subframes
from retrieval.dsp.gammatone import gammatone_responses
from retrieval.dsp.pictures import decibels
from retrieval.features.base import Description, Feature
from retrieval.spectra import RATE

BANDS, LOW = 21, 80
SUBSAMPLING = 100


class Filterbank(Feature):
    """Frames are the bands' Hilbert envelopes in dB, 160 a second. The block is their mean and deviation."""

    def describe(self, clip: Clip) -> Description:
        bands = apply_bank(clip.samples(), gammatone_responses(bands=BANDS, taps=1024, low=LOW))
        count = bands.shape[1]
        envelopes = np.abs(hilbert(bands, scipy.fft.next_fast_len(count))[:, :count])
        levels = decibels(subframes(envelopes, length=SUBSAMPLING, hop=SUBSAMPLING).mean(axis=-1).T ** 2)
        statistics = np.concatenate([levels.mean(axis=0), levels.std(axis=0)])
        return Description({"statistics": statistics}, levels, RATE // SUBSAMPLING)
