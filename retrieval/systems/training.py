"""Training on part of a set, for systems that are made of several classifiers or learn from pieces of sounds."""

from collections.abc import Sequence

import numpy as np

from retrieval.experts.base import Expert
from retrieval.experts.learner import Learner
from retrieval.experts.validation import held_out_scores
from retrieval.preset import Part
from retrieval.registry import lookup
from retrieval.systems.base import Classifier, Heard, System, fit_expert
from retrieval.types import Array


def train_expert(part: Part, vectors: Array, classes: Array, groups: Array) -> Expert:
    """Fit an expert whose held-out scores are not wanted, and spare the training that they would take."""
    kind = lookup("experts", part.name)
    if issubclass(kind, Learner):
        learnt: Expert = kind.learn(vectors, np.eye(classes.max() + 1, dtype=np.float32)[classes], **part.options)
        return learnt
    return fit_expert(part, vectors, classes, groups)[0]


def fit_on(system: System, rows: Array, sounds: Sequence[Heard], classes: Array, groups: Array) -> Classifier:
    """Fit to ``rows`` alone, which may lack some classes or hold only one. A class that is missing scores 0."""
    present, renumbered = np.unique(classes[rows], return_inverse=True)
    inner = system.fit([sounds[row] for row in rows], renumbered, groups[rows]) if len(present) > 1 else None

    def classify(others: Sequence[Heard]) -> Array:
        scores = np.zeros((len(others), classes.max() + 1), np.float32)
        scores[:, present] = inner(others) if inner and others else 1
        return scores

    return classify


def out_of_fold(system: System, sounds: Sequence[Heard], classes: Array, groups: Array) -> Array:
    """Return each sound's scores from a system that never saw its group, not even to scale or select features."""
    return held_out_scores(
        lambda train, test: fit_on(system, train, sounds, classes, groups)([sounds[row] for row in test]),
        classes,
        groups,
        width=classes.max() + 1,
    )


def evenly(classes: Array, *, most: int) -> Array:
    """Return up to ``most`` rows in ascending order, drawn from each class in turn, so that every class keeps one."""
    shuffled = np.random.default_rng(0).permutation(len(classes))
    by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
    turn = np.arange(len(classes)) - np.searchsorted(classes[by_class], classes[by_class])
    return np.sort(by_class[np.argsort(turn, kind="stable")[: max(most, classes.max() + 1)]])
