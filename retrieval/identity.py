"""Which windows hold the query's own recording? Those come first, whatever their labels say."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from retrieval.linalg import largest, ramp
from retrieval.packing import unpack_peaks
from retrieval.shelf import Shelf
from retrieval.table import Table
from retrieval.types import Array

MOST_PROBES = 8
"""The windows of a long query that are looked up."""

NEAREST = 256
"""Of a large shelf, so many windows near each are considered, and those that its peaks point to."""


@dataclass(frozen=True)
class Identity:
    """One value for each of ``rows``."""

    rows: Array
    certainty: Array
    closeness: Array
    """From 0 to 1. It orders the copies of a recording."""
    starts: Array
    """Where the query begins in the window's sound, or NaN where its peaks did not say."""

    @classmethod
    def none(cls, rows: Array) -> Identity:
        return cls(rows, np.zeros(len(rows), np.float32), np.zeros(len(rows), np.float32), np.full(len(rows), np.nan))

    def at(self, rows: Array) -> Identity:
        """Return the values of other rows, given that its own ascend."""
        at = np.minimum(self.rows.searchsorted(rows), len(self.rows) - 1)
        known = self.rows[at] == rows
        return Identity(
            rows, self.certainty[at] * known, self.closeness[at] * known, np.where(known, self.starts[at], np.nan)
        )


def recognise(shelf: Shelf, table: Table, *, vectors: Array, captured: Array, weights: Array) -> Identity:
    """A window is recognised by its peaks, by being almost the same point, or by nearly both, as short sounds are."""
    probes = largest(weights, MOST_PROBES)[0]
    peaks = unpack_peaks(table.peaks.take(probes))
    matched = [shelf.fingerprints.match(peaks[at]) for at in range(len(probes))]
    if shelf.shortcuts:
        near = [shelf.shortcuts.neighbours.nearest(vectors[probe], NEAREST) for probe in probes]
        rows = np.unique(np.concatenate([*near, *(matches.rows for matches in matched)]))
    else:
        rows = np.arange(len(shelf))
    found = Identity.none(rows)
    first = np.diff(shelf.sound[rows], prepend=-1) > 0
    sounds = np.zeros((2, first.sum()), np.float32)
    for probe, matches in zip(probes, matched, strict=True):
        cosine = shelf.projected.cosine(rows, vectors[probe], captured[probe])
        certainty, close = ramp(cosine, 0.97, 0.995), cosine.clip(0, 1) / 2
        at = np.searchsorted(rows, matches.rows)
        both = ramp(cosine[at], 0.8, 0.92) * ramp(matches.agreement, 0.5, 0.75)
        certainty[at] = np.maximum.reduce([certainty[at], matches.certainty, both])
        close[at] += matches.agreement / 2
        placed = (matches.certainty > 0.2) & (close[at] > found.closeness[at])
        starts = shelf.spans[matches.rows, 0] + matches.offsets - (table.spans[probe, 0] - table.spans[0, 0])
        found.starts[at[placed]] = starts[placed]
        np.maximum(found.certainty, certainty, out=found.certainty)
        np.maximum(found.closeness, close, out=found.closeness)
        sounds += np.maximum.reduceat([certainty, close], np.flatnonzero(first), axis=1) / len(probes)
    # A sound that holds only part of a long query is recognised only in part.
    certainty, closeness = np.minimum([found.certainty, found.closeness], sounds[:, first.cumsum() - 1])
    return Identity(rows, certainty, closeness, found.starts)
