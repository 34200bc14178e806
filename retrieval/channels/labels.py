"""Label agreement: the probability that the query and the window are of the same labelled class."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from retrieval.channels.base import Channel, Library, Query
from retrieval.types import Array


@dataclass(frozen=True)
class LabelAgreement(Channel):
    """The sum over classes of P(class | query) x P(class | window). It counts only as far as labels explain the query."""

    classes: Array
    probabilities: Array

    @classmethod
    def fit(cls, library: Library) -> Self:
        return cls(library.likely_classes, library.likelihoods)

    def scores(self, query: Query, rows: Array | slice) -> Array:
        agreement: Array = np.vecdot(query.probabilities[self.classes[rows]], self.probabilities[rows])
        return np.minimum(agreement / (self.relevance(query) + 1e-9), 1)

    def relevance(self, query: Query) -> float:
        return float(query.probabilities.sum())
