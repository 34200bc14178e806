"""Valero and Alías's gammatone wavelet features (thesis, section 2.2.2)."""

import numpy as np

from retrieval.clip import Clip
from retrieval.dsp.filtering import apply_bank
from retrieval.dsp.framing import sounding, subframes
from retrieval.dsp.gammatone import gammatone_responses
from retrieval.features.base import Description, Feature
from retrieval.features.thesis.averaging import averaged

BANDS, TAPS = 16, 1000
LENGTH, HOP = 1000, 500


class GammatoneWavelet(Feature):
    """The summed squares of the coefficients of 16 wavelets in 62.5 ms, in dB, with 80 dB of range."""

    def describe(self, clip: Clip) -> Description:
        coefficients = apply_bank(clip.samples(), gammatone_responses(bands=BANDS, taps=TAPS))
        pieces = subframes(coefficients, length=LENGTH, hop=HOP)
        energy = np.vecdot(pieces, pieces).T
        decibels = 10 * np.log10(np.maximum(energy, energy.max() * 1e-8 + 1e-20))
        return averaged(decibels, sounding(subframes(clip.samples(), length=LENGTH, hop=HOP)), hop=HOP)
