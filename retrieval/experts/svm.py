"""A one-against-one support vector machine with a Gaussian kernel. LIBSVM fits it; it is kept as arrays."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, PositiveFloat

from retrieval.experts.base import Expert
from retrieval.experts.validation import hard_examples, held_out_scores
from retrieval.linalg import shares, squared_distances
from retrieval.storage import Stored
from retrieval.types import Array

COSTS = (1.0, 10.0, 100.0)
GAMMAS = (0.125, 0.5, 2.0)
"""In units of one over the vectors' total variance, so that one grid suits any scale and length."""

SLOPE = 4.0
"""A margin of 1 makes one class of a pair ``exp(4)`` times as likely as the other."""

Grid = Annotated[list[PositiveFloat], Field(min_length=1)]


@dataclass(frozen=True)
class Machines(Stored):
    """The machines of all pairs of classes, in LIBSVM's layout. They see only values of the kernel."""

    classes: Array
    support: Array
    """The training rows that are support vectors, class by class."""
    counts: Array
    duals: Array
    intercepts: Array

    @classmethod
    def fit(cls, kernel: Array, classes: Array, weights: Array, cost: float) -> Self:
        from sklearn.svm import SVC

        if np.ptp(classes) == 0:
            return cls(classes[:1], np.zeros(1, int), np.ones(1, int), np.zeros((0, 1)), np.zeros(0))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # About as many classes as examples.
            fitted = SVC(C=cost, kernel="precomputed").fit(kernel, classes, sample_weight=weights)
        sign = -1 if len(fitted.classes_) == 2 else 1  # scikit-learn turns a lone machine round.
        duals, intercepts = sign * fitted.dual_coef_, sign * fitted.intercept_
        return cls(fitted.classes_, fitted.support_, fitted.n_support_, duals.astype(np.float32), intercepts)

    def margins(self, kernel: Array) -> Array:
        """Given ``(rows, support vectors)``, return ``(rows, classes, classes)``: positive where the first wins."""
        ends = np.cumsum(self.counts)
        spans = map(slice, ends - self.counts, ends)
        parts = np.stack([kernel[:, span] @ self.duals[:, span].T for span in spans], axis=1)
        first, second = np.triu_indices(len(self.classes), 1)
        margins = np.zeros((len(kernel), len(self.classes), len(self.classes)), np.float32)
        margins[:, first, second] = parts[:, first, second - 1] + parts[:, second, first] + self.intercepts
        return margins - margins.transpose(0, 2, 1)

    def scores(self, kernel: Array, width: int) -> Array:
        """Couple the pairs by the rule of Price and others: a class's share is one over the sum of the odds against."""
        scores = np.zeros((len(kernel), width), np.float32)
        scores[:, self.classes] = shares(1 / np.exp(np.clip(-SLOPE * self.margins(kernel), -40, 40)).sum(axis=2))
        return scores


@dataclass(frozen=True)
class Svm(Expert):
    """Options: ``costs`` and ``gammas``, the grid that is searched by cross-validation, and the rows' ``groups``."""

    options: ClassVar[Mapping[str, Any]] = dict.fromkeys(("costs", "gammas"), Grid)

    support_vectors: Array
    machines: Machines
    cost: float
    gamma: float
    width: int

    @classmethod
    def fit(cls, vectors: Array, targets: Array, weights: Array, **options: Any) -> tuple[Self, Array]:
        used, classes = hard_examples(targets, weights)
        examples, width = vectors[used], targets.shape[1]
        groups = None if options.get("groups") is None else options["groups"][used]
        spread = float(examples.var(axis=0).sum()) or 1.0
        gammas = [gamma / spread for gamma in options.get("gammas", GAMMAS)]
        distances = centred_distances(examples, examples)
        cost, gamma, validated = _search(
            distances, classes, weights[used], groups, costs=options.get("costs", COSTS), gammas=gammas, width=width
        )
        machines = Machines.fit(np.exp(-gamma * distances), classes, weights[used], cost)
        expert = cls(examples[machines.support], machines, cost, gamma, width)
        held_out = expert.scores(vectors)
        held_out[used] = validated
        return expert, held_out

    def scores(self, vectors: Array) -> Array:
        return self.machines.scores(np.exp(-self.gamma * centred_distances(vectors, self.support_vectors)), self.width)


def centred_distances(vectors: Array, others: Array) -> Array:
    """Return squared distances. Centring first keeps single precision from cancelling the differences."""
    centre = others.mean(axis=0)
    return squared_distances(vectors - centre, others - centre)


def _search(
    distances: Array,
    classes: Array,
    weights: Array,
    groups: Array | None,
    *,
    costs: Sequence[float],
    gammas: Sequence[float],
    width: int,
) -> tuple[float, float, Array]:
    """Return the cost and gamma that get most held-out rows right, the first of equals, and their scores."""

    def validate(cost: float, gamma: float) -> tuple[float, float, Array]:
        kernel = np.exp(-gamma * distances)

        def score(train: Array, test: Array) -> Array:
            machines = Machines.fit(kernel[train][:, train], classes[train], weights[train], cost)
            return machines.scores(kernel[test][:, train[machines.support]], width)

        return cost, gamma, held_out_scores(score, classes, groups, width=width)

    tried = (validate(float(cost), gamma) for gamma in gammas for cost in costs)
    return max(tried, key=lambda trial: float(weights @ (trial[2].argmax(axis=1) == classes)))
