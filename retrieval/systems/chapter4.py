"""Para-Boost, its variants and its baselines, over the experts M1 to M9 of chapter 3."""

from dataclasses import replace
from functools import partial

from retrieval.preset import Part
from retrieval.systems import chapter3, fusers
from retrieval.systems.panel import Fused, Grouped, Panel

EXPERTS = Panel(
    (
        chapter3.MFCC,
        chapter3.SDF,
        chapter3.NB_ACF,
        chapter3.GAMMATONE_WAVELET,
        chapter3.WAVELET_PACKET,
        chapter3.MP_GABOR,
        chapter3.MODIFIED_MP_GABOR,
        chapter3.SPECTROGRAM,
        chapter3.LOG_GABOR,
    )
)
BOOSTED = Panel(tuple(replace(expert, expert=Part("adaboost")) for expert in EXPERTS.experts))

PB1 = Fused(EXPERTS, fusers.para_boost)
PB2 = Fused(EXPERTS, partial(fusers.para_boost, code=fusers.one_of_m))
PB3 = Fused(EXPERTS, partial(fusers.para_boost, code=fusers.soft_one_of_m))
PB4 = Fused(EXPERTS, fusers.pairwise)
HPB = Fused(BOOSTED, fusers.para_boost)
GPB = Grouped(PB1)
FORWARD_SEARCH = Fused(EXPERTS, fusers.searched)
DCS_LA = Fused(EXPERTS, fusers.local_accuracy)
BKS = Fused(EXPERTS, fusers.knowledge_space)
