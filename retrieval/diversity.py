"""How differently some classifiers err (thesis, section 4.3.2).

``correct`` is ``(classifiers, examples)`` truth values. A pairwise measure is ``(classifiers, classifiers)``, and is
written in the shares of examples that both get right (a), only the first (b), only the second (c) and neither (d).
A measure whose denominator is 0 is NaN.
"""

import numpy as np

from retrieval.types import Array


def correlation(correct: Array) -> Array:
    """``|ad - bc| / sqrt((a + b)(c + d)(a + c)(b + d))`` (equation 4.1): 0 is the most diverse."""
    a, b, c, d = _agreement(correct)
    return _ratio(np.abs(a * d - b * c), np.sqrt((a + b) * (c + d) * (a + c) * (b + d)))


def q_statistic(correct: Array) -> Array:
    """``(ad - bc) / (ad + bc)`` (equation 4.3): 0 for independent classifiers."""
    a, b, c, d = _agreement(correct)
    return _ratio(a * d - b * c, a * d + b * c)


def disagreement(correct: Array) -> Array:
    """``b + c`` (equation 4.4)."""
    _, b, c, _ = _agreement(correct)
    return np.asarray(b + c)


def double_fault(correct: Array) -> Array:
    """``d`` (equation 4.5). The lower it is, the more a fuser has to gain."""
    return _agreement(correct)[3]


def failure_correlation(correct: Array) -> float:
    """``n Nf / (N - Nf - Nr + n Nf)`` for all ``n`` classifiers (equation 4.2): 1 if they always fail together.

    Of the ``N`` examples, all fail on ``Nf`` and all are right on ``Nr``.
    """
    failed, right = (~correct).all(axis=0).sum(), correct.all(axis=0).sum()
    together = len(correct) * failed
    return float(_ratio(together, correct.shape[1] - failed - right + together))


def _agreement(correct: Array) -> tuple[Array, Array, Array, Array]:
    right = correct.astype(float)
    wrong, count = 1 - right, correct.shape[1]
    return right @ right.T / count, right @ wrong.T / count, wrong @ right.T / count, wrong @ wrong.T / count


def _ratio(above: Array, below: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray(above / below)
