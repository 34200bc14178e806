"""The neighbour graph of a library, and diffusion over it (Zhou et al., 2004, "Ranking on data manifolds").

The graph's nodes are the *anchors*: every window of a small library, a bounded sample of a large one. Diffusion is
solved among them once. Any other window, or a query, is placed by its links to the nearest anchors, so a search
solves nothing and its cost does not grow with the library.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.linalg import batches, cosines, invert_positive, largest, shares
from retrieval.storage import Stored
from retrieval.types import Array

LINKS = 20
ALPHA = 0.85
HUB_NEIGHBOURS, HUB_DISCOUNT = 10, 0.5
"""A window that is close to everything has this much of its closeness to its neighbours taken off."""

FALL = 4.0
PASSAGE_PENALTY = 0.3
"""Without it, the windows of a long recording would link only to each other."""


@dataclass(frozen=True)
class Links(Stored):
    """``(windows, links)``: each window's nearest anchors, and weights that sum to 1."""

    anchors: Array
    weights: Array

    @classmethod
    def join(cls, parts: Sequence[Links]) -> Links:
        return cls(np.concatenate([part.anchors for part in parts]), np.concatenate([part.weights for part in parts]))

    def average(self, values: Array) -> Array:
        """Return the weighted mean of ``values``, ``(anchors, columns)``, over each window's links."""
        mean = np.empty((len(self.anchors), values.shape[1]), np.float32)
        for rows in batches(len(mean), 64):
            mean[rows] = (self.weights[rows, None] @ values[self.anchors[rows]])[:, 0]
        return mean


@dataclass(frozen=True)
class Placement:
    """Where some windows stand among the anchors."""

    links: Links
    cosine: Array
    """``(windows, anchors)``, less 2 for an anchor of the window's own passage."""
    diffused: Array
    """``(windows, anchors)``: the cosine between what diffuses from the window and what diffuses from the anchor."""
    length: Array
    """The length of what diffuses from each window, which ``diffused`` was divided by."""


@dataclass(frozen=True)
class Graph(Stored):
    vectors: Array
    passages: Array
    hubness: Array
    kernel: Array
    """``(anchors, anchors)``: cosines between the rows of ``(I - alpha * S) ** -1``, S being the normalised graph."""

    @classmethod
    def fit(cls, vectors: Array, passages: Array) -> Graph:
        parts = list(batches(len(vectors)))
        crowding = [largest(cosines(vectors, passages, rows), HUB_NEIGHBOURS)[1].clip(0).mean(axis=1) for rows in parts]
        hubness = HUB_DISCOUNT * np.concatenate(crowding)
        edges = np.zeros((len(vectors), len(vectors)), np.float32)
        for rows in parts:
            links = _link(cosines(vectors, passages, rows, penalty=PASSAGE_PENALTY) - hubness)
            np.put_along_axis(edges[rows], links.anchors, links.weights, axis=1)
        edges += edges.T
        scale = edges.sum(axis=1) ** -0.5
        edges *= -ALPHA * scale
        edges *= scale[:, None]
        edges[np.diag_indices_from(edges)] += 1
        spread = invert_positive(edges)
        spread /= np.sqrt(np.vecdot(spread, spread))[:, None]
        return cls(vectors, passages, hubness, spread @ spread.T)

    @property
    def degree(self) -> int:
        """The number of links that each window has."""
        return _degree(len(self.vectors))

    def place(self, vectors: Array, passages: Array | None = None) -> Placement:
        """Place queries or, given their ``passages``, library windows, which then link only to other passages."""
        cosine = vectors @ self.vectors.T
        if passages is not None:
            cosine[passages[:, None] == self.passages] -= 2
        links = _link(cosine - self.hubness)
        diffused = links.average(self.kernel)
        length = np.sqrt(np.vecdot(np.take_along_axis(diffused, links.anchors, axis=1), links.weights))
        diffused /= length[:, None]
        return Placement(links, cosine, diffused, length)


def _degree(anchors: int) -> int:
    return max(1, min(LINKS, anchors // 4))


def _link(closeness: Array) -> Links:
    """Weights fall with rank and with distance, so a sound with few relatives is not tied to strangers."""
    anchors, close = largest(closeness, _degree(closeness.shape[1]))
    weights = np.exp(FALL * (close - close[:, :1])) / (np.arange(anchors.shape[1], dtype=np.float32) + 2)
    return Links(anchors.astype(np.int32), shares(weights))
