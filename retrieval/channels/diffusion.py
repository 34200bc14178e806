"""Diffused similarity: two windows are alike when the same parts of the neighbour graph are near to both."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from retrieval.channels.base import Channel, Library, Query
from retrieval.types import Array

_UNIT = 1 << 15
"""Weights are kept as multiples of 1 over this. None is above 1."""


@dataclass(frozen=True)
class Diffusion(Channel):
    scalable: ClassVar[bool] = True

    anchors: Array
    weights: Array

    @classmethod
    def fit(cls, library: Library) -> Self:
        return cls(library.links.anchors, np.rint(library.links.weights * _UNIT).astype(np.uint16))

    def scores(self, query: Query, rows: Array) -> Array:
        reached = query.placement.diffused[0].take(self.anchors.take(rows, axis=0))
        scores: Array = (np.einsum("wl,wl->w", reached, self.weights.take(rows, axis=0).astype("f")) / _UNIT).clip(0, 1)
        return scores
