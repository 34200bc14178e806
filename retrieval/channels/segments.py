"""Local matching (thesis, section 5.4.2): each segment looks for its nearest on the other side.

The thesis multiplies mapped energies, which need not rank a sound first against itself. This is instead the
energy-weighted similarity to the nearest segment, in both directions.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from retrieval.channels.base import Channel, Library, Query
from retrieval.linalg import batches, largest, shares, unit, whitener
from retrieval.table import Ragged
from retrieval.types import Array

MOST_QUERY_SEGMENTS = 32
SAMPLE = 5000


@dataclass(frozen=True)
class SegmentMatch(Channel):
    costly: ClassVar[bool] = True

    mean: Array
    metric: Array
    segments: Ragged

    @classmethod
    def fit(cls, library: Library) -> Self:
        segments = library.table.segments
        sample = segments.values[:: len(segments.values) // SAMPLE + 1, 3:].astype(np.float32)
        mean = sample.mean(axis=0)
        metric = whitener((sample - mean).T @ (sample - mean), shrinkage=0.3)
        values = segments.values.copy()
        for rows in batches(len(values)):
            values[rows, 3:] = unit((values[rows, 3:] - mean) @ metric)
        return cls(mean, metric, Ragged(values, segments.bounds))

    def scores(self, query: Query, rows: Array | slice) -> Array:
        theirs = self.segments.take(np.arange(len(self.segments.bounds) - 1)[rows])
        similarity, weights = self._compare(query, theirs.values)
        found = weights @ np.maximum.reduceat(similarity, theirs.bounds[:-1], axis=1)
        explained = np.add.reduceat(theirs.values[:, 0] * similarity.max(axis=0), theirs.bounds[:-1])
        scores: Array = ((found + explained) / 2).clip(0, 1)
        return scores

    def locate(self, query: Query, rows: Array) -> Array:
        """Return ``(rows, 2)``: the span, within each window, of the segment that is most like the query."""
        theirs = self.segments.take(rows)
        similarity, weights = self._compare(query, theirs.values)
        best = np.lexsort((-(weights @ similarity), theirs.owners()))[theirs.bounds[:-1]]
        return theirs.values[best, 1:3]

    def _compare(self, query: Query, theirs: Array) -> tuple[Array, Array]:
        own = query.table.segments
        chosen, weights = largest(own.values[:, 0] * query.weights[own.owners()], MOST_QUERY_SEGMENTS)
        return unit((own.values[chosen, 3:] - self.mean) @ self.metric) @ theirs[:, 3:].T, shares(weights)
