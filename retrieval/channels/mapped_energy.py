"""Local matching as published (thesis, section 5.4.2), on the segments of one feature.

Each segment of a window is mapped to the nearest segment of the query, if that is near enough. The score is the sum,
over the query's segments, of each one's share of the energy times the share that was mapped to it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from retrieval.channels.base import Channel, Library, Query
from retrieval.linalg import batches, largest, shares, squared_distances
from retrieval.ragged import Ragged
from retrieval.segmentation import spread_of
from retrieval.types import Array

MOST_QUERY_SEGMENTS = 64
SAMPLE = 5000


@dataclass(frozen=True)
class MappedEnergy(Channel):
    feature: str
    reach: float
    mean: Array
    scale: Array
    segments: Ragged[Array]
    """For each segment: its share of the energy, and then its standardised centre."""

    @classmethod
    def fit(cls, library: Library, *, feature: str = "", reach: float = 0.5, standardise: bool = True) -> Self:
        """``reach`` is "near enough", as a share of the root mean square distance between the library's segments.

        With ``standardise`` every value of the feature counts alike; without, each counts in its own units.
        """
        segments = library.table.segmentations[feature]
        sample = segments.values[:: len(segments.values) // SAMPLE + 1, 1:].astype(np.float32)
        mean, scale = sample.mean(axis=0), spread_of(sample, standardise=standardise) * 2**0.5
        values = segments.values.astype(np.float32)
        values[:, 1:] -= mean
        values[:, 1:] /= scale
        return cls(feature, reach, mean, scale, Ragged(values, segments.bounds))

    def scores(self, query: Query, rows: Array) -> Array:
        own = query.table.segmentations[self.feature]
        chosen, energy = largest(own.values[:, 0] * query.weights[own.owners()], MOST_QUERY_SEGMENTS)
        centres, energy = (own.values[chosen, 1:] - self.mean) / self.scale, shares(energy)
        products = np.empty(len(self.segments.values), np.float32)
        for batch in batches(len(products), 1 << 14):
            theirs = self.segments.values[batch]
            distances = squared_distances(theirs[:, 1:], centres)
            products[batch] = theirs[:, 0] * energy[distances.argmin(axis=1)] * (distances.min(axis=1) < self.reach**2)
        scores: Array = np.add.reduceat(products, self.segments.bounds[:-1])[rows].clip(0, 1)
        return scores

    def relevance(self, query: Query) -> float:
        return float(query.text is None)
