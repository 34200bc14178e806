"""Experts that have nothing to tune, and whose held-out scores come from training again."""

from abc import abstractmethod
from typing import Any, Self

from retrieval.experts.base import Expert
from retrieval.experts.validation import hard_examples, held_out_scores
from retrieval.types import Array


class Learner(Expert):
    """Options: the rows' ``groups``, and whatever ``learn`` takes."""

    @classmethod
    @abstractmethod
    def learn(cls, vectors: Array, targets: Array, **options: Any) -> Self:
        """Train once. Each row of ``targets`` sums to its weight. This is all that a caller needs who only predicts."""

    @classmethod
    def fit(cls, vectors: Array, targets: Array, weights: Array, **options: Any) -> tuple[Self, Array]:
        used, classes = hard_examples(targets, weights)
        groups = options.pop("groups", None)
        examples, taught = vectors[used], targets[used] * weights[used, None]
        expert = cls.learn(examples, taught, **options)
        held_out = expert.scores(vectors)
        held_out[used] = held_out_scores(
            lambda train, test: cls.learn(examples[train], taught[train], **options).scores(examples[test]),
            classes,
            None if groups is None else groups[used],
            width=targets.shape[1],
        )
        return expert, held_out
