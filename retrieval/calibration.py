"""Make confidences true, by cross-validating the whole of self-training.

Leave-one-out scores would not do: a window's label spreads to its unlabelled neighbours, which then vouch for it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from retrieval.linalg import softmax
from retrieval.self_training import Course, examine, self_train
from retrieval.storage import Stored
from retrieval.types import Array

FOLDS = 4
ENOUGH = 300
"""No further fold is run once this many windows have been held out."""

USUAL = 1.8
"""The temperature when there is nothing to validate on."""


@dataclass(frozen=True)
class Calibration(Stored):
    temperature: float
    ceiling: float
    """The highest confidence that so few held-out labels can back: 0.83 with none, 0.9 with 8, 0.99 with 188."""
    tested: int
    accuracy: float | None
    """The share of the ``tested`` held-out windows whose likeliest class was theirs."""

    @classmethod
    def fit(cls, course: Course, passages: Array) -> Calibration:
        given = course.given
        folds = _folds(course, passages)
        logits, tested = np.zeros_like(given), np.zeros(len(given), bool)
        for fold in range(FOLDS):
            rest = replace(course, given=given * (folds != fold)[:, None])
            held_out = (folds == fold) & given[:, rest.given.any(axis=0)].any(axis=1)
            if held_out.any() and tested.sum() < ENOUGH:
                logits[held_out] = examine(rest, self_train(rest)).logits[held_out]
                tested |= held_out
        logits, right = logits[tested], given[tested] > 0

        def loss(temperature: float) -> float:
            likelihood = (softmax(logits / temperature) * right).sum(axis=1)
            return float(5 * np.log(temperature / USUAL) ** 2 - np.log(likelihood + 1e-3).sum())

        temperature = min(USUAL * np.geomspace(0.2, 5, 41), key=loss)
        ceiling = 1 - 2 / (len(np.unique(passages[tested])) + 12)
        hits = right[np.arange(len(right)), logits.argmax(axis=1)]
        accuracy = float(hits.mean()) if len(hits) and given.shape[1] > 1 else None
        return cls(float(temperature), ceiling, len(hits), accuracy)

    def apply(self, logits: Array) -> Array:
        probabilities: Array = softmax(logits / self.temperature) * self.ceiling
        return probabilities


def _folds(course: Course, passages: Array) -> Array:
    """Deal the labelled passages, class by class, into folds. Unlabelled windows are in fold -1."""
    labelled = np.flatnonzero(course.labelled)
    _, first, members = np.unique(passages[labelled], return_index=True, return_inverse=True)
    turns = np.argsort(np.argsort(course.given[labelled[first]].argmax(axis=1), kind="stable"))
    folds = np.full(len(passages), -1)
    folds[labelled] = turns[members] % FOLDS
    return folds
