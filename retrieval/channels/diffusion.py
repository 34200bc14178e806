"""Diffused similarity: two windows are alike when the same parts of the neighbour graph are near to both."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from retrieval.channels.base import Channel, Library, Query
from retrieval.types import Array


@dataclass(frozen=True)
class Diffusion(Channel):
    anchors: Array
    weights: Array

    @classmethod
    def fit(cls, library: Library) -> Self:
        return cls(library.links.anchors, library.links.weights)

    def scores(self, query: Query, rows: Array | slice) -> Array:
        scores: Array = np.vecdot(query.placement.diffused[0][self.anchors[rows]], self.weights[rows]).clip(0, 1)
        return scores
