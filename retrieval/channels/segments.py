"""Local matching (thesis, section 5.4.2): each segment looks for its nearest on the other side.

The thesis multiplies mapped energies, which need not rank a sound first against itself. This is instead the
energy-weighted similarity to the nearest segment, in both directions.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from retrieval.channels.base import Channel, Library, Query
from retrieval.linalg import batches, largest, shares, unit, whitener
from retrieval.packing import pack_segments, unpack_segments
from retrieval.ragged import Ragged
from retrieval.spool import Rows, Spooler
from retrieval.threads import in_parallel
from retrieval.types import Array

MOST_QUERY_SEGMENTS = 32
SAMPLE = 2000
"""The metric is learnt from the segments of so many windows."""


@dataclass(frozen=True)
class SegmentMatch(Channel):
    costly: ClassVar[bool] = True
    scalable: ClassVar[bool] = True

    mean: Array
    metric: Array
    segments: Ragged[Rows]
    """Packed, with whitened centres of unit length."""

    @classmethod
    def fit(cls, library: Library) -> Self:
        segments = library.table.segments
        sample = unpack_segments(segments.take(np.arange(0, len(segments), len(segments) // SAMPLE + 1))).values[:, 3:]
        mean = sample.mean(axis=0)
        metric = whitener((sample - mean).T @ (sample - mean), shrinkage=0.3)
        return cls(mean, metric, segments).over(library)

    def over(self, library: Library) -> Self:
        segments, whitened = library.table.segments, Spooler(library.scratch)

        def whiten(rows: slice) -> Array:
            values = unpack_segments(segments.take(rows)).values
            values[:, 3:] = self._whiten(values[:, 3:])
            return pack_segments(values)

        for packed in in_parallel(whiten, batches(len(segments))):
            whitened.extend(packed)
        return replace(self, segments=Ragged(whitened.finish(), segments.bounds))

    def scores(self, query: Query, rows: Array) -> Array:
        theirs = unpack_segments(self.segments.take(rows))
        similarity, weights = self._compare(query, theirs.values)
        found = weights @ np.maximum.reduceat(similarity, theirs.bounds[:-1], axis=1)
        explained = np.add.reduceat(theirs.values[:, 0] * similarity.max(axis=0), theirs.bounds[:-1])
        scores: Array = ((found + explained) / 2).clip(0, 1)
        return scores

    def locate(self, query: Query, rows: Array) -> Array:
        """Return ``(rows, 2)``: the span, within each window, of the segment that is most like the query."""
        theirs = unpack_segments(self.segments.take(rows))
        similarity, weights = self._compare(query, theirs.values)
        best = np.lexsort((-(weights @ similarity), theirs.owners()))[theirs.bounds[:-1]]
        return theirs.values[best, 1:3]

    def _compare(self, query: Query, theirs: Array) -> tuple[Array, Array]:
        own = unpack_segments(query.table.segments.take(slice(None)))
        chosen, weights = largest(own.values[:, 0] * query.weights[own.owners()], MOST_QUERY_SEGMENTS)
        return self._whiten(own.values[chosen, 3:]) @ theirs[:, 3:].T, shares(weights)

    def _whiten(self, centres: Array) -> Array:
        return unit((centres - self.mean) @ self.metric)
