"""A probabilistic neural network (Specht, 1990): a Gaussian around each example, averaged within each class."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from retrieval.experts.base import Expert
from retrieval.experts.svm import Grid, centred_distances
from retrieval.experts.validation import hard_examples, held_out_scores
from retrieval.linalg import batches, shares
from retrieval.types import Array

SMOOTHINGS = (0.35, 0.25, 0.18, 0.12, 0.08, 0.05)
"""The Gaussians' deviation, in units of the root of the vectors' total variance."""


@dataclass(frozen=True)
class Pnn(Expert):
    """All classes are equally likely beforehand. Options: ``smoothings`` to choose from, and the rows' ``groups``."""

    options: ClassVar[Mapping[str, Any]] = {"smoothings": Grid}

    examples: Array
    memberships: Array
    """``(examples, classes)``. The column of a class sums to 1."""
    deviation: float

    @classmethod
    def fit(cls, vectors: Array, targets: Array, weights: Array, **options: Any) -> tuple[Self, Array]:
        used, classes = hard_examples(targets, weights)
        groups = None if options.get("groups") is None else options["groups"][used]
        examples, taught = vectors[used], targets[used] * weights[used, None]
        spread = float(examples.var(axis=0).sum()) ** 0.5 or 1.0

        def validate(deviation: float) -> tuple[float, Array]:
            return deviation, held_out_scores(
                lambda train, test: cls(examples[train], shares(taught[train].T).T, deviation).scores(examples[test]),
                classes,
                groups,
                width=targets.shape[1],
            )

        balance = 1 / np.bincount(classes)[classes]
        tried = (validate(spread * smoothing) for smoothing in options.get("smoothings", SMOOTHINGS))
        deviation, validated = max(tried, key=lambda trial: float(balance @ (trial[1].argmax(axis=1) == classes)))
        expert = cls(examples, shares(taught.T).T, deviation)
        held_out = expert.scores(vectors)
        held_out[used] = validated
        return expert, held_out

    def scores(self, vectors: Array) -> Array:
        densities = np.empty((len(vectors), self.memberships.shape[1]), np.float32)
        for rows in batches(len(vectors)):
            distances = centred_distances(vectors[rows], self.examples)
            exponents = (distances.min(axis=1, keepdims=True) - distances) / (2 * self.deviation**2)
            densities[rows] = np.exp(np.maximum(exponents, -60)) @ self.memberships
        return shares(densities)
