"""How well a text describes each window, by the cosine of their CLAP embeddings. It has no say in other searches."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from retrieval.channels.base import Channel, Library, Query
from retrieval.types import Array

EVEN_COSINE, SPREAD = 0.3, 0.1
"""CLAP's cosines lie near 0 for an unrelated text and near 0.5 for a fitting one. A logistic curve spreads them out."""


@dataclass(frozen=True)
class DescriptionMatch(Channel):
    embeddings: Array
    categories: Array
    """A description has no category of its own, and takes that of the windows that it fits."""

    @classmethod
    def fit(cls, library: Library) -> Self:
        return cls(library.table.embeddings.astype(np.float32), library.table.categories)

    def scores(self, query: Query, rows: Array | slice) -> Array:
        return (np.zeros_like(query.cosine) if query.text is None else query.text.fit)[rows]

    def relevance(self, query: Query) -> float:
        return float(query.text is not None)

    def compare(self, embedding: Array) -> Array:
        """Return how well the text of that embedding fits each window, from 0 to 1."""
        fit: Array = 1 / (1 + np.exp((EVEN_COSINE - self.embeddings @ embedding.astype(np.float32)) / SPREAD))
        return fit
