"""Sparse-representation classification (Wright and others, 2009)."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import PositiveInt

from retrieval.experts.learner import Learner
from retrieval.linalg import softmax, unit
from retrieval.types import Array

ATOMS = 5
"""For each class, as in the paper on birds."""

PENALTY = 0.01
"""Where the homotopy stops: no atom correlates more than this with what is left. ``Ax = y`` has no exact solution."""

MOST_STEPS = 50
SHARPNESS = 10


@dataclass(frozen=True)
class Src(Learner):
    """Write a vector as a sparse sum of examples, and prefer the class whose part of the sum leaves least over.

    Option: ``atoms``, the number of examples kept of each class.
    """

    options: ClassVar[Mapping[str, Any]] = {"atoms": PositiveInt}

    dictionary: Array
    owners: Array
    width: int

    @classmethod
    def learn(cls, vectors: Array, targets: Array, **options: Any) -> Self:
        examples, classes = unit(vectors), targets.argmax(axis=1)
        members = (np.flatnonzero(classes == each) for each in np.unique(classes))
        kept = np.concatenate([rows[typical(examples[rows], options.get("atoms", ATOMS))] for rows in members])
        return cls(examples[kept], classes[kept], targets.shape[1])

    def scores(self, vectors: Array) -> Array:
        return softmax(-SHARPNESS * self.residuals(vectors))

    def among(self, candidates: Array) -> Self:
        """Return the classifier that knows only these classes."""
        kept = np.isin(self.owners, candidates)
        return type(self)(self.dictionary[kept], self.owners[kept], self.width)

    def residuals(self, vectors: Array) -> Array:
        """Return ``|y - A x_c|`` for each unit vector ``y`` and class ``c``: infinite for a class without atoms."""
        atoms = self.dictionary.astype(float)
        gram, correlations = atoms @ atoms.T, unit(vectors) @ atoms.T
        codes = sparse_codes(gram, correlations)
        explained = codes * (2 * correlations - codes @ (gram * (self.owners[:, None] == self.owners)))
        owned = self.owners[:, None] == np.arange(self.width)
        return np.where(owned.any(axis=0), np.sqrt(np.maximum(1 - explained @ owned, 0)), np.inf).astype(np.float32)


def sparse_codes(gram: Array, correlations: Array) -> Array:
    """Minimise ``|y - Ax|^2 / 2 + PENALTY |x|_1`` by homotopy, given ``A'A`` and a row ``A'y`` for each vector."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import lars_path_gram

    codes = np.zeros_like(correlations)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Of two equal atoms, one is dropped.
        for code, row in zip(codes, correlations, strict=True):
            code[:] = lars_path_gram(
                row, gram, n_samples=1, alpha_min=PENALTY, method="lasso", max_iter=MOST_STEPS, return_path=False
            )[2]
    return codes


def typical(examples: Array, count: int) -> list[int]:
    """Choose up to ``count`` unit vectors, each time the one that brings all most close to some chosen one."""
    cosines = examples @ examples.T
    closest = np.full(len(examples), -1.0, cosines.dtype)
    chosen: list[int] = []
    for _ in range(min(count, len(examples))):
        coverage = np.maximum(cosines, closest).sum(axis=1)
        coverage[chosen] = -np.inf
        chosen.append(int(coverage.argmax()))
        closest = np.maximum(closest, cosines[chosen[-1]])
    return chosen
