"""Find a large library's best windows without scoring them all.

Labels and diffusion weigh far more than the cosine, so the best windows are seldom just the nearest. But windows of one
class that link to the same anchor score alike for any query. Each such *cell* is tried by one member, and the
members of the best cells make the shortlist.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from retrieval.graph import Links
from retrieval.ragged import Ragged, compact
from retrieval.storage import Stored
from retrieval.types import Array

LARGEST_CELL = 256


@dataclass(frozen=True)
class Cells(Stored):
    members: Ragged[Array]
    """The rows of each cell. The first is the surest of its class, so no other can owe more to labels."""

    @classmethod
    def fit(cls, links: Links, likely_classes: Array, likelihoods: Array) -> Cells:
        sureness = likelihoods.max(axis=1, initial=0)
        kinds = (likely_classes[:, :1] * (sureness[:, None] > 0.5)).sum(axis=1, dtype=int) << 16 | links.anchors[:, 0]
        order = np.lexsort((*links.anchors[:, 1:2].T, -sureness, kinds))
        places = np.arange(len(order)) - np.searchsorted(kinds[order], kinds[order])
        bounds = np.append(np.flatnonzero(places % LARGEST_CELL == 0), len(order))
        return cls(Ragged(order.astype(np.int32), compact(bounds)))

    def shortlist(self, score: Callable[[Array], Array], *, count: int, among: Array | None = None) -> Array:
        """Return about ``count`` rows that ``score`` is likely to rate best, of those that ``among`` marks."""
        members = self.members
        if among is not None:
            kept = np.flatnonzero(among[members.values])
            members = Ragged(members.values[kept], np.unique(np.searchsorted(kept, members.bounds)))
        if len(members.values) <= count:
            return members.values
        best = np.argsort(-score(members.values[members.bounds[:-1]]))
        return members.take(best[: np.searchsorted(np.diff(members.bounds)[best].cumsum(), count) + 1]).values
