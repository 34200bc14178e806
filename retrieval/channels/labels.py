"""Label agreement: the probability that the query and the window are of the same labelled class."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from retrieval.channels.base import Channel, Library, Query
from retrieval.linalg import shares
from retrieval.types import Array

HALF_TRUSTED = 8
"""The number of examples to a class at which labels get half of their weight."""


@dataclass(frozen=True)
class LabelAgreement(Channel):
    """The sum over classes of P(class | query) x P(class | window), for a query taken to be of a labelled class.

    It counts only as far as that is so, and as far as there are enough examples to trust.
    """

    scalable: ClassVar[bool] = True

    classes: Array
    probabilities: Array
    trust: float

    @classmethod
    def fit(cls, library: Library) -> Self:
        return cls(library.likely_classes, library.likelihoods, library.examples / (library.examples + HALF_TRUSTED))

    def scores(self, query: Query, rows: Array) -> Array:
        own = shares(query.probabilities).take(self.classes.take(rows, axis=0))
        agreement: Array = np.einsum("wc,wc->w", own, self.probabilities.take(rows, axis=0))
        return np.minimum(agreement, 1)

    def relevance(self, query: Query) -> float:
        return self.trust * float(query.probabilities.sum()) ** 4
