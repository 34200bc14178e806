"""The ways of thesis chapter 4 to make one decision of several experts' opinions."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from retrieval.experts.svm import centred_distances
from retrieval.linalg import largest, shares
from retrieval.preset import Part
from retrieval.systems.base import fit_expert
from retrieval.systems.panel import Opinions, Verdict
from retrieval.types import Array

FUSER = Part("svm")
PAIR_FUSER = Part("svm", {"costs": [1], "gammas": [0.5]})
"""One pair of classes has too few sounds to choose from a grid."""

NEIGHBOURS = 5


def probabilities(scores: Array) -> Array:
    """PB1's code, equation 4.11."""
    return scores


def one_of_m(scores: Array) -> Array:
    """PB2's code, equation 4.13: 1 for the class that an expert chooses."""
    return np.asarray(np.eye(scores.shape[-1], dtype=np.float32)[scores.argmax(axis=-1)])


def soft_one_of_m(scores: Array) -> Array:
    """PB3's code, equation 4.15: the score of the class that an expert chooses."""
    return np.asarray(one_of_m(scores) * scores)


def para_boost(
    opinions: Opinions, classes: Array, groups: Array, *, code: Callable[[Array], Array] = probabilities
) -> Verdict:
    """PB1 to PB3: an SVM on the experts' coded scores, end to end."""
    svm, _ = fit_expert(FUSER, np.hstack(list(code(opinions.scores))), classes, groups)
    return lambda others: svm.scores(np.hstack(list(code(others.scores))))


def pairwise(opinions: Opinions, classes: Array, groups: Array) -> Verdict:
    """PB4: for each pair of classes, an SVM on every expert's preference between the two; then the pairs vote."""

    def preferences(scores: Array, pair: tuple[int, int]) -> Array:
        return shares(scores[..., pair] + 1e-6)[..., 1].T

    machines = {}
    for pair in combinations(range(int(classes.max()) + 1), 2):
        rows = np.isin(classes, pair)
        second = (classes[rows] == pair[1]).astype(int)
        machines[pair], _ = fit_expert(PAIR_FUSER, preferences(opinions.scores[:, rows], pair), second, groups[rows])

    def verdict(others: Opinions) -> Array:
        votes: Array = np.zeros(others.scores.shape[1:])
        for pair, svm in machines.items():
            scores = svm.scores(preferences(others.scores, pair))
            votes[:, pair] += one_of_m(scores) + scores / votes.shape[1]  # Together under one vote, to break ties.
        return shares(votes)

    return verdict


def local_accuracy(opinions: Opinions, classes: Array, groups: Array) -> Verdict:
    """DCS-LA, equation 4.10: follow the expert that is right about most of a sound's 5 neighbours in its own feature.

    Of equals, the one that is right most often overall is followed.
    """
    correct = opinions.correct(classes)

    def verdict(others: Opinions) -> Array:
        merits = [
            right[largest(-centred_distances(asked, known), NEIGHBOURS)[0]].sum(axis=1) + right.mean() / 2
            for right, known, asked in zip(correct, opinions.vectors, others.vectors, strict=True)
        ]
        chosen = np.argmax(merits, axis=0)
        return np.asarray(others.scores[chosen, np.arange(len(chosen))])

    return verdict


def knowledge_space(opinions: Opinions, classes: Array, groups: Array) -> Verdict:
    """BKS: the commonest true class of the training sounds on which the experts made the same choices.

    The experts vote on a tie, and so on a combination that training never met. The more accurate count a little more.
    """
    units: dict[bytes, Array] = {}
    nothing = np.zeros(opinions.scores.shape[2])
    for choices, true in zip(opinions.scores.argmax(axis=2).T, classes, strict=True):
        units.setdefault(choices.tobytes(), nothing.copy())[true] += 1
    says = shares(1 + opinions.correct(classes).mean(axis=1) / (len(opinions.scores) + 1))

    def verdict(others: Opinions) -> Array:
        counts = np.array([units.get(choices.tobytes(), nothing) for choices in others.scores.argmax(axis=2).T])
        return shares(counts + np.tensordot(says, one_of_m(others.scores), 1) / 2)

    return verdict


def searched(opinions: Opinions, classes: Array, groups: Array) -> Verdict:
    """PB1 on the experts that forward sequential search chooses."""
    chosen = forward_search(opinions, classes, groups)
    verdict = para_boost(opinions.of(chosen), classes, groups)
    return lambda others: verdict(others.of(chosen))


def forward_search(opinions: Opinions, classes: Array, groups: Array) -> list[int]:
    """Section 4.5: start from the best expert, and add the one that beats the fuser on most classes, while any does."""
    members = np.eye(classes.max() + 1)[classes]
    right = opinions.correct(classes) @ members
    chosen = [int(right.sum(axis=1).argmax())]
    while len(chosen) < len(right):
        _, held_out = fit_expert(FUSER, np.hstack(list(opinions.scores[chosen])), classes, groups)
        better = (right > (held_out.argmax(axis=1) == classes) @ members).sum(axis=1)
        better[chosen] = 0
        if not better.any():
            break
        chosen.append(int(better.argmax()))
    return chosen
