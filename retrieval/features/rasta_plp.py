"""RASTA-PLP cepstra, which describe how a spectrum changes and ignore what stays the same."""

import numpy as np

from retrieval.clip import Clip
from retrieval.dsp.rasta import rasta_plp
from retrieval.features.base import Description, Feature


class RastaPlp(Feature):
    """Frames are 13 cepstra of 25 ms, 100 a second. The block is their mean and deviation."""

    def describe(self, clip: Clip) -> Description:
        cepstra = rasta_plp(clip.power(length=400, hop=160))
        return Description({"statistics": np.concatenate([cepstra.mean(axis=0), cepstra.std(axis=0)])}, cepstra, 100)
