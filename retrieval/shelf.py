"""Some of a library's sounds, with all that a search needs to know of each window."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from retrieval.cells import Cells
from retrieval.channels.base import Channel
from retrieval.fingerprint import Fingerprints
from retrieval.linalg import unit
from retrieval.neighbours import Neighbours
from retrieval.space import Projected
from retrieval.storage import Stored
from retrieval.types import Array


@dataclass(frozen=True)
class Shortcuts(Stored):
    """What spares a large shelf from being searched in full."""

    neighbours: Neighbours
    cells: Cells


@dataclass(frozen=True)
class Shelf(Stored):
    keys: Array
    """The caller's key of each sound."""
    stamps: Array
    bounds: Array
    """The first window of each sound, and then the number of windows."""
    sound: Array
    spans: Array
    projected: Projected
    fingerprints: Fingerprints
    channels: tuple[tuple[str, float, Channel], ...]
    """Name, weight and fitted channel."""
    shortcuts: Shortcuts | None
    retired: Array
    """The positions of the sounds that have gone or changed since the shelf was made."""

    def __len__(self) -> int:
        return len(self.sound)

    def current(self) -> Array:
        """Return the positions of the sounds that are not retired."""
        return np.delete(np.arange(len(self.keys)), self.retired)

    def without_retired(self, rows: Array) -> Array:
        return rows[~np.isin(self.sound[rows], self.retired)] if len(self.retired) else rows

    def sound_vectors(self, sounds: Array) -> Array:
        """Return one unit vector for each of some sounds: the mean of its windows."""
        starts, ends, points = self.bounds[sounds], self.bounds[sounds + 1], self.projected.points
        vectors = points[starts]
        for at in np.flatnonzero(ends - starts > 1).tolist():
            windows = slice(starts[at], ends[at])
            vectors[at] = points.scales[windows] @ points.codes[windows]
        return unit(vectors)
