"""Whether two classifiers really differ (thesis, section 3.3.3). Both tests are two-sided."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, stdtr

from retrieval.types import Array


class Significance(NamedTuple):
    """``p`` is the chance of a statistic this extreme if the two were equally good."""

    statistic: float
    p: float


def mcnemar(first: Array, second: Array) -> Significance:
    """Equation 3.4, given whether each classifier got each sound right: ``(|b - c| - 1)^2 / (b + c)``.

    ``b`` and ``c`` count the sounds that only one got right. The correction for continuity stops at 0.
    """
    only_first, only_second = int(np.sum(first & ~second)), int(np.sum(second & ~first))
    statistic = max(abs(only_first - only_second) - 1, 0) ** 2 / max(only_first + only_second, 1)
    return Significance(statistic, float(chdtrc(1, statistic)))


def paired_t_test(first: Array, second: Array) -> Significance | None:
    """Equation 3.5, given each classifier's accuracy in each trial. The statistic is positive if the first is better.

    Returns None where the test has no answer: for one trial, or the same difference in all of them.
    """
    differences = np.subtract(first, second, dtype=float)
    if np.ptp(differences) < 1e-12:
        return None
    statistic = float(differences.mean() * np.sqrt(len(differences)) / differences.std(ddof=1))
    return Significance(statistic, float(2 * stdtr(len(differences) - 1, -abs(statistic))))
