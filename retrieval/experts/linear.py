"""Ridge regression on the class shares, whose leave-one-out scores have a closed form."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from retrieval.experts.base import Expert
from retrieval.types import Array

PENALTY = 0.5


@dataclass(frozen=True)
class Linear(Expert):
    coefficients: Array

    @classmethod
    def fit(cls, vectors: Array, targets: Array, weights: Array, **options: Any) -> tuple[Self, Array]:
        weighted = vectors.T * weights
        influence = np.linalg.inv(weighted @ vectors + PENALTY * np.eye(len(weighted), dtype=np.float32)) @ weighted
        expert = cls(influence @ targets)
        leverage = np.einsum("wv,vw->w", vectors, influence)[:, None]
        return expert, (expert.scores(vectors) - leverage * targets) / (1 - leverage)

    def scores(self, vectors: Array) -> Array:
        scores: Array = vectors @ self.coefficients
        return scores
