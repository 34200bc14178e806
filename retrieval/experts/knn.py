"""The vote of the nearest neighbours, by Euclidean distance."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import PositiveInt

from retrieval.experts.base import Expert
from retrieval.experts.svm import centred_distances
from retrieval.experts.validation import hard_examples
from retrieval.linalg import batches, largest, shares
from retrieval.types import Array

NEIGHBOURS = (1, 3, 5, 7, 9)
TIE_BREAK = 1e-3


@dataclass(frozen=True)
class Knn(Expert):
    """Options: ``neighbours``, a number or several to choose from, and the rows' ``groups``.

    An example is held out with its whole group, if there are several groups. The nearer neighbour breaks a tie.
    """

    options: ClassVar[Mapping[str, Any]] = {"neighbours": PositiveInt}

    examples: Array
    targets: Array
    neighbours: int

    @classmethod
    def fit(cls, vectors: Array, targets: Array, weights: Array, **options: Any) -> tuple[Self, Array]:
        used, classes = hard_examples(targets, weights)
        counts = np.atleast_1d(options.get("neighbours", NEIGHBOURS)).tolist()
        groups = options.get("groups")
        if groups is None or np.ptp(groups[used]) == 0:
            groups = np.arange(len(vectors))
        examples, taught = vectors[used], targets[used]
        scores = np.empty((len(counts), *targets.shape), np.float32)
        for rows in batches(len(vectors)):
            distances = centred_distances(vectors[rows], examples)
            distances[groups[rows, None] == groups[used]] = np.inf
            scores[:, rows] = [_vote(distances, taught, count) for count in counts]
        best = int(((scores[:, used].argmax(axis=2) == classes) @ weights[used]).argmax())
        return cls(examples, taught, counts[best]), scores[best]

    def scores(self, vectors: Array) -> Array:
        scores = np.empty((len(vectors), self.targets.shape[1]), np.float32)
        for rows in batches(len(vectors)):
            scores[rows] = _vote(centred_distances(vectors[rows], self.examples), self.targets, self.neighbours)
        return scores


def _vote(distances: Array, targets: Array, count: int) -> Array:
    nearest, closeness = largest(-distances, count)
    say = np.isfinite(closeness) * (1 + TIE_BREAK * 0.5 ** np.arange(nearest.shape[1], dtype=np.float32))
    return shares(np.einsum("rn,rnc->rc", say, targets[nearest]))
