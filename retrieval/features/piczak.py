"""The baseline features of the ESC-50 data set."""

import numpy as np

from retrieval.clip import Clip
from retrieval.features.base import Description, Feature
from retrieval.features.mfcc import mfcc
from retrieval.spectra import frames

LENGTH, HOP = 512, 186
"""A frame every 11.6 ms."""


class Piczak(Feature):
    """The means, and then the deviations, of MFCC 1 to 12 and of the zero crossings per sample."""

    def describe(self, clip: Clip) -> Description:
        crossings = np.diff(np.signbit(clip.samples()), prepend=False)
        rates = frames(crossings, length=LENGTH, hop=HOP).mean(axis=1, dtype=np.float32)
        values = np.column_stack([mfcc(clip.power(length=LENGTH, hop=HOP))[:, 1:13], rates])
        return Description({"statistics": np.concatenate([values.mean(axis=0), values.std(axis=0)])})
