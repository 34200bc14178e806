"""Choose the temperature that makes confidences true, by cross-validating the whole of self-training.

Leave-one-out scores would not do: a window's label spreads to its unlabelled neighbours, which then vouch for it.
"""

import numpy as np

from retrieval.experts.linear import Linear
from retrieval.graph import Links
from retrieval.linalg import softmax, unit
from retrieval.self_training import SHARPNESS, balance, self_train, smooth
from retrieval.types import Array

FOLDS = 4
ENOUGH = 300
"""No further fold is run once this many windows have been held out."""

USUAL = 0.1
"""The temperature when there is nothing to validate on."""


def fit_temperature(vectors: Array, given: Array, *, known: Array, links: Links, passages: Array, rounds: int) -> float:
    folds = _folds(given, passages)
    scores, truth = [np.empty((0, given.shape[1]))], [given[:0]]
    for fold in range(FOLDS):
        kept = given * (folds != fold)[:, None]
        held_out = (folds == fold) & given[:, kept.any(axis=0)].any(axis=1)
        if held_out.any() and sum(map(len, truth)) < ENOUGH:
            syllabus = self_train(vectors, kept, known=known, links=links, rounds=rounds)
            _, opinion = Linear.fit(unit(vectors @ syllabus.metric), syllabus.targets, syllabus.weights)
            opinion = smooth(opinion, kept, links)
            scores.append((opinion + balance(SHARPNESS * opinion, kept, known) / SHARPNESS)[held_out])
            truth.append(given[held_out])
    all_scores, right = np.concatenate(scores), np.concatenate(truth) > 0

    def loss(temperature: float) -> float:
        likelihood = (softmax(all_scores / temperature) * right).sum(axis=1)
        return float(5 * np.log(temperature / USUAL) ** 2 - np.log(likelihood + 1e-3).sum())

    return float(min(USUAL * np.geomspace(0.2, 5, 41), key=loss))


def _folds(given: Array, passages: Array) -> Array:
    """Deal the labelled passages, class by class, into folds. Unlabelled windows are in fold -1."""
    labelled = np.flatnonzero(given.any(axis=1))
    _, first, members = np.unique(passages[labelled], return_index=True, return_inverse=True)
    turns = np.argsort(np.argsort(given[labelled[first]].argmax(axis=1), kind="stable"))
    folds = np.full(len(given), -1)
    folds[labelled] = turns[members] % FOLDS
    return folds
