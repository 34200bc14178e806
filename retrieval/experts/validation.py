"""Cross-validation inside a training set, for experts whose held-out scores have no closed form."""

from collections.abc import Callable

import numpy as np

from retrieval.types import Array

FOLDS = 5


def hard_examples(targets: Array, weights: Array) -> tuple[Array, Array]:
    """Return the rows that count enough to learn a hard class from, and those classes."""
    used = np.flatnonzero(weights >= weights.max() * 0.2)
    return used, targets[used].argmax(axis=1)


def splits(classes: Array, groups: Array | None = None) -> list[tuple[Array, Array]]:
    """Return up to five pairs of rows, to train on and to hold out. Fewer than two rows give none.

    Groups are held out whole. Without at least two of them, each class is dealt evenly among the folds.
    """
    if groups is not None and np.ptp(groups) > 0:
        folds = np.unique(groups, return_inverse=True)[1] % FOLDS
    else:
        folds = np.argsort(np.argsort(classes, kind="stable")) % FOLDS
    pairs = ((np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds))
    return [(train, test) for train, test in pairs if len(train)]


def held_out_scores(
    score: Callable[[Array, Array], Array], classes: Array, groups: Array | None, *, width: int
) -> Array:
    """Return ``(rows, width)``, filled split by split with ``score(training rows, held-out rows)``."""
    scores = np.zeros((len(classes), width), np.float32)
    for train, test in splits(classes, groups):
        scores[test] = score(train, test)
    return scores
