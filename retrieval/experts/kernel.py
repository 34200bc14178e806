"""Kernel ridge regression with ``exp(cosine - 1)``, which follows classes that are made of several clusters."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from retrieval.experts.base import Expert
from retrieval.linalg import invert_positive
from retrieval.types import Array

PENALTY = 0.1


@dataclass(frozen=True)
class Kernel(Expert):
    examples: Array
    coefficients: Array

    @classmethod
    def fit(cls, vectors: Array, targets: Array, weights: Array, **options: Any) -> tuple[Self, Array]:
        used = weights > 0.01
        examples = vectors[used]
        inverse = invert_positive(_similarity(examples, examples) + np.diag(PENALTY / weights[used]))
        expert = cls(examples, inverse @ targets[used])
        held_out = np.empty_like(targets)
        held_out[used] = targets[used] - expert.coefficients / np.diagonal(inverse)[:, None]
        held_out[~used] = expert.scores(vectors[~used])
        return expert, held_out

    def scores(self, vectors: Array) -> Array:
        scores: Array = _similarity(vectors, self.examples) @ self.coefficients
        return scores


def _similarity(vectors: Array, examples: Array) -> Array:
    similarity: Array = np.exp(vectors @ examples.T - 1)
    return similarity
