"""Does a window belong to any class that has been labelled?

This is learning from positive and unlabelled examples (Elkan and Noto, 2008). A labelled window, with its own passage
left out, shows how near to other labels a member of a labelled class lies. Unlabelled windows that lie further from
every label than that belong to classes that nobody labelled.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from retrieval.graph import Placement
from retrieval.linalg import largest
from retrieval.storage import Stored
from retrieval.types import Array

PRIOR = np.array([0.0, 3.0, 0.0, 7.0])
"""The weights when labels are too few to learn from: known if diffusion reaches some label with a cosine of 0.1."""

PRIOR_STRENGTH = 0.1

FAMILIAR = 60.0
"""How firmly labelled windows must come out as known. Without it, calling everything half known would fit as well."""


@dataclass(frozen=True)
class Familiarity(Stored):
    labelled: Array
    """Which anchors have a label."""
    weights: Array

    @classmethod
    def fit(cls, evidence: Array, *, labelled: Array, witnesses: Array) -> Familiarity:
        """``witnesses`` marks the labelled anchors whose class is also labelled in another passage."""
        from scipy.optimize import minimize

        counted = witnesses | ~labelled
        evidence, positive = evidence[counted], witnesses[counted]
        if not positive.any():
            return cls(labelled, PRIOR)

        def loss(parameters: Array) -> tuple[float, Array]:
            # A counted window is labelled with odds `rate * known`, where `known` is the logistic of its evidence.
            departure = parameters[:-1] - PRIOR
            known = _logistic(evidence @ parameters[:-1])
            odds = np.exp(parameters[-1]) * known / (1 + np.exp(parameters[-1]) * known)
            surprise = odds - positive
            value = (
                -np.log(np.where(positive, odds, 1 - odds) + 1e-12).sum() + PRIOR_STRENGTH * departure @ departure / 2
            )
            value -= FAMILIAR * np.log(known[positive] + 1e-9).mean()
            pull = (surprise - FAMILIAR * positive / positive.sum()) * (1 - known)
            return value, np.append(pull @ evidence + PRIOR_STRENGTH * departure, surprise.sum())

        bounds = [(0, None)] * (len(PRIOR) - 1) + [(None, None), (-15, 15)]
        return cls(labelled, minimize(loss, np.append(PRIOR, 0), jac=True, bounds=bounds).x[:-1])

    def known(self, evidence: Array) -> Array:
        """Return the probability that each window is of a labelled class."""
        return _logistic(evidence @ self.weights).astype(np.float32)


def gather_evidence(placement: Placement, labelled: Array) -> Array:
    """Return how labelled its neighbourhood is, its nearest label by diffusion and by cosine, and 1."""
    diffused = np.where(placement.cosine < -1, 0, placement.diffused)
    squares = diffused * diffused
    share = squares @ labelled.astype(np.float32) / (squares.sum(axis=1) + 1e-9) / labelled.mean()
    nearest = np.maximum(largest(placement.cosine[:, labelled], 2)[1], 0).mean(axis=1)
    gap = nearest - np.take_along_axis(placement.cosine, placement.links.anchors, axis=1).clip(0).mean(axis=1)
    reach = diffused[:, labelled].max(axis=1)
    return np.column_stack([np.log(share + 0.02), np.log(reach + 0.005), 10 * gap, np.ones(len(share))])


def _logistic(values: Array) -> Array:
    logistic: Array = 0.5 + 0.5 * np.tanh(values / 2)
    return logistic
