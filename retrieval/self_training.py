"""Iterative labelling (thesis, section 5.4.1): confident predictions for unlabelled windows train the next round."""

from dataclasses import dataclass

import numpy as np

from retrieval.experts.linear import Linear
from retrieval.graph import Links
from retrieval.linalg import shares, softmax, unit, whitener
from retrieval.types import Array

SHARPNESS = 20.0
GUESS_WEIGHT = 0.5
SMOOTHING = 0.5
SHRINKAGE = 0.5
BALANCE = 4.0
"""How firmly each class's share of the guesses is drawn towards its share of the given labels."""


@dataclass(frozen=True)
class Syllabus:
    """What the experts finally learn: inputs ``unit(vectors @ metric)``, given and guessed targets, and weights."""

    metric: Array
    targets: Array
    weights: Array


def self_train(vectors: Array, given: Array, *, known: Array, links: Links, rounds: int) -> Syllabus:
    """``given`` is ``(windows, classes)``, zero where unlabelled. ``known`` limits how much each guess counts."""
    labelled = given.any(axis=1)
    syllabus = Syllabus(np.eye(vectors.shape[1], dtype=np.float32), given, labelled.astype(np.float32))
    for _ in range(rounds):
        _, scores = Linear.fit(unit(vectors @ syllabus.metric), syllabus.targets, syllabus.weights)
        logits = SHARPNESS * smooth(scores, given, links)
        guesses = softmax(logits + balance(logits, given, known))
        targets = np.where(labelled[:, None], given, guesses)
        weights = np.where(labelled, 1, GUESS_WEIGHT * known * guesses.max(axis=1))
        syllabus = Syllabus(whitener(_within_classes(vectors, targets, weights), shrinkage=SHRINKAGE), targets, weights)
    return syllabus


def smooth(scores: Array, given: Array, links: Links) -> Array:
    """Blend each window's scores with those of its neighbours, and theirs."""
    labelled = given.any(axis=1, keepdims=True)
    smoothed = scores
    for _ in range(2):
        smoothed = (1 - SMOOTHING) * scores + SMOOTHING * links.average(np.where(labelled, given, smoothed))
    return smoothed


def balance(logits: Array, given: Array, known: Array) -> Array:
    """Return an offset for each class that keeps it from swallowing, or being swallowed by, its neighbours.

    This is Sinkhorn scaling with a soft constraint: labels are seldom a fair sample, so clear evidence overrides it.
    """
    labelled = given.any(axis=1)
    probabilities, weights, counts = softmax(logits[~labelled]), known[~labelled], given.sum(axis=0)
    wanted = shares(counts) * (weights.sum() + counts.sum())
    offsets = np.zeros_like(counts)
    for _ in range(20):
        factors = np.exp(offsets)
        mass = factors * (weights / (probabilities @ factors) @ probabilities) + counts
        offsets = BALANCE / (1 + BALANCE) * (offsets + np.log((wanted + 0.01) / (mass + 0.01)))
    return offsets


def _within_classes(vectors: Array, targets: Array, weights: Array) -> Array:
    members = targets.T * weights
    sums = members @ vectors
    scatter: Array = (vectors.T * weights) @ vectors - (sums.T / (members.sum(axis=1) + 1e-6)) @ sums
    # The added sphere stands for one more window, and keeps a library of single examples well defined.
    return scatter.astype(float) + np.eye(len(scatter)) / len(scatter)
