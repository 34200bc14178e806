"""Recognise the very recording that a query was taken from, and where in it, by its spectral peaks.

Groups of neighbouring peaks are looked up in a hash table and vote for a window and an alignment (Wang, 2003). The best
few are then checked peak by peak, against the number of peaks that would coincide by chance.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from retrieval.clip import FINE_HOP
from retrieval.linalg import batches, ramp
from retrieval.packing import unpack_peaks
from retrieval.peaks import LAST_BIN
from retrieval.ragged import Ragged
from retrieval.spectra import RATE
from retrieval.spool import Rows, ranges, runs, spooled
from retrieval.storage import Stored
from retrieval.threads import in_parallel
from retrieval.types import Array

MOST_FOR_PAIRS = 20_000
"""Pairs survive noise best, but among more windows than this each is too common, so groups are of three peaks."""

LIBRARY_REACH, QUERY_REACH = 2, 6
"""A peak is grouped with so many of its successors. Noise adds peaks to a query, between the true ones."""

FRAMES, GAPS = 512, 64
MOST_BUCKETS = 1 << 23
COMMON, MOST_VOTES = 300, 100_000
"""The rarest groups vote first. One that occurs more often than ``COMMON`` says too little to be worth counting."""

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
    peaks: Ragged[Rows]
    """Packed."""
    size: int
    """The number of peaks in a group."""
    buckets: Ragged[Rows]
    """For each group in a bucket: its window times ``FRAMES``, plus its first frame."""

    @classmethod
    def fit(cls, peaks: Ragged[Rows], *, scratch: Path | None = None) -> Fingerprints:
        """A counting sort, which needs no memory beyond its result."""
        size, count = 2 if len(peaks) <= MOST_FOR_PAIRS else 3, min(2 * len(peaks.values) + 2 * GAPS, MOST_BUCKETS)

        def sort(rows: slice) -> tuple[Array, Array, Array]:
            some = unpack_peaks(peaks.take(rows))
            owners = some.owners()
            keys, first = _groups(some.values, owners, size=size, reach=LIBRARY_REACH, buckets=count)
            ordered = np.sort(keys << 32 | first)
            keys, first = ordered >> 32, ordered & 0xFFFFFFFF
            starts = np.flatnonzero(np.diff(keys, prepend=-1))
            places = (owners[first] + rows.start) * FRAMES + some.values[first, 0]
            return keys[starts], np.diff(starts, append=len(keys)), places

        def parts() -> Iterator[tuple[Array, Array, Array]]:
            return in_parallel(sort, batches(len(peaks)))

        ends: Array = np.zeros(count + 1, np.int32 if len(peaks.values) < 2**30 else np.int64)
        for keys, lengths, _ in parts():
            ends[keys + 1] += lengths
        np.cumsum(ends, out=ends)
        table, bounds = np.empty(ends[-1], np.min_scalar_type(len(peaks) * FRAMES)), ends.copy()
        for keys, lengths, places in parts():
            table[ranges(ends[keys], lengths)] = places
            ends[keys] += lengths
        return cls(peaks, size, Ragged(spooled(table, scratch), bounds))

    def match(self, query: Array) -> Matches:
        """Match the peaks of one query window."""
        rows, shifts = self._candidates(query)
        theirs = unpack_peaks(self.peaks.take(rows))
        return Matches(rows, shifts * FINE_HOP / RATE, *verify(query, theirs, shifts, among=len(self.peaks)))

    def _candidates(self, query: Array) -> tuple[Array, Array]:
        """Return the windows with most votes, and for each the shift, in frames, that the votes agree on."""
        keys, first = _groups(query, np.zeros(len(query)), size=self.size, reach=QUERY_REACH, buckets=len(self.buckets))
        starts = self.buckets.bounds[keys - 1]
        lengths = self.buckets.bounds[keys + 2] - starts
        rare = np.argsort(lengths, kind="stable")
        rare = rare[(lengths[rare] > 0) & (lengths[rare] <= COMMON) & (lengths[rare].cumsum() <= MOST_VOTES)]
        places = runs(self.buckets.values, starts[rare], lengths[rare]).astype(int)
        # A ballot is a window times twice FRAMES, plus FRAMES, plus the shift.
        ballots = places + (places & -FRAMES) + np.repeat(FRAMES - query[first[rare], 0], lengths[rare])
        ballots, votes = np.unique(ballots, return_counts=True)
        if not len(ballots):
            return ballots, ballots
        adjacent = np.diff(ballots) == 1
        support = 3 * votes + 2 * np.append(votes[1:] * adjacent, 0) + 2 * np.append(0, votes[:-1] * adjacent)
        # Nearly all ballots have a single vote, and a sort of small integers is not slowed by such ties.
        leading = ballots[(-support.clip(0, 30_000)).astype(np.int16).argsort(kind="stable")[: 4 * CANDIDATES]]
        best = leading[np.sort(np.unique(leading // (2 * FRAMES), return_index=True)[1])[:CANDIDATES]]
        return best // (2 * FRAMES), best % (2 * FRAMES) - FRAMES


def verify(query: Array, theirs: Ragged[Array], shifts: Array, *, among: int) -> tuple[Array, Array]:
    """Return the certainty and agreement of some windows, each at its shift, that were chosen ``among`` so many."""
    # The more windows there are, the more surprising the best coincidence among them is.
    least = max(SURPRISE, math.log(among + 1))
    owners = theirs.owners()
    frames = theirs.values[:, 0] - shifts[owners] + 1
    length = int(query[:, 0].max(initial=0)) + 3
    inside = np.flatnonzero((frames >= 0) & (frames < length))
    owners, frames, bins = owners[inside], frames[inside], theirs.values[inside, 1]
    offered = np.minimum(np.bincount(owners, None, len(shifts)), len(query))
    certainty = np.zeros(len(shifts))
    for slack in (0, 1):  # Peaks coincide if they lie within a frame, and so many bins.
        width = LAST_BIN + 2 * slack
        near = (np.arange(3)[:, None] * width + np.arange(2 * slack + 1)).ravel()
        grid = np.zeros(length * width, bool)
        grid[(query[:, 0] * width + query[:, 1])[:, None] + near] = True
        times, pitches = np.divmod(np.flatnonzero(grid), width)
        # Steady tones coincide in frequency, and clicks in time, more often than peaks scattered at random.
        by_bin, by_frame = np.bincount(pitches, None, width) / length, np.bincount(times, None, length) / width
        expected = np.bincount(owners, np.maximum(by_bin[bins + slack], by_frame[frames]), len(shifts)) + 0.5
        found = np.bincount(owners, grid[frames * width + bins + slack], len(shifts))
        surprise = found * np.log(np.maximum(found / expected, 1)) - np.maximum(found - expected, 0)
        share = (found - expected) / np.maximum(offered - expected, 1)
        certainty = np.maximum(certainty, ramp(surprise, least, least + SURPRISE) * ramp(share, 0.1, 0.25))
    return certainty, np.minimum(found / max(len(query), 1), 1)


def _groups(peaks: Array, owners: Array, *, size: int, reach: int, buckets: int) -> tuple[Array, Array]:
    """Group each peak with the next few of its window. Return each group's bucket, and where its first peak is.

    Groups that differ by a frame in length lie in neighbouring buckets. Pairs can afford bins twice as wide.
    """
    frames, bins, keys, firsts = peaks[:, 0], peaks[:, 1] >> (size == 2), [], []
    for steps in combinations(range(1, reach + 1), size - 1):
        count = max(0, len(peaks) - steps[-1])
        gaps = frames[steps[-1] :] - frames[:count]
        first = np.flatnonzero((owners[steps[-1] :] == owners[:count]) & (gaps < GAPS - 2))
        key = bins[first]
        for step in steps:
            key = key << 9 | bins[first + step]
        keys.append((key * 2654435761 >> 8) % (buckets - GAPS) + gaps[first] + 1)
        firsts.append(first)
    return np.concatenate(keys), np.concatenate(firsts)
