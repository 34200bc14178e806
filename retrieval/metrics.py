"""How good a ranking is.

Conventions
-----------
``relevant`` holds one truth value per result, best result first: whether it is of the query's class. ``n_relevant``
is the number of sounds of that class in the library. A ranking may stop early; sounds that it leaves out count as
never found.

Metrics
-------
* :func:`bulls_eye`: the share of the class found in twice as many results as it has sounds (Chachada 2016, chapter 5).
* :func:`average_precision`: the mean precision at the ranks of the class's sounds. Its mean over queries is mAP.
* :func:`precision_at`: the share of the first k results that are of the class.
* :func:`precision_recall_curve`: interpolated precision at fixed levels of recall.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from retrieval.types import Array

Relevance: TypeAlias = "Sequence[bool] | Array"

RECALL_LEVELS = tuple(step / 20 for step in range(21))


@dataclass(frozen=True)
class Scores:
    """Every metric of one ranking. ``precision_curve`` has a value for each of ``RECALL_LEVELS``."""

    bulls_eye: float
    average_precision: float
    precision_at_10: float
    precision_curve: tuple[float, ...]


def validate(relevant: Relevance, *, n_relevant: int | None = None) -> Array:
    """Return ``relevant`` as a boolean array, shape (results,), or raise ValueError if it breaks the conventions."""
    flags = np.asarray(relevant)
    if flags.ndim != 1 or (flags.dtype != bool and not np.isin(flags, (0, 1)).all()):
        raise ValueError("a ranking must be a flat sequence of truth values")
    if n_relevant is not None and n_relevant < max(1, flags.sum()):
        raise ValueError(f"n_relevant must be at least 1 and at least the {flags.sum()} found, not {n_relevant}")
    return flags.astype(bool, copy=False)


def bulls_eye(relevant: Relevance, *, n_relevant: int) -> float:
    """The number of relevant sounds among the first 2n results, divided by n."""
    return int(validate(relevant, n_relevant=n_relevant)[: 2 * n_relevant].sum()) / n_relevant


def average_precision(relevant: Relevance, *, n_relevant: int) -> float:
    """The sum of i / (rank of the i-th relevant sound), divided by n."""
    return float(_precision_at_finds(validate(relevant, n_relevant=n_relevant)).sum()) / n_relevant


def precision_at(relevant: Relevance, *, k: int = 10) -> float:
    """The number of relevant sounds among the first k results, divided by k even if there are fewer results."""
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    return int(validate(relevant)[:k].sum()) / k


def precision_recall_curve(relevant: Relevance, *, n_relevant: int, levels: Sequence[float] = RECALL_LEVELS) -> Array:
    """For each level, the best precision at that recall or beyond (0 if it is never reached). Shape (levels,).

    Fixed levels let the curves of queries with different class sizes be averaged.
    """
    precision = _precision_at_finds(validate(relevant, n_relevant=n_relevant))
    best_from_here = np.append(np.maximum.accumulate(precision[::-1])[::-1], 0.0)
    recall = np.arange(1, len(precision) + 1) / n_relevant
    return best_from_here[np.searchsorted(recall, levels)]


def evaluate(relevant: Relevance, *, n_relevant: int) -> Scores:
    """Compute every metric for one ranking."""
    flags = validate(relevant, n_relevant=n_relevant)
    return Scores(
        bulls_eye=bulls_eye(flags, n_relevant=n_relevant),
        average_precision=average_precision(flags, n_relevant=n_relevant),
        precision_at_10=precision_at(flags, k=10),
        precision_curve=tuple(precision_recall_curve(flags, n_relevant=n_relevant).tolist()),
    )


def _precision_at_finds(flags: Array) -> Array:
    ranks = np.flatnonzero(flags) + 1
    return np.arange(1, len(ranks) + 1) / ranks
