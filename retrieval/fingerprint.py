"""Recognise the very recording that a query was taken from, and where in it, by its spectral peaks.

Pairs of peaks are looked up in a sorted index and vote for a window and an alignment (Wang, 2003). The best few are
then checked peak by peak, against the number of peaks that would coincide by chance.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from retrieval.clip import FINE_HOP
from retrieval.linalg import batches, largest
from retrieval.peaks import LAST_BIN
from retrieval.spectra import RATE
from retrieval.storage import Stored
from retrieval.table import Ragged, ranges
from retrieval.types import Array

LIBRARY_PARTNERS, QUERY_PARTNERS = 2, 6
"""A query pairs each peak with more of its successors, because noise adds peaks between the true ones."""

FRAMES, GAPS = 512, 64
ROW_BITS, FRAME_BITS = 31, 9
COMMON = 300
"""A pair that occurs more often than this in the library says too little to be worth counting."""

CANDIDATES = 32
SURPRISE = 8.0
"""In nats: the Poisson log-likelihood ratio at which a match starts to count, and how much more makes it certain."""


@dataclass(frozen=True)
class Matches:
    rows: Array
    offsets: Array
    """Seconds from the start of each window to the start of the query's."""
    certainty: Array
    """From 0 to 1: that the two hold the same recording."""
    agreement: Array
    """The share of the query's peaks that were found."""


@dataclass(frozen=True)
class Fingerprints(Stored):
    peaks: Ragged
    index: Array
    """Sorted integers, each holding a pair's key, its window and its frame, from the high bits to the low."""

    @classmethod
    def fit(cls, peaks: Ragged) -> Fingerprints:
        index, filled = np.empty(LIBRARY_PARTNERS * len(peaks.values), np.int64), 0
        rows = np.arange(len(peaks.bounds) - 1)
        for batch in batches(len(rows)):
            some = peaks.take(rows[batch])
            owners = rows[batch][some.owners()]
            keys, first = _pairs(some.values, owners, LIBRARY_PARTNERS)
            index[filled : filled + len(keys)] = (keys << ROW_BITS | owners[first]) << FRAME_BITS | some.values[
                first, 0
            ]
            filled += len(keys)
        index[:filled].sort()
        return cls(peaks, index[:filled])

    def match(self, query: Array) -> Matches:
        """Match the peaks of one query window."""
        rows, shifts = self._candidates(query)
        theirs = self.peaks.take(rows)
        # The more windows there are, the more surprising the best coincidence among them is.
        least = max(SURPRISE, math.log(len(self.peaks.bounds)))
        (exact, _), (near, agreement) = (_verify(query, theirs, shifts, slack=slack, least=least) for slack in (0, 1))
        return Matches(rows, shifts * FINE_HOP / RATE, np.maximum(exact, near), agreement)

    def _candidates(self, query: Array) -> tuple[Array, Array]:
        """Return the windows with most votes, and for each the shift, in frames, that the votes agree on."""
        keys, first = _pairs(query, np.zeros(len(query)), QUERY_PARTNERS)
        # The gap is a key's lowest part, so one range of the index also holds the gaps one frame longer and shorter.
        starts, ends = (np.searchsorted(self.index, (keys + step) << ROW_BITS + FRAME_BITS) for step in (-1, 2))
        lengths = np.where(ends - starts > COMMON, 0, ends - starts)
        places = self.index[ranges(starts, lengths)] & (1 << ROW_BITS + FRAME_BITS) - 1
        shifts = places % FRAMES - np.repeat(query[first, 0], lengths) + FRAMES
        ballots, votes = np.unique((places >> FRAME_BITS) * 2 * FRAMES + shifts, return_counts=True)
        if not len(ballots):
            return ballots, ballots
        adjacent = np.diff(ballots) == 1
        support = 3 * votes + 2 * np.append(votes[1:] * adjacent, 0) + 2 * np.append(0, votes[:-1] * adjacent)
        leading = ballots[largest(support, 4 * CANDIDATES)[0]]
        best = leading[np.sort(np.unique(leading // (2 * FRAMES), return_index=True)[1])[:CANDIDATES]]
        return best // (2 * FRAMES), best % (2 * FRAMES) - FRAMES


def _verify(query: Array, theirs: Ragged, shifts: Array, *, slack: int, least: float) -> tuple[Array, Array]:
    """Return each candidate's certainty and agreement, counting the peaks within a frame and ``slack`` bins."""
    grid = np.zeros((int(query[:, 0].max(initial=0)) + 3, LAST_BIN + 2 * slack), bool)
    for frame, column in np.ndindex(3, 2 * slack + 1):
        grid[query[:, 0] + frame, query[:, 1] + column] = True
    owners = theirs.owners()
    frames, bins = theirs.values[:, 0] - shifts[owners] + 1, theirs.values[:, 1] + slack
    inside = (frames >= 0) & (frames < len(grid))
    owners, frames, bins = owners[inside], frames[inside], bins[inside]
    # Steady tones coincide in frequency, and clicks in time, more often than peaks scattered at random.
    chance = np.maximum(grid.mean(axis=0)[bins], grid.mean(axis=1)[frames])
    found, offered = np.bincount(owners, grid[frames, bins], len(shifts)), np.bincount(owners, None, len(shifts))
    expected = np.bincount(owners, chance, len(shifts)) + 0.5
    surprise = found * np.log(np.maximum(found / expected, 1)) - np.maximum(found - expected, 0)
    share = (found - expected) / np.maximum(np.minimum(offered, len(query)) - expected, 1)
    return ramp(surprise, least, least + SURPRISE) * ramp(share, 0.1, 0.25), np.minimum(found / max(len(query), 1), 1)


def ramp(values: Array, low: float, high: float) -> Array:
    """Rise from 0 at ``low`` to 1 at ``high``."""
    risen: Array = np.clip((values - low) / (high - low), 0, 1)
    return risen


def _pairs(peaks: Array, owners: Array, partners: int) -> tuple[Array, Array]:
    """Pair each peak with the next few of its window. Return each pair's key, and the position of its first peak."""
    first = np.repeat(np.arange(len(peaks)), partners)
    second = first + np.tile(np.arange(partners) + 1, len(peaks))
    first, second = first[second < len(peaks)], second[second < len(peaks)]
    gaps = peaks[second, 0] - peaks[first, 0]
    kept = (owners[first] == owners[second]) & (gaps < GAPS - 2)
    first, second = first[kept], second[kept]
    return (peaks[first, 1].astype(np.int64) // 2 * 256 + peaks[second, 1] // 2) * GAPS + gaps[kept] + 1, first
