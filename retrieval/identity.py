"""Which windows hold the query's own recording? Those come first, whatever their labels say."""

from dataclasses import dataclass

import numpy as np

from retrieval.fingerprint import ramp
from retrieval.linalg import largest
from retrieval.model import LibraryModel
from retrieval.table import Table
from retrieval.types import Array

MOST_PROBES = 8
"""The windows of a long query that are looked up."""


@dataclass(frozen=True)
class Identity:
    """One value for each window of the library."""

    certainty: Array
    closeness: Array
    """From 0 to 1. It orders the copies of a recording."""
    starts: Array
    """Where the query begins in the window's sound, or NaN where its peaks did not say."""


def recognise(model: LibraryModel, table: Table, *, vectors: Array, captured: Array, weights: Array) -> Identity:
    """A window is recognised by its peaks, by being almost the same point, or by nearly both, as short sounds are."""
    probes = largest(weights, MOST_PROBES)[0]
    best = np.zeros(len(model.sound), np.float32)
    starts = np.full(len(model.sound), np.nan)
    closeness = best.copy()
    sounds = np.zeros((2, len(model.keys)), np.float32)
    for probe in probes:
        cosine = model.cosine(vectors[probe], captured[probe])
        certainty, close = ramp(cosine, 0.97, 0.995), cosine.clip(0, 1) / 2
        matches = model.fingerprints.match(table.peaks[probe])
        both = ramp(cosine[matches.rows], 0.8, 0.92) * ramp(matches.agreement, 0.5, 0.75)
        certainty[matches.rows] = np.maximum.reduce([certainty[matches.rows], matches.certainty, both])
        close[matches.rows] += matches.agreement / 2
        placed = (matches.certainty > 0.2) & (close[matches.rows] > closeness[matches.rows])
        rows = matches.rows[placed]
        starts[rows] = model.spans[rows, 0] + matches.offsets[placed] - (table.spans[probe, 0] - table.spans[0, 0])
        best, closeness = np.maximum(best, certainty), np.maximum(closeness, close)
        sounds += np.maximum.reduceat([certainty, close], model.bounds[:-1], axis=1) / len(probes)
    # A sound that holds only part of a long query is recognised only in part.
    return Identity(np.minimum(best, sounds[0, model.sound]), np.minimum(closeness, sounds[1, model.sound]), starts)
