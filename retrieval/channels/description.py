"""How well a text describes each window, by the cosine of their CLAP embeddings. It has no say in other searches."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from retrieval.channels.base import Channel, Library, Query
from retrieval.linalg import batches
from retrieval.points import Points
from retrieval.types import Array

EVEN_COSINE, SPREAD = 0.3, 0.1
"""CLAP's cosines lie near 0 for an unrelated text and near 0.5 for a fitting one. A logistic curve spreads them out."""


@dataclass(frozen=True)
class DescriptionMatch(Channel):
    scalable: ClassVar[bool] = True

    embeddings: Points
    categories: Array
    """A description has no category of its own, and takes that of the windows that it fits."""

    @classmethod
    def fit(cls, library: Library) -> Self:
        embeddings = library.table.embeddings
        parts = (embeddings[rows].astype(np.float32) for rows in batches(len(embeddings)))
        return cls(Points.of(parts, shape=embeddings.shape), library.table.categories)

    def scores(self, query: Query, rows: Array) -> Array:
        return self.compare(query.text.embedding, rows) if query.text else np.zeros(len(rows), np.float32)

    def relevance(self, query: Query) -> float:
        return float(query.text is not None)

    def compare(self, embedding: Array, rows: Array) -> Array:
        """Return how well the text of that embedding fits those windows, from 0 to 1."""
        fit: Array = 1 / (1 + np.exp((EVEN_COSINE - self.embeddings.dot(rows, embedding)) / SPREAD))
        return fit
