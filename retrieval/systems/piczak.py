"""The baseline that was published with ESC-50, as a check on the harness."""

from retrieval.preset import Part
from retrieval.systems.base import Recipe
from retrieval.systems.sources import Extract

MFCC_FOREST = Recipe((Extract("piczak"),), Part("forest", {"trees": 500, "plain": True}), steps=())
