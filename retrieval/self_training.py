"""Iterative labelling (thesis, section 5.4.1): confident predictions for unlabelled windows train the next round.

Each round fits the linear expert, smooths its held-out scores over the neighbour graph, balances the classes, and
learns a metric that discounts the ways in which members of one class differ.
"""

from dataclasses import dataclass

import numpy as np

from retrieval.experts.linear import Linear
from retrieval.graph import Links
from retrieval.linalg import shares, softmax, unit, whitener
from retrieval.types import Array

SHARPNESS = 12.0
"""The logit that a typical best score becomes."""

GUESS_WEIGHT = 0.4
SMOOTHING = 0.4
SHRINKAGE = 0.5
BALANCE = 4.0
"""How firmly each class's share of the guesses is drawn towards its share of the given labels."""


@dataclass(frozen=True)
class Course:
    """What there is to learn from, with a row for each anchor."""

    vectors: Array
    given: Array
    """``(windows, classes)``, zero where unlabelled."""
    known: Array
    """The probability of being of a labelled class, which limits how much a guess counts."""
    links: Links
    rounds: int

    @property
    def labelled(self) -> Array:
        labelled: Array = self.given.sum(axis=1) > 0
        return labelled


@dataclass(frozen=True)
class Syllabus:
    """What experts learn: inputs ``unit(vectors @ metric)``, given and guessed targets, and weights."""

    metric: Array
    targets: Array
    weights: Array


@dataclass(frozen=True)
class Verdict:
    """Smoothed scores, and what turns them into logits."""

    scores: Array
    scale: float
    offsets: Array

    @property
    def logits(self) -> Array:
        logits: Array = self.scores * self.scale + self.offsets
        return logits


def self_train(course: Course) -> Syllabus:
    labelled = course.labelled
    identity = np.eye(course.vectors.shape[1], dtype=np.float32)
    syllabus = Syllabus(identity, course.given, _even(course.given, labelled.astype(np.float32)))
    for _ in range(course.rounds):
        guesses = softmax(examine(course, syllabus).logits)
        targets = np.where(labelled[:, None], course.given, guesses)
        weights = _even(targets, np.where(labelled, 1, GUESS_WEIGHT * course.known * guesses.max(axis=1)))
        metric = whitener(_within_classes(course.vectors, targets, weights), shrinkage=SHRINKAGE)
        syllabus = Syllabus(metric, targets, weights)
    return syllabus


def examine(course: Course, syllabus: Syllabus) -> Verdict:
    """Return the linear expert's verdict on every window."""
    _, held_out = Linear.fit(unit(course.vectors @ syllabus.metric), syllabus.targets, syllabus.weights)
    return settle(held_out, course)


def settle(held_out: Array, course: Course) -> Verdict:
    """Blend each window's scores with those of its neighbours, and theirs; then scale and balance them."""
    labelled, scores = course.labelled[:, None], held_out
    for _ in range(2):
        scores = (1 - SMOOTHING) * held_out + SMOOTHING * course.links.average(np.where(labelled, course.given, scores))
    # Ridge regression shrinks its scores when examples are few, so they are scaled by the typical best one.
    scale = SHARPNESS / max(float(shares(course.known) @ scores.max(axis=1)), 0.01)
    return Verdict(scores, scale, _balance(scores * scale, course))


def _balance(logits: Array, course: Course) -> Array:
    """Return an offset for each class that keeps it from swallowing, or being swallowed by, its neighbours.

    This is Sinkhorn scaling with a soft constraint: labels are seldom a fair sample, so clear evidence overrides it.
    """
    unlabelled = ~course.labelled
    probabilities, weights, counts = softmax(logits[unlabelled]), course.known[unlabelled], course.given.sum(axis=0)
    wanted = shares(counts) * (weights.sum() + counts.sum())
    offsets: Array = np.zeros_like(counts)
    for _ in range(20):
        factors = np.exp(offsets)
        mass = factors * (weights / (probabilities @ factors) @ probabilities) + counts
        offsets = (BALANCE / (1 + BALANCE) * (offsets + np.log((wanted + 0.01) / (mass + 0.01)))).clip(-10, 10)
    return offsets


def _even(targets: Array, weights: Array) -> Array:
    """Give every class the same weight, keeping the total."""
    evened: Array = weights * (targets @ (1 / (weights @ targets + 1e-3)))
    evened *= weights.sum() / evened.sum()
    return evened


def _within_classes(vectors: Array, targets: Array, weights: Array) -> Array:
    members = targets.T * weights
    sums = members @ vectors
    scatter = (vectors.T * weights) @ vectors - (sums.T / (members.sum(axis=1) + 1e-6)) @ sums
    # The added sphere stands for one more window, and keeps a library of single examples well defined.
    widened: Array = scatter + np.eye(len(scatter)) / len(scatter)
    return widened
