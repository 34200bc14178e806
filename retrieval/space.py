"""A library's own space, learnt without labels, in which the cosine says how alike two windows sound."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from retrieval.linalg import batches, cosines, largest, principal_axes, unit, whitener
from retrieval.packing import Features
from retrieval.points import Points
from retrieval.storage import Stored
from retrieval.threads import in_parallel
from retrieval.types import Array

DIMENSIONS = 256
WHITENING = 0.3
"""Principal components are divided by their singular values to this power."""

NEIGHBOURS = 5
SHRINKAGE = 0.5


@dataclass(frozen=True)
class Scaling(Stored):
    """Standardise every value, then give each block the length of its weight."""

    mean: Array
    deviation: Array
    blocks: Array

    @classmethod
    def fit(cls, features: Array, blocks: Array) -> Scaling:
        mean = features.mean(axis=0, dtype=np.float32)
        variance = sum(((features[rows] - mean) ** 2).sum(axis=0) for rows in batches(len(features))) / len(features)
        lengths = blocks[:, 0].astype(int)
        typical = [np.median(part) for part in np.split(variance, lengths.cumsum()[:-1])]
        # A few windows say little about a variance, so it is drawn towards its block's.
        return cls(mean, np.sqrt(variance + np.repeat(typical, lengths) * 2 / len(features) + 1e-6), blocks)

    def apply(self, features: Array) -> Array:
        scores: Array = features - self.mean
        scores /= self.deviation
        first = 0
        for length, weight in self.blocks:
            block = scores[:, first : first + int(length)]
            block *= weight / (np.sqrt(np.vecdot(block, block))[:, None] + 1e-9)
            first += int(length)
        return scores


@dataclass(frozen=True)
class Space(Stored):
    """Scaling, principal components, and then a metric that discounts the ways in which near neighbours differ."""

    scaling: Scaling
    centre: Array
    axes: Array
    metric: Array

    @classmethod
    def fit(cls, features: Array, *, blocks: Array, passages: Array) -> Space:
        scaling = Scaling.fit(features, blocks)
        scaled = scaling.apply(features)
        centre = scaled.mean(axis=0)
        scaled -= centre
        axes, singular = principal_axes(scaled, DIMENSIONS)
        vectors = unit(scaled @ axes / singular**WHITENING)
        metric = whitener(_neighbour_scatter(vectors, passages), shrinkage=SHRINKAGE) / singular[:, None] ** WHITENING
        return cls(scaling, centre, axes, metric)

    def project(self, features: Array) -> tuple[Array, Array]:
        """Return unit vectors, and the share of each window's length that the library's axes capture."""
        scaled = self.scaling.apply(features)
        scaled -= self.centre
        components = scaled @ self.axes
        captured = np.sqrt((np.vecdot(components, components) + 1e-6) / (np.vecdot(scaled, scaled) + 1e-6))
        return unit(components @ self.metric), captured


@dataclass(frozen=True)
class Projected(Stored):
    """A library's windows in its space."""

    points: Points
    captured: Array

    @classmethod
    def of(cls, space: Space, features: Features) -> Projected:
        captured = np.empty(len(features), np.float32)

        def project(rows: slice) -> Array:
            vectors, captured[rows] = space.project(features[rows])
            return vectors

        parts = in_parallel(project, batches(len(features), 256))
        return cls(Points.of(parts, shape=(len(features), space.axes.shape[1])), captured)

    def cosine(self, rows: Array, vector: Array, captured: float) -> Array:
        """Return a query's closeness to some windows.

        The axes of a small library miss most of an unfamiliar query, and what is left can point anywhere. So the
        cosine is discounted where less is captured of the query than of the window.
        """
        cosine: Array = self.points.dot(rows, vector) * np.minimum(1, np.float32(captured) / self.captured[rows])
        return cosine


def _neighbour_scatter(vectors: Array, passages: Array) -> Array:
    """Near neighbours are mostly of one class, so their differences estimate the within-class covariance."""
    scatter = np.zeros((vectors.shape[1],) * 2)
    for rows in batches(len(vectors)):
        neighbours, _ = largest(cosines(vectors, passages, rows), NEIGHBOURS)
        differences = (vectors[rows, None] - vectors[neighbours]).reshape(-1, vectors.shape[1])
        scatter += differences.T @ differences / len(vectors)
    return scatter
