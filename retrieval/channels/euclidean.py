"""The "traditional method" (thesis, section 5.5.2): Euclidean distance between whole windows, with no labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from retrieval.channels.base import Channel, Library, Query
from retrieval.linalg import batches, squared_distances
from retrieval.types import Array


@dataclass(frozen=True)
class Euclidean(Channel):
    """``1 / (1 + d ** 2)``, where ``d`` is the root mean square difference between standardised values."""

    columns: Array
    mean: Array
    scale: Array
    points: Array

    @classmethod
    def fit(cls, library: Library, *, feature: str | None = None) -> Self:
        """Compare one feature or, if none is named, all."""
        table = library.table
        columns = table.columns(library.preset, [feature] if feature else [])
        points = np.concatenate([table.features[rows][:, columns] for rows in batches(len(table))])
        mean, scale = points.mean(axis=0), (points.std(axis=0) + 1e-6) * np.float32(len(columns) ** 0.5)
        return cls(columns, mean, scale, (points - mean) / scale)

    def scores(self, query: Query, rows: Array) -> Array:
        own = ((query.weights @ query.table.features[:])[self.columns] - self.mean) / self.scale
        scores: Array = 1 / (1 + squared_distances(self.points[rows], own[None])[:, 0])
        return scores

    def relevance(self, query: Query) -> float:
        return float(query.text is None)
