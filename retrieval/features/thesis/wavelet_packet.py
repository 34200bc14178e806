"""The nodes of a binary wavelet packet tree, from which Umapathy and others choose (thesis, section 2.2.2)."""

import numpy as np
import pywt

from retrieval.clip import Clip
from retrieval.dsp.framing import subframes
from retrieval.features.base import Description, Feature

WAVELET = "db4"
DEPTH = 6
LENGTH, HOP = 1600, 320


class WaveletPacket(Feature):
    """Two logarithms for each of 126 nodes, level by level and, within a level, in the tree's natural order.

    ``energy`` is the node's share of the clip's energy. ``variability`` is the variance, across groups of 100 ms, of
    the variance of its coefficients, for a clip of unit power.
    """

    def describe(self, clip: Clip) -> Description:
        samples = np.pad(clip.samples(), (0, -len(clip.samples()) % 2**DEPTH))
        nodes = samples[None] / np.sqrt(np.mean(samples**2))
        energy, variability = [], []
        for level in range(1, DEPTH + 1):
            nodes = np.stack(pywt.dwt(nodes, WAVELET, mode="periodization"), axis=1).reshape(2**level, -1)
            groups = subframes(nodes, length=LENGTH >> level, hop=HOP >> level)
            energy.append(np.vecdot(nodes, nodes) / len(samples))
            variability.append(groups.var(axis=2).var(axis=1))
        return Description(
            {
                "energy": np.log(np.concatenate(energy) + 1e-8),
                "variability": np.log(np.concatenate(variability) + 1e-16),
            }
        )
