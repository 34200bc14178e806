"""Prospective class labels as published (thesis, section 5.4.2): a window is relevant or it is not."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from retrieval.channels.base import Channel, Library, Query
from retrieval.linalg import largest
from retrieval.types import Array


@dataclass(frozen=True)
class TopLabels(Channel):
    """1 where the query's ``count`` likeliest classes meet the window's, which are its given ones if it has any."""

    gate: ClassVar[bool] = True

    count: int
    classes: Array
    assigned: Array

    @classmethod
    def fit(cls, library: Library, *, count: int = 2) -> Self:
        likelihoods = library.likelihoods
        leading = (np.arange(likelihoods.shape[1]) < count) & (likelihoods > 0)
        return cls(count, library.likely_classes, leading | (likelihoods == 1))

    def scores(self, query: Query, rows: Array) -> Array:
        likeliest, probabilities = largest(query.probabilities, self.count)
        shared = np.isin(self.classes[rows], likeliest[probabilities > 0]) & self.assigned[rows]
        return np.asarray(shared.any(axis=1), np.float32)

    def relevance(self, query: Query) -> float:
        return float(query.probabilities.any())
