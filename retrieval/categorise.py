"""Broad categorisation (thesis, section 5.4.1): is a sound's energy concentrated in time, in frequency, or neither?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import get_args

from retrieval.types import Array, Category

CATEGORIES: tuple[Category, ...] = get_args(Category)

TIME_SPAN, TIME_SHARE = 31, 0.85
"""Half a second of 16 ms frames, and the share of the energy that it must hold."""

FREQUENCY_SPAN, FREQUENCY_SHARE = 21, 0.7
"""330 Hz of 15.6 Hz bins, and the share of the energy that they must hold."""


def categorise(power: Array, *, time_share: float = TIME_SHARE, frequency_share: float = FREQUENCY_SHARE) -> Category:
    """Categorise a power spectrogram ``(frames, bins)`` of 64 ms frames every 16 ms. Time is tested first."""
    if _concentration(power.sum(axis=1), TIME_SPAN) >= time_share:
        return "time-localised"
    if _concentration((power**0.5).mean(axis=0) ** 2, FREQUENCY_SPAN) >= frequency_share:
        return "frequency-localised"
    return "other"


def prevailing(categories: Iterable[Category]) -> Category:
    """Return the category of a whole sound: the commonest among its windows."""
    return max(CATEGORIES, key=Counter(categories).__getitem__)


def _concentration(energy: Array, span: int) -> float:
    """Return the largest share of ``energy`` that ``span`` consecutive values hold."""
    total = energy.cumsum(dtype=float)
    inside = total.copy()
    inside[span:] -= total[:-span]
    return float(inside.max() / (total[-1] + 1e-30))
